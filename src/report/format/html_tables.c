/* The matrix of every rule in the catalogue, and the list of the tests. page.js filters both. */
#include "report/format/html.h"

#include "base/array.h"

enum {
    NOT_CHECKED = UETD_VERDICT_COUNT, /* beside the verdicts */
    STATE_COUNT,
    LINKS_SHOWN = 3
};

static const char *state_name(size_t state)
{
    return state == NOT_CHECKED ? "not-checked" : uetd_verdict_names[state];
}

static size_t state_of(const json_t *sum)
{
    return sum ? uetd_results_verdict(sum) : NOT_CHECKED;
}

/* Opens a form that the caller may add to. */
static void begin_filter(FILE *page, const size_t counts[STATE_COUNT], size_t states)
{
    uetd_html(page, "<div class=bar>");
    for (size_t state = 0; state < states; state++)
        if (counts[state])
            uetd_html(page, "<i class=%s style=flex:%zu></i>", state_name(state), counts[state]);
    uetd_html(page, "</div>\n<form class=filter>\n");
    for (size_t state = 0; state < states; state++) {
        uetd_html(page, "<label><input type=checkbox value=%s checked> %zu ", state_name(state),
                  counts[state]);
        uetd_html_badge(page, state_name(state));
        uetd_html(page, "</label>\n");
    }
}

static void end_filter(FILE *page)
{
    uetd_html(page, "<input type=search placeholder='Id or words' aria-label=Search>\n"
                    "<output></output>\n</form>\n");
}

static bool shows(const json_t *test, const char *rule, enum uetd_verdict verdict)
{
    const json_t *shown;
    UETD_JSON_EACH (shown, json_object_get(test, "coverage"))
        if (uetd_json_is(shown, "rule", rule))
            return uetd_results_verdict(shown) == verdict;
    return false;
}

static void print_links(FILE *page, const json_t *results, const json_t *sum)
{
    size_t count = 0;
    const json_t *test;
    UETD_JSON_EACH (test, json_object_get(results, "tests"))
        if (uetd_html_has_card(test) &&
            shows(test, uetd_json_text(sum, "rule"), uetd_results_verdict(sum)) &&
            count++ < LINKS_SHOWN)
            uetd_html(page, " <a href=#finding-%zu>%s</a>", test_index, uetd_json_text(test, "id"));
    if (count > LINKS_SHOWN)
        uetd_html(page, " and %zu more", count - LINKS_SHOWN);
}

/* Why the rule has its verdict, if that needs saying. */
static void print_why(FILE *page, const json_t *results, const struct uetd_rule *rule,
                      const json_t *sum)
{
    const char *override = uetd_json_text(json_object_get(results, "overrides"), rule->id);
    const char *reason = sum ? uetd_json_text(sum, "reason") : rule->why_not;
    if (*override)
        uetd_html(page, "<p>The profile sets it to %s.", override);
    else if (!rule->why_not && uetd_rule_why_it_warns(rule, uetd_results_edition(results)))
        uetd_html(page, "<p class=dim>A breach warns, unless it does harm.");
    if (json_is_true(json_object_get(sum, "checked_in_part")))
        uetd_html(page, "<p>Checked in part: <code>uetdrill explain %s</code> lists its clauses.",
                  rule->id);
    if (reason && *reason)
        uetd_html(page, "<p>%s%s", state_of(sum) == UETD_VERDICT_PASS ? "In part: " : "", reason);
    if (sum && uetd_html_has_card(sum)) {
        uetd_html(page, "<p>See");
        print_links(page, results, sum);
    }
}

static void print_rule(FILE *page, const json_t *results, const struct uetd_rule *rule,
                       const json_t *sum)
{
    size_t occasions = uetd_json_count(sum, "occasions");
    size_t breaches = uetd_json_count(sum, "breaches");
    uetd_html(page, "<tr id=%s><th>%s<td>%s<td>%s<td>", rule->id, rule->id,
              uetd_level_name(rule->level), uetd_grade_name(rule->grade));
    if (breaches)
        uetd_html(page, "%s,<br>%zu of %zu broken", uetd_json_text(sum, "evidence"), breaches,
                  UETD_MAX(occasions, breaches));
    else if (occasions)
        uetd_html(page, "%s, %zu&times;", uetd_json_text(sum, "evidence"), occasions);
    else
        uetd_html(page, "none");
    uetd_html(page, "<td>");
    uetd_html_badge(page, state_name(state_of(sum)));
    uetd_html(page, "<td>%s", rule->text);
    print_why(page, results, rule, sum);
    uetd_html(page, "\n");
}

