#include "report/causes/causes.h"

#include "base/text.h"

#include <inttypes.h>

enum {
    CAUSES_SHOWN = 10,
    LEAST_INCONCLUSIVE = 2 /* one such test says it all in its own line */
};

/* What tells causes apart. The rest of a cause comes from the first finding that has it. */
struct cause_key {
    const char *rule; /* may be "" */
    const char *message;
    bool is_plain; /* no diagnosis: it is known by its rule */
};

static bool is_about_one_header(const char *rule)
{
    return uetd_text_starts(rule, "WIRE-");
}

/* A broken basic speaks for its rule in every test, unless it only tells of a layout. */
static const struct uetd_broken_basic *basic_under(const struct uetd_results *results,
                                                   const char *rule)
{
    UETD_EACH (test, results->tests) {
        if (!test->cause)
            continue;
        UETD_EACH (finding, test->findings)
            if (strcmp(test->cause->rule, rule) == 0 && strcmp(finding->rule, rule) == 0 &&
                (!finding->cause || is_about_one_header(rule)))
                return test->cause;
    }
    return NULL;
}

/* What is wrong in a header is a defect of its own, unless it is what broke the basic. */
static struct cause_key key_of(const struct uetd_results *results,
                               const struct uetd_test_record *test,
                               const struct uetd_finding_record *finding)
{
    const struct uetd_broken_basic *basic = test->cause;
    /* A statement of a basic names whatever frame came last, which need not be its reason. */
    bool is_own = basic && uetd_text_starts(finding->message, test->id);
    if (finding->cause && !is_own)
        return (struct cause_key){finding->rule, finding->cause, false};
    if (basic && (!is_about_one_header(finding->rule) || strcmp(basic->rule, finding->rule) == 0))
        return (struct cause_key){basic->rule, basic->message, false};
    basic = basic_under(results, finding->rule);
    if (basic)
        return (struct cause_key){basic->rule, basic->message, false};
    return (struct cause_key){finding->rule, finding->message, true};
}

static struct cause_key key_of_basic(const struct uetd_broken_basic *basic)
{
    return (struct cause_key){basic->rule, basic->message, false};
}

static struct uetd_cause *find_cause(const struct uetd_results *results, struct cause_key key)
{
    UETD_EACH (cause, results->causes) {
        if (cause->is_plain != key.is_plain)
            continue;
        if (key.is_plain ? strcmp(cause->rule, key.rule) == 0
                         : strcmp(cause->message, key.message) == 0)
            return cause;
    }
    return NULL;
}

/* Tests come in order, so one that is already there is the last. */
static void add_test(struct uetd_results *results, struct uetd_cause *cause, const char *id)
{
    if (!cause->tests.count || strcmp(cause->tests.items[cause->tests.count - 1], id) != 0)
        UETD_APPEND(&results->sums, &cause->tests, id);
}

/* `finding` is the evidence, or NULL for a cause that left its tests inconclusive. */
static void blame(struct uetd_results *results, struct cause_key key,
                  const struct uetd_test_record *test, const struct uetd_finding_record *finding)
{
    struct uetd_cause fresh = {.rule = key.rule,
                               .message = key.message,
                               .verdict = UETD_VERDICT_INCONCLUSIVE,
                               .is_plain = key.is_plain};
    if (!find_cause(results, key))
        UETD_APPEND(&results->sums, &results->causes, fresh);
    struct uetd_cause *cause = find_cause(results, key);
    if (!cause)
        return;
    if (finding && !cause->evidence) {
        cause->verdict = UETD_VERDICT_FAIL;
        cause->evidence = finding;
    }
    add_test(results, cause, test->id);
}

/* The finding that comes before this one on the same packet, under another rule; else NULL. */
static const struct uetd_finding_record *companion(const struct uetd_test_record *test,
                                                   const struct uetd_finding_record *finding)
{
    UETD_EACH (other, test->findings) {
        if (other == finding || !finding->frame)
            return NULL;
        if (other->severity == UETD_VERDICT_FAIL && other->frame == finding->frame &&
            !is_about_one_header(other->rule))
            return other;
    }
    return NULL;
}

/* A rule that never fails but on a packet that has failed another is an echo of that one. */
static bool is_echo(const struct uetd_results *results, const char *rule)
{
    if (is_about_one_header(rule))
        return false;
    UETD_EACH (test, results->tests) {
        UETD_EACH (finding, test->findings) {
            if (finding->severity != UETD_VERDICT_FAIL || strcmp(finding->rule, rule) != 0)
                continue;
            const struct uetd_finding_record *first = companion(test, finding);
            if (!first || strcmp(first->rule, rule) == 0)
                return false;
        }
    }
    return true;
}

/* A script's title says more of what to mend than the statement that failed does. */
static const char *headline(struct uetd_arena *arena, const struct uetd_test_record *test,
                            const char *message)
{
    const char *label = strstr(message, " [");
    if (test->title && *test->title && uetd_text_starts(message, test->id) && test->script)
        return uetd_arena_format(arena, "\"%s\" does not hold", test->title);
    return label ? uetd_arena_format(arena, "%.*s", (int)(label - message), message) : message;
}

