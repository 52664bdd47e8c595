#include "codec/link/settings.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <stdio.h>
#include <string.h>

enum kind {
    FLAG,
    NUMBER,
    TIME,
    BEHAVIOR,
    SELECTOR
};

enum {
    FIELD_MOST = 0xfff, /* as a value it matches no PCP and no DSCP */
    PCP_MASK = 0xe,
};

/* Far beyond every legal range, yet small enough to be turned into picoseconds. */
#define LARGEST (INT64_C(1) << 40)

static const struct row {
    const char *name;
    enum kind kind;
    int64_t least, most, initial;
} rows[] = {
#define SETTING(id, ...) {__VA_ARGS__},
#include "codec/link/settings.def"
    {"vc_limit", NUMBER, 0, UETD_CC_MASK, 0},
    {"vc_mask", NUMBER, 0, FIELD_MOST, PCP_MASK},
    {"vc_value", NUMBER, 0, FIELD_MOST, FIELD_MOST},
};

const char *const uetd_link_counter_names[UETD_COUNTER_COUNT + 1] = {
#define COUNTER(id, name) name,
    UETD_LINK_COUNTERS(COUNTER)};

static const struct row *row_of(unsigned setting)
{
    if (setting < UETD_SET_VC_LIMIT)
        return &rows[setting];
    return &rows[UETD_SET_VC_LIMIT + (setting - UETD_SET_VC_LIMIT) / UETD_VC_COUNT];
}

void uetd_link_settings_init(struct uetd_link_settings *settings)
{
    memset(settings, 0, sizeof *settings);
    for (unsigned setting = 0; setting < UETD_LINK_SETTING_COUNT; setting++)
        settings->value[setting] = row_of(setting)->initial;
    for (unsigned priority = 0; priority < UETD_PRIORITIES; priority++)
        settings->value[UETD_SET_VC_VALUE + priority] = 2 * (int64_t)priority;
}

const char *uetd_link_setting_name(unsigned setting, char buffer[UETD_LINK_SETTING_NAME])
{
    if (setting < UETD_SET_VC_LIMIT)
        snprintf(buffer, UETD_LINK_SETTING_NAME, "%s", rows[setting].name);
    else
        snprintf(buffer, UETD_LINK_SETTING_NAME, "%s.%u", row_of(setting)->name,
                 (setting - UETD_SET_VC_LIMIT) % UETD_VC_COUNT);
    return buffer;
}

bool uetd_link_setting_find(const char *name, unsigned *setting, struct uetd_error *error)
{
    char buffer[UETD_LINK_SETTING_NAME];
    for (*setting = 0; *setting < UETD_LINK_SETTING_COUNT; ++*setting)
        if (uetd_text_same(name, *setting < UETD_SET_VC_LIMIT
                                     ? rows[*setting].name
                                     : uetd_link_setting_name(*setting, buffer)))
            return true;
    struct uetd_nearest nearest = {.typed = name};
    for (size_t i = 0; i < UETD_SET_VC_LIMIT; i++)
        uetd_nearest_offer(&nearest, rows[i].name);
    uetd_nearest_offer(&nearest, "vc_limit.0");
    uetd_nearest_offer(&nearest, "vc_mask.0");
    uetd_nearest_offer(&nearest, "vc_value.0");
    uetd_nearest_error(&nearest, "link setting", error);
    return false;
}

static bool parse_word(enum kind kind, const char *text, uint64_t *value, struct uetd_error *error)
{
    static const char *const behaviors[] = {"discard", "block", "best_effort", NULL};
    static const char *const selectors[] = {"pcp", "dscp", NULL};
    bool flag = false;
    unsigned index = 0;
    bool parsed = kind == FLAG ? uetd_parse_flag(text, &flag, error)
                               : uetd_text_choose(text, kind == BEHAVIOR ? behaviors : selectors,
                                                  &index, error);
    *value = kind == FLAG ? flag : index;
    return parsed;
}

bool uetd_link_setting_parse(unsigned setting, const char *text, int64_t *value,
                             struct uetd_error *error)
{
    const struct row *row = row_of(setting);
    bool negative = row->least < 0 && text[0] == '-';
    bool digits = text[0] && !text[strspn(text, "0123456789")];
    uint64_t size;
    bool parsed = digits || row->kind == NUMBER ? uetd_parse_number(text + negative, &size, error)
                  : row->kind == TIME           ? uetd_parse_time(text, &size, error)
                                                : parse_word(row->kind, text, &size, error);
    if (!parsed)
        return false;
    if (size > (uint64_t)(row->kind == NUMBER || row->kind == TIME ? LARGEST : row->most))
        return UETD_FAIL(error, "'%s' is too large for %s", text, row->name);
    *value = negative ? -(int64_t)size : (int64_t)size;
    return true;
}

bool uetd_link_setting_is_legal(unsigned setting, int64_t value)
{
    return value >= row_of(setting)->least && value <= row_of(setting)->most;
}

unsigned uetd_link_vc(const struct uetd_link_settings *settings,
                      const struct uetd_link_header *header)
{
    bool by_dscp = settings->value[UETD_SET_VC_SELECTOR] == UETD_SELECT_DSCP;
    int64_t field = by_dscp ? header->dscp : header->pcp * 2 + header->dei;
    if (by_dscp ? header->has_dscp : header->tagged)
        for (unsigned vc = 0; vc < UETD_VC_COUNT; vc++)
            if ((field & settings->value[UETD_SET_VC_MASK + vc]) ==
                settings->value[UETD_SET_VC_VALUE + vc])
                return vc;
    return (unsigned)settings->value[UETD_SET_DEFAULT_VC] % UETD_VC_COUNT;
}

uint32_t uetd_link_credits(size_t length, int64_t credit_size, int64_t packet_overhead)
{
    int64_t bytes = (int64_t)length + UETD_FCS_BYTES + packet_overhead;
    if (bytes <= 0 || credit_size <= 0)
        return 0;
    return (uint32_t)((bytes + credit_size - 1) / credit_size);
}

bool uetd_link_counter_find(const char *name, unsigned *counter, struct uetd_error *error)
{
    struct uetd_nearest nearest = {.typed = name};
    for (*counter = 0; *counter < UETD_COUNTER_COUNT; ++*counter) {
        if (uetd_text_same(name, uetd_link_counter_names[*counter]))
            return true;
        uetd_nearest_offer(&nearest, uetd_link_counter_names[*counter]);
    }
    uetd_nearest_error(&nearest, "counter", error);
    return false;
}
