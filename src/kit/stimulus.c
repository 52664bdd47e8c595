#include "kit/stimulus.h"

#include "base/error.h"
#include "base/random.h"
#include "kit/recipe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_RANDOM_PATTERN = 2,
    WIDEST_GAP = 64, /* bytes between two messages, which varies their alignment */
};

struct held_frame {
    size_t length;
    uint8_t bytes[UETD_MAX_FRAME];
};

/* Each open message has a lane: an id, and a part of the region that it walks through. */
struct lane {
    bool busy;
    uint64_t next_offset;
    uetd_time rests_until;
};

struct uetd_stimulus {
    struct uetd_recipe recipe;
    struct uetd_model_port *port;
    struct uetd_operation target;
    struct uetd_random random;

    uetd_time grace;
    struct lane lanes[UETD_RECIPE_MOST_OPEN];
    uint64_t lane_size;
    uint64_t started, ended, failed;

    size_t held_count;
    struct held_frame held[]; /* recipe.reorder of them */
};

static bool share_region(struct uetd_stimulus *stimulus, const struct uetd_region *region,
                         struct uetd_error *error)
{
    const struct uetd_recipe *recipe = &stimulus->recipe;
    if (recipe->opcode == UETD_OP_SEND || !recipe->messages)
        return true;
    if (!region)
        return UETD_FAIL(error, "writes and reads need the device's memory: set region.length and "
                                "region.key, and send from the tester's end");
    if (recipe->mode == UETD_MODE_RUDI && !region->idempotent)
        return UETD_FAIL(error, "RUDI needs region.idempotent");
    stimulus->lane_size = region->length / recipe->open;
    stimulus->target.address = region->address;
    stimulus->target.match_bits = region->key;
    stimulus->target.buffer_offset = region->base;
    return stimulus->lane_size >= recipe->longest ||
           UETD_FAIL(error,
                     "%" PRIu64 " open messages of up to %" PRIu64
                     " bytes do not fit in region.length, which is %" PRIu64,
                     recipe->open, recipe->longest, region->length);
}

struct uetd_stimulus *uetd_stimulus_new(const char *words,
                                        const struct uetd_stimulus_config *config,
                                        struct uetd_error *error)
{
    struct uetd_recipe recipe;
    if (!uetd_recipe_read(words, &recipe, error))
        return NULL;
    struct uetd_stimulus *stimulus =
        uetd_allocate(sizeof *stimulus + recipe.reorder * sizeof *stimulus->held, error);
    if (!stimulus)
        return NULL;
    stimulus->recipe = recipe;
    stimulus->port = config->port;
    stimulus->target = config->target;
    stimulus->random.state = config->seed;
    if (recipe.opcode == UETD_OP_WRITE) {
        stimulus->grace = config->grace;
        for (size_t lane = 0; lane < recipe.open; lane++)
            stimulus->lanes[lane].rests_until = config->start;
    }
    if (share_region(stimulus, config->region, error))
        return stimulus;
    free(stimulus);
    return NULL;
}

static uint64_t draw_offset(struct uetd_stimulus *stimulus, uint32_t lane, uint64_t length)
{
    uint64_t *next = &stimulus->lanes[lane].next_offset;
    uint64_t widest = UETD_MIN(stimulus->lane_size - *next - length, (uint64_t)WIDEST_GAP);
    uint64_t offset = *next + uetd_random_below(&stimulus->random, widest + 1);
    *next = offset + length;
    return lane * stimulus->lane_size + offset;
}

static struct uetd_operation draw_operation(struct uetd_stimulus *stimulus, uint32_t lane)
{
    const struct uetd_recipe *recipe = &stimulus->recipe;
    struct uetd_random *random = &stimulus->random;
    struct uetd_operation operation = stimulus->target;
    uint64_t extra = uetd_random_below(random, recipe->longest - recipe->shortest + 1);
    operation.id = UETD_STIMULUS_IDS + lane;
    operation.opcode = recipe->opcode;
    operation.mode = recipe->mode;
    operation.length = (uint32_t)(recipe->shortest + extra);
    operation.pattern = (uint32_t)uetd_random_next(random) | FIRST_RANDOM_PATTERN;
    operation.channel = (uint32_t)uetd_random_below(random, recipe->pdcs);
    operation.hd = recipe->hd;
    if (recipe->hd)
        operation.header_data = stimulus->started + 1;
    if (recipe->opcode != UETD_OP_SEND)
        operation.buffer_offset += draw_offset(stimulus, lane, operation.length);
    return operation;
}

