/*
 * Pairs of models exchange messages over a virtual network that loses and reorders, and one end of
 * each pair is tapped. Every endpoint sends at most one frame in a frame time.
 */
#include "gen/gen.h"

#include "base/error.h"
#include "gen/load.h"
#include "standin/model_port.h"
#include "standin/network.h"

#include <stdlib.h>

/* Whole microseconds, which every file format keeps. */
#define FRAME_TIME UETD_US
#define LATENCY (10 * UETD_US)
#define START (UINT64_C(1750000000) * UETD_SECOND)

enum {
    PDCS_PER_PAIR = 1024,
    FRAMES_PER_PROGRESS = 1024,
    SILENT_EVENTS = 10000000, /* timers that go on firing, with nothing to show for it */
};

struct endpoint {
    struct generator *generator;
    unsigned node;
    struct uetd_model_port *model_port;
    struct uetd_gen_load *load;
    struct endpoint *peer;
    bool tapped;

    uetd_time link_free; /* when it may send again */
};

struct gen_pair {
    struct endpoint initiator, target;
    struct uetd_gen_load load;
};

struct generator {
    const struct uetd_gen_config *config;
    struct uetd_pcapng *file;
    struct uetd_error *error;
    struct uetd_random random;
    struct uetd_network network;
    uint64_t written;
    uint64_t silent_events; /* since the last frame was written */
    struct uetd_progress progress;
    struct gen_pair *pairs;
    size_t pair_count;
};

static bool wake_at(struct endpoint *endpoint, uetd_time time)
{
    if (time == UETD_NEVER)
        return true;
    time = UETD_MAX((time + FRAME_TIME - 1) / FRAME_TIME * FRAME_TIME, endpoint->link_free);
    return uetd_network_wake(&endpoint->generator->network, endpoint->node, time);
}

static bool record(struct generator *generator, uetd_time now, const uint8_t *frame, size_t length)
{
    generator->silent_events = 0;
    if (generator->written++ % FRAMES_PER_PROGRESS == 0)
        uetd_progress_show(&generator->progress, generator->written,
                           (double)generator->written / (double)generator->config->packets);
    return uetd_pcapng_write(generator->file, 0, START + now,
                             (struct uetd_bytes){frame, length, length}, NULL, generator->error);
}

static bool carry(struct endpoint *to, const uint8_t *frame, size_t length)
{
    struct generator *generator = to->generator;
    const struct uetd_gen_config *config = generator->config;
    if (uetd_random_chance(&generator->random, config->loss))
        return true;
    /* Frames that arrive together keep their order, so n + 1 frame times let n overtake. */
    uint64_t late =
        config->reorder ? uetd_random_below(&generator->random, config->reorder + 2) : 0;
    return uetd_network_carry(&generator->network, to->node, LATENCY + late * FRAME_TIME, frame,
                              length);
}

static bool on_turn(void *self)
{
    struct endpoint *endpoint = self;
    struct generator *generator = endpoint->generator;
    uetd_time now = generator->network.now;
    uint8_t frame[UETD_MAX_FRAME];
    size_t length = uetd_model_port_next(endpoint->model_port, now, frame);
    if (uetd_model_port_mistake(endpoint->model_port))
        return UETD_FAIL(generator->error, "%s", uetd_model_port_mistake(endpoint->model_port));
    uint64_t started = endpoint->load->started;
    if (!uetd_gen_load_run(endpoint->load, now, generator->error))
        return false;
    bool has_work = started != endpoint->load->started;
    if (has_work && !wake_at(endpoint->peer, now))
        return false;
    if (!length && !has_work)
        return wake_at(endpoint,
                       UETD_MAX(uetd_model_port_deadline(endpoint->model_port), now + FRAME_TIME));
    endpoint->link_free = now + FRAME_TIME;
    if (!wake_at(endpoint, now))
        return false;
    if (!length)
        return true;
    if (endpoint->tapped && !record(generator, now, frame, length))
        return false;
    return carry(endpoint->peer, frame, length);
}

static bool on_frame(void *self, const struct uetd_arrival *frame)
{
    struct endpoint *endpoint = self;
    uetd_model_port_receive(endpoint->model_port, frame->time, frame->bytes, frame->length);
    if (endpoint->tapped && !record(endpoint->generator, frame->time, frame->bytes, frame->length))
        return false;
    return wake_at(endpoint, frame->time);
}

