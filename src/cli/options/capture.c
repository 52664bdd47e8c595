#include "cli/options/capture.h"

#include "base/error.h"

#include <unistd.h>

/* A mapped file has no other way to say that it shrank, as a ring of rotated files does. */
static void on_lost_page(int number)
{
    static const char text[] = "uetdrill: a capture file shrank or failed while it was read\n";
    (void)number;
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    _exit(UETD_EXIT_ERROR);
}

/* What the profile does not state is still detected. */
static void take_declared(const struct uetd_profile *profile, struct uetd_traffic_config *config)
{
    config->wire = uetd_device_wire(&profile->device);
    if (!uetd_profile_stated(profile, profile->device.native ? "wire.native" : "wire.udp_port"))
        config->wire.udp_port = config->wire.ip_protocol = 0;
    config->protect_given = uetd_profile_stated(profile, "wire.protect") != NULL ||
                            profile->device.protect == UETD_PROTECT_TSS;
    if (profile->device.protect == UETD_PROTECT_TSS && profile->device.tss.keys)
        config->domain = &profile->device.tss;
    config->trimmed_given = profile->device.has_dscp_map;
}

static bool read_wire(const struct uetd_arguments *arguments, struct uetd_traffic_config *config,
                      struct uetd_error *error)
{
    static const char *const protections[] = {"none", "crc", "tss", "auto", NULL};
    const unsigned automatic = UETD_PROTECT_TSS + 1;
    unsigned protect = config->protect_given ? config->wire.protect : automatic;
    uint64_t port = 0, protocol = 0;
    if (!uetd_argument_number(arguments, "port", 1, UINT16_MAX, &port, error) ||
        !uetd_argument_number(arguments, "ip-protocol", 1, UINT8_MAX, &protocol, error) ||
        !uetd_argument_choice(arguments, "protect", protections, &protect, error))
        return false;
    if (protocol == UETD_PROTOCOL_UDP)
        return UETD_FAIL(error, "--ip-protocol: %d is UDP; give --port", UETD_PROTOCOL_UDP);
    if (port || protocol) {
        config->wire.udp_port = (uint16_t)port;
        config->wire.ip_protocol = (uint8_t)protocol;
    }
    config->protect_given = protect != automatic;
    config->wire.protect = config->protect_given ? (uint8_t)protect : UETD_PROTECT_NONE;
    return true;
}

bool uetd_arguments_traffic(const struct uetd_arguments *arguments, const char *option,
                            struct uetd_traffic_config *config, const struct uetd_profile **profile,
                            struct uetd_error *error)
{
    *config = (struct uetd_traffic_config){.frames = {.paths = arguments->operands,
                                                      .path_count = arguments->operand_count,
                                                      .filter = uetd_argument(arguments, "filter"),
                                                      .skew = UETD_USUAL_SKEW,
                                                      .stop = uetd_catch_interrupt(false)}};
    if (!uetd_argument_profile(arguments, option, profile, error))
        return false;
    if (*profile)
        take_declared(*profile, config);
    signal(SIGBUS, on_lost_page);
    return read_wire(arguments, config, error) &&
           uetd_argument_number(arguments, "count", 1, UINT64_MAX, &config->frames.count, error);
}

bool uetd_argument_mtu(const struct uetd_arguments *arguments, uint32_t *mtu,
                       struct uetd_error *error)
{
    uint32_t before = *mtu;
    if (!uetd_argument_count(arguments, "mtu", 1, UINT32_MAX, mtu, error))
        return false;
    return *mtu == before || *mtu == 1024 || *mtu == 2048 || *mtu == 4096 || *mtu == 8192 ||
           UETD_FAIL(error, "--mtu: a payload MTU is 1024, 2048, 4096 or 8192; it is not the "
                            "link's MTU");
}
