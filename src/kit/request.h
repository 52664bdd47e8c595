/*
 * The kit speaks of buffers, operations and completions in the words of the agent protocol. This
 * reads such a line, and fills in the addresses that it leaves out.
 */
#ifndef UETD_KIT_REQUEST_H
#define UETD_KIT_REQUEST_H

#include "agent/protocol.h"
#include "kit/setup.h"

/* The upper side of one end: the defaults of its requests, and room for one with its answer. */
struct uetd_request_room {
    struct uetd_ses_address address, peer_address;
    struct uetd_station peer;
    bool ipv6;
    char line[UETD_LINE_LIMIT];
    char answer[UETD_LINE_LIMIT];
};

void uetd_request_prepare(struct uetd_request_room *room, const struct uetd_profile *profile,
                          enum uetd_end end);

/* Has the handler carry out a request. Gives the words after "ok", or NULL. */
UETD_MUST_USE const char *uetd_request_run(struct uetd_request_room *room, const char *request,
                                           uetd_call_handler *handler, void *context,
                                           struct uetd_error *error);

/* The id that a `register`, `post` or `start` makes; 0 for other requests. */
uetd_id uetd_request_new_id(const struct uetd_call *call);

/* Fails if that id is one of those that the kit keeps for itself. */
UETD_MUST_USE bool uetd_request_has_own_id(const struct uetd_call *call, struct uetd_error *error);

/* Reads the words of an answer to `poll`. */
UETD_MUST_USE bool uetd_request_completion(struct uetd_request_room *room, const char *words,
                                           struct uetd_completion *completion,
                                           struct uetd_error *error);

#endif
