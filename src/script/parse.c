/* Text to statements. bind.c then checks the names. */
#include "script/bind.h"
#include "script/own_rules.h"
#include "script/scanner.h"

#include <stdlib.h>
#include <string.h>

enum closer {
    CLOSED_BY_FILE,
    CLOSED_BY_END,
    CLOSED_BY_ELSE
};

static bool read_block(struct uetd_scanner *scanner, struct uetd_statement **slot,
                       enum closer *closer);

static bool read_words(struct uetd_scanner *scanner, struct uetd_statement *statement,
                       const char **end)
{
    uetd_scan_at_end(scanner);
    const char *start = *end = scanner->next;
    for (struct uetd_node **slot = &statement->arguments; !uetd_scan_at_end(scanner);
         slot = &(*slot)->next) {
        if (!(*slot = uetd_scan_word(scanner)))
            return false;
        *end = scanner->next;
    }
    statement->rest =
        uetd_tree_string(scanner->tree, start, (size_t)(*end - start), scanner->error);
    return statement->rest != NULL;
}

static bool read_definition(struct uetd_scanner *scanner, struct uetd_statement *statement)
{
    const struct uetd_node *name = uetd_scan_name(scanner);
    if (!name)
        return false;
    if (strchr(name->name, '.'))
        return UETD_FAIL_AT(name, scanner->error, "a new name may not hold a dot");
    statement->defines = name->name;
    return true;
}

static bool read_charge(struct uetd_scanner *scanner, struct uetd_statement *statement)
{
    const struct uetd_node *id = uetd_scan_word(scanner);
    if (!id)
        return false;
    if (!uetd_tree_find_rule(scanner->tree, id, &statement->rule, scanner->error))
        return false;
    statement->has_rule = true;
    /* The first release spelt these `fail` and `warn`. */
    if (uetd_scan_keyword(scanner, "harm") || uetd_scan_keyword(scanner, "fail"))
        statement->breach = UETD_BREACH_HARM;
    else if (uetd_scan_keyword(scanner, "unproven") || uetd_scan_keyword(scanner, "warn"))
        statement->breach = UETD_BREACH_UNPROVEN;
    return true;
}

static bool read_arguments(struct uetd_scanner *scanner, struct uetd_statement *statement,
                           const char **end)
{
    unsigned flags = statement->syntax->flags;
    if (flags & UETD_DEFINES) {
        if (!read_definition(scanner, statement))
            return false;
        if (!uetd_scan_at_end(scanner) && *scanner->next == '=')
            scanner->next++;
    }
    struct uetd_node **slot = &statement->arguments;
    for (*end = scanner->next; !uetd_scan_at_end(scanner);) {
        if (uetd_scan_keyword(scanner, "as")) {
            if (!(flags & UETD_AS))
                return uetd_scan_fail(scanner, "`%s` has no result to name",
                                      statement->syntax->verb);
            if (!read_definition(scanner, statement))
                return false;
        } else if (uetd_scan_keyword(scanner, "for")) {
            if (!(flags & UETD_JUDGES))
                return uetd_scan_fail(scanner, "`%s` judges no rule", statement->syntax->verb);
            if (!read_charge(scanner, statement))
                return false;
        } else {
            if (!(*slot = uetd_scan_expression(scanner)))
                return false;
            slot = &(*slot)->next;
            *end = scanner->next;
        }
    }
    return true;
}

static bool read_body(struct uetd_scanner *scanner, struct uetd_statement *statement)
{
    enum closer closer;
    if (++scanner->depth > UETD_DEPTH_LIMIT)
        return uetd_scan_fail(scanner, "blocks nest deeper than %d", UETD_DEPTH_LIMIT);
    if (!read_block(scanner, &statement->body, &closer))
        return false;
    if (closer == CLOSED_BY_ELSE && uetd_statement_is(statement, "if") &&
        !read_block(scanner, &statement->otherwise, &closer))
        return false;
    scanner->depth--;
    if (closer == CLOSED_BY_ELSE)
        return uetd_scan_fail(scanner, "this `else` belongs to no `if`");
    return closer == CLOSED_BY_END ||
           UETD_FAIL_IN(statement, scanner->error, "this `%s` has no `end`",
                        statement->syntax->verb);
}

