/* The statements that test a link layer. docs/link.md describes them. */
#include "codec/link/settings.h"
#include "script/dialect.h"

#define SETTING(id, name, ...) name " "
#define COUNTER(id, name) name " "

static const char settings[] =
#include "codec/link/settings.def"
    "vc vc_limit vc_mask vc_value lossless";

static const char members[] =
#include "codec/link/settings.def" /* NOLINT(readability-duplicate-include) */
    UETD_LINK_COUNTERS(COUNTER) "seq time frame priorities willing ets";

#define KINDS "ack nack init echo cf data cc pause pfc lldp "
#define TLVS " llr_w llr_e want rts rtr priorities willing "
#define FIELDS "seq eligible replay bad priority vc credits ue dcbx ets times within" TLVS

static const struct uetd_syntax statements[] = {
    {"set", 0, 0, 0, "tester both", settings},
    {"accept", UETD_JUDGES, 0, 0, NULL, settings},
    {"llr", 0, 0, 0, "configure", settings},
    {"cbfc", 0, 0, 0, NULL, settings},
    {"query", 0, 0, 0, NULL, NULL},
    {"pcs", 0, 0, 0, "up down", NULL},
    {"request", 0, 0, 0, NULL, "priorities time"},
    {"watchdog", 0, 1, 1, NULL, NULL},
    {"offer", 0, 0, 0, "tester untagged ineligible bad", "count length priority"},
    {"send", 0, 0, 0, KINDS "untagged",
     "seq init_data vc credits filler length priority fcs cid time timed ttl cell_size credit_size "
     "limit entry_length extra" TLVS},
    {"lose", 0, 0, 0, KINDS, "skip count"},
    {"corrupt", 0, 0, 0, "data cc incoming", "skip count"},
    {"heal", 0, 0, 0, NULL, NULL},
    {"hold", 0, 1, 1, NULL, NULL},
    {"expect", UETD_JUDGES | UETD_AS, 0, 0, KINDS "no", FIELDS},
    {"await", UETD_AS, 0, 0, KINDS, FIELDS},
    {"flush", 0, 0, 0, NULL, NULL},
    {"wait", 0, 0, 1, NULL, NULL},
    {"tamper", UETD_HEADER, 0, 0, "out set ack nack init echo cf preamble cc pause pfc lldp",
     "o_code filler init_data delimiter type enable_high tagged destination"},
    {NULL, 0, 0, 0, NULL, NULL},
};

static const struct uetd_constant constants[] = {
    {"off", 0},
    {"on", 1},
    {"all", INT32_MAX},
    {"discard", UETD_LLR_DISCARD},
    {"block", UETD_LLR_BLOCK},
    {"best_effort", UETD_LLR_BEST_EFFORT},
    {"pcp", UETD_SELECT_PCP},
    {"dscp", UETD_SELECT_DSCP},
    {NULL, 0},
};

const struct uetd_dialect uetd_dialect_link = {
    .name = "link",
    .statements = statements,
    .constants = constants,
    .values = "allowance settle lldp_time now controlled setting counter",
    .members = members,
    .needs = "words control options_layout cbfc_layout",
};
