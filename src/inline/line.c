#include "inline/line.h"

#include "base/error.h"
#include "os/clock.h"

enum {
    /* Beyond so many, the frames that `delay` holds on one way are let go early. */
    HELD_LIMIT = 4096,
    BACKLOG_LIMIT = 4096,
};

uetd_time uetd_line_now(const struct uetd_line *line)
{
    return line->medium->now ? line->medium->now(line->link) : uetd_clock_now();
}

uint64_t uetd_line_drops(const struct uetd_line *line)
{
    return line->medium->drops ? line->medium->drops(line->link) : 0;
}

void uetd_line_measure(struct uetd_line *line, struct uetd_figures *figures)
{
    line->figures = figures;
    uetd_meter_begin(line->meter, figures);
}

static enum uetd_way way_from(const struct uetd_line *line, enum uetd_line_side from)
{
    return from == line->subject ? UETD_OUT : UETD_IN;
}

static enum uetd_line_side origin_of(const struct uetd_line *line, enum uetd_way way)
{
    return way == UETD_OUT ? line->subject : uetd_side_opposite(line->subject);
}

/* Sealing other bytes under the device's IV would give its key away, so its own seal stays. */
static void restore_seal(const struct uetd_line *line, struct uetd_packet *packet)
{
    struct uetd_packet sealed;
    uetd_decode(&line->ends[line->at_hand->from].wire, line->bytes_at_hand, &sealed);
    sealed.eth = packet->eth;
    sealed.vlan = packet->vlan;
    sealed.ip = packet->ip;
    sealed.pinned = packet->pinned;
    *packet = sealed;
}

size_t uetd_line_frame(const struct uetd_line *line, const struct uetd_packet *packet,
                       uint8_t *frame, size_t size)
{
    struct uetd_packet sent = *packet;
    if (packet->protect == UETD_PROTECT_TSS)
        restore_seal(line, &sent);
    /* A socket's checksum would no longer hold. UET's own is 0, unless the script sets another. */
    if (sent.udp.checksum == line->at_hand->packet.udp.checksum)
        sent.udp.checksum = 0;
    return uetd_encode(&sent, frame, size);
}

static struct uetd_bytes whole(const uint8_t *bytes, size_t length)
{
    return (struct uetd_bytes){bytes, length, length};
}

/* Ports 0 and 1 of a capture hold what the devices sent; 2 and 3 what we made of that. */
static uint64_t record(struct uetd_line *line, enum uetd_line_side from, uetd_time time,
                       struct uetd_bytes frame, bool is_ours)
{
    struct uetd_recorded recorded = {.time = time,
                                     .port = from + (is_ours ? UETD_SIDES : 0U),
                                     .from_dut = from == UETD_SIDE_DUT,
                                     .bytes = (uint8_t *)frame.data,
                                     .length = frame.captured,
                                     .remark = is_ours ? "sent on by the bridge" : NULL};
    return uetd_window_add(line->window, &recorded);
}

static void keep_frames_of_findings(struct uetd_line *line)
{
    size_t findings = uetd_umpire_findings(line->umpire);
    if (findings > line->findings)
        uetd_window_keep(line->window, UETD_WINDOW_FINDING);
    line->findings = findings;
}

/* PDS-113, PDS-029: after such a NACK a source owes no resend under the same numbers. */
static bool releases_source(const struct uetd_packet *packet)
{
    if (!uetd_packet_is_nack(packet))
        return false;
    unsigned code = packet->pds.nack_code;
    if (code >= UETD_NACK_INV_DPDCID && code <= UETD_NACK_UNEXP_EVENT)
        return code != UETD_NACK_PKT_NOT_RCVD && code != UETD_NACK_ACK_WITH_DATA &&
               code != UETD_NACK_RCVD_SES_PROCG;
    return code >= UETD_NACK_EXP_NACK_ERR;
}

static void note_given(struct uetd_line_end *to, uetd_time now, const struct uetd_packet *packet)
{
    bool asks = uetd_packet_is_request(packet) && (packet->pds.flags.ar || packet->pds.flags.retx);
    to->was_absent |= !to->heard && to->questions && packet->pds.flags.retx;
    if (asks && !to->questions)
        to->asked = now;
    to->questions += asks;
    if (releases_source(packet))
        to->refused = now;
}

static bool give(struct uetd_line *line, enum uetd_line_side from,
                 const struct uetd_oracle_item *item, struct uetd_bytes frame,
                 struct uetd_error *error)
{
    enum uetd_line_side to = uetd_side_opposite(from);
    if (!line->medium->send(line->link, to, frame.data, frame.captured, error))
        return false;
    note_given(&line->ends[to], item->time, item->packet);
    uetd_umpire_given(line->umpire, from, item);
    uetd_meter_given(line->meter, from, item->time, item->packet);
    keep_frames_of_findings(line);
    return true;
}

