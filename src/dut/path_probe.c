#include "dut/path_probe.h"

#include "base/array.h"
#include "base/cursor.h"
#include "codec/link/lldp.h"

static const char mark[] = "uetdrill-path";

enum {
    MARK_SIZE = sizeof mark - 1,
    PROBE_SIZE = MARK_SIZE + 14, /* without its filling */
    MAC_SIZE = 6,
    IPV4_CHECKSUM = 10,
    STALE_BYTES = 1024,
    PAD_BYTES = 8,
    WRONG_CHECKSUM = 0xbad,
    TLV_CHASSIS = 1,
    TLV_PORT = 2,
    TLV_TTL = 3,
    TLV_LENGTH_BITS = 9,
    LOCALLY_ASSIGNED = 7,
};

static uint8_t *put(uint8_t *next, size_t count, uint64_t value)
{
    uetd_store(next, count, value);
    return next + count;
}

static uint8_t *put_start(uint8_t *next, enum uetd_probe_verb verb, uint64_t visit)
{
    next = put(mempcpy(next, mark, MARK_SIZE), 1, UETD_PROBE_VERSION);
    return put(put(next, 1, verb), 8, visit);
}

static uint8_t filling(size_t offset)
{
    return (uint8_t)(offset % 251);
}

static uint8_t *put_probe(uint8_t *next, uint64_t visit, unsigned number, size_t size)
{
    next = put(put(put_start(next, UETD_PROBE_ITSELF, visit), 2, number), 2, size - PROBE_SIZE);
    for (size_t i = 0; i < size - PROBE_SIZE; i++)
        *next++ = filling(i);
    return next;
}

/* Returns the size of its headers from IP on. */
static size_t start_packet(const struct uetd_probe_route *route, struct uetd_packet *packet)
{
    uetd_device_envelope(route->device, &route->from, &route->to, packet);
    packet->protect = UETD_PROTECT_NONE;
    packet->pds.type = UETD_PDS_UUD_REQ;
    uetd_packet_set_entropy(packet, route->device->udp_port);
    size_t payload = uetd_packet_plan(packet);
    return payload - packet->headers[UETD_LAYER_IP].offset;
}

static uint8_t *put_tlv(uint8_t *next, unsigned type, size_t length)
{
    return put(next, 2, type << TLV_LENGTH_BITS | length);
}

/* The probe is its chassis id. */
static size_t lldp_frame(const struct uetd_probe_route *route, unsigned number, uint8_t *frame)
{
    uint8_t *next = put(put(frame, MAC_SIZE, UETD_NEAREST_BRIDGE), MAC_SIZE, route->from.mac);
    next = put_tlv(put(next, 2, UETD_TYPE_LLDP), TLV_CHASSIS, 1 + PROBE_SIZE);
    next = put_probe(put(next, 1, LOCALLY_ASSIGNED), route->visit, number, PROBE_SIZE);
    next = put(put(put_tlv(next, TLV_PORT, 2), 1, LOCALLY_ASSIGNED), 1, '0');
    next = put(put_tlv(next, TLV_TTL, 2), 2, 0);
    return (size_t)(put_tlv(next, 0, 0) - frame);
}

size_t uetd_probe_frame(const struct uetd_probe_route *route,
                        const struct uetd_probe_series *series, unsigned index,
                        uint8_t frame[UETD_MAX_FRAME])
{
    if (series->flaw == UETD_FLAW_LLDP)
        return lldp_frame(route, series->first + index, frame);
    struct uetd_packet packet;
    uint8_t payload[UETD_MAX_FRAME];
    size_t headers = start_packet(route, &packet);
    size_t size = UETD_MAX(series->size, headers + PROBE_SIZE) - headers;
    if (size > sizeof payload)
        return 0;
    put_probe(payload, route->visit, series->first + index, size);
    packet.payload = payload;
    packet.payload_size = (uint32_t)size;
    packet.ip.dscp = series->dscp[index % 2];
    packet.ip.ecn = series->ecn;
    uetd_packet_set_entropy(&packet, (uint16_t)(series->entropy + index * series->entropy_step));
    if (series->flaw == UETD_FLAW_UDP_CHECKSUM)
        packet.udp.checksum = WRONG_CHECKSUM;
    if (series->flaw == UETD_FLAW_UDP_LENGTH) {
        packet.udp.length = (uint16_t)(size + STALE_BYTES);
        packet.pinned = UETD_PIN_UDP_LENGTH;
    }
    size_t length = uetd_encode(&packet, frame, UETD_MAX_FRAME - PAD_BYTES);
    if (length && series->flaw == UETD_FLAW_IP_CHECKSUM)
        frame[packet.headers[UETD_LAYER_IP].offset + IPV4_CHECKSUM] ^= 1;
    if (length && series->flaw == UETD_FLAW_PADDING)
        length = (size_t)(put(frame + length, PAD_BYTES, 0) - frame);
    return length;
}

uint32_t uetd_probe_digest(struct uetd_probe_route route)
{
    uint8_t frame[UETD_MAX_FRAME];
    route.from.mac = route.to.mac = route.visit = 0;
    return uetd_crc32c(frame, uetd_probe_frame(&route, &(struct uetd_probe_series){0}, 0, frame));
}

