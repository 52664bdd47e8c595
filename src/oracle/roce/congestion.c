/* How CE marks draw CNPs, and CNPs slow the sender. DCQCN is vendor-tuned, so it is only measured.
 */
#include "oracle/roce/state.h"

#include "base/text.h"

#include <math.h>

/* Bytes per nanosecond over the last packets; 0 if there are too few. */
static double rate_of(const struct pace *pace)
{
    size_t oldest = pace->packets % RATE_PACKETS, newest = (pace->packets - 1) % RATE_PACKETS;
    if (pace->packets < RATE_PACKETS || pace->times[newest] <= pace->times[oldest])
        return 0;
    return (double)(pace->totals[newest] - pace->totals[oldest]) /
           (double)(pace->times[newest] - pace->times[oldest]);
}

void uetd_roce_data(struct uetd_roce_oracle *oracle, struct stream *stream)
{
    struct pace *pace = &stream->pace;
    if (oracle->roce.ip.ecn == UETD_ECN_CE) {
        oracle->figures.marks++;
        if (!pace->mark.frame)
            pace->mark = happening(oracle, 0);
    }
    if (!oracle->roce.payload_size)
        return;
    pace->bytes += oracle->roce.datagram_size;
    pace->times[pace->packets % RATE_PACKETS] = oracle->time;
    pace->totals[pace->packets++ % RATE_PACKETS] = pace->bytes;
    if (pace->rate_at_cnp > 0 && pace->packets == pace->packets_at_cnp + RATE_PACKETS) {
        double rate = rate_of(pace);
        oracle->figures.cut_sum += rate / pace->rate_at_cnp;
        oracle->figures.cuts += rate > 0;
        pace->rate_at_cnp = 0;
    }
}

/* The stream whose sender a CNP is meant for, or NULL if several could be. */
static struct stream *congested(const struct stream *stream)
{
    struct stream *only = stream->path->reverse->streams;
    if (stream->partner)
        return stream->partner;
    return only && !only->sibling && !only->partner ? only : NULL;
}

/* ROCE-031: the mistake is to copy the marked packet's DestQP, which is the receiver's own. */
static void check_named_qp(struct uetd_roce_oracle *oracle, const struct stream *stream)
{
    if (stream->partner) {
        uetd_ledger_occasion(oracle->ledger, RULE_ROCE_031);
        return;
    }
    const struct stream *data = stream->path->reverse->streams;
    if (data && !data->sibling && data->partner && data->qp == stream->qp &&
        UETD_BREAKS(oracle, RULE_ROCE_031, false))
        UETD_REPORT(oracle, RULE_ROCE_031, "the CNP names the data's receiver; its sender is QP %u",
                    data->partner->qp);
}

void uetd_roce_cnp(struct uetd_roce_oracle *oracle, struct stream *stream)
{
    struct figures *figures = &oracle->figures;
    figures->cnps++;
    if (stream->pace.cnp.frame)
        figures->least_cnp_interval =
            UETD_MIN(figures->least_cnp_interval, since(oracle, stream->pace.cnp));
    stream->pace.cnp = happening(oracle, 0);
    check_named_qp(oracle, stream);

    struct stream *data = congested(stream);
    if (!data)
        return;
    struct pace *pace = &data->pace;
    if (pace->mark.frame) {
        figures->delay_sum += (double)since(oracle, pace->mark);
        figures->delays++;
        pace->mark.frame = 0;
    }
    if (pace->rate_at_cnp <= 0) {
        pace->rate_at_cnp = rate_of(pace);
        pace->packets_at_cnp = pace->packets;
    }
}

static void add_figure(struct uetd_ledger *ledger, struct uetd_note *note, const char *name,
                       const char *words, double value)
{
    uetd_ledger_measure(ledger, name, value);
    uetd_text_append(note->text, sizeof note->text, "%s%s %.10g", *note->text ? ", " : "", words,
                     round(value * 100) / 100);
}

void uetd_roce_measure_congestion(const struct uetd_roce_oracle *oracle)
{
    const struct figures *figures = &oracle->figures;
    struct uetd_ledger *ledger = oracle->ledger;
    struct uetd_note note = {""};
    add_figure(ledger, &note, "roce.ce_marks", "CE marks", (double)figures->marks);
    add_figure(ledger, &note, "roce.cnps", "CNPs", (double)figures->cnps);
    if (figures->delays)
        add_figure(ledger, &note, "roce.mark_to_cnp_us", "us from mark to CNP",
                   figures->delay_sum / (double)figures->delays / UETD_US);
    if (figures->least_cnp_interval != UETD_NEVER)
        add_figure(ledger, &note, "roce.least_cnp_interval_us", "least us between CNPs",
                   (double)figures->least_cnp_interval / UETD_US);
    if (figures->cuts)
        add_figure(ledger, &note, "roce.rate_after_cnp", "share of the rate left after one",
                   figures->cut_sum / (double)figures->cuts);
    if (figures->marks || figures->cnps)
        uetd_ledger_note(ledger, "DCQCN, measured but not judged: %s", note.text);
}
