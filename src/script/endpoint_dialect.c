/* The statements that test an endpoint. */
#include "device/verbs.h"
#include "script/dialect.h"

#include <limits.h>

#define KINDS " any request ack nack reply control rudi_request rudi_response uud or "
#define ADDRESS " job pid index generation relative "
#define OPERATION                                                                                 \
    ADDRESS "to on mode form length offset key tag dc header_data eager atomic datatype compare " \
            "swap compare_high swap_high pattern data value elements unexpected force "
#define SOURCE_WORDS "control nack ack"
#define SOURCE_KEYS "on to port"
#define AWAITED KINDS "new no complete failed finished pending closed alive"
#define CONTENT " offset length pattern data value "

enum {
    WAITS = UETD_MATCHES | UETD_AS
};

static const struct uetd_syntax statements[] = {
    {"pdc", UETD_DEFINES, 0, 0, NULL, "mode start_psn spdcid hold_clears handshake"},
    {"region", UETD_DEFINES, 0, 0, "tester",
     ADDRESS "length pattern key base no_read no_write any_job idempotent optimized use_once"},
    {"receive", UETD_DEFINES, 0, 0, "tester", ADDRESS "length pattern tag ignore initiator"},
    {"message", UETD_DEFINES | UETD_REWRITES, 1, 1, NULL, OPERATION "spare"},
    {"transfer", UETD_DEFINES, 1, 1, NULL, OPERATION},
    {"start", UETD_DEFINES, 1, 1, NULL, OPERATION "channel dscp"},
    {"packet", UETD_DEFINES | UETD_REWRITES, 0, 1, SOURCE_WORDS, SOURCE_KEYS},
    {"send", UETD_REWRITES | UETD_AS, 0, 1, SOURCE_WORDS, SOURCE_KEYS},
    {"recall", 0, 2, 2, NULL, NULL},
    {"deliver", 0, 1, 1, NULL, NULL},
    {"tamper", UETD_MATCHES | UETD_REWRITES, 0, UINT_MAX,
     KINDS "in out drop repeat delay mark trim set copy refuse", "skip every count time"},
    {"untamper", 0, 0, 0, NULL, NULL},
    {"expect", WAITS | UETD_JUDGES, 0, UINT_MAX, AWAITED, "within on"},
    {"await", WAITS, 0, UINT_MAX, AWAITED, "within on"},
    {"maybe", WAITS, 0, UINT_MAX, KINDS "new finished", "within"},
    {"count", WAITS, 0, UINT_MAX, KINDS "new", NULL},
    {"flush", 0, 0, 0, NULL, NULL},
    {"wait", 0, 1, 1, NULL, NULL},
    {"sync", 0, 0, 0, NULL, NULL},
    {"settle", 0, 0, 0, NULL, NULL},
    {"verify", UETD_JUDGES, 1, 1, "memory untouched guards contents local", CONTENT "like"},
    {"peek", UETD_AS, 1, 1, "local", "offset length"},
    {"poke", 0, 1, 1, NULL, CONTENT "elements"},
    {"control", 0, 0, 0, "disable enable close tester", ADDRESS},
    {"learn", 0, 0, 0, NULL, "key base length"},
    {"answer", UETD_REWRITES | UETD_AS, 1, 1, NULL, "rtt nack"},
    {"stall", UETD_AS, 0, 0, "fresh credit", NULL},
    {"turnaround", 0, 0, 0, NULL, NULL},
    {NULL, 0, 0, 0, NULL, NULL},
};

static const struct uetd_constant constants[] = {
    {"rud", UETD_MODE_RUD},           {"rod", UETD_MODE_ROD},
    {"rudi", UETD_MODE_RUDI},         {"uud", UETD_MODE_UUD},
    {"standard", UETD_FORM_STANDARD}, {"medium", UETD_FORM_MEDIUM},
    {"small", UETD_FORM_SMALL},       {"both", UETD_CC_MODE_BOTH},
    {"usual", UETD_USUAL_OPERATION},  {NULL, 0},
};

const struct uetd_dialect uetd_dialect_endpoint = {
    .name = "endpoint",
    .statements = statements,
    .constants = constants,
    .values = "effort mtu rto timeout grace now pdc max_window full_size port_changes",
    .members = "seen time frame port packets length key base offset index finished failed "
               "status done_length tag next_psn mp_range unanswered closed",
    .functions = "payload",
    .needs = "agent memory raw crc udp native ipv4 ipv6 dscp spraying sources nscc rccc",
};
