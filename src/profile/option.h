/*
 * The keys of a profile, as tables. To add some: put their members in struct uetd_profile, define a
 * struct uetd_section in a file of your own, and name it in sections.def.
 */
#ifndef UETD_PROFILE_OPTION_H
#define UETD_PROFILE_OPTION_H

#include "codec/setting.h"
#include "profile/profile.h"

#include <stdio.h>

/* Starts a row: {UETD_KEY("vlan", NUMBER, device.vlan), .most = 4094}. */
#define UETD_KEY(key, form, member) UETD_SETTING(struct uetd_profile, key, form, member)

/* The rows for a struct uetd_ses_address. NOLINTBEGIN(bugprone-macro-parentheses) */
/* clang-format off */
#define UETD_ADDRESS_KEYS(address, whose, first, generation_, relative_) \
    {UETD_KEY("job_id", NUMBER, address.job_id), .most = 0xffffff, .usual = first, \
     .help = "The JobID of " whose}, \
    {UETD_KEY("pid_on_fep", NUMBER, address.pid_on_fep), .most = 0xfff, .usual = first, \
     .help = "The PIDonFEP of " whose}, \
    {UETD_KEY("resource_index", NUMBER, address.resource_index), .most = 0xfff, .usual = first, \
     .help = "The resource index of " whose}, \
    {UETD_KEY("generation", NUMBER, address.generation), .usual = generation_, \
     .help = "The generation of that index"}, \
    {UETD_KEY("relative", FLAG, address.relative), .usual = relative_, \
     .help = "Whether that address is relative to its job"}
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
#define UETD_AS_IN_SES "as in `[ses]`"
#define UETD_LONGEST_WAIT (UETD_SECOND * 3600 * 24)

/* What a section leaves unstated of its address, it has in common with [ses]. */
void uetd_key_inherit_address(const struct uetd_profile *profile, const char *section,
                              struct uetd_ses_address *address);

/* Several tables may share one section name. Keys are applied in the tables' order. */
struct uetd_section {
    const char *name;
    const struct uetd_setting *keys;
    size_t base; /* where in the profile the struct lies that the keys are of */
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
    const struct uetd_setting *key; /* NULL in [rules] */
    enum uetd_rule_id rule;
    size_t base;   /* in the profile, of what the key's offset counts from */
    unsigned rank; /* in the order of the tables */
    char name[sizeof((struct uetd_stated_key *)0)->name];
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

/* Lists the keys of one section, or of all if that is NULL, with their defaults and meanings. */
UETD_MUST_USE bool uetd_keys_print(const char *section, bool markdown, FILE *stream,
                                   struct uetd_error *error);

/*
 * Changes a set by a list such as "read, -rod": a name or +name adds, -name removes, and "all"
 * and "none" start afresh. `find` gives a name's bit.
 */
UETD_MUST_USE bool uetd_key_set_list(const char *list, uint64_t all,
                                     bool (*find)(const char *name, unsigned *bit,
                                                  struct uetd_error *error),
                                     uint64_t *set, struct uetd_error *error);

#endif
