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

static size_t state_of(const struct uetd_rule_record *sum)
{
    return sum ? (size_t)sum->verdict : NOT_CHECKED;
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

static void print_links(FILE *page, const struct uetd_results *results,
                        const struct uetd_rule_record *sum)
{
    size_t count = 0;
    UETD_EACH (test, results->tests) {
        const struct uetd_rule_record *shown =
            uetd_html_has_card(test) ? uetd_test_record_rule(test, sum->rule) : NULL;
        if (!shown || shown->verdict != sum->verdict)
            continue;
        count++;
        if (count > LINKS_SHOWN)
            continue;
        uetd_html(page, count == 1 ? "<p>See " : " ");
        uetd_html_test_link(page, results, test);
    }
    if (count > LINKS_SHOWN)
        uetd_html(page, " and %zu more", count - LINKS_SHOWN);
}

/* Why the rule has its verdict, if that needs saying. */
static void print_why(FILE *page, const struct uetd_results *results, const struct uetd_rule *rule,
                      enum uetd_override override, const struct uetd_rule_record *sum)
{
    const char *reason = sum ? sum->reason : rule->why_not;
    if (override)
        uetd_html(page, "<p>The profile sets it to %s.", uetd_override_names[override]);
    else if (!rule->why_not && uetd_rule_why_it_warns(rule, uetd_results_edition(results)))
        uetd_html(page, "<p class=dim>A breach warns, unless it does harm.");
    if (sum && sum->checked_in_part)
        uetd_html(page, "<p>Checked in part: <code>uetdrill explain %s</code> lists its clauses.",
                  rule->id);
    if (reason)
        uetd_html(page, "<p>%s%s", state_of(sum) == UETD_VERDICT_PASS ? "In part: " : "", reason);
    if (sum && sum->verdict != UETD_VERDICT_PASS && sum->verdict != UETD_VERDICT_SKIP)
        print_links(page, results, sum);
}

/* `sum` is NULL if the rule was not checked. */
static void print_rule(FILE *page, const struct uetd_results *results, const struct uetd_rule *rule,
                       enum uetd_override override, const struct uetd_rule_record *sum)
{
    uetd_html(page, "<tr id='%s'><th>%s<td>%s<td>%s<td>", rule->id, rule->id,
              uetd_level_name(rule->level), uetd_grade_name(rule->grade));
    if (sum && sum->breaches)
        uetd_html(page, "%s,<br>%zu of %zu broken", uetd_evidence_names[sum->evidence],
                  (size_t)sum->breaches, (size_t)UETD_MAX(sum->occasions, sum->breaches));
    else if (sum && sum->occasions)
        uetd_html(page, "%s, %zu&times;", uetd_evidence_names[sum->evidence],
                  (size_t)sum->occasions);
    else
        uetd_html(page, "none");
    uetd_html(page, "<td>");
    uetd_html_badge(page, state_name(state_of(sum)));
    uetd_html(page, "<td>%s", rule->text);
    print_why(page, results, rule, override, sum);
    uetd_html(page, "\n");
}

void uetd_html_rules(FILE *page, const struct uetd_results *results)
{
    const struct uetd_rule_record *sums[UETD_RULE_COUNT] = {0};
    size_t counts[STATE_COUNT] = {[NOT_CHECKED] = UETD_RULE_COUNT};
    UETD_EACH (sum, results->rules) {
        counts[sum->verdict]++;
        if (sum->id < UETD_RULE_COUNT) {
            sums[sum->id] = sum;
            counts[NOT_CHECKED]--;
        }
    }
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
    uetd_html(page, "<table class='matrix stacks'><thead><tr><th>Rule<th>Level<th>Grade<th>Evidence"
                    "<th>Verdict<th>Requirement<tbody>\n");
    for (size_t rule = 0; rule < UETD_RULE_COUNT; rule++)
        print_rule(page, results, &uetd_rules[rule], results->overrides[rule], sums[rule]);
    UETD_EACH (sum, results->rules) {
        struct uetd_rule rule = uetd_rule_record_rule(sum);
        if (sum->id >= UETD_RULE_COUNT)
            print_rule(page, results, &rule, UETD_OVERRIDE_NONE, sum);
    }
    uetd_html(page, "</table></section>\n");
}

static void print_test(FILE *page, const struct uetd_results *results,
                       const struct uetd_test_record *test)
{
    uetd_html(page, "<tr><th>");
    uetd_html_test_link(page, results, test);
    uetd_html(page, "<td>");
    uetd_html_badge(page, uetd_verdict_names[test->verdict]);
    uetd_html(page, "<td>%s", test->title);
    if (test->reason)
        uetd_html(page, "<p>%s%s", test->exempt ? "Does not apply: " : "", test->reason);
    UETD_EACH (note, test->remarks.notes)
        uetd_html(page, "<p>%s", *note);
    uetd_html(page, "<td>");
    UETD_EACH (rule, test->rules)
        uetd_html(page, "<a class=id href='#%s'>%s</a> ", *rule, *rule);
    uetd_html(page, "<td>");
    if (test->capture)
        uetd_html(page, "<a href='./%s'>capture</a>", test->capture);
    uetd_html(page, "\n");
}

void uetd_html_tests(FILE *page, const struct uetd_results *results)
{
    size_t counts[STATE_COUNT] = {0};
    UETD_EACH (test, results->tests)
        counts[test->verdict]++;
    uetd_html(page, "<section id=tests><h2>Tests</h2>\n");
    begin_filter(page, counts, UETD_VERDICT_COUNT);
    end_filter(page);
    uetd_html(page,
              "<table class='tests stacks'><thead><tr><th>Test<th>Verdict<th>Title<th>Rules<th>"
              "<tbody>\n");
    UETD_EACH (test, results->tests)
        print_test(page, results, test);
    uetd_html(page, "</table></section>\n");
}
