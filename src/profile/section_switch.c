/* The keys of [switch], and those that a switch adds to [port N]. */
#include "profile/option.h"

#include "base/error.h"

#include <stdio.h>

#define GIGABIT UINT64_C(1000000000)
#define MODEL_MAC UINT64_C(0x020000000000)

enum {
    MODEL_PORTS = 4,
    MODEL_BDP = 150000,
    MULTIPATH_NETWORK = 9,
    VTEP_NETWORK = 10,
    LARGEST_QUEUE = 64 << 20,
    LAST_PCP = 7,
};

static const char *const forwardings[] = {"route", "bridge", NULL};
static const char *const balancings[] = {"none", "ecmp", "spray", NULL};
static const char *const trusts[] = {"dscp", "pcp", NULL};

static const struct uetd_setting switch_keys[] = {
    {UETD_KEY("forwarding", CHOICE, fabric.bridges), .choices = forwardings, .usual = "`route`",
     .help = "How it forwards"},
    {UETD_KEY("trimming", FLAG, fabric.trimming), .usual = "`no`",
     .help = "It trims what does not fit in a queue"},
    {UETD_KEY("trim_size", NUMBER, fabric.trim_size), .least = 1, .most = UETD_MAX_FRAME,
     .usual = "`64`",
     .help = "Bytes of IP payload that the model keeps. A real switch is held to MIN_TRIM_SIZE"},
    {UETD_KEY("lossless", FLAG, fabric.lossless), .usual = "`no`", .help = "The fabric uses PFC"},
    {UETD_KEY("rccc", FLAG, fabric.rccc), .usual = "`no`",
     .help = "The fabric's endpoints run RCCC"},
    {UETD_KEY("path_aware", FLAG, fabric.path_aware), .usual = "`no`",
     .help = "The fabric's endpoints choose paths by feedback"},
    {UETD_KEY("two_classes", FLAG, fabric.two_classes), .usual = "`no`",
     .help = "Trimmed packets share the high class"},
    {UETD_KEY("trust", CHOICE, fabric.trusts_pcp), .choices = trusts, .usual = "`dscp`",
     .help = "The field by which it picks a class"},
    {UETD_KEY("pcp_low", NUMBER, fabric.pcp[UETD_CLASS_LOW]), .most = LAST_PCP, .usual = "`0`",
     .help = "The PCP of the low class"},
    {UETD_KEY("pcp_medium", NUMBER, fabric.pcp[UETD_CLASS_MEDIUM]), .most = LAST_PCP,
     .usual = "`4`", .help = "The PCP of the medium class"},
    {UETD_KEY("pcp_high", NUMBER, fabric.pcp[UETD_CLASS_HIGH]), .most = LAST_PCP, .usual = "`6`",
     .help = "The PCP of the high class"},
    {UETD_KEY("ecn_min", NUMBER, fabric.ecn_min), .most = LARGEST_QUEUE, .no_default = true,
     .help = "The bytes in a queue at which marking starts"},
    {UETD_KEY("ecn_max", NUMBER, fabric.ecn_max), .most = LARGEST_QUEUE, .no_default = true,
     .help = "The bytes at which marking is certain; `ecn_min` for a step"},
    {UETD_KEY("queue_limit", NUMBER, fabric.queue_limit), .least = UETD_MAX_FRAME,
     .most = LARGEST_QUEUE, .no_default = true,
     .help = "The bytes at which it trims or drops. Without it, no test congests the switch"},
    {UETD_KEY("balancing", CHOICE, fabric.balancing), .choices = balancings, .usual = "`none`",
     .help = "How it spreads traffic for `multipath_ip`"},
    {UETD_KEY("multipath_ip", IP, fabric.multipath_ip),
     .help = "An address that it reaches by every multipath port"},
    {UETD_KEY("tunnels", FLAG, fabric.tunnels), .usual = "`no`",
     .help = "The fabric carries UET in VXLAN"},
    {UETD_KEY("vtep_ip", IP, fabric.vtep_ip),
     .help = "The address of a VXLAN tunnel that ends at the switch"},
    {UETD_KEY("vni", NUMBER, fabric.vni), .most = 0xffffff, .no_default = true,
     .help = "The VNI of that tunnel"},
    {UETD_KEY("block", COMMAND, blocking.block),
     .help = "A command that stops port 1, or its data queue, and ends once that has taken effect"},
    {UETD_KEY("release", COMMAND, blocking.release), .help = "A command that lets it send again"},
    {UETD_KEY("blockable", FLAG, blocking.possible), .usual = "`yes`",
     .help = "With `no`, those two commands are not used"},
    {0},
};

static void switch_defaults(struct uetd_profile *profile, bool real)
{
    uetd_switch_defaults(&profile->fabric, real ? 0 : MODEL_BDP);
    profile->fabric.trimming = !real;
    profile->fabric.balancing = real ? UETD_BALANCING_NONE : UETD_BALANCING_ECMP;
}

