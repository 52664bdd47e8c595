#include "explore/seat.h"

#include "base/text.h"
#include "dut/attachment.h"
#include "explore/sequence.h"
#include "os/clock.h"

#include <assert.h>
#include <stdlib.h>

enum {
    /* Bits 9 to 13 of a PDCID are the seat. Bit 14 is one that steps flip. */
    SEAT_SHIFT = 9,
    SEAT_BITS = (UETD_SEAT_LIMIT - 1) << SEAT_SHIFT,
    HEADROOM_BIT = 1 << (SEAT_SHIFT - 1), /* clear in a sequence's first id */
    FIRST_SHARED_INDEX = 0x100,
    IDS_OF_A_TURN = 4096,
    CHANNELS_OF_A_TURN = 128,
    REGION_OF_A_STEP = 96 << 10,
    REGION_ALIGNMENT = 64,
    PDCS_OF_A_STEP = 2,
    OTHER_PDCS = 4
};

_Static_assert(FIRST_SHARED_INDEX + UETD_SHARED_INDICES <= 0xabc, "steps take 0xabc to be unused");

enum owned {
    DUT_PDCID,
    TESTER_PKT_ID
};

/* What belongs to the pair of hosts, or to a program on the DUT, cannot be shared out. */
static bool can_be_shared(const struct uetd_session *session)
{
    const struct uetd_profile *profile = session->profile;
    const struct uetd_profile_habits *habits = &profile->habits;
    if (!session->dut || uetd_dut_is_virtual(session->dut) || profile->commands.per_test)
        return false;
    if (profile->device.protect == UETD_PROTECT_TSS || uetd_cms_has_credit(&profile->device.cms))
        return false;
    return !habits->receives && !habits->echoes && !habits->setup_script && !profile->not_as_target;
}

unsigned uetd_seating_limit(const struct uetd_session *session, unsigned steps)
{
    const struct uetd_profile *profile = session->profile;
    uint64_t limit = UETD_SEAT_LIMIT;
    if (!can_be_shared(session))
        return 1;
    if (profile->device.max_pdcs)
        limit = UETD_MIN(limit, profile->device.max_pdcs / (PDCS_OF_A_STEP * steps + OTHER_PDCS));
    if (profile->has_region && !uetd_dut_agent(session->dut))
        limit = UETD_MIN(limit, profile->region.length / REGION_OF_A_STEP / steps);
    return (unsigned)UETD_MAX(limit, 1U);
}

static void decode_headers(const struct uetd_seating *seating, const uint8_t *frame, size_t length,
                           struct uetd_packet *packet)
{
    struct uetd_wire wire = uetd_device_wire(&seating->whole->profile->device);
    wire.protect = UETD_PROTECT_NONE;
    uetd_decode(&wire, (struct uetd_bytes){frame, length, length}, packet);
}

static void note_owner(struct uetd_seat *seat, enum owned kind, uint32_t id)
{
    struct uetd_seating *seating = seat->seating;
    if (uetd_table_put(&seating->owners, (struct uetd_wide){kind, id}, seat))
        return;
    uetd_error_set(seating->error, "out of memory");
    seating->broken = true;
}

static struct uetd_seat *owner_of(const struct uetd_seating *seating, enum owned kind, uint32_t id)
{
    return uetd_table_get(&seating->owners, (struct uetd_wide){kind, id});
}

static struct uetd_seat *seat_at_index(struct uetd_seating *seating, unsigned index)
{
    for (struct uetd_seat *seat = seating->seats; seat < seating->seats + seating->width; seat++)
        if (seat->turn && index - seat->first_index < seat->index_count)
            return seat;
    return NULL;
}

/* A PDC that the DUT opens with a control packet is for the oldest start that has shown nothing. */
static struct uetd_seat *greeted_seat(struct uetd_seating *seating, const struct uetd_pds *pds)
{
    struct uetd_seat *oldest = NULL;
    bool can_open = pds->ctl_type == UETD_CTL_NOOP || pds->ctl_type == UETD_CTL_NEGOTIATION;
    if (!can_open || pds->psn_offset || pds->flags.retx)
        return owner_of(seating, DUT_PDCID, pds->spdcid);
    for (struct uetd_seat *seat = seating->seats; seat < seating->seats + seating->width; seat++)
        if (seat->turn && seat->unseen_starts > seat->greetings &&
            (!oldest || seat->started < oldest->started))
            oldest = seat;
    if (!oldest)
        return NULL;
    oldest->greetings++;
    note_owner(oldest, DUT_PDCID, pds->spdcid);
    return oldest;
}

