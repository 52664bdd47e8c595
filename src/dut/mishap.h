/*
 * Faults that `serve` alone acts on, since they befall the process and not the protocol. They are
 * what `fuzz` is tested against, and no valid traffic sets them off.
 */
#ifndef UETD_DUT_MISHAP_H
#define UETD_DUT_MISHAP_H

#include "dut/host.h"

enum uetd_mishap {
    UETD_MISHAP_NONE,
    UETD_MISHAP_CRASH,
    UETD_MISHAP_HANG,
    UETD_MISHAP_REBOOT,
    UETD_MISHAP_OVERRUN,
    UETD_MISHAP_COUNT
};

/* Set `mishap`, and zero the rest. */
struct uetd_mishap_watch {
    enum uetd_mishap mishap;
    bool message_open;
    uint16_t open_pdc;
};

/* UETD_MISHAP_NONE if it names none. */
enum uetd_mishap uetd_mishap_find(const char *name);

/* Takes each frame that arrives, and says whether the mishap now happens. Sealed ones never do. */
bool uetd_mishap_strikes(struct uetd_mishap_watch *watch, const struct uetd_device *device,
                         const uint8_t *frame, size_t length);

/* Spoils the first bytes of the profile's region and the agent's buffers, as a stray write would.
 */
void uetd_mishap_overrun(struct uetd_host *host, uetd_time now);

#endif
