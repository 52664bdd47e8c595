/* A vendor's harness, built for libFuzzer or AFL++, as a program that runs one input. */
#ifndef UETD_TRIAGE_HARNESS_H
#define UETD_TRIAGE_HARNESS_H

#include "os/child.h"

enum {
    UETD_CRASH_TITLE = 300,
    UETD_CRASH_LOG = 16384
};

/* How a run ended, as far as its output and its status tell. */
struct uetd_crash {
    bool crashed;
    /* Equal for runs that went wrong in the same way at the same place, with or without symbols. */
    uint64_t fingerprint;
    char title[UETD_CRASH_TITLE];   /* "heap-buffer-overflow in store (parser.c:80)" */
    char place[UETD_CRASH_TITLE];   /* the vendor's function and line; empty without symbols */
    char reading[UETD_CRASH_TITLE]; /* of a field that was read wrongly: "0, but it is 0x3e8" */
    bool is_refusal;                /* of a well-formed packet, for which the title has no reason */
    char log[UETD_CRASH_LOG];       /* the start of its output */
};

struct uetd_harness {
    const char *program;
    uetd_time timeout; /* for one input, after which it counts as a hang */
};

/* Fails unless the program is a file that can be run. */
UETD_MUST_USE bool uetd_harness_check(const struct uetd_harness *harness, struct uetd_error *error);

/* Starts it on an input. Symbols make a run that crashes ten times as slow. NULL on an error. */
UETD_MUST_USE struct uetd_child *uetd_harness_start(const struct uetd_harness *harness,
                                                    const char *input, bool with_symbols,
                                                    struct uetd_error *error);

/* Reads its output to the end, and frees the child. False if the program could not be run at all.
 */
UETD_MUST_USE bool uetd_harness_finish(const struct uetd_harness *harness, struct uetd_child *child,
                                       struct uetd_crash *crash, struct uetd_error *error);

/* Both in one. */
UETD_MUST_USE bool uetd_harness_run(const struct uetd_harness *harness, const char *input,
                                    bool with_symbols, struct uetd_crash *crash,
                                    struct uetd_error *error);

/* Puts the whole path of a file into a variable, so that no command has to quote it. */
UETD_MUST_USE bool uetd_harness_export(const char *name, const char *path,
                                       struct uetd_error *error);

#endif
