/* The start and end of a scenario's case, and its table of statements. */
#include "inline/scenario.h"

#include "runner/fingerprint.h"
#include "script/pattern.h"

#include <stdlib.h>
#include <string.h>

static bool match(void *context, const void *source, const struct uetd_packet *packet,
                  bool *matches)
{
    return uetd_pattern_match(&((struct uetd_scenario *)context)->run->scope, source, packet,
                              matches);
}

static bool rewrite(void *context, const void *source, struct uetd_draft *draft)
{
    return uetd_pattern_rewrite(&((struct uetd_scenario *)context)->run->scope, source, draft);
}

static size_t encode(void *context, const struct uetd_packet *packet, uint8_t *frame, size_t size)
{
    return uetd_line_frame(((struct uetd_scenario *)context)->line, packet, frame, size);
}

static const struct uetd_tamper_hooks hooks = {match, rewrite, NULL, {encode, encode}};

/* The peer stands where the DUT's profile has its tester. */
static bool make_models(struct uetd_scenario *scenario)
{
    struct uetd_case *run = scenario->run;
    const struct uetd_profile *dut = run->profile;
    const struct uetd_profile *given = scenario->in_line->peer;
    struct uetd_profile *peer = uetd_profile_copy(given ? given : dut);
    scenario->own_peer = peer;
    if (!peer)
        return UETD_FAIL_MEMORY(run->scope.error);
    if (uetd_wide_equal(peer->dut.ip, dut->dut.ip))
        peer->dut = dut->tester;
    peer->tester = dut->dut;
    struct uetd_medium_config config = {{dut, peer}, run->deviation, uetd_mix(run->seed)};
    scenario->pair = uetd_pair_open(&config, scenario->in_line->patience, run->scope.error);
    run->fatal = !scenario->pair;
    return scenario->pair != NULL;
}

static bool take_devices(struct uetd_scenario *scenario)
{
    struct uetd_inline *in_line = scenario->in_line;
    if (!in_line->pair)
        return make_models(scenario);
    scenario->pair = in_line->pair;
    uetd_pair_relieve_minder(scenario->pair);
    uint64_t drops = uetd_line_drops(scenario->pair->line);
    uetd_figures_count(in_line->figures, UETD_BRIDGE_LOST, drops - in_line->drops);
    if (drops != in_line->drops || in_line->needs_renewal)
        uetd_umpire_renew(scenario->pair->line->umpire);
    in_line->drops = drops;
    in_line->needs_renewal = false;
    return true;
}

static void take_times(struct uetd_scenario *scenario)
{
    for (size_t side = 0; side < UETD_SIDES; side++) {
        const struct uetd_profile *profile = scenario->line->ends[side].profile;
        uetd_time rto = profile->device.rto ? profile->device.rto : profile->waits.timeout;
        scenario->timeout = UETD_MAX(scenario->timeout, profile->waits.timeout);
        scenario->grace = UETD_MAX(scenario->grace, profile->waits.grace);
        scenario->rto = UETD_MAX(scenario->rto, rto);
    }
    scenario->start = uetd_line_now(scenario->line);
}

static bool begin(struct uetd_case *run)
{
    struct uetd_inline *in_line = run->session->in_line;
    int64_t side = UETD_SIDE_DUT;
    if (!in_line && run->profile->attachment != UETD_ATTACH_MODEL)
        return uetd_case_skip(run, "stands between two devices: give it to `uetdrill inline`");
    if (in_line && *in_line->over.text)
        return uetd_case_give_up(run, "%s", in_line->over.text);
    if (uetd_case_get(run, "side", &side) && side != UETD_SIDE_DUT && side != UETD_SIDE_PEER)
        return UETD_FAIL(run->scope.error, "%s: side is dut or peer", run->test->tree->file);
    struct uetd_scenario *scenario = run->state = calloc(1, sizeof *scenario);
    if (!scenario)
        return UETD_FAIL_MEMORY(run->scope.error);
    scenario->run = run;
    scenario->own_run.patience = UETD_INLINE_PATIENCE;
    scenario->in_line = in_line ? in_line : &scenario->own_run;
    scenario->figures = uetd_figures_new(scenario->in_line->figures);
    if (!scenario->figures)
        return UETD_FAIL_MEMORY(run->scope.error);
    if (!take_devices(scenario))
        return false;
    struct uetd_line *line = scenario->line = scenario->pair->line;
    scenario->pair->script_waits = true;
    line->subject = (enum uetd_line_side)side;
    line->ends[UETD_SIDE_DUT].errors = line->ends[UETD_SIDE_PEER].errors = 0;
    line->tamper.hooks = &hooks;
    line->tamper.context = scenario;
    uetd_line_measure(line, scenario->figures);
    uetd_window_keep(line->window, UETD_WINDOW_BEGINNING);
    take_times(scenario);
    return true;
}

