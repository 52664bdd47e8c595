/*
 * Sends the played side's packets. The recording decides their order, but it was made with another
 * peer: wherever this DUT needs a packet sooner, or once more, it gets it.
 */
#include "replay/player.h"

#include "base/serial.h"

#include <stdlib.h>

enum {
    LARGEST_PSN_OFFSET = 0xfff,
    LONGEST_BURST = 4096,
};

static bool has_pdc(const struct uetd_play_pdc *pdc)
{
    return pdc->channel.mode <= UETD_MODE_ROD;
}

static struct uetd_channel_state state_of(const struct uetd_player *player,
                                          const struct uetd_play_pdc *pdc)
{
    struct uetd_channel_state state;
    if (!uetd_model_channel(player->tester->model, &pdc->channel, &state))
        state = (struct uetd_channel_state){.closed = true};
    return state;
}

static struct uetd_place *place_of(struct uetd_psn_ref psn_ref)
{
    return &psn_ref.pdc->places.items[psn_ref.place];
}

struct uetd_play_pdc *uetd_play_pdc_open(struct uetd_player *player, enum uetd_mode mode)
{
    struct uetd_tester *tester = player->tester;
    struct uetd_play_pdc *pdc = calloc(1, sizeof *pdc);
    struct uetd_play_pdc **slot = pdc ? UETD_PUSH(&player->pdcs) : NULL;
    if (!slot) {
        free(pdc);
        uetd_error_set(tester->error, "out of memory");
        return NULL;
    }
    *slot = pdc;
    pdc->channel = (struct uetd_channel){tester->profile->dut, mode, ++tester->last_channel};
    if (!has_pdc(pdc))
        return pdc;
    if (!uetd_model_open(tester->model, &pdc->channel, &(struct uetd_channel_setup){0},
                         tester->error) ||
        !uetd_tester_agree_start(tester, &pdc->channel) || !uetd_play_listen(player))
        return NULL;
    struct uetd_wide id = {0, state_of(player, pdc).spdcid};
    return uetd_table_put(&player->pdcs_by_id, id, pdc) || UETD_FAIL_MEMORY(tester->error) ? pdc
                                                                                           : NULL;
}

bool uetd_play_pdc_hold(struct uetd_player *player, struct uetd_play_pdc *pdc,
                        struct uetd_play_message *role)
{
    struct uetd_tester *tester = player->tester;
    struct uetd_channel_state state = state_of(player, pdc);
    role->pdc = pdc;
    role->first = has_pdc(pdc) ? state.next_psn - state.start_psn : (uint32_t)pdc->places.count;
    role->operation.channel = pdc->channel.number;
    if (!uetd_model_hold(tester->model, uetd_tester_now(tester), &role->operation, 0,
                         &role->packets, tester->error))
        return uetd_case_give_up(player->run, "%s", tester->error->text);
    while (pdc->places.count < (size_t)role->first + role->packets) {
        struct uetd_place *place = UETD_PUSH(&pdc->places);
        if (!place)
            return UETD_FAIL_MEMORY(tester->error);
        place->role = pdc->places.count > role->first ? role : NULL;
    }
    return true;
}

static bool is_answered(struct uetd_player *player, const void *subject)
{
    const struct uetd_psn_ref *psn_ref = subject;
    const struct uetd_play_message *role = place_of(*psn_ref)->role;
    if (role)
        return !uetd_model_awaits(player->tester->model, role->operation.id,
                                  psn_ref->place - role->first);
    struct uetd_channel_state state = state_of(player, psn_ref->pdc);
    return state.closed || !uetd_psn_after(state.start_psn + psn_ref->place, state.clear_psn);
}

/* SES-036: an ACK may come ahead of the response. */
static bool is_heard(struct uetd_player *player, const void *subject)
{
    return place_of(*(const struct uetd_psn_ref *)subject)->heard || is_answered(player, subject);
}

static bool await_until(struct uetd_player *player, struct uetd_psn_ref psn_ref,
                        uetd_play_condition *condition);

/* PDS-067, as the model keeps it for its own packets. */
static bool await_window(struct uetd_player *player, struct uetd_psn_ref psn_ref)
{
    while (has_pdc(psn_ref.pdc)) {
        struct uetd_channel_state state = state_of(player, psn_ref.pdc);
        uint32_t oldest = state.clear_psn + 1 - state.start_psn;
        int32_t ahead = uetd_psn_distance(state.start_psn + psn_ref.place, state.cack_psn);
        bool fits = ahead < (int32_t)state.mp_range &&
                    (state.dpdcid || psn_ref.place <= LARGEST_PSN_OFFSET);
        if (fits || oldest >= psn_ref.place || state.closed)
            break;
        if (!await_until(player, (struct uetd_psn_ref){psn_ref.pdc, oldest}, is_answered))
            return false;
    }
    return true;
}

