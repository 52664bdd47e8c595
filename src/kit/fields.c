/* Frames as named fields and back, for languages that cannot read struct uetd_packet. */
#include "kit/setup.h"

#include "base/units.h"
#include "codec/address.h"
#include "codec/print.h"
#include "codec/setting.h"
#include "tamper/selector.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    HALF_BITS = 64,
    MOST_DIGITS = 32,
};

struct given_field {
    const char *name, *text;
    const struct uetd_field *field;
    bool placed;
};

struct given_fields {
    UETD_ARRAY(struct given_field) all;
};

static void print_field(FILE *stream, const struct uetd_field *field,
                        const struct uetd_packet *packet)
{
    char address[UETD_ADDRESS_TEXT];
    struct uetd_wide value = uetd_field_get(field, packet);
    fprintf(stream, "%s=", field->name);
    if (field->kind == UETD_KIND_MAC)
        fputs(uetd_format_mac(value.low, address), stream);
    else if (field->kind == UETD_KIND_ADDRESS)
        fputs(uetd_format_ip(value, packet->ipv6, address), stream);
    else if (field->kind == UETD_KIND_SIGNED)
        fprintf(stream, "%d", (int16_t)value.low);
    else if (value.high)
        fprintf(stream, "0x%" PRIx64 "%016" PRIx64, value.high, value.low);
    else
        fprintf(stream, "%" PRIu64, value.low);
    putc('\n', stream);
}

static void print_packet(FILE *stream, const struct uetd_packet *packet)
{
    static const char *const statuses[] = {"decoded", "not_uet", "sealed", "cut", "malformed"};
    static const char *const crc_states[] = {"unchecked", "good", "bad", "swapped"};
    char summary[UETD_SUMMARY_TEXT];
    uetd_packet_summary(packet, summary);
    fprintf(stream, "status=%s\nsummary=%s\n", statuses[packet->status], summary);
    if (packet->status == UETD_CUT || packet->status == UETD_MALFORMED) {
        struct uetd_error problem;
        uetd_packet_problem(packet, &problem);
        fprintf(stream, "problem=%s\n", problem.text);
    }
    fprintf(stream, "crc_state=%s\npayload=", crc_states[packet->crc_state]);
    for (uint32_t i = 0; i < packet->payload_captured; i++)
        fprintf(stream, "%02x", packet->payload[i]);
    putc('\n', stream);
    struct uetd_field_walk walk = {0};
    for (const struct uetd_field *field; (field = uetd_field_next(packet, &walk));)
        print_field(stream, field, packet);
}

const char *uetd_setup_decode(struct uetd_setup *setup, const uint8_t *frame, uint32_t length,
                              struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    if (!UETD_KIT_GIVEN(setup, error) || !UETD_KIT_GIVEN(frame, error))
        return NULL;
    struct uetd_wire wire = uetd_device_wire(&setup->runnable->device);
    struct uetd_packet packet;
    uetd_decode(&wire, (struct uetd_bytes){frame, length, length}, &packet);
    free(setup->decoded);
    setup->decoded = NULL;
    size_t size;
    FILE *stream = open_memstream(&setup->decoded, &size);
    if (stream)
        print_packet(stream, &packet);
    if (stream && fclose(stream) == 0)
        return setup->decoded;
    (void)UETD_FAIL_MEMORY(error);
    return NULL;
}

static bool parse_signed(const char *text, struct uetd_wide *value, struct uetd_error *error)
{
    bool negative = *text == '-';
    uint64_t size;
    if (!uetd_parse_number(text + negative, &size, error))
        return false;
    value->low = (uint16_t)(negative ? 0 - size : size);
    return size <= (uint64_t)INT16_MAX + negative ||
           UETD_FAIL(error, "it is not from -32768 to 32767");
}

static bool parse_value(const struct uetd_field *field, const char *text, bool ipv6,
                        struct uetd_wide *value, struct uetd_error *error)
{
    *value = (struct uetd_wide){0};
    if (field->kind == UETD_KIND_MAC)
        return uetd_parse_mac(text, &value->low, error);
    if (field->kind == UETD_KIND_SIGNED)
        return parse_signed(text, value, error);
    if (field->kind == UETD_KIND_ADDRESS) {
        bool given_ipv6;
        return uetd_parse_ip(text, value, &given_ipv6, error) &&
               (given_ipv6 == ipv6 || UETD_FAIL(error, "the setup has the other IP version"));
    }
    if (strncasecmp(text, "0x", 2) == 0 && strlen(text) > strlen("0x") + MOST_DIGITS)
        return UETD_FAIL(error, "it has more than 128 bits");
    if (isdigit((unsigned char)*text))
        return uetd_setting_read(&(struct uetd_setting){.type = UETD_SETTING_HEX}, text, value,
                                 error);
    uint8_t named;
    if (!uetd_name_value(field->kind, text, &named))
        return UETD_FAIL(error, "it is neither a number from 0 on nor a name of this field's");
    value->low = named;
    return true;
}

