/*
 * The model as the whole device that a profile describes: the standin, with an agent and the
 * profile's habits on its upper side. It is pure, like the model.
 */
#ifndef UETD_STANDIN_MODEL_DEVICE_H
#define UETD_STANDIN_MODEL_DEVICE_H

#include "agent/protocol.h"
#include "profile/profile.h"
#include "script/deviation.h"

/* The application's buffers have ids above this one, clear of the agent's. */
#define UETD_MODEL_DEVICE_IDS UINT32_C(0xf0000000)

struct uetd_model_device;

/* The profile must outlive the host. The deviation may be NULL. NULL on an error. */
UETD_MUST_USE struct uetd_model_device *
uetd_model_device_new(const struct uetd_profile *profile, const struct uetd_deviation *deviation,
                      uint64_t seed, struct uetd_error *error);
void uetd_model_device_free(struct uetd_model_device *host);

/* The profile's region with the key that it was given; of length 0 if there is none. */
struct uetd_region uetd_model_device_region(const struct uetd_model_device *host);

/* As the standin's. */
void uetd_model_device_receive(struct uetd_model_device *host, uetd_time now, const uint8_t *frame,
                               size_t length);
UETD_MUST_USE size_t uetd_model_device_next(struct uetd_model_device *host, uetd_time now,
                                            uint8_t frame[UETD_MAX_FRAME]);
unsigned uetd_model_device_port(struct uetd_model_device *host, const uint8_t *frame,
                                size_t length);
const char *uetd_model_device_mistake(const struct uetd_model_device *host);
uetd_time uetd_model_device_deadline(const struct uetd_model_device *host);

/* Answers one line of the agent protocol, and overwrites it. The answer lasts until the next. */
char *uetd_model_device_answer(struct uetd_model_device *host, uetd_time now, char *request);

/* Why its application has ended, after which it is silent; NULL while it runs. */
const char *uetd_model_device_exit_reason(const struct uetd_model_device *host);

#endif
