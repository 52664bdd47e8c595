#include "oracle/report.h"

#include "base/text.h"

bool uetd_reporter_report(const struct uetd_reporter *reporter, enum uetd_rule_id rule,
                          enum uetd_breach breach, const char *format, ...)
{
    char text[UETD_MESSAGE_TEXT];
    UETD_FORMAT(text, sizeof text, format);
    reporter->record(reporter->oracle, rule, breach, text);
    return false;
}
