/* Finds the model's options by name, and reads their values. */
#include "refmodel/options.h"

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "codec/link/word.h"
#include "codec/names.h"
#include "codec/seal_error.h"
#include "codec/setting.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    SET_BITS = 32,
    LONGEST_VALUE_NAME = 64,
};

static const struct uetd_setting known[] = {
#define CHOICE_OPTION(id, meaning) {UETD_SETTING(struct uetd_options, #id, NUMBER, choices.id)},
#define FAULT_OPTION(id, meaning) {UETD_SETTING(struct uetd_options, #id, NUMBER, faults.id)},
#include "refmodel/options.def"
    {0},
};

static const struct uetd_name llr_answers[] = {
    {"LLR_ACK", UETD_LLR_ACK},
    {"LLR_NACK", UETD_LLR_NACK},
    {NULL, 0},
};

#define SEAL_ERROR_NAME(name, number) {#name, number},
static const struct uetd_name seal_errors[] = {UETD_SEAL_ERRORS(SEAL_ERROR_NAME){NULL, 0}};

/* The options whose values have names: those of a field of the codec, or a list of their own. */
static const struct naming {
    const char *option;
    const struct uetd_name *own;
    enum uetd_kind kind;
    bool is_set; /* with bit n for each value that is n modulo 32 */
} namings[] = {
    {"ack_type", .kind = UETD_KIND_PDS_TYPE},
    {"shortage_code", .kind = UETD_KIND_NACK_CODE},
    {"withholds_nack", .kind = UETD_KIND_NACK_CODE},
    {"ignores_nack", .kind = UETD_KIND_NACK_CODE},
    {"misjudges_nacks", .kind = UETD_KIND_NACK_CODE, .is_set = true},
    {"drops_controls", .kind = UETD_KIND_CTL_TYPE, .is_set = true},
    {"link_acks_next_seq", .own = llr_answers},

    {"tss_slip", .own = seal_errors},
};

static const struct naming *naming_of(const struct uetd_setting *option)
{
    for (size_t i = 0; i < UETD_COUNT(namings); i++)
        if (strcmp(namings[i].option, option->name) == 0)
            return &namings[i];
    return NULL;
}

static bool read_name(const struct naming *naming, const char *word, uint32_t *value,
                      struct uetd_error *error)
{
    const struct uetd_name *names = naming->own ? naming->own : uetd_names(naming->kind);
    struct uetd_nearest nearest = {.typed = word};
    for (const struct uetd_name *name = names; name->name; name++) {
        if (uetd_text_same(word, name->name)) {
            *value = name->value;
            return true;
        }
        uetd_nearest_offer(&nearest, name->name);
    }
    return uetd_nearest_error(&nearest, "value", error);
}

static bool read_set(const struct naming *naming, const char *list, uint32_t *set,
                     struct uetd_error *error)
{
    *set = 0;
    while (*list) {
        char word[LONGEST_VALUE_NAME];
        size_t length = strcspn(list, ",");
        uint32_t member;
        snprintf(word, sizeof word, "%.*s", (int)length, list);
        if (!read_name(naming, word, &member, error))
            return false;
        *set |= 1U << member % SET_BITS;
        list += length;
        list += strspn(list, ",");
    }
    return true;
}

static bool read_value(const struct uetd_setting *option, const char *text, uint32_t *value,
                       struct uetd_error *error)
{
    const struct naming *naming = naming_of(option);
    if (naming && isalpha((unsigned char)text[0])) {
        if (naming->is_set)
            return read_set(naming, text, value, error);
        return read_name(naming, text, value, error);
    }
    uint64_t number;
    if (!uetd_parse_time(text, &number, error) && !uetd_parse_number(text, &number, error))
        return false;
    if (number > UINT32_MAX)
        return UETD_FAIL(error, "an option's value is at most 2^32 - 1");
    *value = (uint32_t)number;
    return true;
}

bool uetd_option_set(struct uetd_options *options, const char *name, const char *value,
                     struct uetd_error *error)
{
    const struct uetd_setting *option = uetd_setting_find(known, name);
    if (!option) {
        struct uetd_nearest nearest = {.typed = name};
        for (option = known; option->name; option++)
            uetd_nearest_offer(&nearest, option->name);
        return uetd_nearest_error(&nearest, "model option", error);
    }
    uint32_t number = 1;
    if (value && !read_value(option, value, &number, error))
        return false;
    uetd_setting_put(option, options, (struct uetd_wide){0, number});
    return true;
}
