/* The ways to change one packet. */
#include "codec/member.h"
#include "mutate/mutate.h"
#include "mutate/stock.h"

enum {
    IPV6_NEXT_HEADER = 6, /* its offset */
    IPV4_NO_OPERATION = 1,
    IPV6_DESTINATION = 60,
    INSERTED_SIZE = 8,
    NEAR_MISS = 4,
    GROWTH = 64, /* that the engine's mutator may cause */
};

static bool has_envelope(const struct uetd_mutator *mutator)
{
    return mutator->setup.layer <= UETD_FUZZ_IP;
}

static uint64_t below(struct uetd_mutator *mutator, uint64_t limit)
{
    return uetd_random_below(&mutator->random, limit);
}

/* Mostly one of UET's own: the headers before them are older, and better tried. */
static const struct uetd_field *
pick_field(struct uetd_mutator *mutator, bool (*wanted)(const struct uetd_field *), unsigned *layer)
{
    static const unsigned entries[] = {UETD_LAYER_ETH, UETD_LAYER_IP, UETD_LAYER_PDS,
                                       UETD_LAYER_SES};
    unsigned first = entries[mutator->setup.layer];
    if (has_envelope(mutator) && below(mutator, 4))
        first = UETD_LAYER_TSS;
    return uetd_mutate_field(&mutator->random, &mutator->frame.packet, first, UETD_LAYER_OPERANDS,
                             wanted, layer);
}

static void store(struct uetd_open_frame *frame, unsigned layer, const struct uetd_field *field,
                  uint64_t value)
{
    /* A wide field gets all ones or all zeros on top. */
    uetd_store_wide(frame->bytes + frame->packet.headers[layer].offset, field->offset, field->width,
                    (struct uetd_wide){value >> 63 ? UINT64_MAX : 0, value});
}

static uint64_t engine_value(struct uetd_mutator *mutator, const struct uetd_field *field,
                             uint64_t value)
{
    uint8_t bytes[sizeof value];
    size_t size = UETD_MIN((field->width + 7U) / 8, sizeof bytes);
    uetd_store(bytes, size, value);
    mutator->engine(bytes, size, size);
    return uetd_load(bytes, size);
}

static void change_field(struct uetd_mutator *mutator)
{
    unsigned layer;
    const struct uetd_field *field = pick_field(mutator, NULL, &layer);
    if (!field)
        return;
    uint64_t value = uetd_field_get(field, &mutator->frame.packet).low;
    if (mutator->engine && field->width >= 8 && !below(mutator, 4))
        value = engine_value(mutator, field, value);
    else
        value = uetd_mutate_value(&mutator->random, field, value);
    store(&mutator->frame, layer, field, value);
}

/* Numbers tie packets together, so a field takes one of its own width from another packet. */
static void borrow_value(struct uetd_mutator *mutator)
{
    unsigned layer;
    const struct uetd_field *field = pick_field(mutator, NULL, &layer);
    const struct uetd_packet *donor = &mutator->donor.packet;
    const struct uetd_field *lent = field ? uetd_field_in(field, donor) : NULL;
    if (field && (!lent || !below(mutator, 4))) {
        struct uetd_field_walk walk = {.layer = UETD_LAYER_PDS};
        uint64_t seen = 0;
        for (const struct uetd_field *other; (other = uetd_field_next(donor, &walk));)
            if (other->width == field->width && !below(mutator, ++seen))
                lent = other;
    }
    if (lent)
        store(&mutator->frame, layer, field, uetd_field_get(lent, donor).low);
}

static bool is_enumeration(const struct uetd_field *field)
{
    return field->kind > UETD_KIND_ECN;
}

/* Another type or opcode, with the headers that this calls for. */
static void reshape(struct uetd_mutator *mutator)
{
    struct uetd_packet packet = mutator->frame.packet;
    unsigned layer;
    const struct uetd_field *field = uetd_mutate_field(&mutator->random, &packet, UETD_LAYER_PDS,
                                                       UETD_LAYER_OPERANDS, is_enumeration, &layer);
    if (!field)
        return;
    uetd_field_set(field, &packet,
                   (struct uetd_wide){0, uetd_mutate_assigned(&mutator->random, field)});
    uetd_open_frame_encode(&mutator->setup, packet, &mutator->frame);
}

/* The same content under a PDS header of another size: with CC state or without, and so on. */
static void change_variety(struct uetd_mutator *mutator)
{
    static const uint8_t requests[] = {UETD_PDS_RUD_REQ, UETD_PDS_ROD_REQ, UETD_PDS_RUD_CC_REQ,
                                       UETD_PDS_ROD_CC_REQ};
    static const uint8_t acks[] = {UETD_PDS_ACK, UETD_PDS_ACK_CC, UETD_PDS_ACK_CCX};
    struct uetd_packet packet = mutator->frame.packet;
    if (packet.status != UETD_DECODED)
        return;
    packet.pds.type = uetd_packet_is_ack(&packet) ? UETD_PICK(&mutator->random, acks)
                                                  : UETD_PICK(&mutator->random, requests);
    uetd_open_frame_encode(&mutator->setup, packet, &mutator->frame);
}