static void note_first_packet(struct uetd_seat *seat, const struct uetd_packet *packet)
{
    if (!uetd_packet_has_ses_request(packet) || !packet->ses.som || packet->pds.flags.retx)
        return;
    seat->unseen_starts -= seat->unseen_starts > 0;
    seat->greetings -= seat->greetings > 0;
}

/* NULL if the packet is nobody's, or *is_late: for a sequence that has ended. */
static struct uetd_seat *addressee(struct uetd_seating *seating, const struct uetd_packet *packet,
                                   bool *is_late)
{
    const struct uetd_pds *pds = &packet->pds;
    if (pds->type == UETD_PDS_RUDI_RESP)
        return owner_of(seating, TESTER_PKT_ID, pds->pkt_id);
    if (uetd_packet_is_nack(packet) && pds->flags.nt)
        return owner_of(seating, TESTER_PKT_ID, pds->nack_pkt_id);
    if (!pds->flags.syn && pds->dpdcid)
        return &seating->seats[(pds->dpdcid & SEAT_BITS) >> SEAT_SHIFT];
    if (!uetd_packet_has_ses_request(packet))
        return pds->flags.syn ? greeted_seat(seating, pds) : NULL;
    unsigned index = packet->ses.resource_index;
    struct uetd_seat *seat = seat_at_index(seating, index);
    *is_late = !seat && index - FIRST_SHARED_INDEX < seating->indices;
    if (seat && pds->flags.syn)
        note_owner(seat, DUT_PDCID, pds->spdcid);
    return seat;
}

static bool hand_out(struct uetd_seating *seating, const struct uetd_arrival *arrival)
{
    struct uetd_packet packet;
    bool is_late = false;
    decode_headers(seating, arrival->bytes, arrival->length, &packet);
    if (packet.status != UETD_NOT_UET)
        seating->last_heard = arrival->time;
    struct uetd_seat *owner = addressee(seating, &packet, &is_late);
    if (owner)
        note_first_packet(owner, &packet);
    for (struct uetd_seat *seat = seating->seats; seat < seating->seats + seating->width; seat++) {
        bool is_for_it = seat == owner || (!owner && !is_late);
        if (seat->turn && is_for_it && !uetd_frame_queue_add(&seat->frames, arrival))
            return UETD_FAIL_MEMORY(seating->error);
    }
    return true;
}

void uetd_seating_collect(struct uetd_seating *seating, uetd_time deadline)
{
    enum {
        MOST_AT_ONCE = 1024 /* so that a DUT that never stops sending does not stop the seats */
    };
    for (unsigned count = 0; count < MOST_AT_ONCE && !seating->broken; count++) {
        struct uetd_arrival arrival;
        enum uetd_wait wait =
            uetd_dut_receive(seating->whole->dut, count ? 0 : deadline, &arrival, seating->error);
        if (wait == UETD_WAIT_TIMEOUT)
            return;
        if (wait == UETD_WAIT_ERROR || !hand_out(seating, &arrival))
            seating->broken = true;
    }
}

void uetd_seating_clear(struct uetd_seating *seating)
{
    for (struct uetd_seat *seat = seating->seats; seat < seating->seats + seating->width; seat++) {
        uetd_frame_queue_clear(&seat->frames);
        free(seat->completions.items);
    }
    uetd_table_free(&seating->owners);
}

static bool seat_send(void *self, unsigned port, const uint8_t *frame, size_t length,
                      struct uetd_error *error)
{
    struct uetd_seat *seat = self;
    struct uetd_packet packet;
    decode_headers(seat->seating, frame, length, &packet);
    if (packet.pds.type == UETD_PDS_RUDI_REQ)
        note_owner(seat, TESTER_PKT_ID, packet.pds.pkt_id);
    return uetd_dut_send(seat->seating->whole->dut, port, frame, length, error);
}

