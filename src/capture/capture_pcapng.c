/* The blocks of a pcapng file. */
#include "capture/capture_reader.h"

#include <inttypes.h>

enum {
    SECTION_FIELDS = 16,
    INTERFACE_FIELDS = 8,
    STATISTICS_FIELDS = 12,
    SIMPLE_PACKET_FIELDS = 4,
    BINARY_RESOLUTION = 0x80,
    MICROSECOND_DIGITS = 6,
    FCS_BITS = 32,
};

struct option {
    unsigned code;
    size_t length;
    const uint8_t *value;
};

static bool next_option(const struct uetd_capture *capture, struct uetd_cursor *body,
                        struct option *option)
{
    const uint8_t *header = uetd_cursor_take(body, UETD_PCAPNG_OPTION_HEADER);
    if (!header)
        return false;
    option->code = uetd_capture_half(capture, header);
    option->length = uetd_capture_half(capture, header + 2);
    option->value = uetd_cursor_take(body, UETD_PCAPNG_PADDED(option->length));
    return option->value && option->code != UETD_PCAPNG_END;
}

/* 0 unless the option holds eight bytes. */
static uint64_t long_option(const struct uetd_capture *capture, const struct option *option)
{
    uint64_t value = 0;
    if (option->length == sizeof value)
        memcpy(&value, option->value, sizeof value);
    return capture->swapped ? __builtin_bswap64(value) : value;
}

static bool too_short(struct uetd_capture *capture)
{
    return uetd_capture_damage(capture, "a block is too short for what it holds");
}

static bool read_section(struct uetd_capture *capture, struct uetd_cursor *body)
{
    const uint8_t *fields = uetd_cursor_take(body, SECTION_FIELDS);
    if (!fields)
        return too_short(capture);
    unsigned major = uetd_capture_half(capture, fields + 4);
    capture->interfaces.count = 0;
    return major == UETD_PCAPNG_MAJOR ||
           uetd_capture_damage(capture, "pcapng version %u is not known", major);
}

static bool set_resolution(struct uetd_capture_interface *interface, unsigned resolution)
{
    uint64_t base = resolution & BINARY_RESOLUTION ? 2 : 10;
    uint64_t ticks = 1;
    for (unsigned digits = resolution % BINARY_RESOLUTION; digits; digits--)
        if (__builtin_mul_overflow(ticks, base, &ticks))
            return false;
    interface->ticks_per_second = ticks;
    interface->tick = UETD_SECOND % ticks ? 0 : UETD_SECOND / ticks;
    return true;
}

static bool read_interface(struct uetd_capture *capture, struct uetd_cursor *body)
{
    const uint8_t *fields = uetd_cursor_take(body, INTERFACE_FIELDS);
    if (!fields)
        return too_short(capture);
    if (capture->interfaces.count == UETD_CAPTURE_INTERFACE_LIMIT)
        return uetd_capture_damage(capture, "a section has more than the limit of %d interfaces",
                                   UETD_CAPTURE_INTERFACE_LIMIT);
    struct uetd_capture_interface *interface = UETD_PUSH(&capture->interfaces);
    if (!interface)
        return uetd_capture_damage(capture, "out of memory");
    interface->link_type = uetd_capture_half(capture, fields);
    interface->snap_length = uetd_capture_word(capture, fields + 4);
    unsigned resolution = MICROSECOND_DIGITS;
    for (struct option option; next_option(capture, body, &option);) {
        if (option.code == UETD_PCAPNG_RESOLUTION && option.length)
            resolution = *option.value;
        else if (option.code == UETD_PCAPNG_TIME_OFFSET)
            interface->offset = long_option(capture, &option) * UETD_SECOND;
        else if (option.code == UETD_PCAPNG_FCS_LENGTH && option.length) /* in bits or in bytes */
            interface->fcs_size = *option.value == FCS_BITS ? FCS_BITS / 8 : *option.value;
    }
    return set_resolution(interface, resolution) ||
           uetd_capture_damage(capture, "time resolution %#x is too fine to count", resolution);
}

/* The counts are running totals. */
static void read_statistics(struct uetd_capture *capture, struct uetd_cursor *body)
{
    const uint8_t *fields = uetd_cursor_take(body, STATISTICS_FIELDS);
    if (!fields || uetd_capture_word(capture, fields) >= capture->interfaces.count)
        return;
    struct uetd_capture_interface *interface =
        &capture->interfaces.items[uetd_capture_word(capture, fields)];
    uint64_t dropped = 0;
    for (struct option option; next_option(capture, body, &option);)
        if (option.code == UETD_PCAPNG_INTERFACE_DROPS || option.code == UETD_PCAPNG_SYSTEM_DROPS)
            dropped += long_option(capture, &option);
    if (dropped > interface->dropped) {
        capture->end.dropped += dropped - interface->dropped;
        interface->dropped = dropped;
    }
}

