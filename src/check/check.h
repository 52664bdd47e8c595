/* The oracle over captures or a live interface, from the first frame to the exit status. */
#ifndef UETD_CHECK_CHECK_H
#define UETD_CHECK_CHECK_H

#include "capture/detect/traffic.h"
#include "oracle/endpoint/oracle.h"
#include "profile/profile.h"
#include "report/report.h"

struct uetd_check_config {
    struct uetd_traffic_config traffic;
    struct uetd_report_config report;
    const struct uetd_profile *profile; /* may be NULL */
    uint32_t payload_mtu;               /* 0: as the profile states, or else as the packets show */
    uint64_t link_rate;                 /* 0: as the profile or a trace states */
    enum uetd_vantage vantage;
    uetd_time grace;
    bool skew_assumed;    /* the user has not stated traffic.frames.skew */
    uetd_time fold;       /* a repeat that comes sooner is a mirror port's copy; 0: none is */
    bool assume_in_order; /* also count what an in-order assertion would fail */
    bool asks_for_uet;    /* an option or the profile is about UET, so it has to be there */
    bool asks_for_link;   /* the link layer alone may be meant, whatever the frames hold */
    unsigned jobs;        /* threads; 0 is as 1 */
    FILE *progress;       /* a terminal, or NULL */
};

/* The error is set with UETD_EXIT_ERROR, and with UETD_EXIT_UNDECIDED if UET went unjudged. */
UETD_MUST_USE enum uetd_exit uetd_check(const struct uetd_check_config *config,
                                        struct uetd_error *error);

#endif
