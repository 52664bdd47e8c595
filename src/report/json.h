/* Short forms over Jansson. Each setter is false when memory runs out, and takes the value over. */
#ifndef UETD_REPORT_JSON_H
#define UETD_REPORT_JSON_H

#include "base/foreign.h"

#include <uetdrill/base.h>

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define UETD_JSON_EACH(item, array) \
    for (size_t item##_index = 0; ((item) = json_array_get(array, item##_index)); item##_index++)
/* clang-format on */

static inline json_t *uetd_foreign_json(const char *text)
{
    char *clean = uetd_foreign_utf8(text);
    json_t *string = json_string(clean);
    free(clean);
    return string;
}

static inline bool uetd_json_put(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) == 0;
}

/* NULL leaves the key out. */
static inline bool uetd_json_put_text(json_t *object, const char *key, const char *text)
{
    return !text || uetd_json_put(object, key, uetd_foreign_json(text));
}

static inline bool uetd_json_put_count(json_t *object, const char *key, uint64_t count)
{
    return uetd_json_put(object, key, json_integer((json_int_t)count));
}

/* Adds to the array under this key. */
static inline bool uetd_json_push(json_t *object, const char *key, json_t *value)
{
    return json_array_append_new(json_object_get(object, key), value) == 0;
}

/* "" if it is no string. */
static inline const char *uetd_json_string(const json_t *value)
{
    const char *text = json_string_value(value);
    return text ? text : "";
}

static inline const char *uetd_json_text(const json_t *object, const char *key)
{
    return uetd_json_string(json_object_get(object, key));
}

static inline bool uetd_json_is(const json_t *object, const char *key, const char *text)
{
    return strcmp(uetd_json_text(object, key), text) == 0;
}

static inline bool uetd_json_lists(const json_t *array, const char *text)
{
    const json_t *item;
    UETD_JSON_EACH (item, array)
        if (strcmp(uetd_json_string(item), text) == 0)
            return true;
    return false;
}

static inline uint64_t uetd_json_count(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

/* The value if it was built whole; else it is freed. */
static inline json_t *uetd_json_whole(json_t *value, bool whole)
{
    if (whole)
        return value;
    json_decref(value);
    return NULL;
}

#endif
