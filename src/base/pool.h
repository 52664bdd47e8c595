/* Memory that is taken in small pieces and freed all at once. Zeroed is empty. */
#ifndef UETD_BASE_POOL_H
#define UETD_BASE_POOL_H

#include <uetdrill/base.h>

struct uetd_pool_block;

struct uetd_pool {
    struct uetd_pool_block *newest;
    size_t room; /* in it */
    char *next;
};

/* Aligned for any type, and not cleared. NULL when memory runs out. */
UETD_MUST_USE void *uetd_pool_take(struct uetd_pool *pool, size_t size);
void uetd_pool_free(struct uetd_pool *pool);

#endif
