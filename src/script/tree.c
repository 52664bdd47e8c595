#include "script/tree.h"

#include <stdlib.h>
#include <string.h>

const char *const uetd_operator_signs[UETD_SIGN_COUNT] = {
    "||", "&&", "=",  "!=", "<", "<=", ">", ">=", "|", "..", "^",
    "&",  "<<", ">>", "+",  "-", "*",  "/", "%",  "!", "~",
};

void *uetd_tree_allocate(struct uetd_tree *tree, size_t size, struct uetd_error *error)
{
    enum {
        BLOCK_SIZE = 8192
    };
    size += -size % _Alignof(max_align_t);
    if (size > tree->room) {
        void **slot = UETD_PUSH(&tree->blocks);
        if (!slot || !(*slot = calloc(1, UETD_MAX(size, (size_t)BLOCK_SIZE)))) {
            uetd_error_set(error, "out of memory");
            return NULL;
        }
        tree->next = *slot;
        tree->room = UETD_MAX(size, (size_t)BLOCK_SIZE);
    }
    tree->next += size;
    tree->room -= size;
    return tree->next - size;
}

char *uetd_tree_string(struct uetd_tree *tree, const char *text, size_t length,
                       struct uetd_error *error)
{
    char *copy = uetd_tree_allocate(tree, length + 1, error);
    return copy ? memcpy(copy, text, length) : NULL;
}

void uetd_tree_free(struct uetd_tree *tree)
{
    if (!tree)
        return;
    for (size_t i = 0; i < tree->blocks.count; i++)
        free(tree->blocks.items[i]);
    free(tree->blocks.items);
    free(tree);
}

bool uetd_statement_is(const struct uetd_statement *statement, const char *verb)
{
    return *statement->syntax->verb == *verb && strcmp(statement->syntax->verb, verb) == 0;
}

const struct uetd_statement *uetd_statement_find(const struct uetd_statement *first,
                                                 const char *verb)
{
    while (first && !uetd_statement_is(first, verb))
        first = first->next;
    return first;
}

bool uetd_node_is_keyword(const struct uetd_node *node, const char *keyword)
{
    return node && node->kind == UETD_NODE_KEYWORD && uetd_text_same(node->name, keyword);
}

bool uetd_node_is_comparison(const struct uetd_node *node)
{
    return node->kind == UETD_NODE_BINARY && node->operation >= UETD_SIGN_EQUAL &&
           node->operation <= UETD_SIGN_AT_LEAST;
}

bool uetd_statement_has(const struct uetd_statement *statement, const char *keyword)
{
    for (const struct uetd_node *node = statement->arguments; node; node = node->next)
        if (uetd_node_is_keyword(node, keyword))
            return true;
    return false;
}

const struct uetd_node *uetd_statement_option(const struct uetd_statement *statement,
                                              const char *key)
{
    for (const struct uetd_node *node = statement->arguments; node; node = node->next)
        if (node->kind == UETD_NODE_OPTION && uetd_text_same(node->name, key))
            return node->right;
    return NULL;
}

const struct uetd_node *uetd_statement_operand(const struct uetd_statement *statement, size_t index)
{
    for (const struct uetd_node *node = statement->arguments; node; node = node->next) {
        bool sets_field = uetd_node_is_comparison(node) && node->left->kind == UETD_NODE_FIELD;
        if (node->kind != UETD_NODE_KEYWORD && node->kind != UETD_NODE_OPTION && !sets_field &&
            !index--)
            return node;
    }
    return NULL;
}

bool uetd_node_blame(const struct uetd_node *node, struct uetd_error *error)
{
    uetd_error_prefix(error, "%s:%u:%u: ", node->file, node->line, node->column);
    return false;
}

bool uetd_statement_blame(const struct uetd_statement *statement, struct uetd_error *error)
{
    uetd_error_prefix(error, "%s:%u:%u: ", statement->file, statement->line, statement->column);
    return false;
}
