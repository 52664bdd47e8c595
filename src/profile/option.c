#include "profile/option.h"

#include "base/cursor.h"
#include "base/decimal.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "codec/address.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_NAME = 128
};

const struct uetd_section *const uetd_sections[] = {
#define SECTION(name) &uetd_section_##name,
#include "profile/sections.def"
#undef SECTION
    NULL};

/* "port 1", "port1" and "port.1" all give "port" and 1. The index is -1 if there is none. */
static long cut_index(char *section)
{
    size_t end = strlen(section);
    size_t start = end;
    while (start && isdigit((unsigned char)section[start - 1]))
        start--;
    if (start == end)
        return -1;
    long index = strtol(section + start, NULL, 10);
    while (start && strchr(" \t._-", section[start - 1]))
        start--;
    section[start] = '\0';
    return index;
}

static bool check_index(const struct uetd_section *section, long index, struct uetd_error *error)
{
    if (!section->count)
        return index < 0 || UETD_FAIL(error, "[%s] takes no number", section->name);
    return (index >= 0 && index < (long)section->count) ||
           UETD_FAIL(error, "[%s N] needs a number from 0 to %u", section->name,
                     section->count - 1);
}

/* A key may be misspelt, or right but for its section. */
static void explain_unknown_key(const char *section, const struct uetd_nearest *nearest,
                                struct uetd_error *error)
{
    char homes[LONGEST_NAME] = "";
    for (const struct uetd_section *const *other = uetd_sections; *other; other++)
        for (const struct uetd_key *key = (*other)->keys; key->name; key++)
            if (uetd_text_same(nearest->typed, key->name))
                uetd_text_append(homes, sizeof homes, "%s[%s%s]", *homes ? " or " : "",
                                 (*other)->name, (*other)->count ? " N" : "");
    uetd_nearest_error(nearest, "key", error);
    uetd_error_prefix(error, "[%s]: ", section);
    if (*homes)
        uetd_text_append(error->text, sizeof error->text, ", or it belongs in %s", homes);
}

/* Without printf, since every generated sequence sets a key. The tables' names are short enough. */
static void name_place(struct uetd_key_place *place, const struct uetd_section *section, long index)
{
    char *end = stpcpy(place->name, section->name);
    if (section->count)
        end = uetd_put_decimal(end, (uint64_t)index);
    stpcpy(stpcpy(end, "."), place->key->name);
}

static bool find_in_tables(const char *section, long index, const char *name,
                           struct uetd_key_place *place, struct uetd_error *error)
{
    const struct uetd_section *found = NULL;
    for (const struct uetd_section *const *next = uetd_sections; *next; next++) {
        const struct uetd_section *table = *next;
        bool named = uetd_text_same(section, table->name);
        if (named && !check_index(table, index, error))
            return false;
        for (const struct uetd_key *key = table->keys; key->name; key++, place->rank++) {
            if (named && uetd_text_same(name, key->name)) {
                place->key = key;
                place->offset = key->offset + (index > 0 ? (size_t)index * table->stride : 0);
                name_place(place, table, index);
                return true;
            }
        }
        found = named ? table : found;
    }
    if (found) {
        struct uetd_nearest nearest_key = {.typed = name};
        for (const struct uetd_section *const *next = uetd_sections; *next; next++)
            for (const struct uetd_key *key = (*next)->keys; key->name; key++)
                if (strcmp((*next)->name, found->name) == 0)
                    uetd_nearest_offer(&nearest_key, key->name);
        explain_unknown_key(section, &nearest_key, error);
        return false;
    }
    struct uetd_nearest nearest_section = {.typed = section};
    uetd_nearest_offer(&nearest_section, "rules");
    for (const struct uetd_section *const *next = uetd_sections; *next; next++)
        uetd_nearest_offer(&nearest_section, (*next)->name);
    uetd_nearest_error(&nearest_section, "section", error);
    return false;
}

bool uetd_key_find(const char *typed, struct uetd_key_place *place, struct uetd_error *error)
{
    char copy[LONGEST_NAME];
    *(char *)mempcpy(copy, typed, strnlen(typed, sizeof copy - 1)) = '\0';
    memset(place, 0, sizeof *place);
    char *dot = strrchr(copy, '.');
    if (!dot)
        return UETD_FAIL(error, "'%.80s' is not of the form section.key", typed);
    *dot = '\0';
    char *section = uetd_text_trim(copy);
    char *name = uetd_text_trim(dot + 1);
    for (char *space = name; (space = strchr(space, ' '));)
        *space = '_';
    if (!uetd_text_same(section, "rules")) {
        long index = cut_index(section);
        return find_in_tables(section, index, name, place, error);
    }
    if (!uetd_rule_find(name, &place->rule, error))
        return false;
    snprintf(place->name, sizeof place->name, "rules.%s", uetd_rules[place->rule].id);
    return true;
}

