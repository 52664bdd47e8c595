/* Which keys each line of the agent protocol has. A new one is a row in protocol_keys.c. */
#ifndef UETD_AGENT_PROTOCOL_KEYS_H
#define UETD_AGENT_PROTOCOL_KEYS_H

#include "agent/protocol.h"
#include "codec/setting.h"

/* The rows are of a struct uetd_call. The one of type OTHER is its data, in hex. */
struct uetd_verb_keys {
    const char *name;
    const struct uetd_setting *request, *answer;
};

extern const struct uetd_verb_keys uetd_verb_keys[UETD_VERB_COUNT];

#endif
