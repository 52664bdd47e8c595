/* The statements of a scenario, which stands in line between two devices. */
#include "script/dialect.h"

#include <limits.h>

static const struct uetd_syntax statements[] = {
#define STATEMENT(verb, executor, flags, ...) {verb, flags, __VA_ARGS__},
#include "script/statements/inline.def"
#undef STATEMENT
    {0},
};

static const struct uetd_constant constants[] = {{"dut", 0}, {"peer", 1}, {NULL, 0}};

const struct uetd_dialect uetd_dialect_inline = {
    .name = "inline",
    .statements = statements,
    .constants = constants,
    .values = "mtu rto timeout grace now trimmable numbered resent errors",
    .members = "seen time frame side",
    .functions = "resends answers in_message nth",
    .needs = "crc trimming",
    .borrows = &uetd_dialect_endpoint,
};