/* An `assert` is held against the sender of the first packet that it names. */
static enum uetd_line_side debtor_of(const struct uetd_scenario *scenario,
                                     const struct uetd_finding *finding)
{
    if (scenario->has_debtor)
        return scenario->debtor;
    UETD_EACH (kept, scenario->kept)
        if (kept->seen && kept->sighting.frame == finding->frame)
            return kept->sighting.from;
    return scenario->line->subject;
}

static void weigh_doubts(struct uetd_scenario *scenario)
{
    struct uetd_case *run = scenario->run;
    struct uetd_inline *in_line = scenario->in_line;
    uint64_t lost = uetd_line_drops(scenario->line) - in_line->drops;
    uetd_figures_count(scenario->figures, UETD_BRIDGE_LOST, lost);
    if (in_line->pair)
        in_line->drops += lost;
    in_line->needs_renewal |= lost != 0;
    if (lost)
        run->doubt = "the bridge's own sockets or NICs dropped frames";
    else if (uetd_figures_delay(scenario->figures, UETD_DELAY_WORST) > scenario->timeout / 2)
        run->doubt = "this host held a packet for more than half of dut.timeout";
    if (uetd_umpire_doubts_key(scenario->line->umpire))
        run->doubt = "no packet of a device's could be opened (likely a wrong key)";
}

static void hand_over(struct uetd_scenario *scenario)
{
    struct uetd_outcome *outcome = scenario->run->outcome;
    struct uetd_ledger *ledger = outcome->ledger;
    struct uetd_line *line = scenario->line;
    UETD_EACH (finding, ledger->findings) {
        enum uetd_line_side side = debtor_of(scenario, finding);
        uetd_side_blame(side, line->ends[side].profile, finding->message);
    }
    uetd_umpire_hand_over(line->umpire, ledger);
    uetd_window_hand_over(line->window, &outcome->recording, ledger);
    uetd_figures_record(scenario->figures, ledger);
    if (line->medium->readdress)
        uetd_dut_discount_made_up_fields(ledger);
    char *output = uetd_pair_take_output(scenario->pair);
    if (output) {
        free(outcome->output);
        outcome->output = output;
    }
}

/*
 * A frame may be lost or repeated on a cable, where we do not see it. So a finding that this could
 * explain stands only once the case has shown it twice.
 */
static void demand_recurrence(struct uetd_scenario *scenario)
{
    struct uetd_case *run = scenario->run;
    struct uetd_inline *in_line = scenario->in_line;
    const struct uetd_ledger *ledger = run->outcome->ledger;
    if (!run->attempt) {
        memset(in_line->suspected, 0, sizeof in_line->suspected);
        *in_line->suspicion.text = '\0';
    }
    if (run->doubt)
        return;
    if (!ledger->findings.count && *in_line->suspicion.text) {
        run->verdict = UETD_VERDICT_INCONCLUSIVE;
        uetd_error_set(&run->reason, "a cable may have lost a frame, since this did not recur: %s",
                       in_line->suspicion.text);
    }
    const struct uetd_finding *unproven = NULL;
    UETD_EACH (finding, ledger->findings) {
        bool stands =
            in_line->suspected[finding->rule] || !uetd_path_could_explain(run, finding->rule);
        if (stands && uetd_case_fails_on(run, finding))
            return;
        if (!stands && !unproven)
            unproven = finding;
    }
    if (!unproven || *scenario->pair->over.text)
        return;
    for (size_t i = 0; i < ledger->findings.count; i++)
        in_line->suspected[ledger->findings.items[i].rule] = true;
    uetd_error_set(&in_line->suspicion, "%s: %s", uetd_ledger_rule(ledger, unproven->rule)->id,
                   unproven->message);
    run->doubt = "a cable may have lost or repeated a frame";
}

/* Whatever the script did, the traffic is left to recover, and is judged while it does. */
static bool wind_down(struct uetd_scenario *scenario)
{
    struct uetd_case *run = scenario->run;
    uetd_line_heal(scenario->line);
    if (!scenario->going || *scenario->pair->over.text)
        return true;
    if (!uetd_scenario_settle(scenario))
        return uetd_case_has_ended(run);
    for (size_t i = 0; i < scenario->prohibitions.count && !uetd_case_has_ended(run); i++)
        uetd_case_holds(run, scenario->prohibitions.items[i]);
    return true;
}

/* Real devices go on talking until the next case. */
static void leave_devices(struct uetd_scenario *scenario)
{
    struct uetd_inline *in_line = scenario->in_line;
    struct uetd_device_pair *pair = scenario->pair;
    if (scenario->has_workload)
        uetd_workload_end(&scenario->workload);
    pair->script_waits = false;
    pair->line->disturbed = false;
    uetd_line_measure(pair->line, in_line->figures);
    uetd_pair_stop_for_test(pair);
    in_line->needs_renewal |= uetd_pair_restarts(pair);
    in_line->over = pair->over;
    uetd_pair_post_minder(pair);
}