static void store_number(void *member, size_t size, uint64_t value)
{
    switch (size) {
    case sizeof(uint8_t):
        *(uint8_t *)member = (uint8_t)value;
        break;
    case sizeof(uint16_t):
        *(uint16_t *)member = (uint16_t)value;
        break;
    case sizeof(uint32_t):
        *(uint32_t *)member = (uint32_t)value;
        break;
    default:
        *(uint64_t *)member = value;
    }
}

bool uetd_key_load(const struct uetd_profile *profile, const struct uetd_key_place *place,
                   uint64_t *value)
{
    if (!place->key || place->key->type > UETD_KEY_MAC)
        return false;
    const void *member = (const char *)profile + place->offset;
    size_t size = place->key->size;
    *value = size == sizeof(uint8_t)    ? *(const uint8_t *)member
             : size == sizeof(uint16_t) ? *(const uint16_t *)member
             : size == sizeof(uint32_t) ? *(const uint32_t *)member
                                        : *(const uint64_t *)member;
    return true;
}

static bool store_ranged(const struct uetd_key *key, void *member, const char *text,
                         struct uetd_error *error)
{
    uint64_t value;
    uint64_t most = key->most ? key->most : uetd_bit_mask((unsigned)key->size * 8);
    if (!(key->type == UETD_KEY_TIME   ? uetd_parse_time(text, &value, error)
          : key->type == UETD_KEY_RATE ? uetd_parse_rate(text, &value, error)
                                       : uetd_parse_number(text, &value, error)))
        return false;
    if (value >= key->least && value <= most) {
        store_number(member, key->size, value);
        return true;
    }
    char from[UETD_TIME_TEXT];
    char to[UETD_TIME_TEXT];
    if (key->type == UETD_KEY_TIME)
        return UETD_FAIL(error, "%.80s is not from %s to %s", text,
                         uetd_format_time(key->least, from), uetd_format_time(most, to));
    return UETD_FAIL(error, "%.80s is not from %" PRIu64 " to %" PRIu64, text, key->least, most);
}

static bool store_override(struct uetd_profile *profile, enum uetd_rule_id rule, const char *value,
                           struct uetd_error *error)
{
    static const char *const choices[] = {"default", "fail", "warn", "off", NULL};
    unsigned index;
    if (!uetd_text_choose(value, choices, &index, error))
        return false;
    profile->overrides[rule] = (uint8_t)index;
    return true;
}

bool uetd_key_store(struct uetd_profile *profile, const struct uetd_key_place *place,
                    const char *value, struct uetd_error *error)
{
    const struct uetd_key *key = place->key;
    if (!key)
        return store_override(profile, place->rule, value, error);
    void *member = (char *)profile + place->offset;
    if (key->parse)
        return key->parse(profile, member, value, error);
    unsigned index;
    bool ipv6;
    switch (key->type) {
    case UETD_KEY_FLAG:
        return uetd_parse_flag(value, member, error);
    case UETD_KEY_NUMBER:
    case UETD_KEY_TIME:
    case UETD_KEY_RATE:
        return store_ranged(key, member, value, error);
    case UETD_KEY_CHOICE:
        if (!uetd_text_choose(value, key->choices, &index, error))
            return false;
        store_number(member, key->size, index);
        return true;
    case UETD_KEY_MAC:
        return uetd_parse_mac(value, member, error);
    case UETD_KEY_SHARE:
        return uetd_parse_share(value, member, error);
    case UETD_KEY_IP:
        return uetd_parse_ip(value, member, &ipv6, error);
    default:
        *(const char **)member = value;
        return true;
    }
}

bool uetd_key_set_list(const char *list, uint64_t all,
                       bool (*find)(const char *name, unsigned *bit, struct uetd_error *error),
                       uint64_t *set, struct uetd_error *error)
{
    static const char separators[] = ", \t";
    while (*(list += strspn(list, separators))) {
        bool remove = *list == '-';
        if (remove || *list == '+')
            list += 1 + strspn(list + 1, " \t");
        char word[LONGEST_NAME];
        size_t length = strcspn(list, separators);
        snprintf(word, sizeof word, "%.*s", (int)UETD_MIN(length, sizeof word), list);
        list += length;
        unsigned bit;
        if (uetd_text_same(word, "all"))
            *set = remove ? 0 : all;
        else if (uetd_text_same(word, "none"))
            *set = 0;
        else if (find(word, &bit, error))
            *set = remove ? *set & ~UETD_BIT(bit) : *set | UETD_BIT(bit);
        else
            return false;
    }
    return true;
}
