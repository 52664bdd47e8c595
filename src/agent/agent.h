/* The tester's end of the agent protocol (docs/reference/agent.md): the DUT's upper side, by lines
 * of text.
 */
#ifndef UETD_AGENT_AGENT_H
#define UETD_AGENT_AGENT_H

#include "agent/protocol.h"

/*
 * Carries one request to an agent, and returns its answer, which the caller may overwrite until the
 * next exchange. NULL if none came.
 */
typedef char *uetd_agent_exchange(void *context, char *request, struct uetd_error *error);

/* Set the first three members. With neither an exchange nor a screen there is no agent. */
struct uetd_agent {
    uetd_agent_exchange *exchange; /* without it, the screen alone carries out each call */
    void *context;
    bool ipv6;
    /* If it is set, a call is made only if the screen, which sees it first, answers OK. */
    uetd_call_handler *screen;
    void *screen_context;
    /* After silence or nonsense, answers no longer pair up with requests: each call fails alike,
     * until the owner has started the agent afresh and clears this. */
    bool broken;
    struct uetd_error breakage;
};

/* Masks, in place, what an agent or command may have sent that a report cannot hold. */
void uetd_agent_printable(char *text);

/*
 * UETD_ANSWER_ERROR covers an agent that refuses, hangs, dies or talks nonsense; the error then
 * holds the line that it sent.
 */
enum uetd_answer uetd_agent_call(struct uetd_agent *agent, struct uetd_call *call,
                                 struct uetd_error *error);
enum uetd_answer uetd_agent_register(struct uetd_agent *agent, struct uetd_region *region,
                                     struct uetd_error *error);
enum uetd_answer uetd_agent_post(struct uetd_agent *agent, const struct uetd_receive *receive,
                                 struct uetd_error *error);
enum uetd_answer uetd_agent_start(struct uetd_agent *agent, const struct uetd_operation *operation,
                                  struct uetd_error *error);
enum uetd_answer uetd_agent_control(struct uetd_agent *agent, enum uetd_control control,
                                    const struct uetd_ses_address *address,
                                    struct uetd_error *error);
enum uetd_answer uetd_agent_read(struct uetd_agent *agent, uetd_id id, uint64_t offset,
                                 uint8_t *bytes, size_t length, struct uetd_error *error);
enum uetd_answer uetd_agent_write(struct uetd_agent *agent, uetd_id id, uint64_t offset,
                                  const uint8_t *bytes, size_t length, struct uetd_error *error);

/* Does not wait. completion->id is 0 if there is none. */
enum uetd_answer uetd_agent_poll(struct uetd_agent *agent, struct uetd_completion *completion,
                                 struct uetd_error *error);

/* A buffer that the device has written beside. An agent that keeps no guard bytes knows of none. */
struct uetd_overrun uetd_agent_guards(struct uetd_agent *agent);

enum uetd_answer uetd_agent_reset(struct uetd_agent *agent, struct uetd_error *error);

#endif
