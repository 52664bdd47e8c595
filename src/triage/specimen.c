#include "triage/specimen.h"

#include "mutate/stock.h"
#include "script/dialect.h"

#include <inttypes.h>

enum {
    PAD_BYTE = 0xa5
};

void uetd_specimen_read(const struct uetd_mutate_setup *setup, struct uetd_bytes input,
                        struct uetd_specimen *specimen)
{
    struct uetd_fuzz_sequence sequence;
    uetd_sequence_read(input, &sequence);
    specimen->count = sequence.count;
    specimen->is_sequence = sequence.count && sequence.frames[0].bytes != input.data;
    for (size_t i = 0; i < sequence.count; i++) {
        struct uetd_specimen_frame *frame = &specimen->frames[i];
        *frame = (struct uetd_specimen_frame){.pause = sequence.frames[i].pause,
                                              .frame.length = sequence.frames[i].length};
        memcpy(frame->frame.bytes, sequence.frames[i].bytes, frame->frame.length);
        uetd_open_frame_look(setup, &frame->frame);
    }
}

void uetd_specimen_open(const struct uetd_mutate_setup *setup, struct uetd_specimen_frame *frame)
{
    struct uetd_open_frame whole = frame->frame;
    uetd_open_frame_load(setup, &(struct uetd_timed_frame){0, whole.bytes, whole.length},
                         &frame->frame);
    frame->is_open = true;
    frame->padding = whole.length - frame->frame.length;
}

void uetd_specimen_close(const struct uetd_mutate_setup *setup,
                         const struct uetd_specimen_frame *frame, struct uetd_open_frame *out)
{
    *out = frame->frame;
    if (frame->is_open) {
        uetd_open_frame_close(setup, out);
        if (frame->bad_trailer && out->length)
            out->bytes[out->length - 1] ^= 1;
        size_t padding = UETD_MIN(frame->padding, sizeof out->bytes - out->length);
        memset(out->bytes + out->length, PAD_BYTE, padding);
        out->length += padding;
    }
    uetd_decode_whole(&setup->wire, out->bytes, out->length, &out->packet);
}

size_t uetd_specimen_write(const struct uetd_mutate_setup *setup,
                           const struct uetd_specimen *specimen, bool as_pcap,
                           uint8_t output[UETD_SEQUENCE_ROOM])
{
    struct uetd_open_frame *closed = calloc(specimen->count + 1, sizeof *closed);
    struct uetd_fuzz_sequence sequence = {.count = specimen->count};
    if (!closed)
        return 0;
    for (size_t i = 0; i < specimen->count; i++) {
        uetd_specimen_close(setup, &specimen->frames[i], &closed[i]);
        sequence.frames[i] =
            (struct uetd_timed_frame){specimen->frames[i].pause, closed[i].bytes, closed[i].length};
    }
    size_t length = closed->length;
    if (as_pcap)
        length = uetd_sequence_write(&sequence, output, UETD_SEQUENCE_ROOM);
    else
        memcpy(output, closed->bytes, length);
    free(closed);
    return length;
}

/* The headers' shapes weigh more than their values, and the first most, since a cut may follow. */
static unsigned likeness(const struct uetd_packet *a, const struct uetd_packet *b)
{
    unsigned points = 0;
    points += 8U * (a->headers[UETD_LAYER_SES].layout == b->headers[UETD_LAYER_SES].layout);
    points += 16U * (a->headers[UETD_LAYER_PDS].layout == b->headers[UETD_LAYER_PDS].layout ||
                     (uetd_packet_is_request(a) && uetd_packet_is_request(b)) ||
                     (uetd_packet_is_ack(a) && uetd_packet_is_ack(b)));
    points += 4U * (a->pds.type == UETD_PDS_CP ? a->pds.ctl_type == b->pds.ctl_type
                                               : a->ses.opcode == b->ses.opcode);
    points += 2U * (a->pds.next_hdr == b->pds.next_hdr);
    return points + (a->pds.type == b->pds.type);
}

void uetd_specimen_nearest(const struct uetd_mutate_setup *setup, const struct uetd_packet *packet,
                           struct uetd_open_frame *valid)
{
    struct uetd_packet best = {0};
    for (size_t i = 0; i < uetd_stock_count(); i++) {
        struct uetd_packet stock;
        uetd_stock_packet(&setup->sample, i, &stock);
        uetd_packet_plan(&stock);
        if (i == 0 || likeness(&stock, packet) > likeness(&best, packet))
            best = stock;
    }
    /* The stock has each header and opcode under only one of the types that may carry it. */
    if ((uetd_packet_is_request(packet) && uetd_packet_is_request(&best)) ||
        (uetd_packet_is_ack(packet) && uetd_packet_is_ack(&best)))
        best.pds.type = packet->pds.type;
    uetd_open_frame_encode(setup, best, valid);
}

