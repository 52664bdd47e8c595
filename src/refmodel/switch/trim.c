/* Which packets are trimmed, and what is left of them (SW-010 to SW-017). */
#include "base/array.h"
#include "base/cursor.h"
#include "refmodel/switch/state.h"

enum {
    UDP_LENGTH = 4
};

/* SW-010 */
bool uetd_switch_may_trim(const struct uetd_switch *model, const struct uetd_transit *transit)
{
    const struct uetd_dscp_map *map = &model->config.device.dscp;
    if (!model->config.settings.trimming || model->config.options.never_trims)
        return false;
    if (!transit->ip)
        return model->config.options.trims_non_ip;
    if (model->config.options.trims_any_dscp)
        return true;
    return transit->dscp == map->trimmable || transit->dscp == map->trimmable_rtx;
}

/* SW-013 */
static uint8_t trimmed_dscp(const struct uetd_switch *model, const struct uetd_switch_port *port,
                            uint8_t dscp)
{
    const struct uetd_dscp_map *map = &model->config.device.dscp;
    if (model->config.options.trim_keeps_dscp)
        return dscp;
    return port->last_hop && !model->config.options.no_lasthop_dscp ? map->trimmed_lasthop
                                                                    : map->trimmed;
}

void uetd_switch_trim(const struct uetd_switch *model, const struct uetd_switch_port *port,
                      const struct uetd_packet *packet, struct uetd_transit *transit)
{
    const struct uetd_options *options = &model->config.options;
    size_t keep = options->trim_size ? options->trim_size : model->config.settings.trim_size;
    transit->length = UETD_MIN(transit->length, transit->payload + keep);
    if (!transit->ip)
        return;
    uetd_transit_set_class(transit, trimmed_dscp(model, port, transit->dscp),
                           options->trim_marks && transit->ecn ? UETD_ECN_CE : transit->ecn);
    if (!options->trim_stale_ip_header)
        uetd_transit_set_length(transit);
    if (options->trim_keeps_ttl)
        uetd_transit_set_ttl(transit, packet->ip.ttl);
    if (options->trim_updates_udp && packet->udp.length &&
        transit->length >= transit->payload + UDP_LENGTH + 2)
        uetd_store(transit->bytes + transit->payload + UDP_LENGTH, 2,
                   transit->length - transit->payload);
}