static bool transmit(struct uetd_player *player, struct uetd_psn_ref psn_ref,
                     const struct uetd_plan_step *step)
{
    struct uetd_tester *tester = player->tester;
    struct uetd_play_pdc *pdc = psn_ref.pdc;
    struct uetd_play_message *role = place_of(psn_ref)->role;
    bool whole = step->kind != UETD_STEP_TRIM;
    if (role && !await_window(player, psn_ref))
        return false;
    pdc->in_turn += whole && pdc->in_turn == psn_ref.place;
    if (!role)
        return true;
    struct uetd_place *place = place_of(psn_ref);
    struct uetd_draft draft = {0};
    struct uetd_packet *packet = &draft.packet;
    if (!uetd_model_build(tester->model, uetd_tester_now(tester), role->operation.id,
                          psn_ref.place - role->first, whole, packet))
        return UETD_FAIL(tester->error, "the model no longer has a packet of the replay");
    packet->pds.flags.retx = step->retx;
    packet->pds.flags.ar = step->asks;
    packet->ses.ie = role->provoked == UETD_RC_INITIATOR_ERROR;
    if (step->marked)
        packet->ip.ecn = UETD_ECN_CE;
    if (whole) {
        /* PDS-072: a duplicate without retx may be dropped in silence. */
        place->asked |= (step->asks && (step->retx || !place->copies)) || !has_pdc(pdc);
        pdc->owes = has_pdc(pdc) && step->retx && place->copies;
        place->copies++;
    } else {
        draft.trim = uetd_draft_least_trim(packet);
        player->trimmed = true;
    }
    pdc->last_used = ++player->sent;
    if (!uetd_tester_send(tester, &draft, 0))
        return false;
    if (!role->frame)
        role->frame = tester->run->outcome->recording.frames.count;
    return uetd_play_listen(player);
}

/* A packet that the recording does not have at this point. */
static bool supply(struct uetd_player *player, struct uetd_psn_ref psn_ref)
{
    return transmit(player, psn_ref,
                    &(struct uetd_plan_step){.asks = true, .retx = place_of(psn_ref)->copies != 0});
}

/* PDS-192: on ROD, what came out of turn was dropped. */
static bool catch_up(struct uetd_player *player, struct uetd_psn_ref psn_ref)
{
    struct uetd_play_pdc *pdc = psn_ref.pdc;
    while (pdc->channel.mode == UETD_MODE_ROD && pdc->in_turn <= psn_ref.place) {
        struct uetd_psn_ref next = {pdc, pdc->in_turn};
        if (is_answered(player, &next))
            pdc->in_turn++;
        else if (!supply(player, next))
            return false;
    }
    return true;
}

static bool send_again(struct uetd_player *player, struct uetd_psn_ref psn_ref)
{
    player->resent++;
    if (psn_ref.pdc->channel.mode != UETD_MODE_ROD)
        return supply(player, psn_ref);
    struct uetd_channel_state state = state_of(player, psn_ref.pdc);
    psn_ref.pdc->in_turn = UETD_MIN(psn_ref.pdc->in_turn, state.clear_psn + 1 - state.start_psn);
    return catch_up(player, psn_ref);
}

static bool await_until(struct uetd_player *player, struct uetd_psn_ref psn_ref,
                        uetd_play_condition *condition)
{
    if (condition(player, &psn_ref))
        return true;
    if (!catch_up(player, psn_ref) || (!place_of(psn_ref)->asked && !supply(player, psn_ref)))
        return false;
    for (unsigned attempt = 0; attempt < UETD_PLAY_ATTEMPTS; attempt++) {
        bool held;
        if ((attempt && !send_again(player, psn_ref)) ||
            !uetd_play_until(player, condition, &psn_ref, player->tester->profile->waits.timeout,
                             &held))
            return false;
        if (held)
            return true;
    }
    return uetd_play_stuck(player, psn_ref.pdc, place_of(psn_ref)->role);
}

bool uetd_play_pdc_await(struct uetd_player *player, struct uetd_psn_ref psn_ref)
{
    return await_until(player, psn_ref, is_heard);
}

