/* The source side of NSCC: one congestion window (CMS-021 to CMS-032). Sizes are nominal bytes. */
#ifndef UETD_REFMODEL_CMS_NSCC_H
#define UETD_REFMODEL_CMS_NSCC_H

#include "device/cms.h"
#include "refmodel/options.h"

/* CMS-020. Times are in ns. */
struct uetd_nscc_parameters {
    uint64_t link_speed;
    double mtu; /* the nominal size of a full packet */
    double base_rtt, target_qdelay;
    double max_window;
    double alpha, fi, eta, fi_scale;
    double qa_threshold;
    bool quick_adapt;
    bool with_rccc;
};

struct uetd_nscc {
    const struct uetd_nscc_parameters *parameters;
    const struct uetd_options *options;
    double window, ceiling, saved_window, growth;
    double inflight; /* negative after a packet that was thought lost arrives */
    double base_rtt, mean_delay;
    double adjust_bytes, achieved_bytes, fast_bytes;
    double ignored_bytes, bytes_to_ignore;
    uetd_time adjusted_at, decreased_at, period_end;
    bool fast, armed;
};

struct uetd_nscc_ack {
    uint32_t bytes; /* by which rcvd_bytes advanced */
    bool marked;
    uint8_t penalty;
    bool restore;
    uetd_time rtt; /* less the service time; UETD_NEVER if it gives no sample */
};

void uetd_nscc_derive(const struct uetd_cms_settings *settings, uint32_t mtu,
                      struct uetd_nscc_parameters *parameters);

/* It keeps both pointers. */
void uetd_nscc_init(struct uetd_nscc *nscc, const struct uetd_nscc_parameters *parameters,
                    const struct uetd_options *options, uetd_time now);

bool uetd_nscc_may_send(const struct uetd_nscc *nscc);
void uetd_nscc_sent(struct uetd_nscc *nscc, uint32_t size);

/* Whether the packet that was just counted as sent must ask for an ACK. */
bool uetd_nscc_wants_ack(const struct uetd_nscc *nscc, uint32_t ack_gen_trigger);

void uetd_nscc_ack(struct uetd_nscc *nscc, uetd_time now, const struct uetd_nscc_ack *ack);

/* `rtt` is UETD_NEVER if the NACK gives no sample. */
void uetd_nscc_nack(struct uetd_nscc *nscc, uetd_time now, uint32_t size, unsigned code,
                    uetd_time rtt);
/* An RTT that only the base RTT learns from. */
void uetd_nscc_sample(struct uetd_nscc *nscc, uetd_time rtt);
void uetd_nscc_lost(struct uetd_nscc *nscc, uint32_t size);

#endif
