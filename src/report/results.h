/*
 * The results of a run. Every format is printed from these structs, and store/stored.h turns them
 * into JSON and back, so results that were read from a folder print as they did when they were
 * made. A text may be NULL only where a comment says "optional". Rules are named by their ids as
 * text, since a script may declare its own and another version may have others.
 */
#ifndef UETD_REPORT_RESULTS_H
#define UETD_REPORT_RESULTS_H

#include "ledger/chart.h"
#include "profile/identity.h"
#include "report/arena.h"
#include "report/report.h"

enum {
    UETD_RESULTS_SCHEMA = 1,
    UETD_VERDICT_COUNT = UETD_VERDICT_INCONCLUSIVE + 1
};

struct uetd_finding_record {
    const char *rule, *test;
    enum uetd_verdict severity; /* fail or warn, after overrides and --strict */
    uint64_t frame;             /* from 1; 0 if no single frame shows it */
    uint64_t after_frame;       /* then the last one before it; 0 if there was none */
    const char *message;        /* what was seen */
    const char *cause;          /* optional: the wrong layout that explains it */
    const char *expected;       /* optional, as is the next; tallying copies them here */
    const char *again;
};

/* What one test, or the whole run, showed of a rule. */
struct uetd_rule_record {
    const char *rule;
    enum uetd_rule_id id; /* UETD_RULE_COUNT if the catalogue lacks it */
    enum uetd_verdict verdict;
    const char *reason; /* optional; with a pass, why it was checked only in part */
    uint64_t occasions, breaches;
    enum uetd_evidence evidence;
    bool failure_overridden;
    const char *level, *grade, *text; /* optional, but there if it is broken or in a run's sums */
    /* In a run's sums alone. */
    enum uetd_verdict severity; /* of a breach that does no harm, before overrides and --strict */
    bool checked_in_part;
};

/* A frame in the ladder diagram of a test. */
struct uetd_rung {
    uint64_t frame, time_ns, port, length;
    const char *from;
    const char *to, *summary; /* optional */
};

struct uetd_rungs {
    struct uetd_rung *items;
    size_t count, capacity;
};

/* Point n stands at at[n], and spans least[n] to most[n]. */
struct uetd_series_record {
    UETD_ARRAY(uint64_t) at, least, most;
};

struct uetd_plot_record {
    uint64_t requests, entropy_values;
    UETD_ARRAY(uint64_t) time_ns;
    struct uetd_series_record in_flight, rtt_ns, entropy;
};

struct uetd_chart_record {
    const char *title, *across;
    enum uetd_chart_unit unit;
    uint64_t samples;
    struct uetd_series_record bars;
};

struct uetd_figure_record {
    const char *name;
    double value;
};

struct uetd_figure_records {
    struct uetd_figure_record *items;
    size_t count, capacity;
};

/* What is reported and not judged, of a test or of a whole run. */
struct uetd_remarks {
    struct uetd_texts notes;
    struct uetd_figure_records measurements;
    const struct uetd_plot_record *plot; /* optional */
};

struct uetd_broken_basic {
    const char *rule, *message;
};

/* struct uetd_result says what most of these mean. Every pointer but `id` is optional. */
struct uetd_test_record {
    const char *id, *title;
    enum uetd_verdict verdict;
    const char *reason;
    struct uetd_texts rules;                      /* that it covers */
    UETD_ARRAY(struct uetd_rule_record) coverage; /* those, and all that arose in it */
    UETD_ARRAY(struct uetd_finding_record) findings;
    bool failed_itself; /* apart from any finding */
    bool exempt;
    enum uetd_messages messages;
    const char *untried, *blocked_by;
    const struct uetd_broken_basic *cause;
    const char *expected_failure, *unexpected_pass; /* the reason that --expect gives */
    const char *again, *script, *reproducer, *output;
    const char *capture; /* its name in the folder */
    struct uetd_rungs ladder;
    struct uetd_remarks remarks;
};

/* What `check` found in one capture. Of each broken rule it has the first finding. */
struct uetd_capture_record {
    struct uetd_test_record test; /* named after the first file */
    struct uetd_texts files;      /* several, if they are the rotated parts of one recording */
};

