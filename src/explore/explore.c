#include "explore/explore.h"

#include "explore/pace.h"
#include "explore/shrink.h"
#include "os/clock.h"
#include "os/output.h"
#include "os/paths.h"
#include "os/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ORDERS_PER_WALK = 4,       /* when both kinds run */
    WALKS_PER_PATIENT_ONE = 8, /* which sees what comes later than a brief wait */
    SKIPS_TO_GIVE_UP = 8,      /* on a kind of step that never ran */
    LEAST_SHRINK_SECONDS = 10,
    UNDECIDED = UETD_RULE_COUNT, /* stands for an inconclusive sequence, in place of a rule */
    NOTHING,
};

struct sign {
    unsigned rule;
    enum uetd_severity severity;
};

struct explorer {
    struct uetd_session *session;
    struct uetd_session
        model; /* plain, to tell a sound sequence from one that was shrunk too far */
    const struct uetd_explore_config *config;
    struct uetd_report *report;
    struct uetd_error *error;
    struct uetd_random order_random, walk_random;
    struct uetd_explore_pace pace;
    uetd_time order_time, walk_time; /* spent on each kind */
    struct uetd_sequence sequence;
    struct sign sought;
    uetd_time shrink_deadline;
    bool broken; /* the error is set */

    uint64_t orders, walks, skipped, undecided, frames, brief;
    uint64_t skips[UETD_STEP_LIMIT]; /* by kind of step; UINT64_MAX once it has run */
    bool reported[UETD_RULE_COUNT + 1][2];
    bool breached[UETD_RULE_COUNT];
    bool failed;
    struct uetd_error why_skipped;
    struct uetd_coverage coverage;
    struct uetd_ledger *sum;
};

/* False on an error of the sequence's own making; explorer->broken tells the others. */
static bool run_sequence(struct explorer *explorer, struct uetd_session *session,
                         const struct uetd_sequence *sequence, const char *name,
                         struct uetd_test **test, struct uetd_outcome *outcome)
{
    *outcome = (struct uetd_outcome){0};
    *test = uetd_test_parse(name, name, sequence->text, explorer->error);
    if (!*test)
        return false;
    explorer->broken = !uetd_session_run(session, *test, outcome, explorer->error);
    return !explorer->broken && !outcome->tester_fault;
}

static bool shows(const struct uetd_outcome *outcome, struct sign sign)
{
    if (sign.rule == NOTHING)
        return outcome->verdict != UETD_VERDICT_INCONCLUSIVE && !outcome->ledger->findings.count;
    if (sign.rule == UNDECIDED)
        return outcome->verdict == UETD_VERDICT_INCONCLUSIVE;
    return outcome->ledger->breaches[sign.rule][sign.severity] > 0;
}

static bool runs_showing(struct explorer *explorer, struct uetd_session *session,
                         const struct uetd_sequence *sequence, struct sign sign)
{
    struct uetd_test *test;
    struct uetd_outcome outcome;
    bool shown = run_sequence(explorer, session, sequence, "sequence", &test, &outcome) &&
                 shows(&outcome, sign);
    uetd_outcome_free(&outcome);
    uetd_test_free(test);
    return shown;
}

static bool still_shows(void *context, const struct uetd_sequence *candidate)
{
    struct explorer *explorer = context;
    return !explorer->broken && !*explorer->config->stop &&
           uetd_clock_now() < explorer->shrink_deadline &&
           runs_showing(explorer, &explorer->model, candidate, (struct sign){NOTHING, 0}) &&
           runs_showing(explorer, explorer->session, candidate, explorer->sought);
}

