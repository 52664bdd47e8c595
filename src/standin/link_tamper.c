/* Reads the tamper lines of the link bench into a table by kind and field, and applies that. */
#include "standin/link_tamper.h"

#include "base/cursor.h"
#include "script/eval.h"

#include <string.h>

#define KIND(name) UETD_BIT(UETD_LINK_TAMPER_##name)
#define CTLOS_KINDS (KIND(ACK) | KIND(NACK) | KIND(INIT) | KIND(ECHO) | KIND(CF))
#define CONTROL_KINDS (KIND(CC) | KIND(PAUSE) | KIND(PFC))

enum {
    MAC_BYTES = 6
};

static const char *const kind_names[UETD_LINK_TAMPER_KINDS] = {
    "ack", "nack", "init", "echo", "cf", "preamble", "cc", "pause", "pfc", "lldp"};

static const struct {
    const char *name;
    unsigned bits;
    uint64_t kinds;
} fields[UETD_LINK_TAMPER_FIELDS] = {
    [UETD_LINK_TAMPER_O_CODE] = {"o_code", 4, CTLOS_KINDS},
    [UETD_LINK_TAMPER_FILLER] = {"filler", 24, CTLOS_KINDS},
    [UETD_LINK_TAMPER_INIT_DATA] = {"init_data", 16, KIND(INIT) | KIND(ECHO)},
    [UETD_LINK_TAMPER_DELIMITER] = {"delimiter", 8, KIND(PREAMBLE)},
    [UETD_LINK_TAMPER_TYPE] = {"type", 8, KIND(CC)},
    [UETD_LINK_TAMPER_ENABLE_HIGH] = {"enable_high", 8, KIND(PFC)},
    [UETD_LINK_TAMPER_TAGGED] = {"tagged", 1, CONTROL_KINDS},
    [UETD_LINK_TAMPER_DESTINATION] = {"destination", 48, CONTROL_KINDS | KIND(LLDP)},
};

static bool read_kind(struct uetd_link_tamper *tamper, const struct uetd_statement *line,
                      unsigned kind, struct uetd_error *error)
{
    struct uetd_scope scope = {.error = error};
    for (unsigned field = 0; field < UETD_LINK_TAMPER_FIELDS; field++) {
        const char *name = fields[field].name;
        const struct uetd_node *value = uetd_statement_option(line, name);
        if (!value)
            continue;
        if (!UETD_IN(kind, fields[field].kinds))
            return UETD_FAIL_AT(value, error, "`%s` has no field %s", kind_names[kind], name);
        if (!uetd_eval_within(&scope, value, name, 0, (int64_t)uetd_bit_mask(fields[field].bits),
                              &tamper->fields[kind][field].value))
            return false;
        tamper->fields[kind][field].is_set = true;
    }
    return true;
}

static bool read_line(struct uetd_link_tamper *tamper, const struct uetd_statement *line,
                      struct uetd_error *error)
{
    bool has_kind = false;
    for (unsigned kind = 0; kind < UETD_LINK_TAMPER_KINDS; kind++) {
        if (!uetd_statement_has(line, kind_names[kind]))
            continue;
        has_kind = true;
        if (!read_kind(tamper, line, kind, error))
            return false;
    }
    if (has_kind && uetd_statement_has(line, "out") && uetd_statement_has(line, "set"))
        return true;
    return UETD_FAIL_IN(line, error, "on the link bench, write `tamper out KIND set FIELD=VALUE`");
}

bool uetd_link_tamper_read(struct uetd_link_tamper *tamper, const struct uetd_statement *lines,
                           struct uetd_error *error)
{
    for (const struct uetd_statement *line = lines; line; line = line->next)
        if (uetd_statement_is(line, "tamper") && !read_line(tamper, line, error))
            return false;
    return true;
}

/* The value that a line gives the field, or else the one that it has. */
static uint64_t value_of(const struct uetd_link_tamper *tamper, enum uetd_link_tamper_kind kind,
                         enum uetd_link_tamper_field field, uint64_t present)
{
    if (!tamper->fields[kind][field].is_set)
        return present;
    return (uint64_t)tamper->fields[kind][field].value;
}

