/* The model's options that only spoilt a field, each with the tamper line that does the same. */
#include "script/migrate.h"

#include "base/units.h"
#include "codec/link/word.h"

enum {
    ANY_VALUE = 0
};

static const struct retired {
    const char *option;
    uint64_t value;
    const struct uetd_dialect *dialect;
    const char *line;
} retired[] = {
    {"sack_host_order", ANY_VALUE, &uetd_dialect_endpoint,
     "tamper out ack set sack_bitmap=swap64(sack_bitmap)"},
    {"read_id_unset", ANY_VALUE, &uetd_dialect_endpoint,
     "tamper out any next_hdr=RESPONSE_DATA set read_request_message_id=0"},
    {"rtr_length_zero", ANY_VALUE, &uetd_dialect_endpoint,
     "tamper out request opcode=deferrable_rtr set request_length=0"},
#define LINK(option, value, words)                             \
    {                                                          \
        option, value, &uetd_dialect_link, "tamper out " words \
    }
    LINK("link_wrong_delimiter", ANY_VALUE, "preamble set delimiter=0xdd"),
    LINK("link_wrong_o_code", UETD_LLR_ACK, "ack set o_code=0"),
    LINK("link_wrong_o_code", UETD_LLR_NACK, "nack set o_code=0"),
    LINK("link_wrong_o_code", UETD_LLR_INIT, "init set o_code=0"),
    LINK("link_wrong_o_code", UETD_LLR_INIT_ECHO, "echo set o_code=0"),
    LINK("link_wrong_o_code", UETD_CF_UPDATE, "cf set o_code=0"),
    LINK("link_echo_drops_data", ANY_VALUE, "echo set init_data=0"),
    LINK("link_cf_fills_nibble", ANY_VALUE, "cf set filler=0xf"),
    LINK("link_cc_wrong_type", ANY_VALUE, "cc set type=0"),
    LINK("link_pfc_high_byte", ANY_VALUE, "pfc set enable_high=0xff"),
    LINK("link_tags_control", ANY_VALUE, "pause pfc set tagged=1"),
    LINK("link_lldp_wrong_address", ANY_VALUE, "lldp set destination=0x0180c2000000"),
};

/* The text that takes the line's place: empty if it had no effect, NULL if it stays. */
static const char *replacement(const struct uetd_tree *tree, const struct uetd_statement *line)
{
    const struct uetd_node *name = line->arguments;
    const char *text = NULL;
    struct uetd_error ignored;
    uint64_t value = 1;
    if (name->next && !uetd_parse_number(name->next->name, &value, &ignored))
        return NULL;
    for (const struct retired *row = retired; row < retired + UETD_COUNT(retired); row++) {
        if (!uetd_text_same(name->name, row->option))
            continue;
        if (value && row->dialect == tree->dialect &&
            (row->value == ANY_VALUE || row->value == value))
            return row->line;
        text = "";
    }
    return text;
}

static bool migrate_block(struct uetd_tree *tree, struct uetd_statement **slot,
                          struct uetd_error *error)
{
    while (*slot) {
        struct uetd_statement *line = *slot;
        const char *text = uetd_statement_is(line, "option") ? replacement(tree, line) : NULL;
        if (!text) {
            slot = &line->next;
            continue;
        }
        struct uetd_statement *tamper;
        if (!uetd_tree_parse_more(tree, text, &tamper, error))
            return false;
        *slot = line->next;
        if (!tamper)
            continue;
        tamper->line = line->line;
        tamper->next = line->next;
        *slot = tamper;
    }
    return true;
}

bool uetd_migrate_options(struct uetd_tree *tree, struct uetd_error *error)
{
    for (struct uetd_statement *block = tree->statements; block; block = block->next)
        if (!migrate_block(tree, &block->body, error))
            return false;
    return true;
}
