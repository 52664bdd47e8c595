/* Whether the link bench can start: its simulation or control command, and its port. */
#include "doctor/doctor.h"

void uetd_doctor_link(struct uetd_doctor *doctor)
{
    const struct uetd_profile *profile = doctor->profile;
    if (profile->attachment != UETD_ATTACH_UDP && uetd_profile_count(profile, "link"))
        uetd_doctor_passes(doctor, "bench link\ntitle start\nwait\n",
                           "the bench for suites/link starts");
}
