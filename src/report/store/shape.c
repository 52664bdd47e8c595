#include "report/store/shape.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "report/store/secrets.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    EXACT_BITS = 53, /* of a number in most readers of JSON */
    REAL_DIGITS = 15
};

const struct uetd_member uetd_text_item = {.kind = UETD_MEMBER_TEXT};
const struct uetd_member uetd_count_item = {.kind = UETD_MEMBER_COUNT};

/* Of an item of a list. */
static size_t size_of(const struct uetd_member *item)
{
    if (item->kind == UETD_MEMBER_OBJECT)
        return item->shape->size;
    return item->kind == UETD_MEMBER_TEXT ? sizeof(const char *) : sizeof(uint64_t);
}

static struct uetd_any_list list_at(const void *place)
{
    struct uetd_any_list list;
    memcpy(&list, place, sizeof list);
    return list;
}

static const void *pointer_at(const void *place)
{
    const void *pointer;
    memcpy((void *)&pointer, place, sizeof pointer);
    return pointer;
}

static bool is_left_out(const struct uetd_member *member, const void *place, bool safe)
{
    if (safe && (member->flags & UETD_MEMBER_PRIVATE))
        return true;
    if (!(member->flags & UETD_MEMBER_OPTIONAL) && member->kind != UETD_MEMBER_POINTER)
        return false;
    switch (member->kind) {
    case UETD_MEMBER_TEXT:
    case UETD_MEMBER_POINTER:
        return !pointer_at(place);
    case UETD_MEMBER_COUNT:
        return !*(const uint64_t *)place;
    case UETD_MEMBER_FLAG:
        return !*(const bool *)place;
    case UETD_MEMBER_CHOICE:
    case UETD_MEMBER_OTHER:
        return !*(const unsigned *)place;
    case UETD_MEMBER_LIST:
        return !list_at(place).count;
    default:
        return false;
    }
}

static json_t *write_text(const char *text, bool cut)
{
    char *copy = strdup(text ? text : "");
    if (copy && cut)
        uetd_secrets_cut_quote(copy);
    json_t *value = json_string(copy);
    free(copy);
    return value;
}

static json_t *write_count(uint64_t count)
{
    return count >> EXACT_BITS ? json_sprintf("%" PRIu64, count) : json_integer((json_int_t)count);
}

json_t *uetd_json_with(json_t *whole, const char *key, json_t *value)
{
    if ((key ? json_object_set_new(whole, key, value) : json_array_append_new(whole, value)) == 0)
        return whole;
    json_decref(whole);
    return NULL;
}

static json_t *write_value(const struct uetd_member *member, const void *place, bool safe);

static json_t *write_list(const struct uetd_member *item, struct uetd_any_list list, bool safe)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list.count; i++)
        array =
            uetd_json_with(array, NULL, write_value(item, list.items + i * size_of(item), safe));
    return array;
}

static json_t *write_value(const struct uetd_member *member, const void *place, bool safe)
{
    switch (member->kind) {
    case UETD_MEMBER_TEXT:
        return write_text(pointer_at(place), safe && !(member->flags & UETD_MEMBER_VERBATIM));
    case UETD_MEMBER_COUNT:
        return write_count(*(const uint64_t *)place);
    case UETD_MEMBER_REAL:
        return isfinite(*(const double *)place) ? json_real(*(const double *)place) : json_null();
    case UETD_MEMBER_FLAG:
        return json_boolean(*(const bool *)place);
    case UETD_MEMBER_CHOICE:
        return json_string(member->names[*(const unsigned *)place]);
    case UETD_MEMBER_OBJECT:
        return uetd_shape_write(member->shape, place, safe);
    case UETD_MEMBER_POINTER:
        return uetd_shape_write(member->shape, pointer_at(place), safe);
    case UETD_MEMBER_LIST:
        return write_list(member->item, list_at(place), safe);
    default:
        return member->write(place);
    }
}

json_t *uetd_shape_write(const struct uetd_shape *shape, const void *object, bool safe)
{
    json_t *value = json_object();
    for (const struct uetd_member *member = shape->members; member->key; member++) {
        const char *place = (const char *)object + member->offset;
        if (!is_left_out(member, place, safe))
            value = uetd_json_with(value, member->key, write_value(member, place, safe));
    }
    return value;
}

