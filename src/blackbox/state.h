/* What a campaign has done and found. It is kept in its folder, as fuzz-state.json. */
#ifndef UETD_BLACKBOX_STATE_H
#define UETD_BLACKBOX_STATE_H

#include "base/array.h"
#include "ledger/ledger.h"

/* Findings with the same symptom and cause. The files are those of the first. */
struct uetd_group {
    char kind[UETD_MESSAGE_TEXT / 2]; /* "silent after cut" */
    char name[64];                    /* of its files, without their endings */
    char message[UETD_MESSAGE_TEXT];
    enum uetd_severity severity;
    enum uetd_rule_id rule;
    uint64_t count;
};

struct uetd_campaign_state {
    uint64_t seed;
    uint64_t rounds; /* done, and so the number of the next */
    uint64_t packets;
    uint64_t bad_icvs;
    UETD_ARRAY(struct uetd_group) groups;
};

/* Into a zeroed state. */
UETD_MUST_USE bool uetd_campaign_load(const char *folder, struct uetd_campaign_state *state,
                                      struct uetd_error *error);
UETD_MUST_USE bool uetd_campaign_save(const char *folder, const struct uetd_campaign_state *state,
                                      struct uetd_error *error);

/* Writes FOLDER/NAME whole or not at all. */
UETD_MUST_USE bool uetd_campaign_write(const char *folder, const char *name, const void *bytes,
                                       size_t length, struct uetd_error *error);

/* Fails if saving would replace a file that uetdrill did not write. */
UETD_MUST_USE bool uetd_campaign_check(const char *folder, struct uetd_error *error);

#endif
