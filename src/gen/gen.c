#include "gen/gen.h"

#include "base/error.h"
#include "gen/load.h"
#include "standin/model_port.h"

#include <stdlib.h>
#include <string.h>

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
    struct uetd_model_port *model_port;
    struct uetd_gen_load *load;
    struct endpoint *peer;
    bool tapped;
    uetd_time wake;      /* of its one valid timer event */
    uetd_time link_free; /* when it may send again */
};

struct gen_pair {
    struct endpoint initiator, target;
    struct uetd_gen_load load;
};

/* A frame arrives, or with no frame a timer fires. */
struct gen_event {
    uetd_time time;
    uint64_t order;
    struct endpoint *endpoint;
    uint8_t *frame;
    size_t length;
};

struct network {
    const struct uetd_gen_config *config;
    struct uetd_pcapng *file;
    struct uetd_error *error;
    struct uetd_random random;
    UETD_ARRAY(struct gen_event) heap;
    uint64_t events;
    uint64_t written;
    uint64_t last_written; /* the value of `events` then */
    struct uetd_progress progress;
    struct gen_pair *pairs;
    size_t pair_count;
};

static bool is_earlier(const struct gen_event *a, const struct gen_event *b)
{
    return a->time != b->time ? a->time < b->time : a->order < b->order;
}