static void resize_payload(struct uetd_mutator *mutator)
{
    static const uint32_t sizes[] = {0,  0,  1,  2,  4,   8,    8,    16,
                                     16, 32, 64, 64, 256, 1024, 1024, 4096};
    struct uetd_packet packet = mutator->frame.packet;
    if (packet.status != UETD_DECODED)
        return;
    uint32_t size = below(mutator, 4) ? UETD_PICK(&mutator->random, sizes) : packet.payload_size;
    packet.payload_size = size + (below(mutator, 3) ? 0 : (uint32_t)below(mutator, 3) - (size > 0));
    packet.snapped = true; /* so the encoder adds zeros */
    if (below(mutator, 4))
        uetd_stock_state_size(&packet);
    uetd_open_frame_encode(&mutator->setup, packet, &mutator->frame);
}

/* The span of one header after the carrier's; false if there is none. */
static bool pick_header(struct uetd_mutator *mutator, const struct uetd_open_frame *frame,
                        struct uetd_header *header)
{
    static const unsigned layers[] = {UETD_LAYER_TSS,     UETD_LAYER_PDS,       UETD_LAYER_PDS,
                                      UETD_LAYER_SES,     UETD_LAYER_EXTENSION, UETD_LAYER_SES,
                                      UETD_LAYER_OPERANDS};
    *header = frame->packet.headers[UETD_PICK(&mutator->random, layers)];
    if (!header->length)
        *header = frame->packet.headers[UETD_LAYER_SES];
    if (!header->length)
        *header = frame->packet.headers[UETD_LAYER_PDS];
    return header->length != 0;
}

/* Ends the packet in or at the end of a header, with the trailer after that. */
static void cut(struct uetd_mutator *mutator)
{
    struct uetd_header header;
    size_t start;
    size_t end;
    if (!pick_header(mutator, &mutator->frame, &header) ||
        !uetd_open_frame_body(&mutator->frame, &start, &end))
        return;
    /* A size check that is wrong is mostly wrong by little. */
    size_t most = below(mutator, 2) ? header.length : UETD_MIN(header.length, NEAR_MISS);
    size_t kept = header.offset + header.length - below(mutator, most + 1);
    if (kept <= end)
        uetd_open_frame_replace(&mutator->frame, kept, end - kept, NULL, 0);
}

/* A header of the donor's replaces one of the packet's, or goes before it; or that one goes. */
static void splice_header(struct uetd_mutator *mutator)
{
    struct uetd_header own;
    struct uetd_header lent;
    if (!pick_header(mutator, &mutator->frame, &own) ||
        !pick_header(mutator, &mutator->donor, &lent))
        return;
    unsigned way = (unsigned)below(mutator, 4);
    uetd_open_frame_replace(&mutator->frame, own.offset, way == 0 ? 0 : own.length,
                            mutator->donor.bytes + lent.offset, way == 1 ? 0 : lent.length);
}

static void swap_headers(struct uetd_mutator *mutator)
{
    struct uetd_header first;
    struct uetd_header second;
    if (!pick_header(mutator, &mutator->frame, &first) ||
        !pick_header(mutator, &mutator->frame, &second) || first.offset >= second.offset)
        return;
    uint8_t moved[UINT8_MAX];
    memcpy(moved, mutator->frame.bytes + second.offset, second.length);
    uetd_open_frame_replace(&mutator->frame, second.offset, second.length, NULL, 0);
    uetd_open_frame_replace(&mutator->frame, first.offset, 0, moved, second.length);
}

/* The donor's message, on this packet's PDC and PSN. */
static void splice_message(struct uetd_mutator *mutator)
{
    struct uetd_packet packet = mutator->frame.packet;
    const struct uetd_packet *donor = &mutator->donor.packet;
    if (packet.status != UETD_DECODED || donor->status != UETD_DECODED)
        return;
    packet.pds.next_hdr = donor->pds.next_hdr;
    packet.ses = donor->ses;
    packet.payload = donor->payload;
    packet.payload_size = donor->payload_size;
    uetd_open_frame_encode(&mutator->setup, packet, &mutator->frame);
}

static void change_bytes(struct uetd_mutator *mutator)
{
    struct uetd_open_frame *frame = &mutator->frame;
    size_t start;
    size_t end;
    if (!uetd_open_frame_body(frame, &start, &end) || start == end)
        return;
    uint8_t body[UETD_MAX_FRAME + GROWTH];
    size_t length = end - start;
    memcpy(body, frame->bytes + start, length);
    if (mutator->engine) {
        length = mutator->engine(body, length, length + GROWTH);
    } else {
        size_t offset = below(mutator, length);
        uetd_random_fill(&mutator->random, body + offset, UETD_MIN(length - offset, sizeof end));
    }
    uetd_open_frame_replace(frame, start, end - start, body, length);
}