/* Further pairs take IPv4 addresses from the range for benchmarks, 198.18.0.0/15. */
static struct uetd_station station_of(const struct uetd_gen_config *config, size_t pair,
                                      bool target)
{
    struct uetd_station station = target ? config->target : config->initiator;
    uint64_t host = 2 * pair + target;
    if (pair) {
        station.mac = UINT64_C(0x020000010000) + host;
        station.ip = config->device.ipv6 ? (struct uetd_wide){UINT64_C(0x20010db800010000), host}
                                         : (struct uetd_wide){0, UINT64_C(0xc6120000) + host};
    }
    return station;
}

static bool start_endpoint(struct generator *generator, size_t index, bool target)
{
    const struct uetd_gen_config *config = generator->config;
    struct gen_pair *pair = &generator->pairs[index];
    struct uetd_model_config model = {.device = config->device,
                                      .self = station_of(config, index, target),
                                      .seed = uetd_random_next(&generator->random)};
    struct endpoint *endpoint = target ? &pair->target : &pair->initiator;
    *endpoint = (struct endpoint){
        .generator = generator,
        .node = 2 * (unsigned)index + target,
        .model_port = uetd_model_port_new(&model, config->deviation, generator->error),
        .load = &pair->load,
        .peer = target ? &pair->initiator : &pair->target,
        .tapped = target != config->at_initiator};
    generator->network.nodes[endpoint->node] = uetd_network_node(endpoint, on_frame, on_turn);
    return endpoint->model_port != NULL;
}

static bool start_pair(struct generator *generator, size_t index)
{
    const struct uetd_gen_config *config = generator->config;
    struct gen_pair *pair = &generator->pairs[index];
    if (!start_endpoint(generator, index, false) || !start_endpoint(generator, index, true))
        return false;
    pair->load =
        (struct uetd_gen_load){.config = config,
                               .initiator = pair->initiator.model_port->model,
                               .target = pair->target.model_port->model,
                               .peer = station_of(config, index, true),
                               .pdcs = (uint32_t)((config->pdcs + index) / generator->pair_count),
                               .random = {uetd_random_next(&generator->random)}};
    return uetd_gen_load_begin(&pair->load, generator->error) && wake_at(&pair->initiator, 0);
}

static bool run(struct generator *generator)
{
    const struct uetd_gen_config *config = generator->config;
    bool sound = true;
    for (size_t i = 0; sound && i < generator->pair_count; i++)
        sound = start_pair(generator, i);
    while (sound && generator->written < config->packets &&
           uetd_network_has_event(&generator->network, UETD_NEVER) &&
           generator->silent_events < SILENT_EVENTS) {
        if (config->stop && *config->stop)
            return UETD_FAIL(generator->error, "interrupted");
        generator->silent_events++;
        sound = uetd_network_step(&generator->network);
    }
    return sound;
}

bool uetd_gen(const struct uetd_gen_config *config, struct uetd_pcapng *file, uint64_t *written,
              struct uetd_error *error)
{
    struct generator generator = {.config = config,
                                  .file = file,
                                  .error = error,
                                  .random = {config->seed},
                                  .progress = {.stream = config->progress},
                                  .pair_count = (config->pdcs + PDCS_PER_PAIR - 1) / PDCS_PER_PAIR};
    if (generator.pair_count * config->size > UETD_GEN_SIZE_LIMIT)
        return UETD_FAIL(error, "with this many PDCs a message holds at most %zu bytes",
                         UETD_GEN_SIZE_LIMIT / generator.pair_count);
    generator.pairs = calloc(generator.pair_count, sizeof *generator.pairs);
    generator.network.nodes = calloc(2 * generator.pair_count, sizeof *generator.network.nodes);
    generator.network.error = error;
    bool sound =
        generator.pairs && generator.network.nodes ? run(&generator) : UETD_FAIL_MEMORY(error);
    uetd_progress_erase(&generator.progress);
    *written = generator.written;
    uetd_network_clear(&generator.network);
    for (size_t i = 0; generator.pairs && i < generator.pair_count; i++) {
        uetd_model_port_free(generator.pairs[i].initiator.model_port);
        uetd_model_port_free(generator.pairs[i].target.model_port);
    }
    free(generator.network.nodes);
    free(generator.pairs);
    return sound;
}
