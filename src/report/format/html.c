/* The top of the page: what was tested, and with what verdict. */
#include "report/format/html.h"

#include "report/causes/skips.h"
#include "report/certify.h"
#include "report/store/folder.h"

enum {
    RULES_SHOWN = 30,
    TESTS_SHOWN = 8
};

static const char *name_of_profile(const json_t *entry)
{
    static const char *const names[] = {"AI Base", "AI Full", "HPC", "Switch"};
    for (size_t i = 0; i < UETD_TARGET_COUNT; i++)
        if (uetd_json_is(entry, "profile", uetd_target_names[i]))
            return names[i];
    return uetd_json_text(entry, "profile");
}

/* A string or a number, if the object has it. */
static void print_fact(FILE *page, const char *label, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_integer(value))
        uetd_html(page, "<div><dt>%s<dd>%zu</div>\n", label, (size_t)json_integer_value(value));
    else if (*uetd_json_string(value))
        uetd_html(page, "<div><dt>%s<dd>%s</div>\n", label, uetd_json_string(value));
}

static void print_facts(FILE *page, const json_t *results)
{
    const json_t *device = json_object_get(results, "device");
    uetd_html(page, "<dl class=facts>\n");
    print_fact(page, "Profile", results, "profile");
    if (device && !json_object_get(results, "profile"))
        uetd_html(page, "<div><dt>Profile<dd>built in</div>\n");
    print_fact(page, "UEC edition", device, "edition");
    if (!uetd_json_is(device, "kind", "switch"))
        print_fact(page, "UEC profile", device, "uec_profile");
    if (device)
        uetd_html(page, "<div><dt>Encapsulation<dd>%s, %s, %s</div>\n",
                  uetd_json_text(device, "ip"), uetd_json_text(device, "carrier"),
                  uetd_json_is(device, "protect", "none") ? "no trailer"
                                                          : uetd_json_text(device, "protect"));
    print_fact(page, "Fault in the model", results, "fault");
    print_fact(page, "Variant of the model", results, "variant");
    if (!uetd_json_is(results, "command", "check"))
        print_fact(page, "Seed", results, "seed");
    print_fact(page, "Shard", results, "shard");
    print_fact(page, "Frames", results, "frames");
    print_fact(page, "UET packets", results, "packets");
    print_fact(page, "Messages", results, "messages");
    print_fact(page, "Started", results, "started");
    print_fact(page, "uetdrill", results, "version");
    uetd_html(page, "</dl>\n");
}

static void print_header(FILE *page, const json_t *results)
{
    const json_t *certified = uetd_certified_profile(results);
    uetd_html(page, "<header>\n<p class=over>Ultra Ethernet conformance report &middot; ");
    if (certified)
        uetd_html(page, "certification for %s", name_of_profile(certified));
    else
        uetd_html(page, "uetdrill %s", uetd_json_text(results, "command"));
    uetd_html(page, "\n<h1>%s</h1>\n", uetd_json_text(results, "dut"));
    if (!uetd_results_complete(results))
        uetd_html(page, "<p class=alarm>The run did not finish: these results are incomplete.\n");
    else if (!uetd_results_judged(results))
        uetd_html(page, "<p class=alarm>Nothing could be judged.\n");
    else if (uetd_results_lack_message(results))
        uetd_html(page, "<p class=alarm>" UETD_NO_MESSAGE_TEXT "\n", uetd_first_remedy(results));
    print_facts(page, results);
    uetd_html(page, "</header>\n");
}

static void print_profiles(FILE *page, const json_t *results)
{
    const json_t *entry;
    uetd_html(page, "<div class=tiles>\n");
    UETD_JSON_EACH (entry, json_object_get(results, "profiles")) {
        const json_t *counts = json_object_get(entry, "must_rules");
        char text[UETD_MESSAGE_TEXT];
        uetd_must_rules_text(counts, text, sizeof text);
        uetd_html(page, "<div class='tile %s%s'><h3>%s</h3>", uetd_json_text(entry, "verdict"),
                  entry == uetd_certified_profile(results) ? " asked" : "", name_of_profile(entry));
        uetd_html_badge(page, uetd_json_text(entry, "verdict"));
        uetd_html(page, "<p>%s%s</div>\n", counts ? "MUST rules: " : "",
                  counts ? text : "The device does not declare what this needs");
    }
    uetd_html(page, "</div>\n");
}

static void print_totals(FILE *page, const json_t *results)
{
    bool of_capture = uetd_json_is(results, "command", "check");
    uetd_html(page, "<p class=totals>%s", of_capture ? "Rules that arose:" : "Tests:");
    for (enum uetd_verdict verdict = 0; uetd_verdict_names[verdict]; verdict++) {
        uetd_html(page, " <span>%zu ", (size_t)uetd_results_count(results, verdict));
        uetd_html_badge(page, uetd_verdict_names[verdict]);
        uetd_html(page, "</span>");
    }
    if (of_capture)
        uetd_html(page, "\n<p>No UEC profile gets a verdict: a capture can show a breach, but not "
                        "that a device conforms.");
    const json_t *note;
    UETD_JSON_EACH (note, json_object_get(results, "notes"))
        uetd_html(page, "\n<p class=note>Note: %s", uetd_json_string(note));
}

static void print_ids(FILE *page, const json_t *ids, bool rules)
{
    size_t count = json_array_size(ids);
    size_t shown = UETD_MIN(count, (size_t)(rules ? RULES_SHOWN : TESTS_SHOWN));
    uetd_html(page, "<td>");
    for (size_t i = 0; i < shown; i++) {
        const char *id = uetd_json_string(json_array_get(ids, i));
        if (rules)
            uetd_html(page, "<a class=id href='#%s'>%s</a> ", id, id);
        else
            uetd_html(page, "<span class=id>%s</span> ", id);
    }
    if (count > shown)
        uetd_html(page, "and %zu more", count - shown);
}