static bool schedule(struct network *network, struct gen_event event)
{
    if (!UETD_PUSH(&network->heap)) {
        free(event.frame);
        return UETD_FAIL_MEMORY(network->error);
    }
    event.order = network->events++;
    struct gen_event *heap = network->heap.items;
    size_t hole = network->heap.count - 1;
    for (; hole && is_earlier(&event, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = event;
    return true;
}

static struct gen_event take_earliest(struct network *network)
{
    struct gen_event *heap = network->heap.items;
    size_t count = --network->heap.count, hole = 0;
    struct gen_event earliest = heap[0], last = heap[count];
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && is_earlier(&heap[child + 1], &heap[child]);
        if (!is_earlier(&heap[child], &last))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = last;
    return earliest;
}

static bool wake_at(struct network *network, struct endpoint *endpoint, uetd_time time)
{
    if (time >= endpoint->wake)
        return true;
    time = UETD_MAX((time + FRAME_TIME - 1) / FRAME_TIME * FRAME_TIME, endpoint->link_free);
    if (time >= endpoint->wake)
        return true;
    endpoint->wake = time;
    return schedule(network, (struct gen_event){.time = time, .endpoint = endpoint});
}

static bool record(struct network *network, uetd_time now, const uint8_t *frame, size_t length)
{
    network->last_written = network->events;
    if (network->written++ % FRAMES_PER_PROGRESS == 0)
        uetd_progress_show(&network->progress, network->written,
                           (double)network->written / (double)network->config->packets);
    return uetd_pcapng_write(network->file, 0, START + now,
                             (struct uetd_bytes){frame, length, length}, NULL, network->error);
}

static bool carry(struct network *network, struct endpoint *to, uetd_time now, const uint8_t *frame,
                  size_t length)
{
    const struct uetd_gen_config *config = network->config;
    if (uetd_random_chance(&network->random, config->loss))
        return true;
    /* Frames that arrive together keep their order, so n + 1 frame times let n overtake. */
    uint64_t late = config->reorder ? uetd_random_below(&network->random, config->reorder + 2) : 0;
    struct gen_event event = {.time = now + LATENCY + late * FRAME_TIME,
                              .endpoint = to,
                              .frame = malloc(length),
                              .length = length};
    if (!event.frame)
        return UETD_FAIL_MEMORY(network->error);
    memcpy(event.frame, frame, length);
    return schedule(network, event);
}

static bool on_timer(struct network *network, struct endpoint *endpoint, uetd_time now)
{
    if (now != endpoint->wake)
        return true;
    endpoint->wake = UETD_NEVER;
    uint8_t frame[UETD_MAX_FRAME];
    size_t length = uetd_model_port_next(endpoint->model_port, now, frame);
    uint64_t started = endpoint->load->started;
    if (!uetd_gen_load_run(endpoint->load, now, network->error))
        return false;
    bool has_work = started != endpoint->load->started;
    if (has_work && !wake_at(network, endpoint->peer, now))
        return false;
    if (!length && !has_work)
        return wake_at(network, endpoint,
                       UETD_MAX(uetd_model_port_deadline(endpoint->model_port), now + FRAME_TIME));
    endpoint->link_free = now + FRAME_TIME;
    return wake_at(network, endpoint, now) &&
           (!length || ((!endpoint->tapped || record(network, now, frame, length)) &&
                        carry(network, endpoint->peer, now, frame, length)));
}

static bool on_frame(struct network *network, const struct gen_event *event)
{
    struct endpoint *endpoint = event->endpoint;
    uetd_model_port_receive(endpoint->model_port, event->time, event->frame, event->length);
    return (!endpoint->tapped || record(network, event->time, event->frame, event->length)) &&
           wake_at(network, endpoint, event->time);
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

static bool start_endpoint(struct network *network, size_t index, bool target)
{
    const struct uetd_gen_config *config = network->config;
    struct gen_pair *pair = &network->pairs[index];
    struct uetd_model_config model = {.device = config->device,
                                      .self = station_of(config, index, target),
                                      .seed = uetd_random_next(&network->random)};
    struct endpoint *endpoint = target ? &pair->target : &pair->initiator;
    *endpoint = (struct endpoint){
        .model_port = uetd_model_port_new(&model, config->deviation, network->error),
        .load = &pair->load,
        .peer = target ? &pair->initiator : &pair->target,
        .tapped = target != config->at_initiator,
        .wake = UETD_NEVER};
    return endpoint->model_port != NULL;
}

static bool start_pair(struct network *network, size_t index)
{
    const struct uetd_gen_config *config = network->config;
    struct gen_pair *pair = &network->pairs[index];
    if (!start_endpoint(network, index, false) || !start_endpoint(network, index, true))
        return false;
    pair->load =
        (struct uetd_gen_load){.config = config,
                               .initiator = uetd_model_port_model(pair->initiator.model_port),
                               .target = uetd_model_port_model(pair->target.model_port),
                               .peer = station_of(config, index, true),
                               .pdcs = (uint32_t)((config->pdcs + index) / network->pair_count),
                               .random = {uetd_random_next(&network->random)}};
    return uetd_gen_load_begin(&pair->load, network->error) &&
           wake_at(network, &pair->initiator, 0);
}

static bool run(struct network *network)
{
    const struct uetd_gen_config *config = network->config;
    bool sound = true;
    for (size_t i = 0; sound && i < network->pair_count; i++)
        sound = start_pair(network, i);
    while (sound && network->written < config->packets && network->heap.count &&
           network->events - network->last_written < SILENT_EVENTS) {
        if (config->stop && *config->stop)
            return UETD_FAIL(network->error, "interrupted");
        struct gen_event event = take_earliest(network);
        sound =
            event.frame ? on_frame(network, &event) : on_timer(network, event.endpoint, event.time);
        free(event.frame);
    }
    return sound;
}

bool uetd_gen(const struct uetd_gen_config *config, struct uetd_pcapng *file, uint64_t *written,
              struct uetd_error *error)
{
    struct network network = {.config = config,
                              .file = file,
                              .error = error,
                              .random = {config->seed},
                              .progress = {.stream = config->progress},
                              .pair_count = (config->pdcs + PDCS_PER_PAIR - 1) / PDCS_PER_PAIR};
    if (network.pair_count * config->size > UETD_GEN_SIZE_LIMIT)
        return UETD_FAIL(error, "with this many PDCs a message holds at most %zu bytes",
                         UETD_GEN_SIZE_LIMIT / network.pair_count);
    network.pairs = calloc(network.pair_count, sizeof *network.pairs);
    if (!network.pairs)
        return UETD_FAIL_MEMORY(error);
    bool sound = run(&network);
    uetd_progress_erase(&network.progress);
    *written = network.written;
    for (size_t i = 0; i < network.heap.count; i++)
        free(network.heap.items[i].frame);
    for (size_t i = 0; i < network.pair_count; i++) {
        uetd_model_port_free(network.pairs[i].initiator.model_port);
        uetd_model_port_free(network.pairs[i].target.model_port);
    }
    free(network.heap.items);
    free(network.pairs);
    return sound;
}
