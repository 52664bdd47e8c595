/* Brings an input as near to one valid packet as it can come and still crash in the same way. */
#ifndef UETD_TRIAGE_MINIMISE_H
#define UETD_TRIAGE_MINIMISE_H

#include "triage/specimen.h"

typedef bool uetd_still_crashes(void *context, const struct uetd_specimen *candidate);

/* Takes frames out, then mends each one: its envelope, its payload, and field after field. */
void uetd_minimise(const struct uetd_mutate_setup *setup, struct uetd_specimen *specimen,
                   uetd_still_crashes *still_crashes, void *context);

#endif
