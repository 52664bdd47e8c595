/* Something about a packet that a script can name: a field, a value derived from fields, or damage.
 */
#ifndef UETD_TAMPER_SELECTOR_H
#define UETD_TAMPER_SELECTOR_H

#include "codec/field.h"
#include "tamper/draft.h"

struct uetd_selector {
    const struct uetd_field *field; /* NULL for the other two */
    unsigned derived;
};

/* A PDS or SES field may drop the start of its name: "ar" is "pds.flags.ar". */
UETD_MUST_USE bool uetd_selector_find(const char *name, struct uetd_selector *selector);
void uetd_selector_offer_names(struct uetd_nearest *nearest);

/* The nth name that is no field, with what it stands for; NULL past the last. */
const char *uetd_selector_derived(size_t index, const char **meaning);

bool uetd_selector_is_readable(const struct uetd_selector *selector);
bool uetd_selector_is_writable(const struct uetd_selector *selector);

/* False, and 0, if the decoded or planned packet has no such field. Signed fields are extended. */
bool uetd_selector_get(const struct uetd_selector *selector, const struct uetd_packet *packet,
                       int64_t *value);

/* The draft's packet is planned, before and after. */
void uetd_selector_set(const struct uetd_selector *selector, struct uetd_draft *draft,
                       int64_t value);

#endif
