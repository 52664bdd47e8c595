/* Small jobs on text that people typed. */
#ifndef UETD_BASE_TEXT_H
#define UETD_BASE_TEXT_H

#include <uetdrill/base.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* As snprintf, with the arguments that follow the calling function's parameter `format`. */
#define UETD_FORMAT(buffer, size, format)                \
    do {                                                 \
        va_list uetd_arguments;                          \
        va_start(uetd_arguments, format);                \
        vsnprintf(buffer, size, format, uetd_arguments); \
        va_end(uetd_arguments);                          \
    } while (0)

/* Adds to the string in buffer, cutting what does not fit. */
UETD_PRINTF(3, 4) void uetd_text_append(char *buffer, size_t size, const char *format, ...);

/* Cuts white space off both ends, in place. */
char *uetd_text_trim(char *text);

static inline int uetd_text_fold(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A' + 'a';
    return letter == '-' ? '_' : letter;
}

static inline bool uetd_text_starts(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Whether two names differ at most in letter case, and in '-' against '_'. */
static inline bool uetd_text_same(const char *a, const char *b)
{
    for (; *a == *b || uetd_text_fold(*a) == uetd_text_fold(*b); a++, b++)
        if (!*a)
            return true;
    return false;
}

/* The nearest known name to a mistyped one: set `typed`, then offer every known name. */
struct uetd_nearest {
    const char *typed;
    char name[256]; /* the best so far, or empty */
    size_t distance;
};

void uetd_nearest_offer(struct uetd_nearest *nearest, const char *name);

/* Sets "unknown KIND 'typed'; the nearest is 'name'", and returns false. */
bool uetd_nearest_error(const struct uetd_nearest *nearest, const char *kind,
                        struct uetd_error *error);

/* The index of a word in a NULL-ended list; the error lists the choices. */
UETD_MUST_USE bool uetd_text_choose(const char *word, const char *const *choices, unsigned *index,
                                    struct uetd_error *error);

#endif
