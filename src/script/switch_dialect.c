/* The statements that test a switch. docs/test-a-switch.md describes them. */
#include "script/dialect.h"

static const struct uetd_syntax statements[] = {
    {"burst", UETD_DEFINES, 0, 0, "paced multipath tunnel vtep non_ip",
     "count bytes size type native dscp ecn pcp entropies trim from to"},
    {"block", 0, 0, 0, NULL, NULL},
    {"drain", 0, 0, 0, NULL, NULL},
    {NULL, 0, 0, 0, NULL, NULL},
};

const struct uetd_dialect uetd_dialect_switch = {
    .name = "switch",
    .statements = statements,
    .values = "mtu overload multipath_ports pfc_frames stubs",
    .members = "sent whole trimmed lost marked marked_bytes size kept ports peak backlog overtook "
               "tail_marked tail_depth trims_ahead overflowed congested",
    .needs = "dscp queue marking vtep",
};
