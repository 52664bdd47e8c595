/* `list fields`: the names that scripts, `decode --format tsv` and the mutator have for a packet.
 */
#ifndef UETD_CLI_LIST_FIELDS_H
#define UETD_CLI_LIST_FIELDS_H

#include <uetdrill/base.h>

#include <stdio.h>

/* As a line each, or as a JSON array. False when memory runs out. */
UETD_MUST_USE bool uetd_list_fields(bool as_json, FILE *stream, struct uetd_error *error);

#endif
