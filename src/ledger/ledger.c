#include "ledger/ledger.h"

#include "ledger/plot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct uetd_ledger *uetd_ledger_new(void)
{
    return calloc(1, sizeof(struct uetd_ledger));
}

void uetd_ledger_want_plot(struct uetd_ledger *ledger)
{
    if (!ledger->plot)
        ledger->plot = calloc(1, sizeof *ledger->plot);
    ledger->out_of_memory |= !ledger->plot;
}

static void free_lists(struct uetd_ledger *ledger)
{
    free(ledger->findings.items);
    free(ledger->notes.items);
    free(ledger->measurements.items);
}

void uetd_ledger_reset(struct uetd_ledger *ledger)
{
    struct uetd_plot *plot = ledger->plot;
    free_lists(ledger);
    memset(ledger, 0, sizeof *ledger);
    uetd_plot_clear(ledger->plot = plot);
}

void uetd_ledger_free(struct uetd_ledger *ledger)
{
    if (!ledger)
        return;
    free_lists(ledger);
    free(ledger->plot);
    free(ledger);
}

void uetd_ledger_vfind(struct uetd_ledger *ledger, enum uetd_rule_id rule,
                       enum uetd_severity severity, uint64_t frame, const char *format,
                       va_list arguments)
{
    if (++ledger->breaches[rule][severity] > UETD_FINDINGS_LISTED)
        return;
    struct uetd_finding *finding = UETD_PUSH(&ledger->findings);
    if (!finding) {
        ledger->out_of_memory = true;
        return;
    }
    finding->rule = rule;
    finding->severity = severity;
    finding->frame = frame;
    vsnprintf(finding->message, sizeof finding->message, format, arguments);
}

void uetd_ledger_add_finding(struct uetd_ledger *ledger, enum uetd_rule_id rule,
                             enum uetd_severity severity, uint64_t frame, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    uetd_ledger_vfind(ledger, rule, severity, frame, format, arguments);
    va_end(arguments);
}

void uetd_ledger_note(struct uetd_ledger *ledger, const char *format, ...)
{
    if (ledger->notes.count == UETD_NOTES_LISTED)
        return;
    struct uetd_note note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.text, sizeof note.text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < ledger->notes.count; i++)
        if (strcmp(ledger->notes.items[i].text, note.text) == 0)
            return;
    if (ledger->notes.count == UETD_NOTES_LISTED - 1)
        strcpy(note.text, "further notes are left out");
    struct uetd_note *slot = UETD_PUSH(&ledger->notes);
    if (slot)
        *slot = note;
    else
        ledger->out_of_memory = true;
}

void uetd_ledger_measure(struct uetd_ledger *ledger, const char *name, double value)
{
    struct uetd_measurement *slot = NULL;
    for (size_t i = 0; i < ledger->measurements.count && !slot; i++)
        if (strcmp(ledger->measurements.items[i].name, name) == 0)
            slot = &ledger->measurements.items[i];
    if (!slot)
        slot = UETD_PUSH(&ledger->measurements);
    if (!slot) {
        ledger->out_of_memory = true;
        return;
    }
    memcpy(slot->name, name, strnlen(name, sizeof slot->name - 1));
    slot->value = value;
}
