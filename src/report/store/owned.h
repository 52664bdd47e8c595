/*
 * Which files in a folder uetdrill wrote. Anybody may have made or changed results.json, so its
 * list of files is only a claim: a file counts if it is listed and is also what uetdrill would have
 * put under that name. Only such files are ever replaced, removed, merged or signed.
 */
#ifndef UETD_REPORT_STORE_OWNED_H
#define UETD_REPORT_STORE_OWNED_H

#include "report/arena.h"

#define UETD_JUNIT_FILE "junit.xml"
#define UETD_PAGE_FILE "index.html"
#define UETD_MANIFEST_FILE "manifest.sha256"
#define UETD_SIGNATURE_FILE "manifest.sig"
#define UETD_INPUTS "inputs/"
#define UETD_PROFILE_COPY UETD_INPUTS "profile.ini"

#define UETD_PAGE_MARK "<title>uetdrill: "
#define UETD_MANIFEST_MARK "# uetdrill manifest "

enum {
    UETD_FIXED_FILE_COUNT = 5
};

/* The files that any report may have. What vouches for others comes after them. */
extern const char *const uetd_fixed_files[UETD_FIXED_FILE_COUNT];

/* Whether this file, if a report lists it or it is a fixed one, is uetdrill's. */
bool uetd_owned_is_ours(const char *folder, const char *name);

/* The files of the report in a folder, the fixed ones last. */
struct uetd_texts uetd_owned_list(const char *folder, struct uetd_arena *arena);

#endif
