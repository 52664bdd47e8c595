/*
 * What a reader sees without scrolling: which device it is about, the verdict, the causes, and the
 * conditions under which the verdict holds. Long lists are cut here, and given whole further down.
 */
#include "report/format/html.h"

#include "base/text.h"
#include "base/units.h"
#include "report/causes/causes.h"
#include "report/certify.h"
#include "report/store/owned.h"

static bool is_of_model(const struct uetd_results *results)
{
    return results->conditions && results->conditions->is_model &&
           !uetd_results_are_of_capture(results);
}

void uetd_html_subject(const struct uetd_results *results, char *text, size_t size)
{
    const struct uetd_identity *identity = &results->identity;
    const char *name = identity->model ? identity->model : results->dut;
    *text = '\0';
    if (identity->vendor)
        uetd_text_append(text, size, "%s ", identity->vendor);
    uetd_text_append(text, size, "%s", name ? name : results->command);
    if (is_of_model(results) && uetd_same_text(text, "model"))
        snprintf(text, size, "uetdrill's own model, not a device");
    else if (is_of_model(results))
        uetd_text_append(text, size, " (uetdrill's own model, not a device)");
}

/* A certification names its device, or shows that it does not. */
static void print_identity(FILE *page, const struct uetd_results *results)
{
    const struct uetd_identity *identity = &results->identity;
    const char *missing = results->certification && !is_of_model(results) ? "not stated" : NULL;
    uetd_html(page, "<dl class=facts id=identity>\n");
    uetd_html_row(page, "Vendor", identity->vendor ? identity->vendor : missing);
    uetd_html_row(page, "Model", identity->model ? identity->model : missing);
    uetd_html_row(page, "Firmware", identity->firmware ? identity->firmware : missing);
    uetd_html_row(page, "Serial", identity->serial);
    uetd_html_row(page, "Lab", identity->lab);
    uetd_html_row(page, "Operator", identity->tested_by);
    uetd_html_row(page, "Started", results->started);
    uetd_html(page, "</dl>\n");
}

/* Without --certify, the words follow the exit status. */
static void print_outcome(FILE *page, const struct uetd_results *results)
{
    static const char *const conformances[] = {"incomplete", "conforms", "fails", "not claimed"};
    const struct uetd_certification *certification = results->certification;
    enum uetd_exit status = uetd_results_status(results);
    if (certification)
        uetd_html(page, "<div class='banner %s' id=verdict><strong>%s: %s</strong>",
                  uetd_conformance_names[certification->verdict],
                  uetd_html_target_name(certification->target),
                  conformances[certification->verdict]);
    else if (status == UETD_EXIT_FAILURE)
        uetd_html(page, "<div class='banner fail' id=verdict><strong>Failed</strong>");
    else if (status == UETD_EXIT_UNDECIDED)
        uetd_html(page, "<div class='banner inconclusive' id=verdict><strong>Undecided</strong>");
    else if (results->expected_failures)
        uetd_html(page, "<div class='banner warn' id=verdict><strong>Only known failures</strong>");
    else if (results->summary.tests[UETD_VERDICT_WARN])
        uetd_html(page,
                  "<div class='banner warn' id=verdict><strong>Passed, with warnings</strong>");
    else
        uetd_html(page, "<div class='banner pass' id=verdict><strong>Passed</strong>");
}

static void print_verdict(FILE *page, const struct uetd_results *results)
{
    bool of_capture = uetd_results_are_of_capture(results);
    char hollow[2 * UETD_MESSAGE_TEXT];
    print_outcome(page, results);
    uetd_html(page, "<p class=totals>%s", of_capture ? "Rules that arose:" : "Tests:");
    for (size_t verdict = 0; verdict < UETD_VERDICT_COUNT; verdict++) {
        uetd_html(page, " <span>%zu ", (size_t)results->summary.tests[verdict]);
        uetd_html_badge(page, uetd_verdict_names[verdict]);
        uetd_html(page, "</span>");
    }
    uetd_html(page, "</div>\n");
    if (uetd_results_are_hollow(results, hollow, sizeof hollow))
        uetd_html(page, "<p class=alarm>%s\n", hollow);
    uetd_html(page,
              "<p class=standing>This is not a certification by the Ultra Ethernet Consortium. "
              "The rules come from public sources, not from the text of the specification.");
    if (of_capture)
        uetd_html(page, " A capture can show a breach, but not that a device conforms.");
    uetd_html(page, "</p>\n");
}