static uint8_t *put_request(uint8_t *next, const struct uetd_probe_message *message)
{
    const struct uetd_probe_series *series = &message->series;
    next = put(put(put(next, 2, message->from), 2, series->first), 2, series->count);
    next = put(put(put(next, 2, series->size), 2, series->entropy), 2, series->entropy_step);
    return put(put(put(next, 1, series->dscp[0]), 1, series->dscp[1]), 1, series->ecn);
}

static uint8_t *put_reply(uint8_t *next, const struct uetd_probe_message *message)
{
    next = put(put(put(next, 4, message->digest), 4, message->drops), 1, message->count);
    for (size_t i = 0; i < message->count; i++) {
        const struct uetd_probe_sighting *seen = &message->sightings[i];
        next = put(put(put(next, 2, seen->number), 2, seen->length), 1, seen->intact);
        next = mempcpy(put(next, 1, seen->header_size), seen->headers, seen->header_size);
    }
    return next;
}

size_t uetd_probe_message_frame(const struct uetd_probe_route *route,
                                const struct uetd_probe_message *message,
                                uint8_t frame[UETD_MAX_FRAME])
{
    uint8_t payload[sizeof *message + PROBE_SIZE];
    uint8_t *next = put(put_start(payload, message->verb, route->visit), 2, message->serial);
    next = (message->verb == UETD_PROBE_REQUEST ? put_request : put_reply)(next, message);
    struct uetd_packet packet;
    start_packet(route, &packet);
    packet.payload = payload;
    packet.payload_size = (uint32_t)(next - payload);
    return uetd_encode(&packet, frame, UETD_MAX_FRAME);
}

struct probe_reader {
    struct uetd_cursor cursor;
    bool cut;
};

static uint64_t get(struct probe_reader *reader, size_t count)
{
    uint64_t value = 0;
    reader->cut |= !uetd_cursor_number(&reader->cursor, count, &value);
    return value;
}

static void read_probe(struct probe_reader *reader, struct uetd_probe_sighting *seen)
{
    seen->number = (uint16_t)get(reader, 2);
    size_t size = get(reader, 2);
    const uint8_t *bytes = uetd_cursor_take(&reader->cursor, size);
    seen->intact = bytes != NULL;
    for (size_t i = 0; seen->intact && i < size; i++)
        seen->intact = bytes[i] == filling(i);
}

static bool read_request(struct probe_reader *reader, struct uetd_probe_message *message)
{
    struct uetd_probe_series *series = &message->series;
    message->from = (uint16_t)get(reader, 2);
    series->first = (uint16_t)get(reader, 2);
    series->count = (uint16_t)get(reader, 2);
    series->size = (uint16_t)get(reader, 2);
    series->entropy = (uint16_t)get(reader, 2);
    series->entropy_step = (uint16_t)get(reader, 2);
    series->dscp[0] = (uint8_t)get(reader, 1);
    series->dscp[1] = (uint8_t)get(reader, 1);
    series->ecn = (uint8_t)get(reader, 1);
    return series->count <= UETD_PROBE_SERIES_LIMIT;
}

static bool read_reply(struct probe_reader *reader, struct uetd_probe_message *message)
{
    message->digest = (uint32_t)get(reader, 4);
    message->drops = (uint32_t)get(reader, 4);
    message->count = (uint8_t)get(reader, 1);
    if (message->count > UETD_PROBE_REPLY_LIMIT)
        return false;
    for (size_t i = 0; i < message->count; i++) {
        struct uetd_probe_sighting *seen = &message->sightings[i];
        seen->number = (uint16_t)get(reader, 2);
        seen->length = (uint16_t)get(reader, 2);
        seen->intact = get(reader, 1) != 0;
        seen->header_size = (uint8_t)get(reader, 1);
        const uint8_t *headers = uetd_cursor_take(&reader->cursor, seen->header_size);
        if (!headers || seen->header_size > sizeof seen->headers)
            return false;
        memcpy(seen->headers, headers, seen->header_size);
    }
    return true;
}

bool uetd_probe_read(const uint8_t *frame, size_t length, struct uetd_probe_message *message)
{
    const uint8_t *start =
        memmem(frame, UETD_MIN(length, (size_t)UETD_PROBE_HEADERS + MARK_SIZE), mark, MARK_SIZE);
    if (!start)
        return false;
    size_t header_size = (size_t)(start - frame);
    struct probe_reader reader = {.cursor = {frame, length, header_size + MARK_SIZE}};
    memset(message, 0, sizeof *message);
    message->version = (uint8_t)get(&reader, 1);
    message->verb = (enum uetd_probe_verb)get(&reader, 1);
    if (message->version != UETD_PROBE_VERSION)
        return !reader.cut;
    message->visit = get(&reader, 8);
    if (message->verb == UETD_PROBE_ITSELF) {
        message->sighting.length = (uint16_t)length;
        message->sighting.header_size = (uint8_t)header_size;
        memcpy(message->sighting.headers, frame, header_size);
        read_probe(&reader, &message->sighting);
        return !reader.cut;
    }
    message->serial = (uint16_t)get(&reader, 2);
    bool sound = (message->verb == UETD_PROBE_REQUEST && read_request(&reader, message)) ||
                 (message->verb == UETD_PROBE_REPLY && read_reply(&reader, message));
    return sound && !reader.cut;
}

void uetd_probe_log_add(struct uetd_probe_log *log, const struct uetd_probe_sighting *sighting)
{
    if (log->count < UETD_PROBE_LOG_LIMIT)
        log->items[log->count++] = *sighting;
}
