#include "kit/recipe.h"

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "codec/setting.h"

#include <stdlib.h>

#define MOST_MESSAGES (UINT64_C(1) << 40)
#define LONGEST_MESSAGE (UINT64_C(1) << 26)
#define MOST_SHARE 0.5

#define KEY(name, type, member) UETD_SETTING(struct uetd_recipe, name, type, member)

static const struct uetd_recipe usual = {.messages = 100,
                                         .shortest = 1,
                                         .longest = 16384,
                                         .open = 4,
                                         .pdcs = 1,
                                         .reorder = 1,
                                         .opcode = UETD_OP_WRITE,
                                         .mode = UETD_MODE_RUD};

/* "N", or "SHORTEST..LONGEST". The text is part of a copy, so it may be cut. */
static bool read_length(void *recipe, void *shortest, const char *text, struct uetd_error *error)
{
    struct uetd_setting from = {KEY("length", NUMBER, shortest), .most = LONGEST_MESSAGE};
    struct uetd_setting to = {KEY("length", NUMBER, longest), .most = LONGEST_MESSAGE};
    char *dots = strstr((char *)text, "..");
    if (dots)
        *dots = '\0';
    if (!uetd_setting_store(&from, recipe, text, error))
        return false;
    to.least = *(const int64_t *)shortest;
    return uetd_setting_store(&to, recipe, dots ? dots + strlen("..") : text, error);
}

static bool read_share(void *recipe, void *share, const char *text, struct uetd_error *error)
{
    (void)recipe;
    if (!uetd_parse_share(text, share, error))
        return false;
    return *(const double *)share <= MOST_SHARE ||
           UETD_FAIL(error, "%.80s is more than 50%%", text);
}

static bool read_opcode(void *recipe, void *opcode, const char *text, struct uetd_error *error)
{
    static const char *const names[] = {"write", "read", "send", NULL};
    static const uint8_t opcodes[] = {UETD_OP_WRITE, UETD_OP_READ, UETD_OP_SEND};
    unsigned index;
    (void)recipe;
    if (!uetd_text_choose(text, names, &index, error))
        return false;
    *(uint8_t *)opcode = opcodes[index];
    return true;
}

static const struct uetd_setting keys[] = {
    {KEY("messages", NUMBER, messages), .most = MOST_MESSAGES},
    {KEY("length", OTHER, shortest), .parse = read_length},
    {KEY("open", NUMBER, open), .least = 1, .most = UETD_RECIPE_MOST_OPEN},
    {KEY("pdcs", NUMBER, pdcs), .least = 1, .most = UETD_RECIPE_MOST_OPEN},
    {KEY("reorder", NUMBER, reorder), .most = UETD_RECIPE_MOST_REORDER},
    {KEY("loss", OTHER, loss), .parse = read_share},
    {KEY("duplicate", OTHER, duplicate), .parse = read_share},
    {KEY("opcode", OTHER, opcode), .parse = read_opcode},
    {KEY("mode", CHOICE, mode), .choices = (const char *const[]){"rud", "rod", "rudi", NULL}},
    {KEY("hd", FLAG, hd)},
};

static bool read_word(char *word, struct uetd_recipe *recipe, struct uetd_error *error)
{
    char *sign = strchr(word, '=');
    unsigned key;
    if (!sign)
        return UETD_FAIL(error, "'%.80s' is not key=value", word);
    *sign = '\0';
    const char *names[UETD_COUNT(keys) + 1] = {0};
    for (size_t i = 0; i < UETD_COUNT(keys); i++)
        names[i] = keys[i].name;
    if (!uetd_text_choose(word, names, &key, error))
        return false;
    return uetd_setting_store(&keys[key], recipe, sign + 1, error) ||
           UETD_FAIL_PREFIX(error, "%s: ", names[key]);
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
