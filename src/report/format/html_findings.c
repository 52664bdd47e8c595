/* A card for each test that failed, warned or was inconclusive, with its evidence. */
#include "report/format/html.h"

#include "report/store/files.h"

#include <openssl/evp.h>
#include <stdlib.h>

enum {
    FINDINGS_SHOWN = 5, /* per rule */
    CARDS_WITHOUT_INDEX = 3,
    EMBEDDED_CAPTURE = 1 << 20,
    EMBEDDED_IN_ALL = 8 << 20,
};

struct cards {
    FILE *page;
    const char *folder;
    size_t room; /* for further captures */
};

bool uetd_html_has_card(const json_t *test)
{
    enum uetd_verdict verdict = uetd_results_verdict(test);
    return verdict != UETD_VERDICT_PASS && verdict != UETD_VERDICT_SKIP;
}

size_t uetd_html_count_cards(const json_t *results)
{
    return uetd_results_count(results, UETD_VERDICT_FAIL) +
           uetd_results_count(results, UETD_VERDICT_WARN) +
           uetd_results_count(results, UETD_VERDICT_INCONCLUSIVE);
}

static void print_seen(FILE *page, const json_t *test, const json_t *shown)
{
    static const char *const severities[] = {"fail", "warn"};
    size_t printed = 0;
    const json_t *finding;
    uetd_html(page, "<div><dt>Seen<dd><ul>\n");
    for (size_t i = 0; i < UETD_COUNT(severities); i++) {
        UETD_JSON_EACH (finding, json_object_get(test, "findings")) {
            if (printed == FINDINGS_SHOWN || !uetd_json_is(finding, "severity", severities[i]) ||
                !uetd_json_is(finding, "rule", uetd_json_text(shown, "rule")))
                continue;
            uetd_html(page, "<li>");
            if (uetd_json_count(finding, "frame"))
                uetd_html(page, "<b>Frame %zu:</b> ", (size_t)uetd_json_count(finding, "frame"));
            uetd_html(page, "%s\n", uetd_json_text(finding, "message"));
            printed++;
        }
    }
    size_t breaches = uetd_json_count(shown, "breaches");
    if (breaches > printed)
        uetd_html(page, "<li>and %zu more\n", breaches - printed);
    uetd_html(page, "</ul></div>\n");
}

static void print_breaches(FILE *page, const json_t *test, enum uetd_verdict verdict)
{
    const json_t *shown;
    UETD_JSON_EACH (shown, json_object_get(test, "coverage")) {
        if (uetd_results_verdict(shown) != verdict)
            continue;
        struct uetd_rule rule = uetd_results_rule(shown);
        uetd_html(page,
                  "<div><dt>Expected<dd><a class=id href='#%s'>%s</a> <span class=dim>(%s, grade "
                  "%s)</span> %s</div>\n",
                  rule.id, rule.id, uetd_level_name(rule.level), uetd_grade_name(rule.grade),
                  rule.text);
        print_seen(page, test, shown);
    }
}

/* The gravest finding on a frame, or NULL. */
static const json_t *finding_on(const json_t *test, uint64_t frame)
{
    const json_t *found = NULL;
    const json_t *finding;
    UETD_JSON_EACH (finding, json_object_get(test, "findings"))
        if (uetd_json_count(finding, "frame") == frame &&
            (!found || (uetd_json_is(found, "severity", "warn") &&
                        uetd_json_is(finding, "severity", "fail"))))
            found = finding;
    return found;
}

static void print_mark(FILE *page, const json_t *finding)
{
    uetd_html(page, "<td class=mark>");
    if (finding)
        uetd_html(page, "&#9664; %s", uetd_json_text(finding, "rule"));
    uetd_html(page, "\n");
}

/* The two ends of a ladder, as "from" names them. */
struct lanes {
    const char *left, *right;
};

