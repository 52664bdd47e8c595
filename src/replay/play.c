/* Walks through the steps of a plan. */
#include "replay/player.h"

#include "os/progress.h"
#include "runner/endpoint/scoring.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_MTU = 8192,
    SPARE_PDCS = 2,        /* the tester's own, for proofs of life and for retries */
    MOST_PDCS = 60000,     /* leaves PDCIDs for those that the DUT opens */
    FRAMES_PER_PACKET = 8, /* more than that, and the DUT is running away */
};

static bool close_oldest(struct uetd_player *player)
{
    struct uetd_play_pdc *oldest = NULL;
    struct uetd_play_pdc *pdc;
    for (size_t i = 0; (pdc = uetd_table_next(&player->pdcs_by_id, &i));)
        if (!oldest || pdc->last_used < oldest->last_used)
            oldest = pdc;
    uetd_ledger_note(player->ledger, "PDCs were closed early, since the recording has more open at "
                                     "once than the DUT or the tester holds");
    return !oldest || uetd_play_pdc_close(player, oldest);
}

static bool provide_pdc(struct uetd_player *player, const struct uetd_plan_flow *flow)
{
    struct uetd_play_pdc **pdc = &player->flows[flow->number].pdc;
    uint32_t declared = player->tester->profile->device.max_pdcs;
    size_t open = player->pdcs_by_id.count;
    if (*pdc && !(*pdc)->closed)
        return true;
    if (open && open + SPARE_PDCS >= (declared ? declared : MOST_PDCS) && !close_oldest(player))
        return false;
    return (*pdc = uetd_play_pdc_open(player, flow->mode)) != NULL;
}

/* PDS-040, PDS-043. The flow goes on in another PDC. */
static bool grant_closes(struct uetd_player *player)
{
    while (player->close_wanted) {
        struct uetd_play_pdc *pdc;
        size_t position = 0;
        while ((pdc = uetd_table_next(&player->pdcs_by_id, &position)) && !pdc->asked_to_close)
            continue;
        player->close_wanted = pdc != NULL;
        if (pdc && !uetd_play_pdc_close(player, pdc))
            return false;
    }
    return true;
}

static bool start_on_dut(struct uetd_player *player, struct uetd_play_message *role)
{
    struct uetd_error *error = player->tester->error;
    struct uetd_operation *operation = &role->operation;
    if (operation->mode <= UETD_MODE_ROD)
        operation->channel = (uint32_t)role->recorded->flow->number;
    enum uetd_answer answer = uetd_scoring_start(player->tester, operation);
    if (answer == UETD_ANSWER_UNSUPPORTED) {
        /* Few interfaces let an application choose these. */
        operation->channel = 0;
        operation->form = UETD_FORM_STANDARD;
        answer = uetd_scoring_start(player->tester, operation);
    }
    if (answer != UETD_ANSWER_UNSUPPORTED)
        return uetd_tester_answered(player->tester, answer, "start an operation") &&
               uetd_play_listen(player);
    uetd_error_prefix(error, "the agent cannot start them: ");
    uetd_play_leave_out(player, role, error->text);
    return true;
}

/* Where the recording never waits, the DUT is still not given more than a queue's worth to do. */
static bool pace_dut(struct uetd_player *player, struct uetd_play_message *role)
{
    struct uetd_play_message **oldest = &player->started[player->starts++ % UETD_PLAY_IN_FLIGHT];
    if (*oldest && !uetd_play_await_dut(player, *oldest))
        return false;
    *oldest = role;
    return true;
}

static bool begin(struct uetd_player *player, struct uetd_play_message *role)
{
    const struct uetd_plan_flow *flow = role->recorded->flow;
    if (role->state != UETD_PLAY_MESSAGE_WAITING)
        return true;
    role->state = UETD_PLAY_MESSAGE_UNDER_WAY;
    if (role->awaited)
        return true;
    if (role->from_dut)
        return pace_dut(player, role) && uetd_play_place_message(player, role) &&
               uetd_play_plan_losses(player, role) && start_on_dut(player, role);
    return uetd_play_place_message(player, role) && provide_pdc(player, flow) &&
           uetd_play_pdc_hold(player, player->flows[flow->number].pdc, role);
}

