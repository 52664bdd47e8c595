/*
 * One or two model devices on virtual time, each at the far end of a short cable. The functions
 * that take `self` are those of an attachment (attachment.h), whose ports are the cables.
 */
#ifndef UETD_DUT_MODEL_CABLES_H
#define UETD_DUT_MODEL_CABLES_H

#include "dut/dut.h"
#include "standin/model_device.h"
#include "standin/network.h"

enum {
    UETD_MODEL_CABLES = 2
};

struct uetd_model_cable {
    struct uetd_model_cables *all;
    unsigned number;
    struct uetd_model_device *device; /* the owner puts it there; may be NULL */
};

struct uetd_model_cables {
    struct uetd_model_cable cables[UETD_MODEL_CABLES];
    uetd_time delay;
    struct uetd_network network;
    struct uetd_network_node nodes[2 * UETD_MODEL_CABLES]; /* the far ends, then the near ones */
    struct uetd_arrival arrived; /* at a near end, in the last step; else its length is 0 */
};

/* Allocates `size` zeroed bytes, which start with the cables. NULL on an error. */
UETD_MUST_USE void *uetd_model_cables_new(size_t size, uetd_time delay, struct uetd_error *error);

/* Frees the devices too. */
void uetd_model_cables_close(void *self);

UETD_MUST_USE bool uetd_model_cables_send(void *self, unsigned cable, const uint8_t *frame,
                                          size_t length, struct uetd_error *error);
UETD_MUST_USE enum uetd_wait uetd_model_cables_receive(void *self, uetd_time deadline, int wake_fd,
                                                       struct uetd_arrival *arrival,
                                                       struct uetd_error *error);
uetd_time uetd_model_cables_now(const void *self);

/* The agents of the first device and of the second. */
uetd_agent_exchange uetd_model_cables_ask_first, uetd_model_cables_ask_second;

#endif