void uetd_html_cause(FILE *page, const struct uetd_results *results, const struct uetd_cause *cause)
{
    const struct uetd_test_record *example = uetd_results_test(results, uetd_cause_example(cause));
    char text[UETD_MESSAGE_TEXT];
    uetd_html(page, "<li><div class=brief>");
    if (*cause->rule)
        uetd_html(page, "<a class=id href='#%s'>%s</a> ", cause->rule, cause->rule);
    uetd_cause_reach(cause, text, sizeof text);
    uetd_html(page, "%s</div><span class=dim>%s", cause->message, text);
    if (example) {
        uetd_html(page, "; see ");
        uetd_html_test_link(page, results, example);
    }
    if (cause->evidence && uetd_finding_place(cause->evidence)) {
        uetd_finding_place_text(cause->evidence, text, sizeof text);
        uetd_html(page, ", %s", text);
    }
    uetd_html(page, "</span>\n");
}

/* What keeps a run from conforming although nothing failed. */
static void print_gaps(FILE *page, const struct uetd_target_record *certified)
{
    uetd_html(page, "<ol class=causes>\n");
    for (size_t i = 0;
         i < UETD_MIN(certified->obstacles.count, (size_t)UETD_CAUSES_ON_FIRST_SCREEN); i++) {
        const struct uetd_obstacle *obstacle = &certified->obstacles.items[i];
        char text[2 * UETD_MESSAGE_TEXT];
        uetd_obstacle_text(obstacle, text, sizeof text);
        uetd_html(page,
                  "<li><div class=brief>%s</div><span class=dim>Rules: %zu; tests: %zu</span>\n",
                  text, obstacle->rules.count, obstacle->tests.count);
    }
    uetd_html(page, "</ol><a href=#profiles>All %zu, with their rules and tests</a>\n",
              certified->obstacles.count);
}

static void print_causes(FILE *page, const struct uetd_results *results)
{
    const struct uetd_target_record *certified = uetd_certified_profile(results);
    size_t count = results->causes.count;
    uetd_html(page, "<section id=causes><h2>Causes</h2>\n");
    if (count) {
        uetd_html(page, "<ol class=causes>\n");
        for (size_t i = 0; i < UETD_MIN(count, (size_t)UETD_CAUSES_ON_FIRST_SCREEN); i++)
            uetd_html_cause(page, results, &results->causes.items[i]);
        uetd_html(page, "</ol>\n");
    } else if (certified && certified->obstacles.count) {
        print_gaps(page, certified);
    } else if (uetd_html_count_cards(results)) {
        uetd_html(page, "<p>None stands out. See the <a href=#findings>findings</a>.\n");
    } else {
        uetd_html(page, "<p>Nothing failed.\n");
    }
    if (count > UETD_CAUSES_ON_FIRST_SCREEN)
        uetd_html(page, "<a href=#all-causes>All %zu causes</a>\n", count);
    if (certified && certified->must_rules) {
        char text[UETD_MESSAGE_TEXT];
        uetd_must_rules_text(certified->must_rules, text, sizeof text);
        uetd_html(page, "<p>MUST rules: %s.\n", text);
    }
    uetd_html(page, "</section>\n");
}

static void print_device(FILE *page, const struct uetd_results *results)
{
    const struct uetd_device_record *device = results->device;
    const char *attachment = results->conditions ? results->conditions->attachment : NULL;
    uetd_html_row(page, "Edition", device->edition);
    if (device->kind == UETD_DEVICE_SWITCH)
        uetd_html_row(page, "UEC profile", "none: it is a switch");
    else if (device->uec_profile == UETD_UEC_NONE)
        uetd_html_row(page, "UEC profile", "none claimed");
    else
        uetd_html_row(
            page, "UEC profile",
            uetd_html_target_name((enum uetd_target)(device->uec_profile - UETD_UEC_AI_BASE)));
    if (uetd_results_are_of_capture(results))
        attachment = "recorded frames";
    uetd_html(page, "<div><dt>Attachment<dd>%s%s%s, %s, %s, payload MTU %zu</div>\n", attachment,
              attachment ? "; " : "", device->ip, device->carrier,
              device->protect == UETD_PROTECT_NONE ? "no trailer"
                                                   : uetd_protect_names[device->protect],
              (size_t)device->payload_mtu);
}

static void print_timers(FILE *page, const struct uetd_conditions *conditions)
{
    uetd_html(page, "<div><dt>Timers<dd>");
    UETD_EACH (timer, conditions->timers_ns) {
        char time[UETD_TIME_TEXT];
        /* Stored results may hold any number. */
        if (timer->value >= 0 && timer->value < (double)INT64_MAX)
            uetd_html(page, "<span class=id>%s %s,</span> ", timer->name,
                      uetd_format_time((uetd_time)timer->value, time));
    }
    uetd_html(page, "<span class=id>time_scale %g</span></div>\n", conditions->time_scale);
}

