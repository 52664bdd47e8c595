/* The link layer's part of `decode`. */
#ifndef UETD_CLI_DECODE_LINK_H
#define UETD_CLI_DECODE_LINK_H

#include "cli/decode/listing.h"
#include "codec/link/print.h"

struct uetd_link_listing {
    struct uetd_listing *listing;
    bool as_fields;
    const struct uetd_ue_layout *layout; /* may be NULL */
    uint64_t number;
};

/* False, with nothing printed, for a frame with neither a preamble, MAC control nor LLDP. */
bool uetd_link_list_frame(struct uetd_link_listing *link, const struct uetd_seen *seen);

/* For uetd_frames_config.other_file. Each frame and CtlOS goes by the number of its last line. */
bool uetd_link_list_trace(void *context, struct uetd_input *input, struct uetd_error *error);

#endif
