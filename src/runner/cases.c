#include "runner/cases.h"

#include "runner/pairs.h"
#include "script/reproducer.h"

#include <stdlib.h>

static const struct uetd_statement *first_line(const struct uetd_case *run, const char *verb)
{
    return uetd_statement_find(run->test->tree->statements, verb);
}

static const struct uetd_statement *next_line(const struct uetd_statement *line)
{
    return uetd_statement_find(line->next, line->syntax->verb);
}

/* A combination is a number whose digits index the `vary` lines, the first line's lowest. */
static bool set_combination(struct uetd_case *run, uint64_t combination, uint64_t *total)
{
    *total = 1;
    run->choices.count = 0;
    for (const struct uetd_statement *line = first_line(run, "vary"); line;
         line = next_line(line)) {
        uint64_t count;
        if (!uetd_set_count(&run->scope, line->arguments, &count))
            return false;
        if (!count)
            return UETD_FAIL_AT(line->arguments, run->scope.error,
                                "a range needs from 1 to %d values", UETD_SET_LIMIT);
        *total *= count;
        if (*total > UETD_CASE_LIMIT)
            return UETD_FAIL_IN(line, run->scope.error, "a test has at most %d cases",
                                UETD_CASE_LIMIT);
        struct uetd_element *choice = UETD_PUSH(&run->choices);
        if (!choice)
            return UETD_FAIL_MEMORY(run->scope.error);
        if (!uetd_set_element(&run->scope, line->arguments, combination % count, choice) ||
            !uetd_case_set(run, line->defines, choice->value))
            return false;
        combination /= count;
    }
    return true;
}

static bool is_admitted(struct uetd_case *run, bool *admitted)
{
    int64_t holds = 1;
    for (const struct uetd_statement *line = first_line(run, "only"); line && holds;
         line = next_line(line))
        if (!uetd_eval(&run->scope, line->arguments, &holds))
            return false;
    *admitted = holds != 0;
    return true;
}

static bool add_combination(struct uetd_case *run, struct uetd_combinations *list,
                            uint32_t combination)
{
    return UETD_ADD(list, combination) || UETD_FAIL_MEMORY(run->scope.error);
}

static bool list_admitted(struct uetd_case *run, struct uetd_combinations *list)
{
    uint64_t total = 1;
    bool filters = first_line(run, "only") != NULL;
    list->count = 0;
    for (uint64_t combination = 0; combination < total; combination++) {
        bool admitted = true;
        if ((filters || !combination) && !set_combination(run, combination, &total))
            return false;
        if (filters && !is_admitted(run, &admitted))
            return false;
        if (admitted && !add_combination(run, list, (uint32_t)combination))
            return false;
    }
    return true;
}

static bool runs_pairs(const struct uetd_case *run)
{
    const struct uetd_statement *family = first_line(run, "family");
    return family && uetd_text_same(family->rest, "pairs");
}

static bool thin_out(struct uetd_case *run, struct uetd_combinations *list)
{
    const struct uetd_statement *family = first_line(run, "family");
    struct uetd_factors factors = {0};
    uint64_t values = 0;
    for (const struct uetd_statement *line = first_line(run, "vary"); line;
         line = next_line(line)) {
        uint64_t count;
        if (!uetd_set_count(&run->scope, line->arguments, &count))
            return false;
        values += count;
        if (factors.count == UETD_FACTOR_LIMIT || values > UETD_FACTOR_VALUE_LIMIT)
            return UETD_FAIL_IN(family, run->scope.error,
                                "`family pairs` takes at most %d `vary` lines and %d values",
                                UETD_FACTOR_LIMIT, UETD_FACTOR_VALUE_LIMIT);
        factors.sizes[factors.count++] = (uint32_t)count;
    }
    return uetd_pairs_choose(&factors, run->seed, &run->tried, list) ||
           UETD_FAIL_MEMORY(run->scope.error);
}

