#include "script/tree.h"

#include <stdlib.h>
#include <string.h>

const char *const uetd_operator_signs[UETD_SIGN_COUNT] = {
    "||", "&&", "=",  "!=", "<", "<=", ">", ">=", "|", "..", "^",
    "&",  "<<", ">>", "+",  "-", "*",  "/", "%",  "!", "~",
};

void *uetd_tree_allocate(struct uetd_tree *tree, size_t size, struct uetd_error *error)
{
    void *memory = uetd_pool_take(&tree->memory, size);
    if (memory)
        return memset(memory, 0, size);
    uetd_error_set(error, "out of memory");
    return NULL;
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
    uetd_pool_free(&tree->memory);
    free((void *)tree->names.items);
    free(tree);
}

const struct uetd_statement *uetd_statement_find(const struct uetd_statement *first,
                                                 const char *verb)
{
    while (first && !uetd_statement_is(first, verb))
        first = first->next;
    return first;
}

bool uetd_node_is_comparison(const struct uetd_node *node)
{
    return node->kind == UETD_NODE_BINARY && node->operation >= UETD_SIGN_EQUAL &&
           node->operation <= UETD_SIGN_AT_LEAST;
}

const struct uetd_node *uetd_statement_word(const struct uetd_statement *statement,
                                            enum uetd_node_kind kind, const char *word)
{
    const struct uetd_node *node = statement->arguments;
    while (node && (node->kind != kind || strcmp(node->name, word) != 0))
        node = node->next;
    return node;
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
    return UETD_FAIL_PREFIX(error, "%s:%u:%u: ", node->file, node->line, node->column);
}

bool uetd_statement_blame(const struct uetd_statement *statement, struct uetd_error *error)
{
    return UETD_FAIL_PREFIX(error, "%s:%u:%u: ", statement->file, statement->line,
                            statement->column);
}
