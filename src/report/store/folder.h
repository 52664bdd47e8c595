/*
 * The folder of --out. A run writes into a draft, DIR/incomplete.XXXXXX, whose files move into DIR
 * only once all of them are whole. So a run that is killed or fills the disk leaves nothing that
 * looks complete, and leaves an earlier report as it was. One run at a time has the folder, and
 * it replaces only files that uetdrill wrote (owned.h) and that it does not read.
 */
#ifndef UETD_REPORT_STORE_FOLDER_H
#define UETD_REPORT_STORE_FOLDER_H

#include "report/store/owned.h"
#include "report/store/stored.h"

struct uetd_folder {
    char path[PATH_MAX];
    char draft[PATH_MAX];      /* empty until it is open */
    int lock;                  /* once there is a path; -1 if it could not be had */
    struct uetd_arena arena;   /* of the names */
    struct uetd_texts earlier; /* of the report that is there */
    struct uetd_texts files;   /* beside the results */
};

/* Lists the report that is there. Fails if a new one would cost an input or somebody's file. */
UETD_MUST_USE bool uetd_folder_survey(struct uetd_folder *folder, struct uetd_error *error);

/* Whether a file of that name would take the place of none, or of one of the earlier report. */
bool uetd_folder_has_room(const struct uetd_folder *folder, const char *name);

/* On a zeroed folder: keeps other processes out of an existing one, until it is closed. */
UETD_MUST_USE bool uetd_folder_lock(struct uetd_folder *folder, const char *path,
                                    struct uetd_error *error);

/* Whether it could be opened now. It changes nothing. */
UETD_MUST_USE bool uetd_folder_check(const char *path, struct uetd_error *error);

/* Makes it, locks it, surveys it and begins the draft. Close it either way. */
UETD_MUST_USE bool uetd_folder_open(struct uetd_folder *folder, const char *path,
                                    struct uetd_error *error);

/*
 * Makes room for a file named after `stem`, which may be any text. Gives the path to write to, and
 * returns the file's name in the folder, which neither another file of this run nor one of
 * somebody else's has; NULL on an error.
 */
UETD_MUST_USE const char *uetd_folder_add(struct uetd_folder *folder, const char *stem,
                                          const char *ending, char path[PATH_MAX],
                                          struct uetd_error *error);

/* Writes tallied results, which list its files, into the draft in every format. */
UETD_MUST_USE bool uetd_folder_save(const struct uetd_folder *folder,
                                    const struct uetd_results *results, struct uetd_error *error);

/* Moves what was saved into the folder. */
UETD_MUST_USE bool uetd_folder_publish(struct uetd_folder *folder, struct uetd_error *error);

/* Removes the draft, unless it holds results. */
void uetd_folder_close(struct uetd_folder *folder);

#endif
