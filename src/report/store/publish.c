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
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct folder_swap {
    const struct uetd_folder *folder;
    struct uetd_file_names old, new;
    char spare[PATH_MAX];
};

static bool exists(const char *folder, const char *name)
{
    char path[PATH_MAX];
    struct uetd_error ignored;
    return uetd_file_join(folder, name, path, &ignored) && access(path, F_OK) == 0;
}

/* All that takes room on the disk happens here, while the earlier report is untouched. */
static bool get_ready(const struct folder_swap *swap, struct uetd_error *error)
{
    const char *folder = swap->folder->path;
    char from[PATH_MAX];
    char to[PATH_MAX];
    for (size_t i = 0; i < swap->new.list.count; i++) {
        const char *name = swap->new.list.items[i];
        if (!uetd_file_names_have(&swap->old, name) && !uetd_file_is_free(folder, name))
            return UETD_FAIL(error, "%.200s/%s: another program has put a file in its way", folder,
                             name);
        if (!uetd_file_prepare(folder, name, to, error))
            return false;
    }
    for (size_t i = 0; i < swap->old.list.count; i++) {
        const char *name = swap->old.list.items[i];
        if (!uetd_file_join(folder, name, from, error) ||
            !uetd_file_prepare(swap->spare, name, to, error))
            return false;
        if (link(from, to) != 0 && !uetd_file_copy(from, to, error))
            return false;
    }
    return true;
}

/* It may be begun again at any point. */
static bool exchange(const struct folder_swap *swap, struct uetd_error *error)
{
    const struct uetd_folder *folder = swap->folder;
    char from[PATH_MAX];
    char to[PATH_MAX];
    for (size_t i = swap->old.list.count; i-- > 0;) {
        const char *name = swap->old.list.items[i];
        if (uetd_file_names_have(&swap->new, name) && !exists(folder->draft, name))
            continue;
        if (!uetd_file_join(folder->path, name, to, error))
            return false;
        if (unlink(to) != 0 && errno != ENOENT)
            return uetd_file_blame(to, error);
    }
    for (size_t i = 0; i < swap->new.list.count; i++) {
        const char *name = swap->new.list.items[i];
        if (!uetd_file_join(folder->draft, name, from, error) ||
            !uetd_file_join(folder->path, name, to, error))
            return false;
        if (rename(from, to) != 0 && !(errno == ENOENT && exists(folder->path, name)))
            return uetd_file_blame(to, error);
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

static void remove_emptied_folders(const char *folder, const struct uetd_file_names *old)
{
    for (size_t i = 0; i < old->list.count; i++) {
        char path[PATH_MAX];
        struct uetd_error ignored;
        bool going = uetd_file_join(folder, old->list.items[i], path, &ignored);
        while (going && strlen(dirname(path)) > strlen(folder))
            going = rmdir(path) == 0;
    }
}

static bool replace(struct folder_swap *swap, struct uetd_error *error)
{
    const char *folder = swap->folder->path;
    if (!uetd_file_join(folder, "earlier.XXXXXX", swap->spare, error))
        return false;
    if (!mkdtemp(swap->spare))
        return uetd_file_blame(folder, error);
    bool ready = get_ready(swap, error);
    bool swapped = ready && exchange_guarded(swap, error);
    if (ready && !swapped && swap->old.list.count)
        uetd_error_prefix(error, "the earlier report is now in %s, since ", swap->spare);
    else
        uetd_file_remove_tree(swap->spare, true);
    if (swapped)
        remove_emptied_folders(folder, &swap->old);
    return swapped;
}

static bool add_if_drafted(struct folder_swap *swap, const char *name)
{
    return !exists(swap->folder->draft, name) || uetd_file_names_add(&swap->new, name);
}

static bool list_draft(struct folder_swap *swap)
{
    const struct uetd_file_names *files = &swap->folder->files;
    for (size_t i = 0; i < files->list.count; i++)
        if (!add_if_drafted(swap, files->list.items[i]))
            return false;
    for (size_t i = 0; i < UETD_FIXED_FILE_COUNT; i++)
        if (!add_if_drafted(swap, uetd_fixed_files[i]))
            return false;
    return true;
}

bool uetd_folder_publish(const struct uetd_folder *folder, struct uetd_error *error)
{
    struct folder_swap swap = {.folder = folder};
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    /* The run may have taken hours, so what the folder held at its start counts no more. */
    bool done = uetd_folder_survey(folder->path, &swap.old, error) &&
                (list_draft(&swap) || UETD_FAIL_MEMORY(error)) && replace(&swap, error);
    uetd_file_names_free(&swap.old);
    uetd_file_names_free(&swap.new);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return done;
}
