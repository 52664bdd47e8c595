#include "report/checklist.h"

#include "base/text.h"
#include "report/certify.h"

#include <fnmatch.h>

enum {
    RULES_OF_A_ROW = 3
};

struct checklist_row {
    const char *id, *feature;
    const char *rules[RULES_OF_A_ROW];
    const char *declared; /* the feature that a profile must declare for it, or NULL */
    /* A rule that several rows share counts for this one only in these tests. A glob, or NULL. */
    const char *tests;
    const char *basics; /* those that, if broken, block its tests and fail it; likewise */
};

/* clang-format off */
static const struct checklist_row rows[] = {
    {"UEC-SES-1", "NO_OP", {"SES-131"}, "no_op", "ses/profile-no-op", NULL},
    {"UEC-SES-2", "SEND of at least one payload MTU", {"SES-130"}, "send", "ses/profile-send", "basics/rud-send-*"},
    {"UEC-SES-3", "DATAGRAM SEND", {"SES-130", "SES-060"}, "uud", "ses/profile-datagram", NULL},
    {"UEC-SES-6", "WRITE", {"SES-130"}, "write", "ses/profile-write", "basics/rud-*write-*"},
    {"UEC-SES-7", "WRITE with immediate data", {"SES-131"}, "header_data", "ses/profile-header-data", NULL},
    {"UEC-SES-9", "Non-fetching ATOMIC", {"SES-130"}, "atomic", "ses/atomic-*", NULL},
    {"UEC-SES-15", "Relative addressing", {"SES-001", "SES-131"}, "relative", "ses/relative-*", NULL},
    {"UEC-SES-16", "Absolute addressing", {"SES-001", "SES-131"}, "absolute", "ses/absolute-*", NULL},
    {"UEC-SES-19", "Authorisation", {"SES-002", "SES-131"}, "job_check", NULL, NULL},
    {"UEC-SES-21", "Memory key", {"SES-004", "SES-005"}, NULL, NULL, NULL},
    {"UEC-SES-26", "Standard request format", {"SES-130"}, NULL, "ses/profile-write", NULL},
    {"UEC-SES-29", "Deferrable send, taken as a send", {"SES-134"}, "receive_deferrable", NULL, NULL},
    {"UEC-SES-33", "Atomic extension header", {"SES-090"}, "atomic", NULL, NULL},
    {"UEC-SES-35", "Response format", {"SES-030"}, NULL, NULL, "basics/responds"},
    {"UEC-SES-38", "Delivery complete", {"SES-039"}, "dc", NULL, NULL},
    {"UEC-PDS-1", "RUD", {"PDS-230", "SES-130"}, "rud", "ses/profile-write", NULL},
    {"UEC-PDS-2", "ROD", {"PDS-230", "SES-130"}, "rod", "ses/profile-rod", "basics/rod-write-*"},
    {"UEC-PDS-4", "UUD", {"PDS-230", "SES-130", "PDS-214"}, "uud", "ses/profile-datagram", "basics/uud-*"},
    {"UEC-PDS-5", "Trimmed packets at the endpoint", {"PDS-232"}, "trimmed", NULL, NULL},
    {"UEC-CMS-1", "NSCC", {"CMS-001"}, NULL, NULL, NULL},
};
/* clang-format on */

static bool matches(const char *glob, const char *id)
{
    return glob && fnmatch(glob, id, 0) == 0;
}

static bool is_shared(const char *rule)
{
    size_t count = 0;
    for (size_t i = 0; i < UETD_COUNT(rows); i++)
        for (size_t k = 0; k < RULES_OF_A_ROW; k++)
            count += uetd_same_text(rows[i].rules[k], rule);
    return count > 1;
}

static bool bears_on(const struct checklist_row *row, const char *test, const char *rule)
{
    return matches(row->tests, test) || !is_shared(rule);
}

/* A failure outweighs a warning, that a gap, and a gap a pass. The first of a kind gives the
 * reason. */
static void lower(struct uetd_checklist_record *record, enum uetd_verdict verdict,
                  const char *reason)
{
    static const int weight[] = {[UETD_VERDICT_PASS] = 0,
                                 [UETD_VERDICT_SKIP] = 1,
                                 [UETD_VERDICT_INCONCLUSIVE] = 2,
                                 [UETD_VERDICT_WARN] = 3,
                                 [UETD_VERDICT_FAIL] = 4};
    if (weight[verdict] <= weight[record->verdict])
        return;
    record->verdict = verdict;
    record->reason = reason;
}

