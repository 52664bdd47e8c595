#include "explore/shrink.h"

#include <string.h>

struct shrinker {
    struct uetd_sequence *sequence;
    struct uetd_sequence candidate;
    uetd_still_shows *still_shows;
    void *context;
};

static bool try_without(struct shrinker *shrinker, size_t start, size_t end)
{
    const char *text = shrinker->sequence->text;
    shrinker->candidate.length = 0;
    uetd_sequence_add(&shrinker->candidate, "%.*s%s", (int)start, text, text + end);
    if (!shrinker->still_shows(shrinker->context, &shrinker->candidate))
        return false;
    *shrinker->sequence = shrinker->candidate;
    return true;
}

static size_t after_lines(const char *text, size_t start, size_t lines)
{
    for (; lines && text[start]; lines--) {
        start += strcspn(text + start, "\n");
        start += text[start] != '\0';
    }
    return start;
}

/* The first line, which fixes the seed, stays. */
static bool remove_runs(struct shrinker *shrinker, size_t lines)
{
    const char *text = shrinker->sequence->text;
    bool removed = false;
    for (size_t start = after_lines(text, 0, 1); text[start];) {
        if (try_without(shrinker, start, after_lines(text, start, lines)))
            removed = true;
        else
            start = after_lines(text, start, lines > 4 ? lines / 4 : 1);
    }
    return removed;
}

/* An option is a word such as " dc=1". */
static void remove_options(struct shrinker *shrinker)
{
    const char *text = shrinker->sequence->text;
    for (size_t start = 0; text[start += strcspn(text + start, " ")];) {
        size_t length = 1 + strcspn(text + start + 1, " \n");
        size_t line = start;
        while (line && text[line - 1] != '\n')
            line--;
        /* Without one of its conditions, an expectation would ask for something else. */
        bool sets = strncmp(text + line, "expect", strlen("expect")) != 0 &&
                    strncmp(text + line, "await", strlen("await")) != 0;
        if (!sets || !memchr(text + start, '=', length) ||
            !try_without(shrinker, start, start + length))
            start += length;
    }
}

void uetd_shrink(struct uetd_sequence *sequence, uetd_still_shows *still_shows, void *context)
{
    static const size_t runs[] = {256, 64, 32, 16, 8, 4, 3, 2, 1};
    struct shrinker shrinker = {
        .sequence = sequence, .still_shows = still_shows, .context = context};
    for (bool removed = true; removed;) {
        removed = false;
        for (size_t i = 0; i < sizeof runs / sizeof *runs; i++)
            removed |= remove_runs(&shrinker, runs[i]);
    }
    remove_options(&shrinker);
    remove_runs(&shrinker, 1);
}
