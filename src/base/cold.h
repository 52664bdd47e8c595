/* Marks what few packets need, so that its code and its registers stay out of the others' way. */
#ifndef UETD_BASE_COLD_H
#define UETD_BASE_COLD_H

#define UETD_COLD __attribute__((cold, noinline))

/* For a path that most captures never take, but some take for every packet. */
#define UETD_APART __attribute__((noinline))

#endif
