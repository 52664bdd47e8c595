/* ARP (RFC 826) and neighbour discovery (RFC 4861), for an address that no kernel owns. */
#ifndef UETD_DUT_NEIGHBOUR_H
#define UETD_DUT_NEIGHBOUR_H

#include "device/device.h"

enum {
    UETD_NEIGHBOUR_FRAME = 96
};

struct uetd_neighbour_message {
    bool ipv6;
    bool is_question;
    uint16_t vlan; /* 0: untagged */
    struct uetd_station from;
    struct uetd_station to; /* of a question, only the IP address that is sought */
};

/* False if the frame is anything else. */
UETD_MUST_USE bool uetd_neighbour_read(const uint8_t *frame, size_t length,
                                       struct uetd_neighbour_message *message);

/* Returns the frame's length. */
size_t uetd_neighbour_write(const struct uetd_neighbour_message *message,
                            uint8_t frame[UETD_NEIGHBOUR_FRAME]);

#endif
