/* `doctor --peer`: the rig of `uetdrill inline`. */
#ifndef UETD_DOCTOR_IN_LINE_H
#define UETD_DOCTOR_IN_LINE_H

#include "doctor/doctor.h"

/* Starts both devices' commands, and forwards between them for two seconds. */
void uetd_doctor_in_line(struct uetd_doctor *doctor, const struct uetd_profile *peer);

#endif
