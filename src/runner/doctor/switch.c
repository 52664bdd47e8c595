/* Whether the tester reaches every port of a switch, and can congest one. */
#include "runner/doctor/doctor.h"

static const char reach[] = "bench switch\ntitle reach\nburst b paced\n";
static const char congest[] =
    "bench switch\ntitle congest\nneeds queue\nblock\nburst b bytes=overload\ndrain\n"
    "assume b.overflowed \"port 1 did not overflow; slow it down, give switch.block and "
    "switch.release, or correct switch.queue_limit\"\n";

static bool passes(struct uetd_doctor *doctor, const char *script, const char *success)
{
    struct uetd_outcome outcome;
    if (!uetd_doctor_try(doctor, script, &outcome))
        return false;
    enum uetd_verdict verdict = outcome.verdict;
    if (verdict == UETD_VERDICT_PASS)
        uetd_doctor_ok(doctor, "%s", success);
    else if (verdict == UETD_VERDICT_SKIP)
        uetd_doctor_advise(doctor, "%s", outcome.reason.text);
    else
        uetd_doctor_problem(doctor, "%s", outcome.reason.text);
    uetd_outcome_free(&outcome);
    return verdict == UETD_VERDICT_PASS;
}

void uetd_doctor_switch(struct uetd_doctor *doctor)
{
    if (doctor->profile->is_switch && passes(doctor, reach, "packets from port 0 reach every port"))
        passes(doctor, congest, "the tester can overflow the queue of port 1");
}
