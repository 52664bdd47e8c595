#include "profile/option.h"

#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"

#include <ctype.h>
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
        for (const struct uetd_setting *key = (*other)->keys; key->name; key++)
            if (uetd_text_same(nearest->typed, key->name))
                uetd_text_append(homes, sizeof homes, "%s[%s%s]", *homes ? " or " : "",
                                 (*other)->name, (*other)->count ? " N" : "");
    uetd_nearest_error(nearest, "key", error);
    uetd_error_prefix(error, "[%s]: ", section);
    if (*homes)
        uetd_text_append(error->text, sizeof error->text, ", or it belongs in %s", homes);
}

static void set_place(struct uetd_key_place *place, const struct uetd_section *section, long index,
                      const struct uetd_setting *key)
{
    place->key = key;
    place->base = section->base;
    if (!section->count) {
        snprintf(place->name, sizeof place->name, "%s.%s", section->name, key->name);
        return;
    }
    place->base += (size_t)index * section->stride;
    snprintf(place->name, sizeof place->name, "%s%ld.%s", section->name, index, key->name);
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
        for (const struct uetd_setting *key = table->keys; key->name; key++, place->rank++) {
            if (named && uetd_text_same(name, key->name)) {
                set_place(place, table, index, key);
                return true;
            }
        }
        found = named ? table : found;
    }
    if (found) {
        struct uetd_nearest nearest_key = {.typed = name};
        for (const struct uetd_section *const *next = uetd_sections; *next; next++)
            for (const struct uetd_setting *key = (*next)->keys; key->name; key++)
                if (strcmp((*next)->name, found->name) == 0)
                    uetd_nearest_offer(&nearest_key, key->name);
        explain_unknown_key(section, &nearest_key, error);
        return false;
    }
    struct uetd_nearest nearest_section = {.typed = section};
    uetd_nearest_offer(&nearest_section, "rules");
    for (const struct uetd_section *const *next = uetd_sections; *next; next++)
        uetd_nearest_offer(&nearest_section, (*next)->name);
    return uetd_nearest_error(&nearest_section, "section", error);
}

bool uetd_key_find(const char *typed, struct uetd_key_place *place, struct uetd_error *error)
{
    char copy[LONGEST_NAME];
    snprintf(copy, sizeof copy, "%s", typed);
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

bool uetd_key_load(const struct uetd_profile *profile, const struct uetd_key_place *place,
                   uint64_t *value)
{
    if (!place->key || !uetd_setting_is_number(place->key))
        return false;
    *value = uetd_setting_get(place->key, (const char *)profile + place->base).low;
    return true;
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
    if (!place->key)
        return store_override(profile, place->rule, value, error);
    return uetd_setting_store(place->key, (char *)profile + place->base, value, error);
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

void uetd_key_inherit_address(const struct uetd_profile *profile, const char *section,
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
