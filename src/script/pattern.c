#include "script/pattern.h"

#include "script/tables.h"

/* In the order of enum uetd_action. */
static const char *const actions[] = {"drop", "repeat", "delay", "mark",
                                      "trim", "set",    "copy",  "refuse"};

#define ACKS (UETD_BIT(UETD_PDS_ACK) | UETD_BIT(UETD_PDS_ACK_CC) | UETD_BIT(UETD_PDS_ACK_CCX))
#define NACKS (UETD_BIT(UETD_PDS_NACK) | UETD_BIT(UETD_PDS_NACK_CCX))

static const struct {
    const char *word;
    uint64_t types;
} kinds[] = {
    {"request", UETD_BIT(UETD_PDS_RUD_REQ) | UETD_BIT(UETD_PDS_ROD_REQ) |
                    UETD_BIT(UETD_PDS_RUD_CC_REQ) | UETD_BIT(UETD_PDS_ROD_CC_REQ)},
    {"ack", ACKS},
    {"nack", NACKS},
    {"reply", ACKS | NACKS | UETD_BIT(UETD_PDS_RUDI_RESP)},
    {"control", UETD_BIT(UETD_PDS_CP)},
    {"rudi_request", UETD_BIT(UETD_PDS_RUDI_REQ)},
    {"rudi_response", UETD_BIT(UETD_PDS_RUDI_RESP)},
    {"uud", UETD_BIT(UETD_PDS_UUD_REQ)},
};

/* The action's keyword in a tamper line; NULL in other statements. */
static const struct uetd_node *find_action(const struct uetd_statement *statement,
                                           enum uetd_action *action)
{
    for (const struct uetd_node *node = statement->arguments; node; node = node->next)
        for (*action = 0; node->kind == UETD_NODE_KEYWORD && *action < UETD_COUNT(actions);
             ++*action)
            if (uetd_node_is_keyword(node, actions[*action]))
                return node;
    return NULL;
}

static bool is_of_kind(const struct uetd_node *keyword, const struct uetd_packet *packet)
{
    for (size_t i = 0; i < UETD_COUNT(kinds); i++)
        if (uetd_node_is_keyword(keyword, kinds[i].word))
            return UETD_IN(packet->pds.type, kinds[i].types);
    return true;
}

bool uetd_pattern_match(const struct uetd_scope *scope, const struct uetd_statement *statement,
                        const struct uetd_packet *packet, bool *matches)
{
    enum uetd_action action;
    const struct uetd_node *end = find_action(statement, &action);
    struct uetd_scope inner = *scope;
    inner.packet = packet;
    *matches = packet->status != UETD_NOT_UET;
    if (!*matches)
        return true;
    for (const struct uetd_node *node = statement->arguments; node && node != end;
         node = node->next) {
        int64_t holds;
        if (uetd_node_is_keyword(node, "or")) {
            if (*matches)
                return true;
            *matches = true;
        } else if (node->kind == UETD_NODE_KEYWORD) {
            *matches = *matches && is_of_kind(node, packet);
        } else if (*matches && node->kind != UETD_NODE_OPTION) {
            if (!uetd_eval(&inner, node, &holds))
                return false;
            *matches = holds != 0;
        }
    }
    return true;
}

static bool is_assignment(const struct uetd_node *node)
{
    return node->kind == UETD_NODE_BINARY && node->operation == UETD_SIGN_EQUAL &&
           node->left->kind == UETD_NODE_FIELD && uetd_selector_is_writable(&node->left->selector);
}

/* Headers give a field different widths. A packet that lacks the bit stays as it is. */
static void invert(const struct uetd_field *field, struct uetd_packet *packet, uint64_t bit)
{
    const struct uetd_field *row = uetd_field_in(field, packet);
    if (!row || bit >= row->width)
        return;
    struct uetd_wide value = uetd_field_get(row, packet);
    uint64_t *half = bit < 64 ? &value.low : &value.high;
    *half ^= UETD_BIT(bit % 64);
    uetd_field_set(row, packet, value);
    uetd_packet_plan(packet);
}

bool uetd_pattern_rewrite(const struct uetd_scope *scope, const struct uetd_statement *statement,
                          struct uetd_draft *draft)
{
    enum uetd_action action;
    const struct uetd_node *first = find_action(statement, &action);
    uetd_packet_plan(&draft->packet);
    first = first ? first : statement->arguments;
    while (first && !is_assignment(first))
        first = first->next;
    if (!first)
        return true;
    /* Values come from the packet as it was, so that a line can swap two fields. */
    struct uetd_packet before = draft->packet;
    struct uetd_scope inner = *scope;
    inner.packet = &before;
    for (const struct uetd_node *node = first; node; node = node->next) {
        int64_t value;
        if (!is_assignment(node))
            continue;
        struct uetd_selector selector;
        if (!uetd_eval_selector(&inner, node->left, &selector) ||
            !uetd_eval(&inner, node->right, &value))
            return false;
        if (node->left->left && uetd_text_same(node->left->name, UETD_INVERT_WORD))
            invert(selector.field, &draft->packet, (uint64_t)value);
        else
            uetd_selector_set(&selector, draft, value);
    }
    return true;
}

bool uetd_pattern_tamper(const struct uetd_scope *scope, const struct uetd_statement *statement,
                         struct uetd_tamper *tamper)
{
    struct uetd_tamper_line line = {.way = uetd_statement_has(statement, "in") ? UETD_IN : UETD_OUT,
                                    .source = statement};
    const struct uetd_node *action = find_action(statement, &line.action);
    if (uetd_statement_has(statement, "in") == uetd_statement_has(statement, "out"))
        return UETD_FAIL_IN(statement, scope->error, "`tamper` needs one of `in` and `out`");
    if (!action)
        return UETD_FAIL_IN(
            statement, scope->error,
            "`tamper` needs an action: drop, repeat, delay, mark, trim, set, copy or refuse");
    if (line.action == UETD_ACTION_REFUSE && line.way != UETD_IN)
        return UETD_FAIL_AT(action, scope->error, "only a packet on its way in can be refused");
    bool rewrites = line.action >= UETD_ACTION_MARK;
    for (const struct uetd_node *node = action->next; node; node = node->next)
        if (node->kind != UETD_NODE_OPTION && !(rewrites && is_assignment(node)))
            return UETD_FAIL_AT(node, scope->error, "this cannot follow `%s`", action->name);

    static const char *const keys[] = {"skip", "every", "count", "time"};
    uint64_t *const members[] = {&line.skip, &line.every, &line.count, &line.delay};
    for (size_t i = 0; i < UETD_COUNT(keys); i++) {
        int64_t value = 0;
        if (!uetd_eval_option(scope, statement, keys[i], 0, INT64_MAX / 4, &value))
            return false;
        *members[i] = (uint64_t)value;
    }
    return UETD_ADD(&tamper->lines, line) || UETD_FAIL_MEMORY(scope->error);
}
