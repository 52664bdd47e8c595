/* The options of every command that reads captures. */
#ifndef UETD_CLI_OPTIONS_CAPTURE_H
#define UETD_CLI_OPTIONS_CAPTURE_H

#include "capture/detect/traffic.h"
#include "cli/interrupt.h"
#include "cli/options/inputs.h"
#include "profile/profile.h"

/* clang-format off */
#define UETD_CAPTURE_OPTIONS \
    {"dut", "FILE.ini", "the device's profile, in place of detection"}, \
    {"port", "N", "the UDP destination port of UET (default: detected)"}, \
    {"ip-protocol", "N", "the IP protocol of UET without UDP (default: detected)"}, \
    {"protect", "auto|none|crc|tss", "whether packets end in a CRC, are encrypted, or neither (default: auto)"}, \
    {"filter", "BPF", "read only the frames that match, as in tcpdump"}, \
    {"count", "N", "stop after this many frames"}
/* clang-format on */

/*
 * Reads them and the operands, and makes Ctrl-C end the frames rather than the process. *profile is
 * the one that `option` names, or NULL.
 */
UETD_MUST_USE bool uetd_arguments_traffic(const struct uetd_arguments *arguments,
                                          const char *option, struct uetd_traffic_config *config,
                                          const struct uetd_profile **profile,
                                          struct uetd_error *error);

/* Reads --mtu, and leaves *mtu alone if it was not given. */
UETD_MUST_USE bool uetd_argument_mtu(const struct uetd_arguments *arguments, uint32_t *mtu,
                                     struct uetd_error *error);

#endif
