#include "dut/mishap.h"

#include "base/text.h"

#include <stdio.h>

enum {
    SPOILED_BUFFERS = 16
};

enum uetd_mishap uetd_mishap_find(const char *name)
{
    static const char *const names[UETD_MISHAP_COUNT] = {
        [UETD_MISHAP_CRASH] = "crashes-on-short-header",
        [UETD_MISHAP_HANG] = "hangs-on-close-request",
        [UETD_MISHAP_REBOOT] = "reboots-on-ses-version",
        [UETD_MISHAP_OVERRUN] = "writes-out-of-bounds",
    };
    for (enum uetd_mishap mishap = UETD_MISHAP_CRASH; name && mishap < UETD_MISHAP_COUNT; mishap++)
        if (uetd_text_same(name, names[mishap]))
            return mishap;
    return UETD_MISHAP_NONE;
}

/* It takes two packets: the start of a message, and then on its PDC one from the wrong role. */
static bool hangs(struct uetd_mishap_watch *watch, const struct uetd_packet *packet)
{
    if (uetd_packet_has_ses_request(packet) && packet->ses.som && !packet->ses.eom) {
        watch->message_open = true;
        watch->open_pdc = packet->pds.spdcid;
    }
    return watch->message_open && packet->pds.spdcid == watch->open_pdc &&
           packet->pds.type == UETD_PDS_CP && packet->pds.ctl_type == UETD_CTL_CLOSE_REQUEST;
}

bool uetd_mishap_strikes(struct uetd_mishap_watch *watch, const struct uetd_device *device,
                         const uint8_t *frame, size_t length)
{
    if (!watch->mishap)
        return false;
    struct uetd_wire wire = uetd_device_wire(device);
    struct uetd_packet packet;
    uetd_decode(&wire, (struct uetd_bytes){frame, length, length}, &packet);
    bool is_request = packet.status == UETD_DECODED && uetd_packet_has_ses_request(&packet);
    if (packet.crc_state > UETD_CRC_GOOD || packet.trimmed)
        return false;
    switch (watch->mishap) {
    case UETD_MISHAP_CRASH:
        return packet.status == UETD_MALFORMED && packet.problem_layer == UETD_LAYER_SES;
    case UETD_MISHAP_HANG:
        return hangs(watch, &packet);
    case UETD_MISHAP_REBOOT:
        return is_request && packet.ses.ver;
    default:
        /* The bounds were checked by the length that it states, and it carries more. */
        return is_request && packet.ses.opcode == UETD_OP_WRITE &&
               packet.payload_size > packet.ses.request_length;
    }
}

void uetd_mishap_overrun(struct uetd_host *host, uetd_time now)
{
    for (unsigned i = 0; i <= SPOILED_BUFFERS; i++) {
        char request[64];
        snprintf(request, sizeof request, "write id=%u offset=0 data=0badf00d",
                 i ? i : UETD_HOST_IDS + 1);
        uetd_host_answer(host, now, request);
    }
}
