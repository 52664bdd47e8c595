/* Lists the keys of a profile from their tables, for a terminal or for the manual. */
#include "profile/option.h"

#include "base/text.h"

static void print_key(const struct uetd_section *section, const struct uetd_setting *key,
                      bool markdown, FILE *stream)
{
    if (markdown)
        fprintf(stream, "| `%s` | %s | %s", key->name, key->usual ? key->usual : "", key->help);
    else
        fprintf(stream, "%s%s.%s: %s", section->name, section->count ? "N" : "", key->name,
                key->help);
    for (size_t i = 0; key->choices && key->choices[i]; i++)
        fprintf(stream, "%s`%s`", i ? ", " : ". One of ", key->choices[i]);
    if (!markdown && key->usual)
        fprintf(stream, " (default: %s)", key->usual);
    fputs(markdown ? " |\n" : "\n", stream);
}

bool uetd_keys_print(const char *section, bool markdown, FILE *stream, struct uetd_error *error)
{
    struct uetd_nearest nearest = {.typed = section};
    bool found = false;
    for (const struct uetd_section *const *each = uetd_sections; *each; each++) {
        if (section && !uetd_text_same(section, (*each)->name)) {
            uetd_nearest_offer(&nearest, (*each)->name);
            continue;
        }
        if (markdown && !found)
            fputs("| Key | Default | Meaning |\n|---|---|---|\n", stream);
        found = true;
        for (const struct uetd_setting *key = (*each)->keys; key->name; key++)
            print_key(*each, key, markdown, stream);
    }
    return found || uetd_nearest_error(&nearest, "section", error);
}
