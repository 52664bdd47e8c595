/*
 * The model as the whole device that a profile describes: the standin, with an agent and the
 * profile's habits on its upper side. It is pure, like the model.
 */
#ifndef UETD_STANDIN_MODEL_DEVICE_H
#define UETD_STANDIN_MODEL_DEVICE_H

#include "profile/profile.h"
#include "standin/model_port.h"

/* The application's buffers have ids above this one, clear of the agent's. */
#define UETD_MODEL_DEVICE_IDS UINT32_C(0xf0000000)

/* Its owner may read it. */
struct uetd_model_device {
    const struct uetd_profile *profile;
    struct uetd_model_port *model_port;
    struct uetd_model *model;
    uetd_time now;
    struct uetd_station peer;
    struct uetd_region region; /* the profile's, with its key; of length 0 if there is none */
    uint32_t ids_used;
    struct uetd_completions for_agent;
    bool exited;
    struct uetd_error exit_reason;
    char *answer;
};

/* The profile must outlive the host. The deviation may be NULL. NULL on an error. */
UETD_MUST_USE struct uetd_model_device *
uetd_model_device_new(const struct uetd_profile *profile, const struct uetd_deviation *deviation,
                      uint64_t seed, struct uetd_error *error);
void uetd_model_device_free(struct uetd_model_device *host);

/* As the standin's. */
void uetd_model_device_receive(struct uetd_model_device *host, uetd_time now, const uint8_t *frame,
                               size_t length);
UETD_MUST_USE size_t uetd_model_device_next(struct uetd_model_device *host, uetd_time now,
                                            uint8_t frame[UETD_MAX_FRAME]);
uetd_time uetd_model_device_deadline(const struct uetd_model_device *host);

/* Answers one line of the agent protocol, and overwrites it. The answer lasts until the next. */
char *uetd_model_device_answer(struct uetd_model_device *host, uetd_time now, char *request);

/* Why its application has ended, after which it is silent; NULL while it runs. */
const char *uetd_model_device_exit_reason(const struct uetd_model_device *host);

#endif