/* Decodes a frame as the device that gets it would. */
static void read_given(struct uetd_line *line, enum uetd_line_side to, struct uetd_bytes frame,
                       struct uetd_packet *packet)
{
    uetd_decode(&line->ends[to].wire, frame, packet);
    if (frame.captured <= UETD_MAX_FRAME)
        uetd_cipher_open(line->ends[to].cipher, UETD_SEAL_ERROR_NONE, packet, line->plaintexts[1]);
}

static bool give_held(struct uetd_line *line, enum uetd_way way, uetd_time now,
                      struct uetd_error *error)
{
    enum uetd_line_side from = origin_of(line, way);
    uetd_time due = line->released[way] ? UETD_NEVER : now;
    struct uetd_arrival held;
    line->released[way] = false;
    while (uetd_tamper_next(&line->tamper, way, due, &held)) {
        struct uetd_bytes frame = whole(held.bytes, held.length);
        struct uetd_packet packet;
        read_given(line, uetd_side_opposite(from), frame, &packet);
        struct uetd_oracle_item item = {record(line, from, now, frame, true), now, &packet};
        if (!give(line, from, &item, frame, error))
            return false;
    }
    return true;
}

static bool give_due(struct uetd_line *line, struct uetd_error *error)
{
    if (uetd_tamper_deadline(&line->tamper) == UETD_NEVER)
        return true;
    uetd_time now = uetd_line_now(line);
    return give_held(line, UETD_OUT, now, error) && give_held(line, UETD_IN, now, error);
}

static const char *remark_on(unsigned actions)
{
    static const char *const remarks[] = {
        [UETD_ACTION_DROP] = "dropped by the bridge",
        [UETD_ACTION_REPEAT] = "repeated by the bridge",
        [UETD_ACTION_DELAY] = "held back by the bridge",
        [UETD_ACTION_MARK] = "marked by the bridge",
        [UETD_ACTION_TRIM] = "trimmed by the bridge",
        [UETD_ACTION_SET] = "rewritten by the bridge",
        [UETD_ACTION_COPY] = "copied and rewritten by the bridge",
    };
    return remarks[__builtin_ctz(actions)];
}

static void note_sent(struct uetd_line *line, const struct uetd_sighting *sighting)
{
    struct uetd_line_end *end = &line->ends[sighting->from];
    const struct uetd_packet *packet = &sighting->packet;
    /* It was not yet listening, so nobody knows which of the packets before it has had. */
    if (end->was_absent)
        uetd_umpire_forget_pdcs(line->umpire);
    end->was_absent = false;
    end->heard = sighting->time;
    end->questions = 0;
    if (uetd_packet_is_request(packet))
        end->requested = sighting->time;
    end->errors += !line->disturbed && uetd_packet_has_ses_response(packet) &&
                   packet->ses.return_code >= UETD_RC_UNSUPPORTED_OP;
    uetd_figures_count(line->figures, UETD_BRIDGE_PACKETS, 1);
}

static void note_tampered(struct uetd_line *line, enum uetd_way way)
{
    line->disturbed = true;
    uetd_figures_count(line->figures, UETD_BRIDGE_TAMPERED, 1);
    uetd_window_remark(line->window, remark_on(line->tamper.actions));
    uetd_window_keep(line->window, UETD_WINDOW_EVENT);
    if (uetd_frame_queue_count(&line->tamper.queues[way]) > HELD_LIMIT)
        uetd_line_release(line, way);
}

static bool pass_on(struct uetd_line *line, struct uetd_sighting *sighting, struct uetd_bytes frame,
                    struct uetd_error *error)
{
    enum uetd_line_side from = sighting->from;
    enum uetd_way way = way_from(line, from);
    struct uetd_packet moved;
    struct uetd_oracle_item item = {sighting->frame, uetd_line_now(line), &sighting->packet};
    if (line->medium->readdress) {
        enum uetd_line_side to = uetd_side_opposite(from);
        size_t length =
            line->medium->readdress(line->link, to, item.packet, frame, line->readdressed);
        if (!length)
            return UETD_FAIL(error, "a packet of the %s's cannot be relayed", uetd_side_word(from));
        frame = whole(line->readdressed, length);
        read_given(line, to, frame, &moved);
        item.packet = &moved;
    }
    line->at_hand = sighting;
    line->bytes_at_hand = frame;
    /* A hook that fails has said why. */
    *error->text = '\0';
    if (!uetd_tamper_pass(&line->tamper, way, item.time, item.packet, frame.data, frame.captured))
        return !*error->text && UETD_FAIL_MEMORY(error);
    sighting->tampered = line->tamper.actions != 0;
    uetd_meter_sent(line->meter, from, sighting->time, &sighting->packet, sighting->tampered);
    if (sighting->tampered) {
        note_tampered(line, way);
        keep_frames_of_findings(line);
        return give_due(line, error);
    }
    uetd_figures_add_delay(line->figures, item.time - UETD_MIN(item.time, sighting->time));
    return give(line, from, &item, frame, error);
}

