/*
 * Turns structs into JSON and back, as tables of their members describe them. A key is spelt once,
 * in its table, and the compiler checks the name and the type of its member.
 */
#ifndef UETD_REPORT_STORE_SHAPE_H
#define UETD_REPORT_STORE_SHAPE_H

#include "report/arena.h"

#include <jansson.h>
#include <stdio.h>

enum uetd_member_kind {
    UETD_MEMBER_TEXT,    /* const char * */
    UETD_MEMBER_COUNT,   /* uint64_t; from 2^53 on a string, since many readers would round it */
    UETD_MEMBER_REAL,    /* double; null if it is not finite */
    UETD_MEMBER_FLAG,    /* bool */
    UETD_MEMBER_CHOICE,  /* an enum, stored as one of `names` */
    UETD_MEMBER_OBJECT,  /* a struct of `shape` */
    UETD_MEMBER_POINTER, /* to one; NULL is left out */
    UETD_MEMBER_LIST,    /* a UETD_ARRAY of `item` */
    UETD_MEMBER_OTHER    /* only `write` and `read` know; an enum, if it is optional */
};

enum uetd_member_flag {
    UETD_MEMBER_OPTIONAL = 1, /* left out while it is NULL, zero or empty */
    UETD_MEMBER_REQUIRED = 2, /* reading fails without it; any other that is missing is empty */
    UETD_MEMBER_DERIVED = 4,  /* written and never read */
    UETD_MEMBER_PRIVATE = 8,  /* it may hold secrets, so a safe form lacks it */
    UETD_MEMBER_VERBATIM = 16 /* a text that quotes no command's output, so it is never cut */
};

struct uetd_shape;

struct uetd_member {
    const char *key; /* NULL ends a table */
    enum uetd_member_kind kind;
    size_t offset;
    unsigned flags;
    const char *const *names;
    const struct uetd_shape *shape;
    const struct uetd_member *item; /* of a list; its key and offset do not count */
    json_t *(*write)(const void *member);
    bool (*read)(struct uetd_arena *arena, const json_t *value, void *member);
};

struct uetd_shape {
    size_t size;
    const struct uetd_member *members;
};

/*
 * Starts a row of the struct that SHAPED names: {UETD_MEMBER("id", TEXT, id)}. A member of another
 * type does not compile.
 */
/* clang-format off */
#define UETD_MEMBER(name, type, member) \
    .key = (name), .kind = UETD_MEMBER_##type, \
    .offset = offsetof(SHAPED, member) + 0 * sizeof(UETD_IS_##type(((SHAPED *)0)->member))
#define UETD_IS_TEXT(member) _Generic(member, const char *: 0)
#define UETD_IS_COUNT(member) _Generic(member, uint64_t: 0)
#define UETD_IS_REAL(member) _Generic(member, double: 0)
#define UETD_IS_FLAG(member) _Generic(member, bool: 0)
#define UETD_IS_CHOICE(member) _Generic(member, unsigned: 0)
#define UETD_IS_POINTER(member) char[sizeof *(member)]
#define UETD_IS_LIST(member) (member).capacity
#define UETD_IS_OBJECT(member) char
#define UETD_IS_OTHER(member) char

/* Defines NAME, the shape of SHAPED, and NAME_item, by which a list holds such structs. */
#define UETD_SHAPE(name, ...) \
    static const struct uetd_shape name = {sizeof(SHAPED), (const struct uetd_member[]){__VA_ARGS__, {0}}}; \
    __attribute__((unused)) static const struct uetd_member name##_item = {.kind = UETD_MEMBER_OBJECT, .shape = &(name)}
/* clang-format on */

/* Items of lists. */
extern const struct uetd_member uetd_text_item, uetd_count_item;

/* The safe form has no private member, and no quote of a command's output. NULL without memory. */
UETD_MUST_USE json_t *uetd_shape_write(const struct uetd_shape *shape, const void *object,
                                       bool safe);

/* Into a zeroed struct. Unknown keys are passed over. The error names the key at fault. */
UETD_MUST_USE bool uetd_shape_read(const struct uetd_shape *shape, const json_t *value,
                                   struct uetd_arena *arena, void *object,
                                   struct uetd_error *error);

/*
 * Puts the value under a key of an object, or with no key at the end of an array, and returns that.
 * If either is NULL or memory runs out, it frees both and returns NULL.
 */
UETD_MUST_USE json_t *uetd_json_with(json_t *whole, const char *key, json_t *value);

/* Takes the value over, which may be NULL. False if the output is not whole. */
UETD_MUST_USE bool uetd_json_print(FILE *stream, json_t *value);

#endif
