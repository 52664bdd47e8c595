/* Which transitions of its state machines a model has taken. */
#ifndef UETD_REFMODEL_COVERAGE_H
#define UETD_REFMODEL_COVERAGE_H

#include "refmodel/model.h"

enum uetd_machine {
    UETD_MACHINE_INITIATOR, /* of a PDC (PDS-010) */
    UETD_MACHINE_TARGET,    /* PDS-011 */
    UETD_MACHINE_REQUEST,   /* a numbered packet, until its answer */
    UETD_MACHINE_COUNT
};

enum {
    UETD_STATE_LIMIT = 8
};

/* Bit from * UETD_STATE_LIMIT + to. */
struct uetd_coverage {
    uint64_t taken[UETD_MACHINE_COUNT];
};

struct uetd_machine_description {
    const char *name;
    const char *states[UETD_STATE_LIMIT]; /* NULL where it has none */
    uint64_t transitions;                 /* all that the model can take */
};

extern const struct uetd_machine_description uetd_machines[UETD_MACHINE_COUNT];

/* Adds the model's to the sum. */
void uetd_model_coverage(const struct uetd_model *model, struct uetd_coverage *sum);

#endif
