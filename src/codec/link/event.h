/* What happens at a port: one line of a trace. Directions are the port's own. */
#ifndef UETD_CODEC_LINK_EVENT_H
#define UETD_CODEC_LINK_EVENT_H

#include "codec/link/settings.h"

enum uetd_direction {
    UETD_TX,
    UETD_RX
};

enum uetd_link_event_kind {
    UETD_EVENT_WORD,
    UETD_EVENT_SET,      /* management changed a setting */
    UETD_EVENT_SETTING,  /* the port reported one */
    UETD_EVENT_COUNTERS, /* the port reported all the counters that it has */
    UETD_EVENT_DELIVER,  /* the MAC handed a frame to its client */
    UETD_EVENT_PCS,
};

struct uetd_link_event {
    enum uetd_link_event_kind kind;
    uetd_ps time;
    uint64_t line; /* in a trace; else 0 */

    enum uetd_direction direction;
    struct uetd_word word;
    uint64_t repeat; /* at least 1; `time` is that of the first */

    unsigned setting;
    int64_t value; /* also of the PCS: 1 for up */

    const struct uetd_link_counters *counters;

    const uint8_t *bytes; /* without the FCS */
    size_t length;
    bool bad; /* it is marked bad */
};

/* What a trace says about itself, or a profile about its port. */
struct uetd_link_setup {
    uint64_t rate;     /* bits per second */
    uetd_ps allowance; /* from a word at the tap to the port's reaction at the tap; 0: not given */
    bool from_reset;
    bool has_client; /* every delivery is an event, and the client takes each frame at once */
    bool simulated;
};

#endif
