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

static bool read_line(const struct uetd_statement *statement, struct uetd_deviation *deviation,
                      struct uetd_error *error)
{
    if (uetd_statement_is(statement, "option"))
        return read_option(statement, deviation, error);
    if (uetd_statement_is(statement, "breaks") && deviation->is_fault)
        return uetd_statement_rules(statement, deviation->breaks, &deviation->break_count,
                                    UETD_DEVIATION_RULES, error);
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
        if (!read_line(statement, deviation, error))
            return false;
    return !is_fault || deviation->break_count ||
           UETD_FAIL_IN(block, error, "a fault needs a `breaks` line");
}

bool uetd_deviation_breaks(const struct uetd_deviation *deviation, enum uetd_rule_id rule)
{
    for (size_t i = 0; i < deviation->break_count; i++)
        if (deviation->breaks[i] == rule)
            return true;
    return false;
}
