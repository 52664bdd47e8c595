#include "runner/basics/control.h"

#include "runner/basics/basics.h"
#include "runner/silent_run.h"

#include <stdio.h>

enum {
    MOST_CAUSES = 3,
    MOST_FAILED_RULES = 6
};

bool uetd_control_is_crude(const struct uetd_deviation *fault)
{
    static const char start[] = "crude-";
    return fault->is_fault && strncmp(fault->name, start, strlen(start)) == 0;
}

static struct uetd_results *run_against(const struct uetd_library *library,
                                        const struct uetd_session *model,
                                        const struct uetd_deviation *fault,
                                        struct uetd_error *error)
{
    struct uetd_session session = {.profile = model->profile,
                                   .deviation = fault,
                                   .seed = model->seed,
                                   .effort = model->effort};
    struct uetd_selection selection = {0};
    struct uetd_results *results = NULL;
    if (uetd_selection_add_target(&selection, library, UETD_TARGET_AI_BASE, error) &&
        uetd_session_open(&session, error) && uetd_basics_establish(&session, NULL, error))
        results = uetd_run_silently(&session, &selection, (struct uetd_report_config){0}, error);
    uetd_session_close(&session);
    uetd_selection_free(&selection);
    return results;
}

/* Lists them in `names`, and returns their number. */
static size_t list_failed_rules(const struct uetd_results *results, char names[UETD_MESSAGE_TEXT])
{
    size_t count = 0;
    UETD_EACH (sum, results->rules) {
        if (sum->verdict != UETD_VERDICT_FAIL)
            continue;
        count++;
        uetd_text_append(names, UETD_MESSAGE_TEXT, " %s", sum->rule);
    }
    return count;
}

bool uetd_control_judge(const struct uetd_library *library, const struct uetd_session *model,
                        const struct uetd_deviation *fault, struct uetd_report *report,
                        struct uetd_error *error)
{
    struct uetd_results *results = run_against(library, model, fault, error);
    if (!results)
        return false;
    char id[UETD_MESSAGE_TEXT];
    char names[UETD_MESSAGE_TEXT] = "";
    char title[2 * UETD_MESSAGE_TEXT];
    size_t causes = results->causes.count;
    size_t rules = list_failed_rules(results, names);
    uetd_results_free(results);
    bool holds = causes && causes <= MOST_CAUSES && rules && rules <= MOST_FAILED_RULES;
    snprintf(id, sizeof id, "control/%s", fault->name);
    snprintf(title, sizeof title, "causes: %zu (1 to %d are due); failed rules: %zu (1 to %d):%s",
             causes, MOST_CAUSES, rules, MOST_FAILED_RULES, names);
    struct uetd_result result = {.id = id,
                                 .title = title,
                                 .outcome = holds ? UETD_VERDICT_PASS : UETD_VERDICT_FAIL,
                                 .reason = holds ? NULL : title};
    return uetd_report_add(report, &result, error);
}