static void add_ip_option(struct uetd_open_frame *frame)
{
    const struct uetd_packet *packet = &frame->packet;
    const struct uetd_header *ip = &packet->headers[UETD_LAYER_IP];
    uint8_t added[INSERTED_SIZE] = {packet->ip.protocol};
    if (packet->ipv6) {
        frame->bytes[ip->offset + IPV6_NEXT_HEADER] = IPV6_DESTINATION;
    } else {
        memset(added, IPV4_NO_OPERATION, sizeof added);
        uetd_store_bits(frame->bytes + ip->offset, 4, 4, packet->ip.ihl + sizeof added / 4);
    }
    uetd_open_frame_replace(frame, (size_t)ip->offset + ip->length, 0, added, sizeof added);
}

static void change_envelope(struct uetd_mutator *mutator)
{
    struct uetd_packet packet = mutator->frame.packet;
    const struct uetd_wire *wire = &mutator->setup.wire;
    if (!has_envelope(mutator) || packet.status != UETD_DECODED)
        return;
    switch (below(mutator, 6)) {
    case 0:
        add_ip_option(&mutator->frame);
        return;
    case 1:
        packet.vlan_count = (uint8_t)below(mutator, 3);
        break;
    case 2:
        packet.ipv6 = !packet.ipv6;
        packet.ip.version = packet.ipv6 ? 6 : 4;
        break;
    case 3:
        packet.native = wire->ip_protocol && (!packet.native || !wire->udp_port);
        packet.udp.dport = wire->udp_port;
        break;
    case 4:
        packet.ip.ecn = UETD_ECN_CE;
        break;
    default:
        if (wire->trimmed_dscps)
            packet.ip.dscp = (uint8_t)__builtin_ctzll(wire->trimmed_dscps);
    }
    packet.ip.protocol = packet.native ? wire->ip_protocol : UETD_PROTOCOL_UDP;
    uetd_open_frame_encode(&mutator->setup, packet, &mutator->frame);
}

static bool is_extent(const struct uetd_field *field)
{
    return uetd_field_is_length(field) || strcmp(field->name, "ses.buffer_offset") == 0;
}

/* Comes last, since the IP and UDP lengths are made true after every other change. */
static void lie_about_length(struct uetd_mutator *mutator)
{
    unsigned layer;
    const struct uetd_field *field = pick_field(mutator, is_extent, &layer);
    if (field)
        store(&mutator->frame, layer, field,
              uetd_mutate_value(&mutator->random, field,
                                uetd_field_get(field, &mutator->frame.packet).low));
}

/* What a cable or a MAC does after the sender is done: pads, cuts, corrupts. */
static void spoil(struct uetd_mutator *mutator)
{
    struct uetd_open_frame *frame = &mutator->frame;
    size_t place = frame->length - 1 - below(mutator, below(mutator, 2) ? frame->length : 1);
    switch (below(mutator, 4)) {
    case 0:
        frame->bytes[place] ^= (uint8_t)(1U << below(mutator, 8));
        break;
    case 1:
        frame->length = place + (place == 0);
        break;
    default:
        uetd_open_frame_replace(frame, frame->length, 0, NULL,
                                frame->length < UETD_MIN_FRAME ? UETD_MIN_FRAME - frame->length
                                                               : 1 + below(mutator, INSERTED_SIZE));
    }
}

void uetd_mutate_frame(struct uetd_mutator *mutator, unsigned changes)
{
    static void (*const ways[])(struct uetd_mutator *) = {
        change_field,   change_field,  change_field,   change_field,
        change_field,   change_field,  change_field,   change_field,
        borrow_value,   borrow_value,  reshape,        reshape,
        reshape,        cut,           resize_payload, swap_headers,
        splice_message, splice_header, change_bytes,   change_envelope,
        change_variety, cut,
    };
    /* The engines favour short inputs, so a corpus drifts towards requests that carry nothing. */
    const struct uetd_packet *packet = &mutator->frame.packet;
    if (changes && uetd_packet_has_ses_request(packet) && !packet->payload_size &&
        !below(mutator, 4))
        resize_payload(mutator);
    for (unsigned i = 0; i < changes; i++) {
        UETD_PICK(&mutator->random, ways)(mutator);
        uetd_open_frame_measure(&mutator->setup, &mutator->frame);
    }
    if (changes && !below(mutator, 10))
        lie_about_length(mutator);
    uetd_open_frame_close(&mutator->setup, &mutator->frame);
    if (changes && has_envelope(mutator) && mutator->frame.length && !below(mutator, 24))
        spoil(mutator);
}
