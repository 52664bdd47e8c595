/*
 * One budget for all memory that a peer can make the model hold. When it runs out the model refuses
 * packets, as a device without resources does, and never fails.
 */
#include "refmodel/state.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUDGET = 512 << 20
};

union receipt {
    size_t size;
    max_align_t alignment;
};

void *uetd_budget_take(struct uetd_model *model, size_t zeroed, size_t extra)
{
    size_t size = sizeof(union receipt) + zeroed + extra;
    union receipt *receipt = size <= BUDGET - model->spent ? malloc(size) : NULL;
    if (!receipt)
        return NULL;
    receipt->size = size;
    model->spent += size;
    return memset(receipt + 1, 0, zeroed);
}

void uetd_budget_return(struct uetd_model *model, void *memory)
{
    if (!memory)
        return;
    union receipt *receipt = (union receipt *)memory - 1;
    assert(receipt->size <= model->spent);
    model->spent -= receipt->size;
    free(receipt);
}
