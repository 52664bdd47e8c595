/*
 * The keys of a profile, as tables. To add some: put their members in struct uetd_profile, define a
 * struct uetd_section in a file of your own, and name it in sections.def.
 */
#ifndef UETD_PROFILE_OPTION_H
#define UETD_PROFILE_OPTION_H

#include "profile/profile.h"

enum uetd_key_type {
    UETD_KEY_FLAG,    /* bool */
    UETD_KEY_NUMBER,  /* any unsigned integer, from `least` to `most` */
    UETD_KEY_TIME,    /* uetd_time, likewise */
    UETD_KEY_RATE,    /* uint64_t, bits per second, likewise */
    UETD_KEY_CHOICE,  /* an enum or bool: the index in `choices` */
    UETD_KEY_MAC,     /* uint64_t */
    UETD_KEY_SHARE,   /* double, 0 to 1 */
    UETD_KEY_IP,      /* struct uetd_wide */
    UETD_KEY_TEXT,    /* const char * */
    UETD_KEY_PATH,    /* const char *; a relative one starts from the profile's folder */
    UETD_KEY_COMMAND, /* const char *; the whole rest of the line, ';' and '#' included */
    UETD_KEY_OTHER,   /* only `parse` knows */
};

struct uetd_key {
    const char *name; /* NULL ends a table */
    enum uetd_key_type type;
    size_t offset, size;        /* of the member, in struct uetd_profile */
    uint64_t least, most;       /* a `most` of 0 is whatever the member holds */
    const char *const *choices; /* ended by NULL */
    bool no_default;            /* while it is 0 and unstated, uetd_profile_number fails */
    /* In place of the type's own reader, if set. */
    bool (*parse)(struct uetd_profile *profile, void *member, const char *value,
                  struct uetd_error *error);
};

/* Starts a row: {UETD_KEY("vlan", NUMBER, device.vlan), .most = 4094}. */
#define UETD_KEY(key, kind, member)                                                          \
    .name = (key), .type = UETD_KEY_##kind, .offset = offsetof(struct uetd_profile, member), \
    .size = sizeof(__typeof__(((struct uetd_profile *)0)->member))

/* The rows for a struct uetd_ses_address. NOLINTBEGIN(bugprone-macro-parentheses) */
/* clang-format off */
#define UETD_ADDRESS_KEYS(address) \
    {UETD_KEY("job_id", NUMBER, address.job_id), .most = 0xffffff}, \
    {UETD_KEY("pid_on_fep", NUMBER, address.pid_on_fep), .most = 0xfff}, \
    {UETD_KEY("resource_index", NUMBER, address.resource_index), .most = 0xfff}, \
    {UETD_KEY("generation", NUMBER, address.generation)}, \
    {UETD_KEY("relative", FLAG, address.relative)}
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

/* Several tables may share one section name. Keys are applied in the tables' order. */
struct uetd_section {
    const char *name;
    const struct uetd_key *keys;
    /* For [name N]: N is below `count`, and the keys name item 0 of an array of `stride` bytes. */
    unsigned count;
    size_t stride;
    /* Both optional. `defaults` runs before any key; `real` unless the attachment is the model. */
    void (*defaults)(struct uetd_profile *profile, bool real);
    /* Derives and cross-checks, after the file and again after each uetd_profile_set. */
    bool (*finish)(struct uetd_profile *profile, struct uetd_error *error);
};

#define SECTION(name) extern const struct uetd_section uetd_section_##name;
#include "profile/sections.def"
#undef SECTION

/* Ended by NULL. */
extern const struct uetd_section *const uetd_sections[];

/* Where a typed "section.key" leads. */
struct uetd_key_place {
    const struct uetd_key *key; /* NULL in [rules] */
    enum uetd_rule_id rule;
    size_t offset;
    unsigned rank; /* in the order of the tables */
    char name[sizeof((struct uetd_setting *)0)->name];
};

/* The error names the nearest known section or key. */
UETD_MUST_USE bool uetd_key_find(const char *typed, struct uetd_key_place *place,
                                 struct uetd_error *error);

/* Text members keep pointing at the value. */
UETD_MUST_USE bool uetd_key_store(struct uetd_profile *profile, const struct uetd_key_place *place,
                                  const char *value, struct uetd_error *error);

/* False if its type is no whole number. */
UETD_MUST_USE bool uetd_key_load(const struct uetd_profile *profile,
                                 const struct uetd_key_place *place, uint64_t *value);

static inline bool uetd_key_is_text(const struct uetd_key *key)
{
    return key && key->type >= UETD_KEY_TEXT && key->type <= UETD_KEY_COMMAND;
}

/*
 * Changes a set by a list such as "read, -rod": a name or +name adds, -name removes, and "all"
 * and "none" start afresh. `find` gives a name's bit.
 */
UETD_MUST_USE bool uetd_key_set_list(const char *list, uint64_t all,
                                     bool (*find)(const char *name, unsigned *bit,
                                                  struct uetd_error *error),
                                     uint64_t *set, struct uetd_error *error);

#endif
