/*
 * A dialect is the statements and names of one bench. The parser knows the shape of a line, and
 * checks each against these tables. A list of words is a string in lower case, with spaces between.
 * Each list in statements/ gives a verb its syntax here, and its executor in the bench.
 */
#ifndef UETD_SCRIPT_DIALECT_H
#define UETD_SCRIPT_DIALECT_H

#include "base/text.h"

enum uetd_syntax_flag {
    UETD_VERBATIM = 1 << 0, /* words, not expressions */
    UETD_BLOCK = 1 << 1,    /* runs up to `end` */
    UETD_DEFINES = 1 << 2,  /* a new name follows the verb */
    UETD_AS = 1 << 3,       /* may end in `as NAME` */
    UETD_JUDGES = 1 << 4,   /* may end in `for RULE [harm|unproven]`; else the first covered */
    UETD_MATCHES = 1 << 5,  /* takes conditions on packet fields */
    UETD_REWRITES = 1 << 6, /* takes field=value */
    UETD_HEADER = 1 << 7,   /* describes a test or deviation, and is not executed */
    UETD_COMMON = 1 << 8,   /* is in the list that every bench shares */
};

struct uetd_syntax {
    const char *verb; /* NULL ends a table */
    unsigned flags;
    unsigned least, most; /* operands: arguments that are no keyword, option or field=value */
    const char *words;
    const char *keys;
    const char *usage, *help; /* for `list statements` and the manual; the help is Markdown */
};

struct uetd_constant {
    const char *name; /* NULL ends a table */
    int64_t value;
};

struct uetd_dialect {
    const char *name;
    const struct uetd_syntax *statements;
    const struct uetd_constant *constants;
    const char *values;    /* names that the bench answers at run time */
    const char *members;   /* what may follow a name and a dot, besides packet fields */
    const char *functions; /* that the bench evaluates */
    const char *needs;     /* words of `needs` that the bench decides, besides the features */
    const struct uetd_dialect *borrows; /* whose faults and variants apply here too, or NULL */
};

#define BENCH(name) extern const struct uetd_dialect uetd_dialect_##name;
#include "script/benches.def"
#undef BENCH

/* `usual` in place of an opcode: whatever message the profile allows. */
enum {
    UETD_USUAL_OPERATION = 0x100
};

/* The statements of every bench. */
extern const struct uetd_syntax uetd_common_statements[];

/* The errors name the nearest. */
UETD_MUST_USE const struct uetd_dialect *uetd_dialect_find(const char *name,
                                                           struct uetd_error *error);
UETD_MUST_USE const struct uetd_syntax *uetd_dialect_statement(const struct uetd_dialect *dialect,
                                                               const char *verb,
                                                               struct uetd_error *error);

/* A list may be NULL. */
bool uetd_words_have(const char *words, const char *word);

enum {
    UETD_WORD_TEXT = 64
};

/* Offers each word of a list. */
void uetd_words_offer(const char *words, struct uetd_nearest *nearest);

#endif