static enum uetd_wait seat_receive(void *self, uetd_time deadline, int wake_fd,
                                   struct uetd_arrival *arrival, struct uetd_error *error)
{
    struct uetd_seat *seat = self;
    (void)wake_fd;
    /* A sequence that has lost its agent will run again, so it need not wait out its time-outs. */
    bool is_in_vain =
        seat->refusal == UETD_ANSWER_ERROR && uetd_dut_agent(seat->seating->whole->dut)->broken;
    if (seat->seating->broken || is_in_vain) {
        uetd_error_set(error, "the sequence was cut short");
        return UETD_WAIT_ERROR;
    }
    if (!uetd_frame_queue_count(&seat->frames) && uetd_clock_now() < deadline) {
        seat->wake = deadline;
        uetd_coroutine_yield(seat->coroutine);
    }
    if (!uetd_frame_queue_count(&seat->frames))
        uetd_seating_collect(seat->seating, 0);
    return uetd_frame_queue_take(&seat->frames, arrival) ? UETD_WAIT_FRAME : UETD_WAIT_TIMEOUT;
}

static uint64_t seat_drops(void *self)
{
    const struct uetd_seat *seat = self;
    return uetd_dut_drops(seat->seating->whole->dut);
}

/* One with an id that no sequence was given is the poller's to judge. */
static bool sort_completion(struct uetd_seat *poller, struct uetd_completion completion)
{
    struct uetd_seating *seating = poller->seating;
    unsigned turn = completion.id / IDS_OF_A_TURN;
    if (turn > seating->turns)
        return UETD_ADD(&poller->completions, completion);
    completion.id %= IDS_OF_A_TURN;
    for (struct uetd_seat *seat = seating->seats; seat < seating->seats + seating->width; seat++)
        if (turn ? seat->turn == turn : seat == poller)
            return UETD_ADD(&seat->completions, completion);
    return true;
}

static enum uetd_answer relay_poll(struct uetd_seat *seat, struct uetd_completion *completion,
                                   struct uetd_error *error)
{
    struct uetd_agent *agent = uetd_dut_agent(seat->seating->whole->dut);
    for (unsigned polls = 0; seat->polled == seat->completions.count; polls++) {
        enum uetd_answer answer = uetd_agent_poll(agent, completion, error);
        if (answer != UETD_ANSWER_OK || !completion->id)
            return answer;
        if (polls == IDS_OF_A_TURN || !sort_completion(seat, *completion)) {
            uetd_error_set(error, "there are too many completions");
            return UETD_ANSWER_ERROR;
        }
    }
    *completion = seat->completions.items[seat->polled++];
    return UETD_ANSWER_OK;
}

/* The real agent is reset once a batch, so a case cannot start afresh in its seat. */
static enum uetd_answer relay_reset(struct uetd_seat *seat, struct uetd_error *error)
{
    const struct uetd_session *whole = seat->seating->whole;
    if (seat->was_reset) {
        uetd_error_set(error, "a sequence runs only once in company");
        return UETD_ANSWER_ERROR;
    }
    seat->was_reset = true;
    if (!seat->sends)
        return UETD_ANSWER_OK;
    /* A NO_OP needs no buffer, but its index may exist only once it has one. */
    struct uetd_region region = {.id = (seat->turn + 1) * IDS_OF_A_TURN - 1,
                                 .address = whole->profile->device.address,
                                 .length = REGION_ALIGNMENT};
    region.address.resource_index = (uint16_t)seat->first_index;
    return uetd_agent_register(uetd_dut_agent(whole->dut), &region, error);
}

static enum uetd_answer relay_call(struct uetd_seat *seat, struct uetd_call *call,
                                   struct uetd_error *error)
{
    uetd_id first_id = seat->turn * IDS_OF_A_TURN;
    if (call->verb == UETD_VERB_POLL)
        return relay_poll(seat, &call->completion, error);
    if (call->verb == UETD_VERB_RESET)
        return relay_reset(seat, error);
    if (call->verb == UETD_VERB_START) {
        seat->unseen_starts++;
        seat->started = uetd_clock_now();
    }
    call->id += first_id;
    call->region.id += first_id;
    call->receive.id += first_id;
    call->operation.id += first_id;
    call->operation.channel += seat->turn * CHANNELS_OF_A_TURN;
    enum uetd_answer answer =
        uetd_agent_call(uetd_dut_agent(seat->seating->whole->dut), call, error);
    call->region.id -= first_id;
    return answer;
}

