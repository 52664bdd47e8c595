#include "script/combination.h"

static bool sets_a_value(const struct uetd_statement *line)
{
    return uetd_words_have("option declare actually", line->syntax->verb);
}

static const struct uetd_statement *find_clash(const struct uetd_combination *combination,
                                               const struct uetd_statement *line)
{
    for (size_t i = 0; sets_a_value(line) && i < combination->line_count; i++) {
        const struct uetd_statement *earlier = &combination->lines[i];
        if (!sets_a_value(earlier) ||
            !uetd_text_same(earlier->arguments->name, line->arguments->name))
            continue;
        const struct uetd_node *one = earlier->arguments->next;
        const struct uetd_node *other = line->arguments->next;
        if (!uetd_text_same(one ? one->name : "", other ? other->name : ""))
            return earlier;
    }
    return NULL;
}

static bool fits(const struct uetd_combination *combination, const struct uetd_deviation *variant,
                 struct uetd_error *error)
{
    size_t lines = combination->line_count;
    if (*combination->name && variant->dialect != combination->deviation.dialect)
        return UETD_FAIL(error, "%s is for another bench than %.100s", variant->name,
                         combination->name);
    for (const struct uetd_statement *line = variant->definition->body; line; line = line->next) {
        const struct uetd_statement *clash = find_clash(combination, line);
        if (clash)
            return UETD_FAIL(error, "%s has `%s`, which cannot go with `%s`", variant->name,
                             line->text, clash->text);
        lines++;
    }
    size_t name_length = strlen(combination->name) + strlen(",") + strlen(variant->name);
    if (lines > UETD_COMBINATION_LINES || name_length >= UETD_COMBINATION_NAME)
        return UETD_FAIL(error, "too many variants at once, from %s on", variant->name);
    return true;
}

static void add_options(struct uetd_options *sum, const struct uetd_options *part)
{
#define CHOICE_OPTION(name, meaning) sum->choices.name |= part->choices.name;
#define FAULT_OPTION(name, meaning) sum->faults.name |= part->faults.name;
#include "refmodel/options.def"
}

bool uetd_combination_add(struct uetd_combination *combination,
                          const struct uetd_deviation *variant, struct uetd_error *error)
{
    if (!fits(combination, variant, error))
        return false;
    if (!*combination->name) {
        combination->definition = *variant->definition;
        combination->definition.body = NULL;
        combination->deviation = *variant;
        combination->deviation.name = combination->name;
        combination->deviation.definition = &combination->definition;
    }
    uetd_text_append(combination->name, sizeof combination->name, "%s%s",
                     *combination->name ? "," : "", variant->name);
    add_options(&combination->deviation.options, &variant->options);
    for (const struct uetd_statement *line = variant->definition->body; line; line = line->next) {
        struct uetd_statement *copy = &combination->lines[combination->line_count++];
        *copy = *line;
        copy->next = NULL;
        if (copy == combination->lines)
            combination->definition.body = copy;
        else
            copy[-1].next = copy;
    }
    return true;
}
