#include "device/device.h"

void uetd_cms_defaults(struct uetd_cms_settings *settings)
{
    *settings = (struct uetd_cms_settings){
        .link_speed = UINT64_C(100000000000),
        .base_rtt = 12 * UETD_US,
        .trimming = true,
        .entropy_values = 64,
        .ports = 1,
        .credit_burst = 4,
        .tfc_cell = 256,
        .tfc_overhead = 256,
    };
}

uint32_t uetd_nominal_size_planned(const struct uetd_packet *packet)
{
    struct uetd_packet plan = *packet;
    size_t end = uetd_packet_plan(&plan) + plan.payload_size + plan.headers[UETD_LAYER_CRC].length +
                 (plan.protect == UETD_PROTECT_TSS ? UETD_ICV_SIZE : 0);
    return (uint32_t)(end - plan.headers[UETD_LAYER_CARRIER].offset) + UETD_NOMINAL_OVERHEAD;
}

uint32_t uetd_device_full_size(const struct uetd_device *device)
{
    static const struct uetd_station nobody;
    struct uetd_packet full;
    uetd_device_envelope(device, &nobody, &nobody, &full);
    full.pds.type = uetd_cms_has_credit(&device->cms) ? UETD_PDS_RUD_CC_REQ : UETD_PDS_RUD_REQ;
    full.pds.next_hdr = UETD_HDR_REQUEST_STD;
    full.payload_size = device->payload_mtu;
    return uetd_nominal_size_planned(&full);
}