/* Messages take their PSNs in the recorded order, whichever of them was seen first. */
static bool begin_up_to(struct uetd_player *player, const struct uetd_plan_message *message)
{
    const struct uetd_plan_flow *flow = message->flow;
    size_t *begun = &player->flows[flow->number].begun;
    while (*begun <= message->rank)
        if (!begin(player, &player->roles[flow->messages.items[(*begun)++]->number]))
            return false;
    return true;
}

/* A recorded packet stands for the live ones that start within its bytes. */
static bool play_packet(struct uetd_player *player, const struct uetd_play_message *role,
                        const struct uetd_plan_step *step)
{
    uint64_t mtu = player->tester->device.payload_mtu;
    uint64_t span = player->plan->mtu && !step->eom ? player->plan->mtu : LARGEST_MTU;
    uint64_t end = (step->offset + span + mtu - 1) / mtu;
    for (uint64_t i = (step->offset + mtu - 1) / mtu;
         i < UETD_MIN(end, role->packets) && !role->pdc->closed; i++) {
        struct uetd_psn_ref psn_ref = {role->pdc, role->first + (uint32_t)i};
        if (!(step->kind == UETD_STEP_ANSWER ? uetd_play_pdc_await(player, psn_ref)
                                             : uetd_play_pdc_send(player, psn_ref, step)))
            return false;
    }
    return true;
}

static bool finish(struct uetd_player *player, struct uetd_play_message *role)
{
    return role->from_dut ? uetd_play_await_dut(player, role) : uetd_play_pdc_finish(player, role);
}

static bool takes_trimmed(const struct uetd_tester *tester)
{
    const struct uetd_device *device = &tester->profile->device;
    return uetd_device_has(device, UETD_FEATURE_TRIMMED) && device->has_dscp_map && !tester->cipher;
}

static bool take_step(struct uetd_player *player, const struct uetd_plan_step *step)
{
    if (step->kind == UETD_STEP_NONE ||
        (step->kind == UETD_STEP_TRIM && !takes_trimmed(player->tester)))
        return true;
    if (step->kind == UETD_STEP_CLOSE) {
        struct uetd_play_pdc *pdc = player->flows[step->flow->number].pdc;
        return !pdc || uetd_play_pdc_close(player, pdc);
    }
    struct uetd_play_message *role = &player->roles[step->message->number];
    if (!begin_up_to(player, step->message))
        return false;
    if (step->kind == UETD_STEP_FINISH)
        return finish(player, role);
    return !role->pdc || play_packet(player, role, step);
}

static bool take_steps(struct uetd_player *player)
{
    const struct uetd_plan *plan = player->plan;
    struct uetd_progress progress = {.stream = player->given->progress};
    bool going = true;
    for (size_t i = 0; going && i < plan->steps.count; i++) {
        uetd_progress_show(&progress, player->tester->frames,
                           (double)i / (double)plan->steps.count);
        going = take_step(player, &plan->steps.items[i]) && grant_closes(player);
    }
    uetd_progress_erase(&progress);
    return going;
}

/* A capture usually ends in mid-connection. An application owes nothing that it did not finish. */
static bool finish_all(struct uetd_player *player)
{
    for (size_t i = 0; i < player->plan->messages.count; i++) {
        struct uetd_play_message *role = &player->roles[i];
        if (role->awaited && role->state == UETD_PLAY_MESSAGE_UNDER_WAY && !role->recorded->has_eom)
            player->tally[UETD_TALLY_UNCOMPARED]++;
        else if (!finish(player, role) || !grant_closes(player))
            return false;
    }
    return true;
}

