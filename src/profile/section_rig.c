/* The keys that say how the device is reached: [dut], [tester] and [port N]. */
#include "profile/option.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_TIMEOUT (500 * UETD_MS)
#define USUAL_GRACE (50 * UETD_MS)
#define LEAST_SCALE 1e-6
#define MOST_SCALE 1e4
#define MODEL_MAC UINT64_C(0x020000000000)

static const char *const attachments[] = {"model", "raw", "udp", "cosim", NULL};
static const char *const editions[] = {"1.0", "1.0.1", "1.0.2", "1.0.3", NULL};
static const char *const uec_profiles[] = {"none", "ai_base", "ai_full", "hpc", NULL};

static bool parse_uec_profile(void *owner, void *member, const char *value,
                              struct uetd_error *error)
{
    struct uetd_profile *profile = owner;
    (void)member;
    char word[32];
    snprintf(word, sizeof word, "%s", value);
    for (char *space = word; (space = strchr(space, ' '));)
        *space = '_';
    unsigned index;
    if (!uetd_text_choose(word, uec_profiles, &index, error))
        return false;
    profile->device.profile = index;
    profile->device.features = uetd_features_required(index);
    return true;
}

static bool parse_features(void *owner, void *member, const char *value, struct uetd_error *error)
{
    (void)owner;
    struct uetd_device model;
    uetd_device_defaults(&model);
    return uetd_key_set_list(value, model.features, uetd_feature_find, member, error);
}

/* Read once more by dut_finish, when the features of both roles are known. */
static bool check_role_features(void *owner, void *member, const char *value,
                                struct uetd_error *error)
{
    uint64_t features = 0;
    (void)member;
    return parse_features(owner, &features, value, error);
}

static uetd_time scaled(uetd_time time, double scale)
{
    return (uetd_time)llround((double)time * scale);
}

static bool parse_time_scale(void *owner, void *member, const char *value, struct uetd_error *error)
{
    struct uetd_profile *profile = owner;
    (void)member;
    char *rest;
    double scale = strtod(value, &rest);
    if (*rest || !(scale >= LEAST_SCALE && scale <= MOST_SCALE))
        return UETD_FAIL(error, "'%.80s' is not a factor from 0.000001 to 10000", value);
    profile->waits.timeout = scaled(profile->waits.timeout, scale / profile->waits.scale);
    profile->waits.grace = scaled(profile->waits.grace, scale / profile->waits.scale);
    profile->waits.scale = scale;
    return true;
}

static bool parse_scaled_time(void *owner, void *member, const char *value,
                              struct uetd_error *error)
{
    struct uetd_profile *profile = owner;
    uetd_time time;
    if (!uetd_parse_time(value, &time, error))
        return false;
    if (!time || time > UETD_LONGEST_WAIT)
        return UETD_FAIL(error, "%.80s is not from 1ns to 24h", value);
    *(uetd_time *)member = scaled(time, profile->waits.scale);
    return true;
}

static const struct uetd_setting dut_keys[] = {
    {UETD_KEY("name", TEXT, name), .usual = "the file's", .help = "The name in reports"},
    {UETD_KEY("attachment", CHOICE, attachment), .choices = attachments,
     .help = "How it is reached"},
    {UETD_KEY("mac", MAC, dut.mac), .usual = "by ARP or neighbour discovery",
     .help = "Its MAC address, or that of the router before it"},
    {UETD_KEY("ip", IP, dut.ip), .help = "Its IP address"},
    {UETD_KEY("interface", TEXT, ports[0].dut_interface), .usual = "the tester's",
     .help = "The interface that `serve` uses"},
    {UETD_KEY("link_delay", TIME, link_delay), .least = 1, .most = UETD_SECOND, .usual = "`1us`",
     .help = "The delay each way, with the `model` attachment"},
    {UETD_KEY("edition", CHOICE, device.edition), .choices = editions, .usual = "`1.0.1`",
     .help = "The edition of the specification that it follows"},
    {UETD_KEY("profile", CHOICE, device.profile), .parse = parse_uec_profile, .usual = "`ai_base`",
     .help = "The UEC profile that it claims: `ai_base`, `ai_full`, `hpc` or `none`"},
    {UETD_KEY("features", NUMBER, device.features), .parse = parse_features,
     .usual = "those of its UEC profile",
     .help = "Changes to that set, such as `read, -rod`. `all` and `none` start afresh"},
    {UETD_KEY("target_features", OTHER, not_as_target), .parse = check_role_features,
     .usual = "`features`", .help = "Changes to that set for its role as a target"},
    {UETD_KEY("initiator_features", OTHER, not_as_initiator), .parse = check_role_features,
     .usual = "`features`", .help = "Changes to that set for its role as an initiator"},
    {UETD_KEY("time_scale", OTHER, waits.scale), .parse = parse_time_scale, .usual = "`1`",
     .help = "Multiplies `timeout` and `grace`, for an emulator or a slow machine"},
    {UETD_KEY("timeout", TIME, waits.timeout), .parse = parse_scaled_time, .usual = "`500ms`",
     .help = "The longest that it takes to answer"},
    {UETD_KEY("grace", TIME, waits.grace), .parse = parse_scaled_time, .usual = "`50ms`",
     .help = "How long silence is watched after a later packet has been answered"},
    {0},
};

