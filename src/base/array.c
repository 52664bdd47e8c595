#include "base/array.h"

#include <stdlib.h>
#include <string.h>

void *uetd_array_push(void *items_address, size_t *count, size_t *capacity, size_t item_size)
{
    char *items;
    memcpy(&items, items_address, sizeof items);
    if (*count == *capacity) {
        size_t larger = *capacity ? *capacity * 2 : 4;
        items = reallocarray(items, larger, item_size);
        if (!items)
            return NULL;
        memcpy(items_address, &items, sizeof items);
        *capacity = larger;
    }
    return memset(items + (*count)++ * item_size, 0, item_size);
}
