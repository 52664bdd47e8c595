/* The head of new results: what is tested, by whom, and under what conditions. */
#include "report/results.h"

#include "base/text.h"
#include "profile/profile.h"

#include <stdlib.h>
#include <time.h>

static unsigned index_of(const char *name, const char *const *names)
{
    unsigned index = 0;
    struct uetd_error unknown;
    return name && uetd_text_choose(name, names, &index, &unknown) ? index : 0;
}

static void describe_device(struct uetd_results *results, const struct uetd_device *device,
                            const char *kind)
{
    struct uetd_device_record record = {
        .kind = (enum uetd_device_kind)index_of(kind, uetd_device_kind_names),
        .uec_profile = device->profile,
        .protect = device->protect,
        .edition = uetd_edition_name(device->edition),
        .ip = device->ipv6 ? "ipv6" : "ipv4",
        .carrier = device->native ? "native" : "udp",
        .payload_mtu = device->payload_mtu};
    for (enum uetd_feature_id id = 0; id < UETD_FEATURE_COUNT; id++)
        if (uetd_device_has(device, id))
            UETD_APPEND(&results->arena, &record.features, uetd_features[id].name);
    results->device = uetd_arena_copy(&results->arena, &record, sizeof record);
}

static bool serves_model(const char *command)
{
    return command && (strstr(command, "UETDRILL\" serve") || strstr(command, "UETDRILL serve") ||
                       strstr(command, "uetdrill serve"));
}

static bool is_model(const struct uetd_profile *profile)
{
    return profile->attachment == UETD_ATTACH_MODEL || serves_model(profile->commands.start) ||
           serves_model(profile->agent.command) || serves_model(profile->cosim.command);
}

static void describe_conditions(struct uetd_results *results, const struct uetd_profile *profile)
{
    static const char *const attachments[] = {"model", "raw", "udp", "cosim"};
    const struct uetd_device *device = &profile->device;
    const struct uetd_total timers[] = {
        {"rto", device->rto},
        {"nack_retx_time", device->nack_retx_time},
        {"clear_time", device->clear_time},
        {"close_req_time", device->close_req_time},
        {"syn_retx_safety_time", device->syn_retx_safety_time},
        {"timeout", profile->waits.timeout},
        {"grace", profile->waits.grace},
    };
    struct uetd_conditions conditions = {.is_model = is_model(profile),
                                         .time_scale = profile->waits.scale};
    if (profile->attachment != UETD_ATTACH_NONE)
        conditions.attachment = attachments[profile->attachment];
    for (size_t i = 0; i < UETD_COUNT(timers); i++) {
        struct uetd_figure_record timer = {timers[i].name, (double)timers[i].count};
        if (timers[i].count)
            UETD_APPEND(&results->arena, &conditions.timers_ns, timer);
    }
    results->conditions = uetd_arena_copy(&results->arena, &conditions, sizeof conditions);
}

static const char *stated(struct uetd_arena *arena, const char *text)
{
    return text && *text ? uetd_arena_text(arena, text) : NULL;
}

static struct uetd_identity copy_identity(struct uetd_arena *arena,
                                          const struct uetd_identity *identity)
{
    return (struct uetd_identity){
        stated(arena, identity->vendor),   stated(arena, identity->model),
        stated(arena, identity->firmware), stated(arena, identity->serial),
        stated(arena, identity->lab),      stated(arena, identity->tested_by)};
}

static const char *present_time(struct uetd_arena *arena)
{
    char text[sizeof "2000-01-01T00:00:00Z"] = "";
    time_t seconds = time(NULL);
    struct tm parts;
    if (gmtime_r(&seconds, &parts))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return uetd_arena_text(arena, text);
}

struct uetd_results *uetd_results_new(const struct uetd_report_config *config)
{
    struct uetd_results *results = calloc(1, sizeof *results);
    if (!results)
        return NULL;
    struct uetd_arena *arena = &results->arena;
    arena->keys = config->declared ? config->declared->device.tss.keys : NULL;
    results->schema = UETD_RESULTS_SCHEMA;
    results->version = PACKAGE_VERSION;
    results->command = config->command;
    results->dut = uetd_arena_text(arena, config->dut);
    results->profile = uetd_arena_text(arena, config->profile);
    results->fault = uetd_arena_text(arena, config->fault);
    results->variant = uetd_arena_text(arena, config->variant);
    results->shard = uetd_arena_text(arena, config->shard);
    results->plan = uetd_arena_text(arena, config->plan);
    results->started = config->dated ? present_time(arena) : NULL;
    results->seed = config->seed;
    results->strict = config->strict;
    if (config->declared) {
        memcpy(results->overrides, config->declared->overrides, sizeof results->overrides);
        describe_device(results, &config->declared->device, config->kind);
        results->identity = copy_identity(arena, &config->declared->identity);
        describe_conditions(results, config->declared);
    }
    if (config->certify) {
        struct uetd_certification asked = {
            .target = (enum uetd_target)index_of(config->certify, uetd_target_names)};
        results->certification = uetd_arena_copy(arena, &asked, sizeof asked);
    }
    return results;
}
