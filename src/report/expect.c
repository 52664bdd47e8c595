#include "report/expect.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "os/text_file.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"

static bool is_glob(const char *pattern)
{
    return strpbrk(pattern, "*?[") != NULL;
}

bool uetd_expect_names_rule(const char *pattern, const char *id)
{
    return uetd_text_same(pattern, id) || fnmatch(pattern, id, FNM_CASEFOLD) == 0;
}

static bool matches_a_rule(const char *pattern)
{
    for (size_t i = 0; i < UETD_RULE_COUNT; i++)
        if (uetd_expect_names_rule(pattern, uetd_rules[i].id))
            return true;
    return false;
}

/* Whether it starts as a rule's id does, "PDS-", or has the shape of one, and is no test's. */
static bool looks_like_rule(const char *pattern)
{
    size_t family = strcspn(pattern, "-_");
    if (!pattern[family] || strpbrk(pattern, "/."))
        return false;
    const char *number = pattern + family + 1;
    return uetd_rule_has_known_family(pattern) ||
           (*number && strspn(number, "0123456789*?[]-") == strlen(number));
}

static bool parse_version(const char *text, struct uetd_error *error)
{
    uint64_t version;
    if (!uetd_parse_number(text, &version, error))
        return false;
    return version == UETD_EXPECT_VERSION ||
           UETD_FAIL(error, "this program reads version %d of expected failures, not %.20s",
                     UETD_EXPECT_VERSION, text);
}

/* TEST, RULE or TEST:RULE. */
static bool parse_pattern(char *pattern, struct uetd_expect_line *entry, struct uetd_error *error)
{
    for (const char *next = pattern; *next; next++)
        if (iscntrl((unsigned char)*next))
            return UETD_FAIL(error, "the pattern holds a control character, so it matches nothing");
    char *colon = strrchr(pattern, ':');
    if (colon && looks_like_rule(colon + 1)) {
        *colon = '\0';
        entry->test = pattern;
        entry->rule = colon + 1;
    } else if (looks_like_rule(pattern)) {
        entry->rule = pattern;
    } else {
        entry->test = pattern;
    }
    if (entry->test && !*entry->test)
        return UETD_FAIL(error, "a line starts with a test, a rule or TEST:RULE");
    enum uetd_rule_id rule;
    /* A rule of another family may be a script's own. */
    if (!entry->rule || !uetd_rule_has_known_family(entry->rule))
        return true;
    return matches_a_rule(entry->rule) || uetd_rule_find(entry->rule, &rule, error);
}

static bool parse_line(struct uetd_expect *expect, char *line, unsigned number,
                       struct uetd_error *error)
{
    static const char version[] = "version";
    line = uetd_text_trim(line);
    if (!*line || *line == '#' || *line == ';')
        return true;
    if (strcspn(line, BLANKS ":=") == strlen(version) &&
        strncasecmp(line, version, strlen(version)) == 0) {
        line += strlen(version);
        line[strcspn(line, "#;")] = '\0';
        return parse_version(uetd_text_trim(line + strspn(line, BLANKS ":=")), error);
    }
    char *end = line + strcspn(line, BLANKS);
    struct uetd_expect_line entry = {
        .reason = end + strspn(end, BLANKS ":=#"), .number = number, .seen = UETD_VERDICT_SKIP};
    if (end[-1] == ':')
        end--;
    *end = '\0';
    if (!*entry.reason)
        return UETD_FAIL(error, "'%.80s' needs a reason after it", line);
    if (!parse_pattern(line, &entry, error))
        return false;
    return UETD_ADD(&expect->lines, entry) || UETD_FAIL_MEMORY(error);
}

struct uetd_expect *uetd_expect_read(const char *path, struct uetd_error *error)
{
    char *text = uetd_text_file_read(path, error);
    struct uetd_expect *expect = text ? uetd_allocate(sizeof *expect, error) : NULL;
    if (!expect) {
        free(text);
        return NULL;
    }
    expect->text = text;
    for (unsigned number = 1; text; number++) {
        if (!parse_line(expect, strsep(&text, "\n"), number, error)) {
            uetd_error_prefix(error, "%s:%u: ", path, number);
            uetd_expect_free(expect);
            return NULL;
        }
    }
    return expect;
}

void uetd_expect_free(struct uetd_expect *expect)
{
    if (!expect)
        return;
    free(expect->text);
    free(expect->lines.items);
    free(expect);
}

/* A line for a test also names the cases that its `vary` lines make, such as "id[mtu=1024]". */
bool uetd_expect_names_test(const char *pattern, const char *id)
{
    if (!pattern || uetd_expect_names_rule(pattern, id))
        return true;
    size_t length = strlen(pattern);
    return strncasecmp(pattern, id, length) == 0 && strchr("[/", id[length]);
}

/*
 * Shows a verdict to every line for it, and returns the first of them. With no rule it is the
 * verdict of the whole test.
 */
