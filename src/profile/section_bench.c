/* The keys that say how the device is reached and handled. */
#include "profile/option.h"

#include "base/decimal.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_WAIT (UETD_SECOND * 3600 * 24)
#define USUAL_TIMEOUT (500 * UETD_MS)
#define USUAL_GRACE (50 * UETD_MS)
#define LEAST_SCALE 1e-6
#define MOST_SCALE 1e4
#define MODEL_MAC UINT64_C(0x020000000000)

enum {
    LARGEST_BUFFER = 1 << 30
};

static const char *const attachments[] = {"model", "raw", "udp", "cosim", NULL};
static const char *const editions[] = {"1.0", "1.0.1", "1.0.2", "1.0.3", NULL};
static const char *const uec_profiles[] = {"none", "ai_base", "ai_full", "hpc", NULL};

static bool parse_uec_profile(struct uetd_profile *profile, void *member, const char *value,
                              struct uetd_error *error)
{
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

static bool find_feature(const char *name, unsigned *bit, struct uetd_error *error)
{
    enum uetd_feature_id feature;
    if (!uetd_feature_find(name, &feature, error))
        return false;
    *bit = feature;
    return true;
}

static bool parse_features(struct uetd_profile *profile, void *member, const char *value,
                           struct uetd_error *error)
{
    (void)profile;
    struct uetd_device model;
    uetd_device_defaults(&model);
    return uetd_key_set_list(value, model.features, find_feature, member, error);
}

/* Read once more by dut_finish, when the features of both roles are known. */
static bool check_role_features(struct uetd_profile *profile, void *member, const char *value,
                                struct uetd_error *error)
{
    uint64_t features = 0;
    (void)member;
    return parse_features(profile, &features, value, error);
}

static uetd_time scaled(uetd_time time, double scale)
{
    return (uetd_time)llround((double)time * scale);
}

static bool parse_time_scale(struct uetd_profile *profile, void *member, const char *value,
                             struct uetd_error *error)
{
    (void)member;
    char *rest;
    double scale = strtod(value, &rest);
    if (*rest || !(scale >= LEAST_SCALE && scale <= MOST_SCALE))
        return UETD_FAIL(error, "'%.80s' is not a factor from 0.000001 to 10000", value);
    profile->timeout = scaled(profile->timeout, scale / profile->time_scale);
    profile->grace = scaled(profile->grace, scale / profile->time_scale);
    profile->time_scale = scale;
    return true;
}

static bool parse_scaled_time(struct uetd_profile *profile, void *member, const char *value,
                              struct uetd_error *error)
{
    uetd_time time;
    if (!uetd_parse_time(value, &time, error))
        return false;
    if (!time || time > LONGEST_WAIT)
        return UETD_FAIL(error, "%.80s is not from 1ns to 24h", value);
    *(uetd_time *)member = scaled(time, profile->time_scale);
    return true;
}

static const struct uetd_key dut_keys[] = {
    {UETD_KEY("name", TEXT, name)},
    {UETD_KEY("attachment", CHOICE, attachment), .choices = attachments},
    {UETD_KEY("mac", MAC, dut.mac)},
    {UETD_KEY("ip", IP, dut.ip)},
    {UETD_KEY("interface", TEXT, dut_interface)},
    {UETD_KEY("link_delay", TIME, link_delay), .least = 1, .most = UETD_SECOND},
    {UETD_KEY("edition", CHOICE, device.edition), .choices = editions},
    {UETD_KEY("profile", CHOICE, device.profile), .parse = parse_uec_profile},
    {UETD_KEY("features", NUMBER, device.features), .parse = parse_features},
    {UETD_KEY("target_features", OTHER, not_as_target), .parse = check_role_features},
    {UETD_KEY("initiator_features", OTHER, not_as_initiator), .parse = check_role_features},
    {UETD_KEY("time_scale", OTHER, time_scale), .parse = parse_time_scale},
    {UETD_KEY("timeout", TIME, timeout), .parse = parse_scaled_time},
    {UETD_KEY("grace", TIME, grace), .parse = parse_scaled_time},
    {0},
};

static void dut_defaults(struct uetd_profile *profile, bool real)
{
    profile->name = real ? profile->path : "model";
    profile->time_scale = 1;
    profile->link_delay = UETD_US;
    profile->timeout = USUAL_TIMEOUT;
    profile->grace = USUAL_GRACE;
    profile->has_attachment = !real;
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
    profile->has_attachment |= uetd_profile_stated(profile, "dut.attachment") != NULL;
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

static const struct uetd_key tester_keys[] = {
    {UETD_KEY("interface", TEXT, interface)},
    {UETD_KEY("mac", MAC, tester.mac)},
    {UETD_KEY("ip", IP, tester.ip)},
    UETD_ADDRESS_KEYS(tester_address),
    {UETD_KEY("initiator", NUMBER, tester_initiator)},
    {UETD_KEY("fixed_entropy", FLAG, fixed_entropy)},
    {0},
};

/* What an address leaves unstated, it has in common with [ses]. */
static void inherit_address(const struct uetd_profile *profile, const char *section,
                            struct uetd_ses_address *address)
{
    const struct uetd_ses_address *ses = &profile->device.address;
#define INHERIT(member) \
    address->member = uetd_profile_states(profile, section, #member) ? address->member : ses->member
    INHERIT(job_id);
    INHERIT(pid_on_fep);
    INHERIT(resource_index);
    INHERIT(generation);
    INHERIT(relative);
#undef INHERIT
}

static bool tester_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    (void)error;
    inherit_address(profile, "tester", &profile->tester_address);
    if (!uetd_profile_stated(profile, "tester.initiator"))
        profile->tester_initiator = profile->device.initiator;
    return true;
}

const struct uetd_section uetd_section_tester = {
    .name = "tester", .keys = tester_keys, .finish = tester_finish};

static const struct uetd_key port_keys[] = {
    {UETD_KEY("interface", TEXT, ports[0].interface)},
    {UETD_KEY("mac", MAC, ports[0].tester.mac)},
    {UETD_KEY("ip", IP, ports[0].tester.ip)},
    {UETD_KEY("dut_mac", MAC, ports[0].dut.mac)},
    {UETD_KEY("dut_ip", IP, ports[0].dut.ip)},
    {UETD_KEY("vlan", NUMBER, ports[0].vlan), .most = 4094},
    {0},
};

static bool port_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    (void)error;
    for (unsigned i = 0; i < UETD_PORT_LIMIT; i++) {
        char section[sizeof "port" + UETD_DECIMAL_DIGITS] = "port";
        uetd_put_decimal(section + strlen("port"), i);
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

static const struct uetd_key region_keys[] = {
    {UETD_KEY("length", NUMBER, region.length), .least = 1, .most = LARGEST_BUFFER,
     .no_default = true},
    {UETD_KEY("key", NUMBER, region.key)},
    {UETD_KEY("base", NUMBER, region.base)},
    {UETD_KEY("pattern", NUMBER, region.pattern)},
    {UETD_KEY("no_read", FLAG, region.no_read)},
    {UETD_KEY("no_write", FLAG, region.no_write)},
    {UETD_KEY("any_job", FLAG, region.any_job)},
    {UETD_KEY("idempotent", FLAG, region.idempotent)},
    {UETD_KEY("optimized", FLAG, region.optimized)},
    UETD_ADDRESS_KEYS(region.address),
    {0},
};

static bool region_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    inherit_address(profile, "region", &profile->region.address);
    profile->has_region = profile->region.length != 0;
    return profile->has_region || !uetd_profile_count(profile, "region") ||
           UETD_FAIL(error, "region.length is missing");
}

const struct uetd_section uetd_section_region = {
    .name = "region", .keys = region_keys, .finish = region_finish};

static const char *const echo_modes[] = {"rud", "rod", NULL};

static const struct uetd_key habit_keys[] = {
    {UETD_KEY("receives", FLAG, receives)},
    {UETD_KEY("message_size", NUMBER, message_size), .most = LARGEST_BUFFER},
    {UETD_KEY("pattern", NUMBER, pattern)},
    {UETD_KEY("echoes", FLAG, echoes)},
    {UETD_KEY("echo_mode", CHOICE, echo_mode), .choices = echo_modes},
    {UETD_KEY("key_in_band", FLAG, key_in_band)},
    {UETD_KEY("exits_on_wrong_content", FLAG, exits_on_wrong_content)},
    {UETD_KEY("setup_script", PATH, setup_script)},
    {0},
};

static bool habits_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    profile->fixed_pattern = uetd_profile_stated(profile, "habits.pattern") != NULL;
    profile->receives |= profile->echoes;
    if (!uetd_profile_stated(profile, "habits.echo_mode"))
        profile->echo_mode =
            uetd_device_has(&profile->device, UETD_FEATURE_ROD) ? UETD_MODE_ROD : UETD_MODE_RUD;
    if (profile->exits_on_wrong_content && !profile->fixed_pattern)
        return UETD_FAIL(error, "habits.exits_on_wrong_content needs habits.pattern");
    return !profile->key_in_band || profile->region.length ||
           UETD_FAIL(error, "habits.key_in_band needs region.length");
}

const struct uetd_section uetd_section_habits = {
    .name = "habits", .keys = habit_keys, .finish = habits_finish};

static const struct uetd_key agent_keys[] = {
    {UETD_KEY("command", COMMAND, agent_command)},
    {UETD_KEY("enabled", FLAG, has_agent)},
    {UETD_KEY("timeout", TIME, agent_timeout), .least = UETD_MS, .most = LONGEST_WAIT},
    {0},
};

static void agent_defaults(struct uetd_profile *profile, bool real)
{
    (void)real;
    profile->agent_timeout = 10 * UETD_SECOND;
}

static bool agent_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    (void)error;
    bool available = profile->agent_command ||
                     (profile->has_attachment && profile->attachment == UETD_ATTACH_MODEL);
    /* A simulation may carry the agent's lines itself, if the profile says so. */
    available |= profile->attachment == UETD_ATTACH_COSIM &&
                 uetd_profile_stated(profile, "agent.enabled") != NULL;
    bool wanted = !uetd_profile_stated(profile, "agent.enabled") || profile->has_agent;
    profile->has_agent = available && wanted;
    return true;
}

const struct uetd_section uetd_section_agent = {
    .name = "agent", .keys = agent_keys, .defaults = agent_defaults, .finish = agent_finish};

static const char *const periods[] = {"run", "test", NULL};

static const struct uetd_key command_keys[] = {
    {UETD_KEY("start", COMMAND, commands.start)},
    {UETD_KEY("ready", COMMAND, commands.ready)},
    {UETD_KEY("stop", COMMAND, commands.stop)},
    {UETD_KEY("restart", COMMAND, commands.restart)},
    {UETD_KEY("counters", COMMAND, commands.counters)},
    {UETD_KEY("per", CHOICE, commands.per_test), .choices = periods},
    {UETD_KEY("timeout", TIME, commands.timeout), .least = UETD_MS, .most = LONGEST_WAIT},
    {0},
};

static void command_defaults(struct uetd_profile *profile, bool real)
{
    (void)real;
    profile->commands.timeout = 30 * UETD_SECOND;
}

const struct uetd_section uetd_section_commands = {
    .name = "commands", .keys = command_keys, .defaults = command_defaults};