static void dut_defaults(struct uetd_profile *profile, bool real)
{
    profile->name = real ? profile->path : "model";
    profile->waits.scale = 1;
    profile->link_delay = UETD_US;
    profile->waits.timeout = USUAL_TIMEOUT;
    profile->waits.grace = USUAL_GRACE;
    profile->attachment = real ? UETD_ATTACH_NONE : UETD_ATTACH_MODEL;
    if (real) {
        /* Every UEC profile includes this one. */
        profile->device.profile = UETD_UEC_AI_BASE;
        profile->device.features = uetd_features_required(UETD_UEC_AI_BASE);
    } else {
        profile->tester.mac = MODEL_MAC | 1;
        profile->dut.mac = MODEL_MAC | 2;
    }
}

static bool role_features(struct uetd_profile *profile, const char *key, uint64_t *features,
                          struct uetd_error *error)
{
    const char *changes = uetd_profile_stated(profile, key);
    return !changes || parse_features(profile, features, changes, error);
}

static bool dut_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    /* It may run again, after a script's declaration, and must then come to the same. */
    uint64_t as_target = profile->device.features & ~profile->not_as_target;
    uint64_t as_initiator = profile->device.features & ~profile->not_as_initiator;
    if (!role_features(profile, "dut.target_features", &as_target, error) ||
        !role_features(profile, "dut.initiator_features", &as_initiator, error))
        return false;
    profile->device.features = as_target | as_initiator;
    profile->not_as_target = as_initiator & ~as_target;
    profile->not_as_initiator = as_target & ~as_initiator;
    return true;
}

const struct uetd_section uetd_section_dut = {
    .name = "dut", .keys = dut_keys, .defaults = dut_defaults, .finish = dut_finish};

static const struct uetd_setting tester_keys[] = {
    {UETD_KEY("interface", TEXT, ports[0].interface),
     .help = "The interface that is cabled to the DUT"},
    {UETD_KEY("mac", MAC, tester.mac), .usual = "the interface's",
     .help = "The tester's MAC address"},
    {UETD_KEY("ip", IP, tester.ip), .help = "The tester's IP address"},
    UETD_ADDRESS_KEYS(tester_address, "the tester, where the DUT sends its messages",
                      UETD_AS_IN_SES, UETD_AS_IN_SES, UETD_AS_IN_SES),
    {UETD_KEY("initiator", NUMBER, tester_initiator), .usual = "as in `[ses]`",
     .help = "The initiator id in the tester's requests"},
    {UETD_KEY("fixed_entropy", FLAG, fixed_entropy), .usual = "`no`",
     .help = "The DUT knows a peer by its source port, so the tester keeps to one"},
    {0},
};

static bool tester_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    (void)error;
    uetd_key_inherit_address(profile, "tester", &profile->tester_address);
    if (!uetd_profile_stated(profile, "tester.initiator"))
        profile->tester_initiator = profile->device.initiator;
    return true;
}

const struct uetd_section uetd_section_tester = {
    .name = "tester", .keys = tester_keys, .finish = tester_finish};

static const struct uetd_setting port_keys[] = {
    {UETD_KEY("interface", TEXT, ports[0].interface), .help = "The interface at the tester's end"},
    {UETD_KEY("mac", MAC, ports[0].tester.mac), .usual = "the interface's",
     .help = "The MAC address at the tester's end"},
    {UETD_KEY("ip", IP, ports[0].tester.ip), .help = "The IP address at the tester's end"},
    {UETD_KEY("dut_mac", MAC, ports[0].dut.mac), .usual = "by ARP or neighbour discovery",
     .help = "The MAC address at the DUT's end"},
    {UETD_KEY("dut_ip", IP, ports[0].dut.ip), .help = "The IP address at the DUT's end"},
    {UETD_KEY("vlan", NUMBER, ports[0].vlan), .most = 4094, .usual = "`wire.vlan`",
     .help = "The VLAN; 0 is untagged"},
    {0},
};

static bool port_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    (void)error;
    for (unsigned i = 0; i < UETD_PORT_LIMIT; i++) {
        char section[sizeof "port4294967295"];
        snprintf(section, sizeof section, "port%u", i);
        if (!uetd_profile_states(profile, section, "vlan"))
            profile->ports[i].vlan = profile->device.vlan;
    }
    return true;
}

const struct uetd_section uetd_section_port = {.name = "port",
                                               .keys = port_keys,
                                               .count = UETD_PORT_LIMIT,
                                               .stride = sizeof(struct uetd_port),
                                               .finish = port_finish};
