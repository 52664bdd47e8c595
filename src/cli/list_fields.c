#include "cli/list_fields.h"

#include "base/error.h"
#include "script/tables.h"
#include "tamper/selector.h"

#include <jansson.h>

/* The last part of the name, if a script may write that for it; else NULL. */
static const char *short_name_of(const struct uetd_field *field)
{
    const char *dot = strrchr(field->name, '.');
    struct uetd_selector selector;
    if (!dot || !uetd_selector_find(dot + 1, &selector) || !selector.field)
        return NULL;
    return selector.field->member == field->member ? dot + 1 : NULL;
}

static bool has_field(const struct uetd_layout *layout, const char *name)
{
    for (size_t i = 0; i < layout->field_count; i++)
        if (strcmp(layout->fields[i].name, name) == 0)
            return true;
    return false;
}

/* NULL when memory runs out, as for the next. */
static json_t *describe_field(const struct uetd_field *field)
{
    char headers[1024] = "";
    for (size_t id = 0; id < UETD_LAYOUT_COUNT; id++)
        if (has_field(&uetd_layouts[id], field->name))
            uetd_text_append(headers, sizeof headers, "%s%s",
                             *headers ? ", " : "in: ", uetd_layouts[id].title);
    return json_pack("{ss ss* si sb sb ss ss*}", "name", field->name, "short", short_name_of(field),
                     "bits", field->width, "matched", true, "set", true, "about", headers,
                     "untried", uetd_tables_why_untried(field));
}

static json_t *describe_derived(const char *name, const char *meaning)
{
    struct uetd_selector selector;
    if (!uetd_selector_find(name, &selector))
        return NULL;
    return json_pack("{ss sb sb ss}", "name", name, "matched", uetd_selector_is_readable(&selector),
                     "set", uetd_selector_is_writable(&selector), "about", meaning);
}

static bool describe_all(json_t *list)
{
    for (size_t id = 0; id < UETD_LAYOUT_COUNT; id++) {
        for (size_t i = 0; i < uetd_layouts[id].field_count; i++) {
            const struct uetd_field *field = &uetd_layouts[id].fields[i];
            if (uetd_field_find(field->name) == field &&
                json_array_append_new(list, describe_field(field)) != 0)
                return false;
        }
    }
    const char *meaning;
    const char *name;
    for (size_t i = 0; (name = uetd_selector_derived(i, &meaning)); i++)
        if (json_array_append_new(list, describe_derived(name, meaning)) != 0)
            return false;
    return true;
}

static void print_row(const json_t *row, FILE *stream)
{
    const char *short_name = json_string_value(json_object_get(row, "short"));
    json_int_t bits = json_integer_value(json_object_get(row, "bits"));
    char use[32] = "";
    if (bits)
        snprintf(use, sizeof use, "%lld bit%s", (long long)bits, bits == 1 ? "" : "s");
    else if (!json_is_true(json_object_get(row, "set")))
        snprintf(use, sizeof use, "read only");
    else if (!json_is_true(json_object_get(row, "matched")))
        snprintf(use, sizeof use, "set only");
    fprintf(stream, "%-30s %-26s %-9s  %s\n", json_string_value(json_object_get(row, "name")),
            short_name ? short_name : "", use, json_string_value(json_object_get(row, "about")));
}

bool uetd_list_fields(bool as_json, FILE *stream, struct uetd_error *error)
{
    json_t *list = json_array();
    bool whole = describe_all(list);
    if (whole && as_json) {
        json_dumpf(list, stream, JSON_INDENT(2));
        fputc('\n', stream);
    }
    for (size_t i = 0; whole && !as_json && i < json_array_size(list); i++)
        print_row(json_array_get(list, i), stream);
    json_decref(list);
    return whole || UETD_FAIL_MEMORY(error);
}
