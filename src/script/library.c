#include "script/library.h"

#include "os/paths.h"
#include "os/text_file.h"
#include "script/combination.h"
#include "script/migrate.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct uetd_deviation *find_deviation(const struct uetd_library *library,
                                                   const char *name)
{
    for (size_t i = 0; i < library->deviations.count; i++)
        if (uetd_text_same(name, library->deviations.items[i].name))
            return &library->deviations.items[i];
    return NULL;
}

static bool add_deviation(struct uetd_library *library, const struct uetd_tree *tree,
                          const struct uetd_statement *block, const char *suite,
                          struct uetd_error *error)
{
    struct uetd_deviation deviation;
    if (!uetd_deviation_read(tree, block, &deviation, error))
        return false;
    const struct uetd_deviation *twin = find_deviation(library, deviation.name);
    if (twin)
        return UETD_FAIL_IN(block, error, "%s is already defined at %s:%u", deviation.name,
                            twin->definition->file, twin->definition->line);
    struct uetd_deviation *slot = UETD_PUSH(&library->deviations);
    if (!slot)
        return UETD_FAIL_MEMORY(error);
    *slot = deviation;
    slot->suite = suite;
    return true;
}

/* `name` is "suite/file.ending". */
static bool add_deviations(struct uetd_library *library, const char *name, const char *text,
                           struct uetd_error *error)
{
    struct uetd_tree **tree = UETD_PUSH(&library->deviation_files);
    if (!tree)
        return UETD_FAIL_MEMORY(error);
    *tree = uetd_tree_parse(name, text, error);
    const char *suite = *tree ? uetd_tree_string(*tree, name, strcspn(name, "/"), error) : NULL;
    if (!suite)
        return false;
    if (!uetd_migrate_options(*tree, error))
        return false;
    for (const struct uetd_statement *block = (*tree)->statements; block; block = block->next)
        if (!uetd_words_have("version bench", block->syntax->verb) &&
            !add_deviation(library, *tree, block, suite, error))
            return false;
    return true;
}

static bool add_test(struct uetd_library *library, const char *name, const char *text,
                     struct uetd_error *error)
{
    struct uetd_test **test = UETD_PUSH(&library->tests);
    if (!test)
        return UETD_FAIL_MEMORY(error);
    char id[PATH_MAX];
    snprintf(id, sizeof id, "%.*s", (int)(strlen(name) - strlen(".uet")), name);
    *test = uetd_test_parse(id, name, text, error);
    return *test != NULL;
}

static bool add_files(struct uetd_library *library, const char *folder, const char *ending,
                      bool (*add)(struct uetd_library *, const char *, const char *,
                                  struct uetd_error *),
                      struct uetd_error *error)
{
    char pattern[2 * PATH_MAX + 16];
    size_t length = 0;
    for (const char *letter = folder; *letter; letter++) {
        if (strchr("*?[\\", *letter))
            pattern[length++] = '\\';
        pattern[length++] = *letter;
    }
    snprintf(pattern + length, sizeof pattern - length, "/*/*.%s", ending);
    glob_t found = {0};
    int status = glob(pattern, GLOB_ERR, NULL, &found);
    bool added =
        status == 0 || status == GLOB_NOMATCH || UETD_FAIL(error, "%s: cannot be read", folder);
    for (size_t i = 0; added && i < found.gl_pathc; i++) {
        char *text = uetd_text_file_read(found.gl_pathv[i], error);
        added = text && add(library, found.gl_pathv[i] + strlen(folder) + 1, text, error);
        free(text);
    }
    globfree(&found);
    return added;
}

struct uetd_library *uetd_library_load(struct uetd_error *error)
{
    char folder[PATH_MAX];
    struct uetd_library *library = calloc(1, sizeof *library);
    if ((library || UETD_FAIL_MEMORY(error)) && uetd_suites_directory(folder, error) &&
        add_files(library, folder, "uet", add_test, error) &&
        add_files(library, folder, "faults", add_deviations, error))
        return library;
    uetd_library_free(library);
    return NULL;
}

void uetd_library_free(struct uetd_library *library)
{
    if (!library)
        return;
    for (size_t i = 0; i < library->tests.count; i++)
        uetd_test_free(library->tests.items[i]);
    for (size_t i = 0; i < library->deviation_files.count; i++)
        uetd_tree_free(library->deviation_files.items[i]);
    free(library->tests.items);
    free(library->deviations.items);
    free(library->deviation_files.items);
    free(library);
}

static const struct uetd_deviation *combine(const struct uetd_library *library, const char *names,
                                            struct uetd_error *error)
{
    struct uetd_tree *owner = library->deviation_files.items[0];
    struct uetd_combination *combination = uetd_tree_allocate(owner, sizeof *combination, error);
    char *rest = combination ? uetd_tree_string(owner, names, strlen(names), error) : NULL;
    if (!rest)
        return NULL;
    while (rest) {
        const char *name = uetd_text_trim(strsep(&rest, ","));
        const struct uetd_deviation *variant = uetd_library_deviation(library, name, false, error);
        if (!variant || !uetd_combination_add(combination, variant, error))
            return NULL;
    }
    return &combination->deviation;
}

const struct uetd_deviation *uetd_library_deviation(const struct uetd_library *library,
                                                    const char *name, bool is_fault,
                                                    struct uetd_error *error)
{
    if (!is_fault && strchr(name, ',') && library->deviation_files.count)
        return combine(library, name, error);
    const struct uetd_deviation *deviation = find_deviation(library, name);
    if (deviation && deviation->is_fault == is_fault)
        return deviation;
    struct uetd_nearest nearest = {.typed = name};
    for (size_t i = 0; i < library->deviations.count; i++)
        if (library->deviations.items[i].is_fault == is_fault)
            uetd_nearest_offer(&nearest, library->deviations.items[i].name);
    uetd_nearest_error(&nearest, is_fault ? "fault" : "variant", error);
    return NULL;
}

bool uetd_library_checks(const struct uetd_library *library, enum uetd_rule_id rule)
{
    bool covered = false;
    bool broken = false;
    for (size_t i = 0; i < library->tests.count && !covered; i++)
        covered = uetd_test_covers(library->tests.items[i], rule);
    for (size_t i = 0; i < library->deviations.count && !broken; i++)
        broken = uetd_deviation_breaks(&library->deviations.items[i], rule);
    return covered && broken;
}

bool uetd_test_is_selected(const struct uetd_test *test, const char *selector)
{
    size_t length = strlen(selector);
    length -= length && selector[length - 1] == '/';
    return (strncmp(test->id, selector, length) == 0 && test->id[length] == '/') ||
           fnmatch(selector, test->id, 0) == 0;
}
