/*
 * Makes tests from lines that were parsed before. Sequences are mostly the same few thousand lines
 * in ever new orders, and parsing each anew would take a third of their time.
 */
#ifndef UETD_EXPLORE_ASSEMBLE_H
#define UETD_EXPLORE_ASSEMBLE_H

#include "base/array.h"
#include "base/table.h"
#include "explore/sequence.h"
#include "script/test.h"

/* Zeroed is empty. */
struct uetd_assembler {
    struct uetd_tree *stock; /* owns the parsed lines */
    struct uetd_table lines; /* their statements, by a hash of the text */
    struct uetd_test test;
    struct uetd_tree tree;
    UETD_ARRAY(struct uetd_statement) statements;
    char text[UETD_SEQUENCE_TEXT];
};

/*
 * The sequence is a `seed` line, then whole lines of one statement each. It has no blocks, no
 * header line that the test would keep, and defines no name that is also a field or a constant. The
 * test lasts until the next call. NULL on an error.
 */
UETD_MUST_USE const struct uetd_test *uetd_assemble(struct uetd_assembler *assembler,
                                                    const struct uetd_sequence *sequence,
                                                    struct uetd_error *error);
void uetd_assembler_free(struct uetd_assembler *assembler);

#endif
