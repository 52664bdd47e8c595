/*
 * The oracles of one recording: a capture, or the rotated files that make up one.
 *
 * Its pairs of hosts are divided among a fixed number of parts, each with an oracle and a ledger of
 * its own, so that threads can judge the parts side by side. What needs all frames in their order
 * is judged in front of them: the link layer, RoCE, a mirror's copies and the rules that span
 * pairs. The division is the same for any number of threads, and so are the results.
 */
#ifndef UETD_CHECK_RECORDING_H
#define UETD_CHECK_RECORDING_H

#include "check/check.h"
#include "check/fold.h"
#include "check/link.h"
#include "check/remarks.h"
#include "oracle/layout/survey.h"
#include "oracle/roce/in_order.h"
#include "oracle/roce/roce.h"

enum {
    UETD_PARTS = 8
};

struct uetd_part {
    struct uetd_ledger *ledger; /* both from its first packet on */
    struct uetd_oracle *oracle;
};

/* What all recordings of one command share. */
struct uetd_check_shared {
    const struct uetd_check_config *config;
    struct uetd_traffic *traffic;
    struct uetd_survey survey;
    struct uetd_in_order habit;
};

struct uetd_check_recording {
    struct uetd_check_shared *shared;
    UETD_ARRAY(const char *) files;
    struct uetd_ledger *ledger; /* its results; findings come here in the order of their frames */
    struct uetd_part front;     /* its oracle only surveys */
    struct uetd_part parts[UETD_PARTS];
    struct uetd_oracle_config judging;
    struct uetd_oracle_counts counts; /* once it has ended */
    struct uetd_roce_oracle *roce;
    struct uetd_link_check link;
    struct uetd_capture_remarks remarks;
    bool saw_dut;
    bool has_preambles; /* so it was made for the link layer */
    bool doubts_key;
    struct uetd_fold fold;
};

/* One that weighs findings by the profile's edition. NULL when memory runs out. */
UETD_MUST_USE struct uetd_ledger *uetd_check_ledger_new(const struct uetd_check_config *config);

/* NULL when memory runs out. */
UETD_MUST_USE struct uetd_check_recording *
uetd_check_recording_new(struct uetd_check_shared *shared);
void uetd_check_recording_free(struct uetd_check_recording *recording);

/*
 * Takes every frame, in order, and may add findings to the front's ledger. Returns the part whose
 * oracle is to judge the packet, or NULL.
 */
struct uetd_part *uetd_check_recording_sort(struct uetd_check_recording *recording,
                                            const struct uetd_seen *seen);

/* After the last frame was judged: gathers all that the parts and the front hold in `ledger`. */
void uetd_check_recording_end(struct uetd_check_recording *recording);

/* Then: whether UET was asked for or seen, and not judged. If so, `why` says what to do. */
bool uetd_check_recording_is_undecided(const struct uetd_check_recording *recording,
                                       struct uetd_error *why);

#endif
