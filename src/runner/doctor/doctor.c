#include "runner/doctor/doctor.h"

UETD_PRINTF(3, 0)
static void say(struct uetd_doctor *doctor, const char *kind, const char *format, va_list arguments)
{
    fprintf(doctor->out, "%-8s", kind);
    vfprintf(doctor->out, format, arguments);
    fputc('\n', doctor->out);
    fflush(doctor->out);
}

void uetd_doctor_ok(struct uetd_doctor *doctor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(doctor, "ok", format, arguments);
    va_end(arguments);
}

void uetd_doctor_advise(struct uetd_doctor *doctor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(doctor, "advice", format, arguments);
    va_end(arguments);
}

void uetd_doctor_problem(struct uetd_doctor *doctor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(doctor, "PROBLEM", format, arguments);
    va_end(arguments);
    doctor->problems++;
}

bool uetd_doctor_try(struct uetd_doctor *doctor, const char *script, struct uetd_outcome *outcome)
{
    struct uetd_error error;
    struct uetd_session session = {.profile = doctor->profile, .seed = 1};
    struct uetd_test *test = uetd_test_parse("doctor", "doctor", script, &error);
    *outcome = (struct uetd_outcome){0};
    bool ran = test && uetd_session_open(&session, &error) &&
               uetd_session_run(&session, test, outcome, &error);
    uetd_session_close(&session);
    uetd_test_free(test);
    if (!ran) {
        uetd_outcome_free(outcome);
        uetd_doctor_problem(doctor, "%s", error.text);
    }
    return ran;
}

void uetd_doctor_run(struct uetd_doctor *doctor)
{
#define SECTION(name) uetd_doctor_##name(doctor);
#include "runner/doctor/sections.def"
}