static struct lanes lanes_of(const json_t *test)
{
    const json_t *ladder = json_object_get(test, "ladder");
    const json_t *rung;
    UETD_JSON_EACH (rung, ladder)
        if (finding_on(test, uetd_json_count(rung, "frame")))
            break;
    rung = rung ? rung : json_array_get(ladder, 0);
    if (!json_object_get(rung, "to"))
        return (struct lanes){"tester", "dut"};
    const char *from = uetd_json_text(rung, "from");
    const char *to = uetd_json_text(rung, "to");
    return strcmp(from, to) <= 0 ? (struct lanes){from, to} : (struct lanes){to, from};
}

static const char *direction_of(const json_t *rung, struct lanes lanes)
{
    bool addressed = json_object_get(rung, "to") != NULL;
    if (uetd_json_is(rung, "from", lanes.left) &&
        (!addressed || uetd_json_is(rung, "to", lanes.right)))
        return "right";
    if (uetd_json_is(rung, "from", lanes.right) &&
        (!addressed || uetd_json_is(rung, "to", lanes.left)))
        return "left";
    return "aside";
}

static void print_rung(FILE *page, const json_t *test, const json_t *rung, struct lanes lanes)
{
    size_t frame = uetd_json_count(rung, "frame");
    size_t port = uetd_json_count(rung, "port");
    const json_t *finding = finding_on(test, frame);
    const char *direction = direction_of(rung, lanes);
    fputs("<tr", page);
    if (finding)
        uetd_html(page, " class='marked %s'", uetd_json_text(finding, "severity"));
    fprintf(page, "><td>%zu<td>%.3f<td class=%s><div>", frame,
            (double)uetd_json_count(rung, "time_ns") / (double)UETD_US, direction);
    if (strcmp(direction, "aside") == 0)
        uetd_html(page, "%s &rarr; %s: ", uetd_json_text(rung, "from"), uetd_json_text(rung, "to"));
    if (port)
        uetd_html(page, "port %zu: ", port);
    uetd_html(page, "%s</div>", uetd_json_text(rung, "summary"));
    print_mark(page, finding);
}

static void print_ladder(FILE *page, const json_t *test)
{
    const json_t *ladder = json_object_get(test, "ladder");
    if (!json_array_size(ladder))
        return;
    struct lanes lanes = lanes_of(test);
    bool live = strcmp(lanes.right, "dut") == 0;
    uetd_html(page,
              "<table class=ladder><thead><tr><th>Frame<th>&micro;s<th><span>%s</span> "
              "<span>%s</span><th><tbody>\n",
              live ? "Tester" : lanes.left, live ? "DUT" : lanes.right);
    uint64_t next = 1;
    const json_t *rung;
    UETD_JSON_EACH (rung, ladder) {
        if (uetd_json_count(rung, "frame") != next)
            uetd_html(page, "<tr><td><td><td class=gap>&vellip;<td>\n");
        print_rung(page, test, rung, lanes);
        next = uetd_json_count(rung, "frame") + 1;
    }
    const json_t *frameless = finding_on(test, 0);
    if (frameless) {
        uetd_html(page, "<tr class='marked %s'><td><td><td class=gap>no single frame shows it",
                  uetd_json_text(frameless, "severity"));
        print_mark(page, frameless);
    }
    uetd_html(page, "</table>\n");
}

/* So that the page is of use when it is passed on alone. False if the file is not taken in. */
static bool embed(struct cards *cards, const char *name)
{
    char path[PATH_MAX];
    struct uetd_error ignored;
    size_t length;
    char *bytes =
        cards->folder && uetd_file_join(cards->folder, name, path, &ignored)
            ? uetd_file_read(path, UETD_MIN(cards->room, EMBEDDED_CAPTURE), &length, &ignored)
            : NULL;
    unsigned char *text = bytes ? malloc(EVP_ENCODE_LENGTH(length)) : NULL;
    bool embedded = text != NULL;
    if (embedded) {
        const char *slash = strrchr(name, '/');
        EVP_EncodeBlock(text, (const unsigned char *)bytes, (int)length);
        uetd_html(cards->page, "<a download='%s'", slash ? slash + 1 : name);
        fprintf(cards->page, " href='data:application/x-pcapng;base64,%s'>", text);
        cards->room -= length;
    }
    free(bytes);
    free(text);
    return embedded;
}