static void change_mac_control(struct uetd_link_tamper *tamper, struct uetd_link_header *header,
                               struct uetd_link_frame *frame)
{
    static const enum uetd_link_tamper_kind kinds[] = {[UETD_MAC_PAUSE] = UETD_LINK_TAMPER_PAUSE,
                                                       [UETD_MAC_PFC] = UETD_LINK_TAMPER_PFC,
                                                       [UETD_MAC_CC_UPDATE] = UETD_LINK_TAMPER_CC};
    struct uetd_mac_control control;
    uetd_mac_control_decode(header, &control);
    if (control.kind == UETD_MAC_OTHER || control.cut || !control.zero_padding)
        return;
    enum uetd_link_tamper_kind kind = kinds[control.kind];
    header->destination = value_of(tamper, kind, UETD_LINK_TAMPER_DESTINATION, header->destination);
    header->tagged = value_of(tamper, kind, UETD_LINK_TAMPER_TAGGED, header->tagged);
    control.type = (uint8_t)value_of(tamper, kind, UETD_LINK_TAMPER_TYPE, control.type);
    control.enable |= (uint16_t)(value_of(tamper, kind, UETD_LINK_TAMPER_ENABLE_HIGH, 0) << 8);
    frame->length = uetd_mac_control_encode(header, &control, tamper->frame);
    frame->bytes = tamper->frame;
}

void uetd_link_tamper_frame(struct uetd_link_tamper *tamper, struct uetd_link_frame *frame)
{
    struct uetd_link_header header;
    if (!uetd_link_header_decode(frame->bytes, frame->length, &header))
        return;
    if (header.type == UETD_TYPE_MAC_CONTROL)
        change_mac_control(tamper, &header, frame);
    if (header.type != UETD_TYPE_LLDP)
        return;
    memcpy(tamper->frame, frame->bytes, frame->length);
    uetd_store(
        tamper->frame, MAC_BYTES,
        value_of(tamper, UETD_LINK_TAMPER_LLDP, UETD_LINK_TAMPER_DESTINATION, header.destination));
    frame->bytes = tamper->frame;
}

static struct uetd_word change_ctlos(const struct uetd_link_tamper *tamper, struct uetd_word word)
{
    static const enum uetd_link_tamper_kind kinds[] = {[UETD_LLR_ACK] = UETD_LINK_TAMPER_ACK,
                                                       [UETD_LLR_NACK] = UETD_LINK_TAMPER_NACK,
                                                       [UETD_LLR_INIT] = UETD_LINK_TAMPER_INIT,
                                                       [UETD_LLR_INIT_ECHO] = UETD_LINK_TAMPER_ECHO,
                                                       [UETD_CF_UPDATE] = UETD_LINK_TAMPER_CF};
    struct uetd_ctlos ctlos = uetd_ctlos_decode(word);
    if (!uetd_ctlos_name(ctlos.type))
        return word;
    enum uetd_link_tamper_kind kind = kinds[ctlos.type];
    ctlos.o_code = (uint8_t)value_of(tamper, kind, UETD_LINK_TAMPER_O_CODE, ctlos.o_code);
    ctlos.filler = (uint32_t)value_of(tamper, kind, UETD_LINK_TAMPER_FILLER, ctlos.filler);
    ctlos.init_data = (uint16_t)value_of(tamper, kind, UETD_LINK_TAMPER_INIT_DATA, ctlos.init_data);
    return uetd_ctlos_encode(&ctlos);
}

struct uetd_word uetd_link_tamper_word(const struct uetd_link_tamper *tamper, struct uetd_word word)
{
    if (uetd_word_starts(word, UETD_XMII_CTLOS))
        return change_ctlos(tamper, word);
    if (!uetd_word_starts(word, UETD_XMII_START) || !uetd_preamble_decode(word.data).eligible)
        return word;
    uint64_t delimiter = value_of(tamper, UETD_LINK_TAMPER_PREAMBLE, UETD_LINK_TAMPER_DELIMITER,
                                  word.data & UINT8_MAX);
    word.data = (word.data & ~(uint64_t)UINT8_MAX) | delimiter;
    return word;
}
