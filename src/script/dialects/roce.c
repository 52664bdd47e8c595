/* The statements that spell out a RoCE conversation. RoCE has no model, so these stand in for one.
 */
#include "script/dialect.h"

static const struct uetd_syntax statements[] = {
#define STATEMENT(verb, executor, flags, ...) {verb, flags, __VA_ARGS__},
#include "script/statements/roce.def"
#undef STATEMENT
    {0},
};

static const struct uetd_constant constants[] = {
    {"ipv4", 4},
    {"ipv6", 6},
    {"v1", 1},
    {"send_first", 0x00},
    {"send_middle", 0x01},
    {"send_last", 0x02},
    {"send_only", 0x04},
    {"write_first", 0x06},
    {"write_middle", 0x07},
    {"write_last", 0x08},
    {"write_only", 0x0a},
    {"read_request", 0x0c},
    {"read_first", 0x0d},
    {"read_middle", 0x0e},
    {"read_last", 0x0f},
    {"read_only", 0x10},
    {"acknowledge", 0x11},
    {"atomic_acknowledge", 0x12},
    {"fetch_add", 0x14},
    {"uc", 0x20},
    {"cnp", 0x81},
    {"rnr", 0x20},
    {"nak_sequence", 0x60},
    {"nak_invalid", 0x61},
    {"nak_access", 0x62},
    {NULL, 0},
};

const struct uetd_dialect uetd_dialect_roce = {
    .name = "roce", .statements = statements, .constants = constants};