bool uetd_play_pdc_send(struct uetd_player *player, struct uetd_psn_ref psn_ref,
                        const struct uetd_plan_step *step)
{
    if (step && step->kind == UETD_STEP_TRIM)
        return place_of(psn_ref)->copies || transmit(player, psn_ref, step);
    struct uetd_psn_ref *oldest = &player->in_flight[player->paced++ % UETD_PLAY_IN_FLIGHT];
    if (oldest->pdc && !uetd_play_pdc_await(player, *oldest))
        return false;
    *oldest = psn_ref;
    /* Nothing waits for duplicates or datagrams, and on virtual time only waiting drains a cable.
     */
    if (player->paced % LONGEST_BURST == 0 &&
        !uetd_tester_wait(player->tester, 2 * player->tester->profile->link_delay))
        return false;
    return step ? transmit(player, psn_ref, step) : supply(player, psn_ref);
}

static bool send_unsent(struct uetd_player *player, struct uetd_play_pdc *pdc, uint32_t from,
                        uint32_t end)
{
    for (struct uetd_psn_ref psn_ref = {pdc, from}; psn_ref.place < end; psn_ref.place++)
        if (!place_of(psn_ref)->copies && !uetd_play_pdc_send(player, psn_ref, NULL))
            return false;
    return true;
}

/* The last packet's ACK may cover the others, which then need no asking. */
static bool hear_all(struct uetd_player *player, const struct uetd_play_message *role)
{
    for (uint32_t i = role->packets; i-- > 0;)
        if (!uetd_play_pdc_await(player, (struct uetd_psn_ref){role->pdc, role->first + i}))
            return false;
    return true;
}

/* A packet that got NO_RESPONSE is settled by CACK alone, and no CACK passes a hole. */
static bool fill_holes_before(struct uetd_player *player, const struct uetd_play_message *role)
{
    struct uetd_play_pdc *pdc = role->pdc;
    struct uetd_channel_state state = state_of(player, pdc);
    for (uint32_t i = 0; has_pdc(pdc) && i < role->packets; i++)
        if (!is_answered(player, &(struct uetd_psn_ref){pdc, role->first + i}))
            return send_unsent(player, pdc, state.clear_psn + 1 - state.start_psn, role->first);
    return true;
}

bool uetd_play_pdc_finish(struct uetd_player *player, struct uetd_play_message *role)
{
    struct uetd_play_pdc *pdc = role->pdc;
    if (role->state != UETD_PLAY_MESSAGE_UNDER_WAY)
        return true;
    if (!send_unsent(player, pdc, role->first, role->first + role->packets) ||
        !hear_all(player, role) || !fill_holes_before(player, role))
        return false;
    for (uint32_t i = 0; i < role->packets; i++)
        if (!await_until(player, (struct uetd_psn_ref){pdc, role->first + i}, is_answered))
            return false;
    bool finished;
    return uetd_play_await_finish(player, role, &finished) &&
           (finished || uetd_play_stuck(player, pdc, role));
}

static bool is_closed(struct uetd_player *player, const void *subject)
{
    const struct uetd_play_pdc *pdc = subject;
    return state_of(player, pdc).closed || pdc->nack_code == UETD_NACK_INV_DPDCID ||
           pdc->nack_code == UETD_NACK_CLOSING_IN_ERR;
}

static bool send_close(struct uetd_player *player, struct uetd_play_pdc *pdc)
{
    struct uetd_tester *tester = player->tester;
    struct uetd_draft draft = {0};
    pdc->nack_code = 0;
    /* If the model is busy on this PDC, it closes it with the others at the end. */
    if (!uetd_model_build_control(tester->model, uetd_tester_now(tester), &pdc->channel,
                                  UETD_CTL_CLOSE_COMMAND, &draft.packet))
        return true;
    for (unsigned attempt = 0; attempt < UETD_PLAY_ATTEMPTS; attempt++) {
        bool closed;
        draft.packet.pds.flags.retx = attempt != 0;
        if (!uetd_tester_send(tester, &draft, 0) ||
            !uetd_play_until(player, is_closed, pdc, tester->profile->waits.timeout, &closed))
            return false;
        if (closed)
            return true;
    }
    return uetd_play_stuck(player, pdc, NULL);
}

bool uetd_play_pdc_close(struct uetd_player *player, struct uetd_play_pdc *pdc)
{
    if (pdc->closed || !has_pdc(pdc))
        return true;
    for (size_t i = 0; i < pdc->places.count; i++) {
        struct uetd_play_message *role = pdc->places.items[i].role;
        if (role && !uetd_play_pdc_finish(player, role))
            return false;
    }
    if (!uetd_play_demand_answers(player, pdc))
        return false;
    struct uetd_channel_state state = state_of(player, pdc);
    if (!state.closed && !send_close(player, pdc))
        return false;
    pdc->closed = true;
    uetd_table_remove(&player->pdcs_by_id, (struct uetd_wide){0, state.spdcid});
    return true;
}
