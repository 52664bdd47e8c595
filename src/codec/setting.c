#include "codec/setting.h"

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "codec/address.h"
#include "codec/member.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum {
    HALF_DIGITS = 16 /* hex digits in 64 bits */
};

const struct uetd_setting *uetd_setting_find(const struct uetd_setting *table, const char *name)
{
    for (; table->name; table++)
        if (uetd_text_same(name, table->name))
            return table;
    return NULL;
}

uint64_t uetd_setting_most(const struct uetd_setting *setting)
{
    if (setting->most)
        return setting->most;
    return uetd_bit_mask((unsigned)UETD_MIN(setting->size, sizeof(uint64_t)) * 8);
}

bool uetd_setting_allows(const struct uetd_setting *setting, uint64_t value)
{
    if (setting->least < 0)
        return (int64_t)value >= setting->least && (int64_t)value <= (int64_t)setting->most;
    return value >= (uint64_t)setting->least && value <= uetd_setting_most(setting);
}

static bool read_wide(const char *text, struct uetd_wide *value, struct uetd_error *error)
{
    size_t digits = strncasecmp(text, "0x", 2) ? 0 : strspn(text + 2, "0123456789abcdefABCDEF");
    if (digits <= HALF_DIGITS || digits > 2 * (size_t)HALF_DIGITS || text[2 + digits])
        return uetd_parse_number(text, &value->low, error);
    char high[HALF_DIGITS + 1] = "";
    memcpy(high, text + 2, digits - HALF_DIGITS);
    value->high = strtoull(high, NULL, 16);
    value->low = strtoull(text + 2 + digits - HALF_DIGITS, NULL, 16);
    return true;
}

static bool read_negative(const char *text, uint64_t *value, struct uetd_error *error)
{
    if (!uetd_parse_number(text + 1, value, error))
        return false;
    if (*value > INT64_MAX)
        return UETD_FAIL(error, "%.80s is too far below 0", text);
    *value = -*value;
    return true;
}

/* A flag, a choice or a name. */
static bool read_word(const struct uetd_setting *setting, const char *text, uint64_t *value,
                      struct uetd_error *error)
{
    bool flag = false;
    unsigned index = 0;
    uint8_t named = 0;
    if (setting->type == UETD_SETTING_FLAG && !uetd_parse_flag(text, &flag, error))
        return false;
    if (setting->type == UETD_SETTING_CHOICE &&
        !uetd_text_choose(text, setting->choices, &index, error))
        return false;
    if (setting->type == UETD_SETTING_NAME && !uetd_name_value(setting->kind, text, &named))
        return UETD_FAIL(error, "'%.80s' is no known name", text);
    *value = flag | index | named;
    return true;
}

bool uetd_setting_read(const struct uetd_setting *setting, const char *text,
                       struct uetd_wide *value, struct uetd_error *error)
{
    bool ipv6;
    *value = (struct uetd_wide){0};
    if (setting->takes_digits && *text && !text[strspn(text, "0123456789")])
        return uetd_parse_number(text, &value->low, error);
    if (setting->least < 0 && *text == '-')
        return read_negative(text, &value->low, error);
    if (setting->type == UETD_SETTING_NAME && isdigit((unsigned char)*text))
        return uetd_parse_number(text, &value->low, error);
    switch (setting->type) {
    case UETD_SETTING_NUMBER:
    case UETD_SETTING_HEX:
        return read_wide(text, value, error);
    case UETD_SETTING_TIME:
        return uetd_parse_time(text, &value->low, error);
    case UETD_SETTING_RATE:
        return uetd_parse_rate(text, &value->low, error);
    case UETD_SETTING_MAC:
        return uetd_parse_mac(text, &value->low, error);
    case UETD_SETTING_IP:
        return uetd_parse_ip(text, value, &ipv6, error);
    default:
        return read_word(setting, text, &value->low, error);
    }
}

static bool refuse(const struct uetd_setting *setting, const char *text, struct uetd_error *error)
{
    char from[UETD_TIME_TEXT];
    char to[UETD_TIME_TEXT];
    uint64_t most = uetd_setting_most(setting);
    if (setting->type == UETD_SETTING_TIME)
        return UETD_FAIL(error, "%.80s is not from %s to %s", text,
                         uetd_format_time((uetd_time)setting->least, from),
                         uetd_format_time(most, to));
    return UETD_FAIL(error, "%.80s is not from %" PRId64 " to %" PRIu64, text, setting->least,
                     most);
}

bool uetd_setting_store(const struct uetd_setting *setting, void *owner, const char *text,
                        struct uetd_error *error)
{
    void *member = (char *)owner + setting->offset;
    if (setting->parse)
        return setting->parse(owner, member, text, error);
    if (uetd_setting_is_text(setting)) {
        *(const char **)member = text;
        return true;
    }
    struct uetd_wide value;
    if (!uetd_setting_read(setting, text, &value, error))
        return false;
    if (setting->size < sizeof value && (value.high || !uetd_setting_allows(setting, value.low)))
        return refuse(setting, text, error);
    uetd_setting_put(setting, owner, value);
    return true;
}

struct uetd_wide uetd_setting_get(const struct uetd_setting *setting, const void *owner)
{
    return uetd_member_get((const char *)owner + setting->offset, setting->size);
}

void uetd_setting_put(const struct uetd_setting *setting, void *owner, struct uetd_wide value)
{
    uetd_member_set((char *)owner + setting->offset, setting->size, value);
}
