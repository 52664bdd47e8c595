/*
 * The oracle as a library: frames in, findings out. It judges as `uetdrill check` does, reads no
 * clock and shares no state, so each thread may have a checker of its own.
 */
#ifndef UETDRILL_ORACLE_H
#define UETDRILL_ORACLE_H

#include <uetdrill/codec.h>

#ifdef __cplusplus
extern "C" {
#endif

struct uetd_checker;

struct uetd_checker_options {
    struct uetd_wire wire;
    uint32_t payload_mtu; /* 0: learnt from the traffic */
    uetd_time skew;       /* how long an answer may precede its cause, when taps are merged */
};

/* The strings belong to the checker, and last until its next frame or its end. */
struct uetd_checker_finding {
    const char *rule; /* "PDS-064" */
    bool fails;       /* else it is a warning */
    uint64_t frame;   /* from 1 */
    const char *message;
};

struct uetd_checker_totals {
    uint64_t packets;  /* UET packets that were judged */
    uint64_t messages; /* request messages among them */
    uint64_t failures; /* these two count the repeats that are not listed, too */
    uint64_t warnings;
};

UETD_MUST_USE struct uetd_checker *uetd_checker_new(const struct uetd_checker_options *options,
                                                    struct uetd_error *error);
void uetd_checker_free(struct uetd_checker *checker);

/* Takes the next Ethernet frame, UET or not. It keeps none of the bytes. */
void uetd_checker_frame(struct uetd_checker *checker, uetd_time time, struct uetd_bytes frame);

/* After the last frame: some findings wait for it. False if memory ran out at any point. */
UETD_MUST_USE bool uetd_checker_finish(struct uetd_checker *checker, struct uetd_error *error);

struct uetd_checker_totals uetd_checker_totals(const struct uetd_checker *checker);

/* The first 20 findings of each rule, by index; false after the last. */
UETD_MUST_USE bool uetd_checker_finding(const struct uetd_checker *checker, size_t index,
                                        struct uetd_checker_finding *finding);

/* Remarks on the evidence, such as a short snap length, by index; NULL after the last. */
const char *uetd_checker_note(const struct uetd_checker *checker, size_t index);

#ifdef __cplusplus
}
#endif

#endif
