#include "base/table.h"

#include "base/random.h"

#include <stdlib.h>

/* Fibonacci hashing: the usual keys, consecutive ids and PSNs, then hardly ever collide. */
static size_t home(const struct uetd_table *table, struct uetd_wide key)
{
    uint64_t folded = (key.high ? uetd_mix(key.high) : 0) + key.low;
    return folded * UINT64_C(0x9e3779b97f4a7c15) >> (__builtin_clzll(table->capacity) + 1);
}

/* The slot that holds the key, or the free one where it belongs. */
static inline struct uetd_table_slot *find(const struct uetd_table *table, struct uetd_wide key)
{
    size_t index = home(table, key);
    while (table->slots[index].value && !uetd_wide_equal(table->slots[index].key, key))
        index = (index + 1) & (table->capacity - 1);
    return &table->slots[index];
}

static bool grow(struct uetd_table *table)
{
    struct uetd_table larger = {NULL, table->capacity ? table->capacity * 2 : 8, table->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].value)
            *find(&larger, table->slots[i].key) = table->slots[i];
    free(table->slots);
    *table = larger;
    return true;
}

void *uetd_table_get(const struct uetd_table *table, struct uetd_wide key)
{
    return table->count ? find(table, key)->value : NULL;
}

bool uetd_table_put(struct uetd_table *table, struct uetd_wide key, void *value)
{
    if (table->count * 2 >= table->capacity && !grow(table))
        return false;
    struct uetd_table_slot *slot = find(table, key);
    table->count += !slot->value;
    *slot = (struct uetd_table_slot){key, value};
    return true;
}

void *uetd_table_obtain(struct uetd_table *table, struct uetd_wide key, size_t size)
{
    void *value = uetd_table_get(table, key);
    if (value)
        return value;
    value = calloc(1, size);
    if (value && uetd_table_put(table, key, value))
        return value;
    free(value);
    return NULL;
}

void *uetd_table_remove(struct uetd_table *table, struct uetd_wide key)
{
    if (!table->count)
        return NULL;
    struct uetd_table_slot *slots = table->slots;
    size_t mask = table->capacity - 1;
    size_t hole = (size_t)(find(table, key) - slots);
    void *value = slots[hole].value;
    if (!value)
        return NULL;
    /* Pull later members of the run into the hole, so that no search stops short of them. */
    for (size_t i = (hole + 1) & mask; slots[i].value; i = (i + 1) & mask) {
        if (((i - home(table, slots[i].key)) & mask) >= ((i - hole) & mask)) {
            slots[hole] = slots[i];
            hole = i;
        }
    }
    slots[hole].value = NULL;
    table->count--;
    return value;
}

void *uetd_table_next(const struct uetd_table *table, size_t *position)
{
    while (*position < table->capacity) {
        void *value = table->slots[(*position)++].value;
        if (value)
            return value;
    }
    return NULL;
}

void uetd_table_free(struct uetd_table *table)
{
    free(table->slots);
    *table = (struct uetd_table){0};
}

void uetd_table_free_with_values(struct uetd_table *table)
{
    size_t position = 0;
    for (void *value; (value = uetd_table_next(table, &position));)
        free(value);
    uetd_table_free(table);
}
