#include "runner/cases.h"

#include <inttypes.h>

struct choice {
    uint64_t wanted; /* the index of the value to pick */
    uint64_t count;  /* values so far */
    int64_t value;
    const char *spelling; /* as written, if it is a constant */
};

static bool walk(const struct uetd_scope *scope, const struct uetd_node *node,
                 struct choice *choice)
{
    bool binary = node->kind == UETD_NODE_BINARY;
    if (binary && node->operation == UETD_SIGN_ALTERNATIVE)
        return walk(scope, node->left, choice) && walk(scope, node->right, choice);
    bool range = binary && node->operation == UETD_SIGN_RANGE;
    int64_t first;
    int64_t last;
    if (!uetd_eval(scope, range ? node->left : node, &first) ||
        !uetd_eval(scope, range ? node->right : node, &last))
        return false;
    uint64_t span = (uint64_t)last - (uint64_t)first;
    if (last < first || span >= UETD_CASE_LIMIT)
        return UETD_FAIL_AT(node, scope->error, "a range needs from 1 to %d values",
                            UETD_CASE_LIMIT);
    if (choice->wanted >= choice->count && choice->wanted - choice->count <= span) {
        choice->value = first + (int64_t)(choice->wanted - choice->count);
        choice->spelling = node->kind == UETD_NODE_NUMBER ? node->name : NULL;
    }
    choice->count += span + 1;
    return true;
}

bool uetd_cases_choose(struct uetd_case *run, uint64_t number, uint64_t *count, char *label,
                       size_t size)
{
    *count = 1;
    *label = '\0';
    const struct uetd_statement *line = run->test->tree->statements;
    for (; (line = uetd_statement_find(line, "vary")); line = line->next) {
        struct choice all = {.wanted = UINT64_MAX};
        if (!walk(&run->scope, line->arguments, &all))
            return false;
        if (!all.count || (*count *= all.count) > UETD_CASE_LIMIT)
            return UETD_FAIL_IN(line, run->scope.error, "a test has at most %d cases",
                                UETD_CASE_LIMIT);
        struct choice one = {.wanted = number % all.count};
        number /= all.count;
        if (!walk(&run->scope, line->arguments, &one) ||
            !uetd_case_set(run, line->defines, one.value))
            return false;
        uetd_text_append(label, size, "%s%s=", *label ? " " : "", line->defines);
        if (one.spelling)
            uetd_text_append(label, size, "%s", one.spelling);
        else
            uetd_text_append(label, size, "%" PRId64, one.value);
    }
    return true;
}
