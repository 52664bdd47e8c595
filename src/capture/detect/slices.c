#include "capture/detect/slices.h"

#include "codec/fit.h"

enum {
    TAGS = 8, /* by which frames that were cut alike may differ, since a NIC strips VLAN tags */
    ROUND_SIZE = 32,
};

static size_t size_of(const struct uetd_seen *seen)
{
    return UETD_MAX(seen->inner.bytes.original, seen->inner.bytes.captured);
}

void uetd_slices_measure(struct uetd_slices *slices, const struct uetd_seen *seen)
{
    size_t *largest = &slices->interfaces[seen->frame.interface % UETD_SLICED_INTERFACES].largest;
    *largest = UETD_MAX(*largest, size_of(seen));
}

void uetd_seen_take_as_snapped(struct uetd_seen *seen, const struct uetd_wire *wire)
{
    struct uetd_bytes *bytes = &seen->inner.bytes;
    /* The FCS of the shortened frame is no part of the packet. */
    size_t fcs_size = UETD_MIN((size_t)seen->frame.fcs_size, size_of(seen));
    bytes->captured = UETD_MIN(bytes->captured, size_of(seen) - fcs_size);
    bytes->original = seen->packet.headers[UETD_LAYER_IP].offset + (size_t)seen->packet.ip_size;
    uetd_decode_inner(wire, &seen->inner, &seen->packet);
    seen->is_uet = uetd_packet_is_uet(&seen->packet);
}

/* By how much a sender errs that counts a trailer or a header which is not there. */
static bool is_usual_slip(size_t bytes)
{
    return bytes == 4 || bytes == 8 || bytes == 14 || bytes == 18 || bytes == 20 || bytes == 40;
}

/* Whether the lengths inside the packet side with the IP length, and not with the frame. */
static bool was_cut(const struct uetd_wire *wire, const struct uetd_seen *seen)
{
    struct uetd_seen longer = *seen;
    struct uetd_packet *packet = &longer.packet;
    uetd_seen_take_as_snapped(&longer, wire);
    size_t missing = size_of(&longer) - size_of(seen);
    size_t carried = size_of(&longer) - packet->headers[UETD_LAYER_CARRIER].offset;
    if (!packet->native && packet->udp.length != carried)
        return false;
    bool may_be_slip = is_usual_slip(missing) && size_of(seen) % ROUND_SIZE;
    enum uetd_fit fit = uetd_fit(*wire, &longer.inner, packet);
    if (fit == UETD_FIT_TRAILER && missing == UETD_CRC_SIZE)
        return !may_be_slip;
    if (uetd_fit_is_whole(fit) || packet->status == UETD_CUT)
        return true;
    packet->payload_size = packet->payload_captured;
    return !may_be_slip && !uetd_fit_is_whole(uetd_fit_lengths(packet));
}

size_t uetd_slices_mend(struct uetd_slices *slices, const struct uetd_wire *wire,
                        struct uetd_seen *seen)
{
    struct uetd_slicing *slicing =
        &slices->interfaces[seen->frame.interface % UETD_SLICED_INTERFACES];
    size_t size = size_of(seen);
    if (size + TAGS < slicing->largest || seen->packet.trimmed)
        return 0;
    if (size > slicing->cut_at + TAGS) {
        if (!was_cut(wire, seen))
            return 0;
        slicing->cut_at = size;
    }
    uetd_seen_take_as_snapped(seen, wire);
    return slicing->cut_at;
}
