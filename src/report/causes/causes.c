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
    return strncmp(rule, "WIRE-", strlen("WIRE-")) == 0;
}

static bool is_failure(const json_t *finding)
{
    return uetd_json_is(finding, "severity", "fail");
}

/* What is wrong in a header is a defect of its own, unless it is what broke the basic. */
static struct cause_key key_of(const json_t *test, const json_t *finding)
{
    const json_t *basic = json_object_get(test, "cause");
    const char *rule = uetd_json_text(finding, "rule");
    if (*uetd_json_text(finding, "cause"))
        return (struct cause_key){rule, uetd_json_text(finding, "cause"), false};
    if (basic && (!is_about_one_header(rule) || uetd_json_is(basic, "rule", rule)))
        return (struct cause_key){uetd_json_text(basic, "rule"), uetd_json_text(basic, "message"),
                                  false};
    return (struct cause_key){rule, uetd_json_text(finding, "message"), true};
}

static json_t *find_cause(const json_t *causes, struct cause_key key)
{
    json_t *cause;
    UETD_JSON_EACH (cause, causes) {
        bool is_plain = json_is_true(json_object_get(cause, "plain"));
        if (key.is_plain ? is_plain && uetd_json_is(cause, "rule", key.rule)
                         : !is_plain && uetd_json_is(cause, "message", key.message))
            return cause;
    }
    return NULL;
}

/* Tests come in order, so one that is already there is the last. */
static bool add_test(json_t *cause, const json_t *test)
{
    json_t *ids = json_object_get(cause, "tests");
    json_t *id = json_object_get(test, "id");
    return json_equal(json_array_get(ids, json_array_size(ids) - 1), id) ||
           json_array_append(ids, id) == 0;
}

/* `finding` is the evidence, or NULL for a cause that left its tests inconclusive. */
static bool blame(json_t *causes, struct cause_key key, const json_t *test, const json_t *finding)
{
    json_t *cause = find_cause(causes, key);
    if (!cause) {
        cause = json_pack("{ss ss ss si sb s[]}", "rule", key.rule, "message", key.message,
                          "verdict", "inconclusive", "blocked", 0, "plain", key.is_plain, "tests");
        if (json_array_append_new(causes, cause) != 0)
            return false;
    }
    if (finding && !uetd_json_is(cause, "verdict", "fail") &&
        !(uetd_json_put_text(cause, "verdict", "fail") &&
          uetd_json_put(cause, "evidence", json_copy((json_t *)finding))))
        return false;
    return add_test(cause, test);
}

/* The finding that comes before this one on the same packet, under another rule; else NULL. */
static const json_t *companion(const json_t *test, const json_t *finding)
{
    const json_t *other;
    uint64_t frame = uetd_json_count(finding, "frame");
    UETD_JSON_EACH (other, json_object_get(test, "findings")) {
        if (other == finding || !frame)
            return NULL;
        if (is_failure(other) && uetd_json_count(other, "frame") == frame &&
            !is_about_one_header(uetd_json_text(other, "rule")))
            return other;
    }
    return NULL;
}

/* A rule that never fails but on a packet that has failed another is an echo of that one. */
static bool is_echo(const json_t *tests, const char *rule)
{
    const json_t *test;
    const json_t *finding;
    if (is_about_one_header(rule))
        return false;
    UETD_JSON_EACH (test, tests) {
        UETD_JSON_EACH (finding, json_object_get(test, "findings")) {
            if (!is_failure(finding) || !uetd_json_is(finding, "rule", rule))
                continue;
            const json_t *first = companion(test, finding);
            if (!first || uetd_json_is(first, "rule", rule))
                return false;
        }
    }
    return true;
}

static bool add_failed(json_t *causes, const json_t *tests, const json_t *test)
{
    const json_t *finding;
    UETD_JSON_EACH (finding, json_object_get(test, "findings")) {
        struct cause_key key = key_of(test, finding);
        if (!is_failure(finding) ||
            (key.is_plain && !find_cause(causes, key) && is_echo(tests, key.rule)))
            continue;
        if (!blame(causes, key, test, finding))
            return false;
    }
    return true;
}

static bool add_inconclusive(json_t *causes, const json_t *test)
{
    char reason[UETD_MESSAGE_TEXT];
    const char *whole = uetd_json_text(test, "reason");
    const char *label = strstr(whole, " [");
    size_t length = label ? (size_t)(label - whole) : strlen(whole);
    if (!length || length >= sizeof reason)
        return true;
    snprintf(reason, sizeof reason, "%.*s", (int)length, whole);
    const char *rule = uetd_json_string(json_array_get(json_object_get(test, "rules"), 0));
    return blame(causes, (struct cause_key){rule, reason, false}, test, NULL);
}

