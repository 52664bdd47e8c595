/* MAC and IP addresses as text. */
#ifndef UETD_CODEC_ADDRESS_H
#define UETD_CODEC_ADDRESS_H

#include <uetdrill/base.h>

enum {
    UETD_ADDRESS_TEXT = 48
};

/* Twelve hex digits, bare or grouped by ':', '-' or '.'. */
UETD_MUST_USE bool uetd_parse_mac(const char *text, uint64_t *mac, struct uetd_error *error);
UETD_MUST_USE bool uetd_parse_ip(const char *text, struct uetd_wide *ip, bool *ipv6,
                                 struct uetd_error *error);

/* Both return the buffer. */
const char *uetd_format_mac(uint64_t mac, char buffer[UETD_ADDRESS_TEXT]);
const char *uetd_format_ip(struct uetd_wide ip, bool ipv6, char buffer[UETD_ADDRESS_TEXT]);

#endif
