#include "device/switch.h"

void uetd_switch_defaults(struct uetd_switch_settings *settings, uint32_t bdp)
{
    *settings = (struct uetd_switch_settings){
        .trimming = true,
        .pcp = {[UETD_CLASS_LOW] = 0, [UETD_CLASS_MEDIUM] = 4, [UETD_CLASS_HIGH] = 6},
        .ecn_min = bdp / 5,
        .ecn_max = bdp / 5 * 4,
        .queue_limit = bdp,
        .trim_size = 64,
    };
}
