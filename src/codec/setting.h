/*
 * Tables that lead from a name to a member of a struct, with the form and range of its value. The
 * keys of a profile, the keys of the agent protocol, the settings of a port and the options of a
 * script's statements are all such tables, so a value is typed the same way everywhere.
 */
#ifndef UETD_CODEC_SETTING_H
#define UETD_CODEC_SETTING_H

#include "codec/names.h"

enum uetd_setting_type {
    /* These are whole numbers, in a member of any size. */
    UETD_SETTING_FLAG,
    UETD_SETTING_NUMBER,
    UETD_SETTING_HEX, /* a number of up to 128 bits, shown in hex */
    UETD_SETTING_TIME,
    UETD_SETTING_RATE,   /* bits per second */
    UETD_SETTING_CHOICE, /* the index in `choices` */
    UETD_SETTING_NAME,   /* a value of the enumeration `kind`, by name or number */
    UETD_SETTING_MAC,
    UETD_SETTING_IP, /* struct uetd_wide */
    /* These are a const char *, which points at the text that was stored. */
    UETD_SETTING_TEXT,
    UETD_SETTING_PATH,    /* a relative one starts from the folder of the file that gives it */
    UETD_SETTING_COMMAND, /* the whole rest of a line, ';' and '#' included */
    UETD_SETTING_OTHER,   /* only `parse` knows */
};

struct uetd_setting {
    const char *name; /* NULL ends a table */
    enum uetd_setting_type type;
    size_t offset, size; /* of the member, in the struct that owns it */
    int64_t least;
    uint64_t most;              /* 0: whatever the member holds */
    const char *const *choices; /* ended by NULL */
    enum uetd_kind kind;
    bool takes_digits; /* bare digits are the value itself, whatever the type */
    bool no_default;   /* 0 means that it was not given */
    bool always_shown; /* it is printed even when it is 0 */
    /* Stores the text in place of the type's own reader, if it is set. */
    bool (*parse)(void *owner, void *member, const char *text, struct uetd_error *error);
    const char *usual, *help; /* for the manual, in Markdown: the default, and what it means */
};

/* Starts a row: {UETD_SETTING(struct port, "vlan", NUMBER, vlan), .most = 4094}. */
#define UETD_SETTING(owner, key, form, member)                                     \
    .name = (key), .type = UETD_SETTING_##form, .offset = offsetof(owner, member), \
    .size = sizeof(__typeof__(((owner *)0)->member))

static inline bool uetd_setting_is_number(const struct uetd_setting *setting)
{
    return setting->type <= UETD_SETTING_MAC;
}

static inline bool uetd_setting_is_text(const struct uetd_setting *setting)
{
    return setting->type >= UETD_SETTING_TEXT && setting->type <= UETD_SETTING_COMMAND;
}

/* The row of that name, in any letter case; NULL if there is none. */
const struct uetd_setting *uetd_setting_find(const struct uetd_setting *table, const char *name);

/* The greatest value of a number. */
uint64_t uetd_setting_most(const struct uetd_setting *setting);

/* Whether a number is in the row's range. One below 0 is given in two's complement. */
bool uetd_setting_allows(const struct uetd_setting *setting, uint64_t value);

/* Reads a number or an address as the row's type, without regard to its range. */
UETD_MUST_USE bool uetd_setting_read(const struct uetd_setting *setting, const char *text,
                                     struct uetd_wide *value, struct uetd_error *error);

/* Reads the text, checks its range, and stores it in the owner. The error does not name the row. */
UETD_MUST_USE bool uetd_setting_store(const struct uetd_setting *setting, void *owner,
                                      const char *text, struct uetd_error *error);

/* A number or an address, from or to the owner's member. Nothing is checked. */
struct uetd_wide uetd_setting_get(const struct uetd_setting *setting, const void *owner);
void uetd_setting_put(const struct uetd_setting *setting, void *owner, struct uetd_wide value);

#endif
