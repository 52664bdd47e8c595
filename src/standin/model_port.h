/*
 * The model in a device's place, with a deviation's options and tamper lines around it. Frames go
 * in and out. The `model` attachment, `serve` and `gen` all use it.
 */
#ifndef UETD_STANDIN_MODEL_PORT_H
#define UETD_STANDIN_MODEL_PORT_H

#include "agent/protocol.h"
#include "refmodel/model.h"
#include "script/deviation.h"
#include "script/pattern.h"
#include "standin/stall.h"

struct uetd_model_port {
    struct uetd_model *model; /* for the upper side; the rest is the port's own */
    struct uetd_device device;
    struct uetd_tamper tamper;
    struct uetd_cipher *cipher; /* lines on arriving packets see the plaintext */
    struct uetd_stall stall;
    struct uetd_scope scope;
    struct uetd_error error; /* of a line that cannot be evaluated */
};

/* The deviation may be NULL; if not, its options replace the config's. NULL on an error. */
UETD_MUST_USE struct uetd_model_port *uetd_model_port_new(const struct uetd_model_config *config,
                                                          const struct uetd_deviation *deviation,
                                                          struct uetd_error *error);
void uetd_model_port_free(struct uetd_model_port *model_port);

/* Carries out any request of the agent protocol but `poll` and `reset`, which are its owner's. */
enum uetd_answer uetd_model_port_call(struct uetd_model_port *model_port, uetd_time now,
                                      struct uetd_call *call, struct uetd_error *error);

void uetd_model_port_receive(struct uetd_model_port *model_port, uetd_time now,
                             const uint8_t *frame, size_t length);

/* Writes the next frame, padded as Ethernet pads, and returns its length; 0 if there is none now.
 */
UETD_MUST_USE size_t uetd_model_port_next(struct uetd_model_port *model_port, uetd_time now,
                                          uint8_t frame[UETD_MAX_FRAME]);

/* Why a tamper line of the deviation could not be carried out, or NULL. The owner must stop then.
 */
const char *uetd_model_port_mistake(const struct uetd_model_port *model_port);

uetd_time uetd_model_port_deadline(const struct uetd_model_port *model_port);

#endif
