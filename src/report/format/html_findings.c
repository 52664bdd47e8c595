/* A card for each test that failed, warned or was inconclusive, with its evidence. */
#include "report/format/html.h"

#include "report/causes/causes.h"
#include "report/store/files.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPEN_CARDS = 12, /* up to this many, all are unfolded */
    EMBEDDED_CAPTURE = 1 << 20,
    EMBEDDED_IN_ALL = 8 << 20,
};

struct cards {
    FILE *page;
    const struct uetd_results *results;
    const char *folder;
    size_t room; /* for further captures */
};

bool uetd_html_has_card(const struct uetd_test_record *test)
{
    return test->verdict != UETD_VERDICT_PASS && test->verdict != UETD_VERDICT_SKIP;
}

void uetd_html_test_link(FILE *page, const struct uetd_results *results,
                         const struct uetd_test_record *test)
{
    if (uetd_html_has_card(test))
        uetd_html(page, "<a href=#finding-%zu>%s</a>", (size_t)(test - results->tests.items),
                  test->id);
    else
        uetd_html(page, "%s", test->id);
}

size_t uetd_html_count_cards(const struct uetd_results *results)
{
    size_t count = 0;
    UETD_EACH (test, results->tests)
        count += uetd_html_has_card(test);
    return count;
}

static void print_breach(FILE *page, const struct uetd_test_record *test,
                         const struct uetd_rule_record *shown)
{
    char part[UETD_MESSAGE_TEXT];
    const struct uetd_finding_record *findings[UETD_FINDINGS_SHOWN];
    size_t count = uetd_findings_shown(test, shown->rule, findings);
    uetd_rule_weight_text(shown, part, sizeof part);
    uetd_html(page,
              "<div><dt>Expected<dd><a class=id href='#%s'>%s</a> <span class=dim>(%s)</span> "
              "%s</div>\n<div><dt>Seen<dd><ul>\n",
              shown->rule, shown->rule, part, uetd_rule_record_rule(shown).text);
    for (size_t i = 0; i < count; i++) {
        uetd_finding_place_text(findings[i], part, sizeof part);
        uetd_html(page, "<li>");
        if (*part)
            uetd_html(page, "<b class=place>%s:</b> ", part);
        uetd_html(page, "%s\n", findings[i]->message);
    }
    if (shown->breaches > count)
        uetd_html(page, "<li>and %zu more\n", (size_t)(shown->breaches - count));
    uetd_html(page, "</ul></div>\n");
}

static void print_breaches(FILE *page, const struct uetd_test_record *test,
                           enum uetd_verdict verdict)
{
    UETD_EACH (shown, test->coverage)
        if (shown->verdict == verdict)
            print_breach(page, test, shown);
}

/* The gravest finding on a frame, or else between it and the next. NULL if there is none. */
static const struct uetd_finding_record *finding_at(const struct uetd_test_record *test,
                                                    uint64_t frame, bool after)
{
    const struct uetd_finding_record *found = NULL;
    UETD_EACH (finding, test->findings) {
        if ((after ? finding->after_frame : finding->frame) != frame)
            continue;
        if (finding->severity == UETD_VERDICT_FAIL)
            return finding;
        if (!found)
            found = finding;
    }
    return found;
}

static void begin_rung(FILE *page, const struct uetd_finding_record *finding)
{
    if (finding)
        uetd_html(page, "<tr class='marked %s'>", uetd_verdict_names[finding->severity]);
    else
        uetd_html(page, "<tr>");
}

static void end_rung(FILE *page, const struct uetd_finding_record *finding)
{
    uetd_html(page, "<td class=mark>");
    if (finding)
        uetd_html(page, "&#9664; %s", finding->rule);
    uetd_html(page, "\n");
}

/* The two ends of a ladder, as its rungs name them. */
struct lanes {
    const char *left, *right;
};

static struct lanes lanes_of(const struct uetd_test_record *test)
{
    const struct uetd_rung *chosen = test->ladder.items;
    UETD_EACH (rung, test->ladder) {
        if (finding_at(test, rung->frame, false)) {
            chosen = rung;
            break;
        }
    }
    if (!chosen->to)
        return (struct lanes){"tester", "dut"};
    if (strcmp(chosen->from, chosen->to) <= 0)
        return (struct lanes){chosen->from, chosen->to};
    return (struct lanes){chosen->to, chosen->from};
}

static bool goes(const struct uetd_rung *rung, const char *from, const char *to)
{
    return strcmp(rung->from, from) == 0 && (!rung->to || strcmp(rung->to, to) == 0);
}

static void print_rung(FILE *page, const struct uetd_test_record *test,
                       const struct uetd_rung *rung, struct lanes lanes)
{
    const struct uetd_finding_record *finding = finding_at(test, rung->frame, false);
    begin_rung(page, finding);
    fprintf(page, "<td>%zu<td>%.3f", (size_t)rung->frame, (double)rung->time_ns / (double)UETD_US);
    if (goes(rung, lanes.left, lanes.right))
        uetd_html(page, "<td class=right><div>");
    else if (goes(rung, lanes.right, lanes.left))
        uetd_html(page, "<td class=left><div>");
    else
        uetd_html(page, "<td class=aside><div>%s &rarr; %s: ", rung->from, rung->to);
    if (rung->port)
        uetd_html(page, "port %zu: ", (size_t)rung->port);
    uetd_html(page, "%s</div>", rung->summary);
    end_rung(page, finding);
    finding = finding_at(test, rung->frame, true);
    if (!finding)
        return;
    begin_rung(page, finding);
    uetd_html(page, "<td><td><td class=gap>no single frame shows it");
    end_rung(page, finding);
}

