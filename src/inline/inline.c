#include "inline/inline.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

uetd_time uetd_inline_bearable_delay(const struct uetd_profile *profile)
{
    uetd_time rto = profile->device.rto;
    return (rto ? UETD_MIN(rto, profile->waits.timeout) : profile->waits.timeout) / 2;
}

bool uetd_inline_open(struct uetd_inline *in_line, struct uetd_session *session,
                      struct uetd_error *error)
{
    session->in_line = in_line;
    in_line->figures = uetd_figures_new(NULL);
    if (!in_line->figures)
        return UETD_FAIL_MEMORY(error);
    if (session->profile->attachment == UETD_ATTACH_MODEL &&
        (!in_line->peer || in_line->peer->attachment == UETD_ATTACH_MODEL))
        return true;
    if (!in_line->peer)
        return UETD_FAIL(error, "give the other device's profile too, with --peer FILE.ini");
    if (!session->profile->path)
        return UETD_FAIL(error, "give the other device's profile too, with --dut FILE.ini");
    struct uetd_medium_config config = {.profiles = {session->profile, in_line->peer}};
    in_line->pair = uetd_pair_open(&config, in_line->patience, error);
    if (!in_line->pair)
        return false;
    in_line->pair->interrupted = in_line->interrupted;
    in_line->drops = uetd_line_drops(in_line->pair->line);
    uetd_line_measure(in_line->pair->line, in_line->figures);
    return true;
}

void uetd_inline_stop(struct uetd_inline *in_line)
{
    uetd_pair_close(in_line->pair);
    in_line->pair = NULL;
}

void uetd_inline_close(struct uetd_inline *in_line)
{
    uetd_inline_stop(in_line);
    free(in_line->figures);
}

void uetd_inline_tally(struct uetd_inline *in_line, const struct uetd_ledger *ledger)
{
    UETD_EACH (finding, ledger->findings) {
        bool is_peers = uetd_text_starts(finding->message, uetd_side_word(UETD_SIDE_PEER));
        if (finding->rule < UETD_RULE_COUNT)
            in_line->broken[is_peers ? UETD_SIDE_PEER : UETD_SIDE_DUT][finding->rule] = true;
    }
}

static void sum_up_device(const struct uetd_inline *in_line, enum uetd_line_side side,
                          const struct uetd_profile *profile, struct uetd_ledger *ledger)
{
    char rules[UETD_MESSAGE_TEXT] = "";
    char name[UETD_SIDE_TEXT];
    for (size_t rule = 0; rule < UETD_RULE_COUNT; rule++)
        if (in_line->broken[side][rule])
            uetd_text_append(rules, sizeof rules, " %s", uetd_rules[rule].id);
    uetd_ledger_note(ledger, "%s: %s%s", uetd_side_name(side, profile, name),
                     *rules ? "findings under" : "no finding", rules);
}

void uetd_inline_sum_up(const struct uetd_inline *in_line, const struct uetd_profile *dut,
                        struct uetd_ledger *ledger)
{
    const struct uetd_figures *figures = in_line->figures;
    uetd_figures_record(figures, ledger);
    if (!uetd_figures_counted(figures, UETD_BRIDGE_PACKETS))
        return;
    sum_up_device(in_line, UETD_SIDE_DUT, dut, ledger);
    sum_up_device(in_line, UETD_SIDE_PEER, in_line->peer ? in_line->peer : dut, ledger);
    if (dut->attachment == UETD_ATTACH_MODEL)
        return;
    char median[UETD_TIME_TEXT];
    char tail[UETD_TIME_TEXT];
    uetd_ledger_note(ledger,
                     "bridge: %" PRIu64 " packets, %" PRIu64 " tampered with, %" PRIu64
                     " lost; it added %s (median) and %s (99th percentile)",
                     uetd_figures_counted(figures, UETD_BRIDGE_PACKETS),
                     uetd_figures_counted(figures, UETD_BRIDGE_TAMPERED),
                     uetd_figures_counted(figures, UETD_BRIDGE_LOST),
                     uetd_figures_format_delay(figures, UETD_DELAY_MEDIAN, median),
                     uetd_figures_format_delay(figures, UETD_DELAY_TAIL, tail));
}
