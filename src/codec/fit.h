/* How a packet's size compares with what its headers say. No bit announces a CRC, but this does. */
#ifndef UETD_CODEC_FIT_H
#define UETD_CODEC_FIT_H

#include "codec/unwrap.h"

enum uetd_fit {
    UETD_FIT_UNKNOWN, /* the headers do not say, or were not captured */
    UETD_FIT_EXACT,
    UETD_FIT_TRAILER, /* four more bytes, which are not the CRC or were not captured */
    UETD_FIT_CRC,     /* it ends in its CRC, in either byte order, whatever the headers say */
    UETD_FIT_SHORT,
    UETD_FIT_LONG,
};

/* By the lengths alone, of a packet as it was decoded. Never UETD_FIT_CRC. */
enum uetd_fit uetd_fit_lengths(const struct uetd_packet *packet);

/* Whether the packet has the size that it should, with or without a trailer. */
static inline bool uetd_fit_is_whole(enum uetd_fit fit)
{
    return fit == UETD_FIT_EXACT || fit == UETD_FIT_TRAILER || fit == UETD_FIT_CRC;
}

/* Decodes what is inside as `wire` carries UET, but with no trailer and no trimming assumed. */
enum uetd_fit uetd_fit(struct uetd_wire wire, const struct uetd_inner *inner,
                       struct uetd_packet *packet);

#endif
