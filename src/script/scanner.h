/* Reads words and expressions from the text of a script. Private to the parser. */
#ifndef UETD_SCRIPT_SCANNER_H
#define UETD_SCRIPT_SCANNER_H

#include "script/tree.h"

struct uetd_scanner {
    struct uetd_tree *tree;
    const char *next;
    const char *line_start;
    unsigned line;
    unsigned depth; /* of the expression or block being read */
    struct uetd_error *error;
};

enum {
    UETD_DEPTH_LIMIT = 64,
    UETD_TERM_LIMIT = 256
};

/* Passes blanks, comments and continued lines; true at the end of a statement. */
bool uetd_scan_at_end(struct uetd_scanner *scanner);

/* Moves to the start of the next statement; false at the end of the text. */
bool uetd_scan_next_line(struct uetd_scanner *scanner);

/* Takes the word if it comes next. */
bool uetd_scan_keyword(struct uetd_scanner *scanner, const char *word);

/* These give NULL on an error. A word runs to the next blank, and comes as a string. */
UETD_MUST_USE struct uetd_node *uetd_scan_word(struct uetd_scanner *scanner);
UETD_MUST_USE struct uetd_node *uetd_scan_name(struct uetd_scanner *scanner);
UETD_MUST_USE struct uetd_node *uetd_scan_expression(struct uetd_scanner *scanner);

/* Sets the error at the present place; returns false. */
UETD_PRINTF(2, 3) bool uetd_scan_fail(struct uetd_scanner *scanner, const char *format, ...);

#endif
