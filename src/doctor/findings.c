#include "doctor/findings.h"

#include "base/error.h"
#include "base/text.h"
#include "os/output.h"

#include <assert.h>
#include <stdlib.h>

static struct uetd_found_key *add_key(struct uetd_found_keys *found, const char *name,
                                      const char *remark)
{
    assert(found->count < UETD_FINDING_LIMIT);
    struct uetd_found_key *key = &found->keys[found->count++];
    *key = (struct uetd_found_key){.name = name, .remark = remark};
    return key;
}

bool uetd_found_set(struct uetd_found_keys *found, struct uetd_profile *profile, const char *name,
                    const char *value, const char *remark, struct uetd_error *error)
{
    unsigned old_line = 0;
    UETD_EACH (stated, profile->settings) {
        if (strcmp(stated->name, name) != 0)
            continue;
        if (uetd_text_same(stated->value, value))
            return true;
        old_line = stated->line;
    }
    if (!uetd_profile_set(profile, name, value, error))
        return false;
    struct uetd_found_key *key = add_key(found, name, remark);
    key->old_line = old_line;
    snprintf(key->value, sizeof key->value, "%s", value);
    return true;
}

void uetd_found_miss(struct uetd_found_keys *found, const struct uetd_profile *profile,
                     const char *name, const char *remark)
{
    if (!uetd_profile_stated(profile, name))
        add_key(found, name, remark);
}

static bool is_replaced(const struct uetd_found_keys *found, unsigned line)
{
    for (size_t i = 0; i < found->count; i++)
        if (found->keys[i].old_line == line)
            return true;
    return false;
}

static void print_source(const struct uetd_found_keys *found, const char *source, FILE *stream)
{
    for (unsigned line = 1; *source; line++) {
        size_t length = strcspn(source, "\n");
        fprintf(stream, "%s%.*s\n", is_replaced(found, line) ? "; replaced below: " : "",
                (int)length, source);
        source += length + (source[length] != '\0');
    }
}

static bool share_section(const struct uetd_found_key *a, const struct uetd_found_key *b)
{
    return strncmp(a->name, b->name, strcspn(a->name, ".") + 1) == 0;
}

/* A section with no key in it may say something by being there, so it stays a comment. */
static void print_section(const struct uetd_found_keys *found, const struct uetd_found_key *first,
                          FILE *stream)
{
    const struct uetd_found_key *end = found->keys + found->count;
    size_t length = strcspn(first->name, ".");
    bool has_value = false;
    for (const struct uetd_found_key *key = first; key < end; key++)
        has_value |= share_section(first, key) && *key->value;
    fprintf(stream, "\n%s[%.*s]\n", has_value ? "" : "; ", (int)length, first->name);
    for (const struct uetd_found_key *key = first; key < end; key++) {
        if (!share_section(first, key))
            continue;
        if (*key->value)
            fprintf(stream, "%s = %s  ; %s\n", key->name + length + 1, key->value, key->remark);
        else
            fprintf(stream, "; %s =  ; NOT LEARNED: %s\n", key->name + length + 1, key->remark);
    }
}

static void print_found(const struct uetd_found_keys *found, FILE *stream)
{
    fputs("\n; What doctor saw the device do. Hold it against the data sheet: a defect looks the\n"
          "; same as a setting, or as a feature that is absent.\n",
          stream);
    for (const struct uetd_found_key *key = found->keys; key < found->keys + found->count; key++) {
        const struct uetd_found_key *first = found->keys;
        while (!share_section(first, key))
            first++;
        if (first == key)
            print_section(found, key, stream);
    }
}

bool uetd_found_write(const struct uetd_found_keys *found, const char *source, const char *path,
                      struct uetd_error *error)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return UETD_FAIL_MEMORY(error);
    print_source(found, source, stream);
    print_found(found, stream);
    bool whole = fclose(stream) == 0 || UETD_FAIL_MEMORY(error);
    struct uetd_profile *proof =
        whole ? uetd_profile_parse(path, (const uint8_t *)text, length, error) : NULL;
    bool written = proof && uetd_output_write(path, NULL, text, length, error);
    uetd_profile_free(proof);
    free(text);
    return written;
}
