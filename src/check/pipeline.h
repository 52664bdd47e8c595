/*
 * Moves the frames of `check` through its threads, a batch at a time.
 *
 *   read (owner) -> decode (any thread) -> sort (owner) -> judge (a lane per part) -> hand in
 * (owner)
 *
 * The owner decodes as it reads, unless frames are long or other threads are short of work.
 * Several batches are under way at once, and their number bounds the memory. A finding stays with
 * the packet that drew it until the batch is handed in, so findings come out in the order of the
 * frames, whichever thread was faster.
 */
#ifndef UETD_CHECK_PIPELINE_H
#define UETD_CHECK_PIPELINE_H

#include "check/recording.h"
#include "ledger/plot.h"

/* Every call is made on the thread that runs the pipeline. */
struct uetd_pipeline_calls {
    /* A file begins, and all before it has been handed in. Returns its recording; NULL ends all. */
    struct uetd_check_recording *(*file)(void *context, const char *name, bool afresh);
    /* Each packet in turn, after it was judged, with its point for the plot. May be NULL. */
    void (*packet)(void *context, const struct uetd_seen *seen,
                   const struct uetd_plot_point *point);
    /* Each finding, before the packet that drew it. */
    void (*finding)(void *context, const struct uetd_finding *finding);
    void *context;
};

/* Reads all the traffic, on `jobs` threads. False when memory runs out. */
UETD_MUST_USE bool uetd_pipeline_run(struct uetd_traffic *traffic, unsigned jobs, FILE *progress,
                                     const struct uetd_pipeline_calls *calls);

#endif
