/* The tester's end of the agent protocol (docs/agent.md): the DUT's upper side, by lines of text.
 */
#ifndef UETD_DUT_AGENT_H
#define UETD_DUT_AGENT_H

#include "refmodel/verbs.h"

struct uetd_agent;

/*
 * UETD_ANSWER_ERROR covers an agent that refuses, hangs, dies or talks nonsense; the error then
 * holds the line that it sent.
 */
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
enum uetd_answer uetd_agent_reset(struct uetd_agent *agent, struct uetd_error *error);

#endif
