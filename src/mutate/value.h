/* Values worth trying in a field. */
#ifndef UETD_MUTATE_VALUE_H
#define UETD_MUTATE_VALUE_H

#include "base/array.h"
#include "base/random.h"
#include "codec/field.h"

#define UETD_PICK(random, array) ((array)[uetd_random_below(random, UETD_COUNT(array))])

static inline bool uetd_one_in(struct uetd_random *random, uint64_t count)
{
    return uetd_random_below(random, count) == 0;
}

/* A value that the field's enumeration assigns; any value if it is none. */
uint64_t uetd_mutate_assigned(struct uetd_random *random, const struct uetd_field *field);

/* A step that crosses a neighbour, a bitmap's end, a window or half the number space. */
int64_t uetd_mutate_step(struct uetd_random *random);

/* Boundaries, reserved values, and near misses of the present one. At most 64 bits. */
uint64_t uetd_mutate_value(struct uetd_random *random, const struct uetd_field *field,
                           uint64_t present);

/* Whether the field states a length, which can then lie. */
bool uetd_field_is_length(const struct uetd_field *field);

/* One of the packet's fields in these layers that `wanted` (or NULL: any) takes; NULL if none. */
const struct uetd_field *uetd_mutate_field(struct uetd_random *random,
                                           const struct uetd_packet *packet, unsigned first,
                                           unsigned last, bool (*wanted)(const struct uetd_field *),
                                           unsigned *layer);

#endif
