/*
 * Tells a device's faults from the path's. A cable that loses, repeats or delays a packet can make
 * a correct device look wrong, but it does so at random. A fault comes back when the case is run
 * again, and at the same packet. Wear comes back at another packet, so it stands only where the
 * frames show that the path behaved. This module counts, over the runs of one case, how often each
 * finding came back; it is pure arithmetic, and runner/attempts.c feeds it.
 */
#ifndef UETD_RUNNER_RECURRENCE_H
#define UETD_RUNNER_RECURRENCE_H

#include "base/array.h"
#include "rules/rules.h"

enum {
    UETD_PATH_CONFIRMED_LIMIT = 256
};

/* What a session has learnt about its path. Zeroed is nothing. */
struct uetd_path_record {
    uint64_t quiet_cases;  /* that had no finding */
    uint64_t quiet_frames; /* in those */
    bool disturbed;        /* a finding did not come back */
    /* The wordings of findings that were confirmed, and need not be again. */
    uint64_t confirmed[UETD_PATH_CONFIRMED_LIMIT];
    size_t confirmed_count;
};

/* A finding, reduced to what two runs can share. */
struct uetd_fingerprint {
    enum uetd_rule_id rule;
    enum uetd_severity severity;
    uint64_t wording; /* a digest of its rule and its text without the numbers */
    uint64_t place;   /* a digest of where in the case it arose */
    bool is_harm;     /* as the oracle or the scoreboard saw it: a script's may be a time-out */
};

struct uetd_fingerprint_count {
    struct uetd_fingerprint fingerprint;
    unsigned runs, last_run;                   /* that had it at this place */
    unsigned runs_anywhere, last_run_anywhere; /* that had its wording */
    uint32_t harmed_runs;                      /* bit n: it was harm in run n */
};

/* The runs of one case. Set `path`, and zero the rest. */
struct uetd_recurrence {
    struct uetd_path_record *path;
    unsigned runs;
    size_t frames;         /* of the longest run */
    unsigned orderly_runs; /* whose frames show no loss, repeat or reordering; the caller counts */
    UETD_ARRAY(struct uetd_fingerprint_count) counts;
};

enum uetd_standing {
    UETD_STANDING_REFUTED, /* it came too seldom to be blamed on the device */
    UETD_STANDING_OPEN,    /* more runs will tell */
    UETD_STANDING_CONFIRMED
};

/* Starts to count a run that had this many frames. */
void uetd_recurrence_begin_run(struct uetd_recurrence *recurrence, size_t frames);

/* Counts a finding of the present run. False when memory runs out. */
UETD_MUST_USE bool uetd_recurrence_add(struct uetd_recurrence *recurrence,
                                       const struct uetd_fingerprint *fingerprint);

/* The best standing among the findings of this rule and severity, of all runs so far. */
enum uetd_standing uetd_recurrence_standing(const struct uetd_recurrence *recurrence,
                                            enum uetd_rule_id rule, enum uetd_severity severity);

/* Whether harm was seen that a run with nothing wrong does not refute: it may take longer to
 * return. */
bool uetd_recurrence_awaits_harm(const struct uetd_recurrence *recurrence);

/* Teaches the path's record what these runs showed, and frees them. */
void uetd_recurrence_end(struct uetd_recurrence *recurrence);

#endif
