#include "check/fold.h"

#include "codec/envelope.h"

/* Of a packet that brings no good CRC of its own. */
static uint32_t sum_of(const struct uetd_seen *seen)
{
    const struct uetd_packet *packet = &seen->packet;
    size_t ip = packet->headers[UETD_LAYER_IP].offset;
    return uetd_packet_crc(packet, seen->inner.bytes.data,
                           UETD_MIN(seen->inner.bytes.captured, ip + packet->ip_size));
}

/* A switch's marks are evidence, so a packet before and after marking counts as two. */
static uint64_t print_of(const struct uetd_seen *seen)
{
    const struct uetd_packet *packet = &seen->packet;
    uint64_t marks = (uint64_t)packet->ip.id << 8 | (uint64_t)packet->ip.dscp << 2 | packet->ip.ecn;
    uint32_t sequence = packet->pds.psn ^ packet->pds.cack_psn ^ packet->pds.pkt_id;
    uint32_t sum = packet->crc_state == UETD_CRC_GOOD ? packet->crc : sum_of(seen);
    return ((uint64_t)sequence * UINT64_C(0x9e3779b1) ^ marks) << 32 | sum;
}

/* An endpoint may send these twice, byte for byte. They have only as many copies as others do. */
static bool may_be_sent_again(const struct uetd_packet *packet)
{
    return packet->pds.flags.retx || uetd_packet_is_nack(packet) ||
           packet->pds.type == UETD_PDS_CP || packet->pds.type == UETD_PDS_UUD_REQ;
}

/* The same bytes have come before: as a copy, or did the endpoint send them again? */
static bool is_copy(struct uetd_fold *fold, struct uetd_fold_slot *slot,
                    const struct uetd_seen *seen)
{
    uetd_time time = seen->frame.time;
    bool repeatable = may_be_sent_again(&seen->packet);
    if (UETD_MAX(time, slot->time) - UETD_MIN(time, slot->time) >= fold->window)
        slot->originals = slot->copies = 0;
    if (repeatable ? slot->copies >= slot->originals * fold->most_copies : !slot->originals) {
        slot->originals++;
        slot->time = time;
        return false;
    }
    slot->copies++;
    if (!repeatable)
        fold->most_copies = UETD_MAX(fold->most_copies, slot->copies);
    fold->copies++;
    return true;
}

bool uetd_fold_is_copy(struct uetd_fold *fold, const struct uetd_seen *seen)
{
    if (!fold->window)
        return false;
    uint64_t print = print_of(seen);
    size_t bucket = print % UETD_FOLD_BUCKETS;
    for (size_t way = 0; way < UETD_FOLD_WAYS; way++)
        if (fold->prints[bucket][way] == print)
            return is_copy(fold, &fold->slots[bucket][way], seen);
    size_t way = fold->turns[bucket]++ % UETD_FOLD_WAYS;
    fold->prints[bucket][way] = print;
    fold->slots[bucket][way] = (struct uetd_fold_slot){.time = seen->frame.time, .originals = 1};
    return false;
}