static void print_capture(struct cards *cards, const char *name)
{
    if (!*name)
        return;
    uetd_html(cards->page, "<dl class=rows><div><dt>Capture<dd>");
    if (!embed(cards, name))
        uetd_html(cards->page, "<a href='./%s'>", name);
    uetd_html(cards->page, "%s</a></div></dl>\n", name);
}

static void print_row(FILE *page, const char *label, const char *text)
{
    if (*text)
        uetd_html(page, "<div><dt>%s<dd>%s</div>\n", label, text);
}

static void print_card(struct cards *cards, const json_t *test, size_t index)
{
    FILE *page = cards->page;
    const json_t *note;
    uetd_html(page, "<article id=finding-%zu class=%s><h3>", index,
              uetd_verdict_names[uetd_results_verdict(test)]);
    uetd_html_badge(page, uetd_json_text(test, "verdict"));
    uetd_html(page, " %s <span class=dim>%s</span></h3>\n<dl class=rows>\n",
              uetd_json_text(test, "id"), uetd_json_text(test, "title"));
    print_breaches(page, test, UETD_VERDICT_FAIL);
    print_breaches(page, test, UETD_VERDICT_WARN);
    print_row(page, "Reason", uetd_json_text(test, "reason"));
    print_row(page, "Known", uetd_json_text(test, "expected_failure"));
    UETD_JSON_EACH (note, json_object_get(test, "notes"))
        print_row(page, "Note", uetd_json_string(note));
    uetd_html(page, "</dl>\n");
    print_ladder(page, test);
    print_capture(cards, uetd_json_text(test, "capture"));
    if (*uetd_json_text(test, "again"))
        uetd_html(page,
                  "<dl class=rows><div><dt>Repeat<dd><code class=again>%s</code></div></dl>\n",
                  uetd_json_text(test, "again"));
    uetd_html_listing(page, "Script", uetd_json_text(test, "script"));
    uetd_html_listing(page, "Output of the profile's commands", uetd_json_text(test, "output"));
    uetd_html(page, "</article>\n");
}

/* One fault often shows in many tests. Those that were written for its rule show it best. */
static bool breaks_own_rule(const json_t *test)
{
    const json_t *finding;
    UETD_JSON_EACH (finding, json_object_get(test, "findings"))
        if (uetd_json_lists(json_object_get(test, "rules"), uetd_json_text(finding, "rule")))
            return true;
    return false;
}

static void print_cards(struct cards *cards, const json_t *results, enum uetd_verdict verdict,
                        bool own)
{
    const json_t *test;
    UETD_JSON_EACH (test, json_object_get(results, "tests"))
        if (uetd_results_verdict(test) == verdict && breaks_own_rule(test) == own)
            print_card(cards, test, test_index);
}

void uetd_html_findings(FILE *page, const json_t *results, const char *folder)
{
    static const enum uetd_verdict order[] = {UETD_VERDICT_FAIL, UETD_VERDICT_INCONCLUSIVE,
                                              UETD_VERDICT_WARN};
    struct cards cards = {page, folder, EMBEDDED_IN_ALL};
    if (!uetd_html_count_cards(results))
        return;
    uetd_html(page, "<section id=findings><h2>Findings</h2>\n");
    if (uetd_html_count_cards(results) > CARDS_WITHOUT_INDEX)
        uetd_html_broken_rules(page, results);
    for (size_t i = 0; i < UETD_COUNT(order); i++) {
        print_cards(&cards, results, order[i], true);
        print_cards(&cards, results, order[i], false);
    }
    uetd_html(page, "</section>\n");
}
