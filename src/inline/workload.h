/*
 * The traffic that the bench makes itself where both devices have an agent. In a round each writes,
 * sends and reads in every mode that both have, and then closes its PDCs. The scoreboards are told
 * of every buffer and completion, so memory is judged too.
 */
#ifndef UETD_INLINE_WORKLOAD_H
#define UETD_INLINE_WORKLOAD_H

#include "base/random.h"
#include "inline/pair.h"

struct uetd_workload_side {
    struct uetd_agent *agent;
    struct uetd_scoreboard *board;
    uint64_t open; /* operations that it has not completed */
};

struct uetd_workload {
    struct uetd_device_pair *pair;
    struct uetd_workload_side sides[UETD_SIDES];
    struct uetd_random random;
    uetd_id last_id;
    uint32_t bulk; /* packets of one more write by the line's subject, to fill its window; or 0 */
    unsigned rounds;
    bool closed;         /* the PDCs of the latest round */
    uetd_time last_move; /* when it last gave the devices something to do */
    uetd_time next_poll;
};

/* Resets both agents, and gives the umpire scoreboards that read memory through them. */
UETD_MUST_USE bool uetd_workload_begin(struct uetd_workload *workload,
                                       struct uetd_device_pair *pair, uint64_t seed,
                                       struct uetd_error *error);

/* Does what is due by `next_poll`. It starts a further round only if `more` is wanted. */
UETD_MUST_USE bool uetd_workload_advance(struct uetd_workload *workload, bool more,
                                         struct uetd_error *error);

/* Whether the latest round is over, and the line has been quiet since. */
bool uetd_workload_is_idle(const struct uetd_workload *workload);

/* Whether that was the last round. */
bool uetd_workload_is_spent(const struct uetd_workload *workload);

/* Whether a device owes a packet or a completion. */
bool uetd_workload_is_owed(const struct uetd_workload *workload);

/* Compares all memory, and reports what is owed. */
void uetd_workload_audit(struct uetd_workload *workload);

/* Leaves the umpire with scoreboards that see only the wire. */
void uetd_workload_end(struct uetd_workload *workload);

#endif