static bool fits(struct uetd_wide value, unsigned width)
{
    if (width >= 2 * HALF_BITS)
        return true;
    if (width >= HALF_BITS)
        return !(value.high >> (width - HALF_BITS));
    return !value.high && !(value.low >> width);
}

static bool read_assignment(char *word, struct given_fields *list, struct uetd_error *error)
{
    char *sign = strchr(word, '=');
    if (!sign)
        return UETD_FAIL(error, "'%.80s' is not field=value", word);
    *sign = '\0';
    struct uetd_selector selector = {.field = uetd_field_find(word)};
    if (!selector.field && (!uetd_selector_find(word, &selector) || !selector.field)) {
        struct uetd_nearest nearest = {.typed = word};
        uetd_field_offer_names(&nearest);
        return uetd_nearest_error(&nearest, "field", error);
    }
    struct given_field assignment = {word, sign + 1, selector.field, false};
    return UETD_ADD(&list->all, assignment) || UETD_FAIL_MEMORY(error);
}

static bool assign(const struct given_field *assignment, const struct uetd_field *field,
                   struct uetd_packet *packet, struct uetd_error *error)
{
    struct uetd_wide value;
    if (!parse_value(field, assignment->text, packet->ipv6, &value, error) ||
        !(fits(value, field->width) || UETD_FAIL(error, "the field has %u bits", field->width)))
        return UETD_FAIL_PREFIX(error, "%s=%.80s: ", assignment->name, assignment->text);
    uetd_field_set(field, packet, value);
    return true;
}

/* NULL if no field that waits has a place in the packet as it is. */
static struct given_field *next_to_place(const struct given_fields *list,
                                         struct uetd_packet *packet)
{
    uetd_packet_plan(packet);
    UETD_EACH (given, list->all)
        if (!given->placed && uetd_field_in(given->field, packet))
            return given;
    return NULL;
}

/* One field may give another its place, as next_hdr does, or take it, as syn does. */
static bool assign_all(const struct given_fields *list, struct uetd_packet *packet,
                       struct uetd_error *error)
{
    for (struct given_field *next; (next = next_to_place(list, packet));) {
        if (!assign(next, uetd_field_in(next->field, packet), packet, error))
            return false;
        next->placed = true;
    }
    for (size_t i = 0; i < list->all.count; i++)
        if (!uetd_field_in(list->all.items[i].field, packet))
            return UETD_FAIL(error, "such a packet has no %s; see to its type, next_hdr and flags",
                             list->all.items[i].field->name);
    return true;
}

static bool set_fields(const char *fields, struct uetd_packet *packet, struct uetd_error *error)
{
    struct given_fields list = {0};
    char *words = strdup(fields);
    if (!words)
        return UETD_FAIL_MEMORY(error);
    bool done = true;
    for (char *word, *rest = words; done && (word = strtok_r(rest, " \t\r\n", &rest));)
        done = read_assignment(word, &list, error);
    done = done && assign_all(&list, packet, error);
    free(list.all.items);
    free(words);
    return done;
}

uint32_t uetd_setup_build(const struct uetd_setup *setup, enum uetd_end from, const char *fields,
                          const uint8_t *payload, uint32_t payload_length, uint8_t *frame,
                          uint32_t size, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    if (!UETD_KIT_GIVEN(setup, error) || !UETD_KIT_GIVEN(fields, error) ||
        !UETD_KIT_GIVEN(frame, error) || !uetd_kit_is_end(from, error) ||
        !uetd_setup_has_addresses(setup, error))
        return 0;
    if (payload_length && !UETD_KIT_GIVEN(payload, error))
        return 0;
    if (payload_length > UETD_MAX_FRAME)
        return UETD_FAIL(error, "a frame has at most %d bytes", UETD_MAX_FRAME);
    const struct uetd_profile *profile = setup->runnable;
    if (profile->device.protect == UETD_PROTECT_TSS)
        return UETD_FAIL(error, "only the model seals frames; build them with wire.protect = crc");
    struct uetd_station source = uetd_kit_station(profile, from);
    struct uetd_station destination = uetd_kit_station(profile, uetd_kit_other_end(from));
    struct uetd_packet packet;
    uetd_device_envelope(&profile->device, &source, &destination, &packet);
    packet.pds.type = UETD_PDS_RUD_REQ;
    packet.payload = payload;
    packet.payload_size = payload_length;
    if (!set_fields(fields, &packet, error))
        return 0;
    size_t length = uetd_encode(&packet, frame, size);
    if (!length)
        uetd_error_set(error, "the frame does not fit in %" PRIu32 " bytes", size);
    return (uint32_t)length;
}
