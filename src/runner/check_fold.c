#include "runner/check_fold.h"

static uint32_t sum_of(const struct uetd_seen *seen)
{
    const struct uetd_packet *packet = &seen->packet;
    if (packet->crc_state == UETD_CRC_GOOD)
        return packet->crc;
    size_t ip = packet->headers[UETD_LAYER_IP].offset;
    size_t carrier = packet->headers[UETD_LAYER_CARRIER].offset - ip;
    size_t end = UETD_MIN(seen->inner.bytes.captured - ip, packet->ip_size);
    return uetd_crc_trailer(seen->inner.bytes.data + ip, packet->ipv6, !packet->native, carrier,
                            end);
}

/* A switch's marks are evidence, so a packet before and after marking counts as two. */
static uint64_t print_of(const struct uetd_seen *seen)
{
    const struct uetd_packet *packet = &seen->packet;
    uint64_t marks = (uint64_t)packet->ip.id << 8 | (uint64_t)packet->ip.dscp << 2 | packet->ip.ecn;
    uint32_t sequence = packet->pds.psn ^ packet->pds.cack_psn ^ packet->pds.pkt_id;
    return ((uint64_t)sequence * UINT64_C(0x9e3779b1) ^ marks) << 32 | sum_of(seen);
}

/* An endpoint may send these twice, byte for byte. They have only as many copies as others do. */
static bool may_be_sent_again(const struct uetd_packet *packet)
{
    return packet->pds.flags.retx || uetd_packet_is_nack(packet) ||
           packet->pds.type == UETD_PDS_CP || packet->pds.type == UETD_PDS_UUD_REQ;
}

bool uetd_fold_is_copy(struct uetd_fold *fold, const struct uetd_seen *seen)
{
    if (!fold->window)
        return false;
    uint64_t print = print_of(seen);
    uetd_time time = seen->frame.time;
    size_t index = print % UETD_FOLD_SLOTS;
    uint8_t hint = (uint8_t)(print / UETD_FOLD_SLOTS);
    struct uetd_fold_slot *slot = &fold->slots[index];
    if (fold->hints[index] == hint && slot->print == print &&
        UETD_MAX(time, slot->time) - UETD_MIN(time, slot->time) < fold->window &&
        (!may_be_sent_again(&seen->packet) || slot->copies < fold->most_copies)) {
        slot->copies++;
        fold->most_copies = UETD_MAX(fold->most_copies, slot->copies);
        fold->copies++;
        return true;
    }
    fold->hints[index] = hint;
    *slot = (struct uetd_fold_slot){.print = print, .time = time};
    return false;
}
