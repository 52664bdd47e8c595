#include "profile/option.h"

#include "base/error.h"

#define MODEL_RATE UINT64_C(100000000000)
#define LEAST_RATE UINT64_C(1000000)
#define MOST_RATE UINT64_C(6400000000000)
#define LONGEST_TIME (3600 * UETD_SECOND)

enum {
    MODEL_ALLOWANCE = 200 /* ns */
};

static bool parse_setting(struct uetd_profile *profile, void *member, const char *text,
                          struct uetd_error *error)
{
    struct uetd_link_settings *settings = &profile->link.settings;
    unsigned setting = (unsigned)((int64_t *)member - settings->value);
    int64_t value;
    if (!uetd_link_setting_parse(setting, text, &value, error))
        return false;
    if (!uetd_link_setting_is_legal(setting, value))
        return UETD_FAIL(error, "%.80s is outside the setting's range", text);
    uetd_link_settings_put(settings, setting, value);
    return true;
}

#define SETTING_KEY(name, index) \
    {UETD_KEY(name, OTHER, link.settings.value[index]), .parse = parse_setting},

static const struct uetd_key link_keys[] = {
    {UETD_KEY("rate", RATE, link.rate), .least = LEAST_RATE, .most = MOST_RATE, .no_default = true},
    {UETD_KEY("allowance", TIME, link.allowance), .least = 1, .most = 10 * UETD_SECOND},
    {UETD_KEY("lldp_time", TIME, link.lldp_time), .least = 1, .most = LONGEST_TIME},
    {UETD_KEY("storm_time", TIME, link.storm_time), .least = 1, .most = LONGEST_TIME},
    {UETD_KEY("control", COMMAND, link.control)},
    {UETD_KEY("traces", PATH, link.traces)},
#define SETTING(id, name, ...) SETTING_KEY(name, UETD_SET_##id)
#include "codec/link/settings.def"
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

static const struct uetd_key vc_keys[] = {
    /* clang-format off */
    SETTING_KEY("limit", UETD_SET_VC_LIMIT)
    SETTING_KEY("mask", UETD_SET_VC_MASK)
    SETTING_KEY("value", UETD_SET_VC_VALUE)
    {0},
    /* clang-format on */
};

const struct uetd_section uetd_section_link_vc = {
    .name = "vc", .keys = vc_keys, .count = UETD_VC_COUNT, .stride = sizeof(int64_t)};

static bool parse_place(struct uetd_profile *profile, void *member, const char *text,
                        struct uetd_error *error)
{
    struct uetd_ue_layout *layout = &profile->link.layout;
    unsigned field =
        (unsigned)((size_t)((char *)member - (char *)layout->at) / sizeof layout->at[0]);
    profile->link.practice_layout = false;
    return uetd_ue_layout_set(
        layout, field < UETD_UE_FIELD_COUNT ? uetd_ue_field_name(field) : "options_subtype", text,
        error);
}

static const struct uetd_key layout_keys[] = {
#define FIELD(id, name, ...) \
    {UETD_KEY(name, OTHER, link.layout.at[UETD_UE_##id]), .parse = parse_place},
    /* clang-format off */
    UETD_UE_FIELDS(FIELD)
    {UETD_KEY("options_subtype", OTHER, link.layout.options_subtype), .parse = parse_place},
    /* clang-format on */
    {UETD_KEY("practice", FLAG, link.practice_layout)},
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
