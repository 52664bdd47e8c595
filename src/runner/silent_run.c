#include "runner/silent_run.h"

#include "runner/basics/basics.h"

static bool add_broken_basics(const struct uetd_basics *basics, struct uetd_report *report,
                              struct uetd_error *error)
{
    struct uetd_result result;
    for (size_t i = 0; basics && uetd_basics_result(basics, i, &result); i++)
        if (result.cause && !uetd_report_add(report, &result, error))
            return false;
    return true;
}

static bool add_test(struct uetd_session *session, const struct uetd_test *test,
                     struct uetd_report *report, struct uetd_error *error)
{
    struct uetd_outcome outcome;
    uetd_basics_before_test(session->basics, test->tree->dialect == &uetd_dialect_endpoint);
    bool going = uetd_session_run(session, test, &outcome, error);
    if (going) {
        struct uetd_result result = uetd_outcome_result(&outcome, test);
        uetd_basics_after_test(session->basics, &result);
        going = uetd_report_add(report, &result, error);
    }
    uetd_outcome_free(&outcome);
    return going;
}

struct uetd_results *uetd_run_silently(struct uetd_session *session,
                                       const struct uetd_selection *selection,
                                       struct uetd_report_config config, struct uetd_error *error)
{
    const struct uetd_profile *profile = session->profile;
    config.command = "run";
    config.format = UETD_FORMAT_JSON; /* which prints nothing before its end */
    config.dut = profile->name;
    config.declared = profile;
    config.kind = profile->is_switch ? "switch" : "endpoint";
    struct uetd_report *report = uetd_report_open(&config, error);
    if (!report)
        return NULL;
    bool going = add_broken_basics(session->basics, report, error);
    for (size_t i = 0; going && i < selection->tests.count; i++)
        going = add_test(session, selection->tests.items[i], report, error);
    struct uetd_error ignored;
    struct uetd_results *results = uetd_report_take(report, going ? error : &ignored);
    if (going)
        return results;
    uetd_results_free(results);
    return NULL;
}
