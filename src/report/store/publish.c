/*
 * Puts a finished draft in the place of an earlier report. Many files cannot be swapped in one
 * step, so the earlier report first gets second names in DIR/earlier.XXXXXX, where it is whole
 * whatever stops the swap. DIR has no results.json until all else has arrived. If this process is
 * killed in between, a child that waits for just that finishes the swap.
 */
#include "report/store/folder.h"

#include "base/error.h"
#include "report/store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct folder_swap {
    const struct uetd_folder *folder;
    struct uetd_texts drafted;
    char spare[PATH_MAX];
};

static bool exists(const char *folder, const char *name)
{
    return access(uetd_path_in(folder, name).text, F_OK) == 0;
}

/* All that takes room on the disk happens here, while the earlier report is untouched. */
static bool get_ready(const struct folder_swap *swap, struct uetd_error *error)
{
    const struct uetd_folder *folder = swap->folder;
    char to[PATH_MAX];
    UETD_EACH (name, swap->drafted) {
        if (!uetd_folder_has_room(folder, *name))
            return UETD_FAIL(error, "%.200s/%s: another program has put a file in its way",
                             folder->path, *name);
        if (!uetd_file_prepare(folder->path, *name, to, error))
            return false;
    }
    UETD_EACH (name, folder->earlier) {
        struct uetd_path from = uetd_path_in(folder->path, *name);
        if (!uetd_file_prepare(swap->spare, *name, to, error))
            return false;
        if (link(from.text, to) != 0 && !uetd_file_copy(from.text, to, error))
            return false;
    }
    return true;
}

/* It may be begun again at any point. */
static bool exchange(const struct folder_swap *swap, struct uetd_error *error)
{
    const struct uetd_folder *folder = swap->folder;
    for (size_t i = folder->earlier.count; i-- > 0;) {
        const char *name = folder->earlier.items[i];
        struct uetd_path old = uetd_path_in(folder->path, name);
        bool has_moved = uetd_texts_have(&swap->drafted, name) && !exists(folder->draft, name);
        if (!has_moved && unlink(old.text) != 0 && errno != ENOENT)
            return uetd_file_blame(old.text, error);
    }
    UETD_EACH (name, swap->drafted) {
        struct uetd_path to = uetd_path_in(folder->path, *name);
        if (rename(uetd_path_in(folder->draft, *name).text, to.text) != 0 &&
            !(errno == ENOENT && exists(folder->path, *name)))
            return uetd_file_blame(to.text, error);
    }
    return true;
}

/* In the child, which holds the folder's lock too. The pipe ends when its parent does. */
static void stand_by(const struct folder_swap *swap, int lifeline)
{
    char byte;
    struct uetd_error ignored;
    if (read(lifeline, &byte, 1) == 0 && !exists(swap->folder->path, UETD_RESULTS_FILE))
        exchange(swap, &ignored);
    _exit(0);
}

static bool exchange_guarded(const struct folder_swap *swap, struct uetd_error *error)
{
    int lifeline[2];
    if (pipe2(lifeline, O_CLOEXEC) != 0)
        return exchange(swap, error);
    pid_t child = fork();
    if (child == 0) {
        close(lifeline[1]);
        stand_by(swap, lifeline[0]);
    }
    if (child > 0)
        setpgid(child, child); /* so that it outlives a kill of our whole group */
    bool swapped = exchange(swap, error);
    if (child > 0) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    close(lifeline[0]);
    close(lifeline[1]);
    return swapped;
}

static void remove_emptied_folders(const struct uetd_folder *folder)
{
    UETD_EACH (name, folder->earlier) {
        struct uetd_path path = uetd_path_in(folder->path, *name);
        bool going = true;
        while (going && strlen(dirname(path.text)) > strlen(folder->path))
            going = rmdir(path.text) == 0;
    }
}

static bool replace(struct uetd_folder *folder, struct uetd_error *error)
{
    struct folder_swap swap = {.folder = folder};
    UETD_EACH (name, folder->files)
        if (exists(folder->draft, *name))
            UETD_APPEND(&folder->arena, &swap.drafted, *name);
    for (size_t i = 0; i < UETD_FIXED_FILE_COUNT; i++)
        if (exists(folder->draft, uetd_fixed_files[i]))
            UETD_APPEND(&folder->arena, &swap.drafted, uetd_fixed_files[i]);
    /* The run may have taken hours, so what the folder held at its start counts no more. */
    if (!uetd_folder_survey(folder, error) ||
        !uetd_file_prepare(folder->path, "earlier.XXXXXX", swap.spare, error))
        return false;
    if (!mkdtemp(swap.spare))
        return uetd_file_blame(folder->path, error);
    bool ready = get_ready(&swap, error);
    bool swapped = ready && exchange_guarded(&swap, error);
    if (ready && !swapped && folder->earlier.count)
        uetd_error_prefix(error, "the earlier report is now in %s, since ", swap.spare);
    else
        uetd_file_remove_tree(swap.spare, true);
    if (swapped)
        remove_emptied_folders(folder);
    return swapped;
}

bool uetd_folder_publish(struct uetd_folder *folder, struct uetd_error *error)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    bool done = replace(folder, error);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return done;
}
