#include "refmodel/options.h"

#include "base/array.h"
#include "base/text.h"

static const struct {
    const char *name;
    size_t member;
} known[] = {
#define OPTION(name, meaning) {#name, offsetof(struct uetd_options, name)},
#include "refmodel/options.def"
};

bool uetd_option_set(struct uetd_options *options, const char *name, uint32_t value,
                     struct uetd_error *error)
{
    for (size_t i = 0; i < UETD_COUNT(known); i++) {
        if (uetd_text_same(name, known[i].name)) {
            *(uint32_t *)((char *)options + known[i].member) = value;
            return true;
        }
    }
    struct uetd_nearest nearest = {.typed = name};
    for (size_t i = 0; i < UETD_COUNT(known); i++)
        uetd_nearest_offer(&nearest, known[i].name);
    uetd_nearest_error(&nearest, "model option", error);
    return false;
}