/* Scripts that only warn, or decide nothing, go into a folder of their own. */
static bool save(struct explorer *explorer, const char *name, char path[PATH_MAX])
{
    const struct uetd_explore_config *config = explorer->config;
    bool fails = explorer->sought.severity == UETD_SEVERITY_FAIL;
    if (!config->out) {
        snprintf(path, PATH_MAX, "%s.uet", name);
        fprintf(config->log, "# %s\n%s\n", path, explorer->sequence.text);
        return true;
    }
    snprintf(path, PATH_MAX, "%s%s", config->out, fails ? "" : "/warnings");
    if (!uetd_make_directory(path, explorer->error))
        return false;
    uetd_text_append(path, PATH_MAX, "/%s-%" PRIx64 ".uet", name,
                     uetd_random_derive(0, explorer->sequence.text) >> 40);
    /* The name holds a digest of the text, so a file that has it is this script, or an edit of it.
     */
    const char *text = explorer->sequence.text;
    return access(path, F_OK) == 0 ||
           uetd_output_write(path, NULL, text, strlen(text), explorer->error);
}

static bool report_outcome(struct explorer *explorer, const char *name, const char *path,
                           const struct uetd_test *test, const struct uetd_outcome *outcome)
{
    char id[UETD_WORD_TEXT];
    char again[2 * PATH_MAX];
    enum uetd_rule_id rule = explorer->sought.rule;
    snprintf(id, sizeof id, "explore/%s%s", name,
             explorer->sought.rule != UNDECIDED && explorer->sought.severity == UETD_SEVERITY_WARN
                 ? "-warning"
                 : "");
    explorer->config->command(explorer->config->context, path, again, sizeof again);
    struct uetd_result result = uetd_outcome_result(outcome, test);
    result.id = id;
    result.title = "A generated sequence";
    result.again = again;
    result.rules = &rule;
    result.rule_count = explorer->sought.rule != UNDECIDED;
    return uetd_report_add(explorer->report, &result, explorer->error);
}

static bool hand_back(struct explorer *explorer, struct sign sign,
                      const struct uetd_test *first_test, const struct uetd_outcome *first)
{
    const char *name = sign.rule == UNDECIDED ? "inconclusive" : uetd_rules[sign.rule].id;
    char path[PATH_MAX];
    explorer->reported[sign.rule][sign.severity] = true;
    explorer->failed |= sign.severity == UETD_SEVERITY_FAIL;
    explorer->sought = sign;
    explorer->shrink_deadline =
        uetd_clock_now() + UETD_MAX(explorer->config->time, LEAST_SHRINK_SECONDS * UETD_SECOND);
    if (!explorer->session->silent_tests)
        uetd_shrink(&explorer->sequence, still_shows, explorer);
    if (explorer->broken || !save(explorer, name, path))
        return false;
    /* A real device may not do it every time; the first sight of it then stands. */
    struct uetd_test *test;
    struct uetd_outcome outcome;
    bool again =
        run_sequence(explorer, explorer->session, &explorer->sequence, path, &test, &outcome) &&
        shows(&outcome, sign);
    bool added =
        !explorer->broken &&
        report_outcome(explorer, name, path, again ? test : first_test, again ? &outcome : first);
    uetd_outcome_free(&outcome);
    uetd_test_free(test);
    return added;
}

/* The worst thing in the outcome that has not been reported. */
static struct sign new_sign(const struct explorer *explorer, const struct uetd_outcome *outcome)
{
    const uint8_t *overrides = explorer->session->profile->overrides;
    struct sign sign = {NOTHING, UETD_SEVERITY_WARN};
    for (size_t i = 0; i < outcome->ledger->findings.count; i++) {
        const struct uetd_finding *finding = &outcome->ledger->findings.items[i];
        if (overrides[finding->rule] != UETD_OVERRIDE_OFF &&
            !explorer->reported[finding->rule][finding->severity] &&
            (sign.rule == NOTHING || finding->severity > sign.severity))
            sign = (struct sign){finding->rule, finding->severity};
    }
    if (!outcome->ledger->findings.count && outcome->verdict == UETD_VERDICT_INCONCLUSIVE &&
        !explorer->reported[UNDECIDED][0])
        sign.rule = UNDECIDED;
    return sign;
}

