/*
 * Makes tests from lines that were parsed before. The exhaustive sequences are a few hundred lines
 * in ever new orders, and parsing each anew would take a third of their time.
 */
#ifndef UETD_EXPLORE_ASSEMBLE_H
#define UETD_EXPLORE_ASSEMBLE_H

#include "base/array.h"
#include "base/table.h"
#include "script/test.h"

enum {
    UETD_ASSEMBLED_LINES = 64,
    UETD_ASSEMBLED_TEXT = 4096
};

/* Zeroed is empty. */
struct uetd_assembler {
    struct uetd_table lines;               /* statements, by a hash of their line */
    UETD_ARRAY(struct uetd_test *) parsed; /* that own them */
    struct uetd_test test;
    struct uetd_tree tree;
    struct uetd_statement statements[UETD_ASSEMBLED_LINES];
    char text[UETD_ASSEMBLED_TEXT];
};

/*
 * The text is a `seed` line, then whole lines of one statement each, with no blocks, and with no
 * header line that the test would keep. The test lasts until the next call. NULL on an error.
 */
UETD_MUST_USE const struct uetd_test *uetd_assemble(struct uetd_assembler *assembler,
                                                    const char *name, const char *text,
                                                    struct uetd_error *error);
void uetd_assembler_free(struct uetd_assembler *assembler);

#endif
