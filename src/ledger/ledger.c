#include "ledger/ledger.h"

#include "base/text.h"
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
    free_lists(ledger);
    uetd_plot_clear(ledger->plot);
    *ledger = (struct uetd_ledger){
        .edition = ledger->edition, .own_rules = ledger->own_rules, .plot = ledger->plot};
}

void uetd_ledger_free(struct uetd_ledger *ledger)
{
    if (!ledger)
        return;
    free_lists(ledger);
    free(ledger->plot);
    free(ledger);
}

UETD_PRINTF(5, 0)
static void record(struct uetd_ledger *ledger, enum uetd_rule_id rule, enum uetd_severity severity,
                   uint64_t frame, const char *format, va_list arguments)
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
    finding->is_harm = false;
    finding->frame = frame;
    vsnprintf(finding->message, sizeof finding->message, format, arguments);
}

void uetd_ledger_add_finding(struct uetd_ledger *ledger, enum uetd_rule_id rule,
                             enum uetd_severity severity, uint64_t frame, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(ledger, rule, severity, frame, format, arguments);
    va_end(arguments);
}

const struct uetd_rule *uetd_ledger_rule(const struct uetd_ledger *ledger, enum uetd_rule_id rule)
{
    if (rule >= UETD_RULE_COUNT && ledger->own_rules)
        return &ledger->own_rules[rule - UETD_RULE_COUNT];
    return &uetd_rules[rule];
}

enum uetd_severity uetd_ledger_severity(const struct uetd_ledger *ledger, enum uetd_rule_id rule,
                                        enum uetd_breach breach)
{
    return uetd_severity_of(uetd_ledger_rule(ledger, rule), ledger->edition, breach);
}

void uetd_ledger_vbreach(struct uetd_ledger *ledger, enum uetd_rule_id rule,
                         enum uetd_breach breach, uint64_t frame, const char *format,
                         va_list arguments)
{
    size_t index = ledger->findings.count;
    record(ledger, rule, uetd_ledger_severity(ledger, rule, breach), frame, format, arguments);
    if (index < ledger->findings.count)
        ledger->findings.items[index].is_harm = breach == UETD_BREACH_HARM;
}

void uetd_ledger_breach(struct uetd_ledger *ledger, enum uetd_rule_id rule, enum uetd_breach breach,
                        uint64_t frame, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    uetd_ledger_vbreach(ledger, rule, breach, frame, format, arguments);
    va_end(arguments);
}

bool uetd_ledger_has_failure(const struct uetd_ledger *ledger, const uint8_t *overrides)
{
    UETD_EACH (finding, ledger->findings)
        if (uetd_rule_fails(overrides, finding->rule, finding->severity))
            return true;
    return false;
}

static size_t count_listed(const struct uetd_ledger *ledger, const struct uetd_finding *like)
{
    size_t count = 0;
    for (size_t i = 0; i < ledger->findings.count; i++)
        count += ledger->findings.items[i].rule == like->rule &&
                 ledger->findings.items[i].severity == like->severity;
    return count;
}

bool uetd_ledger_list(struct uetd_ledger *ledger, const struct uetd_finding *finding)
{
    if (count_listed(ledger, finding) >= UETD_FINDINGS_LISTED)
        return false;
    bool listed = UETD_ADD(&ledger->findings, *finding);
    ledger->out_of_memory |= !listed;
    return listed;
}

void uetd_ledger_merge(struct uetd_ledger *ledger, const struct uetd_ledger *from)
{
    for (size_t rule = 0; rule < UETD_RULE_SLOTS; rule++) {
        ledger->occasions[rule] += from->occasions[rule];
        ledger->breaches[rule][UETD_SEVERITY_WARN] += from->breaches[rule][UETD_SEVERITY_WARN];
        ledger->breaches[rule][UETD_SEVERITY_FAIL] += from->breaches[rule][UETD_SEVERITY_FAIL];
        ledger->self_reported[rule] |= from->self_reported[rule];
        ledger->unread[rule] |= from->unread[rule];
        ledger->certain[rule] |= from->certain[rule];
        if (from->skipped[rule] && (from->unread[rule] || !ledger->unread[rule]))
            ledger->skipped[rule] = from->skipped[rule];
    }
    for (size_t i = 0; i < from->findings.count; i++)
        uetd_ledger_list(ledger, &from->findings.items[i]);
    for (size_t i = 0; i < from->notes.count; i++)
        uetd_ledger_note(ledger, "%s", from->notes.items[i].text);
    for (size_t i = 0; i < from->measurements.count; i++)
        uetd_ledger_measure(ledger, from->measurements.items[i].name,
                            from->measurements.items[i].value);
    if (from->evidence != UETD_EVIDENCE_WIRE)
        ledger->evidence = from->evidence;
    ledger->out_of_memory |= from->out_of_memory;
}

void uetd_ledger_place_findings(struct uetd_ledger *ledger, uint64_t last_frame)
{
    UETD_EACH (finding, ledger->findings)
        if (!finding->frame && !finding->after_frame)
            finding->after_frame = last_frame;
}

void uetd_ledger_note(struct uetd_ledger *ledger, const char *format, ...)
{
    if (ledger->notes.count == UETD_NOTES_LISTED)
        return;
    struct uetd_note note;
    UETD_FORMAT(note.text, sizeof note.text, format);
    for (size_t i = 0; i < ledger->notes.count; i++)
        if (strcmp(ledger->notes.items[i].text, note.text) == 0)
            return;
    if (ledger->notes.count == UETD_NOTES_LISTED - 1)
        strcpy(note.text, "further notes are left out");
    if (!UETD_ADD(&ledger->notes, note))
        ledger->out_of_memory = true;
}

static struct uetd_measurement *find_figure(const struct uetd_ledger *ledger, const char *name)
{
    UETD_EACH (figure, ledger->measurements)
        if (strcmp(figure->name, name) == 0)
            return figure;
    return NULL;
}

double uetd_ledger_figure(const struct uetd_ledger *ledger, const char *name)
{
    const struct uetd_measurement *figure = find_figure(ledger, name);
    return figure ? figure->value : 0;
}

void uetd_ledger_measure(struct uetd_ledger *ledger, const char *name, double value)
{
    struct uetd_measurement *slot = find_figure(ledger, name);
    if (!slot)
        slot = UETD_PUSH(&ledger->measurements);
    if (!slot) {
        ledger->out_of_memory = true;
        return;
    }
    memcpy(slot->name, name, strnlen(name, sizeof slot->name - 1));
    slot->value = value;
}
