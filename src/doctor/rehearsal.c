/*
 * `doctor --certify`: what would keep a long run from `conforms`. The basics are tried on the DUT.
 * Then the whole certification is rehearsed on virtual time, with the model in the DUT's place but
 * held to its profile, its attachment and the abilities of its agent.
 */
#include "doctor/abilities.h"

#include "base/units.h"
#include "runner/basics/basics.h"
#include "runner/silent_run.h"

#include <stdlib.h>

enum {
    OBSTACLES_SHOWN = 15
};

static void check_basics(struct uetd_doctor *doctor)
{
    struct uetd_error error;
    struct uetd_result result;
    unsigned problems = doctor->problems;
    size_t count = 0;
    if (!uetd_doctor_has_endpoint(doctor->profile) || !uetd_doctor_attach(doctor))
        return;
    if (!uetd_basics_establish(&doctor->session, NULL, &error))
        uetd_doctor_problem(doctor, "%s", error.text);
    for (; doctor->session.basics && uetd_basics_result(doctor->session.basics, count, &result);
         count++)
        if (uetd_basics_is_first_of_cause(doctor->session.basics, count))
            uetd_doctor_problem(doctor, "%s  %s; see `uetdrill run basics`",
                                uetd_rules[result.cause_rule].id, result.cause);
    if (count && doctor->problems == problems)
        uetd_doctor_ok(doctor, "the %zu basics hold", count);
}

static struct uetd_results *certify(struct uetd_session *session,
                                    const struct uetd_library *library, enum uetd_target target,
                                    struct uetd_error *error)
{
    struct uetd_selection selection = {0};
    struct uetd_report_config config = {.certify = uetd_target_names[target], .library = library};
    struct uetd_results *results = NULL;
    if (uetd_selection_add_target(&selection, library, target, error))
        results = uetd_run_silently(session, &selection, config, error);
    uetd_selection_free(&selection);
    return results;
}

static void say_obstacle(struct uetd_doctor *doctor, const struct uetd_obstacle *obstacle)
{
    const struct uetd_texts *ids = obstacle->tests.count ? &obstacle->tests : &obstacle->rules;
    const char *reason = obstacle->reason;
    char extent[UETD_MESSAGE_TEXT] = "";
    uetd_text_append(extent, sizeof extent, "%s", ids->count ? ids->items[0] : "the run");
    if (ids->count > 1)
        uetd_text_append(extent, sizeof extent, " and %zu more", ids->count - 1);
    if (obstacle->kind == UETD_OBSTACLE_UNDECLARED)
        uetd_doctor_problem(doctor, "the required feature '%s' is not declared", reason);
    else
        uetd_doctor_problem(doctor, "%s%s%s (%s)", uetd_obstacle_names[obstacle->kind],
                            *reason ? ": " : "", reason, extent);
}

static size_t weight_of(const struct uetd_obstacle *obstacle)
{
    if (obstacle->kind == UETD_OBSTACLE_UNDECLARED)
        return SIZE_MAX;
    return UETD_MAX(obstacle->tests.count, obstacle->rules.count);
}

/* The largest first. It takes them out of the list. */
static void say_obstacles(struct uetd_doctor *doctor, struct uetd_obstacle *obstacles, size_t count)
{
    for (size_t shown = 0; count && shown < OBSTACLES_SHOWN; shown++) {
        size_t largest = 0;
        for (size_t i = 1; i < count; i++)
            if (weight_of(&obstacles[i]) > weight_of(&obstacles[largest]))
                largest = i;
        say_obstacle(doctor, &obstacles[largest]);
        count--;
        memmove(&obstacles[largest], &obstacles[largest + 1],
                (count - largest) * sizeof *obstacles);
    }
    if (count)
        uetd_doctor_problem(doctor, "and %zu smaller obstacles", count);
}

static void say_results(struct uetd_doctor *doctor, struct uetd_results *results,
                        enum uetd_target target, uetd_time span)
{
    struct uetd_target_record *record = &results->profiles.items[target];
    char time[UETD_TIME_TEXT];
    say_obstacles(doctor, record->obstacles.items, record->obstacles.count);
    if (!doctor->problems)
        uetd_doctor_ok(doctor, "a correct device with this profile would conform to %s",
                       uetd_target_names[target]);
    uetd_doctor_advise(doctor, "`run --certify %s` would spend about %s on waiting",
                       uetd_target_names[target],
                       uetd_format_time((span / UETD_SECOND + 1) * UETD_SECOND, time));
}

static struct uetd_profile *profile_for(const struct uetd_doctor *doctor, enum uetd_target target,
                                        struct uetd_error *error)
{
    char delay[UETD_TIME_TEXT];
    struct uetd_profile *profile = uetd_profile_copy(doctor->profile);
    snprintf(delay, sizeof delay, "%lluns", (unsigned long long)doctor->turnaround / 2);
    if (!profile) {
        uetd_error_set(error, "out of memory");
    } else if (!doctor->turnaround || uetd_profile_set(profile, "dut.link_delay", delay, error)) {
        if (target != UETD_TARGET_SWITCH)
            profile->device.profile = uetd_target_profile(target);
        return profile;
    }
    uetd_profile_free(profile);
    return NULL;
}

static bool rehearse(struct uetd_doctor *doctor, struct uetd_session *session,
                     const struct uetd_library *library, enum uetd_target target,
                     struct uetd_error *error)
{
    struct uetd_abilities abilities = {.doctor = doctor};
    if (!uetd_session_rehearse(session, error))
        return false;
    struct uetd_agent *agent = uetd_dut_agent(session->dut);
    if (agent && doctor->contacted && !doctor->stuck) {
        agent->screen = uetd_abilities_screen;
        agent->screen_context = &abilities;
    }
    uetd_time start = uetd_dut_now(session->dut);
    struct uetd_results *results = certify(session, library, target, error);
    if (results)
        say_results(doctor, results, target, uetd_dut_now(session->dut) - start);
    uetd_results_free(results);
    free(abilities.known.items);
    return results != NULL;
}

void uetd_doctor_certify(struct uetd_doctor *doctor, enum uetd_target target)
{
    struct uetd_error error;
    check_basics(doctor);
    struct uetd_library *library = uetd_library_load(&error);
    struct uetd_session session = {.seed = 1, .effort = UETD_EFFORT_LIGHT};
    session.profile = library ? profile_for(doctor, target, &error) : NULL;
    if (!session.profile || !rehearse(doctor, &session, library, target, &error))
        uetd_doctor_problem(doctor, "the run cannot be rehearsed: %s", error.text);
    uetd_session_close(&session);
    uetd_profile_free(session.profile);
    uetd_library_free(library);
}
