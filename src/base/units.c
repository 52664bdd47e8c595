#include "base/units.h"

#include "base/error.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *name;
    uint64_t factor;
};

static const struct unit size_units[] = {
    {"", 1},        {"B", 1},         {"K", 1 << 10},     {"KiB", 1 << 10},
    {"M", 1 << 20}, {"MiB", 1 << 20}, {"G", 1 << 30},     {"GiB", 1 << 30},
    {"kB", 1000},   {"MB", 1000000},  {"GB", 1000000000}, {NULL, 0},
};
static const struct unit time_units[] = {
    {"ns", 1},       {"us", UETD_US},    {"\u00b5s", UETD_US},      {"\u03bcs", UETD_US},
    {"ms", UETD_MS}, {"s", UETD_SECOND}, {"min", 60 * UETD_SECOND}, {"h", 3600 * UETD_SECOND},
    {NULL, 0},
};
static const struct unit rate_units[] = {
    {"", 1}, {"k", 1000}, {"M", 1000000}, {"G", 1000000000}, {"T", 1000000000000}, {NULL, 0},
};
static const struct unit share_units[] = {{"", 1000000000}, {"%", 10000000}, {NULL, 0}};

/* Reads "12", "0x1f" or "1.5", then a unit. A fraction must come out whole. */
static bool parse_scaled(const char *text, const struct unit *units, uint64_t *value)
{
    if (!isdigit((unsigned char)*text))
        return false;
    bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    char *rest;
    errno = 0;
    uint64_t whole = strtoull(text, &rest, hex ? 16 : 10);
    if (errno)
        return false;
    uint64_t fraction = 0;
    uint64_t divisor = 1;
    if (!hex && *rest == '.') {
        for (rest++; isdigit((unsigned char)*rest) && divisor < UETD_SECOND; rest++) {
            fraction = fraction * 10 + (uint64_t)(*rest - '0');
            divisor *= 10;
        }
    }
    rest += strspn(rest, " \t");
    while (units->name && strcasecmp(rest, units->name) != 0)
        units++;
    /* "1.000" may be a thousand as a spreadsheet writes it, so a bare fraction is refused. */
    if (!units->name || (divisor > 1 && units->factor == 1))
        return false;
    uint64_t part;
    return !__builtin_mul_overflow(fraction, units->factor, &part) && part % divisor == 0 &&
           !__builtin_mul_overflow(whole, units->factor, value) &&
           !__builtin_add_overflow(*value, part / divisor, value);
}

bool uetd_parse_number(const char *text, uint64_t *value, struct uetd_error *error)
{
    return parse_scaled(text, size_units, value) ||
           UETD_FAIL(error, "'%.80s' is not a number such as 4096, 0x1000 or 4KiB", text);
}

bool uetd_parse_time(const char *text, uetd_time *value, struct uetd_error *error)
{
    *value = 0;
    return strcmp(text, "0") == 0 || parse_scaled(text, time_units, value) ||
           UETD_FAIL(error, "'%.80s' is not a time with a unit, such as 20us, 1.5ms or 2s", text);
}

bool uetd_parse_rate(const char *text, uint64_t *value, struct uetd_error *error)
{
    static const char *const endings[] = {"bit/s", "bit", "bps", "b/s", "b"};
    char bare[64];
    size_t length = strlen(text);
    if (strstr(text, "B/s") || strstr(text, "Bps"))
        return UETD_FAIL(error, "'%.80s' counts bytes; give bits, such as 100G or 10Mb/s", text);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        size_t ending = strlen(endings[i]);
        if (length > ending && strcasecmp(text + length - ending, endings[i]) == 0) {
            length -= ending;
            break;
        }
    }
    if (length < sizeof bare) {
        snprintf(bare, sizeof bare, "%.*s", (int)length, text);
        if (parse_scaled(bare, rate_units, value))
            return true;
    }
    return UETD_FAIL(error, "'%.80s' is not a bit rate such as 100G or 10Mb/s", text);
}

bool uetd_parse_share(const char *text, double *value, struct uetd_error *error)
{
    uint64_t billionths;
    if (!parse_scaled(text, share_units, &billionths) || billionths > share_units[0].factor)
        return UETD_FAIL(error, "'%.80s' is not a share from 0%% to 100%%", text);
    *value = (double)billionths / (double)share_units[0].factor;
    return true;
}

bool uetd_parse_flag(const char *text, bool *value, struct uetd_error *error)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};
    unsigned index;
    if (!uetd_text_choose(text, words, &index, error))
        return false;
    *value = index % 2;
    return true;
}

const char *uetd_format_time(uetd_time time, char buffer[UETD_TIME_TEXT])
{
    static const struct unit shown[] = {
        {"s", UETD_SECOND}, {"ms", UETD_MS}, {"us", UETD_US}, {"ns", 1}};
    const struct unit *unit = shown;
    while (unit->factor > 1 && time < unit->factor)
        unit++;
    double count = (double)time / (double)unit->factor;
    snprintf(buffer, UETD_TIME_TEXT, count < 1000 ? "%.4g%s" : "%.0f%s", count, unit->name);
    return buffer;
}
