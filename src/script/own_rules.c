#include "script/own_rules.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    LONGEST_ID = 24
};

static bool is_well_formed(const char *id)
{
    const char *dash = id + strspn(id, CAPITALS DIGITS);
    if (!isupper((unsigned char)*id) || *dash != '-' || strlen(id) > LONGEST_ID)
        return false;
    return dash[1] && strspn(dash + 1, DIGITS) == strlen(dash + 1);
}

static bool find_own(const struct uetd_tree *tree, const char *id, enum uetd_rule_id *rule)
{
    for (size_t i = 0; i < tree->own_rule_count; i++) {
        if (uetd_text_same(id, tree->own_rules[i].id)) {
            *rule = (enum uetd_rule_id)(UETD_RULE_COUNT + i);
            return true;
        }
    }
    return false;
}

static const char *read_id(struct uetd_tree *tree, const struct uetd_node *word,
                           struct uetd_error *error)
{
    enum uetd_rule_id twin;
    char *id = uetd_tree_string(tree, word->name, strlen(word->name), error);
    if (!id)
        return NULL;
    for (char *letter = id; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    if (!is_well_formed(id))
        uetd_error_set(error, "a rule's id is a name, '-' and a number, such as ACME-001");
    else if (uetd_rule_has_known_family(id))
        uetd_error_set(error, "ids like %s belong to the catalogue; take a name of your own", id);
    else if (find_own(tree, id, &twin))
        uetd_error_set(error, "%s is declared twice", id);
    else
        return id;
    uetd_node_blame(word, error);
    return NULL;
}

/* The rest of the line after `count` words, without the quotes that it may stand in. */
static const char *read_text(struct uetd_tree *tree, const char *text, unsigned count,
                             struct uetd_error *error)
{
    for (; count; count--) {
        text += strcspn(text, " \t");
        text += strspn(text, " \t");
    }
    size_t length = strlen(text);
    if (length > 1 && text[0] == '"' && strchr(text + 1, '"') == text + length - 1)
        return uetd_tree_string(tree, text + 1, length - 2, error);
    return text;
}

bool uetd_tree_declare_rule(struct uetd_tree *tree, const struct uetd_statement *line,
                            struct uetd_error *error)
{
    const struct uetd_node *id = line->arguments;
    const struct uetd_node *level = id ? id->next : NULL;
    if (!level || !level->next || uetd_level_named(level->name) == UETD_LEVEL_UNSTATED)
        return UETD_FAIL_IN(line, error, "expected `rule ID MUST|SHOULD|MAY TEXT`");
    if (tree->own_rule_count == UETD_OWN_RULE_LIMIT)
        return UETD_FAIL_IN(line, error, "a script declares at most %d rules", UETD_OWN_RULE_LIMIT);
    if (!tree->own_rules)
        tree->own_rules =
            uetd_tree_allocate(tree, UETD_OWN_RULE_LIMIT * sizeof *tree->own_rules, error);
    /* Its author is the authority on it, so the evidence is as good as can be. */
    struct uetd_rule rule = {.id = read_id(tree, id, error),
                             .level = uetd_level_named(level->name),
                             .grade = UETD_GRADE_A,
                             .section = "",
                             .sources = "",
                             .text = read_text(tree, line->rest, 2, error)};
    if (!tree->own_rules || !rule.id || !rule.text)
        return false;
    tree->own_rules[tree->own_rule_count++] = rule;
    return true;
}

bool uetd_tree_find_rule(const struct uetd_tree *tree, const struct uetd_node *word,
                         enum uetd_rule_id *rule, struct uetd_error *error)
{
    if (find_own(tree, word->name, rule) || uetd_rule_find(word->name, rule, error))
        return true;
    if (uetd_rule_has_known_family(word->name))
        return uetd_node_blame(word, error);
    struct uetd_nearest nearest = {.typed = word->name};
    for (size_t i = 0; i < tree->own_rule_count; i++)
        uetd_nearest_offer(&nearest, tree->own_rules[i].id);
    for (size_t i = 0; i < UETD_RULE_COUNT; i++)
        uetd_nearest_offer(&nearest, uetd_rules[i].id);
    uetd_nearest_error(&nearest, "rule", error);
    uetd_text_append(error->text, sizeof error->text,
                     "; a `rule` line above can declare one of your own");
    return uetd_node_blame(word, error);
}
