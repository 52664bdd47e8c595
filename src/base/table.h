/* A hash table from 128-bit keys to pointers. Zeroed is empty. It does not own the values. */
#ifndef UETD_BASE_TABLE_H
#define UETD_BASE_TABLE_H

#include <uetdrill/base.h>

struct uetd_table_slot {
    struct uetd_wide key;
    void *value; /* NULL in a free slot */
};

struct uetd_table {
    struct uetd_table_slot *slots;
    size_t capacity; /* 0 or a power of two */
    size_t count;
};

void *uetd_table_get(const struct uetd_table *table, struct uetd_wide key);

/* Adds or replaces; value is not NULL. False when memory runs out. */
UETD_MUST_USE bool uetd_table_put(struct uetd_table *table, struct uetd_wide key, void *value);

/* The value of this key; if it has none, a new one of zeroes from malloc. NULL without memory. */
UETD_MUST_USE void *uetd_table_obtain(struct uetd_table *table, struct uetd_wide key, size_t size);

/* Returns the value that was there, or NULL. */
void *uetd_table_remove(struct uetd_table *table, struct uetd_wide key);

/* Each value in turn, then NULL. Start with *position 0; do not change the table meanwhile. */
void *uetd_table_next(const struct uetd_table *table, size_t *position);

void uetd_table_free(struct uetd_table *table);
/* The same for a table whose values came from malloc, which are freed too. */
void uetd_table_free_with_values(struct uetd_table *table);

#endif
