/*
 * The model as the whole device that a profile describes: the standin, with an agent and the
 * profile's habits on its upper side. It is pure, like the model.
 */
#ifndef UETD_DUT_HOST_H
#define UETD_DUT_HOST_H

#include "dut/profile.h"
#include "dut/protocol.h"
#include "script/quirk.h"

/* The application's buffers have ids above this one, clear of the agent's. */
#define UETD_HOST_IDS UINT32_C(0xf0000000)

struct uetd_host;

/*
 * The profile must outlive the host, and gets its region's key unless that is sent in band. The
 * quirk may be NULL. NULL on an error.
 */
UETD_MUST_USE struct uetd_host *uetd_host_new(struct uetd_profile *profile,
                                              const struct uetd_quirk *quirk, uint64_t seed,
                                              struct uetd_error *error);
void uetd_host_free(struct uetd_host *host);

/* As the standin's. */
void uetd_host_receive(struct uetd_host *host, uetd_time now, const uint8_t *frame, size_t length);
UETD_MUST_USE size_t uetd_host_next(struct uetd_host *host, uetd_time now,
                                    uint8_t frame[UETD_MAX_FRAME]);
unsigned uetd_host_port(struct uetd_host *host, const uint8_t *frame, size_t length);
uetd_time uetd_host_deadline(const struct uetd_host *host);

/* Answers one line of the agent protocol, and overwrites it. The answer lasts until the next. */
char *uetd_host_answer(struct uetd_host *host, uetd_time now, char *request);

enum uetd_answer uetd_host_handle(struct uetd_host *host, uetd_time now, struct uetd_call *call,
                                  struct uetd_error *error);

/* Why its application has ended, after which it is silent; NULL while it runs. */
const char *uetd_host_exit_reason(const struct uetd_host *host);

#endif
