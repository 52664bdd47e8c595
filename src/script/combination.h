/* Several variants as one deviation: a device that makes all of their choices at once. */
#ifndef UETD_SCRIPT_COMBINATION_H
#define UETD_SCRIPT_COMBINATION_H

#include "script/deviation.h"

enum {
    UETD_COMBINATION_LINES = 128,
    UETD_COMBINATION_NAME = 1024
};

/* Start it zeroed, and do not move it: the deviation points into it, and into its variants. */
struct uetd_combination {
    struct uetd_deviation deviation; /* named "one,another"; usable once a variant is added */
    struct uetd_statement definition;
    struct uetd_statement lines[UETD_COMBINATION_LINES];
    size_t line_count;
    char name[UETD_COMBINATION_NAME];
};

/*
 * Refuses, and changes nothing, if the variant is of another bench, or gives an option or a key
 * another value than an earlier one did.
 */
UETD_MUST_USE bool uetd_combination_add(struct uetd_combination *combination,
                                        const struct uetd_deviation *variant,
                                        struct uetd_error *error);

#endif
