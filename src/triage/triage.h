/*
 * From a fuzzer's folder of crashes to a bug report. Every input is run again, and those that go
 * wrong alike form a group. One of each group is minimised, and groups with one cause are joined.
 */
#ifndef UETD_TRIAGE_TRIAGE_H
#define UETD_TRIAGE_TRIAGE_H

#include "codec/domain.h"
#include "report/report.h"
#include "triage/harness.h"

#include <signal.h>

struct uetd_triage_config {
    struct uetd_harness harness;
    char *const *paths; /* files, and folders to search */
    size_t path_count;
    struct uetd_wire wire; /* as for uetd_sequence_guess_wire */
    bool protect_given;
    const struct uetd_domain *domain; /* whose keys open and seal TSS packets; may be NULL */
    unsigned jobs;
    const char *out; /* the folder for the minimised inputs */
    FILE *stream;
    FILE *progress; /* a terminal, or NULL */
    const volatile sig_atomic_t *stop;
    /* Appends a space and the word, quoted for a shell. */
    void (*add_word)(char *command, size_t size, const char *word);
};

/* A failure if there is a cause; undecided if there are inputs, but none crashes again. */
UETD_MUST_USE enum uetd_exit uetd_triage(const struct uetd_triage_config *config,
                                         struct uetd_error *error);

#endif
