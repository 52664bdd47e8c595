/*
 * The checker of the installed library. It has no rules of its own: it hands what it is given to
 * the endpoint oracle, the scoreboard and the link oracle, which share one ledger.
 *
 *   checker.c    frames, and the checker's life
 *   upper.c      buffers, stores and completions
 *   line.c       the link layer
 *   results.c    findings, the report and the files
 */
#ifndef UETD_KIT_CHECKER_H
#define UETD_KIT_CHECKER_H

#include "capture/pcapng_writer.h"
#include "capture/trace.h"
#include "check/excerpt.h"
#include "kit/request.h"
#include "oracle/endpoint/oracle.h"
#include "oracle/link/link.h"
#include "scoreboard/scoreboard.h"

/* Beats of a memory bus that continue each other reach the scoreboard as one store. */
struct uetd_gathered_store {
    uetd_id id;
    uint64_t offset;
    size_t length;
    uint8_t bytes[UETD_MAX_FRAME];
};

struct uetd_checker_results {
    struct uetd_report *report;
    struct uetd_excerpt *excerpt; /* this and the next are NULL without a folder */
    struct uetd_pcapng *frames;
    char *folder;
    FILE *stream;
    char *text;
    size_t length;
    enum uetd_exit status;
};

struct uetd_checker {
    const struct uetd_profile
        *profile;              /* NULL in a checker of uetd_checker_new, which only watches */
    struct uetd_device device; /* the profile's, with the IP version of its frames */
    struct uetd_wide address;  /* the device's, from the profile or the first frame */
    unsigned sight;
    struct uetd_wire wire;
    struct uetd_ledger *ledger;
    uint64_t frames;
    uetd_time now;
    bool finished;
    bool heard_device;
    bool memory_pending; /* at the end, acknowledged writes were neither stored nor overdue */
    bool refused;        /* some input, so the verdict would rest on a part */
    struct uetd_error first_refusal;

    /* These wait for the device's address. */
    struct uetd_oracle *oracle;
    struct uetd_scoreboard *board;
    struct uetd_cipher *cipher;
    uint8_t plaintext[UETD_MAX_FRAME];

    struct uetd_gathered_store store;
    struct uetd_request_room *room;
    UETD_ARRAY(struct uetd_note) unfinished;

    struct uetd_link_oracle *link;
    struct uetd_trace_clock line_clock;
    struct uetd_trace_syntax *syntax;

    struct uetd_checker_results results;
};

/* The guard of every input: fails unless the checker is open and was promised this sight. */
UETD_MUST_USE bool uetd_checker_takes(const struct uetd_checker *checker, unsigned sight,
                                      struct uetd_error *error);

/* Ends every input: returns `taken`, and remembers a refusal. */
bool uetd_checker_conclude(struct uetd_checker *checker, bool taken, struct uetd_error *error);

/* Makes the endpoint oracle and the scoreboard, for the device at checker->address. */
UETD_MUST_USE bool uetd_checker_start_judging(struct uetd_checker *checker,
                                              struct uetd_error *error);

/* The rest joins the files: each part starts with the checker, and has its say at the end. */
UETD_MUST_USE bool uetd_upper_start(struct uetd_checker *checker, struct uetd_error *error);
/* Hands the gathered store on. Whatever else reaches the scoreboard comes after this. */
void uetd_upper_flush(struct uetd_checker *checker);
void uetd_upper_finish(struct uetd_checker *checker);

UETD_MUST_USE bool uetd_line_start(struct uetd_checker *checker, struct uetd_error *error);
void uetd_line_frame(struct uetd_checker *checker, enum uetd_end from,
                     const struct uetd_seen *seen);
UETD_MUST_USE bool uetd_line_finish(struct uetd_checker *checker, struct uetd_error *error);

/* The folder may be NULL. */
UETD_MUST_USE bool uetd_checker_results_start(struct uetd_checker *checker, const char *folder,
                                              struct uetd_error *error);
UETD_MUST_USE bool uetd_checker_results_frame(struct uetd_checker *checker, enum uetd_end from,
                                              const struct uetd_seen *seen,
                                              struct uetd_error *error);
UETD_MUST_USE bool uetd_checker_results_finish(struct uetd_checker *checker,
                                               struct uetd_error *error);
void uetd_checker_results_free(struct uetd_checker *checker);

#endif
