#include "report/arena.h"

#include "base/foreign.h"
#include "report/store/secrets.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void *uetd_arena_take(struct uetd_arena *arena, size_t size)
{
    void *bytes = uetd_pool_take(&arena->pool, size);
    arena->out_of_memory |= !bytes;
    return bytes ? memset(bytes, 0, size) : NULL;
}

void *uetd_arena_copy(struct uetd_arena *arena, const void *bytes, size_t size)
{
    void *copy = uetd_arena_take(arena, size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

const char *uetd_arena_text(struct uetd_arena *arena, const char *text)
{
    if (!text)
        return NULL;
    char *clean = uetd_foreign_utf8(text);
    char *copy = clean ? uetd_arena_copy(arena, clean, strlen(clean) + 1) : NULL;
    free(clean);
    if (!copy) {
        arena->out_of_memory = true;
        return "";
    }
    uetd_secrets_hide(arena->keys, copy);
    return copy;
}

const char *uetd_arena_format(struct uetd_arena *arena, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        arena->out_of_memory = true;
        return "";
    }
    const char *copy = uetd_arena_text(arena, text);
    free(text);
    return copy;
}

void uetd_arena_append(struct uetd_arena *arena, void *list, const void *item, size_t size)
{
    struct uetd_any_list any;
    memcpy(&any, list, sizeof any);
    if (any.count == any.capacity) {
        any.capacity = 2 * any.capacity + 1;
        char *items = uetd_arena_take(arena, any.capacity * size);
        if (!items)
            return;
        if (any.count)
            memcpy(items, any.items, any.count * size);
        any.items = items;
    }
    memcpy(any.items + any.count * size, item, size);
    any.count++;
    memcpy(list, &any, sizeof any);
}

bool uetd_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

void uetd_texts_add(struct uetd_arena *arena, struct uetd_texts *texts, const char *text)
{
    if (text && !uetd_texts_have(texts, text))
        UETD_APPEND(arena, texts, text);
}

bool uetd_texts_have(const struct uetd_texts *texts, const char *text)
{
    UETD_EACH (item, *texts)
        if (uetd_same_text(*item, text))
            return true;
    return false;
}
