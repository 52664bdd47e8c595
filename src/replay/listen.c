/* Takes in the DUT's packets and both sides' completions, and waits for them. */
#include "replay/player.h"

#include "base/units.h"
#include "device/opcodes.h"
#include "runner/endpoint/scoring.h"

/* A completion has no packet to wake the tester, so it asks at growing intervals. */
#define FIRST_POLL (20 * UETD_US)
#define LAST_POLL (10 * UETD_MS)

static struct uetd_play_pdc *pdc_of(const struct uetd_player *player,
                                    const struct uetd_packet *packet)
{
    return uetd_table_get(&player->pdcs_by_id, (struct uetd_wide){0, packet->pds.dpdcid});
}

static void take_ack(struct uetd_player *player, struct uetd_play_pdc *pdc,
                     const struct uetd_rx_packet *ack)
{
    struct uetd_channel_state state;
    if (ack->packet.pds.flags.p ||
        !uetd_model_channel(player->tester->model, &pdc->channel, &state))
        return;
    uint32_t place = uetd_packet_ack_psn(&ack->packet) - state.start_psn;
    if (place >= pdc->places.count)
        return;
    struct uetd_play_message *role = pdc->places.items[place].role;
    pdc->places.items[place].heard = true;
    if (role && !role->refused && role->state == UETD_PLAY_MESSAGE_UNDER_WAY) {
        role->frame = ack->frame;
        role->refused = ack->packet.ses.return_code > UETD_RC_OK;
    }
}

static void take_on_pdc(struct uetd_player *player, struct uetd_play_pdc *pdc,
                        const struct uetd_rx_packet *rx_packet)
{
    const struct uetd_packet *packet = &rx_packet->packet;
    const struct uetd_pds *pds = &packet->pds;
    pdc->owes &= !pds->flags.retx;
    if (uetd_packet_is_ack(packet))
        take_ack(player, pdc, rx_packet);
    if (uetd_packet_is_nack(packet) && pds->nack_code != UETD_NACK_ROD_OOO) {
        pdc->nack_code = pds->nack_code;
        pdc->nack_frame = rx_packet->frame;
    }
    if (pds->flags.req == UETD_REQ_CLOSE ||
        (pds->type == UETD_PDS_CP && pds->ctl_type == UETD_CTL_CLOSE_REQUEST))
        player->close_wanted = pdc->asked_to_close = true;
}

/* An application may send the same message in another way than it did. */
static struct uetd_wide kind_of(unsigned opcode, uint32_t length)
{
    if (!UETD_IN(opcode, UETD_KEYED_OPCODES | UETD_OPCODE(NO_OP)))
        opcode = UETD_IN(opcode, UETD_TAGGED_OPCODES) ? UETD_OP_TAGGED_SEND : UETD_OP_SEND;
    return (struct uetd_wide){opcode, length};
}

/* Counts the messages of each kind that have ended, and that no role has claimed. */
static bool count_arrival(struct uetd_player *player, const struct uetd_packet *packet)
{
    const struct uetd_pds *pds = &packet->pds;
    struct uetd_wide name = {pds->spdcid, uetd_packet_is_request(packet) ? pds->psn : pds->pkt_id};
    struct uetd_wide kind = kind_of(packet->ses.opcode, packet->ses.request_length);
    if (pds->type != UETD_PDS_UUD_REQ && uetd_table_get(&player->last_packets, name))
        return true;
    uint64_t *count = uetd_play_count(&player->arrivals, kind);
    return count && uetd_table_put(&player->last_packets, name, count);
}

static bool take_completion(struct uetd_player *player, bool on_dut,
                            const struct uetd_completion *completion)
{
    size_t number = (completion->id - player->first_id) / 2;
    if (number >= player->plan->messages.count)
        return true;
    struct uetd_play_message *role = &player->roles[number];
    if (completion->kind == UETD_COMPLETION_OPERATION)
        return role->state != UETD_PLAY_MESSAGE_UNDER_WAY || role->from_dut != on_dut ||
               uetd_play_compare(player, role, completion);
    if (completion->kind != UETD_COMPLETION_RECEIVE || role->awaited)
        return true;
    return UETD_ADD(&player->sides[on_dut].received, *completion) ||
           UETD_FAIL_MEMORY(player->tester->error);
}

static bool absorb(struct uetd_player *player)
{
    struct uetd_tester *tester = player->tester;
    while (player->absorbed < tester->rx_packets.count) {
        const struct uetd_rx_packet *rx_packet = &tester->rx_packets.items[player->absorbed++];
        const struct uetd_packet *packet = &rx_packet->packet;
        struct uetd_play_pdc *pdc = pdc_of(player, packet);
        if (packet->status != UETD_DECODED || rx_packet->dropped)
            continue;
        if (pdc)
            take_on_pdc(player, pdc, rx_packet);
        if (uetd_packet_has_ses_request(packet) && packet->ses.eom && player->awaits &&
            !count_arrival(player, packet))
            return UETD_FAIL_MEMORY(tester->error);
    }
    struct uetd_completion completion;
    while (uetd_model_poll(tester->model, uetd_tester_now(tester), &completion))
        if (!take_completion(player, false, &completion))
            return false;
    return !*player->given->stop || uetd_case_give_up(player->run, "interrupted");
}

