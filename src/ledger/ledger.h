/* What one test or one capture showed, rule by rule. Every oracle and the runner write here. */
#ifndef UETD_LEDGER_LEDGER_H
#define UETD_LEDGER_LEDGER_H

#include "base/array.h"
#include "rules/rules.h"

#include <stdarg.h>

enum {
    UETD_FINDINGS_LISTED = 20, /* per rule and severity; further ones are only counted */
    UETD_NOTES_LISTED = 100,
    UETD_MESSAGE_TEXT = 400,
};

enum uetd_evidence {
    UETD_EVIDENCE_WIRE,
    UETD_EVIDENCE_SIMULATION,
    UETD_EVIDENCE_SELF_REPORTED
};

struct uetd_finding {
    enum uetd_rule_id rule;
    enum uetd_severity severity;
    bool is_harm;
    uint64_t frame;       /* from 1; 0 if no single frame shows it */
    uint64_t after_frame; /* then the last one before it, if that is known */
    char message[UETD_MESSAGE_TEXT];
};

struct uetd_note {
    char text[UETD_MESSAGE_TEXT];
};

struct uetd_measurement {
    char name[64];
    double value;
};

struct uetd_plot;

struct uetd_ledger {
    /* The owner sets these two, and a reset keeps them. */
    enum uetd_edition edition;         /* that the device is held to */
    const struct uetd_rule *own_rules; /* those of the script that runs, or NULL */

    /* A rule passes only if its precondition occurred. */
    uint64_t occasions[UETD_RULE_SLOTS];
    uint64_t breaches[UETD_RULE_SLOTS][2]; /* by severity */
    const char *skipped[UETD_RULE_SLOTS];  /* why evidence was lacking; static text */
    enum uetd_evidence evidence;           /* of every rule but the self-reported ones */
    bool self_reported[UETD_RULE_SLOTS];
    bool unread[UETD_RULE_SLOTS];  /* memory that it is about could not be read: it cannot pass */
    bool certain[UETD_RULE_SLOTS]; /* no loss, repeat or delay on the path explains its breach */
    UETD_ARRAY(struct uetd_finding) findings;
    UETD_ARRAY(struct uetd_note) notes;
    UETD_ARRAY(struct uetd_measurement) measurements;
    struct uetd_plot *plot; /* NULL unless it was asked for */
    bool out_of_memory;     /* something was lost: the result is a tester fault */
};

/* NULL when memory runs out. */
UETD_MUST_USE struct uetd_ledger *uetd_ledger_new(void);
void uetd_ledger_free(struct uetd_ledger *ledger);

/* Has the oracle plot the load too. */
void uetd_ledger_want_plot(struct uetd_ledger *ledger);

/* Empties it for reuse. */
void uetd_ledger_reset(struct uetd_ledger *ledger);

static inline void uetd_ledger_occasion(struct uetd_ledger *ledger, enum uetd_rule_id rule)
{
    ledger->occasions[rule]++;
}

static inline void uetd_ledger_skip(struct uetd_ledger *ledger, enum uetd_rule_id rule,
                                    const char *why)
{
    ledger->skipped[rule] = why;
}

/* As a skip, but the rule does not pass on its other occasions either. */
static inline void uetd_ledger_unread(struct uetd_ledger *ledger, enum uetd_rule_id rule,
                                      const char *why)
{
    ledger->skipped[rule] = why;
    ledger->unread[rule] = true;
}

static inline uint64_t uetd_ledger_breaches(const struct uetd_ledger *ledger,
                                            enum uetd_rule_id rule)
{
    return ledger->breaches[rule][UETD_SEVERITY_WARN] + ledger->breaches[rule][UETD_SEVERITY_FAIL];
}

/* A rule of the catalogue, or one of the script's own. */
const struct uetd_rule *uetd_ledger_rule(const struct uetd_ledger *ledger, enum uetd_rule_id rule);

/* What such a breach would weigh here. */
enum uetd_severity uetd_ledger_severity(const struct uetd_ledger *ledger, enum uetd_rule_id rule,
                                        enum uetd_breach breach);

/* Records a finding. The caller says what it saw, and uetd_severity_of what that weighs. */
UETD_PRINTF(5, 6)
void uetd_ledger_breach(struct uetd_ledger *ledger, enum uetd_rule_id rule, enum uetd_breach breach,
                        uint64_t frame, const char *format, ...);
UETD_PRINTF(5, 0)
void uetd_ledger_vbreach(struct uetd_ledger *ledger, enum uetd_rule_id rule,
                         enum uetd_breach breach, uint64_t frame, const char *format,
                         va_list arguments);

/* Places each finding that has no frame, and no place yet, after this frame. */
void uetd_ledger_place_findings(struct uetd_ledger *ledger, uint64_t last_frame);

/* Whether any finding fails under a profile's overrides, which may be NULL. */
bool uetd_ledger_has_failure(const struct uetd_ledger *ledger, const uint8_t *overrides);

/* Lists a finding that another ledger has counted. False if there are enough of its kind. */
bool uetd_ledger_list(struct uetd_ledger *ledger, const struct uetd_finding *finding);

/* Adds all that `from` holds but its plot. */
void uetd_ledger_merge(struct uetd_ledger *ledger, const struct uetd_ledger *from);

/* Records a finding that has been weighed. */
UETD_PRINTF(5, 6)
void uetd_ledger_add_finding(struct uetd_ledger *ledger, enum uetd_rule_id rule,
                             enum uetd_severity severity, uint64_t frame, const char *format, ...);

/* A remark that is no verdict. One that is already there is not repeated. */
UETD_PRINTF(2, 3) void uetd_ledger_note(struct uetd_ledger *ledger, const char *format, ...);

/* A figure that is reported, not judged. It replaces an earlier one of that name. */
void uetd_ledger_measure(struct uetd_ledger *ledger, const char *name, double value);

/* The figure of that name; 0 if there is none. */
double uetd_ledger_figure(const struct uetd_ledger *ledger, const char *name);

#endif
