/*
 * The memory of results, which is freed all at once. Running out of it is remembered and not
 * returned: an item is then dropped, or a text is empty, and the owner checks once at the end.
 */
#ifndef UETD_REPORT_ARENA_H
#define UETD_REPORT_ARENA_H

#include "base/array.h"
#include "base/pool.h"

struct uetd_keys;

/* Zeroed is empty. */
struct uetd_arena {
    struct uetd_pool pool;
    const struct uetd_keys *keys; /* hidden in every text that it takes; may be NULL */
    bool out_of_memory;
};

/* A copy in UTF-8, in which other bytes read \xNN. NULL stays NULL. */
const char *uetd_arena_text(struct uetd_arena *arena, const char *text);
UETD_PRINTF(2, 3) const char *uetd_arena_format(struct uetd_arena *arena, const char *format, ...);

/* Zeroed memory, and a copy of these bytes. NULL when memory runs out. */
void *uetd_arena_take(struct uetd_arena *arena, size_t size);
void *uetd_arena_copy(struct uetd_arena *arena, const void *bytes, size_t size);

/* `list` is a UETD_ARRAY whose items are in this arena. Growing moves them. */
void uetd_arena_append(struct uetd_arena *arena, void *list, const void *item, size_t size);

/* Any UETD_ARRAY, for code that is told the size of its items. */
struct uetd_any_list {
    char *items;
    size_t count, capacity;
};

/* clang-format off */
#define UETD_APPEND(arena, list, item)                                         \
    do {                                                                       \
        __typeof__(*(list)->items) appended = (item);                          \
        uetd_arena_append(arena, list, &appended, sizeof(__typeof__(appended))); \
    } while (0)

/* clang-format on */

struct uetd_texts {
    const char **items;
    size_t count, capacity;
};

bool uetd_texts_have(const struct uetd_texts *texts, const char *text);

/* Appends the text itself, unless it is there or NULL. */
void uetd_texts_add(struct uetd_arena *arena, struct uetd_texts *texts, const char *text);

/* Whether two texts are equal. NULL is equal only to itself. */
bool uetd_same_text(const char *a, const char *b);

#endif
