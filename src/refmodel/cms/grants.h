/* The destination side of RCCC (CMS-046, CMS-047) and TFC (CMS-063): who gets credit, and when. */
#ifndef UETD_REFMODEL_CMS_GRANTS_H
#define UETD_REFMODEL_CMS_GRANTS_H

#include "base/array.h"
#include "device/cms.h"
#include "refmodel/options.h"

/* One CCC of a peer. */
struct uetd_sender {
    struct uetd_wide ip;
    uint8_t ccc_id;
    uint32_t users;           /* its PDCs */
    uint32_t target, granted; /* in units */
    int64_t unspent;          /* bytes granted that have not come back as packets */
    void *route;              /* the caller's: where its credit goes */
};

struct uetd_grants {
    const struct uetd_cms_settings *settings;
    const struct uetd_options *options;
    uint32_t mtu; /* the nominal size of a full packet */
    uint32_t max_window;
    UETD_ARRAY(struct uetd_sender *) senders;
    size_t turn;
    uetd_time next_tick;
};

/* It keeps both pointers. */
void uetd_grants_init(struct uetd_grants *grants, const struct uetd_cms_settings *settings,
                      const struct uetd_options *options, uint32_t mtu, double max_window);
void uetd_grants_free(struct uetd_grants *grants);

/* A PDC names its sender. NULL when memory runs out. */
UETD_MUST_USE struct uetd_sender *uetd_grants_join(struct uetd_grants *grants, struct uetd_wide ip,
                                                   uint8_t ccc_id);

/* CMS-048: the sender is forgotten with its last PDC. */
void uetd_grants_leave(struct uetd_grants *grants, struct uetd_sender *sender);

/* A credit_target has come, on a packet that cost `cost` bytes of credit. */
void uetd_grants_asked(struct uetd_sender *sender, uint32_t target, uint32_t cost);

/* After a time with no deadline, which is not made up for. */
void uetd_grants_resume(struct uetd_grants *grants, uetd_time now);

/* Gives the credit that is due to one sender, and returns it; NULL if none is. */
struct uetd_sender *uetd_grants_tick(struct uetd_grants *grants, uetd_time now);
uetd_time uetd_grants_deadline(const struct uetd_grants *grants);

#endif
