/* A packet on one line, in the words that scripts use. */
#ifndef UETD_CODEC_PRINT_H
#define UETD_CODEC_PRINT_H

#include <uetdrill/packet.h>

enum {
    UETD_SUMMARY_TEXT = 512
};

/* "RUD_REQ psn=1000 ... WRITE som ...", without addresses. Returns the length of the string. */
size_t uetd_packet_summary(const struct uetd_packet *packet, char buffer[UETD_SUMMARY_TEXT]);

#endif
