/*
 * Sends the played side's packets. The recording decides their order, but it was made with another
 * peer: wherever this DUT needs a packet sooner, or once more, it gets it.
 */
#include "runner/replay/player.h"

#include "base/serial.h"

#include <stdlib.h>

enum {
    LARGEST_PSN_OFFSET = 0xfff,
    LONGEST_BURST = 4096,
};

static bool has_pdc(const struct uetd_lane *lane)
{
    return lane->channel.mode <= UETD_MODE_ROD;
}

static struct uetd_channel_state state_of(const struct uetd_player *player,
                                          const struct uetd_lane *lane)
{
    struct uetd_channel_state state;
    if (!uetd_model_channel(player->tester->model, &lane->channel, &state))
        state = (struct uetd_channel_state){.closed = true};
    return state;
}

static struct uetd_place *place_of(struct uetd_spot spot)
{
    return &spot.lane->places.items[spot.place];
}

struct uetd_lane *uetd_lane_open(struct uetd_player *player, enum uetd_mode mode)
{
    struct uetd_tester *tester = player->tester;
    struct uetd_lane *lane = calloc(1, sizeof *lane);
    struct uetd_lane **slot = lane ? UETD_PUSH(&player->lanes) : NULL;
    if (!slot) {
        free(lane);
        uetd_error_set(tester->error, "out of memory");
        return NULL;
    }
    *slot = lane;
    lane->channel = (struct uetd_channel){tester->profile->dut, mode, ++tester->last_channel};
    if (!has_pdc(lane))
        return lane;
    if (!uetd_model_open(tester->model, &lane->channel, &(struct uetd_channel_setup){0},
                         tester->error) ||
        !uetd_tester_agree_start(tester, &lane->channel) || !uetd_play_listen(player))
        return NULL;
    struct uetd_wide id = {0, state_of(player, lane).spdcid};
    return uetd_table_put(&player->lanes_by_id, id, lane) || UETD_FAIL_MEMORY(tester->error) ? lane
                                                                                             : NULL;
}

bool uetd_lane_hold(struct uetd_player *player, struct uetd_lane *lane, struct uetd_role *role)
{
    struct uetd_tester *tester = player->tester;
    struct uetd_channel_state state = state_of(player, lane);
    role->lane = lane;
    role->first = has_pdc(lane) ? state.next_psn - state.start_psn : (uint32_t)lane->places.count;
    role->operation.channel = lane->channel.number;
    if (!uetd_model_hold(tester->model, uetd_tester_now(tester), &role->operation, 0,
                         &role->packets, tester->error))
        return uetd_case_give_up(player->run, "%s", tester->error->text);
    while (lane->places.count < (size_t)role->first + role->packets) {
        struct uetd_place *place = UETD_PUSH(&lane->places);
        if (!place)
            return UETD_FAIL_MEMORY(tester->error);
        place->role = lane->places.count > role->first ? role : NULL;
    }
    return true;
}

static bool is_answered(struct uetd_player *player, const void *subject)
{
    const struct uetd_spot *spot = subject;
    const struct uetd_role *role = place_of(*spot)->role;
    if (role)
        return !uetd_model_awaits(player->tester->model, role->operation.id,
                                  spot->place - role->first);
    struct uetd_channel_state state = state_of(player, spot->lane);
    return state.closed || !uetd_psn_after(state.start_psn + spot->place, state.clear_psn);
}

/* SES-036: an ACK may come ahead of the response. */
static bool is_heard(struct uetd_player *player, const void *subject)
{
    return place_of(*(const struct uetd_spot *)subject)->heard || is_answered(player, subject);
}

static bool await_until(struct uetd_player *player, struct uetd_spot spot,
                        uetd_play_condition *condition);

/* PDS-067, as the model keeps it for its own packets. */
static bool await_window(struct uetd_player *player, struct uetd_spot spot)
{
    while (has_pdc(spot.lane)) {
        struct uetd_channel_state state = state_of(player, spot.lane);
        uint32_t oldest = state.clear_psn + 1 - state.start_psn;
        int32_t ahead = uetd_psn_distance(state.start_psn + spot.place, state.cack_psn);
        bool fits =
            ahead < (int32_t)state.mp_range && (state.dpdcid || spot.place <= LARGEST_PSN_OFFSET);
        if (fits || oldest >= spot.place || state.closed)
            break;
        if (!await_until(player, (struct uetd_spot){spot.lane, oldest}, is_answered))
            return false;
    }
    return true;
}

