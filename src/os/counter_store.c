#include "os/counter_store.h"

#include "base/cursor.h"
#include "base/error.h"
#include "os/counter_file.h"
#include "os/paths.h"

#include <assert.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    /* Reserving waits for the disk, so blocks are large, but each is a small share of the limit. */
    LARGEST_BLOCK = 8192,
    BLOCKS_IN_LIMIT = 256,
    RECORDS = 2,
    /* A device that states no limit is taken to allow twice this many: minutes of its line rate. */
    USUAL_SPREAD = 1 << 28,
    LEAST_SPREAD = 1 << 20 /* a smaller limit has no counters to spare */
};

/* Counters that this process has reserved. Those from `floor` up to `next` are used. */
struct counter_block {
    struct uetd_counter_space space;
    uint64_t floor, next, end;
};

struct counter_store {
    struct uetd_counter_source source; /* first, so that a pointer to it is one to the store */
    struct counter_store *older;
    char *key_file;
    char beside[PATH_MAX];
    uint64_t limit;
    UETD_ARRAY(struct counter_block) blocks;
};

static struct counter_store *stores;
static size_t shard_index;
static size_t shard_count = 1;
static struct uetd_error trouble;

static uint64_t digest_of(const uint8_t key[UETD_AES_KEY_SIZE])
{
    static const uint8_t label[] = "uetdrill counters";
    uint8_t digest[EVP_MAX_MD_SIZE] = {0};
    HMAC(EVP_sha256(), key, UETD_AES_KEY_SIZE, label, sizeof label - 1, digest, NULL);
    return uetd_load(digest, sizeof(uint64_t));
}

/* "" if the user has no such folder. */
static void path_in_state_folder(uint64_t key, char path[PATH_MAX])
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    char folder[PATH_MAX / 2] = "";
    struct uetd_error ignored;
    if (state && *state == '/')
        snprintf(folder, sizeof folder, "%s/uetdrill", state);
    else if (home && *home == '/')
        snprintf(folder, sizeof folder, "%s/.local/state/uetdrill", home);
    *path = '\0';
    if (*folder && uetd_make_directory(folder, &ignored))
        snprintf(path, PATH_MAX, "%s/%016" PRIx64 ".counters", folder, key);
}

static uint64_t block_size(const struct counter_store *store)
{
    if (!store->limit)
        return LARGEST_BLOCK;
    return UETD_MIN(store->limit / BLOCKS_IN_LIMIT + 1, (uint64_t)LARGEST_BLOCK);
}

/* Moves block->next past the ranges that hold it, and ends the block before any that follows. */
static bool step_over(const struct uetd_counter_file *file, struct counter_block *block)
{
    bool moved = false;
    UETD_EACH (used, file->ranges) {
        if (!uetd_counter_space_equal(used->space, block->space) || used->end < block->next)
            continue;
        if (used->first > block->next) {
            block->end = UETD_MIN(block->end, used->first);
            continue;
        }
        moved |= used->end > block->next;
        block->floor = UETD_MIN(block->floor, used->first);
        block->next = used->end;
    }
    return moved;
}

/* The first free counters from block->next on. Shards take turns at stripes of one block's size. */
static void find_free(const struct uetd_counter_file files[RECORDS], uint64_t size,
                      struct counter_block *block)
{
    for (bool moved = true; moved;) {
        uint64_t stripe = block->next / size;
        stripe += (shard_index + shard_count - stripe % shard_count) % shard_count;
        block->next = UETD_MAX(block->next, stripe * size);
        block->end = UETD_MIN((stripe + 1) * size, UETD_COUNTER_END);
        moved = false;
        for (size_t i = 0; i < RECORDS; i++)
            moved |= step_over(&files[i], block);
    }
}

static bool is_spent(const struct counter_store *store, uint64_t wanted, uint64_t counter)
{
    return counter >= UETD_COUNTER_END || (wanted < store->limit && counter >= store->limit);
}

static bool fail_spent(const struct counter_store *store, struct uetd_error *error)
{
    return UETD_FAIL(error,
                     "%.200s: all counters that the device accepts (tss.counter_limit) have been "
                     "used under this key; give the domain a new key or tss.epoch",
                     store->key_file);
}

static bool record(const struct counter_store *store, struct uetd_counter_file files[RECORDS],
                   const struct counter_block *block, struct uetd_error *error)
{
    struct uetd_counter_range range = {block->space, block->floor, block->end};
    bool recorded = false;
    uetd_error_set(error, "neither its folder nor $XDG_STATE_HOME can be written");
    for (size_t i = 0; i < RECORDS; i++)
        if (files[i].writable && uetd_counter_file_add(&files[i], range, error))
            recorded = true;
    if (!recorded)
        uetd_error_prefix(
            error, "%.200s: the TSS counters that are used must be recorded: ", store->key_file);
    return recorded;
}

