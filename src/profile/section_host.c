/* The keys that say how the device is started, and what runs on it: memory, habits and an agent. */
#include "profile/option.h"

#include "base/error.h"

enum {
    LARGEST_BUFFER = 1 << 30
};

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
    uetd_key_inherit_address(profile, "region", &profile->region.address);
    profile->has_region = profile->region.length != 0;
    return profile->has_region || !uetd_profile_count(profile, "region") ||
           UETD_FAIL(error, "region.length is missing");
}

const struct uetd_section uetd_section_region = {
    .name = "region", .keys = region_keys, .finish = region_finish};

static const char *const echo_modes[] = {"rud", "rod", NULL};

static const struct uetd_setting habit_keys[] = {
    {UETD_KEY("receives", FLAG, habits.receives), .usual = "`no`",
     .help = "It keeps an untagged receive posted"},
    {UETD_KEY("message_size", NUMBER, habits.message_size), .most = LARGEST_BUFFER, .usual = "any",
     .help = "The only size of message that it takes"},
    {UETD_KEY("pattern", NUMBER, habits.pattern), .usual = "any",
     .help = "The only content that it takes; with `1`, byte i is i mod 256"},
    {UETD_KEY("echoes", FLAG, habits.echoes), .usual = "`no`",
     .help = "It sends each message back to the tester's SES address"},
    {UETD_KEY("echo_mode", CHOICE, habits.echo_mode), .choices = echo_modes,
     .usual = "`rod` if it has that", .help = "The delivery mode of that echo"},
    {UETD_KEY("key_in_band", FLAG, habits.key_in_band), .usual = "`no`",
     .help = "It answers a message of 16 bytes with its region's base and key, in host byte order"},
    {UETD_KEY("exits_on_wrong_content", FLAG, habits.exits_on_wrong_content), .usual = "`no`",
     .help = "Another size or content, or a failed completion, ends it"},
    {UETD_KEY("setup_script", PATH, habits.setup_script),
     .help = "A script that runs before each test, to learn such a key"},
    {0},
};

static bool habits_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    profile->habits.fixed_pattern = uetd_profile_stated(profile, "habits.pattern") != NULL;
    profile->habits.receives |= profile->habits.echoes;
    if (!uetd_profile_stated(profile, "habits.echo_mode"))
        profile->habits.echo_mode =
            uetd_device_has(&profile->device, UETD_FEATURE_ROD) ? UETD_MODE_ROD : UETD_MODE_RUD;
    if (profile->habits.exits_on_wrong_content && !profile->habits.fixed_pattern)
        return UETD_FAIL(error, "habits.exits_on_wrong_content needs habits.pattern");
    return !profile->habits.key_in_band || profile->region.length ||
           UETD_FAIL(error, "habits.key_in_band needs region.length");
}

const struct uetd_section uetd_section_habits = {
    .name = "habits", .keys = habit_keys, .finish = habits_finish};

static const struct uetd_setting agent_keys[] = {
    {UETD_KEY("command", COMMAND, agent.command),
     .help = "A program that speaks the agent protocol"},
    {UETD_KEY("enabled", FLAG, agent.enabled), .usual = "`yes`",
     .help = "With `no` the run has no agent, not even the model's"},
    {UETD_KEY("timeout", TIME, agent.timeout), .least = UETD_MS, .most = UETD_LONGEST_WAIT,
     .usual = "`10s`", .help = "The wait for its greeting, and for each answer"},
    {0},
};

static void agent_defaults(struct uetd_profile *profile, bool real)
{
    (void)real;
    profile->agent.timeout = 10 * UETD_SECOND;
}

static bool agent_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    (void)error;
    bool available = profile->agent.command || profile->attachment == UETD_ATTACH_MODEL;
    /* A simulation may carry the agent's lines itself, if the profile says so. */
    available |= profile->attachment == UETD_ATTACH_COSIM &&
                 uetd_profile_stated(profile, "agent.enabled") != NULL;
    bool wanted = !uetd_profile_stated(profile, "agent.enabled") || profile->agent.enabled;
    profile->agent.enabled = available && wanted;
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
     .help = "Brings back a DUT that `fuzz` or `explore` has crashed or hung"},
    {UETD_KEY("counters", COMMAND, commands.counters), .help = "Is accepted, and never run"},
    {UETD_KEY("per", CHOICE, commands.per_test), .choices = periods, .usual = "`run`",
     .help = "With `test`, the DUT and its agent start anew for each test"},
    {UETD_KEY("timeout", TIME, commands.timeout), .least = UETD_MS, .most = UETD_LONGEST_WAIT,
     .usual = "`30s`", .help = "The wait for `ready`, `stop` and `restart`"},
    {0},
};

static void command_defaults(struct uetd_profile *profile, bool real)
{
    (void)real;
    profile->commands.timeout = 30 * UETD_SECOND;
}

const struct uetd_section uetd_section_commands = {
    .name = "commands", .keys = command_keys, .defaults = command_defaults};
