#include "rules/cms.h"

void uetd_cms_defaults(struct uetd_cms_settings *settings)
{
    *settings = (struct uetd_cms_settings){
        .link_speed = UINT64_C(100000000000),
        .base_rtt = 12 * UETD_US,
        .trimming = true,
        .entropy_values = 64,
        .credit_burst = 4,
        .tfc_cell = 256,
        .tfc_overhead = 256,
    };
}