static bool draw_plan(struct uetd_case *run)
{
    if (!list_admitted(run, &run->plan))
        return false;
    if (!run->plan.count)
        return uetd_case_exempt(run, "none of its cases applies to this device");
    return !runs_pairs(run) || thin_out(run, &run->plan);
}

static bool plan_substitutes(struct uetd_case *run, struct uetd_combinations *candidates)
{
    if (!list_admitted(run, candidates))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count; i++)
        if (!UETD_AMONG(candidates->items[i], run->plan.items, run->plan.count))
            candidates->items[kept++] = candidates->items[i];
    candidates->count = kept;
    if (!thin_out(run, candidates))
        return false;
    for (size_t i = 0; i < candidates->count; i++)
        if (!add_combination(run, &run->plan, candidates->items[i]))
            return false;
    return true;
}

bool uetd_cases_conclude(struct uetd_case *run, uint64_t number, uint64_t *count)
{
    if (!runs_pairs(run) || run->plan_is_final || number >= run->plan.count)
        return true;
    if (run->verdict != UETD_VERDICT_SKIP &&
        !add_combination(run, &run->tried, run->plan.items[number]))
        return false;
    if (number + 1 < run->plan.count || !run->tried.count || run->tried.count == run->plan.count)
        return true;
    struct uetd_combinations candidates = {0};
    bool planned = plan_substitutes(run, &candidates);
    free(candidates.items);
    run->plan_is_final = true;
    *count = run->plan.count;
    return planned;
}

bool uetd_cases_choose(struct uetd_case *run, uint64_t number, uint64_t *count, char *label,
                       size_t size)
{
    uint64_t total;
    *label = '\0';
    run->random = (struct uetd_random){~run->seed};
    if (!number && !draw_plan(run))
        return false;
    *count = run->plan.count;
    if (!set_combination(run, run->plan.items[number], &total))
        return false;
    const struct uetd_element *choice = run->choices.items;
    for (const struct uetd_statement *line = first_line(run, "vary"); line;
         line = next_line(line)) {
        uetd_text_append(label, size, "%s%s=", *label ? " " : "", line->defines);
        uetd_element_append(choice++, label, size);
    }
    return true;
}

void uetd_cases_keep_reproducer(struct uetd_case *run, uint64_t seed)
{
    struct uetd_outcome *outcome = run->outcome;
    if (!outcome->ledger->findings.count || !first_line(run, "family"))
        return;
    struct uetd_reproducer reproducer = {.tree = run->test->tree,
                                         .choices = run->choices.items,
                                         .seed = seed,
                                         .effort = run->session->effort};
    free(outcome->reproducer);
    outcome->reproducer = uetd_reproducer_write(&reproducer);
    outcome->ledger->out_of_memory |= !outcome->reproducer;
}

void uetd_cases_free(struct uetd_case *run)
{
    free(run->plan.items);
    free(run->tried.items);
    free(run->choices.items);
}

enum uetd_step uetd_cases_each(struct uetd_case *run, const struct uetd_statement *statement)
{
    uint64_t count;
    if (!uetd_set_count(&run->scope, statement->arguments, &count))
        return uetd_case_stopped(run);
    for (uint64_t i = 0; i < count; i++) {
        struct uetd_element element;
        size_t earlier = run->outcome->ledger->findings.count;
        if (!uetd_case_count_step(run, statement) ||
            !uetd_set_element(&run->scope, statement->arguments, i, &element) ||
            !uetd_case_set(run, statement->defines, element.value))
            return uetd_case_stopped(run);
        enum uetd_step step = uetd_case_execute_turn(run, statement, i);
        if (step != UETD_STEP_NEXT || run->outcome->ledger->findings.count > earlier) {
            char label[UETD_MESSAGE_TEXT / 2] = "";
            uetd_text_append(label, sizeof label, "%s=", statement->defines);
            uetd_element_append(&element, label, sizeof label);
            uetd_case_label(run, earlier, label);
        }
        if (step != UETD_STEP_NEXT)
            return step;
    }
    return UETD_STEP_NEXT;
}