static bool has_room(const struct uetd_stimulus *stimulus)
{
    return stimulus->started < stimulus->recipe.messages &&
           stimulus->started - stimulus->ended < stimulus->recipe.open;
}

bool uetd_stimulus_supply(struct uetd_stimulus *stimulus, uetd_time now, struct uetd_error *error)
{
    struct uetd_model *model = stimulus->port->model;
    for (uint32_t lane = 0; lane < stimulus->recipe.open && has_room(stimulus); lane++) {
        if (stimulus->lanes[lane].busy || stimulus->lanes[lane].rests_until > now)
            continue;
        struct uetd_operation operation = draw_operation(stimulus, lane);
        if (uetd_model_start(model, now, &operation, error) != UETD_ANSWER_OK)
            return UETD_FAIL_PREFIX(error, "the stimulus: ");
        stimulus->lanes[lane].busy = true;
        stimulus->started++;
    }
    return true;
}

void uetd_stimulus_complete(struct uetd_stimulus *stimulus, uetd_time now,
                            const struct uetd_completion *completion)
{
    uint32_t index = completion->id - UETD_STIMULUS_IDS;
    if (index >= stimulus->recipe.open || !stimulus->lanes[index].busy)
        return; /* a faulty model may complete twice */
    struct lane *lane = &stimulus->lanes[index];
    uetd_model_release(stimulus->port->model, completion->id);
    lane->busy = false;
    stimulus->ended++;
    stimulus->failed += completion->failed;
    if (lane->next_offset + stimulus->recipe.longest <= stimulus->lane_size)
        return;
    /* A write that raced with the last at its place could not be judged. */
    lane->next_offset = 0;
    lane->rests_until = now + stimulus->grace;
}

bool uetd_stimulus_loses(struct uetd_stimulus *stimulus)
{
    return uetd_random_chance(&stimulus->random, stimulus->recipe.loss);
}

static void fill_link(struct uetd_stimulus *stimulus, uetd_time now)
{
    while (stimulus->held_count < stimulus->recipe.reorder) {
        struct held_frame *held = &stimulus->held[stimulus->held_count];
        held->length = uetd_model_port_next(stimulus->port, now, held->bytes);
        if (!held->length)
            return;
        if (!uetd_stimulus_loses(stimulus))
            stimulus->held_count++;
    }
}

size_t uetd_stimulus_next(struct uetd_stimulus *stimulus, uetd_time now,
                          uint8_t frame[UETD_MAX_FRAME])
{
    fill_link(stimulus, now);
    if (!stimulus->held_count)
        return 0;
    struct held_frame *drawn =
        &stimulus->held[uetd_random_below(&stimulus->random, stimulus->held_count)];
    size_t length = drawn->length;
    memcpy(frame, drawn->bytes, length);
    /* A frame that stays is drawn again, at once or much later. */
    if (uetd_random_chance(&stimulus->random, stimulus->recipe.duplicate))
        return length;
    stimulus->held_count--;
    const struct held_frame *last = &stimulus->held[stimulus->held_count];
    drawn->length = last->length;
    memmove(drawn->bytes, last->bytes, last->length);
    return length;
}

uetd_time uetd_stimulus_deadline(const struct uetd_stimulus *stimulus)
{
    if (stimulus->held_count)
        return 0;
    uetd_time deadline = UETD_NEVER;
    for (size_t lane = 0; has_room(stimulus) && lane < stimulus->recipe.open; lane++)
        if (!stimulus->lanes[lane].busy)
            deadline = UETD_MIN(deadline, stimulus->lanes[lane].rests_until);
    return deadline;
}

uint64_t uetd_stimulus_pending(const struct uetd_stimulus *stimulus)
{
    return stimulus->recipe.messages - stimulus->ended;
}

uint64_t uetd_stimulus_failed(const struct uetd_stimulus *stimulus)
{
    return stimulus->failed;
}
