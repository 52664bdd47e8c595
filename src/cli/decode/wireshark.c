#include "cli/decode/wireshark.h"

#include "cli/decode/listing.h"
#include "cli/embedded.h"
#include "codec/chain.h"

enum {
    REFERENCE_PORT = 49150, /* of the consortium's reference provider */
    SET_SIZE = 64,
};

#define LAYOUT_NAME(name, layer, bytes, title) [UETD_LAYOUT_##name] = #name,
static const char *const layout_names[UETD_LAYOUT_COUNT] = {UETD_LAYOUTS(LAYOUT_NAME)};

static void print_defaults(const struct uetd_wire *wire, bool protect_given, FILE *stream)
{
    char ports[32] = "";
    char protocols[8] = "";
    char trimmed[4 * SET_SIZE] = "";
    if (!wire->udp_port && !wire->ip_protocol) {
        uetd_text_append(ports, sizeof ports, "%d,%d", UETD_UDP_PORT, REFERENCE_PORT);
        uetd_text_append(protocols, sizeof protocols, "%d", UETD_PROTOCOL_EXPERIMENTAL);
    }
    if (wire->udp_port)
        uetd_text_append(ports, sizeof ports, "%u", wire->udp_port);
    if (wire->ip_protocol)
        uetd_text_append(protocols, sizeof protocols, "%u", wire->ip_protocol);
    for (unsigned dscp = 0; dscp < SET_SIZE; dscp++)
        if (UETD_IN(dscp, wire->trimmed_dscps))
            uetd_text_append(trimmed, sizeof trimmed, "%s%u", *trimmed ? "," : "", dscp);
    fprintf(stream,
            "local DEFAULTS = { ports = \"%s\", protocols = \"%s\", trimmed = \"%s\", "
            "protect = \"%s\" }\n\n",
            ports, protocols, trimmed,
            !protect_given                      ? "auto"
            : wire->protect == UETD_PROTECT_CRC ? "crc"
                                                : "none");
}

static void print_names(FILE *stream)
{
    fputs("local NAMES = {\n", stream);
    for (enum uetd_kind kind = UETD_KIND_ECN; kind < UETD_KIND_COUNT; kind++) {
        fprintf(stream, "    [%d] = {\n", kind);
        for (const struct uetd_name *name = uetd_names(kind); name->name; name++)
            fprintf(stream, "        [%u] = \"%s\",\n", name->value, name->name);
        fputs("    },\n", stream);
    }
    fputs("}\n\n", stream);
}

static void print_row(const struct uetd_field *field, FILE *stream)
{
    fprintf(stream, "        { \"%s\", %u, %u, \"%s\"", uetd_listing_name(field), field->offset,
            field->width,
            field->kind == UETD_KIND_SIGNED   ? "signed"
            : field->kind == UETD_KIND_OPAQUE ? "hex"
                                              : "unsigned");
    if (uetd_names(field->kind)->name)
        fprintf(stream, ", names = NAMES[%d]", field->kind);
    if (field->if_values != UINT64_MAX) {
        /* The smaller of the set and its complement. */
        bool unless = __builtin_popcountll(field->if_values) > SET_SIZE / 2;
        fprintf(stream, ", when = \"%s\", %s = {", field->if_name, unless ? "unless" : "among");
        for (unsigned value = 0; value < SET_SIZE; value++)
            if (UETD_IN(value, field->if_values) != unless)
                fprintf(stream, " [%u] = true,", value);
        fputs(" }", stream);
    }
    fputs(" },\n", stream);
}

/* Wireshark has dissectors of its own for what comes before UET. */
static void print_layouts(FILE *stream)
{
    fputs("local LAYOUTS = {\n", stream);
    for (unsigned id = 0; id < UETD_LAYOUT_COUNT; id++) {
        const struct uetd_layout *layout = &uetd_layouts[id];
        if (layout->layer <= UETD_LAYER_CARRIER && id != UETD_LAYOUT_ENTROPY)
            continue;
        fprintf(stream, "    %s = {\n        title = \"%s\", size = %u,\n", layout_names[id],
                layout->title, layout->size);
        for (size_t i = 0; i < layout->field_count; i++)
            print_row(&layout->fields[i], stream);
        fputs("    },\n", stream);
    }
    fputs("}\n\n", stream);
}

static enum uetd_layout_id pds_of(uint8_t type)
{
    enum uetd_layout_id id = type == UETD_PDS_TSS ? UETD_LAYOUT_TSS : uetd_chain_pds(type);
    return id == UETD_LAYOUT_PROLOGUE ? UETD_LAYOUT_NONE : id;
}

static enum uetd_layout_id ses_of(uint8_t next_hdr)
{
    return uetd_chain_ses(&(struct uetd_packet){.pds.next_hdr = next_hdr});
}

static enum uetd_layout_id extension_of(uint8_t opcode)
{
    return uetd_chain_extension(
        &(struct uetd_packet){.pds.next_hdr = UETD_HDR_REQUEST_STD, .ses.opcode = opcode});
}

static enum uetd_layout_id operands_of(uint8_t atomic_opcode)
{
    return uetd_atomic_has_operands(atomic_opcode) ? UETD_LAYOUT_OPERANDS : UETD_LAYOUT_NONE;
}

static void print_chain(const char *name, const char *field, enum uetd_layout_id (*follow)(uint8_t),
                        FILE *stream)
{
    fprintf(stream, "local %s = { -- by %s\n", name, field);
    for (unsigned value = 0; value < 1U << uetd_field_find(field)->width; value++)
        if (follow((uint8_t)value))
            fprintf(stream, "    [%u] = LAYOUTS.%s,\n", value,
                    layout_names[follow((uint8_t)value)]);
    fputs("}\n\n", stream);
}

void uetd_wireshark_print(const struct uetd_wire *wire, bool protect_given, FILE *stream)
{
    fputs("-- A Wireshark dissector for Ultra Ethernet, written by " PACKAGE_STRING ".\n"
          "-- Put it in Wireshark's folder of Lua plugins, or give -X lua_script:FILE.\n\n",
          stream);
    print_defaults(wire, protect_given, stream);
    print_names(stream);
    print_layouts(stream);
    print_chain("PDS", "pds.type", pds_of, stream);
    print_chain("SES", "pds.next_hdr", ses_of, stream);
    print_chain("EXTENSION", "ses.opcode", extension_of, stream);
    print_chain("OPERANDS", "ses.atomic_opcode", operands_of, stream);
    fputs(uetd_dissector_lua, stream);
}