static enum uetd_answer relay(void *self, struct uetd_call *call, struct uetd_error *error)
{
    struct uetd_seat *seat = self;
    enum uetd_answer answer = relay_call(seat, call, error);
    if (answer != UETD_ANSWER_OK && seat->refusal != UETD_ANSWER_ERROR)
        seat->refusal = answer;
    /* The agent names only one buffer, which may be another's. */
    if (call->overrun.id)
        seat->refusal = UETD_ANSWER_ERROR;
    return answer;
}

static const struct uetd_attachment seat_attachment = {
    .send = seat_send, .receive = seat_receive, .drops = seat_drops};

/* Moves the indices of the steps to those of the seat. One in hex is meant to be unused. */
static void shift_indices(const struct uetd_seat *seat, const char *text,
                          struct uetd_sequence *shifted)
{
    static const char key[] = " index=";
    shifted->length = 0;
    for (const char *found; (found = strstr(text, key)); text = found) {
        found += strlen(key);
        uetd_sequence_add(shifted, "%.*s", (int)(found - text), text);
        if (!uetd_text_starts(found, "0x"))
            uetd_sequence_add(shifted, "%u+", seat->first_index - UETD_INDEX_BEFORE_STEPS);
    }
    uetd_sequence_add(shifted, "%s", text);
}

static struct uetd_profile share_profile(const struct uetd_seat *seat)
{
    const struct uetd_seating *seating = seat->seating;
    struct uetd_profile profile =
        uetd_profile_at(seating->whole->profile, uetd_dut_site(seating->whole->dut));
    profile.tester_address.resource_index = (uint16_t)seat->first_index;
    /* Keys keep regions apart, and many a DUT has only one index. So only sends move. */
    if (seat->sends)
        profile.device.address.resource_index = (uint16_t)seat->first_index;
    profile.region.length /= seating->width;
    profile.region.length -= profile.region.length % REGION_ALIGNMENT;
    profile.region.base += profile.region.length * (size_t)(seat - seating->seats);
    return profile;
}

static uint16_t first_pdcid(const struct uetd_seat *seat, const char *text)
{
    uint64_t any = uetd_random_derive(seat->turn, text) & ~(uint64_t)(SEAT_BITS | HEADROOM_BIT);
    return (uint16_t)(any | (size_t)(seat - seat->seating->seats) << SEAT_SHIFT | 1);
}

static void occupy(struct uetd_seat *seat, const char *text, unsigned steps)
{
    struct uetd_seating *seating = seat->seating;
    seat->turn = ++seating->turns;
    seat->first_index = FIRST_SHARED_INDEX + seating->indices;
    seat->index_count = 1 + steps;
    seat->completions.count = seat->polled = 0;
    seat->sends = strstr(text, " send ") || strstr(text, "_send ");
    seat->unseen_starts = seat->greetings = 0;
    seat->was_reset = false;
    seat->refusal = UETD_ANSWER_OK;
    seating->indices += seat->index_count;
    assert(seating->indices <= UETD_SHARED_INDICES);
}

bool uetd_seat_run(struct uetd_seat *seat, const char *text, unsigned steps, bool is_patient,
                   struct uetd_outcome *outcome)
{
    struct uetd_seating *seating = seat->seating;
    struct uetd_sequence shifted;
    struct uetd_error error;
    occupy(seat, text, steps);
    shift_indices(seat, text, &shifted);
    struct uetd_profile profile = share_profile(seat);
    struct uetd_session session = {.profile = &profile,
                                   .brief_wait = is_patient ? 0 : seating->brief_wait,
                                   .probing = true,
                                   .whole = seating->whole,
                                   .first_pdcid = first_pdcid(seat, text),
                                   .dut =
                                       uetd_dut_open_share(seating->whole->dut, &profile,
                                                           &seat_attachment, relay, seat, &error)};
    struct uetd_test *test =
        session.dut ? uetd_test_parse("sequence", "sequence", shifted.text, &error) : NULL;
    *outcome = (struct uetd_outcome){0};
    if (!test || !uetd_session_run(&session, test, outcome, &error)) {
        *seating->error = error;
        seating->broken = true;
    }
    uetd_test_free(test);
    uetd_session_close(&session);
    uetd_frame_queue_clear(&seat->frames);
    seat->turn = 0;
    return !seating->broken;
}
