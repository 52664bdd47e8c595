/* Reads a profile's INI file. All keys are gathered first, so their order does not matter. */
#include "profile/profile_private.h"

#include "base/error.h"
#include "base/ini.h"
#include "base/text.h"
#include "base/units.h"
#include "os/text_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PROFILE_VERSION = 1,
    LONGEST_LINE = 16384,
};

struct reading {
    struct uetd_profile *profile;
    const char *section;
    unsigned line;
    unsigned version_line;
    struct uetd_error *error;
};

static bool take_version(struct reading *reading, const char *typed)
{
    if (reading->version_line)
        return UETD_FAIL(reading->error, "version is already set in line %u",
                         reading->version_line);
    reading->version_line = reading->line;
    char *text = uetd_profile_value(reading->profile, NULL, typed, reading->error);
    uint64_t version;
    bool known = text && uetd_parse_number(text, &version, reading->error) &&
                 (version == PROFILE_VERSION ||
                  UETD_FAIL(reading->error, "this uetdrill reads profiles of version %d, not %.20s",
                            PROFILE_VERSION, text));
    if (!known)
        uetd_error_prefix(reading->error, "version: ");
    free(text);
    return known;
}

static bool take_key(struct reading *reading, const char *section, const char *name,
                     const char *typed)
{
    struct uetd_profile *profile = reading->profile;
    if (uetd_text_same(name, "version") && (!*section || uetd_text_same(section, "dut")))
        return take_version(reading, typed);
    if (!*section)
        return UETD_FAIL(reading->error, "'%.80s' comes before any section, such as [dut]", name);
    char key[128];
    snprintf(key, sizeof key, "%.50s.%.70s", section, name);
    struct uetd_key_place place;
    if (!uetd_key_find(key, &place, reading->error))
        return false;
    for (size_t i = 0; i < profile->settings.count; i++)
        if (strcmp(profile->settings.items[i].name, place.name) == 0)
            return UETD_FAIL(reading->error, "%s is already set in line %u", place.name,
                             profile->settings.items[i].line);
    struct uetd_stated_key *setting = UETD_PUSH(&profile->settings);
    if (!setting)
        return UETD_FAIL_MEMORY(reading->error);
    memcpy(setting->name, place.name, sizeof setting->name);
    setting->line = reading->line;
    setting->value = uetd_profile_value(profile, place.key, typed, reading->error);
    if (!setting->value)
        uetd_error_prefix(reading->error, "%s ", place.name);
    return setting->value != NULL;
}

static bool take_line(struct reading *reading, char *text)
{
    if (strlen(text) > LONGEST_LINE)
        return UETD_FAIL(reading->error, "the line is longer than %d characters", LONGEST_LINE);
    struct uetd_ini_line line = uetd_ini_split(text);
    if (line.kind == UETD_INI_MALFORMED)
        return UETD_FAIL(reading->error, "neither a [section] nor key = value");
    if (line.kind == UETD_INI_KEY)
        return take_key(reading, reading->section, line.name, line.value);
    if (line.kind == UETD_INI_SECTION)
        reading->section = line.name;
    return true;
}

/* Cuts the text up. */
static bool gather(struct uetd_profile *profile, char *text, struct uetd_error *error)
{
    struct reading reading = {.profile = profile, .section = "", .error = error};
    while (text) {
        reading.line++;
        if (!take_line(&reading, strsep(&text, "\n")))
            return UETD_FAIL_PREFIX(error, "%s:%u: ", profile->path, reading.line);
    }
    if (!profile->settings.count)
        return UETD_FAIL(error, "%s: holds no key, so it describes no device", profile->path);
    return true;
}

static int by_rank(const void *a, const void *b)
{
    struct uetd_key_place places[2];
    struct uetd_error unused;
    if (!uetd_key_find(((const struct uetd_stated_key *)a)->name, &places[0], &unused) ||
        !uetd_key_find(((const struct uetd_stated_key *)b)->name, &places[1], &unused))
        return 0;
    return (int)places[0].rank - (int)places[1].rank;
}

static bool apply(struct uetd_profile *profile, struct uetd_error *error)
{
    const char *attachment = uetd_profile_stated(profile, "dut.attachment");
    uetd_profile_defaults(profile, !attachment || !uetd_text_same(attachment, "model"));
    qsort(profile->settings.items, profile->settings.count, sizeof *profile->settings.items,
          by_rank);
    UETD_EACH (setting, profile->settings) {
        struct uetd_key_place place;
        if (!uetd_key_find(setting->name, &place, error) ||
            !uetd_key_store(profile, &place, setting->value, error))
            return UETD_FAIL_PREFIX(error, "%s:%u: %s: ", profile->path, setting->line,
                                    setting->name);
    }
    return uetd_profile_finish(profile, error) || UETD_FAIL_PREFIX(error, "%s: ", profile->path);
}

/* Frees the text, which is NULL if reading it failed. */
static struct uetd_profile *from_text(const char *path, char *text, struct uetd_error *error)
{
    if (!text)
        return NULL;
    struct uetd_profile *profile = calloc(1, sizeof *profile);
    bool loaded = ((profile && (profile->path = strdup(path))) || UETD_FAIL_MEMORY(error)) &&
                  gather(profile, text, error) && apply(profile, error);
    free(text);
    if (loaded)
        return profile;
    uetd_profile_free(profile);
    return NULL;
}

struct uetd_profile *uetd_profile_parse(const char *path, const uint8_t *bytes, size_t length,
                                        struct uetd_error *error)
{
    return from_text(path, uetd_text_file_clean(path, bytes, length, error), error);
}

struct uetd_profile *uetd_profile_load(const char *path, struct uetd_error *error)
{
    if (path)
        return from_text(path, uetd_text_file_read(path, error), error);
    struct uetd_profile *profile = uetd_allocate(sizeof *profile, error);
    if (!profile)
        return NULL;
    uetd_profile_defaults(profile, false);
    if (uetd_profile_finish(profile, error))
        return profile;
    uetd_profile_free(profile);
    return NULL;
}
