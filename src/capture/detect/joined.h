/*
 * Takes apart the datagrams that segmentation offload (GSO) or receive offload (GRO) joins.
 *
 * A host that captures its own traffic sees them before the NIC has split them, or after the kernel
 * has merged them: one IP and UDP header, then packets of one size, of which the last may be
 * shorter. Nothing in the capture gives that size, so it is found by trying.
 */
#ifndef UETD_CAPTURE_DETECT_JOINED_H
#define UETD_CAPTURE_DETECT_JOINED_H

#include "capture/detect/batch.h"

/* The size of each packet, from its PDS or TSS header on, if the datagram holds several. Else 0. */
size_t uetd_joined_stride(const struct uetd_inner *inner, const struct uetd_packet *packet);

/* Whether a snapped datagram may hold several, though the capture cannot show it. */
bool uetd_joined_is_possible(const struct uetd_inner *inner, const struct uetd_packet *packet);

/* Makes `seen` the first of its packets, and chains the others to it. False if memory runs out. */
UETD_MUST_USE bool uetd_joined_split(struct uetd_batch *batch, struct uetd_seen *seen,
                                     size_t stride);

#endif
