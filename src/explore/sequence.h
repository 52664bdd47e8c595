/* A generated test. It is a script from the start, so `run` repeats exactly what was explored. */
#ifndef UETD_EXPLORE_SEQUENCE_H
#define UETD_EXPLORE_SEQUENCE_H

#include "base/random.h"

enum {
    UETD_SEQUENCE_TEXT = 32768,
    UETD_STEP_LIMIT = 128,
    UETD_INDEX_BEFORE_STEPS = 99 /* step N has the resource index N after it */
};

struct uetd_sequence {
    char text[UETD_SEQUENCE_TEXT];
    size_t length;
};

/* Empties it, and writes the header. */
void uetd_sequence_start(struct uetd_sequence *sequence, struct uetd_random *random,
                         uint32_t payload_mtu);

void uetd_sequence_set(struct uetd_sequence *sequence, const char *text);

/* Appends, and cuts what does not fit. */
UETD_PRINTF(2, 3) void uetd_sequence_add(struct uetd_sequence *sequence, const char *format, ...);

/*
 * orders.c: one or two messages of up to five packets in all, on RUD and ROD, in every order, with
 * up to two drops, duplicates, marks or trims. The small ones come first.
 */
uint64_t uetd_orders_count(void);
void uetd_orders_write(struct uetd_sequence *sequence, uint64_t number, struct uetd_random *random);

/* walk.c: random steps from steps.def. */
size_t uetd_walk_step_kinds(void);

/* Whether that kind would disturb other sequences in flight, or they it. */
bool uetd_walk_step_is_lone(size_t kind);

/* Adds step `place` of a walk, of that kind. False if none may follow it. */
bool uetd_walk_write_step(struct uetd_sequence *sequence, size_t kind, unsigned place,
                          struct uetd_random *random);

#endif
