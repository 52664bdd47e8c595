/*
 * The model in a device's place, with a quirk's options and tamper lines around it. Frames go in
 * and out. The `model` attachment, `serve` and `gen` all use it.
 */
#ifndef UETD_DUT_STANDIN_H
#define UETD_DUT_STANDIN_H

#include "refmodel/model.h"
#include "script/quirk.h"

struct uetd_standin;

/* The quirk may be NULL; if not, its options replace the config's. NULL on an error. */
UETD_MUST_USE struct uetd_standin *uetd_standin_new(const struct uetd_model_config *config,
                                                    const struct uetd_quirk *quirk,
                                                    struct uetd_error *error);
void uetd_standin_free(struct uetd_standin *standin);

/* For the upper side. */
struct uetd_model *uetd_standin_model(struct uetd_standin *standin);

void uetd_standin_receive(struct uetd_standin *standin, uetd_time now, const uint8_t *frame,
                          size_t length);

/* Writes the next frame, padded as Ethernet pads, and returns its length; 0 if there is none now.
 */
UETD_MUST_USE size_t uetd_standin_next(struct uetd_standin *standin, uetd_time now,
                                       uint8_t frame[UETD_MAX_FRAME]);

uetd_time uetd_standin_deadline(const struct uetd_standin *standin);

#endif
