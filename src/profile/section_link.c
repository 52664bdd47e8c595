#include "profile/option.h"

#include "base/error.h"

#define MODEL_RATE UINT64_C(100000000000)
#define LEAST_RATE UINT64_C(1000000)
#define MOST_RATE UINT64_C(6400000000000)
#define LONGEST_TIME (3600 * UETD_SECOND)

enum {
    MODEL_ALLOWANCE = 200 /* ns */
};

static const struct uetd_setting link_keys[] = {
    {UETD_KEY("rate", RATE, link.rate), .least = LEAST_RATE, .most = MOST_RATE, .no_default = true,
     .help = "The line rate, such as `400G`. Link tests are skipped without it"},
    {UETD_KEY("allowance", TIME, link.allowance), .least = 1, .most = 10 * UETD_SECOND,
     .usual = "`1us` in cosim, `100ms` on a raw socket, `2us` for a trace",
     .help = "The longest that the port takes to react"},
    {UETD_KEY("lldp_time", TIME, link.lldp_time), .least = 1, .most = LONGEST_TIME,
     .usual = "`35s`; a few allowances in cosim",
     .help = "The longest that its LLDP agent takes to react, or to repeat itself"},
    {UETD_KEY("storm_time", TIME, link.storm_time), .least = 1, .most = LONGEST_TIME,
     .usual = "`100ms`", .help = "An unbroken pause of this length is a storm"},
    {UETD_KEY("control", COMMAND, link.control),
     .help =
         "A command that manages a port on a cable. It speaks the cosim protocol without `words`"},
    {UETD_KEY("traces", PATH, link.traces),
     .help = "A folder in which each simulated case leaves its trace"},
    {0},
};

static void link_defaults(struct uetd_profile *profile, bool real)
{
    profile->link = (struct uetd_link_profile){.rate = real ? 0 : MODEL_RATE,
                                               .allowance = real ? 0 : MODEL_ALLOWANCE,
                                               .practice_layout = !real};
    uetd_link_settings_init(&profile->link.settings);
}

const struct uetd_section uetd_section_link = {
    .name = "link", .keys = link_keys, .defaults = link_defaults};

/* A setting binds the device only if the profile states it. */
static bool settings_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    (void)error;
    bool *known = profile->link.settings.known;
    for (unsigned i = 0; i < UETD_SET_VC_LIMIT; i++)
        known[i] = uetd_profile_states(profile, "link", uetd_link_setting_rows[i].name);
    unsigned stated_vcs = uetd_profile_count(profile, "vc");
    for (unsigned vc = 0; vc < stated_vcs; vc++) {
        char section[sizeof "vc4294967295"];
        snprintf(section, sizeof section, "vc%u", vc);
        known[UETD_SET_VC_LIMIT + vc] = uetd_profile_states(profile, section, "limit");
        known[UETD_SET_VC_MASK + vc] = uetd_profile_states(profile, section, "mask");
        known[UETD_SET_VC_VALUE + vc] = uetd_profile_states(profile, section, "value");
    }
    return true;
}

const struct uetd_section uetd_section_link_settings = {
    .name = "link",
    .keys = uetd_link_setting_rows,
    .base = offsetof(struct uetd_profile, link.settings),
    .finish = settings_finish};

const struct uetd_section uetd_section_link_vc = {.name = "vc",
                                                  .keys = uetd_link_vc_rows,
                                                  .base =
                                                      offsetof(struct uetd_profile, link.settings),
                                                  .count = UETD_VC_COUNT,
                                                  .stride = sizeof(int64_t)};

static bool parse_place(void *owner, void *member, const char *text, struct uetd_error *error)
{
    struct uetd_profile *profile = owner;
    struct uetd_ue_layout *layout = &profile->link.layout;
    unsigned field =
        (unsigned)((size_t)((char *)member - (char *)layout->at) / sizeof layout->at[0]);
    profile->link.practice_layout = false;
    return uetd_ue_layout_set(
        layout, field < UETD_UE_FIELD_COUNT ? uetd_ue_field_name(field) : "options_subtype", text,
        error);
}

static const struct uetd_setting layout_keys[] = {
#define FIELD(id, name, ...)                                                    \
    {UETD_KEY(name, OTHER, link.layout.at[UETD_UE_##id]), .parse = parse_place, \
     .help = "Where this field lies"},
    /* clang-format off */
    UETD_UE_FIELDS(FIELD)
    {UETD_KEY("options_subtype", OTHER, link.layout.options_subtype), .parse = parse_place,
     .help = "The value of `subtype` in the Options TLV"},
    /* clang-format on */
    {UETD_KEY("practice", FLAG, link.practice_layout), .usual = "`no`",
     .help =
         "Packs the fields one after another. That suits the model, and describes no real device"},
    {0},
};

static bool layout_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    struct uetd_ue_layout *layout = &profile->link.layout;
    if (profile->link.practice_layout)
        uetd_ue_layout_practice(layout);
    return !uetd_profile_count(profile, "ue_tlv") ||
           uetd_profile_stated(profile, "ue_tlv.practice") || uetd_ue_layout_has_options(layout) ||
           uetd_ue_layout_has_cbfc(layout) ||
           UETD_FAIL(error, "[ue_tlv] describes neither TLV in full: each needs subtype, version "
                            "and all of its own fields");
}

const struct uetd_section uetd_section_ue_tlv = {
    .name = "ue_tlv", .keys = layout_keys, .finish = layout_finish};
