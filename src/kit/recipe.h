/* The words that describe a stimulus, as in "messages=100 length=1..20000 loss=2%". */
#ifndef UETD_KIT_RECIPE_H
#define UETD_KIT_RECIPE_H

#include "device/verbs.h"

enum {
    UETD_RECIPE_MOST_OPEN = 1024,
    UETD_RECIPE_MOST_REORDER = 1024,
};

struct uetd_recipe {
    uint64_t messages;
    uint64_t shortest, longest; /* bytes of one message */
    uint64_t open;              /* messages under way at once */
    uint64_t pdcs;
    uint64_t reorder; /* frames among which the next is drawn */
    double loss, duplicate;
    uint8_t opcode;
    enum uetd_mode mode;
    bool hd; /* a message carries its number as header data */
};

/* What the words leave out has its default. */
UETD_MUST_USE bool uetd_recipe_read(const char *words, struct uetd_recipe *recipe,
                                    struct uetd_error *error);

#endif