static void tally(struct explorer *explorer, const struct uetd_outcome *outcome)
{
    for (size_t i = 0; i < UETD_MACHINE_COUNT; i++)
        explorer->coverage.taken[i] |= outcome->coverage.taken[i];
    for (size_t i = 0; i < UETD_RULE_COUNT; i++)
        explorer->sum->occasions[i] += outcome->ledger->occasions[i];
    for (size_t i = 0; i < outcome->ledger->findings.count; i++)
        explorer->breached[outcome->ledger->findings.items[i].rule] = true;
    explorer->frames += outcome->recording.frames.count;
    explorer->undecided += outcome->verdict == UETD_VERDICT_INCONCLUSIVE;
    if (outcome->verdict == UETD_VERDICT_SKIP && !explorer->skipped++)
        explorer->why_skipped = outcome->reason;
}

/* Whether a run with brief waits can stand: it shows nothing but what has been reported. */
static bool is_no_news(const struct explorer *explorer, const struct uetd_outcome *outcome)
{
    return outcome->verdict != UETD_VERDICT_INCONCLUSIVE && !explorer->session->silent_tests &&
           new_sign(explorer, outcome).rule == NOTHING;
}

/* As run_sequence. All that it shows comes from a run with the profile's waits. */
static bool run_at_pace(struct explorer *explorer, bool patient, struct uetd_test **test,
                        struct uetd_outcome *outcome)
{
    struct uetd_session *session = explorer->session;
    bool is_brief = !patient && uetd_pace_wait(&explorer->pace);
    if (is_brief) {
        session->brief_wait = uetd_pace_wait(&explorer->pace);
        bool ran = run_sequence(explorer, session, &explorer->sequence, "sequence", test, outcome);
        session->brief_wait = 0;
        if (!ran)
            return false;
        if (is_no_news(explorer, outcome)) {
            explorer->brief++;
            uetd_pace_was_fine(&explorer->pace);
            return true;
        }
        /* It has had the full time-out to show that it lives, and a second run would show less. */
        if (session->silent_tests)
            return true;
        uetd_outcome_free(outcome);
        uetd_test_free(*test);
        uetd_clock_poll(NULL, 0, uetd_clock_now() + explorer->pace.grace);
    }
    if (!run_sequence(explorer, session, &explorer->sequence, "sequence", test, outcome))
        return false;
    if (is_no_news(explorer, outcome))
        (is_brief ? uetd_pace_was_too_fast : uetd_pace_was_fine)(&explorer->pace);
    return true;
}

static bool try_sequence(struct explorer *explorer, bool patient, bool *skipped)
{
    struct uetd_test *test;
    struct uetd_outcome outcome;
    bool ran = run_at_pace(explorer, patient, &test, &outcome);
    if (ran) {
        struct sign sign = new_sign(explorer, &outcome);
        *skipped = outcome.verdict == UETD_VERDICT_SKIP;
        tally(explorer, &outcome);
        ran = sign.rule == NOTHING || hand_back(explorer, sign, test, &outcome);
    } else if (!explorer->broken) {
        fprintf(explorer->config->log, "# the sequence that could not be run\n%s\n",
                explorer->sequence.text);
    }
    uetd_outcome_free(&outcome);
    uetd_test_free(test);
    return ran;
}

static bool try_order(struct explorer *explorer)
{
    bool skipped;
    uetd_orders_write(&explorer->sequence, explorer->orders++, &explorer->order_random);
    return try_sequence(explorer, false, &skipped);
}

