/* The numbers that must never come round again: the TSC, the epoch, and a secured PDC's PSN. */
#include "oracle/endpoint/tss/checks.h"

#include "base/random.h"
#include "base/serial.h"

#include <inttypes.h>

enum {
    EARLY = 32,   /* an epoch's first counters are kept for good: a restart comes back to them */
    RECENT = 256, /* the others, until their place is needed */
    PSN_CONTINUITY = 1 << 16,
};

#define REORDERING UETD_SECOND

struct use {
    uint64_t tsc;
    uint64_t icv;   /* half of it tells two packets apart */
    uint64_t frame; /* 0: free */
};

struct tss_sender {
    struct use uses[UETD_ASSOCIATIONS][EARLY + RECENT];
    struct {
        uint64_t frame;
        uetd_time since;
        uint16_t number;
    } epochs[UETD_ASSOCIATIONS];
    uint8_t an;
};

struct pdc {
    bool known;
    uint32_t start_psn, last_psn;
};

static uint64_t fold(struct uetd_wide address)
{
    return uetd_mix(uetd_mix(address.high) ^ address.low);
}

/* A server has a key for each client, and without keys any sender could be one. */
static struct uetd_wide sender_key(const struct sighting *seen, bool reversed)
{
    const struct uetd_packet *packet = seen->packet;
    bool one_key = seen->authentic && seen->domain->mode != UETD_TSS_CLIENT_SERVER;
    uint64_t from = fold(reversed ? packet->ip.dst : packet->ip.src);
    uint64_t to = one_key ? 0 : fold(reversed ? packet->ip.src : packet->ip.dst);
    return (struct uetd_wide){from, to ^ ((uint64_t)packet->tss.sdi << 32 | packet->tss.ssi)};
}

static struct use *place_of(struct tss_sender *sender, const struct uetd_tss *tss)
{
    uint64_t counter = uetd_tsc_counter(tss->tsc);
    return &sender->uses[tss->an][counter < EARLY ? counter : EARLY + counter % RECENT];
}

/* TSS-013. In a capture, the same bytes twice may be the network's doing. */
static void check_reuse(const struct sighting *seen, struct tss_sender *sender)
{
    const struct uetd_packet *packet = seen->packet;
    struct use *use = place_of(sender, &packet->tss);
    bool repeated = use->frame && use->tsc == packet->tss.tsc;
    bool copy = repeated && use->icv == packet->icv.low;
    UETD_REQUIRE_AS(seen->oracle, RULE_TSS_013,
                    uetd_breach_if(!copy && (seen->authentic || seen->live)),
                    !repeated || (copy && !seen->live),
                    "epoch %u, counter %" PRIu64 " was used in frame %" PRIu64 ", %s",
                    uetd_tsc_epoch(use->tsc), uetd_tsc_counter(use->tsc), use->frame,
                    copy ? "of which this is a copy" : "for other bytes: the IV repeats");
    *use = (struct use){packet->tss.tsc, packet->icv.low, seen->frame};
}

/* The specification's remedy for this is not known, so it is no finding. */
static void note_shared_iv(const struct sighting *seen)
{
    const struct uetd_packet *packet = seen->packet;
    if (seen->domain->mode != UETD_TSS_CLIENT_SERVER || !(packet->tss.sp || packet->ipv6))
        return;
    struct tss_sender *other = uetd_table_get(&seen->oracle->senders, sender_key(seen, true));
    const struct use *use = other ? place_of(other, &packet->tss) : NULL;
    if (use && use->frame && use->tsc == packet->tss.tsc)
        uetd_ledger_note(seen->oracle->ledger,
                         "client and server use the same IV under the same key, as their counters "
                         "meet; that breaks AES-GCM, though no known rule forbids it");
}

/* TSS-031. */
static void check_epoch(const struct sighting *seen, struct tss_sender *sender)
{
    uint16_t epoch = uetd_tsc_epoch(seen->packet->tss.tsc);
    __typeof__(*sender->epochs) *newest = &sender->epochs[seen->packet->tss.an];
    int32_t rise = uetd_serial_distance(epoch, newest->number, 16);
    if (!newest->frame || rise > 0) {
        newest->frame = seen->frame;
        newest->since = seen->time;
        newest->number = epoch;
    } else if (seen->time >= newest->since + REORDERING) {
        UETD_REQUIRE_AS(seen->oracle, RULE_TSS_031, uetd_breach_if(seen->live), rise == 0,
                        "the epoch is %u, but was %u in frame %" PRIu64, epoch, newest->number,
                        newest->frame);
    }
}

void uetd_tss_check_counter(const struct sighting *seen)
{
    const struct uetd_packet *packet = seen->packet;
    if (packet->trimmed || packet->snapped || packet->icv_state == UETD_ICV_BAD)
        return;
    struct tss_sender *sender =
        uetd_tss_item(seen, &seen->oracle->senders, sender_key(seen, false), sizeof *sender);
    if (!sender)
        return;
    /* An AN that comes back may have a new key, unless the ICV shows that it has not. */
    if (!seen->authentic && packet->tss.an != sender->an)
        *sender = (struct tss_sender){.an = packet->tss.an};
    check_reuse(seen, sender);
    if (!seen->authentic)
        return;
    note_shared_iv(seen);
    check_epoch(seen, sender);
    uint64_t limit = seen->domain->counter_limit, counter = uetd_tsc_counter(packet->tss.tsc);
    if (limit)
        UETD_REQUIRE(seen->oracle, RULE_TSS_014, counter <= limit,
                     "the counter is %" PRIu64 ", past the limit of %" PRIu64, counter, limit);
    if (limit && counter == limit)
        UETD_REPORT_AS(seen->oracle, RULE_TSS_014, UETD_BREACH_UNPROVEN,
                       "the counter is %" PRIu64 ", the limit, at which a receiver drops it",
                       counter);
}

/* PDS-030: a message that is open at the limit may finish, but no other may start. */
void uetd_tss_check_psn_range(const struct sighting *seen)
{
    const struct uetd_packet *packet = seen->packet;
    uint32_t limit = seen->domain->psn_range_limit;
    if (!limit || !seen->authentic || !uetd_packet_is_request(packet) ||
        !uetd_packet_has_ses_request(packet))
        return;
    struct uetd_wide key = {fold(packet->ip.src), fold(packet->ip.dst) ^ packet->pds.spdcid};
    struct pdc *pdc = uetd_tss_item(seen, &seen->oracle->pdcs, key, sizeof *pdc);
    if (!pdc)
        return;
    int32_t step = uetd_psn_distance(packet->pds.psn, pdc->last_psn);
    if (packet->pds.flags.syn)
        *pdc = (struct pdc){.known = true, .start_psn = uetd_packet_start_psn(packet)};
    else if (step > PSN_CONTINUITY || step < -PSN_CONTINUITY)
        pdc->known = false;
    pdc->last_psn = packet->pds.psn;
    uint32_t used = packet->pds.psn - pdc->start_psn;
    if (pdc->known && used + 1 >= limit)
        UETD_REQUIRE(seen->oracle, RULE_PDS_030, used <= limit || !packet->ses.som,
                     "PDC %#x starts a message %u PSNs after its Start_PSN", packet->pds.spdcid,
                     used);
}
