/* Decides which sequences come next. */
#include "explore/explorer.h"

#include <stdlib.h>
#include <string.h>

enum {
    ORDERS_PER_WALK = 4,       /* when both kinds run */
    WALKS_PER_PATIENT_ONE = 8, /* which sees what comes later than a brief wait */
    SKIPS_TO_GIVE_UP = 8,      /* on a kind of step that never ran */
    MOST_LONE_STEPS = 4        /* in a walk that all others must wait for */
};

static bool is_proven(const struct uetd_explorer *explorer, size_t kind)
{
    return explorer->skips[kind] == UINT64_MAX;
}

static bool is_lone(const struct uetd_explorer *explorer, size_t kind)
{
    return explorer->pace.width > 1 && (uetd_walk_step_is_lone(kind) || explorer->declined[kind]);
}

/* A kind of step joins the long walks once the DUT has shown that it can take it by itself. */
static bool fits(const struct uetd_explorer *explorer, size_t kind, const struct uetd_drawn *walk)
{
    if (!walk)
        return is_proven(explorer, kind) || explorer->skips[kind] < SKIPS_TO_GIVE_UP;
    return is_proven(explorer, kind) &&
           (walk->state == UETD_DRAWN_LONE || !is_lone(explorer, kind));
}

/* For a further step of the walk; or with NULL, to draw a walk for. */
static size_t pick_kind(struct uetd_explorer *explorer, const struct uetd_drawn *walk)
{
    size_t kinds = uetd_walk_step_kinds();
    size_t kind = uetd_random_below(&explorer->walk_random, kinds);
    for (size_t tries = 0; tries < kinds && !fits(explorer, kind, walk); tries++)
        kind = (kind + 1) % kinds;
    return kind;
}

/* Only a walk that was drawn for a lone kind has any, so that one comes last, after the others. */
static void draw_walk(struct uetd_explorer *explorer, struct uetd_drawn *walk)
{
    static const uint32_t mtus[] = {1024, 1024, 2048, 4096};
    struct uetd_random *random = &explorer->walk_random;
    struct uetd_sequence *sequence = &explorer->sequence;
    uint64_t most = explorer->config->steps;
    /* What a batch proves helps only the next, so the first ones go through all kinds. */
    bool is_first_pass =
        explorer->pace.most_width > 1 && explorer->walks_drawn < uetd_walk_step_kinds();
    walk->kind = is_first_pass ? explorer->walks_drawn : pick_kind(explorer, NULL);
    walk->is_patient = ++explorer->walks_drawn % WALKS_PER_PATIENT_ONE == 0;
    if (is_lone(explorer, walk->kind))
        walk->state = UETD_DRAWN_LONE;
    if (walk->state == UETD_DRAWN_LONE && !explorer->declined[walk->kind])
        most = UETD_MIN(most, (uint64_t)MOST_LONE_STEPS);
    bool is_single = !is_proven(explorer, walk->kind) || uetd_random_below(random, 2);
    uint64_t steps = is_single ? 1 : 1 + uetd_random_below(random, most);
    uint64_t its_place = walk->state == UETD_DRAWN_LONE ? steps : 1;
    uetd_sequence_start(sequence, random, mtus[uetd_random_below(random, UETD_COUNT(mtus))]);
    while (walk->steps < steps && sequence->length < UETD_SEQUENCE_TEXT * 7 / 8) {
        walk->steps++;
        size_t kind = walk->steps == its_place ? walk->kind : pick_kind(explorer, walk);
        if (!uetd_walk_write_step(sequence, kind, walk->steps, random))
            break;
    }
}

/* A live device's timers make a walk take dozens of times as long, so there they share the time. */
static bool is_orders_turn(const struct uetd_explorer *explorer, uint64_t number)
{
    const struct uetd_explore_config *config = explorer->config;
    if (config->kind == UETD_EXPLORE_RANDOM || explorer->orders_drawn == uetd_orders_count())
        return false;
    if (config->kind == UETD_EXPLORE_EXHAUSTIVE)
        return true;
    if (explorer->pace.grace && config->sequences == UINT64_MAX)
        return explorer->order_time < explorer->walk_time;
    return number % (ORDERS_PER_WALK + 1) != 0;
}

bool uetd_explorer_draw(struct uetd_explorer *explorer)
{
    const struct uetd_explore_config *config = explorer->config;
    size_t indices = UETD_COMPANY_PROBES;
    UETD_EACH (drawn, explorer->queue)
        indices += 1 + drawn->steps;
    while (explorer->queue.count < uetd_pace_batch(&explorer->pace) &&
           indices + 1 + config->steps <= UETD_SHARED_INDICES) {
        struct uetd_drawn drawn = {.number = explorer->orders_drawn + explorer->walks_drawn};
        bool is_order = is_orders_turn(explorer, drawn.number);
        if (drawn.number == config->sequences ||
            (!is_order && config->kind == UETD_EXPLORE_EXHAUSTIVE))
            break;
        if (is_order)
            uetd_orders_write(&explorer->sequence, explorer->orders_drawn++,
                              &explorer->order_random);
        else
            draw_walk(explorer, &drawn);
        indices += 1 + drawn.steps;
        drawn.text = strdup(explorer->sequence.text);
        if (!drawn.text || !UETD_ADD(&explorer->queue, drawn)) {
            free(drawn.text);
            return UETD_FAIL_MEMORY(explorer->error);
        }
    }
    return true;
}