static bool transmit(struct uetd_player *player, struct uetd_spot spot,
                     const struct uetd_plan_step *step)
{
    struct uetd_tester *tester = player->tester;
    struct uetd_lane *lane = spot.lane;
    struct uetd_role *role = place_of(spot)->role;
    bool whole = step->kind != UETD_STEP_TRIM;
    if (role && !await_window(player, spot))
        return false;
    lane->in_turn += whole && lane->in_turn == spot.place;
    if (!role)
        return true;
    struct uetd_place *place = place_of(spot);
    struct uetd_draft draft = {0};
    struct uetd_packet *packet = &draft.packet;
    if (!uetd_model_build(tester->model, uetd_tester_now(tester), role->operation.id,
                          spot.place - role->first, whole, packet))
        return UETD_FAIL(tester->error, "the model no longer has a packet of the replay");
    packet->pds.flags.retx = step->retx;
    packet->pds.flags.ar = step->asks;
    packet->ses.ie = role->provoked == UETD_RC_INITIATOR_ERROR;
    if (step->marked)
        packet->ip.ecn = UETD_ECN_CE;
    if (whole) {
        /* PDS-072: a duplicate without retx may be dropped in silence. */
        place->asked |= (step->asks && (step->retx || !place->copies)) || !has_pdc(lane);
        lane->owes = has_pdc(lane) && step->retx && place->copies;
        place->copies++;
    } else {
        draft.trim = uetd_draft_least_trim(packet);
        player->trimmed = true;
    }
    lane->last_used = ++player->sent;
    uint64_t frame;
    if (!uetd_tester_send(tester, &draft, 0, &frame))
        return false;
    role->frame = role->frame ? role->frame : frame;
    return uetd_play_listen(player);
}

/* A packet that the recording does not have at this point. */
static bool supply(struct uetd_player *player, struct uetd_spot spot)
{
    return transmit(player, spot,
                    &(struct uetd_plan_step){.asks = true, .retx = place_of(spot)->copies != 0});
}

/* PDS-192: on ROD, what came out of turn was dropped. */
static bool catch_up(struct uetd_player *player, struct uetd_spot spot)
{
    struct uetd_lane *lane = spot.lane;
    while (lane->channel.mode == UETD_MODE_ROD && lane->in_turn <= spot.place) {
        struct uetd_spot next = {lane, lane->in_turn};
        if (is_answered(player, &next))
            lane->in_turn++;
        else if (!supply(player, next))
            return false;
    }
    return true;
}

static bool send_again(struct uetd_player *player, struct uetd_spot spot)
{
    player->resent++;
    if (spot.lane->channel.mode != UETD_MODE_ROD)
        return supply(player, spot);
    struct uetd_channel_state state = state_of(player, spot.lane);
    spot.lane->in_turn = UETD_MIN(spot.lane->in_turn, state.clear_psn + 1 - state.start_psn);
    return catch_up(player, spot);
}

static bool await_until(struct uetd_player *player, struct uetd_spot spot,
                        uetd_play_condition *condition)
{
    if (condition(player, &spot))
        return true;
    if (!catch_up(player, spot) || (!place_of(spot)->asked && !supply(player, spot)))
        return false;
    for (unsigned attempt = 0; attempt < UETD_PLAY_ATTEMPTS; attempt++) {
        bool held;
        if ((attempt && !send_again(player, spot)) ||
            !uetd_play_until(player, condition, &spot, player->tester->profile->timeout, &held))
            return false;
        if (held)
            return true;
    }
    return uetd_play_stuck(player, spot.lane, place_of(spot)->role);
}

bool uetd_lane_await(struct uetd_player *player, struct uetd_spot spot)
{
    return await_until(player, spot, is_heard);
}

