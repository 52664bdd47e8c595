/* The link layer for `decode`: as one line, and field by field. */
#ifndef UETD_CODEC_LINK_PRINT_H
#define UETD_CODEC_LINK_PRINT_H

#include "codec/link/ue_tlv.h"

enum {
    UETD_LINK_TEXT = 2048
};

struct uetd_link_printer {
    const struct uetd_ue_layout *layout;
    /* Gets each field; if NULL, they are added to `text` instead. */
    void (*field)(void *context, const char *name, struct uetd_wide value);
    void *context;
    char text[UETD_LINK_TEXT];
};

/* These add to the text. The last is false for a frame that is neither MAC control nor LLDP. */
void uetd_link_print_ctlos(struct uetd_link_printer *printer, const struct uetd_ctlos *ctlos);
void uetd_link_print_framing(struct uetd_link_printer *printer,
                             const struct uetd_link_frame *frame);
bool uetd_link_print_frame(struct uetd_link_printer *printer, const uint8_t *bytes, size_t length);

#endif
