#include "oracle/link/watch.h"

#include "base/cursor.h"
#include "codec/address.h"
#include "oracle/link/judge.h"

#include <stdlib.h>

#define SLOWEST_UE_RATE UINT64_C(100000000000)
#define LONGEST_CAPTURE (UINT64_C(1) << 50) /* ns; thirteen days, so that picoseconds fit */

enum {
    STATIONS = 256
};

struct station {
    uint64_t mac;
    char name[UETD_ADDRESS_TEXT];
    struct uetd_link_oracle *oracle; /* once there is something to judge */
    bool speaks_lldp;
    bool numbers;
    uint32_t next, after_last; /* after its highest number, and after its latest */
};

struct uetd_link_watch {
    struct uetd_link_oracle_config config;
    struct uetd_ledger *ledger;
    uint64_t dut;
    bool started, assumes_rate;
    uetd_time start;
    uetd_ps now;
    size_t lldp_speakers;
    size_t count;
    struct station stations[STATIONS];
};

struct uetd_link_watch *uetd_link_watch_new(const struct uetd_link_oracle_config *config,
                                            uint64_t dut, struct uetd_ledger *ledger)
{
    struct uetd_link_watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return NULL;
    watch->config = *config;
    watch->config.sight = UETD_SIGHT_CAPTURED;
    watch->assumes_rate = !config->setup.rate;
    if (watch->assumes_rate)
        watch->config.setup.rate = SLOWEST_UE_RATE;
    if (!dut)
        uetd_link_settings_init(&watch->config.settings);
    watch->ledger = ledger;
    watch->dut = dut;
    return watch;
}

void uetd_link_watch_time(struct uetd_link_watch *watch, uetd_time time)
{
    if (!watch->started)
        watch->start = time;
    watch->started = true;
    uetd_time since = UETD_MIN(earlier(time, watch->start), LONGEST_CAPTURE);
    watch->now = UETD_MAX(watch->now, since * UETD_PS_PER_NS);
}

static struct station *station_of(struct uetd_link_watch *watch, uint64_t mac, bool add)
{
    for (size_t i = 0; i < watch->count; i++)
        if (watch->stations[i].mac == mac)
            return &watch->stations[i];
    if (add && watch->count == STATIONS)
        uetd_ledger_note(watch->ledger, "only the link layer of the first %d addresses is judged",
                         STATIONS);
    if (!add || watch->count == STATIONS)
        return NULL;
    struct station *station = &watch->stations[watch->count++];
    station->mac = mac;
    uetd_format_mac(mac, station->name);
    return station;
}

/* NULL if that station is not to be judged. */
static struct uetd_link_oracle *oracle_of(struct uetd_link_watch *watch, struct station *station,
                                          uint64_t number)
{
    if (!station || (watch->dut && station->mac != watch->dut))
        return NULL;
    if (!station->oracle) {
        watch->config.name = station->name;
        station->oracle = uetd_link_oracle_new(&watch->config, watch->ledger);
        watch->ledger->out_of_memory |= !station->oracle;
    }
    if (station->oracle)
        station->oracle->frame_number = number;
    return station->oracle;
}

static void take_lldp(struct uetd_link_watch *watch, uint64_t number,
                      const struct uetd_link_frame *frame, const struct uetd_link_header *header)
{
    struct station *sender = station_of(watch, header->source, true);
    struct uetd_lldp lldp;
    if (!sender)
        return;
    watch->lldp_speakers += !sender->speaks_lldp;
    sender->speaks_lldp = true;
    bool of_interest = !uetd_lldp_decode(header, &lldp) || lldp.ue_count || lldp.misfit ||
                       lldp.pfc.present || lldp.ets.present || lldp.recommendation.present ||
                       lldp.has_applications || lldp.has_cee;
    if (of_interest)
        oracle_of(watch, sender, number);
    for (struct station *station = watch->stations; station < watch->stations + watch->count;
         station++) {
        if (!station->oracle)
            continue;
        if (watch->lldp_speakers > 2) /* nothing says who is whose peer */
            uetd_negotiation_start(station->oracle);
        if (station == sender || watch->lldp_speakers <= 2)
            uetd_link_oracle_frame(station->oracle, station == sender ? UETD_TX : UETD_RX,
                                   watch->now, number, frame);
    }
}