/* `version`, `bench` and `rule` decide how the rest is read. */
static bool obey_header(struct uetd_scanner *scanner, const struct uetd_statement *statement)
{
    const struct uetd_node *word = statement->arguments;
    if (word && uetd_statement_is(statement, "version") && strcmp(word->name, "1") != 0)
        return UETD_FAIL_AT(word, scanner->error,
                            "this uetdrill reads scripts of version 1, not %.20s", word->name);
    if (uetd_statement_is(statement, "rule"))
        return uetd_tree_declare_rule(scanner->tree, statement, scanner->error);
    if (!word || !uetd_statement_is(statement, "bench"))
        return true;
    for (const struct uetd_statement *earlier = scanner->tree->statements; earlier != statement;
         earlier = earlier->next)
        if (!earlier || !(earlier->syntax->flags & UETD_VERBATIM) ||
            (earlier->syntax->flags & UETD_BLOCK) || !earlier->next)
            return UETD_FAIL_IN(statement, scanner->error,
                                "`bench` belongs at the top of the file");
    scanner->tree->dialect = uetd_dialect_find(word->name, scanner->error);
    return scanner->tree->dialect || uetd_node_blame(word, scanner->error);
}

static bool read_statement(struct uetd_scanner *scanner, struct uetd_statement *statement)
{
    const char *start = scanner->next;
    const struct uetd_node *verb = uetd_scan_name(scanner);
    if (!verb)
        return false;
    *statement =
        (struct uetd_statement){.file = verb->file, .line = verb->line, .column = verb->column};
    statement->syntax = uetd_dialect_statement(scanner->tree->dialect, verb->name, scanner->error);
    if (!statement->syntax)
        return uetd_node_blame(verb, scanner->error);
    unsigned flags = statement->syntax->flags;
    const char *end;
    if (!(flags & UETD_VERBATIM ? read_words : read_arguments)(scanner, statement, &end))
        return false;
    char *text = uetd_tree_string(scanner->tree, start, (size_t)(end - start), scanner->error);
    if (!text)
        return false;
    for (char *letter = text; (letter = strpbrk(letter, "\\\n"));)
        *letter = ' ';
    statement->text = uetd_text_trim(text);
    return obey_header(scanner, statement) &&
           (!(flags & UETD_BLOCK) || read_body(scanner, statement));
}

static bool read_block(struct uetd_scanner *scanner, struct uetd_statement **slot,
                       enum closer *closer)
{
    for (*closer = CLOSED_BY_FILE; uetd_scan_next_line(scanner); slot = &(*slot)->next) {
        bool ends = uetd_scan_keyword(scanner, "end");
        if (ends || uetd_scan_keyword(scanner, "else")) {
            *closer = ends ? CLOSED_BY_END : CLOSED_BY_ELSE;
            return uetd_scan_at_end(scanner) ||
                   uetd_scan_fail(scanner, "`end` and `else` stand alone on their line");
        }
        *slot = uetd_tree_allocate(scanner->tree, sizeof **slot, scanner->error);
        if (!*slot || !read_statement(scanner, *slot))
            return false;
    }
    return true;
}

bool uetd_tree_parse_more(struct uetd_tree *tree, const char *text, struct uetd_statement **first,
                          struct uetd_error *error)
{
    struct uetd_scanner scanner = {tree, text, text, 1, 0, error};
    enum closer closer;
    *first = NULL;
    if (!read_block(&scanner, first, &closer))
        return false;
    if (closer != CLOSED_BY_FILE)
        return uetd_scan_fail(&scanner, "no block is open here");
    return uetd_tree_bind(tree, *first, error);
}

static bool read_tree(struct uetd_tree *tree, const char *file, const char *text,
                      struct uetd_error *error)
{
    tree->dialect = &uetd_dialect_endpoint;
    tree->file = uetd_tree_string(tree, file, strlen(file), error);
    tree->text = uetd_tree_string(tree, text, strlen(text), error);
    return tree->file && tree->text &&
           uetd_tree_parse_more(tree, tree->text, &tree->statements, error);
}

struct uetd_tree *uetd_tree_parse(const char *file, const char *text, struct uetd_error *error)
{
    struct uetd_tree *tree = calloc(1, sizeof *tree);
    if (tree ? read_tree(tree, file, text, error) : UETD_FAIL_MEMORY(error))
        return tree;
    uetd_tree_free(tree);
    return NULL;
}
