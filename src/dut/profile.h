/* The description of a device under test, from an INI file. docs/profile.md lists the keys. */
#ifndef UETD_DUT_PROFILE_H
#define UETD_DUT_PROFILE_H

#include "refmodel/verbs.h"

enum uetd_attachment_kind {
    UETD_ATTACH_MODEL,
    UETD_ATTACH_RAW,
    UETD_ATTACH_UDP,
    UETD_ATTACH_COSIM
};

struct uetd_profile {
    char *path; /* NULL for the built-in profile of the model */
    char *name;
    enum uetd_attachment_kind attachment;
    struct uetd_device device;
    struct uetd_station dut, tester;
    struct uetd_ses_address tester_address; /* where the DUT sends its messages */
    uint32_t tester_initiator;

    uetd_time timeout; /* the longest that the DUT takes to answer; time_scale is applied */
    uetd_time grace;   /* how long silence is watched after its proof; likewise */

    bool has_region; /* memory that is registered before the run, for a DUT without an agent */
    struct uetd_region region;
    bool has_agent;
    bool fixed_entropy; /* the DUT knows a peer by its source port, so the tester keeps to one */

    /* A DUT that is an application rather than a sink. */
    bool receives;         /* it keeps a receive posted without an agent */
    uint32_t message_size; /* the only size that it takes; 0: any */
    bool fixed_pattern;    /* it takes only payloads of `pattern` */
    uint32_t pattern;
    bool echoes;        /* it sends each message back */
    char *setup_script; /* a .uet file that runs before each test; may be NULL */

    uint8_t overrides[UETD_RULE_COUNT]; /* enum uetd_override */
};

/* A NULL path gives the model's profile. NULL on an error, which names the file and line. */
UETD_MUST_USE struct uetd_profile *uetd_profile_load(const char *path, struct uetd_error *error);
void uetd_profile_free(struct uetd_profile *profile);

/* A deep copy. NULL when memory runs out. */
UETD_MUST_USE struct uetd_profile *uetd_profile_copy(const struct uetd_profile *profile);

/* Sets one key, named "section.key", as the file would. The error names the nearest known key. */
UETD_MUST_USE bool uetd_profile_set(struct uetd_profile *profile, const char *key,
                                    const char *value, struct uetd_error *error);

/* A key's value as a number (times in ns, flags 0 or 1, choices by index); false if it has none. */
UETD_MUST_USE bool uetd_profile_number(const struct uetd_profile *profile, const char *key,
                                       uint64_t *value, struct uetd_error *error);

#endif
