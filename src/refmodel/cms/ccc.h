/* A congestion control context: what gates the data of the PDCs that share it (CMS-003). */
#ifndef UETD_REFMODEL_CMS_CCC_H
#define UETD_REFMODEL_CMS_CCC_H

#include "refmodel/cms/credit.h"
#include "refmodel/cms/paths.h"
#include "refmodel/state.h"

struct uetd_ccc {
    LIST_ENTRY(uetd_ccc) link; /* among its peer's */
    LIST_HEAD(, uetd_pdc) pdcs;
    uint8_t id;
    bool stalled;
    bool probed; /* CMS-033 */
    uetd_time probed_at;

    struct uetd_nscc nscc;
    struct uetd_credit credit;
    struct uetd_paths paths;

    uint32_t target_sent;
    struct uetd_timer starved;
};

/* The PDC's CCC, which it joins now if need be. NULL if nothing is declared, or without memory. */
struct uetd_ccc *uetd_ccc_of(struct uetd_model *model, struct uetd_pdc *pdc);
void uetd_ccc_leave(struct uetd_model *model, struct uetd_pdc *pdc);

/* Whether every enabled algorithm lets this PDC send. If not, the CCC stalls until it is woken. */
bool uetd_ccc_permits(struct uetd_model *model, struct uetd_ccc *ccc, const struct uetd_pdc *pdc);
void uetd_ccc_wake(struct uetd_model *model, struct uetd_ccc *ccc);

uint32_t uetd_ccc_credit_target(const struct uetd_model *model, const struct uetd_ccc *ccc);

#endif