/* A kind of step joins the long walks once the DUT has shown that it can take it alone. */
static size_t pick_kind(struct explorer *explorer, bool proven)
{
    size_t kinds = uetd_walk_step_kinds();
    size_t kind = uetd_random_below(&explorer->walk_random, kinds);
    for (size_t tries = 0; tries < kinds; tries++, kind = (kind + 1) % kinds)
        if (explorer->skips[kind] == UINT64_MAX ||
            (!proven && explorer->skips[kind] < SKIPS_TO_GIVE_UP))
            break;
    return kind;
}

static bool try_walk(struct explorer *explorer)
{
    static const uint32_t mtus[] = {1024, 1024, 2048, 4096};
    struct uetd_random *random = &explorer->walk_random;
    size_t first = pick_kind(explorer, false);
    bool alone = explorer->skips[first] != UINT64_MAX || uetd_random_below(random, 2);
    uint64_t steps = alone ? 1 : 1 + uetd_random_below(random, explorer->config->steps);
    uetd_sequence_start(&explorer->sequence, random,
                        mtus[uetd_random_below(random, UETD_COUNT(mtus))]);
    for (unsigned place = 1;
         place <= steps && explorer->sequence.length < UETD_SEQUENCE_TEXT * 7 / 8; place++)
        if (!uetd_walk_write_step(&explorer->sequence,
                                  place == 1 ? first : pick_kind(explorer, true), place, random))
            break;
    bool skipped = false;
    explorer->walks++;
    bool ran = try_sequence(explorer, explorer->walks % WALKS_PER_PATIENT_ONE == 0, &skipped);
    if (explorer->skips[first] != UINT64_MAX)
        explorer->skips[first] = skipped ? explorer->skips[first] + 1 : UINT64_MAX;
    return ran;
}

/* A live device's timers make a walk take dozens of times as long, so there they share the time. */
static bool is_orders_turn(const struct explorer *explorer, uint64_t done)
{
    if (explorer->pace.grace && explorer->config->sequences == UINT64_MAX)
        return explorer->order_time < explorer->walk_time;
    return done % (ORDERS_PER_WALK + 1) != 0;
}

static bool search(struct explorer *explorer)
{
    const struct uetd_explore_config *config = explorer->config;
    struct uetd_progress progress = {.stream = config->progress};
    uetd_time start = uetd_clock_now();
    bool going = true;
    for (uint64_t done = 0; going && done < config->sequences && !*config->stop; done++) {
        uetd_time spent = uetd_clock_now() - start;
        bool orders_left =
            config->kind != UETD_EXPLORE_RANDOM && explorer->orders < uetd_orders_count();
        if (spent >= config->time || (explorer->failed && !config->keep_going) ||
            explorer->session->silent_tests ||
            (config->kind == UETD_EXPLORE_EXHAUSTIVE && !orders_left))
            break;
        uetd_progress_show(&progress, explorer->frames,
                           UETD_MAX((double)spent / (double)config->time,
                                    (double)done / (double)config->sequences));
        bool order = orders_left &&
                     (config->kind == UETD_EXPLORE_EXHAUSTIVE || is_orders_turn(explorer, done));
        going = order ? try_order(explorer) : try_walk(explorer);
        *(order ? &explorer->order_time : &explorer->walk_time) += uetd_clock_now() - start - spent;
    }
    uetd_progress_erase(&progress);
    return going;
}

static void note_transitions(struct uetd_ledger *ledger,
                             const struct uetd_machine_description *machine, uint64_t edges,
                             const char *what)
{
    char text[UETD_MESSAGE_TEXT] = "";
    for (unsigned edge = 0; edge < UETD_STATE_LIMIT * UETD_STATE_LIMIT; edge++)
        if (UETD_IN(edge, edges))
            uetd_text_append(text, sizeof text, " %s>%s", machine->states[edge / UETD_STATE_LIMIT],
                             machine->states[edge % UETD_STATE_LIMIT]);
    if (*text)
        uetd_ledger_note(ledger, "%s, transitions %s:%s", machine->name, what, text);
}

