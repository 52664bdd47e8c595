#include "script/tables.h"

#include <assert.h>
#include <stdio.h>

/* A field's number is far from those that a script counts with, so that a mix-up is an error. */
#define FIRST_FIELD INT64_C(0x6669656c640000)
enum {
    ROWS_PER_LAYOUT = 256
};

#define LAYOUT_NAME(name, layer, bytes, title) [UETD_LAYOUT_##name] = #name,
static const char *const layout_names[UETD_LAYOUT_COUNT] = {"", UETD_LAYOUTS(LAYOUT_NAME)};

#define UNTRIED_GROUP "untried"

static const struct field_use {
    const char *group, *field;
    const char *why_untried;
} uses[] = {
#define USE(group, field) {#group, #field, NULL},
#define UNTRIED(field, why) {UNTRIED_GROUP, #field, why},
#include "script/field_uses.def"
#undef USE
#undef UNTRIED
};

struct expansion {
    struct uetd_tree *tree;
    const struct uetd_node *call;
    struct uetd_node *set; /* so far */
    struct uetd_error *error;
};

const struct uetd_field *uetd_tables_field(int64_t value)
{
    uint64_t place = (uint64_t)value - FIRST_FIELD;
    uint64_t layout = place / ROWS_PER_LAYOUT;
    uint64_t row = place % ROWS_PER_LAYOUT;
    if (layout >= UETD_LAYOUT_COUNT || row >= uetd_layouts[layout].field_count)
        return NULL;
    return &uetd_layouts[layout].fields[row];
}

const char *uetd_tables_why_untried(const struct uetd_field *field)
{
    for (size_t i = 0; i < UETD_COUNT(uses); i++)
        if (uses[i].why_untried && strcmp(uses[i].field, field->name) == 0)
            return uses[i].why_untried;
    return NULL;
}

unsigned uetd_tables_width(const struct uetd_field *field)
{
    unsigned width = 0;
    for (size_t layout = 0; layout < UETD_LAYOUT_COUNT; layout++)
        for (size_t row = 0; row < uetd_layouts[layout].field_count; row++)
            if (uetd_layouts[layout].fields[row].member == field->member)
                width = UETD_MAX(width, uetd_layouts[layout].fields[row].width);
    return width;
}

/* Rows that share a name are one field to a script: the first of them. */
static int64_t number_of(const struct uetd_field *field)
{
    for (size_t layout = 0; layout < UETD_LAYOUT_COUNT; layout++)
        for (size_t row = 0; row < uetd_layouts[layout].field_count; row++)
            if (uetd_layouts[layout].fields[row].member == field->member)
                return FIRST_FIELD + (int64_t)(layout * ROWS_PER_LAYOUT + row);
    return 0;
}

static bool contains(const struct uetd_node *set, int64_t value)
{
    for (; set && set->kind == UETD_NODE_BINARY; set = set->left)
        if (set->right->number == value)
            return true;
    return set && set->number == value;
}

static struct uetd_node *new_node(const struct expansion *expansion, enum uetd_node_kind kind)
{
    const struct uetd_node *call = expansion->call;
    struct uetd_node *node = uetd_tree_allocate(expansion->tree, sizeof *node, expansion->error);
    if (node)
        *node = (struct uetd_node){
            .kind = kind, .file = call->file, .line = call->line, .column = call->column};
    return node;
}

static bool add_value(struct expansion *expansion, int64_t value, const char *spelling)
{
    if (contains(expansion->set, value))
        return true;
    struct uetd_node *element = new_node(expansion, UETD_NODE_NUMBER);
    if (!element)
        return false;
    element->number = value;
    element->name = uetd_tree_string(expansion->tree, spelling, strlen(spelling), expansion->error);
    if (!element->name)
        return false;
    if (!expansion->set) {
        expansion->set = element;
        return true;
    }
    struct uetd_node *both = new_node(expansion, UETD_NODE_BINARY);
    if (!both)
        return false;
    both->operation = UETD_SIGN_ALTERNATIVE;
    both->left = expansion->set;
    both->right = element;
    expansion->set = both;
    return true;
}

