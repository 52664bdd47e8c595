#include "os/paths.h"

#include "base/error.h"

#include <dlfcn.h>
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

/* The places, a NULL-ended list, are relative to the file's folder. The error names the last. */
static bool find_beside(const char *file, const char *const *places, char path[PATH_MAX],
                        struct uetd_error *error)
{
    char real[PATH_MAX];
    if (!realpath(file, real))
        return UETD_FAIL(error, "%s: %s; set UETDRILL_SUITES", file, strerror(errno));
    const char *folder = dirname(real);
    for (; *places; places++) {
        char candidate[2 * PATH_MAX];
        snprintf(candidate, sizeof candidate, "%s/%s", folder, *places);
        if (realpath(candidate, path) && is_directory(path))
            return true;
    }
    return UETD_FAIL(error, "no suites in %s/%s; set UETDRILL_SUITES", folder, places[-1]);
}

bool uetd_suites_directory(char path[PATH_MAX], struct uetd_error *error)
{
    static const char *const beside_program[] = {"uetdrill-suites", UETD_SUITES_FROM_PROGRAM, NULL};
    /* In the Python package, in a build's .libs, in lib/ARCHITECTURE and in lib. */
    static const char *const beside_library[] = {"uetdrill-suites", "../uetdrill-suites",
                                                 ("../" UETD_SUITES_FROM_PROGRAM),
                                                 UETD_SUITES_FROM_PROGRAM, NULL};
    const char *chosen = getenv("UETDRILL_SUITES");
    if (chosen)
        return (realpath(chosen, path) && is_directory(path)) ||
               UETD_FAIL(error, "UETDRILL_SUITES: %s is not a folder", chosen);
    Dl_info self;
    if (dladdr(beside_library, &self) && strstr(self.dli_fname, "libuetdrill.so"))
        return find_beside(self.dli_fname, beside_library, path, error);
    return find_beside("/proc/self/exe", beside_program, path, error);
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
