/*
 * Remembers which TSS counters were used under a user's keys, so that no IV seals two packets.
 *
 * A device drops counters above a limit that its profile need not state, which leaves too few for
 * chance or the clock to keep runs apart. So a process reserves them in blocks, on disk, before it
 * uses them. The record is kept twice: beside the key file, for machines that share that folder,
 * and in the user's state folder, for copies of the key file. A counter is free only if neither
 * lists it. The record names a key by a digest, and holds nothing secret. Where there is none yet,
 * as on a fresh CI machine, the first counter is random, which makes a repeat unlikely and cannot
 * rule it out.
 */
#ifndef UETD_OS_COUNTER_STORE_H
#define UETD_OS_COUNTER_STORE_H

#include "codec/domain.h"

/* The source for this key file, which lasts as long as the process. NULL when memory runs out. */
UETD_MUST_USE struct uetd_counter_source *uetd_counter_store_of(const char *key_file);

/* The counter from which the device drops packets; 0 if it is not known. */
void uetd_counter_store_limit(struct uetd_counter_source *source, uint64_t limit);

/* Shard `index` of `count`, from 1, takes counters that no other does, even with no shared disk. */
void uetd_counter_store_shard(size_t index, size_t count);

/* False, with the cause, once a packet of this process could not be given a counter. */
UETD_MUST_USE bool uetd_counter_store_is_sound(struct uetd_error *error);

#endif
