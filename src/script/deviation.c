#include "script/deviation.h"

#include "script/test.h"

static bool read_option(const struct uetd_statement *statement, struct uetd_deviation *deviation,
                        struct uetd_error *error)
{
    const struct uetd_node *name = statement->arguments;
    const char *value = name->next ? name->next->name : NULL;
    if (uetd_option_set(&deviation->options, name->name, value, error))
        return true;
    return uetd_node_blame(name, error);
}

/* Such a line acts inside the model, where nothing of a test or a profile is known. */
static bool check_names(const struct uetd_dialect *dialect, const struct uetd_node *node,
                        struct uetd_error *error)
{
    for (; node; node = node->next) {
        bool is_foreign = node->kind == UETD_NODE_NAME && !uetd_words_have("mtu rto", node->name);
        if (node->kind == UETD_NODE_CALL)
            is_foreign = uetd_words_have(dialect->functions, node->name) ||
                         uetd_text_same(node->name, "random");
        if (is_foreign)
            return UETD_FAIL_AT(node, error, "a fault or variant knows only fields, mtu and rto");
        if (node->kind != UETD_NODE_OPTION && !check_names(dialect, node->left, error))
            return false;
        if (!check_names(dialect, node->right, error))
            return false;
    }
    return true;
}

static bool read_line(const struct uetd_tree *tree, const struct uetd_statement *statement,
                      struct uetd_deviation *deviation, struct uetd_error *error)
{
    if (uetd_statement_is(statement, "option"))
        return read_option(statement, deviation, error);
    if (uetd_statement_is(statement, "breaks") && deviation->is_fault)
        return uetd_statement_rules(tree, statement, deviation->breaks, &deviation->break_count,
                                    UETD_DEVIATION_RULES, error);
    if (uetd_statement_is(statement, "tamper") && tree->dialect == &uetd_dialect_endpoint)
        return check_names(tree->dialect, statement->arguments, error);
    if (uetd_statement_is(statement, "title"))
        deviation->title = statement->rest;
    return uetd_words_have("title declare actually tamper", statement->syntax->verb) ||
           UETD_FAIL_IN(statement, error, "`%s` cannot stand in a %s", statement->syntax->verb,
                        deviation->definition->syntax->verb);
}

bool uetd_deviation_read(const struct uetd_tree *tree, const struct uetd_statement *block,
                         struct uetd_deviation *deviation, struct uetd_error *error)
{
    bool is_fault = uetd_statement_is(block, "fault");
    if (!is_fault && !uetd_statement_is(block, "variant"))
        return UETD_FAIL_IN(block, error, "expected `fault` or `variant`");
    *deviation = (struct uetd_deviation){.name = block->rest,
                                         .title = "",
                                         .dialect = tree->dialect,
                                         .is_fault = is_fault,
                                         .definition = block};
    for (const struct uetd_statement *statement = block->body; statement;
         statement = statement->next)
        if (!read_line(tree, statement, deviation, error))
            return false;
    return !is_fault || deviation->break_count ||
           UETD_FAIL_IN(block, error, "a fault needs a `breaks` line");
}

bool uetd_deviation_applies(const struct uetd_deviation *deviation,
                            const struct uetd_dialect *dialect)
{
    return deviation->dialect == dialect || deviation->dialect == dialect->borrows;
}

bool uetd_deviation_breaks(const struct uetd_deviation *deviation, enum uetd_rule_id rule)
{
    return UETD_AMONG(rule, deviation->breaks, deviation->break_count);
}