static bool add_field(struct expansion *expansion, const struct uetd_field *field)
{
    char spelling[2 * UETD_WORD_TEXT];
    snprintf(spelling, sizeof spelling, "fields(%s)", field->name);
    return add_value(expansion, number_of(field), spelling);
}

static const struct uetd_field *find_field(const char *name)
{
    struct uetd_selector selector;
    return uetd_selector_find(name, &selector) ? selector.field : NULL;
}

static bool add_layout(struct expansion *expansion, const struct uetd_layout *layout)
{
    for (size_t row = 0; row < layout->field_count; row++)
        if (!add_field(expansion, &layout->fields[row]))
            return false;
    return true;
}

static bool is_group(const char *name)
{
    for (size_t i = 0; i < UETD_COUNT(uses); i++)
        if (uetd_text_same(name, uses[i].group))
            return true;
    return false;
}

static bool add_group(struct expansion *expansion, const char *group)
{
    for (size_t i = 0; i < UETD_COUNT(uses); i++) {
        if (!uetd_text_same(group, uses[i].group))
            continue;
        const struct uetd_field *field = uetd_field_find(uses[i].field);
        assert(field);
        if (!add_field(expansion, field))
            return false;
    }
    return true;
}

static bool add_fields(struct expansion *expansion, const struct uetd_node *word)
{
    struct uetd_nearest nearest = {.typed = word->name};
    for (size_t layout = UETD_LAYOUT_NONE + 1; layout < UETD_LAYOUT_COUNT; layout++) {
        if (uetd_text_same(word->name, layout_names[layout]))
            return add_layout(expansion, &uetd_layouts[layout]);
    }
    if (is_group(word->name))
        return add_group(expansion, word->name);
    const struct uetd_field *field = find_field(word->name);
    if (field)
        return add_field(expansion, field);
    for (size_t layout = UETD_LAYOUT_NONE + 1; layout < UETD_LAYOUT_COUNT; layout++)
        uetd_nearest_offer(&nearest, layout_names[layout]);
    for (size_t i = 0; i < UETD_COUNT(uses); i++)
        uetd_nearest_offer(&nearest, uses[i].group);
    uetd_field_offer_names(&nearest);
    uetd_nearest_error(&nearest, "header or field", expansion->error);
    return uetd_node_blame(word, expansion->error);
}

static bool add_names(struct expansion *expansion, const struct uetd_node *word)
{
    const struct uetd_field *field = find_field(word->name);
    if (!field || !uetd_names(field->kind)->name)
        return UETD_FAIL_AT(word, expansion->error,
                            "%.60s is no field with named values, as nack_code is", word->name);
    for (const struct uetd_name *name = uetd_names(field->kind); name->name; name++)
        if (!add_value(expansion, name->value, name->name))
            return false;
    return true;
}

bool uetd_tables_know(const struct uetd_node *call)
{
    return uetd_words_have("fields names", call->name);
}

bool uetd_tables_expand(struct uetd_tree *tree, struct uetd_node *call, struct uetd_error *error)
{
    struct expansion expansion = {.tree = tree, .call = call, .error = error};
    bool of_fields = uetd_text_same(call->name, "fields");
    for (const struct uetd_node *word = call->left; word; word = word->next) {
        if (word->kind != UETD_NODE_NAME || word->left)
            return UETD_FAIL_AT(word, error, "expected the name of a header or a field");
        bool added = of_fields ? add_fields(&expansion, word) : add_names(&expansion, word);
        if (!added)
            return false;
    }
    if (!expansion.set)
        return UETD_FAIL_AT(call, error, "this stands for no value");
    expansion.set->next = call->next;
    *call = *expansion.set;
    return true;
}
