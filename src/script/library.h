/* The tests and quirks of the suites folder, parsed. */
#ifndef UETD_SCRIPT_LIBRARY_H
#define UETD_SCRIPT_LIBRARY_H

#include "script/quirk.h"

struct uetd_library;

/* From uetd_suites_directory(). NULL on an error. */
UETD_MUST_USE struct uetd_library *uetd_library_load(struct uetd_error *error);
void uetd_library_free(struct uetd_library *library);

/* NULL if there is none; the error names the nearest. It lives as long as the library. */
UETD_MUST_USE const struct uetd_quirk *uetd_library_quirk(const struct uetd_library *library,
                                                          const char *name, bool is_fault,
                                                          struct uetd_error *error);

#endif
