/*
 * The model's options that only spoilt a field, each with the tamper line that does the same; and
 * the tamper lines of the RoCE bench, which had a grammar of their own.
 */
#include "script/migrate.h"

#include "base/units.h"
#include "codec/link/word.h"
#include "script/eval.h"

#include <inttypes.h>

enum {
    ANY_VALUE = 0,
    LINE_TEXT = 1024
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

static bool is_old_roce_line(const struct uetd_tree *tree, const struct uetd_statement *line)
{
    return tree->dialect == &uetd_dialect_roce && uetd_statement_is(line, "tamper") &&
           !uetd_statement_has(line, "in") && !uetd_statement_has(line, "out");
}

/* `tamper OPCODE [at=PSN] [nth=N] [drop|repeat] FIELD=VALUE...` acted on both ways. */
static bool rewrite_roce_line(const struct uetd_statement *line, char *text, size_t size,
                              struct uetd_error *error)
{
    struct uetd_scope scope = {.error = error};
    char picks[LINE_TEXT] = "";
    char changes[LINE_TEXT] = "";
    for (const struct uetd_node *node = line->arguments; node; node = node->next) {
        bool is_option = node->kind == UETD_NODE_OPTION;
        int64_t value;
        if (node->kind == UETD_NODE_KEYWORD)
            continue;
        if (!uetd_eval(&scope, is_option ? node->right : node, &value))
            return false;
        if (!is_option)
            uetd_text_append(picks, sizeof picks, " (%" PRId64 ")", value);
        else if (uetd_text_same(node->name, "at"))
            uetd_text_append(picks, sizeof picks, " psn=%" PRId64, value);
        else if (uetd_text_same(node->name, "nth"))
            uetd_text_append(picks, sizeof picks, " skip=%" PRId64 " count=1", value - 1);
        else
            uetd_text_append(changes, sizeof changes, " %s=%" PRId64, node->name, value);
    }
    static const char *const ways[] = {"out", "in"};
    static const char *const actions[] = {"drop", "repeat"};
    for (size_t way = 0; way < UETD_COUNT(ways); way++) {
        uetd_text_append(text, size, "tamper %s%s set%s\n", ways[way], picks, changes);
        for (size_t i = 0; i < UETD_COUNT(actions); i++)
            if (uetd_statement_has(line, actions[i]))
                uetd_text_append(text, size, "tamper %s%s %s\n", ways[way], picks, actions[i]);
    }
    return true;
}

/* Puts the statements of the text, which may be none, in the place of one. */
static bool replace(struct uetd_tree *tree, struct uetd_statement **slot, const char *text,
                    struct uetd_error *error)
{
    const struct uetd_statement *old = *slot;
    const char *kept = uetd_tree_string(tree, text, strlen(text), error);
    if (!kept || !uetd_tree_parse_more(tree, kept, slot, error))
        return false;
    for (; *slot; slot = &(*slot)->next)
        (*slot)->line = old->line;
    *slot = old->next;
    return true;
}

static bool migrate_block(struct uetd_tree *tree, struct uetd_statement **slot,
                          struct uetd_error *error)
{
    while (*slot) {
        struct uetd_statement *line = *slot;
        char lines[4 * LINE_TEXT] = "";
        const char *text = uetd_statement_is(line, "option") ? replacement(tree, line) : NULL;
        if (is_old_roce_line(tree, line)) {
            if (!rewrite_roce_line(line, lines, sizeof lines, error))
                return false;
            text = lines;
        }
        if (!text)
            slot = &line->next;
        else if (!replace(tree, slot, text, error))
            return false;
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