static bool read_count(const json_t *value, uint64_t *count, struct uetd_error *error)
{
    if (json_is_string(value))
        return uetd_parse_number(json_string_value(value), count, error);
    if (!json_is_integer(value) || json_integer_value(value) < 0)
        return UETD_FAIL(error, "not a count");
    *count = (uint64_t)json_integer_value(value);
    return true;
}

static bool read_value(const struct uetd_member *member, const json_t *value,
                       struct uetd_arena *arena, void *place, struct uetd_error *error);

static bool read_list(const struct uetd_member *item, const json_t *array, struct uetd_arena *arena,
                      void *place, struct uetd_error *error)
{
    size_t count = json_array_size(array);
    struct uetd_any_list list = {uetd_arena_take(arena, count * size_of(item)), count, count};
    if (!json_is_array(array))
        return UETD_FAIL(error, "not a list");
    if (!list.items)
        return UETD_FAIL_MEMORY(error);
    for (size_t i = 0; i < list.count; i++) {
        char *slot = list.items + i * size_of(item);
        if (!read_value(item, json_array_get(array, i), arena, slot, error))
            return UETD_FAIL_PREFIX(error, "item %zu: ", i + 1);
    }
    memcpy(place, &list, sizeof list);
    return true;
}

static bool read_pointer(const struct uetd_shape *shape, const json_t *value,
                         struct uetd_arena *arena, void *place, struct uetd_error *error)
{
    void *object = uetd_arena_take(arena, shape->size);
    memcpy(place, (void *)&object, sizeof object);
    return object ? uetd_shape_read(shape, value, arena, object, error) : UETD_FAIL_MEMORY(error);
}

static bool read_value(const struct uetd_member *member, const json_t *value,
                       struct uetd_arena *arena, void *place, struct uetd_error *error)
{
    const char *text = json_string_value(value);
    switch (member->kind) {
    case UETD_MEMBER_TEXT:
        *(const char **)place = uetd_arena_text(arena, text);
        return text || UETD_FAIL(error, "not text");
    case UETD_MEMBER_COUNT:
        return read_count(value, place, error);
    case UETD_MEMBER_REAL:
        *(double *)place = json_is_number(value) ? json_number_value(value) : NAN;
        return true;
    case UETD_MEMBER_FLAG:
        *(bool *)place = json_is_true(value);
        return json_is_boolean(value) || UETD_FAIL(error, "neither true nor false");
    case UETD_MEMBER_CHOICE:
        return text ? uetd_text_choose(text, member->names, place, error)
                    : UETD_FAIL(error, "not text");
    case UETD_MEMBER_OBJECT:
        return uetd_shape_read(member->shape, value, arena, place, error);
    case UETD_MEMBER_POINTER:
        return read_pointer(member->shape, value, arena, place, error);
    case UETD_MEMBER_LIST:
        return read_list(member->item, value, arena, place, error);
    default:
        return member->read(arena, value, place) || UETD_FAIL(error, "not as uetdrill writes it");
    }
}

bool uetd_shape_read(const struct uetd_shape *shape, const json_t *value, struct uetd_arena *arena,
                     void *object, struct uetd_error *error)
{
    if (!json_is_object(value))
        return UETD_FAIL(error, "not an object");
    for (const struct uetd_member *member = shape->members; member->key; member++) {
        const json_t *given = json_object_get(value, member->key);
        void *place = (char *)object + member->offset;
        if (!given && (member->flags & UETD_MEMBER_REQUIRED))
            return UETD_FAIL(error, "'%s' is missing", member->key);
        if (member->kind == UETD_MEMBER_TEXT && !(member->flags & UETD_MEMBER_OPTIONAL))
            *(const char **)place = "";
        if (!given || (member->flags & UETD_MEMBER_DERIVED))
            continue;
        if (!read_value(member, given, arena, place, error))
            return UETD_FAIL_PREFIX(error, "%s: ", member->key);
    }
    return true;
}

bool uetd_json_print(FILE *stream, json_t *value)
{
    bool printed =
        value && json_dumpf(value, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(REAL_DIGITS)) == 0;
    json_decref(value);
    return printed && fputc('\n', stream) != EOF;
}
