/* The statements of a scenario, which stands in line between two devices. */
#include "script/dialect.h"

#include <limits.h>

#define KINDS " in out any request ack nack reply control rudi_request rudi_response uud or "

enum {
    WAITS = UETD_MATCHES | UETD_AS
};

static const struct uetd_syntax statements[] = {
    {"tamper", UETD_MATCHES | UETD_REWRITES, 0, UINT_MAX,
     KINDS "drop repeat delay mark trim set copy", "skip every count time"},
    {"untamper", 0, 0, 0, NULL, NULL},
    {"release", 0, 0, 0, "in out", NULL},
    {"await", WAITS, 0, UINT_MAX, KINDS "tampered", "within needs"},
    {"maybe", WAITS, 0, UINT_MAX, KINDS "tampered", "within"},
    {"expect", WAITS | UETD_JUDGES, 0, UINT_MAX, KINDS "tampered no recovered", "within retries"},
    {"wait", 0, 1, 1, NULL, NULL},
    {"settle", 0, 0, 0, NULL, NULL},
    {NULL, 0, 0, 0, NULL, NULL},
};

static const struct uetd_constant constants[] = {{"dut", 0}, {"peer", 1}, {NULL, 0}};

const struct uetd_dialect uetd_dialect_inline = {
    .name = "inline",
    .statements = statements,
    .constants = constants,
    .values = "mtu rto timeout grace now trimmable numbered errors",
    .members = "seen time frame side",
    .functions = "resends answers in_message nth",
    .needs = "crc trimming",
    .borrows = &uetd_dialect_endpoint,
};