/* Addresses from the ranges kept for benchmarks and documentation; they stay in the process. */
static struct uetd_wide model_address(const struct uetd_profile *profile, uint64_t network,
                                      uint64_t host)
{
    return profile->device.ipv6 ? (struct uetd_wide){UINT64_C(0x20010db800000000) | network, host}
                                : (struct uetd_wide){0, 0xc6120000 | network << 8 | host};
}

static bool port_states(const struct uetd_profile *profile, unsigned port, const char *key)
{
    char name[32];
    snprintf(name, sizeof name, "port%u.%s", port, key);
    return uetd_profile_stated(profile, name) != NULL;
}

/* The model has a slow port 1 to congest, and two more for ECMP. */
static void fill_model(struct uetd_profile *profile)
{
    profile->switch_ports = UETD_MAX(profile->switch_ports, MODEL_PORTS);
    for (unsigned i = 0; i < profile->switch_ports; i++) {
        struct uetd_port *port = &profile->ports[i];
        port->dut = (struct uetd_station){MODEL_MAC | i << 8 | 1, model_address(profile, i, 1)};
        port->tester = (struct uetd_station){MODEL_MAC | i << 8 | 2, model_address(profile, i, 2)};
        if (!port_states(profile, i, "speed"))
            port->speed = (i == 1 ? 10 : 100) * GIGABIT;
        if (!port_states(profile, i, "last_hop"))
            port->last_hop = i < 2;
        if (!port_states(profile, i, "multipath"))
            port->multipath = i >= 2;
    }
    profile->fabric.multipath_ip = model_address(profile, MULTIPATH_NETWORK, 2);
    profile->fabric.vtep_ip = model_address(profile, VTEP_NETWORK, 1);
}

static bool check_thresholds(const struct uetd_profile *profile, struct uetd_error *error)
{
    const struct uetd_switch_settings *fabric = &profile->fabric;
    if (fabric->ecn_min > fabric->ecn_max)
        return UETD_FAIL(error, "switch.ecn_min is more than switch.ecn_max");
    if (fabric->queue_limit && fabric->ecn_max > fabric->queue_limit)
        return UETD_FAIL(error, "switch.ecn_max is more than switch.queue_limit");
    if (!profile->blocking.block != !profile->blocking.release)
        return UETD_FAIL(error, "switch.block and switch.release go together");
    return true;
}

static bool check_multipath(const struct uetd_profile *profile, struct uetd_error *error)
{
    unsigned members = 0;
    for (unsigned i = 0; i < profile->switch_ports; i++)
        members += profile->ports[i].multipath;
    if (profile->fabric.balancing == UETD_BALANCING_NONE)
        return true;
    if (members < 2 || profile->ports[0].multipath)
        return UETD_FAIL(error, "switch.balancing needs 'multipath = yes' in two or more ports, "
                                "and not in port 0, where traffic enters");
    return profile->fabric.multipath_ip.low || profile->fabric.multipath_ip.high ||
           UETD_FAIL(error, "switch.balancing needs switch.multipath_ip, an address that the "
                            "switch reaches by every multipath port");
}

static bool switch_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    bool model = profile->attachment == UETD_ATTACH_MODEL;
    if (!uetd_profile_count(profile, "switch"))
        return true;
    profile->is_switch = true;
    profile->switch_ports = uetd_profile_count(profile, "port");
    if (model)
        fill_model(profile);
    profile->fabric.has_vtep = uetd_profile_stated(profile, "switch.vni") != NULL;
    bool wanted = !uetd_profile_stated(profile, "switch.blockable") || profile->blocking.possible;
    profile->blocking.possible = wanted && (model || profile->blocking.block);
    if (profile->fabric.has_vtep && !model && !uetd_profile_stated(profile, "switch.vtep_ip"))
        return UETD_FAIL(error, "switch.vni needs switch.vtep_ip");
    if (!check_thresholds(profile, error))
        return false;
    /* A profile without an attachment serves for captures, and needs no ports. */
    if (profile->attachment == UETD_ATTACH_NONE)
        return true;
    if (profile->switch_ports < 2)
        return UETD_FAIL(error, "a switch needs [port 0], where traffic enters, and [port 1]");
    return check_multipath(profile, error);
}

const struct uetd_section uetd_section_switch = {
    .name = "switch", .keys = switch_keys, .defaults = switch_defaults, .finish = switch_finish};

static const struct uetd_setting port_keys[] = {
    {UETD_KEY("speed", RATE, ports[0].speed), .least = 1000, .no_default = true,
     .help = "Of a switch: the rate at which the model serves the port"},
    {UETD_KEY("dut_interface", TEXT, ports[0].dut_interface), .usual = "`interface`",
     .help = "Of a switch: the interface that `serve` uses"},
    {UETD_KEY("last_hop", FLAG, ports[0].last_hop), .usual = "`no`",
     .help = "The switch takes the tester for an endpoint"},
    {UETD_KEY("multipath", FLAG, ports[0].multipath), .usual = "`no`",
     .help = "The switch has it as a next hop for `multipath_ip`, or in one aggregated link"},
    {0},
};

const struct uetd_section uetd_section_switch_port = {.name = "port",
                                                      .keys = port_keys,
                                                      .count = UETD_PORT_LIMIT,
                                                      .stride = sizeof(struct uetd_port)};
