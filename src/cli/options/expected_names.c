#include "cli/options/expected_names.h"

#include "cli/command.h"
#include "cli/options/inputs.h"
#include "runner/basics/probe.h"
#include "runner/selftest/selftest.h"

#include <glob.h>
#include <stdio.h>

/* Looks for one pattern among many names, and remembers the nearest. */
struct name_search {
    bool (*names)(const char *pattern, const char *id);
    struct uetd_nearest nearest;
    bool found;
};

static void offer(struct name_search *search, const char *id)
{
    if (search->found)
        return;
    search->found = search->names(search->nearest.typed, id);
    uetd_nearest_offer(&search->nearest, id);
}

static void offer_joined(struct name_search *search, const char *folder, const char *name)
{
    char id[PATH_MAX];
    snprintf(id, sizeof id, "%s/%s", folder, name);
    offer(search, id);
}

static void offer_basics(struct name_search *search)
{
    struct uetd_basic_plan plan;
    char id[UETD_WORD_TEXT];
    for (plan.kind = 0; plan.kind <= UETD_BASIC_RESPONDS; plan.kind++)
        for (plan.operation = 0; plan.operation <= UETD_BASIC_OTHER; plan.operation++)
            for (unsigned way = 0; way < 2 * UETD_BASIC_MODES; way++) {
                plan.mode = (enum uetd_mode)(way / 2);
                plan.from_dut = way % 2;
                uetd_basic_name(&plan, id, sizeof id);
                offer(search, id);
            }
}

static void offer_library(struct name_search *search, const struct uetd_library *library)
{
    for (size_t i = 0; i < library->tests.count; i++) {
        const char *id = library->tests.items[i]->id;
        char suite[UETD_WORD_TEXT];
        snprintf(suite, sizeof suite, "%.*s", (int)strcspn(id, "/"), id);
        offer(search, id);
        offer(search, suite);
        offer_joined(search, "test", id);
    }
    UETD_EACH (deviation, library->deviations)
        offer_joined(search, deviation->is_fault ? "fault" : "variant", deviation->name);
}

/* The tests of these commands are named after what they find, or after a seed. */
static bool is_made_up_at_run_time(const char *pattern)
{
    char folder[UETD_WORD_TEXT];
    snprintf(folder, sizeof folder, "%.*s", (int)strcspn(pattern, "/"), pattern);
    return uetd_words_have("explore fuzz " UETD_SELFTEST_OPEN_KINDS, folder);
}

static bool matches_a_file(const char *pattern)
{
    glob_t found = {0};
    bool matches = glob(pattern, 0, NULL, &found) == 0;
    globfree(&found);
    return matches;
}

static bool reads_stored_results(const struct uetd_arguments *arguments)
{
    return strcmp(arguments->command->name, "report") == 0;
}

static bool vet_test(const struct uetd_arguments *arguments, const struct uetd_library *library,
                     const char *pattern, struct uetd_error *error)
{
    /* One list may serve several commands, so a capture need not be among these operands. */
    bool is_capture = strchr(pattern, '.') && !uetd_is_script_name(pattern);
    if (is_capture || is_made_up_at_run_time(pattern))
        return true;
    if (uetd_is_script_name(pattern) &&
        (reads_stored_results(arguments) || matches_a_file(pattern)))
        return true;
    struct name_search search = {.names = uetd_expect_names_test, .nearest.typed = pattern};
    offer_library(&search, library);
    offer_basics(&search);
    for (size_t i = 0; i < UETD_RULE_COUNT; i++)
        offer(&search, uetd_rules[i].id);
    for (size_t i = 0; i < arguments->operand_count; i++)
        offer(&search, arguments->operands[i]);
    return search.found || uetd_nearest_error(&search.nearest, "test", error);
}

static void offer_own_rules(struct name_search *search, const struct uetd_test *test)
{
    for (size_t i = 0; i < test->tree->own_rule_count; i++)
        offer(search, test->tree->own_rules[i].id);
}

/* A script that cannot be read is reported by whoever runs it. */
static void offer_rules_of_script(struct name_search *search, const char *path)
{
    struct uetd_error ignored;
    if (search->found || !path || !uetd_is_script_name(path))
        return;
    struct uetd_test *test = uetd_test_load(path, path, &ignored);
    if (test)
        offer_own_rules(search, test);
    uetd_test_free(test);
}

static bool vet_rule(const struct uetd_arguments *arguments, const struct uetd_library *library,
                     const struct uetd_expect_line *line, struct uetd_error *error)
{
    struct name_search search = {.names = uetd_expect_names_rule, .nearest.typed = line->rule};
    for (size_t i = 0; i < UETD_RULE_COUNT; i++)
        offer(&search, uetd_rules[i].id);
    for (size_t i = 0; i < library->tests.count; i++)
        offer_own_rules(&search, library->tests.items[i]);
    offer_rules_of_script(&search, line->test);
    for (size_t i = 0; i < arguments->operand_count; i++)
        offer_rules_of_script(&search, arguments->operands[i]);
    return search.found || uetd_nearest_error(&search.nearest, "rule", error);
}

static bool vet_line(const struct uetd_arguments *arguments, const struct uetd_library *library,
                     const struct uetd_expect_line *line, struct uetd_error *error)
{
    if (line->test && !vet_test(arguments, library, line->test, error))
        return false;
    return !line->rule || vet_rule(arguments, library, line, error);
}

bool uetd_cli_vet_expect(const void *context, const struct uetd_expect *expect,
                         struct uetd_error *error)
{
    const struct uetd_arguments *arguments = context;
    const struct uetd_library *library = uetd_cli_library(arguments, error);
    if (!library)
        return false;
    UETD_EACH (line, expect->lines) {
        if (!vet_line(arguments, library, line, error))
            return UETD_FAIL_PREFIX(error, "%s:%u: ", uetd_argument(arguments, "expect"),
                                    line->number);
    }
    return true;
}
