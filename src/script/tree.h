/* A parsed .uet or .faults file. docs/reference/scripts.md describes the language. */
#ifndef UETD_SCRIPT_TREE_H
#define UETD_SCRIPT_TREE_H

#include "base/array.h"
#include "base/error.h"
#include "base/pool.h"
#include "rules/rules.h"
#include "script/dialect.h"
#include "tamper/selector.h"

#include <string.h>

enum uetd_node_kind {
    UETD_NODE_NUMBER, /* constants become numbers too */
    UETD_NODE_STRING,
    UETD_NODE_NAME,    /* name[left].member: a variable, or something that the bench knows */
    UETD_NODE_FIELD,   /* of the packet that is being matched or rewritten */
    UETD_NODE_KEYWORD, /* one of the statement's words */
    UETD_NODE_OPTION,  /* name=right, for one of the statement's keys */
    UETD_NODE_UNARY,
    UETD_NODE_BINARY,
    UETD_NODE_CALL, /* name(left, left->next, ...) */
};

enum uetd_operator {
    UETD_SIGN_OR,
    UETD_SIGN_AND,
    UETD_SIGN_EQUAL,
    UETD_SIGN_UNEQUAL,
    UETD_SIGN_LESS,
    UETD_SIGN_AT_MOST,
    UETD_SIGN_MORE,
    UETD_SIGN_AT_LEAST,
    UETD_SIGN_ALTERNATIVE,
    UETD_SIGN_RANGE,
    UETD_SIGN_BIT_XOR,
    UETD_SIGN_BIT_AND,
    UETD_SIGN_LEFT,
    UETD_SIGN_RIGHT,
    UETD_SIGN_PLUS,
    UETD_SIGN_MINUS,
    UETD_SIGN_TIMES,
    UETD_SIGN_DIVIDE,
    UETD_SIGN_REMAINDER,
    UETD_SIGN_NOT,
    UETD_SIGN_COMPLEMENT,
    UETD_SIGN_COUNT
};

extern const char *const uetd_operator_signs[UETD_SIGN_COUNT];

struct uetd_node {
    enum uetd_node_kind kind;
    enum uetd_operator operation;
    const char *file;
    unsigned line, column;
    int64_t number;
    const char *name; /* the text of a string; in lower case for a keyword or an option */
    const char *member;
    bool has_selector; /* for a field, and for a member that can be one */
    struct uetd_selector selector;
    struct uetd_node *left, *right;
    struct uetd_node *next; /* the next argument */
};

struct uetd_statement {
    const struct uetd_syntax *syntax;
    const char *file;
    unsigned line, column;
    const char *text;            /* as written */
    const char *defines;         /* the name that follows the verb, or `as` */
    struct uetd_node *arguments; /* of a verbatim statement: its words, as strings */
    uint64_t marks;              /* uetd_word_mark() of each keyword and option among them */
    const char *rest;            /* of a verbatim statement: all after the verb */
    enum uetd_rule_id rule;      /* that a judging statement is charged to */
    bool has_rule;
    enum uetd_breach breach;
    struct uetd_statement *body, *otherwise;
    struct uetd_statement *next;
};

struct uetd_tree {
    const char *file;
    const char *text;
    const struct uetd_dialect *dialect;
    struct uetd_statement *statements;
    UETD_ARRAY(const char *) names; /* that it defines */
    struct uetd_rule *own_rules;    /* of its `rule` lines: UETD_OWN_RULE_LIMIT slots, or NULL */
    size_t own_rule_count;
    struct uetd_pool memory;
};

/* Parses and checks. NULL on an error, which starts with file:line:column. */
UETD_MUST_USE struct uetd_tree *uetd_tree_parse(const char *file, const char *text,
                                                struct uetd_error *error);
void uetd_tree_free(struct uetd_tree *tree);

/*
 * Parses and checks further statements, which may use every name that the tree has seen. They live
 * as long as the tree, but do not join its list. *first is NULL if the text has none.
 */
UETD_MUST_USE bool uetd_tree_parse_more(struct uetd_tree *tree, const char *text,
                                        struct uetd_statement **first, struct uetd_error *error);

/* Zeroed memory, or a copy of text, that lives as long as the tree. */
UETD_MUST_USE void *uetd_tree_allocate(struct uetd_tree *tree, size_t size,
                                       struct uetd_error *error);
UETD_MUST_USE char *uetd_tree_string(struct uetd_tree *tree, const char *text, size_t length,
                                     struct uetd_error *error);

static inline bool uetd_statement_is(const struct uetd_statement *statement, const char *verb)
{
    return strcmp(statement->syntax->verb, verb) == 0;
}

/* The first statement with that verb, from `first` on; NULL if there is none. */
const struct uetd_statement *uetd_statement_find(const struct uetd_statement *first,
                                                 const char *verb);

/* A statement is asked for dozens of words and has a few, so one bit rules most of them out. */
static inline uint64_t uetd_word_mark(const char *word)
{
    return UETD_BIT((unsigned)(uetd_text_fold(word[0]) * 5 + uetd_text_fold(word[1])) % 64);
}

/* The keyword or option of that name; NULL if there is none. */
const struct uetd_node *uetd_statement_word(const struct uetd_statement *statement,
                                            enum uetd_node_kind kind, const char *word);

static inline bool uetd_statement_has(const struct uetd_statement *statement, const char *keyword)
{
    return statement->marks & uetd_word_mark(keyword) &&
           uetd_statement_word(statement, UETD_NODE_KEYWORD, keyword);
}

/* The value of key=value; NULL if it is not given. */
static inline const struct uetd_node *uetd_statement_option(const struct uetd_statement *statement,
                                                            const char *key)
{
    const struct uetd_node *option = statement->marks & uetd_word_mark(key)
                                         ? uetd_statement_word(statement, UETD_NODE_OPTION, key)
                                         : NULL;
    return option ? option->right : NULL;
}

/* The nth argument that is no keyword, option or field=value; NULL if there is none. */
const struct uetd_node *uetd_statement_operand(const struct uetd_statement *statement,
                                               size_t index);

static inline bool uetd_node_is_keyword(const struct uetd_node *node, const char *keyword)
{
    return node && node->kind == UETD_NODE_KEYWORD && strcmp(node->name, keyword) == 0;
}

bool uetd_node_is_comparison(const struct uetd_node *node);

/* Both put file:line:column before the error, and return false. */
bool uetd_node_blame(const struct uetd_node *node, struct uetd_error *error);
bool uetd_statement_blame(const struct uetd_statement *statement, struct uetd_error *error);

#define UETD_FAIL_AT(node, error, ...) \
    (uetd_error_set(error, __VA_ARGS__), uetd_node_blame(node, error), false)
#define UETD_FAIL_IN(statement, error, ...) \
    (uetd_error_set(error, __VA_ARGS__), uetd_statement_blame(statement, error), false)

#endif
