/*
 * The hosts and the switch of an incast as nodes of a virtual network. A host sends one frame at a
 * time, at the speed of its link.
 */
#include "gen/incast.h"

#include "base/random.h"
#include "refmodel/switch/switch.h"
#include "standin/model_port.h"
#include "standin/network.h"

/* The network of the reference figures, with its six links each way folded into two. */
enum {
    BASE_RTT = 14020,
    LINK_DELAY = 3330, /* so that a full packet and its ACK take BASE_RTT */
    RETRANSMIT_TIMEOUT = 101000,
    QUEUE_LIMIT = 178450,
    ECN_MIN = 37350,
    ECN_MAX = 145250,
    TRIM_SIZE = 30, /* which makes a frame of 64 bytes */
    ENDLESS_RTO_RETX = 15,
    ENDLESS_NACK_RETX = 31,
    PATIENCE = 20, /* times the ideal, before the run is given up */
    BUFFER_ID = 1,
    RECEIVER = 0,
    MOST_HOSTS = UETD_INCAST_SENDERS + 1,
    FIRST_PORT = MOST_HOSTS, /* among the nodes; the hosts come first */
    JITTER = 4,              /* ns; less than any frame takes */
};

struct host {
    struct uetd_model_port *endpoint;
    struct fabric *fabric;
    unsigned index;
    uetd_time free_at; /* of its transmitter */
    uetd_time done_at;
};

struct fabric {
    const struct uetd_incast_config *config;
    struct uetd_incast_figures *figures;
    struct uetd_error *error;
    struct uetd_device device;
    struct uetd_switch *model;
    struct uetd_switch_port ports[MOST_HOSTS];
    struct host hosts[MOST_HOSTS];
    unsigned host_count, done_count;
    struct uetd_network network;
    struct uetd_network_node nodes[2 * MOST_HOSTS];
};

static uetd_time wire_time(const struct fabric *fabric, size_t length)
{
    return uetd_link_time(fabric->device.cms.link_speed, length + UETD_FRAME_OVERHEAD);
}

static bool capture(struct fabric *fabric, unsigned index, const uint8_t *frame, size_t length)
{
    if (index != RECEIVER)
        return true;
    fabric->figures->frames++;
    return !fabric->config->capture ||
           uetd_pcapng_write(fabric->config->capture, 0, fabric->network.now,
                             (struct uetd_bytes){frame, length, length}, NULL, fabric->error);
}

static bool note_completion(struct fabric *fabric, unsigned index)
{
    struct host *host = &fabric->hosts[index];
    struct uetd_completion completion;
    if (!uetd_model_poll(host->endpoint->model, fabric->network.now, &completion))
        return true;
    host->done_at = fabric->network.now;
    fabric->done_count++;
    return !completion.failed || UETD_FAIL(fabric->error, "the write of sender %u failed", index);
}

static bool host_receive(void *self, const struct uetd_arrival *frame)
{
    struct host *host = self;
    struct fabric *fabric = host->fabric;
    uetd_model_port_receive(host->endpoint, frame->time, frame->bytes, frame->length);
    return capture(fabric, host->index, frame->bytes, frame->length) &&
           note_completion(fabric, host->index) &&
           uetd_network_wake(&fabric->network, host->index, host->free_at);
}

static bool host_turn(void *self)
{
    struct host *host = self;
    struct fabric *fabric = host->fabric;
    struct uetd_network *network = &fabric->network;
    uint8_t frame[UETD_MAX_FRAME];
    size_t length = uetd_model_port_next(host->endpoint, network->now, frame);
    if (uetd_model_port_mistake(host->endpoint))
        return UETD_FAIL(fabric->error, "%s", uetd_model_port_mistake(host->endpoint));
    if (!length)
        return uetd_network_wake(
            network, host->index,
            UETD_MAX(uetd_model_port_deadline(host->endpoint), network->now + 1));
    host->free_at = network->now + wire_time(fabric, length);
    /* Senders that start together stay in step, so no port may always be the first. */
    uetd_time jitter =
        uetd_mix(uetd_mix(network->now + fabric->config->seed) + host->index) % JITTER;
    return capture(fabric, host->index, frame, length) &&
           uetd_network_carry(network, FIRST_PORT + host->index,
                              wire_time(fabric, length) + LINK_DELAY + jitter, frame, length) &&
           uetd_network_wake(network, host->index, host->free_at);
}