struct uetd_cause {
    const char *rule, *message;
    enum uetd_verdict verdict;                  /* fail or inconclusive */
    const struct uetd_finding_record *evidence; /* NULL if it failed no test */
    struct uetd_texts tests;                    /* that it fails, leaves inconclusive or blocks */
    uint64_t blocked;                           /* how many of them it blocks */
    bool is_plain;                              /* there is no diagnosis: its rule names it */
};

struct uetd_skip_group {
    const char *remedy;
    struct uetd_texts tests;
};

/* What can be certified. The profiles of an endpoint are in the order of enum uetd_uec_profile. */
enum uetd_target {
    UETD_TARGET_AI_BASE,
    UETD_TARGET_AI_FULL,
    UETD_TARGET_HPC,
    UETD_TARGET_SWITCH,
    UETD_TARGET_COUNT
};

enum uetd_conformance {
    UETD_CONFORMANCE_INCOMPLETE,
    UETD_CONFORMANCE_CONFORMS,
    UETD_CONFORMANCE_FAILS,
    UETD_CONFORMANCE_NOT_CLAIMED
};

enum uetd_obstacle_kind {
    UETD_OBSTACLE_FAILED,
    UETD_OBSTACLE_UNDECLARED,
    UETD_OBSTACLE_WARNED,
    UETD_OBSTACLE_SKIPPED,
    UETD_OBSTACLE_INCONCLUSIVE,
    UETD_OBSTACLE_WAIVED,
    UETD_OBSTACLE_DOWNGRADED,
    UETD_OBSTACLE_NOT_RUN,
    UETD_OBSTACLE_UNFINISHED
};

struct uetd_obstacle {
    enum uetd_obstacle_kind kind;
    const char *reason;
    struct uetd_texts rules, tests;
};

struct uetd_must_counts {
    uint64_t held, held_in_part, warned, failed, open, not_applicable, uncheckable;
};

/* The verdict for one UEC profile. */
struct uetd_target_record {
    enum uetd_target target;
    enum uetd_conformance verdict;
    const struct uetd_must_counts *must_rules; /* NULL if it is not claimed */
    UETD_ARRAY(struct uetd_obstacle) obstacles;
};

struct uetd_certification {
    enum uetd_target target;
    enum uetd_conformance verdict;
};

/* A mandatory row of the consortium's checklist. */
struct uetd_checklist_record {
    const char *id, *feature;
    enum uetd_verdict verdict;
    const char *reason; /* optional */
    struct uetd_texts rules;
};

enum uetd_device_kind {
    UETD_DEVICE_EITHER,
    UETD_DEVICE_ENDPOINT,
    UETD_DEVICE_SWITCH
};

/* The device as its profile declares it. */
struct uetd_device_record {
    enum uetd_device_kind kind;
    enum uetd_uec_profile uec_profile;
    enum uetd_protect protect;
    const char *edition, *ip, *carrier;
    uint64_t payload_mtu;
    struct uetd_texts features;
};

/* How the device was reached, and how long it was given. */
struct uetd_conditions {
    const char *attachment; /* optional */
    bool is_model;          /* uetdrill's own, in this process or served */
    struct uetd_figure_records timers_ns;
    double time_scale;
};

struct uetd_unexpected_pass {
    const char *pattern, *reason;
    uint64_t line;
};

struct uetd_total {
    const char *name; /* "packets" */
    uint64_t count;
};

struct uetd_summary {
    uint64_t tests[UETD_VERDICT_COUNT]; /* how many had each verdict */
};

struct uetd_results {
    struct uetd_arena arena;
    struct uetd_arena sums; /* holds what is worked out from the tests, until the next tally */

    uint64_t schema;
    const char *version, *command;
    const char *dut, *profile, *fault, *variant, *started, *shard, *plan; /* optional */
    struct uetd_identity identity;
    const struct uetd_device_record *device;  /* optional */
    const struct uetd_conditions *conditions; /* optional */
    uint64_t seed;
    enum uetd_strict strict;
    uint8_t overrides[UETD_RULE_COUNT]; /* enum uetd_override */

