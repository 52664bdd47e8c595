#include "script/test.h"

#include "base/units.h"
#include "device/device.h"
#include "os/text_file.h"
#include "script/own_rules.h"

#include <stdlib.h>
#include <string.h>

bool uetd_statement_rules(const struct uetd_tree *tree, const struct uetd_statement *statement,
                          enum uetd_rule_id *rules, size_t *count, size_t limit,
                          struct uetd_error *error)
{
    for (const struct uetd_node *word = statement->arguments; word; word = word->next) {
        if (*count == limit)
            return UETD_FAIL_AT(word, error, "`%s` takes at most %zu rules",
                                statement->syntax->verb, limit);
        if (!uetd_tree_find_rule(tree, word, &rules[*count], error))
            return false;
        ++*count;
    }
    return true;
}

bool uetd_is_script_name(const char *name)
{
    const char *ending = strrchr(name, '.');
    return ending && uetd_text_same(ending, ".uet");
}

bool uetd_test_covers(const struct uetd_test *test, enum uetd_rule_id rule)
{
    return UETD_AMONG(rule, test->covers, test->cover_count);
}

static bool check_needs(const struct uetd_dialect *dialect, const struct uetd_statement *statement,
                        struct uetd_error *error)
{
    for (const struct uetd_node *word = statement->arguments; word; word = word->next) {
        enum uetd_feature_id feature;
        if (uetd_words_have(dialect->needs, word->name) ||
            uetd_feature_find(word->name, &feature, error))
            continue;
        struct uetd_nearest nearest = {.typed = word->name};
        uetd_words_offer(dialect->needs, &nearest);
        for (size_t i = 0; i < UETD_FEATURE_COUNT; i++)
            uetd_nearest_offer(&nearest, uetd_features[i].name);
        uetd_nearest_error(&nearest, "feature", error);
        return uetd_node_blame(word, error);
    }
    return true;
}

static bool read_header(struct uetd_test *test, const struct uetd_statement *statement,
                        struct uetd_error *error)
{
    if (uetd_words_have("fault variant breaks option actually", statement->syntax->verb))
        return UETD_FAIL_IN(statement, error, "`%s` belongs in a .faults file",
                            statement->syntax->verb);
    if (uetd_statement_is(statement, "title"))
        test->title = statement->rest;
    if (uetd_statement_is(statement, "seed")) {
        test->has_seed = true;
        return uetd_parse_number(statement->rest, &test->seed, error) ||
               uetd_node_blame(statement->arguments, error);
    }
    if (uetd_statement_is(statement, "family") && !uetd_words_have("all pairs", statement->rest))
        return UETD_FAIL_IN(statement, error, "expected `family all` or `family pairs`");
    if (uetd_statement_is(statement, "optin"))
        test->optin = statement->rest;
    return !uetd_statement_is(statement, "covers") ||
           uetd_statement_rules(test->tree, statement, test->covers, &test->cover_count,
                                UETD_COVERS_LIMIT, error);
}

static bool read_block(struct uetd_test *test, const struct uetd_statement *statement, bool top,
                       struct uetd_error *error)
{
    for (; statement; statement = statement->next) {
        bool header = statement->syntax->flags & UETD_HEADER;
        if (header && !top)
            return UETD_FAIL_IN(statement, error, "`%s` cannot stand inside a block",
                                statement->syntax->verb);
        if (header && !read_header(test, statement, error))
            return false;
        if (uetd_statement_is(statement, "needs") &&
            !check_needs(test->tree->dialect, statement, error))
            return false;
        if (!read_block(test, statement->body, false, error) ||
            !read_block(test, statement->otherwise, false, error))
            return false;
    }
    return true;
}

struct uetd_test *uetd_test_parse(const char *id, const char *file, const char *text,
                                  struct uetd_error *error)
{
    struct uetd_tree *tree = uetd_tree_parse(file, text, error);
    struct uetd_test *test = tree ? uetd_tree_allocate(tree, sizeof *test, error) : NULL;
    if (test) {
        test->tree = tree;
        test->title = "";
        test->id = uetd_tree_string(tree, id, strlen(id), error);
        if (test->id && read_block(test, tree->statements, true, error))
            return test;
    }
    uetd_tree_free(tree);
    return NULL;
}

struct uetd_test *uetd_test_load(const char *id, const char *path, struct uetd_error *error)
{
    char *text = uetd_text_file_read(path, error);
    struct uetd_test *test = text ? uetd_test_parse(id, path, text, error) : NULL;
    free(text);
    return test;
}

void uetd_test_free(struct uetd_test *test)
{
    if (test)
        uetd_tree_free(test->tree);
}

bool uetd_test_is_about_congestion(const struct uetd_test *test)
{
    for (size_t i = 0; i < test->cover_count; i++)
        if (strncmp(uetd_rules[test->covers[i]].id, "CMS-", strlen("CMS-")) == 0)
            return true;
    return false;
}
