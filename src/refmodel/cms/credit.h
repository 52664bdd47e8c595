/* A source's credit under RCCC (CMS-041 to CMS-044) or TFC (CMS-060 to CMS-062). */
#ifndef UETD_REFMODEL_CMS_CREDIT_H
#define UETD_REFMODEL_CMS_CREDIT_H

#include "device/cms.h"
#include "refmodel/options.h"

struct uetd_credit {
    const struct uetd_cms_settings *settings;
    const struct uetd_options *options;
    uint32_t mtu;    /* the nominal size of a full packet */
    int64_t balance; /* bytes */
    uint32_t grant;  /* the newest, in units */
    bool speculating;
};

/* It keeps both pointers. */
void uetd_credit_init(struct uetd_credit *credit, const struct uetd_cms_settings *settings,
                      const struct uetd_options *options, uint32_t mtu, double max_window);

/* What a packet's first sending costs under TFC. */
uint32_t uetd_tfc_cost(const struct uetd_cms_settings *settings, uint32_t payload);

bool uetd_credit_may_send(const struct uetd_credit *credit, bool resend);
void uetd_credit_spend(struct uetd_credit *credit, uint32_t size, uint32_t payload, bool resend);

/* Any ACK or NACK has come. */
void uetd_credit_answered(struct uetd_credit *credit);
void uetd_credit_granted(struct uetd_credit *credit, uint32_t grant);

/* The credit_target of a source that could use `demand` bytes now. */
uint32_t uetd_credit_target(const struct uetd_credit *credit, uint64_t demand);

#endif