/* Decodes the frame; false if it is other traffic. */
static bool is_between_devices(struct uetd_line *line, const struct uetd_arrival *arrival,
                               struct uetd_packet *packet)
{
    const struct uetd_line_end *end = &line->ends[arrival->port];
    if (uetd_decode(&end->wire, whole(arrival->bytes, arrival->length), packet) == UETD_NOT_UET)
        return false;
    if (uetd_wide_equal(packet->ip.src, end->profile->dut.ip) &&
        uetd_wide_equal(packet->ip.dst, end->far.ip))
        return arrival->length <= UETD_MAX_FRAME;
    line->strangers++;
    return false;
}

/* A frame of other traffic that cannot be sent, for its size, is no reason to stop. */
static void forward_other(struct uetd_line *line, const struct uetd_arrival *arrival)
{
    struct uetd_error ignored;
    if (!line->medium->send(line->link, uetd_side_opposite(arrival->port), arrival->bytes,
                            arrival->length, &ignored))
        uetd_figures_count(line->figures, UETD_BRIDGE_LOST, 1);
}

/* The sighting already holds the decoded packet. */
static bool take(struct uetd_line *line, const struct uetd_arrival *arrival,
                 struct uetd_sighting *sighting, struct uetd_error *error)
{
    struct uetd_bytes frame = whole(arrival->bytes, arrival->length);
    sighting->from = arrival->port;
    sighting->time = arrival->time;
    sighting->frame = record(line, sighting->from, arrival->time, frame, false);
    uetd_cipher_observe(line->ends[sighting->from].cipher, &sighting->packet, line->plaintexts[0]);
    note_sent(line, sighting);
    line->busy = true;
    const struct uetd_ledger *ledger = uetd_umpire_ledger(line->umpire, sighting->from);
    uint64_t unmarked_resends = uetd_ledger_breaches(ledger, RULE_PDS_070);
    uetd_umpire_sent(line->umpire, sighting->from,
                     &(struct uetd_oracle_item){sighting->frame, arrival->time, &sighting->packet});
    sighting->resent = sighting->packet.pds.flags.retx ||
                       uetd_ledger_breaches(ledger, RULE_PDS_070) > unmarked_resends;
    bool passed = pass_on(line, sighting, frame, error);
    line->busy = false;
    return passed;
}

enum uetd_wait uetd_line_step(struct uetd_line *line, uetd_time deadline,
                              struct uetd_sighting *sighting, struct uetd_error *error)
{
    for (;;) {
        if (!give_due(line, error))
            return UETD_WAIT_ERROR;
        uetd_time until = UETD_MIN(deadline, uetd_tamper_deadline(&line->tamper));
        struct uetd_arrival arrival;
        enum uetd_wait wait = UETD_WAIT_FRAME;
        if (!uetd_frame_queue_take(&line->backlog, &arrival))
            wait = line->medium->receive(line->link, until, -1, &arrival, error);
        if (wait == UETD_WAIT_ERROR)
            return wait;
        if (wait == UETD_WAIT_FRAME && is_between_devices(line, &arrival, &sighting->packet))
            return take(line, &arrival, sighting, error) ? wait : UETD_WAIT_ERROR;
        if (wait == UETD_WAIT_FRAME)
            forward_other(line, &arrival);
        /* What came before the deadline is still given. */
        if ((wait == UETD_WAIT_FRAME ? arrival.time : uetd_line_now(line)) >= deadline)
            return UETD_WAIT_TIMEOUT;
    }
}

void uetd_line_idle(struct uetd_line *line, int fd, uetd_time deadline)
{
    struct uetd_arrival arrival;
    struct uetd_packet packet;
    struct uetd_error ignored; /* the next step meets it again */
    enum uetd_wait wait = UETD_WAIT_ERROR;
    if (!line->busy && !line->medium->now && uetd_frame_queue_count(&line->backlog) < BACKLOG_LIMIT)
        wait = line->medium->receive(line->link, deadline, fd, &arrival, &ignored);
    if (wait == UETD_WAIT_ERROR)
        uetd_clock_poll(&(struct pollfd){fd, POLLIN, 0}, 1, deadline);
    if (wait != UETD_WAIT_FRAME)
        return;
    if (!is_between_devices(line, &arrival, &packet))
        forward_other(line, &arrival);
    else if (!uetd_frame_queue_add(&line->backlog, &arrival))
        uetd_umpire_ledger(line->umpire, UETD_SIDE_DUT)->out_of_memory = true;
}

void uetd_line_release(struct uetd_line *line, enum uetd_way way)
{
    line->released[way] = uetd_frame_queue_count(&line->tamper.queues[way]) != 0;
}

void uetd_line_heal(struct uetd_line *line)
{
    line->tamper.lines.count = 0;
    uetd_line_release(line, UETD_OUT);
    uetd_line_release(line, UETD_IN);
}
