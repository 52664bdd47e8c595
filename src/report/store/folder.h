/*
 * The folder of --out. A run writes into a draft, DIR/incomplete.XXXXXX, whose files move into DIR
 * only once all of them are whole. So a run that is killed or fills the disk leaves nothing that
 * looks complete, and leaves an earlier report as it was.
 */
#ifndef UETD_REPORT_STORE_FOLDER_H
#define UETD_REPORT_STORE_FOLDER_H

#include "report/results.h"

#define UETD_JUNIT_FILE "junit.xml"
#define UETD_PAGE_FILE "index.html"
#define UETD_MANIFEST_FILE "manifest.sha256"
#define UETD_SIGNATURE_FILE "manifest.sig"
#define UETD_INPUTS "inputs/"

struct uetd_folder {
    char path[PATH_MAX];
    char draft[PATH_MAX];
    UETD_ARRAY(char *) files; /* beside the results, relative to the folder */
};

/* On a zeroed folder. */
UETD_MUST_USE bool uetd_folder_open(struct uetd_folder *folder, const char *path,
                                    struct uetd_error *error);

/*
 * Makes room for a file named after `stem`, which may be any text. Gives the path to write to, and
 * returns the file's name in the folder, which no other file of this run has; NULL on an error.
 */
UETD_MUST_USE const char *uetd_folder_add(struct uetd_folder *folder, const char *stem,
                                          const char *ending, char path[PATH_MAX],
                                          struct uetd_error *error);

/* Gives tallied results their "files", and writes them into the draft in every format. */
UETD_MUST_USE bool uetd_folder_save(const struct uetd_folder *folder, json_t *results,
                                    struct uetd_error *error);

/* Moves what was saved into the folder. */
UETD_MUST_USE bool uetd_folder_publish(const struct uetd_folder *folder, const json_t *results,
                                       struct uetd_error *error);

/* Removes the draft, unless it holds results. */
void uetd_folder_close(struct uetd_folder *folder);

#endif