static uetd_time to_time(const struct uetd_capture_interface *interface, uint64_t ticks)
{
    if (interface->tick)
        return interface->offset + ticks * interface->tick;
    uint64_t rate = interface->ticks_per_second;
    return interface->offset + ticks / rate * UETD_SECOND +
           (uetd_time)((long double)(ticks % rate) * UETD_SECOND / rate);
}

static bool read_packet(struct uetd_capture *capture, uint32_t type, struct uetd_cursor *body,
                        struct uetd_frame *frame)
{
    bool simple = type == UETD_BLOCK_SIMPLE_PACKET;
    const uint8_t *fields =
        uetd_cursor_take(body, simple ? SIMPLE_PACKET_FIELDS : UETD_PACKET_BLOCK_FIELDS);
    if (!fields)
        return too_short(capture);
    uint32_t id = 0;
    if (!simple)
        id = type == UETD_BLOCK_PACKET ? uetd_capture_word(capture, fields)
                                       : uetd_capture_half(capture, fields);
    if (id >= capture->interfaces.count)
        return uetd_capture_damage(capture, "no block describes interface %" PRIu32, id);
    const struct uetd_capture_interface *interface = &capture->interfaces.items[id];
    uint32_t original = uetd_capture_word(capture, simple ? fields : fields + 16);
    uint32_t captured = simple ? original : uetd_capture_word(capture, fields + 12);
    /* A simple block has no time of its own, and is as long as its interface lets it be. */
    if (simple && interface->snap_length)
        captured = UETD_MIN(captured, interface->snap_length);
    if (!simple)
        capture->last_time =
            to_time(interface, (uint64_t)uetd_capture_word(capture, fields + 4) << 32 |
                                   uetd_capture_word(capture, fields + 8));
    const uint8_t *data = uetd_cursor_take(body, captured);
    if (!data)
        return too_short(capture);
    if (captured > UETD_CAPTURE_FRAME_LIMIT)
        return uetd_capture_damage(capture, "a frame has %" PRIu32 " bytes; the limit is %d",
                                   captured, UETD_CAPTURE_FRAME_LIMIT);
    *frame = (struct uetd_frame){.bytes = {data, captured, original},
                                 .number = ++capture->end.frames,
                                 .time = capture->last_time,
                                 .interface = id,
                                 .link_type = interface->link_type,
                                 .fcs_size = interface->fcs_size};
    return true;
}

/* Brings the next block into the window, without moving past it. */
static bool peek_block(struct uetd_capture *capture, uint32_t *type, struct uetd_cursor *body)
{
    const uint8_t *block = uetd_input_peek(capture->input, UETD_BLOCK_OVERHEAD);
    if (!block)
        return uetd_capture_ran_out(capture);
    *type = uetd_capture_word(capture, block);
    if (*type == UETD_BLOCK_SECTION) {
        capture->swapped ^= uetd_capture_word(capture, block + 8) != UETD_PCAPNG_BYTE_ORDER;
        if (uetd_capture_word(capture, block + 8) != UETD_PCAPNG_BYTE_ORDER)
            return uetd_capture_damage(capture, "a section header shows no byte order");
    }
    uint32_t length = uetd_capture_word(capture, block + 4);
    if (length < UETD_BLOCK_OVERHEAD || length % 4 || length > UETD_CAPTURE_BLOCK_LIMIT)
        return uetd_capture_damage(capture,
                                   "a block claims %" PRIu32 " bytes, which is not a multiple of 4 "
                                   "from %d to the limit of %d",
                                   length, UETD_BLOCK_OVERHEAD, UETD_CAPTURE_BLOCK_LIMIT);
    block = uetd_input_peek(capture->input, length);
    if (!block)
        return uetd_capture_ran_out(capture);
    *body = (struct uetd_cursor){block + 8, length - UETD_BLOCK_OVERHEAD, 0};
    return uetd_capture_word(capture, block + length - 4) == length ||
           uetd_capture_damage(capture, "a block's two lengths differ");
}

bool uetd_capture_next_block(struct uetd_capture *capture, struct uetd_frame *frame)
{
    uint32_t type = 0;
    struct uetd_cursor body = {0};
    while (peek_block(capture, &type, &body)) {
        bool is_packet = type == UETD_BLOCK_PACKET || type == UETD_BLOCK_OLD_PACKET ||
                         type == UETD_BLOCK_SIMPLE_PACKET;
        bool sound = true;
        if (is_packet)
            sound = read_packet(capture, type, &body, frame);
        else if (type == UETD_BLOCK_SECTION)
            sound = read_section(capture, &body);
        else if (type == UETD_BLOCK_INTERFACE)
            sound = read_interface(capture, &body);
        else if (type == UETD_BLOCK_STATISTICS)
            read_statistics(capture, &body);
        if (!sound)
            return false;
        capture->input->window.offset += body.length + UETD_BLOCK_OVERHEAD;

        if (is_packet)
            return true;
    }
    return false;
}
