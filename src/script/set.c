#include "script/set.h"

#include "codec/names.h"

#include <inttypes.h>

struct walk {
    uint64_t wanted; /* the index of the element to pick */
    uint64_t count;  /* elements so far */
    struct uetd_element element;
};

static bool is_sign(const struct uetd_node *node, enum uetd_operator sign)
{
    return node->kind == UETD_NODE_BINARY && node->operation == sign;
}

static bool read_bounds(const struct uetd_scope *scope, const struct uetd_node *node,
                        int64_t *first, int64_t *last)
{
    if (is_sign(node, UETD_SIGN_RANGE))
        return uetd_eval(scope, node->left, first) && uetd_eval(scope, node->right, last);
    if (!uetd_eval(scope, node, first))
        return false;
    *last = *first;
    return true;
}

/* A range from one name to another, as INT8..UINT64, has the names between them too. */
static const char *spelling_of(const struct uetd_node *node, int64_t value)
{
    if (node->kind == UETD_NODE_NUMBER)
        return node->name;
    if (!is_sign(node, UETD_SIGN_RANGE) || node->left->kind != UETD_NODE_NUMBER ||
        node->right->kind != UETD_NODE_NUMBER || !node->left->name || !node->right->name)
        return NULL;
    for (enum uetd_kind kind = 0; kind < UETD_KIND_COUNT; kind++) {
        uint8_t bound;
        if (uetd_name_value(kind, node->left->name, &bound) &&
            uetd_name_value(kind, node->right->name, &bound))
            return uetd_name_of(kind, (uint64_t)value);
    }
    return NULL;
}

static bool walk_over(const struct uetd_scope *scope, const struct uetd_node *node,
                      struct walk *walk)
{
    if (is_sign(node, UETD_SIGN_ALTERNATIVE))
        return walk_over(scope, node->left, walk) && walk_over(scope, node->right, walk);
    int64_t first;
    int64_t last;
    if (!read_bounds(scope, node, &first, &last))
        return false;
    uint64_t size = (uint64_t)last - (uint64_t)first + 1;
    bool whole_span = size == 0 && last > first;
    if (size > UETD_SET_LIMIT || whole_span)
        return UETD_FAIL_AT(node, scope->error, "a range needs from 1 to %d values",
                            UETD_SET_LIMIT);
    if (walk->wanted >= walk->count && walk->wanted - walk->count < size) {
        walk->element.value = (int64_t)((uint64_t)first + (walk->wanted - walk->count));
        walk->element.spelling = spelling_of(node, walk->element.value);
    }
    walk->count += size;
    return true;
}

bool uetd_set_count(const struct uetd_scope *scope, const struct uetd_node *set, uint64_t *count)
{
    struct walk walk = {.wanted = UINT64_MAX};
    if (!walk_over(scope, set, &walk))
        return false;
    *count = walk.count;
    return true;
}

bool uetd_set_element(const struct uetd_scope *scope, const struct uetd_node *set, uint64_t index,
                      struct uetd_element *element)
{
    struct walk walk = {.wanted = index};
    if (!walk_over(scope, set, &walk))
        return false;
    *element = walk.element;
    return true;
}

void uetd_element_append(const struct uetd_element *element, char *text, size_t size)
{
    if (element->spelling)
        uetd_text_append(text, size, "%s", element->spelling);
    else
        uetd_text_append(text, size, "%" PRId64, element->value);
}
