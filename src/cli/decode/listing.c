#include "cli/decode/listing.h"

#include "base/decimal.h"
#include "codec/address.h"
#include "codec/field.h"
#include "codec/print.h"

enum {
    LINE_LIMIT = UETD_SUMMARY_TEXT + 256,
};

void uetd_listing_flush(struct uetd_listing *listing)
{
    fwrite(listing->buffer, 1, listing->length, listing->stream);
    listing->length = 0;
}

static char *begin_line(struct uetd_listing *listing)
{
    if (listing->length + LINE_LIMIT > sizeof listing->buffer)
        uetd_listing_flush(listing);
    return listing->buffer + listing->length;
}

static void end_line(struct uetd_listing *listing, char *next)
{
    *next++ = '\n';
    listing->length = (size_t)(next - listing->buffer);
}

static char *put_text(char *next, const char *text)
{
    return mempcpy(next, text, strnlen(text, UETD_SUMMARY_TEXT));
}

static char *put_hex(char *next, uint64_t value, int least_digits)
{
    int digits = UETD_MAX(least_digits, (67 - __builtin_clzll(value | 1)) / 4);
    while (digits--)
        *next++ = "0123456789abcdef"[value >> 4 * digits & 15];
    return next;
}

static char *put_time(char *next, uetd_time time, uetd_time start)
{
    if (time < start)
        *next++ = '-';
    uetd_time span = time < start ? start - time : time - start;
    char *point = uetd_put_decimal(next, span / UETD_SECOND);
    /* The leading 1 keeps the zeros, and then makes way for the point. */
    next = uetd_put_decimal(point, UETD_SECOND + span % UETD_SECOND);
    *point = '.';
    return next;
}

static char *put_address(char *next, const struct uetd_packet *packet, struct uetd_wide ip)
{
    if (packet->ipv6)
        return next + strlen(uetd_format_ip(ip, true, next));
    for (int shift = 24; shift >= 0; shift -= 8) {
        next = uetd_put_decimal(next, ip.low >> shift & UINT8_MAX);
        *next++ = '.';
    }
    return next - 1;
}

static char *put_port(char *next, uint16_t port)
{
    *next++ = '.';
    return uetd_put_decimal(next, port);
}

static char *put_route(char *next, const struct uetd_packet *packet)
{
    const struct uetd_header *headers = packet->headers;
    if (packet->ip_size) {
        bool has_carrier = headers[UETD_LAYER_CARRIER].layout != UETD_LAYOUT_NONE;
        next = put_address(next, packet, packet->ip.src);
        if (has_carrier)
            next = put_port(next, uetd_packet_entropy(packet));
        next = put_address(stpcpy(next, " > "), packet, packet->ip.dst);
        if (has_carrier && !packet->native)
            next = put_port(next, packet->udp.dport);
    } else if (headers[UETD_LAYER_ETH].length == uetd_layouts[UETD_LAYOUT_ETH].size) {
        next = stpcpy(next + strlen(uetd_format_mac(packet->eth.src, next)), " > ");
        next += strlen(uetd_format_mac(packet->eth.dst, next));
    } else {
        return next;
    }
    *next++ = ' ';
    return next;
}

void uetd_listing_line(struct uetd_listing *listing, const struct uetd_seen *seen, const char *text)
{
    if (!listing->started || seen->afresh)
        listing->start = seen->frame.time;
    listing->started = true;
    char *next = uetd_put_decimal(begin_line(listing), seen->frame.number);
    *next++ = ' ';
    next = put_time(next, seen->frame.time, listing->start);
    *next++ = ' ';
    next = put_route(next, &seen->packet);
    end_line(listing,
             text ? put_text(next, text) : next + uetd_packet_summary(&seen->packet, next));
}

void uetd_listing_value(struct uetd_listing *listing, uint64_t frame, const char *field,
                        struct uetd_wide value)
{
    char *next = uetd_put_decimal(begin_line(listing), frame);
    *next++ = '\t';
    next = stpcpy(put_text(next, field), "\t0x");
    if (value.high)
        next = put_hex(next, value.high, 1);
    end_line(listing, put_hex(next, value.low, value.high ? 16 : 1));
}

/* A RUDI request reserves the bit that is m in its response; other decoders call it m in both. */
const char *uetd_listing_name(const struct uetd_field *field)
{
    return field->member == offsetof(struct uetd_packet, pds.rsvd.at10) ? "pds.flags.m"
                                                                        : field->name;
}

void uetd_listing_fields(struct uetd_listing *listing, const struct uetd_seen *seen)
{
    struct uetd_field_walk walk = {0};
    for (const struct uetd_field *field; (field = uetd_field_next(&seen->packet, &walk));)
        uetd_listing_value(listing, seen->frame.number, uetd_listing_name(field),
                           uetd_field_get(field, &seen->packet));
}