static const struct uetd_expect_line *show(struct uetd_expect *expect, const char *test,
                                           const char *rule, enum uetd_verdict verdict)
{
    const struct uetd_expect_line *first = NULL;
    UETD_EACH (entry, expect->lines) {
        bool applies =
            rule ? entry->rule && uetd_expect_names_rule(entry->rule, rule) : !entry->rule;
        if (!applies || !uetd_expect_names_test(entry->test, test))
            continue;
        entry->seen = uetd_verdict_worse(entry->seen, verdict);
        first = first ? first : entry;
    }
    return first;
}

static bool names_exactly(const struct uetd_expect_line *entry, const char *id)
{
    const char *pattern = entry->rule ? entry->rule : entry->test;
    return !is_glob(pattern) && uetd_text_same(pattern, id);
}

/* Shows what a capture made of one rule to the lines for any of its files. Returns one of them. */
static const struct uetd_expect_line *show_capture(struct uetd_expect *expect,
                                                   const struct uetd_capture_record *capture,
                                                   const struct uetd_rule_record *shown)
{
    const struct uetd_expect_line *any = NULL;
    UETD_EACH (file, capture->files) {
        const struct uetd_expect_line *for_file = show(expect, *file, NULL, capture->test.verdict);
        const struct uetd_expect_line *for_rule = show(expect, *file, shown->rule, shown->verdict);
        if (!any)
            any = for_rule ? for_rule : for_file;
    }
    return any;
}

/* A line that excuses a rule of `check`, if each capture that fails it has one. */
static const struct uetd_expect_line *
show_captures(struct uetd_expect *expect, const struct uetd_results *results, const char *rule)
{
    const struct uetd_expect_line *excuse = NULL;
    UETD_EACH (capture, results->captures) {
        const struct uetd_rule_record *shown = uetd_test_record_rule(&capture->test, rule);
        if (!shown || shown->verdict != UETD_VERDICT_FAIL)
            continue;
        excuse = show_capture(expect, capture, shown);
        if (!excuse)
            return NULL;
    }
    return excuse;
}

static void apply_to_capture(struct uetd_expect *expect, struct uetd_arena *arena,
                             struct uetd_capture_record *capture)
{
    const struct uetd_expect_line *excuse = NULL;
    bool unlisted = false;
    UETD_EACH (shown, capture->test.coverage) {
        const struct uetd_expect_line *entry = show_capture(expect, capture, shown);
        if (shown->verdict != UETD_VERDICT_FAIL)
            continue;
        unlisted |= !entry;
        excuse = entry;
    }
    capture->test.expected_failure =
        excuse && !unlisted ? uetd_arena_text(arena, excuse->reason) : NULL;
}

void uetd_expect_apply(struct uetd_expect *expect, struct uetd_results *results,
                       struct uetd_test_record *test)
{
    struct uetd_arena *arena = &results->arena;
    const struct uetd_expect_line *for_test = show(expect, test->id, NULL, test->verdict);
    if (!for_test && uetd_test_record_is_rule(test))
        for_test = show_captures(expect, results, test->id);
    const struct uetd_expect_line *for_rule = NULL;
    bool unlisted = test->failed_itself;
    UETD_EACH (shown, test->coverage) {
        const struct uetd_expect_line *entry = show(expect, test->id, shown->rule, shown->verdict);
        if (!for_test && strcmp(test->id, shown->rule) == 0)
            for_test = entry;
        if (shown->verdict != UETD_VERDICT_FAIL)
            continue;
        unlisted |= !entry;
        if (!for_rule)
            for_rule = entry;
    }
    if (test->verdict == UETD_VERDICT_FAIL && for_test)
        test->expected_failure = uetd_arena_text(arena, for_test->reason);
    else if (test->verdict == UETD_VERDICT_FAIL && for_rule && !unlisted)
        test->expected_failure = uetd_arena_text(arena, for_rule->reason);
    else if (test->verdict == UETD_VERDICT_PASS && for_test && names_exactly(for_test, test->id))
        test->unexpected_pass = uetd_arena_text(arena, for_test->reason);
}

void uetd_expect_conclude(struct uetd_expect *expect, struct uetd_results *results)
{
    struct uetd_arena *arena = &results->arena;
    for (size_t i = 0; i < results->captures.count; i++)
        apply_to_capture(expect, arena, &results->captures.items[i]);
    results->unexpected_passes.count = 0;
    UETD_EACH (entry, expect->lines) {
        if (entry->seen != UETD_VERDICT_PASS)
            continue;
        struct uetd_unexpected_pass pass = {
            .pattern = uetd_arena_format(arena, "%s%s%s", entry->test ? entry->test : "",
                                         entry->test && entry->rule ? ":" : "",
                                         entry->rule ? entry->rule : ""),
            .reason = uetd_arena_text(arena, entry->reason),
            .line = entry->number};
        UETD_APPEND(arena, &results->unexpected_passes, pass);
    }
}