bool uetd_play_listen(struct uetd_player *player)
{
    enum uetd_pumped pumped;
    while ((pumped = uetd_tester_pump(player->tester, 0)) == UETD_PUMP_FRAME)
        continue;
    return pumped != UETD_PUMP_STOP && absorb(player);
}

bool uetd_play_poll_agent(struct uetd_player *player)
{
    struct uetd_tester *tester = player->tester;
    /* Each message completes on one side or the other, and a write may raise a second. */
    for (size_t i = 0; i <= 2 * player->plan->messages.count; i++) {
        struct uetd_completion completion;
        if (!uetd_tester_answered(tester, uetd_scoring_poll(tester, &completion, tester->error),
                                  "give completions") ||
            (completion.id && !take_completion(player, true, &completion)))
            return false;
        if (!completion.id)
            return true;
    }
    return uetd_case_give_up(player->run, "the agent gives completions without end");
}

static bool wait_for(struct uetd_player *player, uetd_play_condition *condition,
                     const void *subject, uetd_time span, bool polls, bool *held)
{
    struct uetd_tester *tester = player->tester;
    uetd_time deadline = uetd_tester_now(tester) + span;
    uetd_time interval = FIRST_POLL;
    for (bool late = false; !(*held = condition(player, subject)) && !late;) {
        uetd_time wake = polls ? UETD_MIN(deadline, uetd_tester_now(tester) + interval) : deadline;
        enum uetd_pumped pumped = uetd_tester_pump(tester, wake);
        if (pumped == UETD_PUMP_STOP || !absorb(player) ||
            (polls && pumped == UETD_PUMP_TIMEOUT && !uetd_play_poll_agent(player)))
            return false;
        late = pumped == UETD_PUMP_TIMEOUT && wake == deadline;
        interval = pumped == UETD_PUMP_FRAME ? FIRST_POLL : UETD_MIN(2 * interval, LAST_POLL);
        /* A long message may take many time-outs; the DUT is late only once it has gone quiet. */
        const struct uetd_packet *last =
            pumped == UETD_PUMP_FRAME ? &tester->rx_packets.items[player->absorbed - 1].packet
                                      : NULL;
        if (last && last->pds.type != UETD_PDS_CP && !uetd_packet_is_nack(last))
            deadline = uetd_tester_now(tester) + span;
    }
    return true;
}

bool uetd_play_until(struct uetd_player *player, uetd_play_condition *condition,
                     const void *subject, uetd_time span, bool *held)
{
    return wait_for(player, condition, subject, span, false, held);
}

static bool owes_nothing(struct uetd_player *player, const void *subject)
{
    const struct uetd_play_pdc *pdc = subject;
    (void)player;
    return pdc && (!pdc->owes || pdc->asked_to_close);
}

/* PDS-071, PDS-181. Where other packets were lost, these may have been too. */
bool uetd_play_demand_answers(struct uetd_player *player, const struct uetd_play_pdc *pdc)
{
    struct uetd_tester *tester = player->tester;
    uetd_time since = uetd_tester_now(tester);
    bool answered;
    if (player->resent)
        return true;
    if (!uetd_play_until(player, owes_nothing, pdc, tester->profile->waits.timeout, &answered))
        return false;
    if (!answered)
        uetd_oracle_overdue(tester->oracle, since);
    return true;
}

static bool is_finished(struct uetd_player *player, const void *subject)
{
    (void)player;
    return ((const struct uetd_play_message *)subject)->state != UETD_PLAY_MESSAGE_UNDER_WAY;
}

bool uetd_play_await_finish(struct uetd_player *player, struct uetd_play_message *role,
                            bool *finished)
{
    const struct uetd_profile *profile = player->tester->profile;
    /* The DUT's own packets may be lost too, and it resends them in its own time. */
    uetd_time span = UETD_PLAY_ATTEMPTS * UETD_MAX(profile->waits.timeout, profile->device.rto);
    return wait_for(player, is_finished, role, span, role->from_dut, finished);
}

static uint64_t *arrivals_like(const struct uetd_player *player,
                               const struct uetd_play_message *role)
{
    const struct uetd_ses *header = &role->recorded->header;
    return uetd_table_get(&player->arrivals, kind_of(header->opcode, header->request_length));
}

static bool has_arrived(struct uetd_player *player, const void *subject)
{
    const uint64_t *count = arrivals_like(player, subject);
    return count && *count;
}

bool uetd_play_await_dut(struct uetd_player *player, struct uetd_play_message *role)
{
    char what[UETD_MESSAGE_TEXT];
    char span[UETD_TIME_TEXT];
    bool came;
    if (role->state != UETD_PLAY_MESSAGE_UNDER_WAY)
        return true;
    if (!role->awaited)
        return uetd_play_await_finish(player, role, &came) &&
               (came || uetd_play_stuck(player, NULL, role));
    if (!uetd_play_until(player, has_arrived, role, player->given->patience, &came))
        return false;
    if (!came)
        return uetd_case_give_up(player->run,
                                 "%s did not come from the DUT within %s; an agent could start "
                                 "it, or --wait gives it longer",
                                 uetd_play_message_describe(role, what),
                                 uetd_format_time(player->given->patience, span));
    --*arrivals_like(player, role);
    role->state = UETD_PLAY_MESSAGE_FINISHED;
    player->tally[UETD_TALLY_SAME]++;
    player->judged++;
    return true;
}
