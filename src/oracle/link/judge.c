#include "oracle/link/judge.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

void uetd_link_record(void *context, enum uetd_rule_id rule, enum uetd_breach breach,
                      const char *text)
{
    struct uetd_link_oracle *oracle = context;
    char place[UETD_MESSAGE_TEXT] = "";
    if (oracle->config.name)
        uetd_text_append(place, sizeof place, "%s: ", oracle->config.name);
    if (oracle->line_number)
        uetd_text_append(place, sizeof place, "line %" PRIu64 ", ", oracle->line_number);
    if (oracle->config.sight == UETD_SIGHT_WORDS)
        uetd_text_append(place, sizeof place, "at %.1f ns: ", (double)oracle->now / UETD_PS_PER_NS);
    if (!oracle->ledger->occasions[rule])
        occasion(oracle, rule);
    uetd_ledger_breach(oracle->ledger, rule, breach, oracle->frame_number, "%s%s", place, text);
}

void uetd_link_compact(void *items, size_t *count, size_t *first, size_t item_size)
{
    if (!*first || *first < *count / 2)
        return;
    *count -= *first;
    memmove(items, (char *)items + *first * item_size, *count * item_size);
    *first = 0;
}

void uetd_history_add(struct uetd_link_oracle *oracle, struct history *history, uint32_t value,
                      uetd_ps keep_from)
{
    while (history->first < history->values.count &&
           history->values.items[history->first].until < keep_from)
        history->first++;
    COMPACT(&history->values, &history->first);
    if (!UETD_ADD(&history->values, ((struct past_value){value, oracle->now})))
        oracle->ledger->out_of_memory = true;
}

bool uetd_history_has(const struct history *history, uint32_t value, uetd_ps since)
{
    for (size_t i = history->values.count; i > history->first; i--)
        if (history->values.items[i - 1].value == value)
            return history->values.items[i - 1].until >= since;
    return false;
}

uint32_t uetd_history_oldest(const struct history *history, uint32_t present, uetd_ps since)
{
    for (size_t i = history->first; i < history->values.count; i++)
        if (history->values.items[i].until >= since)
            return history->values.items[i].value;
    return present;
}
