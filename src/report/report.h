/* Turns what tests and captures showed into verdicts, output and an exit status. */
#ifndef UETD_REPORT_REPORT_H
#define UETD_REPORT_REPORT_H

#include "io/recording.h"
#include "rules/device.h"
#include "rules/ledger.h"

#include <uetdrill/codec.h>

#include <limits.h>
#include <stdio.h>

enum uetd_verdict {
    UETD_VERDICT_PASS,
    UETD_VERDICT_FAIL,
    UETD_VERDICT_WARN,
    UETD_VERDICT_SKIP,
    UETD_VERDICT_INCONCLUSIVE
};
enum uetd_format {
    UETD_FORMAT_TEXT,
    UETD_FORMAT_TAP,
    UETD_FORMAT_JSON,
    UETD_FORMAT_JUNIT
};
enum uetd_strict {
    UETD_STRICT_OFF,
    UETD_STRICT_ALL,
    UETD_STRICT_MUST
};

/* Precedence: error, failure, undecided. */
enum uetd_exit {
    UETD_EXIT_OK,
    UETD_EXIT_FAILURE,
    UETD_EXIT_ERROR,
    UETD_EXIT_UNDECIDED
};

/*
 * One test, or one line of `selftest`. Its verdict follows from the findings in its ledger, after
 * overrides and --strict; without any it is `outcome`. A mere warning does not hide an outcome of
 * fail or inconclusive.
 */
struct uetd_result {
    const char *id;
    const char *title;
    enum uetd_verdict outcome;      /* a line of `selftest` may also fail without a finding */
    const char *reason;             /* for every outcome but pass */
    const enum uetd_rule_id *rules; /* that it covers */
    size_t rule_count;
    const struct uetd_ledger *ledger; /* may be NULL, as may all that follows */
    const char *again;                /* the command that repeats it */
    const char *script;               /* the text of its .uet file */
    const char *output;               /* of the profile's commands */
    const struct uetd_recording *recording;
};

struct uetd_report_config {
    const char *command; /* "run", "check", ... */
    enum uetd_format format;
    enum uetd_strict strict;
    const char *out;          /* the folder of --out, or NULL */
    const char *expect;       /* the file of --expect, or NULL */
    const uint8_t *overrides; /* per rule, enum uetd_override; may be NULL */
    const char *dut;          /* its name */
    uint64_t seed;
    const struct uetd_device *device; /* as declared, and how to decode recordings; may be NULL */
    const char *profile;              /* the path of --dut, or NULL */
    const char *shard;                /* "I/N", or NULL */
    FILE *stream;                     /* NULL: standard output */
};

struct uetd_report;

UETD_MUST_USE struct uetd_report *uetd_report_open(const struct uetd_report_config *config,
                                                   struct uetd_error *error);

/* Writes it out as far as the format allows, and keeps none of its pointers. */
UETD_MUST_USE bool uetd_report_add(struct uetd_report *report, const struct uetd_result *result,
                                   struct uetd_error *error);

/* For `check`: each rule that had an occasion, a finding or a skip becomes a test of its own. */
UETD_MUST_USE bool uetd_report_add_rules(struct uetd_report *report,
                                         const struct uetd_ledger *ledger,
                                         struct uetd_error *error);

/* A number at the top level of the JSON, such as "packets". */
void uetd_report_count(struct uetd_report *report, const char *name, uint64_t count);

/*
 * Under --out: where to write a further file, such as "findings.pcapng". It appears in the folder
 * together with the results.
 */
UETD_MUST_USE bool uetd_report_file(struct uetd_report *report, const char *name,
                                    char path[PATH_MAX], struct uetd_error *error);

/*
 * Ends the output, frees the report and gives the exit status. A run that was not `complete` is
 * marked so and never exits 0. The error is set with UETD_EXIT_ERROR.
 */
UETD_MUST_USE enum uetd_exit uetd_report_close(struct uetd_report *report, bool complete,
                                               struct uetd_error *error);

#endif
