/*
 * Seeded stimulus: keeps the model supplied with messages, and puts its frames through a link that
 * reorders, repeats and loses them. The model cuts the messages up and recovers from the losses, so
 * all that it sends is legal.
 */
#ifndef UETD_KIT_STIMULUS_H
#define UETD_KIT_STIMULUS_H

#include "profile/profile.h"
#include "standin/model_port.h"

/* Its operations have ids above this one. */
#define UETD_STIMULUS_IDS UINT32_C(0xf8000000)

struct uetd_stimulus;

struct uetd_stimulus_config {
    struct uetd_model_port *port;     /* must outlive it */
    struct uetd_operation target;     /* gives the peer and the address of each message */
    const struct uetd_region *region; /* the memory there, or NULL */
    uetd_time grace;                  /* it writes no byte twice within this time */
    uetd_time start;                  /* of its first write */
    uint64_t seed;
};

/* Reads the words. NULL on an error; else free() it. */
UETD_MUST_USE struct uetd_stimulus *uetd_stimulus_new(const char *words,
                                                      const struct uetd_stimulus_config *config,
                                                      struct uetd_error *error);

/* Starts as many messages as it has room for. False if the model refuses one. */
UETD_MUST_USE bool uetd_stimulus_supply(struct uetd_stimulus *stimulus, uetd_time now,
                                        struct uetd_error *error);

/* Takes the completion of one of its operations. */
void uetd_stimulus_complete(struct uetd_stimulus *stimulus, uetd_time now,
                            const struct uetd_completion *completion);

/* The next frame to come off the bad link; 0 if there is none now. */
UETD_MUST_USE size_t uetd_stimulus_next(struct uetd_stimulus *stimulus, uetd_time now,
                                        uint8_t frame[UETD_MAX_FRAME]);

/* Draws whether the link loses a frame. */
bool uetd_stimulus_loses(struct uetd_stimulus *stimulus);

/* When it next has a frame to give or a message to start, which may be past; or UETD_NEVER. */
uetd_time uetd_stimulus_deadline(const struct uetd_stimulus *stimulus);

uint64_t uetd_stimulus_pending(const struct uetd_stimulus *stimulus);
uint64_t uetd_stimulus_failed(const struct uetd_stimulus *stimulus);

#endif
