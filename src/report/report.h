/* Turns what tests and captures showed into verdicts, output and an exit status. */
#ifndef UETD_REPORT_REPORT_H
#define UETD_REPORT_REPORT_H

#include "capture/recording.h"
#include "device/device.h"
#include "ledger/ledger.h"

#include <uetdrill/codec.h>

#include <limits.h>
#include <stdio.h>

#define UETD_EXCERPT_FILE "findings.pcapng" /* of `check` */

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

/* Whether a test of an endpoint saw a message through, to or from it. */
enum uetd_messages {
    UETD_MESSAGES_NOT_APPLICABLE,
    UETD_MESSAGES_NONE,
    UETD_MESSAGES_SOME
};

/*
 * One test, or one line of `selftest`. Its verdict follows from the findings in its ledger, after
 * overrides and --strict; without any it is `outcome`. A mere warning does not hide an outcome of
 * fail or inconclusive.
 */
struct uetd_result {
    const char *id;
    const char *title;
    enum uetd_verdict outcome; /* a line of `selftest` may also fail without a finding */
    const char *reason;        /* for every outcome but pass */
    bool exempt;               /* it was skipped, and does not apply to this device */
    bool partial;              /* it was skipped only for the rules that had no occasion */
    const char *untried;       /* why a case that does apply was skipped, or NULL */
    const char *blocked_by;    /* the id of the broken basic that it depends on, or NULL */
    const char *cause;         /* of a broken basic: what is wrong; else NULL */
    enum uetd_rule_id cause_rule;
    enum uetd_messages messages;
    const enum uetd_rule_id *rules; /* that it covers */
    size_t rule_count;
    const struct uetd_ledger *ledger; /* may be NULL, as may all that follows */
    const char *again;                /* the command that repeats it */
    const char *script;               /* the text of its .uet file */
    const char *reproducer;           /* a short script that repeats its findings */
    const char *output;               /* of the profile's commands */
    const struct uetd_recording *recording;
    const struct uetd_wire *wire; /* of the recording, if it is not that of the device */
    struct uetd_cipher *cipher;   /* opens it */
};

struct uetd_chart;
struct uetd_expect;
struct uetd_frame;
struct uetd_library;
struct uetd_profile;
struct uetd_results;
struct uetd_survey;
struct uetd_test_record;

struct uetd_report_config {
    const char *command; /* "run", "check", ... */
    enum uetd_format format;
    enum uetd_strict strict;
    const char *out;    /* the folder of --out, or NULL */
    const char *expect; /* the file of --expect, or NULL */
    const char *dut;    /* its name */
    uint64_t seed;
    const struct uetd_profile *declared; /* its device, [rules] and [report]; may be NULL */
    const char *profile;                 /* the path of --dut, or NULL */
    const char *shard;                   /* "I/N", or NULL */
    const char *setup_script;            /* the path of the profile's, or NULL */
    const char *kind;                    /* "endpoint" or "switch"; NULL if it may be either */
    const char *fault, *variant;         /* of the model, or NULL */
    const char *again;                   /* the command that repeats a `check`, or NULL */
    const char *plan;                    /* a digest of the tests of all shards, or NULL */
    const char *certify;                 /* the UEC profile to certify, or NULL */
    const struct uetd_library *library;  /* with it, each UEC profile gets a verdict */
    bool keep_commands; /* the results may hold the profile's commands, and their output */
    bool dated;         /* the results say when the run began */
    const struct uetd_results *head; /* stored results to go on from; they must outlast it */
    /* If set, it may refuse the file of --expect for a name that nothing has. */
    bool (*vet_expect)(const void *context, const struct uetd_expect *expect,
                       struct uetd_error *error);
    const void *vet_context;
    FILE *stream; /* NULL: standard output */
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

/* For `inline`: the notes, measurements and charts of the whole run. */
UETD_MUST_USE bool uetd_report_add_figures(struct uetd_report *report,
                                           const struct uetd_ledger *ledger,
                                           const struct uetd_chart *charts, size_t count,
                                           struct uetd_error *error);

/* For `check`, before its rules: the verdict on one capture, which may consist of several files. */
void uetd_report_add_capture(struct uetd_report *report, const struct uetd_result *result,
                             const char *const *files, size_t file_count);

/* For `check`, before its rules: a frame near a finding, for the ladders. In the order seen. */
void uetd_report_frame(struct uetd_report *report, const struct uetd_frame *frame,
                       const struct uetd_packet *packet);

/* For `check`, before its rules: the survey of its layouts, which must last until the close. */
void uetd_report_survey(struct uetd_report *report, const struct uetd_survey *survey);

/* A test of stored results, whose capture is in `folder`. */
UETD_MUST_USE bool uetd_report_add_stored(struct uetd_report *report,
                                          const struct uetd_test_record *test, const char *folder,
                                          struct uetd_error *error);

/* Under --out: keeps a copy of a file that the results depend on, as inputs/NAME. */
UETD_MUST_USE bool uetd_report_input(struct uetd_report *report, const char *stem,
                                     const char *ending, const char *path,
                                     struct uetd_error *error);

/* A number at the top level of the JSON, such as "packets". */
void uetd_report_count(struct uetd_report *report, const char *name, uint64_t count);

/*
 * Under --out: where to write a further file, such as UETD_EXCERPT_FILE, which must be a capture.
 * It appears in the folder together with the results.
 */
UETD_MUST_USE bool uetd_report_file(struct uetd_report *report, const char *name,
                                    char path[PATH_MAX], struct uetd_error *error);

/*
 * Ends the output, frees the report and gives the exit status. A run that was not `complete` is
 * marked so and never exits 0. The error is set with UETD_EXIT_ERROR.
 */
UETD_MUST_USE enum uetd_exit uetd_report_close(struct uetd_report *report, bool complete,
                                               struct uetd_error *error);

/*
 * In place of the close, for a report with no folder: frees it, prints nothing more, and gives its
 * tallied results. NULL on an error.
 */
UETD_MUST_USE struct uetd_results *uetd_report_take(struct uetd_report *report,
                                                    struct uetd_error *error);

#endif