    UETD_ARRAY(struct uetd_test_record) tests;
    UETD_ARRAY(struct uetd_capture_record) captures;
    struct uetd_remarks remarks;
    UETD_ARRAY(struct uetd_chart_record) charts;
    UETD_ARRAY(struct uetd_total) totals;
    UETD_ARRAY(struct uetd_unexpected_pass) unexpected_passes;
    struct uetd_texts files; /* in the folder, beside the results */

    /* Set by uetd_results_tally. */
    bool complete;
    struct uetd_summary summary;
    uint64_t expected_failures;
    UETD_ARRAY(struct uetd_cause) causes;
    UETD_ARRAY(struct uetd_skip_group) skips;
    UETD_ARRAY(struct uetd_finding_record) findings;
    UETD_ARRAY(struct uetd_rule_record) rules;

    /* Set by uetd_certify. */
    struct uetd_certification *certification; /* NULL without --certify */
    UETD_ARRAY(struct uetd_target_record) profiles;
    UETD_ARRAY(struct uetd_checklist_record) checklist;
};

/* As the JSON spells them, by enum; each is ended by NULL. */
extern const char *const uetd_verdict_names[], *const uetd_evidence_names[];
extern const char *const uetd_target_names[], *const uetd_conformance_names[];
extern const char *const uetd_obstacle_names[], *const uetd_override_names[];
extern const char *const uetd_strict_names[], *const uetd_device_kind_names[];
extern const char *const uetd_uec_profile_names[], *const uetd_protect_names[];

/* The one that counts when both were given: fail, inconclusive, warn, pass, skip. */
enum uetd_verdict uetd_verdict_worse(enum uetd_verdict a, enum uetd_verdict b);

static inline bool uetd_verdict_is_breach(enum uetd_verdict verdict)
{
    return verdict == UETD_VERDICT_FAIL || verdict == UETD_VERDICT_WARN;
}

/* The frame at which a finding is shown: its own, or else the last one before it. */
static inline uint64_t uetd_finding_place(const struct uetd_finding_record *finding)
{
    return finding->frame ? finding->frame : finding->after_frame;
}

/* What a test showed of a rule; NULL if nothing. */
const struct uetd_rule_record *uetd_test_record_rule(const struct uetd_test_record *test,
                                                     const char *rule);

/* Whether it is a test of `check`, which is named after its one rule. */
bool uetd_test_record_is_rule(const struct uetd_test_record *test);

/* Gives it the rule's level, grade and text. */
void uetd_rule_record_describe(struct uetd_rule_record *record, const struct uetd_rule *rule);

/* The rule of a record: the catalogue's, or a script's own, which borrows from the record. */
struct uetd_rule uetd_rule_record_rule(const struct uetd_rule_record *record);

/* With no tests yet. NULL when memory runs out. */
UETD_MUST_USE struct uetd_results *uetd_results_new(const struct uetd_report_config *config);
void uetd_results_free(struct uetd_results *results);

/* False once memory has run out, so that something was lost. */
UETD_MUST_USE bool uetd_results_are_whole(const struct uetd_results *results,
                                          struct uetd_error *error);

/* The first test with this id, and a number such as "packets". NULL if there is none. */
const struct uetd_test_record *uetd_results_test(const struct uetd_results *results,
                                                 const char *id);
const uint64_t *uetd_results_total(const struct uetd_results *results, const char *name);

bool uetd_results_are_of_capture(const struct uetd_results *results);

/* That which the device is held to. */
enum uetd_edition uetd_results_edition(const struct uetd_results *results);

/* Works out the summary, causes, skips, findings and rules from the tests. */
void uetd_results_tally(struct uetd_results *results, bool complete);

/* These read tallied results. */
bool uetd_results_judged(const struct uetd_results *results);
/* Whether tests of an endpoint were skipped, and those that ran completed no message. */
bool uetd_results_lack_message(const struct uetd_results *results);
enum uetd_exit uetd_results_status(const struct uetd_results *results);

#endif
