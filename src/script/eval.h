/* The value of an expression: a 64-bit integer that wraps. Times are nanoseconds. */
#ifndef UETD_SCRIPT_EVAL_H
#define UETD_SCRIPT_EVAL_H

#include "codec/setting.h"
#include "script/tree.h"

struct uetd_scope {
    /* Answers a name, or a call that is not built in; may be NULL. It sets the error and its place.
     */
    bool (*look_up)(const struct uetd_scope *scope, const struct uetd_node *node, int64_t *value);
    void *context;
    const struct uetd_packet *packet; /* that bare field names refer to; may be NULL */
    struct uetd_error *error;
};

/* A comparison with a field that the packet lacks is false. PSNs compare modulo 2^32. */
UETD_MUST_USE bool uetd_eval(const struct uetd_scope *scope, const struct uetd_node *node,
                             int64_t *value);

/* What a node of the kind UETD_NODE_FIELD selects: for `field[f]`, the field that f stands for. */
UETD_MUST_USE bool uetd_eval_selector(const struct uetd_scope *scope, const struct uetd_node *node,
                                      struct uetd_selector *selector);

/* The value that an option was given, which must be from `least` to `most`. */
UETD_MUST_USE bool uetd_eval_within(const struct uetd_scope *scope, const struct uetd_node *node,
                                    const char *key, int64_t least, int64_t most, int64_t *value);

/* The same for key=value, if it is given. Otherwise *value stays. */
UETD_MUST_USE static inline bool uetd_eval_option(const struct uetd_scope *scope,
                                                  const struct uetd_statement *statement,
                                                  const char *key, int64_t least, int64_t most,
                                                  int64_t *value)
{
    const struct uetd_node *node = uetd_statement_option(statement, key);
    return !node || uetd_eval_within(scope, node, key, least, most, value);
}

/* Stores each option of the statement that the table names in the owner, within the row's range. */
UETD_MUST_USE bool uetd_eval_settings(const struct uetd_scope *scope,
                                      const struct uetd_statement *statement,
                                      const struct uetd_setting *table, void *owner);

/* Adds "name is value" for each name in the expression to the text. */
void uetd_eval_explain(const struct uetd_scope *scope, const struct uetd_node *node, char *text,
                       size_t size);

/* Whether a built-in function of that name takes so many arguments. */
UETD_MUST_USE bool uetd_function_check(const char *name, size_t count, struct uetd_error *error);

#endif
