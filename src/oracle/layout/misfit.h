/*
 * What one packet says about its sender's header layouts. A packet fits if its length fields agree
 * with its size. For one that does not, other header sizes, byte orders and flag positions are
 * tried until it does. One packet is only a hint; survey.h weighs them.
 */
#ifndef UETD_ORACLE_LAYOUT_MISFIT_H
#define UETD_ORACLE_LAYOUT_MISFIT_H

#include "codec/field.h"

#include <uetdrill/codec.h>

enum uetd_agreement {
    UETD_LENGTHS_DISAGREE,
    UETD_LENGTHS_UNKNOWN, /* no length of this packet can be held against its size */
    UETD_LENGTHS_AGREE
};

enum uetd_misfit_kind {
    UETD_MISFIT_SIZE,
    UETD_MISFIT_BYTE_ORDER,
    UETD_MISFIT_BITS
};

struct uetd_misfit {
    enum uetd_misfit_kind kind;
    enum uetd_layout_id layout;
    bool later;       /* the standard SES request with som=0, whose fields differ */
    int excess;       /* of a size: the bytes more than the layout has; negative if fewer */
    const char *what; /* of the other kinds: the field, or how the bits lie; static text */
};

/* The first packet of a longer message, which tells how large the others must be. */
struct uetd_message_start {
    struct uetd_wide sender;
    uint32_t psn, request_length, size;
    uint16_t message_id;
};

enum uetd_agreement uetd_packet_fit(const struct uetd_packet *packet);

/* Whether a packet of unknown fit has the marks of flags that lie elsewhere. */
bool uetd_packet_looks_odd(const struct uetd_packet *packet);

/*
 * Finds a layout under which the packet would fit; false if there is none. `uet` is the packet from
 * its PDS header on, without a trailer. `start` is that of the packet's message, or NULL.
 */
bool uetd_misfit_find(const struct uetd_packet *packet, struct uetd_bytes uet,
                      const struct uetd_message_start *start, struct uetd_misfit *misfit);

#endif