static void print_obstacles(FILE *page, const json_t *entry, bool open)
{
    const json_t *obstacles = json_object_get(entry, "obstacles");
    const json_t *obstacle;
    if (!json_array_size(obstacles))
        return;
    uetd_html(page,
              "\n<details%s><summary>In the way of %s</summary>\n<table class=obstacles>"
              "<thead><tr><th>Cause<th>Rules<th>Tests<tbody>\n",
              open ? " open" : "", name_of_profile(entry));
    UETD_JSON_EACH (obstacle, obstacles) {
        char text[2 * UETD_MESSAGE_TEXT];
        uetd_obstacle_text(obstacle, text, sizeof text);
        uetd_html(page, "<tr><td>%s", text);
        print_ids(page, json_object_get(obstacle, "rules"), true);
        print_ids(page, json_object_get(obstacle, "tests"), false);
        uetd_html(page, "\n");
    }
    uetd_html(page, "</table></details>");
}

static void print_overrides(FILE *page, const json_t *results)
{
    bool strict = !uetd_json_is(results, "strict", "off");
    json_t *overrides = json_object_get(results, "overrides");
    const json_t *passes = json_object_get(results, "unexpected_passes");
    if (!strict && !json_object_size(overrides) && !json_array_size(passes) &&
        !uetd_json_count(results, "expected_failures")) {
        uetd_html(page, "\n<p id=overrides>No rule is overridden.");
        return;
    }
    uetd_html(page, "\n<h3>Overrides</h3>\n<ul id=overrides>\n");
    const char *rule;
    json_t *value;
    json_object_foreach (overrides, rule, value)
        uetd_html(page, "<li>The profile sets <a href='#%s'>%s</a> to <code>%s</code>.\n", rule,
                  rule, uetd_json_string(value));
    if (strict)
        uetd_html(page, "<li><code>--strict</code> makes %s a failure.\n",
                  uetd_json_is(results, "strict", "all") ? "every warning"
                                                         : "every warning of a MUST rule");
    UETD_JSON_EACH (value, json_object_get(results, "tests"))
        if (json_object_get(value, "expected_failure"))
            uetd_html(page, "<li><a href='#finding-%zu'>%s</a> is expected to fail: %s\n",
                      value_index, uetd_json_text(value, "id"),
                      uetd_json_text(value, "expected_failure"));
    UETD_JSON_EACH (value, passes)
        uetd_html(page, "<li>%s was expected to fail, and passed: %s\n",
                  uetd_json_text(value, "pattern"), uetd_json_text(value, "reason"));
    uetd_html(page, "</ul>");
}

static void print_verdict(FILE *page, const json_t *results)
{
    uetd_html(page, "<section id=verdict><h2>Verdict</h2>\n");
    if (json_object_get(results, "profiles"))
        print_profiles(page, results);
    print_totals(page, results);
    print_overrides(page, results);
    const json_t *entry;
    UETD_JSON_EACH (entry, json_object_get(results, "profiles"))
        print_obstacles(page, entry, entry == uetd_certified_profile(results));
    uetd_html(page, "\n</section>\n");
}

static void print_menu(FILE *page, const json_t *results)
{
    uetd_html(page, "<nav><a href=#verdict>Verdict</a>");
    if (uetd_html_count_cards(results))
        uetd_html(page, " <a href=#findings>Findings</a>");
    if (uetd_html_has_plots(results))
        uetd_html(page, " <a href=#plots>Congestion</a>");
    uetd_html(page, " <a href=#rules>Rules</a>");
    if (!uetd_json_is(results, "command", "check"))
        uetd_html(page, " <a href=#tests>Tests</a>");
    if (json_object_get(results, "device"))
        uetd_html(page, " <a href=#device>Device</a>");
    uetd_html(page, "</nav>\n");
}

static void print_device(FILE *page, const json_t *results)
{
    const json_t *device = json_object_get(results, "device");
    const json_t *item;
    if (!device)
        return;
    uetd_html(page, "<section id=device><h2>Device</h2>\n<dl class=rows>\n");
    print_fact(page, "Kind", device, "kind");
    print_fact(page, "Payload MTU", device, "payload_mtu");
    if (!uetd_json_is(device, "kind", "switch")) {
        uetd_html(page, "<div><dt>Features<dd>");
        UETD_JSON_EACH (item, json_object_get(device, "features"))
            uetd_html(page, "%s%s", item_index ? ", " : "", uetd_json_string(item));
        uetd_html(page, "</div>\n");
    }
    if (uetd_json_lists(json_object_get(results, "files"), UETD_INPUTS "profile.ini"))
        uetd_html(page, "<div><dt>Profile<dd><a href='%s'>%s</a></div>\n",
                  UETD_INPUTS "profile.ini", UETD_INPUTS "profile.ini");
    uetd_html(page, "</dl></section>\n");
}

bool uetd_html_report(FILE *page, const json_t *results, const char *folder)
{
    uetd_html_begin(page, uetd_json_text(results, "dut"));
    print_header(page, results);
    print_menu(page, results);
    print_verdict(page, results);
    uetd_html_findings(page, results, folder);
    uetd_html_plots(page, results);
    uetd_html_rules(page, results);
    if (!uetd_json_is(results, "command", "check"))
        uetd_html_tests(page, results);
    print_device(page, results);
    uetd_html_end(page);
    return !ferror(page);
}