bool uetd_specimen_differs(const struct uetd_field *field, const struct uetd_packet *packet,
                           const struct uetd_packet *valid)
{
    if (uetd_words_have("ip.length ip.checksum udp.length crc icv", field->name))
        return false;
    if (packet->ipv6 != valid->ipv6 && uetd_text_starts(field->name, "ip."))
        return false;
    return !uetd_wide_equal(uetd_field_get(field, packet), uetd_field_get(field, valid));
}

UETD_PRINTF(3, 4)
static void note(struct uetd_frame_differences *comparison, const char *name, const char *format,
                 ...)
{
    if (comparison->count == UETD_DIFFERENCE_LIMIT)
        return;
    struct uetd_frame_difference *difference = &comparison->items[comparison->count++];
    difference->name = name;
    UETD_FORMAT(difference->text, sizeof difference->text, format);
}

static const char *value_text(const struct uetd_field *field, const struct uetd_packet *packet,
                              char *buffer, size_t size)
{
    uint64_t value = uetd_field_get(field, packet).low;
    const char *name = uetd_name_of(field->kind, value);
    snprintf(buffer, size, "%#" PRIx64, value);
    return name ? name : buffer;
}

static void compare_fields(struct uetd_frame_differences *comparison,
                           const struct uetd_packet *packet, const struct uetd_packet *valid)
{
    struct uetd_field_walk walk = {0};
    for (const struct uetd_field *field; (field = uetd_field_next(packet, &walk));) {
        char own[32];
        char other[32];
        if (uetd_specimen_differs(field, packet, valid))
            note(comparison, field->name, "%s is %s, not %s", field->name,
                 value_text(field, packet, own, sizeof own),
                 value_text(field, valid, other, sizeof other));
    }
}

static void compare_envelope(struct uetd_frame_differences *comparison,
                             const struct uetd_open_frame *closed, const struct uetd_packet *valid)
{
    const struct uetd_packet *packet = &closed->packet;
    const struct uetd_header *ip = &packet->headers[UETD_LAYER_IP];
    const struct uetd_header *carrier = &packet->headers[UETD_LAYER_CARRIER];
    size_t end = (size_t)ip->offset + packet->ip_size;
    if (packet->ipv6 != valid->ipv6)
        note(comparison, "the IP version", "it is IPv%d", packet->ipv6 ? 6 : 4);
    if (packet->vlan_count != valid->vlan_count)
        note(comparison, "VLAN tags", "it has %u VLAN tags", packet->vlan_count);
    if (carrier->layout && carrier->offset != ip->offset + ip->length)
        note(comparison, "IP options", "it has IP options or extension headers");
    if (ip->layout && closed->length > end)
        note(comparison, "padding", "it has padding after the datagram, of length %zu",
             closed->length - end);
    if (ip->layout && closed->length < end)
        note(comparison, "its length", "the frame ends %zu bytes before the datagram does",
             end - closed->length);
    if (packet->crc_state > UETD_CRC_GOOD)
        note(comparison, "the CRC", "its CRC is wrong");
}

struct uetd_frame_differences uetd_specimen_compare(const struct uetd_mutate_setup *setup,
                                                    const struct uetd_specimen_frame *frame)
{
    struct uetd_frame_differences comparison = {0};
    struct uetd_open_frame closed;
    struct uetd_open_frame valid;
    struct uetd_error problem;
    uetd_specimen_close(setup, frame, &closed);
    const struct uetd_packet *packet = frame->is_open ? &frame->frame.packet : &closed.packet;
    if (packet->status == UETD_NOT_UET) {
        note(&comparison, "no UET", "it is no UET packet");
        return comparison;
    }
    uetd_specimen_nearest(setup, packet, &valid);
    if (packet->status == UETD_MALFORMED) {
        uetd_packet_problem(packet, &problem);
        const struct uetd_header *header = &packet->headers[packet->problem_layer];
        if (header->layout && !uetd_header_is_whole(header))
            uetd_text_append(problem.text, sizeof problem.text, ", after %u of %u bytes",
                             header->length, uetd_layouts[header->layout].size);
        note(&comparison, "its headers", "%.190s", problem.text);
    }
    compare_fields(&comparison, packet, &valid.packet);
    if (packet->status == UETD_DECODED && packet->payload_size != valid.packet.payload_size)
        note(&comparison, "bytes", "it has %" PRIu32 " bytes of payload, not %" PRIu32,
             packet->payload_size, valid.packet.payload_size);
    if (frame->bad_trailer && packet->protect == UETD_PROTECT_TSS)
        note(&comparison, "the ICV", "its ICV is wrong");
    compare_envelope(&comparison, &closed, &valid.packet);
    return comparison;
}
