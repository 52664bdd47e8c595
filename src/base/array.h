#ifndef UETD_BASE_ARRAY_H
#define UETD_BASE_ARRAY_H

#include <string.h>
#include <uetdrill/base.h>

#define UETD_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define UETD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define UETD_MAX(a, b) ((a) > (b) ? (a) : (b))

/* A growing array. Zeroed is empty; free(items) ends it. Growing moves the items. */
#define UETD_ARRAY(type) \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Appends a zeroed item and returns it, or NULL when memory runs out. */
#define UETD_PUSH(array)                                                           \
    ((__typeof__((array)->items))uetd_array_push(&(array)->items, &(array)->count, \
                                                 &(array)->capacity, sizeof *(array)->items))

/* Appends a copy of an item, which does not depend on the array. False when memory runs out. */
#define UETD_ADD(array, item) \
    (UETD_PUSH(array) ? ((array)->items[(array)->count - 1] = (item), true) : false)

/* Declares `item`, which points at each in turn. NOLINTBEGIN(bugprone-macro-parentheses) */
#define UETD_EACH(item, list)                            \
    for (__typeof__(*(list).items) *item = (list).items; \
         item && item < (list).items + (list).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether a number or a pointer is among the first `count` of these items. */
#define UETD_AMONG(value, items, count) \
    uetd_array_has(items, count, sizeof(__typeof__(*(items))), &(__typeof__(*(items))){value})

static inline bool uetd_array_has(const void *items, size_t count, size_t size, const void *item)
{
    for (size_t i = 0; i < count; i++)
        if (memcmp((const char *)items + i * size, item, size) == 0)
            return true;
    return false;
}

UETD_MUST_USE void *uetd_array_push(void *items_address, size_t *count, size_t *capacity,
                                    size_t item_size);

#endif
