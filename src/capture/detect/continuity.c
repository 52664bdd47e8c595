#include "capture/detect/continuity.h"

#include "base/random.h"
#include "base/serial.h"

/* No file of its own is likely to begin sooner, and no timer for a resend to run longer. */
#define SHORT_PAUSE UETD_SECOND

enum {
    NEXT_PSNS = 256,    /* how far a request may be ahead of the last one that was seen */
    SAME_PDC = 1 << 16, /* PSNs further apart belong to different PDCs */
};

enum likeness {
    UNRELATED,
    FOLLOWS,
    CONFLICTS,
};

static uint64_t flow_of(struct uetd_wide from, struct uetd_wide to, uint16_t id)
{
    return uetd_mix(uetd_mix(from.high ^ uetd_mix(to.high)) + from.low) + (to.low << 16) + id;
}

/* False if the packet tells nothing of a flow. */
static bool mark_of(const struct uetd_seen *seen, struct uetd_flow_mark *mark)
{
    const struct uetd_packet *packet = &seen->packet;
    const struct uetd_pds *pds = &packet->pds;
    const struct uetd_ip *ip = &packet->ip;
    if (uetd_packet_is_request(packet))
        *mark = (struct uetd_flow_mark){
            flow_of(ip->src, ip->dst, pds->spdcid), pds->psn, uetd_packet_clear_psn(packet),
            uetd_packet_is_rod(packet) ? UETD_PDS_ROD_REQ : UETD_PDS_RUD_REQ};
    else if (uetd_packet_is_ack(packet))
        *mark = (struct uetd_flow_mark){flow_of(ip->dst, ip->src, pds->dpdcid),
                                        uetd_packet_ack_psn(packet), pds->cack_psn, UETD_PDS_ACK};
    else if (pds->type == UETD_PDS_RUDI_REQ) /* an id is settled once it has been used */
        *mark = (struct uetd_flow_mark){flow_of(ip->src, ip->dst, 0), pds->pkt_id, pds->pkt_id,
                                        UETD_PDS_RUDI_REQ};
    else
        return false;
    return true;
}

void uetd_continuity_add(struct uetd_continuity *recording, const struct uetd_seen *seen)
{
    uetd_time time = seen->frame.time;
    struct uetd_flow_mark *mark = &recording->marks[recording->count % UETD_CONTINUITY_MARKS];
    if (recording->has_frames && time > recording->end)
        recording->longest_pause = UETD_MAX(recording->longest_pause, time - recording->end);
    recording->has_frames = true;
    recording->end = time;
    if (!mark_of(seen, mark))
        return;
    recording->count++;
    recording->has_requests |= mark->type != UETD_PDS_ACK;
}

static enum likeness compare(const struct uetd_flow_mark *old, const struct uetd_flow_mark *next,
                             bool retx, uetd_time pause)
{
    int32_t ahead = uetd_psn_distance(next->psn, old->psn);
    if (old->flow != next->flow || ahead >= SAME_PDC || ahead <= -SAME_PDC)
        return UNRELATED;
    if (old->type != next->type && old->type != UETD_PDS_ACK)
        return CONFLICTS;
    bool used = !uetd_psn_after(next->psn, old->settled) || (!ahead && pause > SHORT_PAUSE);
    if (used && !retx)
        return CONFLICTS;
    return ahead <= NEXT_PSNS && ahead >= -NEXT_PSNS ? FOLLOWS : UNRELATED;
}

/* What the requests at the start of a file have to do with the recording. */
struct kinship {
    bool has_requests;
    bool reopens; /* the first one opens a PDC anew that the recording has */
    enum likeness worst;
};

static struct kinship compare_requests(const struct uetd_continuity *recording,
                                       const struct uetd_batch *first, uetd_time pause)
{
    struct kinship kinship = {0};
    for (size_t i = 0; i < first->frames.count && kinship.worst != CONFLICTS; i++) {
        const struct uetd_pds *pds = &first->frames.items[i].packet.pds;
        struct uetd_flow_mark next;
        if (!mark_of(&first->frames.items[i], &next) || next.type == UETD_PDS_ACK)
            continue;
        for (size_t k = 0; k < UETD_MIN(recording->count, UETD_CONTINUITY_MARKS); k++) {
            enum likeness likeness = compare(&recording->marks[k], &next, pds->flags.retx, pause);
            kinship.worst = UETD_MAX(kinship.worst, likeness);
        }
        kinship.reopens = !kinship.has_requests && pds->flags.syn && kinship.worst == CONFLICTS;
        kinship.has_requests = true;
    }
    return kinship;
}

const char *uetd_continuity_break(const struct uetd_continuity *recording,
                                  const struct uetd_batch *first, uetd_time skew)
{
    uetd_time start = first->frames.items[0].frame.time;
    if (start < recording->end && (start <= recording->file_start || recording->end - start > skew))
        return "starts before the previous file ends";
    uetd_time pause = start - UETD_MIN(start, recording->end);
    struct kinship kinship = compare_requests(recording, first, pause);
    bool adjoins = start >= recording->end && pause <= UETD_MAX(skew, UETD_MS);
    if (kinship.worst == FOLLOWS || (adjoins && !kinship.reopens))
        return NULL;
    if (kinship.has_requests && recording->has_requests)
        return "does not go on with the PDCs of the previous file";
    if (pause > UETD_MAX(SHORT_PAUSE, recording->longest_pause))
        return "starts long after the previous file ends";
    return NULL;
}
