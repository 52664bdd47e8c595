/*
 * Faults that `serve` alone acts on, since they befall the process and not the protocol. They are
 * what `fuzz` is tested against, and no valid traffic sets them off.
 */
#ifndef UETD_SERVE_PROCESS_FAULT_H
#define UETD_SERVE_PROCESS_FAULT_H

#include "standin/model_device.h"

enum uetd_process_fault {
    UETD_PROCESS_FAULT_NONE,
    UETD_PROCESS_FAULT_CRASH,
    UETD_PROCESS_FAULT_HANG,
    UETD_PROCESS_FAULT_REBOOT,
    UETD_PROCESS_FAULT_OVERRUN,
    UETD_PROCESS_FAULT_COUNT
};

/* Set `process fault`, and zero the rest. */
struct uetd_process_fault_watch {
    enum uetd_process_fault process_fault;
    bool message_open;
    uint16_t open_pdc;
};

/* UETD_PROCESS_FAULT_NONE if it names none. */
enum uetd_process_fault uetd_process_fault_find(const char *name);

/* Takes each frame that arrives, and says whether the process fault now happens. Sealed ones never
 * do. */
bool uetd_process_fault_strikes(struct uetd_process_fault_watch *watch,
                                const struct uetd_device *device, const uint8_t *frame,
                                size_t length);

/* Spoils the first bytes of the profile's region and the agent's buffers, as a stray write would.
 */
void uetd_process_fault_overrun(struct uetd_model_device *host, uetd_time now);

#endif