/* `other` names the end that faces the DUT in a live test. */
static void print_ladder(FILE *page, const struct uetd_test_record *test, const char *other)
{
    if (!test->ladder.count)
        return;
    struct lanes lanes = lanes_of(test);
    bool live = strcmp(lanes.right, "dut") == 0;
    uetd_html(page,
              "<table class=ladder><thead><tr><th>Frame<th>&micro;s<th><span>%s</span> "
              "<span>%s</span><th><tbody>\n",
              live ? other : lanes.left, live ? "DUT" : lanes.right);
    uint64_t next = 1;
    UETD_EACH (rung, test->ladder) {
        if (rung->frame != next)
            uetd_html(page, "<tr><td><td><td class=gap>&vellip;<td>\n");
        print_rung(page, test, rung, lanes);
        next = rung->frame + 1;
    }
    uetd_html(page, "</table>\n");
}

/* So that the page is of use when it is passed on alone. False if the file is not taken in. */
static bool embed(struct cards *cards, const char *name)
{
    struct uetd_error ignored;
    size_t length;
    if (!cards->folder)
        return false;
    char *bytes = uetd_file_read(uetd_path_in(cards->folder, name).text,
                                 UETD_MIN(cards->room, EMBEDDED_CAPTURE), &length, &ignored);
    unsigned char *text = bytes ? malloc(EVP_ENCODE_LENGTH(length)) : NULL;
    bool embedded = text != NULL;
    if (embedded) {
        EVP_EncodeBlock(text, (const unsigned char *)bytes, (int)length);
        uetd_html(cards->page, "<a download='%s'", basename(name));
        fprintf(cards->page, " href='data:application/x-pcapng;base64,%s'>", text);
        cards->room -= length;
    }
    free(bytes);
    free(text);
    return embedded;
}

static void print_capture(struct cards *cards, const char *name)
{
    if (!name)
        return;
    uetd_html(cards->page, "<div><dt>Capture<dd>");
    if (!embed(cards, name))
        uetd_html(cards->page, "<a href='./%s'>", name);
    uetd_html(cards->page, "%s</a></div>\n", name);
}

static void print_card(struct cards *cards, const struct uetd_test_record *test, bool open)
{
    FILE *page = cards->page;
    const char *verdict = uetd_verdict_names[test->verdict];
    uetd_html(page, "<details id=finding-%zu class='card %s'%s><summary><h3>",
              (size_t)(test - cards->results->tests.items), verdict, open ? " open" : "");
    uetd_html_badge(page, verdict);
    uetd_html(page, " %s <span class=dim>%s</span></h3></summary>\n<dl class=rows>\n", test->id,
              test->title);
    print_breaches(page, test, UETD_VERDICT_FAIL);
    print_breaches(page, test, UETD_VERDICT_WARN);
    uetd_html_row(page, "Reason", test->reason);
    uetd_html_row(page, "Known", test->expected_failure);
    UETD_EACH (note, test->remarks.notes)
        uetd_html_row(page, "Note", *note);
    if (test->again)
        uetd_html(page, "<div><dt>Repeat<dd><code class=again>%s</code></div>\n", test->again);
    print_capture(cards, test->capture);
    uetd_html(page, "</dl>\n");
    print_ladder(page, test, strcmp(cards->results->command, "inline") == 0 ? "Peer" : "Tester");
    uetd_html_listing(page, "A script of this one case", test->reproducer);
    uetd_html_listing(page, "Script", test->script);
    uetd_html_listing(page, "Output of the profile's commands", test->output);
    uetd_html(page, "</details>\n");
}

/* One defect often shows in many tests, and the test that its cause names shows it best. */
static bool is_evidence(const struct uetd_results *results, const struct uetd_test_record *test)
{
    UETD_EACH (cause, results->causes)
        if (strcmp(uetd_cause_example(cause), test->id) == 0)
            return true;
    return false;
}

void uetd_html_findings(FILE *page, const struct uetd_results *results, const char *folder)
{
    static const enum uetd_verdict order[] = {UETD_VERDICT_FAIL, UETD_VERDICT_INCONCLUSIVE,
                                              UETD_VERDICT_WARN};
    struct cards cards = {page, results, folder, EMBEDDED_IN_ALL};
    size_t count = uetd_html_count_cards(results);
    size_t opened = 0;
    if (!count)
        return;
    uetd_html(page, "<section id=findings><h2>Findings</h2>\n");
    if (count > OPEN_CARDS)
        uetd_html(
            page,
            "<p class=dim>%zu tests have findings. The example of each cause comes first. A print "
            "has only the title of one that is folded. <button id=unfold>Unfold all</button></p>\n",
            count);
    UETD_EACH (test, results->tests) {
        if (uetd_html_has_card(test) && is_evidence(results, test)) {
            print_card(&cards, test, opened < OPEN_CARDS);
            opened++;
        }
    }
    for (size_t i = 0; i < UETD_COUNT(order); i++)
        UETD_EACH (test, results->tests)
            if (test->verdict == order[i] && !is_evidence(results, test))
                print_card(&cards, test, count <= OPEN_CARDS);
    uetd_html(page, "</section>\n");
}