static bool switch_turn(void *self)
{
    struct fabric *fabric = self;
    struct uetd_network *network = &fabric->network;
    uint8_t frame[UETD_MAX_FRAME];
    unsigned port;
    for (size_t length; (length = uetd_switch_next(fabric->model, network->now, &port, frame));)
        if (!uetd_network_carry(network, port, wire_time(fabric, length) + LINK_DELAY, frame,
                                length))
            return false;
    return uetd_network_wake(network, FIRST_PORT, uetd_switch_deadline(fabric->model));
}

static bool switch_receive(void *self, const struct uetd_arrival *frame)
{
    struct fabric *fabric = self;
    uetd_switch_receive(fabric->model, frame->time, frame->port - FIRST_PORT, frame->bytes,
                        frame->length);
    return uetd_network_wake(&fabric->network, FIRST_PORT, uetd_switch_deadline(fabric->model));
}

static bool run(struct fabric *fabric)
{
    struct uetd_network *network = &fabric->network;
    *network = (struct uetd_network){.nodes = fabric->nodes, .error = fabric->error};
    for (unsigned i = 0; i < fabric->host_count; i++) {
        fabric->hosts[i].fabric = fabric;
        fabric->hosts[i].index = i;
        fabric->nodes[i] = uetd_network_node(&fabric->hosts[i], host_receive, host_turn);
        fabric->nodes[FIRST_PORT + i] = uetd_network_node(fabric, switch_receive, switch_turn);
        if (!uetd_network_wake(network, i, 0))
            return false;
    }
    while (fabric->done_count < fabric->config->senders) {
        if (!uetd_network_has_event(network,
                                    PATIENCE * (fabric->figures->ideal + RETRANSMIT_TIMEOUT)))
            return UETD_FAIL(fabric->error, "the incast stalled with %u of %u writes complete",
                             fabric->done_count, fabric->config->senders);
        if (!uetd_network_step(network))
            return false;
    }
    return true;
}

static void declare(struct fabric *fabric)
{
    struct uetd_device *device = &fabric->device;
    uetd_device_defaults(device);
    device->cms.mode = fabric->config->mode;
    device->cms.base_rtt = BASE_RTT;
    device->cms.paths = UETD_PATHS_REPS;
    device->rto = RETRANSMIT_TIMEOUT;
    device->nack_retx_time = 0;
    device->max_rto_retx = ENDLESS_RTO_RETX;
    device->max_nack_retx = ENDLESS_NACK_RETX;
    fabric->host_count = fabric->config->senders + 1;
    for (unsigned i = 0; i < fabric->host_count; i++) {
        uint64_t mac = UINT64_C(0x020000000000) | i << 8;
        uint64_t network = 0xc6120000 | i << 8; /* 198.18.0.0/15 is kept for benchmarks */
        fabric->ports[i] = (struct uetd_switch_port){.self = {mac | 1, {0, network | 1}},
                                                     .host = {mac | 2, {0, network | 2}},
                                                     .speed = device->cms.link_speed,
                                                     .last_hop = true};
    }
}

static bool build_switch(struct fabric *fabric)
{
    struct uetd_switch_config config = {.device = fabric->device,
                                        .ports = fabric->ports,
                                        .port_count = fabric->host_count,
                                        .seed = fabric->config->seed};
    uetd_switch_defaults(&config.settings, QUEUE_LIMIT);
    config.settings.ecn_min = ECN_MIN;
    config.settings.ecn_max = ECN_MAX;
    config.settings.trim_size = TRIM_SIZE;
    config.settings.rccc = uetd_cms_has_rccc(&fabric->device.cms);
    if (fabric->config->deviation)
        config.options = fabric->config->deviation->options;
    fabric->model = uetd_switch_new(&config);
    return fabric->model || UETD_FAIL_MEMORY(fabric->error);
}

