/* Whether a message of full packets arrives, which takes the right SES address and payload MTU. */
#include "doctor/doctor.h"

#include "codec/names.h"

static const char script[] = "title message\n"
                             "transfer m %s length=%u\n"
                             "maybe finished m\n"
                             "report \"finished\" m.finished\n"
                             "report \"failed\" m.finished && m.failed\n"
                             "report \"status\" choose(m.finished, m.status, 0)\n";

static void judge(struct uetd_doctor *doctor, const char *operation, uint32_t length,
                  const struct uetd_outcome *outcome)
{
    unsigned code = (unsigned)uetd_doctor_figure(outcome, "status", 0);
    const char *name = uetd_name_of(UETD_KIND_RETURN_CODE, code);
    if (outcome->verdict == UETD_VERDICT_SKIP)
        uetd_doctor_advise(doctor, "no %s was tried, and most tests will be skipped: %s", operation,
                           outcome->reason.text);
    else if (outcome->verdict != UETD_VERDICT_PASS)
        uetd_doctor_problem(doctor, "check [ses] and [region], since a %s cannot be tried: %s",
                            operation, outcome->reason.text);
    else if (!uetd_doctor_figure(outcome, "finished", 0) || code == UETD_RC_UNDELIVERABLE)
        uetd_doctor_problem(doctor,
                            "a %s of %u bytes is not answered, though a short request is: check "
                            "pds.payload_mtu, and the MTU of the DUT and of all that lies between",
                            operation, length);
    else if (uetd_doctor_figure(outcome, "failed", 0))
        uetd_doctor_problem(doctor,
                            "a %s of %u bytes is refused with %s (%#x): check [ses], [region] and "
                            "pds.payload_mtu",
                            operation, length, name ? name : "an unassigned code", code);
    else
        uetd_doctor_ok(doctor, "a %s of %u bytes completes", operation, length);
}

void uetd_doctor_message(struct uetd_doctor *doctor)
{
    const struct uetd_profile *profile = doctor->profile;
    if (!doctor->contacted)
        return;
    if (uetd_profile_stated(profile, "ses.resource_index") &&
        !profile->device.address.resource_index)
        uetd_doctor_advise(doctor, "resource index 0 is reserved for a channel between providers "
                                   "(SES-023); set ses.resource_index to another");
    bool writes = uetd_device_has(&profile->device, UETD_FEATURE_WRITE) &&
                  (profile->has_region || !profile->habits.receives);
    const char *operation = writes ? "write" : "send";
    uint32_t length = UETD_MIN(2 * profile->device.payload_mtu, profile->device.max_message);
    if (!writes && !uetd_device_has(&profile->device, UETD_FEATURE_LONG_SEND))
        length = UETD_MIN(length, profile->device.payload_mtu);
    if (profile->habits.message_size)
        length = profile->habits.message_size;
    char text[2 * sizeof script];
    struct uetd_outcome outcome;
    snprintf(text, sizeof text, script, operation, length);
    if (!uetd_doctor_try(doctor, text, &outcome))
        return;
    judge(doctor, operation, length, &outcome);
    uetd_outcome_free(&outcome);
}
