/* Which keys each line of the agent protocol has. A new one is a row in protocol_keys.c. */
#ifndef UETD_AGENT_PROTOCOL_KEYS_H
#define UETD_AGENT_PROTOCOL_KEYS_H

#include "agent/protocol.h"
#include "codec/names.h"

enum uetd_call_form {
    UETD_CALL_DECIMAL,
    UETD_CALL_FLAG,
    UETD_CALL_HEX, /* up to 128 bits */
    UETD_CALL_NAME,
    UETD_CALL_CHOICE,
    UETD_CALL_MAC,
    UETD_CALL_IP,
    UETD_CALL_DATA,
};

struct uetd_call_key {
    const char *name; /* NULL ends a table */
    enum uetd_call_form form;
    size_t offset, size; /* in struct uetd_call */
    bool always;         /* it is printed even when it is 0 */
    enum uetd_kind kind;
    const char *const *choices;
};

struct uetd_verb_keys {
    const char *name;
    const struct uetd_call_key *request, *answer;
};

extern const struct uetd_verb_keys uetd_verb_keys[UETD_VERB_COUNT];

#endif
