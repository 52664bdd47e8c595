/* The lines of the agent protocol (docs/reference/agent.md), for both ends. */
#ifndef UETD_AGENT_PROTOCOL_H
#define UETD_AGENT_PROTOCOL_H

#include "device/guarded.h"
#include "device/verbs.h"
#include "os/lines.h"

#define UETD_AGENT_GREETING "uetdrill-agent"

enum {
    UETD_AGENT_VERSION = 1,
    UETD_AGENT_DATA_LIMIT = 16384, /* bytes in one line */
};

enum uetd_verb {
    UETD_VERB_REGISTER,
    UETD_VERB_POST,
    UETD_VERB_START,
    UETD_VERB_CONTROL,
    UETD_VERB_READ,
    UETD_VERB_WRITE,
    UETD_VERB_POLL,
    UETD_VERB_RESET,
    UETD_VERB_GUARDS,
    UETD_VERB_COUNT
};

/* One request, and what its answer adds. Only the members of its verb mean anything. */
struct uetd_call {
    enum uetd_verb verb;
    struct uetd_region region;
    /* On the line it takes the place of region.length, which an older agent would go and fill. */
    uint64_t sparse_length;
    struct uetd_receive receive;
    struct uetd_operation operation; /* its data is `data` below */
    bool ipv6;                       /* of operation.peer */
    enum uetd_control control;
    struct uetd_ses_address address; /* of control */
    uetd_id id;                      /* of read and write, as are offset and length */
    uint64_t offset;
    uint32_t length;
    struct uetd_completion completion;
    struct uetd_overrun overrun;
    /* Of start, write and the answer to read; NULL if absent. Once parsed, it is in the line. */
    const uint8_t *data;
    size_t data_length;
};

/* The tester's end. Lines come and go without their line end. */
void uetd_call_print(const struct uetd_call *call, char line[UETD_LINE_LIMIT]);

/* False if the line is no answer to the call. Otherwise the error is set unless *answer is OK. */
UETD_MUST_USE bool uetd_call_read_answer(struct uetd_call *call, char *line,
                                         enum uetd_answer *answer, struct uetd_error *error);

/* The agent's end. A handler carries out a call, and sets the error unless it answers OK. */
typedef enum uetd_answer uetd_call_handler(void *context, struct uetd_call *call,
                                           struct uetd_error *error);

/* Parses the request, which it overwrites, has it handled, and writes the answer. */
void uetd_call_answer(char *request, uetd_call_handler *handler, void *context,
                      char answer[UETD_LINE_LIMIT]);

/* Points call->data at, or copies it into, a buffer: all there is to read and write. */
UETD_MUST_USE enum uetd_answer uetd_call_access(struct uetd_call *call, uint8_t *buffer,
                                                uint64_t length, struct uetd_error *error);

#endif