static bool is_recorded(const struct uetd_counter_file files[RECORDS],
                        struct uetd_counter_space space)
{
    for (size_t i = 0; i < RECORDS; i++)
        for (size_t k = 0; k < files[i].ranges.count; k++)
            if (uetd_counter_space_equal(files[i].ranges.items[k].space, space))
                return true;
    return false;
}

/* Another machine may have used the key and left no record here, so a first run starts at random.
 */
static uint64_t first_counter(const struct counter_store *store)
{
    uint64_t spread = store->limit ? store->limit / 2 : USUAL_SPREAD;
    uint64_t number = 0;
    if (spread < LEAST_SPREAD || RAND_bytes((unsigned char *)&number, sizeof number) != 1)
        return 0;
    return number % spread;
}

static bool reserve(const struct counter_store *store, uint64_t wanted, struct counter_block *block,
                    struct uetd_error *error)
{
    struct uetd_counter_file files[RECORDS];
    struct counter_block found = {.space = block->space, .floor = wanted, .next = wanted};
    char in_state[PATH_MAX];
    path_in_state_folder(block->space.key, in_state);
    /* Always in this order, so that two processes cannot wait for each other. */
    bool sound = uetd_counter_file_open(&files[0], store->beside, error);
    sound &= uetd_counter_file_open(&files[1], in_state, error);
    if (sound) {
        uint64_t first = is_recorded(files, found.space) ? 0 : first_counter(store);
        if (first > wanted)
            found = (struct counter_block){.space = block->space, .floor = 0, .next = first};
        find_free(files, block_size(store), &found);
        if (is_spent(store, wanted, found.next))
            sound = fail_spent(store, error);
        else
            sound = record(store, files, &found, error);
    }
    for (size_t i = 0; i < RECORDS; i++)
        uetd_counter_file_close(&files[i]);
    if (sound)
        *block = found;
    return sound;
}

static struct counter_block *block_of(struct counter_store *store, struct uetd_counter_space space)
{
    for (size_t i = 0; i < store->blocks.count; i++)
        if (uetd_counter_space_equal(store->blocks.items[i].space, space))
            return &store->blocks.items[i];
    struct counter_block *block = UETD_PUSH(&store->blocks);
    if (block)
        block->space = space;
    return block;
}

static bool take_from(struct counter_store *store, struct uetd_counter_space space,
                      uint64_t *counter, struct uetd_error *error)
{
    uint64_t wanted = *counter;
    struct counter_block *block = block_of(store, space);
    if (!block)
        return UETD_FAIL_MEMORY(error);
    bool serves = wanted >= block->floor && UETD_MAX(wanted, block->next) < block->end;
    if (!serves && !reserve(store, wanted, block, error))
        return false;
    *counter = UETD_MAX(wanted, block->next);
    assert(*counter < block->end);
    if (is_spent(store, wanted, *counter))
        return fail_spent(store, error);
    block->next = *counter + 1;
    return true;
}

static bool take(struct uetd_counter_source *source, const uint8_t key[UETD_AES_KEY_SIZE],
                 uint32_t sender, uint64_t *tsc)
{
    struct uetd_counter_space space = {digest_of(key), sender, uetd_tsc_epoch(*tsc)};
    uint64_t counter = uetd_tsc_counter(*tsc);
    struct uetd_error error;
    if (!take_from((struct counter_store *)source, space, &counter, &error)) {
        trouble = error;
        return false;
    }
    *tsc = uetd_tsc(space.epoch, counter);
    return true;
}

struct uetd_counter_source *uetd_counter_store_of(const char *key_file)
{
    for (struct counter_store *store = stores; store; store = store->older)
        if (strcmp(store->key_file, key_file) == 0)
            return &store->source;
    struct counter_store *store = calloc(1, sizeof *store);
    char *name = strdup(key_file);
    if (!store || !name) {
        free(store);
        free(name);
        return NULL;
    }
    /* A key that comes through a pipe has no folder. */
    char real[PATH_MAX];
    struct stat status;
    bool is_file = realpath(key_file, real) && stat(real, &status) == 0 && S_ISREG(status.st_mode);
    if (!is_file || snprintf(store->beside, PATH_MAX, "%s.counters", real) >= PATH_MAX)
        *store->beside = '\0';
    store->source.take = take;
    store->key_file = name;
    store->older = stores;
    stores = store;
    return &store->source;
}

void uetd_counter_store_limit(struct uetd_counter_source *source, uint64_t limit)
{
    ((struct counter_store *)source)->limit = limit;
}

void uetd_counter_store_shard(size_t index, size_t count)
{
    assert(index >= 1 && index <= count);
    shard_index = index - 1;
    shard_count = count;
}

bool uetd_counter_store_is_sound(struct uetd_error *error)
{
    if (*trouble.text)
        *error = trouble;
    return !*trouble.text;
}
