/*
 * The lines of an INI file: "[section]", "key = value" or "key: value", and comments that start
 * with '#' or ';'. A value runs to the end of its line, since a shell command may hold either sign.
 * Indentation means nothing. INI libraries differ in just these points, and between distributions.
 */
#ifndef UETD_BASE_INI_H
#define UETD_BASE_INI_H

enum uetd_ini_kind {
    UETD_INI_BLANK, /* or a comment */
    UETD_INI_SECTION,
    UETD_INI_KEY,
    UETD_INI_MALFORMED
};

struct uetd_ini_line {
    enum uetd_ini_kind kind;
    const char *name;  /* of the section or key */
    const char *value; /* of a key */
};

/* Cuts one line up in place, and points into it. What follows a section's ']' is ignored. */
struct uetd_ini_line uetd_ini_split(char *line);

#endif
