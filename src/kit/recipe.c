#include "kit/recipe.h"

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_MESSAGES (UINT64_C(1) << 40)
#define LONGEST_MESSAGE (UINT64_C(1) << 26)
#define MOST_SHARE 0.5

enum key {
    MESSAGES,
    LENGTH,
    OPEN,
    PDCS,
    REORDER,
    LOSS,
    DUPLICATE,
    OPCODE,
    MODE,
    HD,
};

static const char *const keys[] = {"messages",  "length", "open", "pdcs", "reorder", "loss",
                                   "duplicate", "opcode", "mode", "hd",   NULL};

static const struct uetd_recipe usual = {.messages = 100,
                                         .shortest = 1,
                                         .longest = 16384,
                                         .open = 4,
                                         .pdcs = 1,
                                         .reorder = 1,
                                         .opcode = UETD_OP_WRITE,
                                         .mode = UETD_MODE_RUD};

static bool read_number(const char *text, uint64_t least, uint64_t most, uint64_t *value,
                        struct uetd_error *error)
{
    if (!uetd_parse_number(text, value, error))
        return false;
    return (*value >= least && *value <= most) ||
           UETD_FAIL(error, "%.80s is not from %" PRIu64 " to %" PRIu64, text, least, most);
}

static bool read_length(char *text, struct uetd_recipe *recipe, struct uetd_error *error)
{
    const char *longest = text;
    char *dots = strstr(text, "..");
    if (dots) {
        *dots = '\0';
        longest = dots + strlen("..");
    }
    return read_number(text, 0, LONGEST_MESSAGE, &recipe->shortest, error) &&
           read_number(longest, recipe->shortest, LONGEST_MESSAGE, &recipe->longest, error);
}

static bool read_share(const char *text, double *share, struct uetd_error *error)
{
    if (!uetd_parse_share(text, share, error))
        return false;
    return *share <= MOST_SHARE || UETD_FAIL(error, "%.80s is more than 50%%", text);
}

static bool read_opcode(const char *text, uint8_t *opcode, struct uetd_error *error)
{
    static const char *const names[] = {"write", "read", "send", NULL};
    static const uint8_t opcodes[] = {UETD_OP_WRITE, UETD_OP_READ, UETD_OP_SEND};
    unsigned index;
    if (!uetd_text_choose(text, names, &index, error))
        return false;
    *opcode = opcodes[index];
    return true;
}

static bool read_mode(const char *text, enum uetd_mode *mode, struct uetd_error *error)
{
    static const char *const names[] = {"rud", "rod", "rudi", NULL};
    unsigned index;
    if (!uetd_text_choose(text, names, &index, error))
        return false;
    *mode = index;
    return true;
}

static bool read_value(enum key key, char *text, struct uetd_recipe *recipe,
                       struct uetd_error *error)
{
    switch (key) {
    case MESSAGES:
        return read_number(text, 0, MOST_MESSAGES, &recipe->messages, error);
    case LENGTH:
        return read_length(text, recipe, error);
    case OPEN:
        return read_number(text, 1, UETD_RECIPE_MOST_OPEN, &recipe->open, error);
    case PDCS:
        return read_number(text, 1, UETD_RECIPE_MOST_OPEN, &recipe->pdcs, error);
    case REORDER:
        return read_number(text, 0, UETD_RECIPE_MOST_REORDER, &recipe->reorder, error);
    case LOSS:
        return read_share(text, &recipe->loss, error);
    case DUPLICATE:
        return read_share(text, &recipe->duplicate, error);
    case OPCODE:
        return read_opcode(text, &recipe->opcode, error);
    case MODE:
        return read_mode(text, &recipe->mode, error);
    default:
        return uetd_parse_flag(text, &recipe->hd, error);
    }
}

static bool read_word(char *word, struct uetd_recipe *recipe, struct uetd_error *error)
{
    char *sign = strchr(word, '=');
    unsigned key;
    if (!sign)
        return UETD_FAIL(error, "'%.80s' is not key=value", word);
    *sign = '\0';
    if (!uetd_text_choose(word, keys, &key, error))
        return false;
    if (read_value(key, sign + 1, recipe, error))
        return true;
    uetd_error_prefix(error, "%s: ", keys[key]);
    return false;
}

bool uetd_recipe_read(const char *words, struct uetd_recipe *recipe, struct uetd_error *error)
{
    char *copy = strdup(words);
    if (!copy)
        return UETD_FAIL_MEMORY(error);
    *recipe = usual;
    char *rest = copy;
    bool sound = true;
    for (char *word; sound && (word = strtok_r(rest, " ,\t\r\n", &rest));)
        sound = read_word(word, recipe, error);
    free(copy);
    recipe->reorder = UETD_MAX(recipe->reorder, 1);
    return sound;
}
