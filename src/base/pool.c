#include "base/pool.h"

#include "base/array.h"

#include <stdlib.h>

#if defined(__SANITIZE_ADDRESS__)
#define UNDER_ASAN
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define UNDER_ASAN
#endif
#endif

/* ASan sees only whole blocks, unless it is told of the pieces and a gap follows each. */
#ifdef UNDER_ASAN
#include <sanitizer/asan_interface.h>
#define GAP 8
#else
#define ASAN_POISON_MEMORY_REGION(address, size) (void)0
#define ASAN_UNPOISON_MEMORY_REGION(address, size) (void)0
#define GAP 0
#endif

enum {
    BLOCK_SIZE = 16 << 10
};

struct uetd_pool_block {
    struct uetd_pool_block *older;
    max_align_t bytes[];
};

void *uetd_pool_take(struct uetd_pool *pool, size_t size)
{
    size_t taken = size + GAP;
    taken += -taken % _Alignof(max_align_t);
    if (taken > pool->room || !pool->newest) {
        size_t room = UETD_MAX(taken, BLOCK_SIZE - sizeof *pool->newest);
        struct uetd_pool_block *block = malloc(sizeof *block + room);
        if (!block)
            return NULL;
        block->older = pool->newest;
        *pool = (struct uetd_pool){block, room, (char *)block->bytes};
        ASAN_POISON_MEMORY_REGION(pool->next, room);
    }
    ASAN_UNPOISON_MEMORY_REGION(pool->next, size);
    pool->next += taken;
    pool->room -= taken;
    return pool->next - taken;
}

void uetd_pool_free(struct uetd_pool *pool)
{
    while (pool->newest) {
        struct uetd_pool_block *block = pool->newest;
        pool->newest = block->older;
        free(block);
    }
    *pool = (struct uetd_pool){0};
}
