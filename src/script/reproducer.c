#include "script/reproducer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    INDENT = 4
};

struct constant {
    const char *name;
    int64_t value;
};

struct writer {
    const struct uetd_reproducer *reproducer;
    FILE *stream;
    size_t next_choice;
    bool keeps_covers, keeps_branches;
    UETD_ARRAY(struct constant) constants; /* names whose value is the same all through the case */
};

static size_t count_definitions(const struct uetd_statement *statement, const char *name)
{
    size_t count = 0;
    for (; statement; statement = statement->next) {
        count += statement->defines && uetd_text_same(statement->defines, name);
        count += count_definitions(statement->body, name);
        count += count_definitions(statement->otherwise, name);
    }
    return count;
}

/* Without memory the name stays unknown, which only makes the script longer. */
static void learn(struct writer *writer, const char *name, int64_t value)
{
    if (count_definitions(writer->reproducer->tree->statements, name) != 1)
        return;
    struct constant *constant = UETD_PUSH(&writer->constants);
    if (constant)
        *constant = (struct constant){name, value};
}

static bool look_up(const struct uetd_scope *scope, const struct uetd_node *node, int64_t *value)
{
    const struct writer *writer = scope->context;
    if (node->kind != UETD_NODE_NAME || node->member || node->left)
        return false;
    for (size_t i = 0; i < writer->constants.count; i++) {
        if (uetd_text_same(node->name, writer->constants.items[i].name)) {
            *value = writer->constants.items[i].value;
            return true;
        }
    }
    return false;
}

static bool is_constant(struct writer *writer, const struct uetd_node *node, int64_t *value)
{
    struct uetd_error ignored;
    struct uetd_scope scope = {.look_up = look_up, .context = writer, .error = &ignored};
    return uetd_eval(&scope, node, value);
}

static const char *find_line(const char *text, unsigned number)
{
    for (; number > 1 && strchr(text, '\n'); number--)
        text = strchr(text, '\n') + 1;
    return text;
}

/* The statement as it was typed, with its continued lines. */
static void copy_statement(const struct writer *writer, const struct uetd_statement *statement,
                           int indent)
{
    const char *line = find_line(writer->reproducer->tree->text, statement->line);
    for (int margin = indent;; margin = indent + 2 * INDENT) {
        line += strspn(line, " \t");
        size_t length = strcspn(line, "\n");
        size_t shown = length;
        while (shown && strchr(" \t\r", line[shown - 1]))
            shown--;
        fprintf(writer->stream, "%*s%.*s\n", margin, "", (int)shown, line);
        if (!shown || line[shown - 1] != '\\' || !line[length] || memchr(line, '#', shown))
            return;
        line += length + 1;
    }
}

static void write_choice(struct writer *writer, const struct uetd_statement *line)
{
    const struct uetd_element *choice = &writer->reproducer->choices[writer->next_choice++];
    char value[2 * UETD_WORD_TEXT] = "";
    uetd_element_append(choice, value, sizeof value);
    fprintf(writer->stream, "vary    %s = %s\n", line->defines, value);
    learn(writer, line->defines, choice->value);
}

static void write_block(struct writer *writer, const struct uetd_statement *statement, int indent);

static void write_statement(struct writer *writer, const struct uetd_statement *statement,
                            int indent)
{
    int64_t value;
    if (uetd_words_have("bench title covers seed family only", statement->syntax->verb))
        return;
    if (uetd_statement_is(statement, "vary")) {
        write_choice(writer, statement);
        return;
    }
    if (uetd_statement_is(statement, "if") && !writer->keeps_branches &&
        is_constant(writer, statement->arguments, &value)) {
        write_block(writer, value ? statement->body : statement->otherwise, indent);
        return;
    }
    if (uetd_statement_is(statement, "let") && is_constant(writer, statement->arguments, &value))
        learn(writer, statement->defines, value);
    copy_statement(writer, statement, indent);
    if (!(statement->syntax->flags & UETD_BLOCK))
        return;
    write_block(writer, statement->body, indent + INDENT);
    if (statement->otherwise) {
        fprintf(writer->stream, "%*selse\n", indent, "");
        write_block(writer, statement->otherwise, indent + INDENT);
    }
    fprintf(writer->stream, "%*send\n", indent, "");
}

static void write_block(struct writer *writer, const struct uetd_statement *statement, int indent)
{
    for (; statement; statement = statement->next)
        write_statement(writer, statement, indent);
}

/* A branch that is left out may be the only one to define a name that the rest speaks of. */
static bool reads_back(const char *text)
{
    struct uetd_error ignored;
    struct uetd_tree *tree = uetd_tree_parse("", text, &ignored);
    bool parsed = tree != NULL;
    uetd_tree_free(tree);
    return parsed;
}

static char *write_text(struct writer *writer)
{
    const struct uetd_reproducer *reproducer = writer->reproducer;
    char *text = NULL;
    size_t size;
    writer->stream = open_memstream(&text, &size);
    if (!writer->stream)
        return NULL;
    if (reproducer->tree->dialect != &uetd_dialect_endpoint)
        fprintf(writer->stream, "bench   %s\n", reproducer->tree->dialect->name);
    /* The first rule is the one that a statement without `for` is charged to. */
    const struct uetd_statement *covers =
        uetd_statement_find(reproducer->tree->statements, "covers");
    if (covers && writer->keeps_covers)
        fprintf(writer->stream, "covers  %s\n", covers->arguments->name);
    fprintf(writer->stream, "seed    %#" PRIx64 "\n", reproducer->seed);
    if (reproducer->effort)
        fprintf(writer->stream, "let     effort = %d\n", reproducer->effort);
    write_block(writer, reproducer->tree->statements, 0);
    free(writer->constants.items);
    if (fclose(writer->stream) == 0)
        return text;
    free(text);
    return NULL;
}

/*
 * The shortest form that still parses. A `covers` line that no statement needs would make the
 * script inconclusive once the device is fixed.
 */
char *uetd_reproducer_write(const struct uetd_reproducer *reproducer)
{
    struct writer forms[] = {
        {.reproducer = reproducer},
        {.reproducer = reproducer, .keeps_covers = true},
    };
    for (size_t i = 0; i < UETD_COUNT(forms); i++) {
        char *text = write_text(&forms[i]);
        if (!text || reads_back(text))
            return text;
        free(text);
    }
    return write_text(
        &(struct writer){.reproducer = reproducer, .keeps_covers = true, .keeps_branches = true});
}
