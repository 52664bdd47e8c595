/* The keys that say how the device is reached and handled. */
#include "profile/option.h"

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

static bool find_feature(const char *name, unsigned *bit, struct uetd_error *error)
{
    enum uetd_feature_id feature;
    if (!uetd_feature_find(name, &feature, error))
        return false;
    *bit = feature;
    return true;
}

static bool parse_features(void *owner, void *member, const char *value, struct uetd_error *error)
{
    (void)owner;
    struct uetd_device model;
    uetd_device_defaults(&model);
    return uetd_key_set_list(value, model.features, find_feature, member, error);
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
    profile->timeout = scaled(profile->timeout, scale / profile->time_scale);
    profile->grace = scaled(profile->grace, scale / profile->time_scale);
    profile->time_scale = scale;
    return true;
}

static bool parse_scaled_time(void *owner, void *member, const char *value,
                              struct uetd_error *error)
{
    struct uetd_profile *profile = owner;
    uetd_time time;
    if (!uetd_parse_time(value, &time, error))
        return false;
    if (!time || time > LONGEST_WAIT)
        return UETD_FAIL(error, "%.80s is not from 1ns to 24h", value);
    *(uetd_time *)member = scaled(time, profile->time_scale);
    return true;
}

static const struct uetd_setting dut_keys[] = {
    {UETD_KEY("name", TEXT, name), .usual = "the file's", .help = "The name in reports"},
    {UETD_KEY("attachment", CHOICE, attachment), .choices = attachments,
     .help = "How it is reached"},
    {UETD_KEY("mac", MAC, dut.mac), .usual = "by ARP or neighbour discovery",
     .help = "Its MAC address, or that of the router before it"},
    {UETD_KEY("ip", IP, dut.ip), .help = "Its IP address"},
    {UETD_KEY("interface", TEXT, dut_interface), .usual = "the tester's",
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
    {UETD_KEY("time_scale", OTHER, time_scale), .parse = parse_time_scale, .usual = "`1`",
     .help = "Multiplies `timeout` and `grace`, for an emulator or a slow machine"},
    {UETD_KEY("timeout", TIME, timeout), .parse = parse_scaled_time, .usual = "`500ms`",
     .help = "The longest that it takes to answer"},
    {UETD_KEY("grace", TIME, grace), .parse = parse_scaled_time, .usual = "`50ms`",
     .help = "How long silence is watched after a later packet has been answered"},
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

static const struct uetd_setting tester_keys[] = {
    {UETD_KEY("interface", TEXT, interface), .help = "The interface that is cabled to the DUT"},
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

static const struct uetd_setting region_keys[] = {
    {UETD_KEY("length", NUMBER, region.length), .least = 1, .most = LARGEST_BUFFER,
     .no_default = true, .help = "Its size in bytes"},
    {UETD_KEY("key", NUMBER, region.key),
     .help = "Its memory key. Needed, unless `habits.setup_script` learns it"},
    {UETD_KEY("base", NUMBER, region.base), .usual = "`0`",
     .help = "The `buffer_offset` of its first byte"},
    {UETD_KEY("pattern", NUMBER, region.pattern), .usual = "`0`",
     .help = "What it holds at first, as the agent protocol defines patterns"},
    {UETD_KEY("no_read", FLAG, region.no_read), .usual = "`no`", .help = "It may not be read"},
    {UETD_KEY("no_write", FLAG, region.no_write), .usual = "`no`", .help = "It may not be written"},
    {UETD_KEY("any_job", FLAG, region.any_job), .usual = "`no`", .help = "Any JobID may use it"},
    {UETD_KEY("idempotent", FLAG, region.idempotent), .usual = "`no`",
     .help = "It is safe for RUDI"},
    {UETD_KEY("optimized", FLAG, region.optimized), .usual = "`no`",
     .help = "It is reached with the small header, by its index"},
    UETD_ADDRESS_KEYS(region.address, "the region", UETD_AS_IN_SES, UETD_AS_IN_SES, UETD_AS_IN_SES),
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

static const struct uetd_setting habit_keys[] = {
    {UETD_KEY("receives", FLAG, receives), .usual = "`no`",
     .help = "It keeps an untagged receive posted"},
    {UETD_KEY("message_size", NUMBER, message_size), .most = LARGEST_BUFFER, .usual = "any",
     .help = "The only size of message that it takes"},
    {UETD_KEY("pattern", NUMBER, pattern), .usual = "any",
     .help = "The only content that it takes; with `1`, byte i is i mod 256"},
    {UETD_KEY("echoes", FLAG, echoes), .usual = "`no`",
     .help = "It sends each message back to the tester's SES address"},
    {UETD_KEY("echo_mode", CHOICE, echo_mode), .choices = echo_modes,
     .usual = "`rod` if it has that", .help = "The delivery mode of that echo"},
    {UETD_KEY("key_in_band", FLAG, key_in_band), .usual = "`no`",
     .help = "It answers a message of 16 bytes with its region's base and key, in host byte order"},
    {UETD_KEY("exits_on_wrong_content", FLAG, exits_on_wrong_content), .usual = "`no`",
     .help = "Another size or content, or a failed completion, ends it"},
    {UETD_KEY("setup_script", PATH, setup_script),
     .help = "A script that runs before each test, to learn such a key"},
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

static const struct uetd_setting agent_keys[] = {
    {UETD_KEY("command", COMMAND, agent_command),
     .help = "A program that speaks the agent protocol"},
    {UETD_KEY("enabled", FLAG, has_agent), .usual = "`yes`",
     .help = "With `no` the run has no agent, not even the model's"},
    {UETD_KEY("timeout", TIME, agent_timeout), .least = UETD_MS, .most = LONGEST_WAIT,
     .usual = "`10s`", .help = "The wait for its greeting, and for each answer"},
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

static const struct uetd_setting command_keys[] = {
    {UETD_KEY("start", COMMAND, commands.start),
     .help = "Starts the DUT. It may keep running, or end with status 0"},
    {UETD_KEY("ready", COMMAND, commands.ready), .help = "Is repeated until it succeeds"},
    {UETD_KEY("stop", COMMAND, commands.stop),
     .help = "Runs before the processes of `start` are sent SIGTERM"},
    {UETD_KEY("restart", COMMAND, commands.restart), .usual = "`stop`, then `start`",
     .help = "Brings back a DUT that `fuzz` has crashed or hung"},
    {UETD_KEY("counters", COMMAND, commands.counters), .help = "Prints the DUT's counters"},
    {UETD_KEY("per", CHOICE, commands.per_test), .choices = periods, .usual = "`run`",
     .help = "With `test`, the DUT and its agent start anew for each test"},
    {UETD_KEY("timeout", TIME, commands.timeout), .least = UETD_MS, .most = LONGEST_WAIT,
     .usual = "`30s`", .help = "The wait for `ready`, `stop`, `restart` and `counters`"},
    {0},
};

static void command_defaults(struct uetd_profile *profile, bool real)
{
    (void)real;
    profile->commands.timeout = 30 * UETD_SECOND;
}

const struct uetd_section uetd_section_commands = {
    .name = "commands", .keys = command_keys, .defaults = command_defaults};