static void note_machine(struct uetd_ledger *ledger, const struct uetd_machine_description *machine,
                         uint64_t taken)
{
    char states[2][UETD_MESSAGE_TEXT / 3] = {"", ""};
    for (unsigned state = 0; state < UETD_STATE_LIMIT; state++) {
        bool reached = false;
        for (unsigned other = 0; other < UETD_STATE_LIMIT; other++)
            reached |= UETD_IN(other * UETD_STATE_LIMIT + state, taken) ||
                       UETD_IN(state * UETD_STATE_LIMIT + other, taken);
        if (machine->states[state])
            uetd_text_append(states[reached], sizeof states[reached], " %s",
                             machine->states[state]);
    }
    uetd_ledger_note(ledger, "%s, states reached:%s; not reached:%s", machine->name,
                     *states[1] ? states[1] : " none", *states[0] ? states[0] : " none");
    note_transitions(ledger, machine, taken, "reached");
    note_transitions(ledger, machine, machine->transitions & ~taken, "not reached");
}

static bool report_search(struct explorer *explorer)
{
    struct uetd_ledger *sum = explorer->sum;
    uint64_t sequences = explorer->orders + explorer->walks;
    size_t rules = 0;
    for (size_t i = 0; i < UETD_RULE_COUNT; i++) {
        rules += sum->occasions[i] > 0;
        /* A rule that was broken has its own result, and must not also pass here. */
        if (explorer->breached[i])
            sum->occasions[i] = 0;
    }
    uetd_ledger_note(sum,
                     "%" PRIu64 " of %" PRIu64 " exhaustive sequences and %" PRIu64
                     " random walks put %zu rules to the test",
                     explorer->orders, uetd_orders_count(), explorer->walks, rules);
    if (explorer->brief)
        uetd_ledger_note(sum,
                         "%" PRIu64 " showed nothing with waits shorter than dut.grace, and "
                         "were not run again",
                         explorer->brief);
    if (explorer->skipped)
        uetd_ledger_note(sum, "%" PRIu64 " stopped early, the first with: %s", explorer->skipped,
                         explorer->why_skipped.text);
    if (explorer->undecided)
        uetd_ledger_note(sum, "%" PRIu64 " were inconclusive", explorer->undecided);
    for (size_t i = 0; i < UETD_MACHINE_COUNT; i++)
        note_machine(sum, &uetd_machines[i], explorer->coverage.taken[i]);
    uetd_report_count(explorer->report, "sequences", sequences);
    struct uetd_result nothing = {.id = "explore",
                                  .title = "",
                                  .outcome = UETD_VERDICT_INCONCLUSIVE,
                                  .reason = "no sequence ran to its end"};
    if (sequences <= explorer->skipped + explorer->undecided &&
        !uetd_report_add(explorer->report, &nothing, explorer->error))
        return false;
    return uetd_report_add_rules(explorer->report, sum, explorer->error);
}

bool uetd_explore(struct uetd_session *session, const struct uetd_explore_config *config,
                  struct uetd_report *report, struct uetd_error *error)
{
    struct explorer *explorer = calloc(1, sizeof *explorer);
    if (!explorer)
        return UETD_FAIL_MEMORY(error);
    explorer->session = session;
    explorer->config = config;
    explorer->report = report;
    explorer->error = error;
    explorer->walk_random.state = session->seed;
    explorer->order_random.state = ~session->seed;
    if (session->dut && !uetd_dut_is_virtual(session->dut))
        explorer->pace.grace = session->profile->waits.grace;
    explorer->sum = uetd_ledger_new();
    explorer->model.profile = uetd_profile_load(NULL, error);
    bool done = explorer->model.profile && (explorer->sum || UETD_FAIL_MEMORY(error)) &&
                search(explorer) && report_search(explorer);
    uetd_session_close(&explorer->model);
    uetd_profile_free(explorer->model.profile);
    uetd_ledger_free(explorer->sum);
    free(explorer);
    return done;
}