static void add_failed(struct uetd_results *results, const struct uetd_test_record *test)
{
    UETD_EACH (finding, test->findings) {
        if (finding->severity != UETD_VERDICT_FAIL)
            continue;
        struct cause_key key = key_of(results, test, finding);
        if (key.is_plain && !find_cause(results, key))
            key.message = headline(&results->sums, test, key.message);
        if (!key.is_plain || find_cause(results, key) || !is_echo(results, key.rule))
            blame(results, key, test, finding);
    }
}

static bool tells_of_silence(const char *reason)
{
    return strstr(reason, "the DUT is silent") || strstr(reason, "the DUT stopped answering");
}

/* A DUT that dies in the middle of a run is found silent in several ways. */
static const char *first_wording(const struct uetd_results *results, const char *reason)
{
    UETD_EACH (cause, results->causes)
        if (!cause->evidence && tells_of_silence(reason) && tells_of_silence(cause->message))
            return cause->message;
    return reason;
}

static void add_inconclusive(struct uetd_results *results, const struct uetd_test_record *test)
{
    if (!test->reason || !*test->reason)
        return;
    const char *label = strstr(test->reason, " [");
    size_t length = label ? (size_t)(label - test->reason) : strlen(test->reason);
    struct cause_key key = {test->rules.count ? test->rules.items[0] : "",
                            uetd_arena_format(&results->sums, "%.*s", (int)length, test->reason),
                            false};
    key.message = first_wording(results, key.message);
    blame(results, key, test, NULL);
}

static void add_blocked(struct uetd_results *results, const struct uetd_test_record *test)
{
    const struct uetd_test_record *basic = uetd_results_test(results, test->blocked_by);
    if (!basic || !basic->cause)
        return;
    struct uetd_cause *cause = find_cause(results, key_of_basic(basic->cause));
    if (!cause)
        return;
    add_test(results, cause, test->id);
    cause->blocked++;
}

static void gather(struct uetd_results *results, const struct uetd_test_record *test)
{
    if (test->expected_failure)
        return;
    if (test->verdict == UETD_VERDICT_FAIL)
        add_failed(results, test);
    if (test->cause)
        blame(results, key_of_basic(test->cause), test, NULL);
    else if (test->verdict == UETD_VERDICT_INCONCLUSIVE)
        add_inconclusive(results, test);
}

/* Drops those that say too little. Among equals, the one that showed first stays first. */
static void sort_by_reach(struct uetd_results *results)
{
    struct uetd_cause *causes = results->causes.items;
    size_t kept = 0;
    for (size_t i = 0; i < results->causes.count; i++) {
        struct uetd_cause cause = causes[i];
        if (!cause.evidence && cause.tests.count < LEAST_INCONCLUSIVE)
            continue;
        size_t place = kept++;
        for (; place && causes[place - 1].tests.count < cause.tests.count; place--)
            causes[place] = causes[place - 1];
        causes[place] = cause;
    }
    results->causes.count = kept;
}

void uetd_causes_find(struct uetd_results *results)
{
    UETD_EACH (test, results->tests)
        gather(results, test);
    UETD_EACH (test, results->tests)
        if (test->blocked_by)
            add_blocked(results, test);
    sort_by_reach(results);
}

size_t uetd_count_blocked(const struct uetd_results *results)
{
    size_t count = 0;
    UETD_EACH (test, results->tests)
        count += test->blocked_by && test->verdict == UETD_VERDICT_SKIP;
    return count;
}

static bool is_of_capture(const struct uetd_cause *cause)
{
    return cause->evidence && strcmp(cause->evidence->rule, cause->evidence->test) == 0;
}

const char *uetd_cause_example(const struct uetd_cause *cause)
{
    return cause->evidence ? cause->evidence->test : cause->tests.items[0];
}

void uetd_cause_reach(const struct uetd_cause *cause, char *text, size_t size)
{
    size_t own = cause->tests.count - cause->blocked;
    if (is_of_capture(cause))
        snprintf(text, size, "breaks %zu rule%s", own, own == 1 ? "" : "s");
    else
        snprintf(text, size, "%zu %s", own, cause->evidence ? "failed" : "inconclusive");
    if (cause->blocked)
        uetd_text_append(text, size, ", %" PRIu64 " blocked", cause->blocked);
}

void uetd_print_causes(const struct uetd_printer *printer, const struct uetd_results *results)
{
    size_t count = results->causes.count;
    for (size_t i = 0; i < UETD_MIN(count, (size_t)CAUSES_SHOWN); i++) {
        const struct uetd_cause *cause = &results->causes.items[i];
        char extent[UETD_MESSAGE_TEXT];
        uetd_cause_reach(cause, extent, sizeof extent);
        if (!is_of_capture(cause))
            uetd_text_append(extent, sizeof extent, "; see %s", uetd_cause_example(cause));
        if (cause->evidence && cause->evidence->frame)
            uetd_text_append(extent, sizeof extent, ", frame %" PRIu64, cause->evidence->frame);
        uetd_print_line(printer, "Cause %zu of %zu: %s  %s (%s)", i + 1, count, cause->rule,
                        cause->message, extent);
    }
    if (count > CAUSES_SHOWN)
        uetd_print_line(printer, "The other %zu causes are in the JSON and the report.",
                        count - CAUSES_SHOWN);
}