static bool take_frame(struct uetd_link_watch *watch, uint64_t number,
                       const struct uetd_link_frame *frame, const struct uetd_link_header *header)
{
    bool control = header->type == UETD_TYPE_MAC_CONTROL;
    if (header->type == UETD_TYPE_LLDP && !frame->broken) {
        take_lldp(watch, number, frame, header);
        return true;
    }
    if (!control && (!watch->dut || header->source != watch->dut))
        return false;
    struct station *station = station_of(watch, header->source, control);
    struct uetd_link_oracle *oracle = oracle_of(watch, station, number);
    if (oracle)
        uetd_link_oracle_frame(oracle, UETD_TX, watch->now, number, frame);
    return control;
}

bool uetd_link_watch_frame(struct uetd_link_watch *watch, uint64_t number, struct uetd_bytes bytes)
{
    struct uetd_link_frame frame = {
        .bytes = bytes.data, .length = bytes.captured, .broken = bytes.captured < bytes.original};
    struct uetd_link_header header;
    return uetd_link_header_decode(frame.bytes, frame.length, &header) &&
           take_frame(watch, number, &frame, &header);
}

/* A switch numbers the frames of many addresses in one series. True for a replay. */
static bool take_number(struct uetd_link_watch *watch, struct station *station,
                        struct uetd_link_oracle *oracle, uint32_t seq)
{
    bool continues = false;
    for (size_t i = 0; i < watch->count; i++)
        continues |= watch->stations[i].numbers && watch->stations[i].after_last == seq;
    uint32_t back = uetd_llr_minus(station->next, seq);
    bool replay = station->numbers && back && back <= UETD_LLR_HALF;
    if (station->numbers && !replay && oracle)
        UETD_REQUIRE(oracle, RULE_LLR_004, !back || continues || !seq,
                     "a new frame is numbered %#x, but %#x was next, unless the line or "
                     "the capture lost the frames between",
                     seq, station->next);
    station->after_last = uetd_llr_plus(seq, 1);
    if (!replay || !seq) /* a 0 may be a fresh start */
        station->next = station->after_last;
    station->numbers = true;
    return replay && seq;
}

bool uetd_link_watch_packet(struct uetd_link_watch *watch, uint64_t number,
                            struct uetd_bytes packet)
{
    struct uetd_link_frame frame = {0};
    struct uetd_link_header header;
    if (packet.captured < UETD_WORD_BYTES)
        return true;
    uetd_link_frame_decode(packet.data + UETD_WORD_BYTES, packet.captured - UETD_WORD_BYTES,
                           &frame);
    frame.preamble = uetd_preamble_decode(uetd_load(packet.data, UETD_WORD_BYTES));
    if (packet.captured < packet.original) {
        frame.broken = true;
        frame.fcs_error = 0;
    }
    bool preempted = !frame.preamble.eligible && !frame.preamble.has_delimiter;
    bool poisoned = frame.fcs_error == UETD_POISON_USUAL || frame.fcs_error == UETD_POISON_REVERSED;
    if (preempted || !uetd_link_header_decode(frame.bytes, frame.length, &header))
        return true;
    struct station *station = station_of(watch, header.source, !frame.fcs_error || poisoned);
    if (frame.fcs_error && !poisoned) { /* damaged on the line, and so perhaps is its preamble */
        if (station)
            station->numbers = false;
        return true;
    }
    struct uetd_link_oracle *oracle = oracle_of(watch, station, number);
    if (oracle) {
        uetd_judge_preamble(oracle, &frame.preamble);
        uetd_judge_fcs(oracle, &frame);
    }
    if (station && frame.preamble.eligible &&
        take_number(watch, station, oracle, frame.preamble.seq))
        return true;
    return take_frame(watch, number, &frame, &header) || poisoned;
}

void uetd_link_watch_finish(struct uetd_link_watch *watch)
{
    for (size_t i = 0; watch && i < watch->count; i++) {
        if (watch->stations[i].oracle)
            uetd_link_oracle_finish(watch->stations[i].oracle, watch->now);
        uetd_link_oracle_free(watch->stations[i].oracle);
    }
    if (watch && watch->assumes_rate && watch->ledger->occasions[RULE_PFC_012])
        uetd_ledger_note(watch->ledger,
                         "pause times assume 100 Gb/s; --link-rate gives the real rate");
    free(watch);
}