static uint64_t played(const struct uetd_player *player)
{
    return player->tally[UETD_TALLY_SAME] + player->tally[UETD_TALLY_DIFFERENT] +
           player->tally[UETD_TALLY_UNCOMPARED];
}

static bool is_owed_answers(const struct uetd_player *player)
{
    for (size_t i = 0; i < player->pdcs.count; i++)
        if (player->pdcs.items[i]->owes && !player->pdcs.items[i]->closed)
            return true;
    return player->trimmed;
}

static bool perform(struct uetd_player *player)
{
    if (!uetd_play_select_messages(player) || !uetd_play_begin_losses(player) ||
        !uetd_play_set_up_memory(player))
        return false;
    if (!take_steps(player) || !finish_all(player))
        return false;
    if (!played(player))
        return uetd_case_skip(player->run, "no message of the recording can be played at this DUT");
    /* SES-039: without dc, a success does not promise that the bytes show yet. */
    if (!uetd_tester_sync(player->tester) ||
        (is_owed_answers(player) && !uetd_play_demand_answers(player, NULL)) ||
        !uetd_play_listen(player) || (player->agent && !uetd_play_poll_agent(player)) ||
        !uetd_play_verify(player))
        return false;
    return player->judged ||
           uetd_case_give_up(player->run, "no message had an outcome that could be judged");
}

static void write_figures(const struct uetd_player *player)
{
    static const char *const names[UETD_TALLY_COUNT] = {"same", "different", "uncompared",
                                                        "left_out"};
    uetd_ledger_measure(player->ledger, "played", (double)played(player));
    for (size_t i = 0; i < UETD_TALLY_COUNT; i++)
        uetd_ledger_measure(player->ledger, names[i], (double)player->tally[i]);
    if (player->resent)
        uetd_ledger_note(player->ledger,
                         "%" PRIu64 " packets drew no answer in time, and were sent again",
                         player->resent);
}

static void free_player(struct uetd_player *player)
{
    for (size_t i = 0; i < player->pdcs.count; i++) {
        free(player->pdcs.items[i]->places.items);
        free(player->pdcs.items[i]);
    }
    uetd_play_end_losses(player);
    for (size_t i = 0; i < UETD_COUNT(player->sides); i++)
        free(player->sides[i].received.items);
    uetd_table_free_with_values(&player->arrivals);
    uetd_table_free(&player->last_packets);
    uetd_table_free(&player->pdcs_by_id);
    free((void *)player->pdcs.items);
    free(player->flows);
    free(player->roles);
}

static uint64_t frames_needed(const struct uetd_plan *plan, uint32_t mtu)
{
    uint64_t packets = plan->steps.count;
    for (size_t i = 0; i < plan->messages.count; i++)
        packets += UETD_MIN(plan->messages.items[i]->header.request_length,
                            (uint32_t)UETD_PLAN_MESSAGE_LIMIT) /
                   mtu;
    return packets * FRAMES_PER_PACKET;
}

bool uetd_play(struct uetd_case *run, void *context)
{
    struct uetd_play_run *performance = context;
    struct uetd_player player = {.given = performance, .plan = performance->plan};
    struct uetd_tester *tester = player.tester = run->state;
    const struct uetd_plan *plan = player.plan;
    player.run = run;
    player.ledger = run->outcome->ledger;
    player.agent = uetd_dut_agent(tester->dut);
    player.absorbed = tester->rx_packets.count;
    player.first_id = tester->last_id + 1;
    tester->last_id += 2 * (uetd_id)plan->messages.count;
    tester->spare_frames = frames_needed(plan, tester->device.payload_mtu);
    player.roles = calloc(plan->messages.count + 1, sizeof *player.roles);
    player.flows = calloc(plan->flows.count + 1, sizeof *player.flows);
    bool going = player.roles && player.flows ? perform(&player) : UETD_FAIL_MEMORY(tester->error);
    write_figures(&player);
    memcpy(performance->tally, player.tally, sizeof player.tally);
    free_player(&player);
    return going;
}