static void print_features(FILE *page, const struct uetd_device_record *device)
{
    char text[UETD_LINE_TEXT] = "";
    UETD_EACH (feature, device->features)
        uetd_text_append(text, sizeof text, "%s%s", *text ? ", " : "", *feature);
    if (device->kind != UETD_DEVICE_SWITCH)
        uetd_html_row(page, "Features", *text ? text : "none declared");
}

static void print_skipped(FILE *page, const struct uetd_results *results)
{
    char text[UETD_LINE_TEXT] = "";
    uint64_t exempt = 0;
    uint64_t skipped = results->summary.tests[UETD_VERDICT_SKIP];
    uint64_t blocked = uetd_count_blocked(results);
    UETD_EACH (test, results->tests)
        exempt += test->verdict == UETD_VERDICT_SKIP && test->exempt && !test->blocked_by;
    if (uetd_results_are_of_capture(results)) {
        uetd_append_count(text, sizeof text, skipped, "rules, for want of evidence");
    } else {
        uetd_append_count(text, sizeof text, skipped - exempt - blocked, "not carried out");
        uetd_append_count(text, sizeof text, blocked, "blocked by a cause");
        uetd_append_count(text, sizeof text, exempt, "not applicable to this device");
    }
    uetd_html(page, "<div><dt>Skipped<dd>%s", *text ? text : "nothing");
    if (results->skips.count)
        uetd_html(page, " (<a href=#skips>why</a>)");
    uetd_html(page, "</div>\n");
}

static void print_waived(FILE *page, const struct uetd_results *results)
{
    char text[UETD_RULE_LIST_TEXT + UETD_LINE_TEXT] = "";
    for (size_t rule = 0; rule < UETD_RULE_COUNT; rule++)
        if (results->overrides[rule])
            uetd_text_append(text, sizeof text, "%s%s = %s", *text ? ", " : "", uetd_rules[rule].id,
                             uetd_override_names[results->overrides[rule]]);
    uetd_append_count(text, sizeof text, results->expected_failures, "known to fail (--expect)");
    uetd_html(page, "<div><dt>Waived<dd class=brief>%s</div>\n", *text ? text : "nothing");
    if (results->strict != UETD_STRICT_OFF)
        uetd_html_row(page, "Strict",
                      results->strict == UETD_STRICT_ALL ? "every warning fails"
                                                         : "every warning of a MUST rule fails");
}

static void print_total(FILE *page, const struct uetd_results *results, const char *label,
                        const char *name)
{
    const uint64_t *total = uetd_results_total(results, name);
    if (total)
        uetd_html(page, "<div><dt>%s<dd>%zu</div>\n", label, (size_t)*total);
}

static void print_conditions(FILE *page, const struct uetd_results *results)
{
    bool of_capture = uetd_results_are_of_capture(results);
    uetd_html(page, "<section id=conditions><h2>Conditions</h2>\n<dl class=rows>\n");
    if (results->device)
        print_device(page, results);
    if (results->conditions && !of_capture)
        print_timers(page, results->conditions);
    if (results->device)
        print_features(page, results->device);
    print_skipped(page, results);
    print_waived(page, results);
    uetd_html_row(page, "Fault", results->fault);
    uetd_html_row(page, "Variant", results->variant);
    uetd_html_row(page, "Shard", results->shard);
    print_total(page, results, "Frames", "frames");
    print_total(page, results, "UET packets", "packets");
    print_total(page, results, "Messages", "messages");
    if (uetd_texts_have(&results->files, UETD_PROFILE_COPY))
        uetd_html(page, "<div><dt>Profile<dd><a href='" UETD_PROFILE_COPY "'>%s</a></div>\n",
                  results->profile);
    else
        uetd_html_row(page, "Profile", results->profile);
    if (uetd_texts_have(&results->files, UETD_INPUTS "peer.ini"))
        uetd_html(page,
                  "<div><dt>Peer<dd><a href='" UETD_INPUTS "peer.ini'>its profile</a></div>\n");
    uetd_html(page, "<div><dt>Version<dd>uetdrill %s</div>\n", results->version);
    if (!of_capture)
        uetd_html(page, "<div><dt>Seed<dd>%zu</div>\n", (size_t)results->seed);
    uetd_html(page, "</dl></section>\n");
}

void uetd_html_first_screen(FILE *page, const struct uetd_results *results)
{
    char subject[UETD_LINE_TEXT];
    uetd_html_subject(results, subject, sizeof subject);
    uetd_html_begin(page, subject);
    uetd_html(page,
              "<header>\n<p class=over>Ultra Ethernet conformance report &middot; uetdrill %s\n"
              "<h1%s>%s</h1>\n",
              results->command, is_of_model(results) ? " class=model" : "", subject);
    print_identity(page, results);
    print_verdict(page, results);
    uetd_html(page, "<div class=halves>\n");
    print_causes(page, results);
    print_conditions(page, results);
    uetd_html(page, "</div>\n</header>\n");
}