/* Returns whether any test had an occasion for the rule. */
static bool weigh_tests(struct uetd_results *results, const struct checklist_row *row,
                        const char *rule, struct uetd_checklist_record *record)
{
    struct uetd_arena *arena = &results->sums;
    bool tried = false;
    UETD_EACH (test, results->tests) {
        const struct uetd_rule_record *shown = uetd_test_record_rule(test, rule);
        if (test->cause && test->verdict == UETD_VERDICT_FAIL && matches(row->basics, test->id))
            lower(record, UETD_VERDICT_FAIL, uetd_arena_format(arena, "see %s", test->id));
        if (!shown || !bears_on(row, test->id, rule))
            continue;
        tried |= shown->occasions != 0;
        if (uetd_verdict_is_breach(shown->verdict))
            lower(record, shown->verdict, uetd_arena_format(arena, "see %s", test->id));
    }
    return tried;
}

static bool obstructs(const struct uetd_obstacle *obstacle, const struct checklist_row *row,
                      const char *rule)
{
    if (obstacle->kind == UETD_OBSTACLE_FAILED || obstacle->kind == UETD_OBSTACLE_WARNED ||
        obstacle->kind == UETD_OBSTACLE_UNDECLARED || !uetd_texts_have(&obstacle->rules, rule))
        return false;
    UETD_EACH (id, obstacle->tests)
        if (bears_on(row, *id, rule))
            return true;
    return !obstacle->tests.count;
}

static void weigh_gaps(struct uetd_results *results, const struct uetd_target_record *ai_base,
                       const struct checklist_row *row, const char *rule,
                       struct uetd_checklist_record *record)
{
    UETD_EACH (obstacle, ai_base->obstacles) {
        char text[2 * UETD_MESSAGE_TEXT];
        if (!obstructs(obstacle, row, rule))
            continue;
        bool inconclusive = obstacle->kind == UETD_OBSTACLE_INCONCLUSIVE;
        uetd_obstacle_text(obstacle, text, sizeof text);
        lower(record, inconclusive ? UETD_VERDICT_INCONCLUSIVE : UETD_VERDICT_SKIP,
              uetd_arena_text(&results->sums, text));
    }
}

static struct uetd_checklist_record judge_row(struct uetd_results *results,
                                              const struct uetd_target_record *ai_base,
                                              const struct checklist_row *row)
{
    struct uetd_arena *arena = &results->sums;
    struct uetd_checklist_record record = {.id = row->id, .feature = row->feature};
    if (row->declared && !uetd_results_declare(results, row->declared))
        lower(&record, UETD_VERDICT_FAIL,
              uetd_arena_format(arena, "the feature '%s' is not declared", row->declared));
    bool tried = false;
    for (size_t i = 0; i < RULES_OF_A_ROW && row->rules[i]; i++) {
        UETD_APPEND(arena, &record.rules, row->rules[i]);
        tried |= weigh_tests(results, row, row->rules[i], &record);
        weigh_gaps(results, ai_base, row, row->rules[i], &record);
    }
    if (!tried)
        lower(&record, UETD_VERDICT_SKIP, "it was not put to the test");
    return record;
}

void uetd_checklist_fill(struct uetd_results *results, const struct uetd_target_record *ai_base)
{
    for (size_t i = 0; i < UETD_COUNT(rows); i++)
        UETD_APPEND(&results->sums, &results->checklist, judge_row(results, ai_base, &rows[i]));
}

void uetd_print_checklist(const struct uetd_printer *printer, const struct uetd_results *results)
{
    if (results->checklist.count)
        uetd_print_line(printer,
                        "The mandatory rows of UEC's checklist for AI Base, and our rules:");
    UETD_EACH (row, results->checklist) {
        char rules[UETD_MESSAGE_TEXT] = "";
        UETD_EACH (rule, row->rules)
            uetd_text_append(rules, sizeof rules, " %s", *rule);
        uetd_print_line(printer, "  %-11s %-12s %-32s%s%s%s", row->id,
                        uetd_verdict_names[row->verdict], row->feature, rules,
                        row->reason ? ": " : "", row->reason ? row->reason : "");
    }
}
