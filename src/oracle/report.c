#include "oracle/report.h"

#include <stdio.h>

bool uetd_reporter_report(const struct uetd_reporter *reporter, enum uetd_rule_id rule,
                          enum uetd_breach breach, const char *format, ...)
{
    char text[UETD_MESSAGE_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    reporter->record(reporter->oracle, rule, breach, text);
    return false;
}