static bool end(struct uetd_case *run)
{
    struct uetd_scenario *scenario = run->state;
    if (!scenario)
        return true;
    bool closed = true;
    if (scenario->line) {
        closed = wind_down(scenario);
        if (scenario->own_peer)
            uetd_umpire_finish(scenario->line->umpire);
        weigh_doubts(scenario);
        hand_over(scenario);
        if (!scenario->own_peer)
            demand_recurrence(scenario);
    }
    if (scenario->own_peer)
        uetd_pair_close(scenario->pair);
    else if (scenario->line)
        leave_devices(scenario);
    uetd_profile_free(scenario->own_peer);
    free(scenario->figures);
    free(scenario->kept.items);
    free((void *)scenario->prohibitions.items);
    free(scenario);
    run->state = NULL;
    return closed;
}

static const char *lacks_trimming(const struct uetd_line *line)
{
    const struct uetd_device *dut = &line->ends[UETD_SIDE_DUT].profile->device;
    const struct uetd_device *peer = &line->ends[UETD_SIDE_PEER].profile->device;
    const struct uetd_device *target = line->subject == UETD_SIDE_DUT ? peer : dut;
    if (!dut->has_dscp_map || !peer->has_dscp_map || dut->dscp.trimmed != peer->dscp.trimmed)
        return "needs a [dscp] map in both profiles, with the same dscp.trimmed";
    if (!uetd_device_has(target, UETD_FEATURE_TRIMMED))
        return "needs a target that declares the feature 'trimmed'";
    return NULL;
}

static const char *lacks(struct uetd_case *run, const char *word)
{
    const struct uetd_scenario *scenario = run->state;
    if (uetd_text_same(word, "trimming"))
        return lacks_trimming(scenario->line);
    return run->profile->device.protect == UETD_PROTECT_CRC ? NULL : "needs the CRC trailer";
}

/* The first field that a tamper line sets under the seal of TSS; NULL if there is none. */
static const struct uetd_node *find_sealed_target(const struct uetd_statement *statement)
{
    bool follows_action = false;
    for (const struct uetd_node *node = statement->arguments; node; node = node->next) {
        if (node->kind == UETD_NODE_KEYWORD)
            follows_action = uetd_words_have("set copy mark trim", node->name);
        if (!follows_action || node->kind != UETD_NODE_BINARY ||
            node->left->kind != UETD_NODE_FIELD)
            continue;
        if (!uetd_words_have("eth.dst eth.src vlan.pcp ip.dscp ip.ecn ip.ttl trim flip pad crc_xor",
                             node->left->name))
            return node->left;
    }
    return NULL;
}

static enum uetd_step execute_tamper(struct uetd_case *run, const struct uetd_statement *statement)
{
    struct uetd_scenario *scenario = run->state;
    const struct uetd_node *sealed = find_sealed_target(statement);
    if (sealed && run->profile->device.protect == UETD_PROTECT_TSS)
        return uetd_step_after(
            run,
            uetd_case_skip(run,
                           "sets %s, which TSS seals; sealing it anew would repeat the device's "
                           "IV, and give its key away",
                           sealed->name));
    return uetd_step_after(
        run, uetd_scenario_can_see(scenario, statement) &&
                 uetd_pattern_tamper(&run->scope, statement, &scenario->line->tamper));
}

static enum uetd_step execute_untamper(struct uetd_case *run,
                                       const struct uetd_statement *statement)
{
    (void)statement;
    ((struct uetd_scenario *)run->state)->line->tamper.lines.count = 0;
    return UETD_STEP_NEXT;
}

static enum uetd_step execute_release(struct uetd_case *run, const struct uetd_statement *statement)
{
    struct uetd_line *line = ((struct uetd_scenario *)run->state)->line;
    if (!uetd_statement_has(statement, "in"))
        uetd_line_release(line, UETD_OUT);
    if (!uetd_statement_has(statement, "out"))
        uetd_line_release(line, UETD_IN);
    return UETD_STEP_NEXT;
}

static enum uetd_step execute_wait(struct uetd_case *run, const struct uetd_statement *statement)
{
    struct uetd_scenario *scenario = run->state;
    int64_t span;
    if (!uetd_eval_within(&run->scope, statement->arguments, "the wait", 0,
                          UETD_SCENARIO_LONGEST_WAIT, &span))
        return uetd_case_stopped(run);
    uetd_time deadline = uetd_line_now(scenario->line) + (uetd_time)span;
    return uetd_step_after(run, uetd_scenario_forward(scenario, deadline, true));
}

static enum uetd_step execute_settle(struct uetd_case *run, const struct uetd_statement *statement)
{
    (void)statement;
    return uetd_step_after(run, uetd_scenario_settle(run->state));
}

static uetd_executor *const executors[] = {
#define STATEMENT(verb, executor, ...) executor,
#include "script/statements/inline.def"
#undef STATEMENT
};

const struct uetd_bench uetd_bench_inline = {.dialect = &uetd_dialect_inline,
                                             .executors = executors,
                                             .begin = begin,
                                             .end = end,
                                             .value = uetd_scenario_value,
                                             .lacks = lacks};