static struct cause_key key_of_basic(const json_t *basic)
{
    const json_t *cause = json_object_get(basic, "cause");
    return (struct cause_key){uetd_json_text(cause, "rule"), uetd_json_text(cause, "message"),
                              false};
}

static bool add_blocked(json_t *causes, const json_t *tests, const json_t *test)
{
    const json_t *basic;
    UETD_JSON_EACH (basic, tests)
        if (uetd_json_is(basic, "id", uetd_json_text(test, "blocked_by")))
            break;
    json_t *cause = find_cause(causes, key_of_basic(basic));
    return !cause || (add_test(cause, test) &&
                      uetd_json_put_count(cause, "blocked", uetd_json_count(cause, "blocked") + 1));
}

static bool gather(json_t *causes, const json_t *tests, const json_t *test)
{
    enum uetd_verdict verdict = uetd_results_verdict(test);
    if (json_object_get(test, "expected_failure"))
        return true;
    if (verdict == UETD_VERDICT_FAIL && !add_failed(causes, tests, test))
        return false;
    if (json_object_get(test, "cause"))
        return blame(causes, key_of_basic(test), test, NULL);
    return verdict != UETD_VERDICT_INCONCLUSIVE || add_inconclusive(causes, test);
}

static size_t reach(const json_t *cause)
{
    return json_array_size(json_object_get(cause, "tests"));
}

/* Among equals, the one that showed first stays first. */
static bool insert_by_reach(json_t *sorted, json_t *cause)
{
    size_t place = 0;
    while (place < json_array_size(sorted) && reach(json_array_get(sorted, place)) >= reach(cause))
        place++;
    json_object_del(cause, "plain");
    return json_array_insert(sorted, place, cause) == 0;
}

json_t *uetd_causes_of(const json_t *tests)
{
    json_t *causes = json_array();
    json_t *sorted = json_array();
    bool whole = causes && sorted;
    const json_t *test;
    json_t *cause;
    UETD_JSON_EACH (test, tests)
        whole = whole && gather(causes, tests, test);
    UETD_JSON_EACH (test, tests)
        if (json_object_get(test, "blocked_by"))
            whole = whole && add_blocked(causes, tests, test);
    UETD_JSON_EACH (cause, causes)
        if (uetd_json_is(cause, "verdict", "fail") || reach(cause) >= LEAST_INCONCLUSIVE)
            whole = whole && insert_by_reach(sorted, cause);
    json_decref(causes);
    return uetd_json_whole(sorted, whole);
}

size_t uetd_count_blocked(const json_t *tests)
{
    size_t count = 0;
    const json_t *test;
    UETD_JSON_EACH (test, tests)
        count += json_object_get(test, "blocked_by") && uetd_json_is(test, "verdict", "skip");
    return count;
}

/* "fails 2 tests and blocks 140; see basics/rud-write-to-dut", or for a capture "frame 7". */
static void describe_reach(const json_t *cause, char *text, size_t size)
{
    const json_t *evidence = json_object_get(cause, "evidence");
    const char *first = uetd_json_string(json_array_get(json_object_get(cause, "tests"), 0));
    size_t blocked = uetd_json_count(cause, "blocked");
    size_t own = reach(cause) - blocked;
    uint64_t frame = uetd_json_count(evidence, "frame");
    *text = '\0';
    if (evidence && uetd_json_is(evidence, "rule", first)) {
        uetd_text_append(text, size, "breaks %zu rule%s", own, own == 1 ? "" : "s");
    } else {
        uetd_text_append(text, size, "%zu %s", own, evidence ? "failed" : "inconclusive");
        if (blocked)
            uetd_text_append(text, size, ", %zu blocked", blocked);
        uetd_text_append(text, size, "; see %s", first);
    }
    if (frame)
        uetd_text_append(text, size, ", frame %" PRIu64, frame);
}

void uetd_print_causes(const struct uetd_printer *printer, const json_t *results)
{
    const json_t *causes = json_object_get(results, "causes");
    size_t count = json_array_size(causes);
    for (size_t i = 0; i < UETD_MIN(count, (size_t)CAUSES_SHOWN); i++) {
        const json_t *cause = json_array_get(causes, i);
        char extent[UETD_MESSAGE_TEXT];
        describe_reach(cause, extent, sizeof extent);
        uetd_print_line(printer, "Cause %zu of %zu: %s  %s (%s)", i + 1, count,
                        uetd_json_text(cause, "rule"), uetd_json_text(cause, "message"), extent);
    }
    if (count > CAUSES_SHOWN)
        uetd_print_line(printer, "The other %zu causes are in the JSON and the report.",
                        count - CAUSES_SHOWN);
}
