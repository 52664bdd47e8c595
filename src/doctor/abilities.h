/*
 * What the real agent can do. A rehearsal makes thousands of requests of the model's agent, but few
 * kinds: the first of each kind is put to the real agent too, and a refusal holds for all the rest.
 */
#ifndef UETD_DOCTOR_ABILITIES_H
#define UETD_DOCTOR_ABILITIES_H

#include "doctor/doctor.h"

struct uetd_ability {
    uint64_t kind;
    bool refused;
    struct uetd_error refusal;
};

/* Set `doctor`, which is attached to the real DUT, and zero the rest. Free known.items. */
struct uetd_abilities {
    struct uetd_doctor *doctor;
    UETD_ARRAY(struct uetd_ability) known;
};

/* An agent's screen; the context is the struct uetd_abilities. */
enum uetd_answer uetd_abilities_screen(void *context, struct uetd_call *call,
                                       struct uetd_error *error);

#endif
