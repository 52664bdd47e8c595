#include "os/paths.h"

#include "base/array.h"
#include "base/error.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* configure derives it from bindir and datadir. */
#ifndef UETD_SUITES_FROM_PROGRAM
#define UETD_SUITES_FROM_PROGRAM "../share/uetdrill/suites"
#endif

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool uetd_suites_directory(char path[PATH_MAX], struct uetd_error *error)
{
    static const char *const beside_program[] = {"uetdrill-suites", UETD_SUITES_FROM_PROGRAM};
    const char *chosen = getenv("UETDRILL_SUITES");
    if (chosen)
        return (realpath(chosen, path) && is_directory(path)) ||
               UETD_FAIL(error, "UETDRILL_SUITES: %s is not a folder", chosen);
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return UETD_FAIL(error, "/proc/self/exe: %s; set UETDRILL_SUITES", strerror(errno));
    const char *folder = dirname(program);
    for (size_t i = 0; i < UETD_COUNT(beside_program); i++) {
        char candidate[2 * PATH_MAX];
        snprintf(candidate, sizeof candidate, "%s/%s", folder, beside_program[i]);
        if (realpath(candidate, path) && is_directory(path))
            return true;
    }
    return UETD_FAIL(error, "no suites in %s/%s; set UETDRILL_SUITES", folder, beside_program[1]);
}

bool uetd_make_directory(const char *path, struct uetd_error *error)
{
    char part[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof part)
        return UETD_FAIL(error, "%.80s...: the name is too long", path);
    for (size_t end = 1; end <= length; end++) {
        if (path[end] && path[end] != '/')
            continue;
        memcpy(part, path, end);
        part[end] = '\0';
        if (mkdir(part, 0777) != 0 && errno != EEXIST)
            return UETD_FAIL(error, "%s: %s", part, strerror(errno));
    }
    return is_directory(path) || UETD_FAIL(error, "'%s' is not a folder", path);
}
