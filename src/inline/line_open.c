/* Checks that two profiles describe devices that can talk to each other, and attaches to them. */
#include "inline/line.h"

#include "base/error.h"

#include <stdlib.h>

static bool check_profile(const struct uetd_profile *profile, struct uetd_error *error)
{
    if (profile->attachment == UETD_ATTACH_NONE &&
        !uetd_profile_demand(profile, "dut.attachment", "say raw for a bridge, or udp for a relay",
                             error))
        return false;
    if (profile->is_switch)
        return UETD_FAIL(error, "%s describes a switch; in line, both devices are endpoints",
                         profile->path);
    if (profile->attachment == UETD_ATTACH_MODEL)
        return true;
    if (!uetd_profile_demand(profile, "dut.ip", "it tells this device's packets from others",
                             error))
        return false;
    return profile->attachment == UETD_ATTACH_RAW || profile->attachment == UETD_ATTACH_UDP ||
           UETD_FAIL(error, "%s: in line, the attachment is raw or udp", profile->path);
}

/* The key in which two devices differ although they must agree; NULL if there is none. */
static const char *find_mismatch(const struct uetd_profile *dut, const struct uetd_profile *peer)
{
    if (dut->attachment != peer->attachment)
        return "dut.attachment";
    if (dut->device.ipv6 != peer->device.ipv6)
        return "the version of IP";
    if (dut->device.native != peer->device.native)
        return "wire.native";
    if (dut->device.protect != peer->device.protect)
        return "wire.protect";
    if (dut->device.udp_port != peer->device.udp_port && dut->attachment != UETD_ATTACH_UDP)
        return "wire.udp_port";
    if (dut->device.payload_mtu != peer->device.payload_mtu)
        return "pds.payload_mtu";
    return NULL;
}

static bool check_profiles(const struct uetd_profile *dut, const struct uetd_profile *peer,
                           struct uetd_error *error)
{
    if (!check_profile(dut, error) || !check_profile(peer, error))
        return false;
    const char *mismatch = find_mismatch(dut, peer);
    if (mismatch)
        return UETD_FAIL(error, "the two profiles differ in %s, which both devices need alike",
                         mismatch);
    if (uetd_wide_equal(dut->dut.ip, peer->dut.ip))
        return UETD_FAIL(error,
                         "both profiles have the same dut.ip; each describes its own device");
    return true;
}

static bool set_up_end(struct uetd_line *line, const struct uetd_medium_config *config,
                       enum uetd_line_side side)
{
    struct uetd_line_end *end = &line->ends[side];
    end->profile = config->profiles[side];
    end->wire = uetd_device_wire(&end->profile->device);
    end->far = config->profiles[uetd_side_opposite(side)]->dut;
    if (line->medium->readdress)
        end->far = end->profile->tester;
    uetd_side_name(side, end->profile, end->name);
    return uetd_device_cipher(&end->profile->device, &end->cipher);
}

static bool set_up(struct uetd_line *line, const struct uetd_medium_config *config,
                   struct uetd_error *error)
{
    static const struct uetd_medium *const media[] = {[UETD_ATTACH_MODEL] = &uetd_medium_models,
                                                      [UETD_ATTACH_RAW] = &uetd_medium_bridge,
                                                      [UETD_ATTACH_UDP] = &uetd_medium_relay};
    const struct uetd_profile *dut = config->profiles[UETD_SIDE_DUT];
    if (!check_profiles(dut, config->profiles[UETD_SIDE_PEER], error))
        return false;
    line->medium = media[dut->attachment];
    line->link = line->medium->open(config, error);
    if (!line->link)
        return false;
    line->tamper.device = &dut->device;
    line->tamper.only_touched = true;
    line->umpire = uetd_umpire_new(config->profiles);
    line->meter = uetd_meter_new(config->profiles);
    line->window = uetd_window_new();
    if (!line->umpire || !line->meter || !line->window ||
        !set_up_end(line, config, UETD_SIDE_DUT) || !set_up_end(line, config, UETD_SIDE_PEER))
        return UETD_FAIL_MEMORY(error);
    return true;
}

struct uetd_line *uetd_line_open(const struct uetd_medium_config *config, struct uetd_error *error)
{
    struct uetd_line *line = uetd_allocate(sizeof *line, error);
    if (!line)
        return NULL;
    if (set_up(line, config, error))
        return line;
    uetd_line_close(line);
    return NULL;
}

void uetd_line_close(struct uetd_line *line)
{
    if (!line)
        return;
    if (line->link)
        line->medium->close(line->link);
    for (size_t side = 0; side < UETD_SIDES; side++)
        uetd_cipher_free(line->ends[side].cipher);
    uetd_umpire_free(line->umpire);
    free(line->meter);
    uetd_window_free(line->window);
    uetd_tamper_free(&line->tamper);
    uetd_frame_queue_clear(&line->backlog);
    free(line);
}