bool uetd_lane_send(struct uetd_player *player, struct uetd_spot spot,
                    const struct uetd_plan_step *step)
{
    if (step && step->kind == UETD_STEP_TRIM)
        return place_of(spot)->copies || transmit(player, spot, step);
    struct uetd_spot *oldest = &player->in_flight[player->paced++ % UETD_PLAY_IN_FLIGHT];
    if (oldest->lane && !uetd_lane_await(player, *oldest))
        return false;
    *oldest = spot;
    /* Nothing waits for duplicates or datagrams, and on virtual time only waiting drains a cable.
     */
    if (player->paced % LONGEST_BURST == 0 &&
        !uetd_tester_wait(player->tester, 2 * player->tester->profile->link_delay))
        return false;
    return step ? transmit(player, spot, step) : supply(player, spot);
}

static bool send_unsent(struct uetd_player *player, struct uetd_lane *lane, uint32_t from,
                        uint32_t end)
{
    for (struct uetd_spot spot = {lane, from}; spot.place < end; spot.place++)
        if (!place_of(spot)->copies && !uetd_lane_send(player, spot, NULL))
            return false;
    return true;
}

/* The last packet's ACK may cover the others, which then need no asking. */
static bool hear_all(struct uetd_player *player, const struct uetd_role *role)
{
    for (uint32_t i = role->packets; i-- > 0;)
        if (!uetd_lane_await(player, (struct uetd_spot){role->lane, role->first + i}))
            return false;
    return true;
}

/* A packet that got NO_RESPONSE is settled by CACK alone, and no CACK passes a hole. */
static bool fill_holes_before(struct uetd_player *player, const struct uetd_role *role)
{
    struct uetd_lane *lane = role->lane;
    struct uetd_channel_state state = state_of(player, lane);
    for (uint32_t i = 0; has_pdc(lane) && i < role->packets; i++)
        if (!is_answered(player, &(struct uetd_spot){lane, role->first + i}))
            return send_unsent(player, lane, state.clear_psn + 1 - state.start_psn, role->first);
    return true;
}

bool uetd_lane_finish(struct uetd_player *player, struct uetd_role *role)
{
    struct uetd_lane *lane = role->lane;
    if (role->state != UETD_ROLE_UNDER_WAY)
        return true;
    if (!send_unsent(player, lane, role->first, role->first + role->packets) ||
        !hear_all(player, role) || !fill_holes_before(player, role))
        return false;
    for (uint32_t i = 0; i < role->packets; i++)
        if (!await_until(player, (struct uetd_spot){lane, role->first + i}, is_answered))
            return false;
    bool finished;
    return uetd_play_await_finish(player, role, &finished) &&
           (finished || uetd_play_stuck(player, lane, role));
}

static bool is_closed(struct uetd_player *player, const void *subject)
{
    const struct uetd_lane *lane = subject;
    return state_of(player, lane).closed || lane->nack_code == UETD_NACK_INV_DPDCID ||
           lane->nack_code == UETD_NACK_CLOSING_IN_ERR;
}

static bool send_close(struct uetd_player *player, struct uetd_lane *lane)
{
    struct uetd_tester *tester = player->tester;
    struct uetd_draft draft = {0};
    lane->nack_code = 0;
    /* If the model is busy on this PDC, it closes it with the others at the end. */
    if (!uetd_model_build_control(tester->model, uetd_tester_now(tester), &lane->channel,
                                  UETD_CTL_CLOSE_COMMAND, &draft.packet))
        return true;
    for (unsigned attempt = 0; attempt < UETD_PLAY_ATTEMPTS; attempt++) {
        uint64_t frame;
        bool closed;
        draft.packet.pds.flags.retx = attempt != 0;
        if (!uetd_tester_send(tester, &draft, 0, &frame) ||
            !uetd_play_until(player, is_closed, lane, tester->profile->timeout, &closed))
            return false;
        if (closed)
            return true;
    }
    return uetd_play_stuck(player, lane, NULL);
}

bool uetd_lane_close(struct uetd_player *player, struct uetd_lane *lane)
{
    if (lane->closed || !has_pdc(lane))
        return true;
    for (size_t i = 0; i < lane->places.count; i++) {
        struct uetd_role *role = lane->places.items[i].role;
        if (role && !uetd_lane_finish(player, role))
            return false;
    }
    if (!uetd_play_demand_answers(player, lane))
        return false;
    struct uetd_channel_state state = state_of(player, lane);
    if (!state.closed && !send_close(player, lane))
        return false;
    lane->closed = true;
    uetd_table_remove(&player->lanes_by_id, (struct uetd_wide){0, state.spdcid});
    return true;
}
