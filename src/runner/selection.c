#include "runner/selection.h"

#include "base/random.h"
#include "report/store/merge.h"
#include "runner/basics/basics.h"

#include <stdlib.h>
#include <string.h>

static bool add_test(struct uetd_selection *selection, const struct uetd_test *test,
                     struct uetd_error *error)
{
    for (size_t i = 0; i < selection->tests.count; i++)
        if (strcmp(selection->tests.items[i]->id, test->id) == 0)
            return true;
    return UETD_ADD(&selection->tests, test) || UETD_FAIL_MEMORY(error);
}

static bool add_file(struct uetd_selection *selection, const char *path, struct uetd_error *error)
{
    struct uetd_test **slot = UETD_PUSH(&selection->files);
    if (!slot)
        return UETD_FAIL_MEMORY(error);
    *slot = uetd_test_load(path, path, error);
    return *slot && add_test(selection, *slot, error);
}

bool uetd_selection_add(struct uetd_selection *selection, const struct uetd_library *library,
                        const char *selector, struct uetd_error *error)
{
    if (uetd_is_script_name(selector))
        return add_file(selection, selector, error);
    size_t suite = strlen(UETD_BASICS_SUITE);
    if (strncmp(selector, UETD_BASICS_SUITE, suite) == 0 && strchr("/", selector[suite])) {
        selection->wants_basics = true;
        return true;
    }
    enum uetd_rule_id rule;
    bool is_rule = uetd_rule_find(selector, &rule, error);
    /* Scenarios need two devices, so a rule or a `*` leaves them out. */
    bool names_scenarios = strncmp(selector, UETD_SCENARIO_SUITE, strlen(UETD_SCENARIO_SUITE)) == 0;
    bool found = false;
    for (size_t i = 0; i < library->tests.count; i++) {
        const struct uetd_test *test = library->tests.items[i];
        if (uetd_test_is_scenario(test) && !names_scenarios)
            continue;
        if (!(is_rule ? uetd_test_covers(test, rule) : uetd_test_is_selected(test, selector)))
            continue;
        found = true;
        if (!add_test(selection, test, error))
            return false;
    }
    if (found || is_rule)
        return found || UETD_FAIL(error, "no test covers %s; `uetdrill explain %s` says why",
                                  selector, selector);
    struct uetd_nearest nearest = {.typed = selector};
    for (size_t i = 0; i < library->deviations.count; i++)
        uetd_nearest_offer(&nearest, library->deviations.items[i].suite);
    for (size_t i = 0; i < library->tests.count; i++)
        uetd_nearest_offer(&nearest, library->tests.items[i]->id);
    return uetd_nearest_error(&nearest, "suite or test", error);
}

bool uetd_selection_add_target(struct uetd_selection *selection, const struct uetd_library *library,
                               enum uetd_target target, struct uetd_error *error)
{
    for (size_t i = 0; i < library->tests.count; i++)
        if (uetd_target_needs(target, library->tests.items[i]) &&
            !add_test(selection, library->tests.items[i], error))
            return false;
    return true;
}

uint64_t uetd_selection_digest(const struct uetd_selection *selection)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < selection->tests.count; i++) {
        const struct uetd_test *test = selection->tests.items[i];
        digest = uetd_random_derive(uetd_random_derive(digest, test->id), test->tree->text);
    }
    return digest;
}

bool uetd_selection_shard(struct uetd_selection *selection, const char *shard,
                          struct uetd_error *error)
{
    size_t index;
    size_t count;
    if (!uetd_shard_parse(shard, &index, &count))
        return UETD_FAIL(error, "--shard: '%.40s' is not I/N with I from 1 to N", shard);
    size_t kept = 0;
    for (size_t i = 0; i < selection->tests.count; i++)
        if (i % count == index - 1)
            selection->tests.items[kept++] = selection->tests.items[i];
    selection->tests.count = kept;
    return true;
}

void uetd_selection_keep_families(struct uetd_selection *selection)
{
    size_t kept = 0;
    for (size_t i = 0; i < selection->tests.count; i++) {
        const struct uetd_test *test = selection->tests.items[i];
        if (uetd_statement_find(test->tree->statements, "family"))
            selection->tests.items[kept++] = test;
    }
    selection->tests.count = kept;
}

void uetd_selection_shuffle(struct uetd_selection *selection, uint64_t seed)
{
    struct uetd_random random = {seed};
    const struct uetd_test **tests = selection->tests.items;
    for (size_t left = selection->tests.count; left > 1; left--) {
        size_t other = uetd_random_below(&random, left);
        const struct uetd_test *last = tests[left - 1];
        tests[left - 1] = tests[other];
        tests[other] = last;
    }
}

void uetd_selection_free(struct uetd_selection *selection)
{
    for (size_t i = 0; i < selection->files.count; i++)
        uetd_test_free(selection->files.items[i]);
    free(selection->files.items);
    free((void *)selection->tests.items);
}
