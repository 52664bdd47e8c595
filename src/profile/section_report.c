/* [report]: text for the head of a report. No test reads it. */
#include "profile/option.h"

static const struct uetd_setting report_keys[] = {
    {UETD_KEY("vendor", TEXT, identity.vendor), .help = "Who makes the device"},
    {UETD_KEY("model", TEXT, identity.model), .help = "Its product name"},
    {UETD_KEY("firmware", TEXT, identity.firmware),
     .help = "The version of its firmware, RTL or software"},
    {UETD_KEY("serial", TEXT, identity.serial), .help = "The serial number of the unit"},
    {UETD_KEY("lab", TEXT, identity.lab), .help = "Where it is tested"},
    {UETD_KEY("operator", TEXT, identity.tested_by), .help = "Who runs the tests"},
    {0},
};

const struct uetd_section uetd_section_report = {.name = "report", .keys = report_keys};
