/*
 * Feeds the report what its arguments describe, so that tests can reach every kind of result.
 *
 *     reporter [OPTIONS] ITEM...
 *
 * test=ID starts a test; pass=, skip=, inconclusive= and fail=REASON end it. Before that come
 * covers=RULE, held=RULE, lacks=RULE, failure=RULE, warning=RULE, says=MESSAGE and note=TEXT.
 * rules= ends a capture instead. off=, lower= and raise=RULE override; abandon= and die= stop.
 */
#include "base/error.h"
#include "base/text.h"
#include "profile/profile.h"
#include "report/report.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct feed {
    struct uetd_report_config config;
    struct uetd_profile *profile;
    struct uetd_report *report;
    struct uetd_ledger *ledger;
    struct uetd_recording recording;
    struct uetd_result result;
    enum uetd_rule_id covers[8];
    const char *message;
    bool complete;
};

static const char *const outcomes[] = {"pass", "fail", "warn", "skip", "inconclusive", NULL};
static const char *const overrides[] = {"", "raise", "lower", "off", NULL};
static const char *const formats[] = {"text", "tap", "json", "junit", NULL};
static const char *const strictness[] = {"off", "all", "must", NULL};

static bool is(const char *word, const char *name)
{
    return strcmp(word, name) == 0;
}

static bool take_option(struct feed *feed, const char *word, const char *value,
                        struct uetd_error *error)
{
    unsigned index = 0;
    bool known = true;
    if (is(word, "--out")) {
        feed->config.out = value;
    } else if (is(word, "--expect")) {
        feed->config.expect = value;
    } else if (is(word, "--seed")) {
        feed->config.seed = strtoull(value, NULL, 0);
    } else if (is(word, "--format")) {
        known = uetd_text_choose(value, formats, &index, error);
        feed->config.format = (enum uetd_format)index;
    } else {
        known = uetd_text_choose(value, strictness, &index, error);
        feed->config.strict = (enum uetd_strict)index;
    }
    return known;
}

static bool take_rule(struct feed *feed, const char *word, const char *id, struct uetd_error *error)
{
    enum uetd_rule_id rule;
    unsigned override;
    if (!uetd_rule_find(id, &rule, error))
        return false;
    if (is(word, "covers")) {
        feed->covers[feed->result.rule_count++] = rule;
    } else if (is(word, "held")) {
        uetd_ledger_occasion(feed->ledger, rule);
    } else if (is(word, "lacks")) {
        uetd_ledger_skip(feed->ledger, rule, "the snap length is short");
    } else if (is(word, "failure") || is(word, "warning")) {
        uetd_ledger_occasion(feed->ledger, rule);
        uetd_ledger_add_finding(feed->ledger, rule,
                                is(word, "failure") ? UETD_SEVERITY_FAIL : UETD_SEVERITY_WARN, 2,
                                "%s", feed->message);
    } else if (uetd_text_choose(word, overrides, &override, error)) {
        feed->profile->overrides[rule] = (uint8_t) override;
    } else {
        return false;
    }
    return true;
}

static bool end_test(struct feed *feed, bool as_rules, struct uetd_error *error)
{
    if (!feed->report)
        feed->report = uetd_report_open(&feed->config, error);
    bool added =
        feed->report && (as_rules ? uetd_report_add_rules(feed->report, feed->ledger, error)
                                  : uetd_report_add(feed->report, &feed->result, error));
    uetd_ledger_reset(feed->ledger);
    return added;
}

static bool take(struct feed *feed, char *item, struct uetd_error *error)
{
    const char *word = strsep(&item, "=");
    unsigned outcome;
    if (!item)
        return UETD_FAIL(error, "%s lacks '='", word);
    if (*word == '-')
        return take_option(feed, word, item, error);
    if (is(word, "rules"))
        return end_test(feed, true, error);
    if (uetd_text_choose(word, outcomes, &outcome, error)) {
        feed->result.outcome = (enum uetd_verdict)outcome;
        feed->result.reason = *item ? item : NULL;
        return end_test(feed, false, error);
    }
    if (is(word, "test"))
        feed->result = (struct uetd_result){.id = item,
                                            .rules = feed->covers,
                                            .ledger = feed->ledger,
                                            .again = "uetdrill run --seed 41",
                                            .recording = &feed->recording};
    else if (is(word, "says"))
        feed->message = item;
    else if (is(word, "note"))
        uetd_ledger_note(feed->ledger, "%s", item);
    else if (is(word, "abandon"))
        feed->complete = false;
    else if (is(word, "die"))
        raise(SIGKILL);
    else
        return take_rule(feed, word, item, error);
    return true;
}

static bool record_exchange(struct uetd_recording *recording, const struct uetd_device *device)
{
    const struct uetd_station station = {1, {0, 1}};
    struct uetd_packet packet;
    uint8_t frame[UETD_MAX_FRAME];
    uetd_device_envelope(device, &station, &station, &packet);
    for (unsigned i = 0; i < 2; i++) {
        packet.pds.type = i ? UETD_PDS_ACK : UETD_PDS_RUD_REQ;
        size_t length = uetd_encode(&packet, frame, sizeof frame);
        if (!uetd_recording_add(recording, i * UETD_US, 0, i == 1, frame, length))
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    static struct feed feed = {.message = "it is wrong", .complete = true};
    struct uetd_error error = {""};
    feed.profile = uetd_profile_load(NULL, &error);
    feed.config =
        (struct uetd_report_config){.command = "run", .dut = "model", .declared = feed.profile};
    feed.ledger = uetd_ledger_new();
    bool fed =
        feed.profile && feed.ledger && record_exchange(&feed.recording, &feed.profile->device);
    for (int i = 1; fed && i < argc; i++)
        fed = take(&feed, argv[i], &error);
    enum uetd_exit status = UETD_EXIT_ERROR;
    if (feed.report)
        status = uetd_report_close(feed.report, fed && feed.complete, &error);
    if (!fed || status == UETD_EXIT_ERROR)
        fprintf(stderr, "%s\n", error.text);
    uetd_recording_free(&feed.recording);
    uetd_ledger_free(feed.ledger);
    uetd_profile_free(feed.profile);
    return fed ? (int)status : UETD_EXIT_ERROR;
}