/* Stored results may hold any id, and it becomes an attribute without quotes. */
static bool is_own(const json_t *sum)
{
    const char *id = uetd_json_text(sum, "rule");
    return !uetd_rule_has_known_family(id) &&
           strspn(id, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-0123456789") == strlen(id);
}

void uetd_html_rules(FILE *page, const json_t *results)
{
    const json_t *sums[UETD_RULE_COUNT] = {0};
    size_t counts[STATE_COUNT] = {0};
    const json_t *sum;
    UETD_JSON_EACH (sum, json_object_get(results, "rules")) {
        enum uetd_rule_id rule;
        struct uetd_error unknown;
        if (uetd_rule_find(uetd_json_text(sum, "rule"), &rule, &unknown))
            sums[rule] = sum;
        else if (is_own(sum))
            counts[state_of(sum)]++;
    }
    for (size_t rule = 0; rule < UETD_RULE_COUNT; rule++)
        counts[state_of(sums[rule])]++;
    uetd_html(page,
              "<section id=rules><h2>Rules</h2>\n<p class=dim>A rule that is not checked had no "
              "test and no occasion here, or cannot be checked, for the reason given. Grade A: "
              "quoted from the specification, or two sources agree. B: one source. C: inferred. "
              "&dagger;: known from UEC 1.0.3 or 1.1 alone. Level ?: no source gives one.</p>\n");
    begin_filter(page, counts, STATE_COUNT);
    uetd_html(page, "<select aria-label=Level><option value=''>Any level");
    for (enum uetd_level level = 0; level <= UETD_LEVEL_UNSTATED; level++)
        uetd_html(page, "<option>%s", uetd_level_name(level));
    uetd_html(page, "</select>\n");
    end_filter(page);
    uetd_html(page, "<table class=matrix><thead><tr><th>Rule<th>Level<th>Grade<th>Evidence"
                    "<th>Verdict<th>Requirement<tbody>\n");
    for (size_t rule = 0; rule < UETD_RULE_COUNT; rule++)
        print_rule(page, results, &uetd_rules[rule], sums[rule]);
    UETD_JSON_EACH (sum, json_object_get(results, "rules")) {
        struct uetd_rule rule = uetd_results_rule(sum);
        if (is_own(sum))
            print_rule(page, results, &rule, sum);
    }
    uetd_html(page, "</table></section>\n");
}

void uetd_html_broken_rules(FILE *page, const json_t *results)
{
    static const enum uetd_verdict order[] = {UETD_VERDICT_FAIL, UETD_VERDICT_WARN};
    const json_t *sum;
    uetd_html(page, "<table class=matrix>\n");
    for (size_t i = 0; i < UETD_COUNT(order); i++) {
        UETD_JSON_EACH (sum, json_object_get(results, "rules")) {
            if (uetd_results_verdict(sum) != order[i])
                continue;
            uetd_html(page, "<tr><th>%s<td>", uetd_json_text(sum, "rule"));
            uetd_html_badge(page, uetd_json_text(sum, "verdict"));
            uetd_html(page, "<td>%s<p>See", uetd_json_text(sum, "text"));
            print_links(page, results, sum);
            uetd_html(page, "\n");
        }
    }
    uetd_html(page, "</table>\n");
}

static void print_test(FILE *page, const json_t *test, size_t index)
{
    const char *id = uetd_json_text(test, "id");
    const json_t *item;
    if (uetd_html_has_card(test))
        uetd_html(page, "<tr><th><a href=#finding-%zu>%s</a><td>", index, id);
    else
        uetd_html(page, "<tr><th>%s<td>", id);
    uetd_html_badge(page, uetd_json_text(test, "verdict"));
    uetd_html(page, "<td>%s", uetd_json_text(test, "title"));
    if (*uetd_json_text(test, "reason"))
        uetd_html(page, "<p>%s%s", json_object_get(test, "exempt") ? "Does not apply: " : "",
                  uetd_json_text(test, "reason"));
    UETD_JSON_EACH (item, json_object_get(test, "notes"))
        uetd_html(page, "<p>%s", uetd_json_string(item));
    uetd_html(page, "<td>");
    UETD_JSON_EACH (item, json_object_get(test, "rules"))
        uetd_html(page, "<a class=id href='#%s'>%s</a> ", uetd_json_string(item),
                  uetd_json_string(item));
    uetd_html(page, "<td>");
    if (*uetd_json_text(test, "capture"))
        uetd_html(page, "<a href='./%s'>capture</a>", uetd_json_text(test, "capture"));
    uetd_html(page, "\n");
}

void uetd_html_tests(FILE *page, const json_t *results)
{
    size_t counts[STATE_COUNT] = {0};
    for (enum uetd_verdict verdict = 0; uetd_verdict_names[verdict]; verdict++)
        counts[verdict] = uetd_results_count(results, verdict);
    uetd_html(page, "<section id=tests><h2>Tests</h2>\n");
    begin_filter(page, counts, UETD_VERDICT_COUNT);
    end_filter(page);
    uetd_html(page, "<table class=tests><thead><tr><th>Test<th>Verdict<th>Title<th>Rules<th>"
                    "<tbody>\n");
    const json_t *test;
    UETD_JSON_EACH (test, json_object_get(results, "tests"))
        print_test(page, test, test_index);
    uetd_html(page, "</table></section>\n");
}
