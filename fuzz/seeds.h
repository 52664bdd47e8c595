/* The parts of the program that writes seeds and dictionaries. A failure ends it. */
#ifndef UETD_FUZZ_SEEDS_H
#define UETD_FUZZ_SEEDS_H

#include "harness.h"

/* Writes the next file of HARNESS/ in the working folder. */
void seed_write(const char *harness, const void *bytes, size_t length);

void seed_packets(void);
void seed_link(void);
void seed_dictionaries(void);

#endif
