/*
 * One round of black-box fuzzing is the packets for one PDC. A batch of rounds runs as one script,
 * with one set of checks at its end, so what is saved of a finding is just what was run.
 */
#ifndef UETD_BLACKBOX_ROUND_H
#define UETD_BLACKBOX_ROUND_H

#include "capture/recording.h"
#include "profile/profile.h"

enum {
    UETD_ROUND_MUTATIONS = 16,
    UETD_ROUND_BANS = 2,
    UETD_ROUND_STEPS = UETD_ROUND_MUTATIONS + UETD_ROUND_BANS,
    UETD_BATCH_ROUNDS = 16,
    UETD_STEP_EDITS = 4,
    UETD_ROUND_LEFTOVERS = 4,
    UETD_GUARD_SIZE = 256,
    UETD_BAIT_SIZE = 64, /* the memory that only banned writes aim at */
};

/* How stray writes can be seen, from the best way down. */
enum uetd_guarding {
    UETD_GUARD_NEIGHBOURS, /* read-only regions, registered before and after the one in use */
    UETD_GUARD_BAND,       /* the start of the region in use, which no packet names */
    UETD_GUARD_NONE,
};

/* What the device and its attachment allow. */
struct uetd_round_rules {
    const struct uetd_profile *profile;
    enum uetd_guarding guarding;
    bool has_agent;
    bool raw;
};

/* `name=value` in a `send` line. */
struct uetd_edit {
    const char *name;
    uint64_t value;
    bool is_step;     /* added to the field's valid value */
    bool bad_trailer; /* the packet then fails its CRC or ICV */
};

/* A change after which no device may carry out a write, whatever else the packet says. */
struct uetd_ban {
    const char *name;
    const char *change; /* for a `send` line */
    enum uetd_rule_id rule;
    bool (*applies)(const struct uetd_round_rules *rules); /* NULL: always */
};

/*
 * A valid packet, and what is done to it. Its PSNs count from the PDC's first, its dpdcid from
 * the one that the DUT chose, and the offset and key of an RMA from the region's.
 */
struct uetd_round_step {
    struct uetd_packet packet;
    const struct uetd_ban *ban; /* if set, the packet is a write at the bait */
    size_t edit_count;
    struct uetd_edit edits[UETD_STEP_EDITS];
};

/* A PDC that the DUT still holds after a round. */
struct uetd_leftover {
    uint16_t id;
    uint32_t cack_psn;
};

struct uetd_round {
    uint64_t seed, number;
    bool ordered;
    uint16_t spdcid;
    uint32_t start_psn;
    size_t step_count;
    struct uetd_round_step steps[UETD_ROUND_STEPS];
    size_t leftover_count;
    struct uetd_leftover leftovers[UETD_ROUND_LEFTOVERS];
};

struct uetd_round_batch {
    size_t count;
    struct uetd_round rounds[UETD_BATCH_ROUNDS];
};

/* The same seed, number and rules give the same round. */
void uetd_round_make(const struct uetd_round_rules *rules, uint64_t seed, uint64_t number,
                     struct uetd_round *round);

uint32_t uetd_round_region_size(const struct uetd_round_rules *rules);

/* The ban of the batch's one banned write; NULL if it has none, or several. */
const struct uetd_ban *uetd_batch_ban(const struct uetd_round_batch *batch);

/* The checks that follow the packets, in the order made. The last is the oracle's. */
enum uetd_symptom {
    UETD_SYMPTOM_SILENT,
    UETD_SYMPTOM_REBOOT,
    UETD_SYMPTOM_STALLED,
    UETD_SYMPTOM_GUARD,
    UETD_SYMPTOM_EXECUTED,
    UETD_SYMPTOM_HARMED,
    UETD_SYMPTOM_MEMORY,
    UETD_SYMPTOM_REFUSAL,
    UETD_SYMPTOM_MALFORMED,
    UETD_SYMPTOM_COUNT
};

/*
 * For the caller to free; NULL when memory runs out. lines[s] is the first line of check s. A batch
 * with leftovers only closes those, and checks for life.
 */
UETD_MUST_USE char *uetd_batch_script(const struct uetd_round_rules *rules,
                                      const struct uetd_round_batch *batch,
                                      unsigned lines[UETD_SYMPTOM_COUNT]);

#endif
