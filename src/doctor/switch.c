/* Whether the tester reaches every port of a switch, and can congest one. */
#include "doctor/doctor.h"

static const char reach[] = "bench switch\ntitle reach\nburst b paced\n";
static const char congest[] =
    "bench switch\ntitle congest\nneeds queue\nblock\nburst b bytes=overload\ndrain\n"
    "assume b.overflowed \"port 1 did not overflow; slow it down, give switch.block and "
    "switch.release, or correct switch.queue_limit\"\n";

void uetd_doctor_switch(struct uetd_doctor *doctor)
{
    if (doctor->profile->is_switch &&
        uetd_doctor_passes(doctor, reach, "packets from port 0 reach every port"))
        uetd_doctor_passes(doctor, congest, "the tester can overflow the queue of port 1");
}
