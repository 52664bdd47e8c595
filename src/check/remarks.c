#include "check/remarks.h"

#include "base/error.h"

#include <inttypes.h>

void uetd_remarks_uet(struct uetd_capture_remarks *remarks, const struct uetd_seen *seen)
{
    remarks->wrappers |= seen->inner.wrappers;
    if (seen->packet.snapped) {
        remarks->snapped++;
        remarks->snap_length = UETD_MAX(remarks->snap_length, seen->frame.bytes.captured);
    }
}

void uetd_remarks_other(struct uetd_capture_remarks *remarks, const struct uetd_seen *seen)
{
    remarks->others++;
    remarks->headless += seen->packet.status == UETD_CUT;
    if (seen->inner.kind == UETD_INNER_UNKNOWN) {
        remarks->unreadable++;
        remarks->unreadable_type = seen->frame.link_type;
    }
}

void uetd_remarks_write(const struct uetd_capture_remarks *remarks, struct uetd_ledger *ledger)
{
    const char *ports = remarks->places.busiest;
    for (enum uetd_wrapper wrapper = 0; wrapper < UETD_WRAPPER_COUNT; wrapper++)
        if (UETD_IN(wrapper, remarks->wrappers))
            uetd_ledger_note(ledger, "UET was found inside %s", uetd_wrapper_name(wrapper));
    if (remarks->snapped)
        uetd_ledger_note(ledger, "%" PRIu64 " packets were cut by a snap length of %zu bytes",
                         remarks->snapped, remarks->snap_length);
    if (remarks->others)
        uetd_ledger_note(ledger, "%" PRIu64 " frames of other traffic were passed over%s%s",
                         remarks->others, *ports ? "; the busiest: " : "", ports);
    if (remarks->headless)
        uetd_ledger_note(ledger, "%" PRIu64 " frames were cut by the snap length before any port",
                         remarks->headless);
    if (remarks->unreadable)
        uetd_ledger_note(ledger, "%" PRIu64 " frames have a link type that is not read, such as %u",
                         remarks->unreadable, remarks->unreadable_type);
}

bool uetd_remarks_show_unread(const struct uetd_capture_remarks *remarks)
{
    return remarks->headless || remarks->unreadable || *remarks->places.unopened;
}

void uetd_remarks_explain_no_uet(const struct uetd_capture_remarks *remarks, struct uetd_error *why)
{
    const struct uetd_passed_over *places = &remarks->places;
    const char *lead = *places->busiest ? "; the busiest ports: " : "";
    if (*places->unopened)
        lead = "; reading stopped at ";
    uetd_error_set(why, "no UET found in %" PRIu64 " frames%s%s", remarks->frames, lead,
                   *places->unopened ? places->unopened : places->busiest);
}
