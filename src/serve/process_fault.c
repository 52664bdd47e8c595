#include "serve/process_fault.h"

#include "base/text.h"

#include <stdio.h>

enum {
    SPOILED_BUFFERS = 16
};

enum uetd_process_fault uetd_process_fault_find(const char *name)
{
    static const char *const names[UETD_PROCESS_FAULT_COUNT] = {
        [UETD_PROCESS_FAULT_CRASH] = "crashes-on-short-header",
        [UETD_PROCESS_FAULT_HANG] = "hangs-on-close-request",
        [UETD_PROCESS_FAULT_REBOOT] = "reboots-on-ses-version",
        [UETD_PROCESS_FAULT_OVERRUN] = "writes-out-of-bounds",
    };
    for (enum uetd_process_fault process_fault = UETD_PROCESS_FAULT_CRASH;
         name && process_fault < UETD_PROCESS_FAULT_COUNT; process_fault++)
        if (uetd_text_same(name, names[process_fault]))
            return process_fault;
    return UETD_PROCESS_FAULT_NONE;
}

/* It takes two packets: the start of a message, and then on its PDC one from the wrong role. */
static bool hangs(struct uetd_process_fault_watch *watch, const struct uetd_packet *packet)
{
    if (uetd_packet_has_ses_request(packet) && packet->ses.som && !packet->ses.eom) {
        watch->message_open = true;
        watch->open_pdc = packet->pds.spdcid;
    }
    return watch->message_open && packet->pds.spdcid == watch->open_pdc &&
           packet->pds.type == UETD_PDS_CP && packet->pds.ctl_type == UETD_CTL_CLOSE_REQUEST;
}

bool uetd_process_fault_strikes(struct uetd_process_fault_watch *watch,
                                const struct uetd_device *device, const uint8_t *frame,
                                size_t length)
{
    if (!watch->process_fault)
        return false;
    struct uetd_wire wire = uetd_device_wire(device);
    struct uetd_packet packet;
    uetd_decode(&wire, (struct uetd_bytes){frame, length, length}, &packet);
    bool is_request = packet.status == UETD_DECODED && uetd_packet_has_ses_request(&packet);
    if (packet.crc_state > UETD_CRC_GOOD || packet.trimmed)
        return false;
    switch (watch->process_fault) {
    case UETD_PROCESS_FAULT_CRASH:
        return packet.status == UETD_MALFORMED && packet.problem_layer == UETD_LAYER_SES;
    case UETD_PROCESS_FAULT_HANG:
        return hangs(watch, &packet);
    case UETD_PROCESS_FAULT_REBOOT:
        return is_request && packet.ses.ver;
    default:
        /* The bounds were checked by the length that it states, and it carries more. */
        return is_request && packet.ses.opcode == UETD_OP_WRITE &&
               packet.payload_size > packet.ses.request_length;
    }
}

void uetd_process_fault_overrun(struct uetd_model_device *host, uetd_time now)
{
    for (unsigned i = 0; i <= SPOILED_BUFFERS; i++) {
        char request[64];
        snprintf(request, sizeof request, "write id=%u offset=0 data=0badf00d",
                 i ? i : UETD_MODEL_DEVICE_IDS + 1);
        uetd_model_device_answer(host, now, request);
    }
}