static bool build_hosts(struct fabric *fabric)
{
    const struct uetd_deviation *deviation = fabric->config->deviation;
    struct uetd_random random = {fabric->config->seed};
    if (deviation && deviation->dialect != &uetd_dialect_endpoint)
        deviation = NULL;
    for (unsigned i = 0; i < fabric->host_count; i++) {
        struct uetd_model_config config = {.device = fabric->device,
                                           .self = fabric->ports[i].host,
                                           .seed = uetd_random_next(&random)};
        fabric->hosts[i].endpoint = uetd_model_port_new(&config, deviation, fabric->error);
        if (!fabric->hosts[i].endpoint)
            return false;
    }
    return true;
}

static bool start_writes(struct fabric *fabric)
{
    struct uetd_region region = {
        .id = BUFFER_ID, .address = fabric->device.address, .length = fabric->config->size};
    if (uetd_model_register(fabric->hosts[RECEIVER].endpoint->model, &region, fabric->error) !=
        UETD_ANSWER_OK)
        return false;
    for (unsigned i = 1; i < fabric->host_count; i++) {
        struct uetd_operation write = {
            .id = BUFFER_ID,
            .peer = {fabric->ports[i].self.mac, fabric->ports[RECEIVER].host.ip},
            .address = region.address,
            .opcode = UETD_OP_WRITE,
            .length = fabric->config->size,
            .pattern = 1,
            .buffer_offset = region.base,
            .match_bits = region.key};
        if (uetd_model_start(fabric->hosts[i].endpoint->model, 0, &write, fabric->error) !=
            UETD_ANSWER_OK)
            return false;
    }
    return true;
}

static uetd_time ideal_time(const struct fabric *fabric)
{
    struct uetd_packet packet;
    uetd_device_envelope(&fabric->device, &fabric->ports[0].host, &fabric->ports[0].self, &packet);
    packet.pds.type =
        uetd_cms_has_credit(&fabric->device.cms) ? UETD_PDS_RUD_CC_REQ : UETD_PDS_RUD_REQ;
    packet.pds.next_hdr = UETD_HDR_REQUEST_STD;
    uint64_t headers = uetd_packet_plan(&packet) + UETD_CRC_SIZE + UETD_FRAME_OVERHEAD;
    uint64_t mtu = fabric->device.payload_mtu;
    uint64_t size = fabric->config->size;
    uint64_t bytes = fabric->config->senders * (size + (size + mtu - 1) / mtu * headers);
    uint64_t first = UETD_MIN(size, mtu) + headers; /* which the base RTT already counts */
    return BASE_RTT + uetd_link_time(fabric->device.cms.link_speed, bytes - first);
}

static void sum_up(const struct fabric *fabric)
{
    struct uetd_incast_figures *figures = fabric->figures;
    struct uetd_switch_counts counts = uetd_switch_counts(fabric->model);
    double sum = 0;
    double squares = 0;
    figures->first_done = UETD_NEVER;
    for (unsigned i = 1; i < fabric->host_count; i++) {
        uetd_time done = fabric->hosts[i].done_at;
        figures->first_done = UETD_MIN(figures->first_done, done);
        figures->last_done = UETD_MAX(figures->last_done, done);
        sum += 1 / (double)done;
        squares += 1 / ((double)done * (double)done);
    }
    figures->fairness = sum * sum / (fabric->config->senders * squares);
    figures->trims = counts.trimmed;
    figures->marks = counts.marked;
    figures->drops = counts.dropped;
}

static void tear_down(struct fabric *fabric)
{
    uetd_network_clear(&fabric->network);
    for (unsigned i = 0; i < fabric->host_count; i++)
        uetd_model_port_free(fabric->hosts[i].endpoint);
    uetd_switch_free(fabric->model);
}

bool uetd_incast_run(const struct uetd_incast_config *config, struct uetd_incast_figures *figures,
                     struct uetd_error *error)
{
    if (!config->senders || config->senders > UETD_INCAST_SENDERS || !config->size)
        return UETD_FAIL(error, "an incast needs 1 to %d senders and at least one byte",
                         UETD_INCAST_SENDERS);
    struct fabric fabric = {.config = config, .figures = figures, .error = error};
    declare(&fabric);
    *figures = (struct uetd_incast_figures){.ideal = ideal_time(&fabric)};
    bool done =
        build_switch(&fabric) && build_hosts(&fabric) && start_writes(&fabric) && run(&fabric);
    if (done)
        sum_up(&fabric);
    tear_down(&fabric);
    return done;
}
