/* The order of the page, and the sections that give in full what its first screen sums up. */
#include "report/format/html.h"

#include "report/certify.h"

enum {
    RULES_SHOWN = 30,
    TESTS_SHOWN = 8
};

const char *uetd_html_target_name(enum uetd_target target)
{
    static const char *const names[] = {"AI Base", "AI Full", "HPC", "Switch"};
    return names[target];
}

static void print_ids(FILE *page, const struct uetd_texts *ids, bool rules)
{
    size_t shown = UETD_MIN(ids->count, (size_t)(rules ? RULES_SHOWN : TESTS_SHOWN));
    uetd_html(page, "<td>");
    for (size_t i = 0; i < shown; i++) {
        if (rules)
            uetd_html(page, "<a class=id href='#%s'>%s</a> ", ids->items[i], ids->items[i]);
        else
            uetd_html(page, "<span class=id>%s</span> ", ids->items[i]);
    }
    if (ids->count > shown)
        uetd_html(page, "and %zu more", ids->count - shown);
}

static void print_checklist(FILE *page, const struct uetd_results *results)
{
    if (!results->checklist.count)
        return;
    uetd_html(page,
              "<section id=checklist><h2>Checklist</h2>\n<p class=dim>The rows that the "
              "consortium's Transport Matrix and Checklist, revision 0.8, makes mandatory for AI "
              "Base. Its ids carry the prefix UEC- here. Which of our rules answer a row is our "
              "reading.</p>\n<table class='checklist stacks'><thead><tr><th>Row<th>Verdict"
              "<th>Feature<th>Our rules<tbody>\n");
    UETD_EACH (row, results->checklist) {
        uetd_html(page, "<tr><th>%s<td>", row->id);
        uetd_html_badge(page, uetd_verdict_names[row->verdict]);
        uetd_html(page, "<td>%s", row->feature);
        if (row->reason)
            uetd_html(page, "<p>%s", row->reason);
        print_ids(page, &row->rules, true);
        uetd_html(page, "\n");
    }
    uetd_html(page, "</table></section>\n");
}

static void print_tile(FILE *page, const struct uetd_target_record *record, bool asked)
{
    const char *verdict = uetd_conformance_names[record->verdict];
    char text[UETD_MESSAGE_TEXT];
    uetd_html(page, "<div class='tile %s%s'><h3>%s</h3>", verdict, asked ? " asked" : "",
              uetd_html_target_name(record->target));
    uetd_html_badge(page, verdict);
    if (!record->must_rules) {
        uetd_html(page, "<p>The device does not declare what this needs</div>\n");
        return;
    }
    uetd_must_rules_text(record->must_rules, text, sizeof text);
    uetd_html(page, "<p>MUST rules: %s</div>\n", text);
}

static void print_obstacles(FILE *page, const struct uetd_target_record *record, bool open)
{
    if (!record->obstacles.count)
        return;
    uetd_html(page,
              "<details%s><summary>In the way of %s</summary>\n<table class='obstacles stacks'>"
              "<thead><tr><th>Cause<th>Rules<th>Tests<tbody>\n",
              open ? " open" : "", uetd_html_target_name(record->target));
    UETD_EACH (obstacle, record->obstacles) {
        char text[2 * UETD_MESSAGE_TEXT];
        uetd_obstacle_text(obstacle, text, sizeof text);
        uetd_html(page, "<tr><td>%s", text);
        print_ids(page, &obstacle->rules, true);
        print_ids(page, &obstacle->tests, false);
        uetd_html(page, "\n");
    }
    uetd_html(page, "</table></details>\n");
}

static void print_profiles(FILE *page, const struct uetd_results *results)
{
    const struct uetd_target_record *asked = uetd_certified_profile(results);
    if (!results->profiles.count)
        return;
    uetd_html(page, "<section id=profiles><h2>UEC profiles</h2>\n<div class=tiles>\n");
    UETD_EACH (record, results->profiles)
        print_tile(page, record, record == asked);
    uetd_html(page, "</div>\n");
    UETD_EACH (record, results->profiles)
        print_obstacles(page, record, record == asked);
    uetd_html(page, "</section>\n");
}

static void print_all_causes(FILE *page, const struct uetd_results *results)
{
    if (results->causes.count <= UETD_CAUSES_ON_FIRST_SCREEN)
        return;
    uetd_html(page, "<section id=all-causes><h2>All causes</h2>\n<ol class=causes>\n");
    UETD_EACH (cause, results->causes)
        uetd_html_cause(page, results, cause);
    uetd_html(page, "</ol></section>\n");
}

static void print_skips(FILE *page, const struct uetd_results *results)
{
    if (!results->skips.count)
        return;
    uetd_html(page,
              "<section id=skips><h2>Skipped</h2>\n<table class='obstacles stacks'><thead><tr>"
              "<th>Why, or what would let them run<th>Tests<tbody>\n");
    UETD_EACH (group, results->skips) {
        uetd_html(page, "<tr><td><b>%zu</b> %s", group->tests.count, group->remedy);
        print_ids(page, &group->tests, false);
        uetd_html(page, "\n");
    }
    uetd_html(page, "</table></section>\n");
}

static void print_remarks(FILE *page, const struct uetd_results *results)
{
    if (!results->remarks.notes.count && !results->expected_failures &&
        !results->unexpected_passes.count)
        return;
    uetd_html(page, "<section id=notes><h2>Notes</h2>\n<ul>\n");
    UETD_EACH (note, results->remarks.notes)
        uetd_html(page, "<li>%s\n", *note);
    UETD_EACH (test, results->tests) {
        if (!test->expected_failure)
            continue;
        uetd_html(page, "<li>");
        uetd_html_test_link(page, results, test);
        uetd_html(page, " is expected to fail: %s\n", test->expected_failure);
    }
    UETD_EACH (pass, results->unexpected_passes)
        uetd_html(page, "<li>%s was expected to fail, and passed: %s\n", pass->pattern,
                  pass->reason);
    uetd_html(page, "</ul></section>\n");
}

static void print_menu(FILE *page, const struct uetd_results *results)
{
    uetd_html(page, "<nav><a href=#verdict>Verdict</a>");
    if (results->checklist.count)
        uetd_html(page, " <a href=#checklist>Checklist</a>");
    if (uetd_html_count_cards(results))
        uetd_html(page, " <a href=#findings>Findings</a>");
    if (results->profiles.count)
        uetd_html(page, " <a href=#profiles>UEC profiles</a>");
    if (uetd_html_has_plots(results))
        uetd_html(page, " <a href=#plots>%s</a>",
                  results->charts.count ? "Measurements" : "Congestion");
    uetd_html(page, " <a href=#rules>Rules</a>");
    if (!uetd_results_are_of_capture(results))
        uetd_html(page, " <a href=#tests>Tests</a>");
    uetd_html(page, "</nav>\n");
}

bool uetd_html_report(FILE *page, const struct uetd_results *results, const char *folder)
{
    uetd_html_first_screen(page, results);
    print_menu(page, results);
    print_remarks(page, results);
    print_checklist(page, results);
    print_all_causes(page, results);
    uetd_html_findings(page, results, folder);
    print_profiles(page, results);
    print_skips(page, results);
    uetd_html_plots(page, results);
    uetd_html_rules(page, results);
    if (!uetd_results_are_of_capture(results))
        uetd_html_tests(page, results);
    uetd_html_end(page);
    return !ferror(page);
}
