#include "standin/model_switch.h"

enum {
    USUAL_QUEUE = 150000,
};

#define USUAL_SPEED UINT64_C(100000000000)

struct uetd_switch *uetd_model_switch_new(const struct uetd_profile *profile,
                                          const struct uetd_deviation *deviation, uint64_t seed,
                                          struct uetd_error *error)
{
    if (deviation && deviation->dialect != &uetd_dialect_switch) {
        uetd_error_set(error, "%s is no fault or variant of a switch", deviation->name);
        return NULL;
    }
    struct uetd_switch_port ports[UETD_PORT_LIMIT];
    struct uetd_switch_config config = {.device = profile->device,
                                        .settings = profile->fabric,
                                        .ports = ports,
                                        .port_count = profile->switch_ports,
                                        .seed = seed};
    for (unsigned i = 0; i < config.port_count; i++) {
        const struct uetd_port *port = &profile->ports[i];
        ports[i] = (struct uetd_switch_port){.self = port->dut,
                                             .host = port->tester,
                                             .vlan = port->vlan,
                                             .speed = port->speed ? port->speed : USUAL_SPEED,
                                             .last_hop = port->last_hop,
                                             .multipath = port->multipath};
    }
    /* What a profile leaves unstated, the model has as advised. */
    struct uetd_switch_settings advised;
    uetd_switch_defaults(&advised,
                         config.settings.queue_limit ? config.settings.queue_limit : USUAL_QUEUE);
    config.settings.queue_limit = advised.queue_limit;
    if (!config.settings.ecn_max) {
        config.settings.ecn_min = advised.ecn_min;
        config.settings.ecn_max = advised.ecn_max;
    }
    if (!config.device.has_dscp_map) {
        struct uetd_device model;
        uetd_device_defaults(&model);
        config.device.dscp = model.dscp;
    }
    if (deviation)
        config.options = deviation->options;
    struct uetd_switch *model = uetd_switch_new(&config);
    if (!model)
        uetd_error_set(error, "out of memory");
    return model;
}
