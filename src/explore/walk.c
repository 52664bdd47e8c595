/* Expands the steps of steps.def into script text. */
#include "explore/sequence.h"

#include "base/array.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *text;
    bool lone, last;
} steps[] = {
#define STEP(text) {text, false, false},
#define LONE_STEP(text) {text, true, false},
#define LAST_STEP(text) {text, true, true},
#include "explore/steps.def"
};

_Static_assert(UETD_COUNT(steps) <= UETD_STEP_LIMIT, "raise UETD_STEP_LIMIT");

struct step_expansion {
    struct uetd_sequence *sequence;
    struct uetd_random *random;
    unsigned place;
    struct {
        size_t start, length;
    } kept['z' - 'a' + 1];
};

size_t uetd_walk_step_kinds(void)
{
    return UETD_COUNT(steps);
}

bool uetd_walk_step_is_lone(size_t kind)
{
    return steps[kind].lone;
}

/* The ';' or '}' that ends an alternative, or the end of the text. */
static const char *skip_alternative(const char *text)
{
    for (unsigned depth = 0; *(text += strcspn(text, "{};")) && (depth || *text == '{'); text++)
        depth += (unsigned)((*text == '{') - (*text == '}'));
    return text;
}

static void expand(struct step_expansion *expansion, const char *text);

/* These take the text at their sign, and return what follows them. */
static const char *expand_choice(struct step_expansion *expansion, const char *text)
{
    const char *chosen = text + 1;
    for (uint64_t seen = 1; *text == '{' || *text == ';'; seen++) {
        if (uetd_random_below(expansion->random, seen) == 0)
            chosen = text + 1;
        text = skip_alternative(text + 1);
    }
    expand(expansion, chosen);
    return text + 1;
}

static const char *expand_number(struct step_expansion *expansion, const char *text)
{
    char *rest;
    uint64_t least = strtoull(text + strlen("#("), &rest, 10);
    uint64_t most = strtoull(rest + 1, &rest, 10);
    uetd_sequence_add(expansion->sequence, "%" PRIu64,
                      least + uetd_random_below(expansion->random, most - least + 1));
    return rest + 1;
}

static const char *expand_letter(struct step_expansion *expansion, const char *text)
{
    struct uetd_sequence *sequence = expansion->sequence;
    size_t letter = (size_t)(text[1] - 'a');
    text += strlen("$a");
    if (*text == '{') {
        expansion->kept[letter].start = sequence->length;
        text = expand_choice(expansion, text);
        expansion->kept[letter].length = sequence->length - expansion->kept[letter].start;
        return text;
    }
    uetd_sequence_add(sequence, "%.*s", (int)expansion->kept[letter].length,
                      sequence->text + expansion->kept[letter].start);
    return text;
}

static void expand(struct step_expansion *expansion, const char *text)
{
    while (*text && *text != ';' && *text != '}') {
        size_t plain = strcspn(text, "{};#$@");
        if (plain) {
            uetd_sequence_add(expansion->sequence, "%.*s", (int)plain, text);
            text += plain;
        } else if (*text == '@') {
            uetd_sequence_add(expansion->sequence, "%u", expansion->place);
            text++;
        } else {
            text = (*text == '{'   ? expand_choice
                    : *text == '#' ? expand_number
                                   : expand_letter)(expansion, text);
        }
    }
}

bool uetd_walk_write_step(struct uetd_sequence *sequence, size_t kind, unsigned place,
                          struct uetd_random *random)
{
    size_t start = sequence->length;
    expand(&(struct step_expansion){.sequence = sequence, .random = random, .place = place},
           steps[kind].text);
    /* The next step starts with a clear wire, and does not see this one's packets. */
    uetd_sequence_add(sequence, "%sflush\n",
                      strstr(sequence->text + start, "tamper") ? "untamper\n" : "");
    return !steps[kind].last;
}
