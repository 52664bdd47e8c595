#include "doctor/doctor.h"

#include "os/clock.h"

#include <string.h>

void uetd_doctor_say(struct uetd_doctor *doctor, enum uetd_doctor_line kind, const char *format,
                     ...)
{
    static const char *const labels[] = {"ok", "advice", "PROBLEM", "PROBLEM"};
    static const char *const colours[] = {"32", "33", "1;31", "1;31"};
    char text[UETD_LINE_TEXT];
    UETD_FORMAT(text, sizeof text, format);
    if (doctor->printer.colour)
        fprintf(doctor->printer.stream, "\033[%sm%-7s\033[0m ", colours[kind], labels[kind]);
    else
        fprintf(doctor->printer.stream, "%-7s ", labels[kind]);
    uetd_print_line(&doctor->printer, "%s", text);
    fflush(doctor->printer.stream);
    doctor->problems += kind >= UETD_DOCTOR_PROBLEM;
    doctor->stuck |= kind == UETD_DOCTOR_STUCK;
}

bool uetd_doctor_has_endpoint(const struct uetd_profile *profile)
{
    bool bare_link = uetd_profile_count(profile, "link") &&
                     !uetd_profile_stated(profile, "dut.ip") &&
                     !uetd_profile_stated(profile, "port0.dut_ip");
    return !profile->is_switch && (!bare_link || profile->attachment == UETD_ATTACH_MODEL);
}

const char *uetd_doctor_interface(const struct uetd_profile *profile, unsigned port)
{
    if (profile->attachment != UETD_ATTACH_RAW)
        return NULL;
    return profile->ports[port].interface;
}

uint32_t uetd_doctor_longest(const struct uetd_device *device, uint32_t payload_mtu)
{
    struct uetd_packet packet;
    struct uetd_station nobody = {0};
    uetd_device_envelope(device, &nobody, &nobody, &packet);
    packet.pds.type = UETD_PDS_RUD_CC_REQ;
    packet.pds.next_hdr = UETD_HDR_REQUEST_STD;
    packet.ses.opcode = UETD_OP_RENDEZVOUS_SEND;
    size_t headers = uetd_packet_plan(&packet) - packet.headers[UETD_LAYER_IP].offset;
    size_t trailer = device->protect == UETD_PROTECT_TSS   ? UETD_ICV_SIZE
                     : device->protect == UETD_PROTECT_CRC ? UETD_CRC_SIZE
                                                           : 0;
    return (uint32_t)(headers + payload_mtu + trailer);
}

static bool get_stuck(struct uetd_doctor *doctor, const struct uetd_error *error)
{
    uetd_doctor_stuck(doctor, "%s", error->text);
    return false;
}

bool uetd_doctor_attach(struct uetd_doctor *doctor)
{
    struct uetd_error error;
    if (doctor->stuck || doctor->attached)
        return !doctor->stuck;
    /* A DUT may remember the PSNs of an earlier visit; and a secured one, the counters of this. */
    doctor->session = (struct uetd_session){.profile = doctor->profile,
                                            .seed = uetd_clock_now(),
                                            .probing = true,
                                            .tss_usage = doctor->session.tss_usage};
    doctor->attached = true;
    return uetd_session_open(&doctor->session, &error) || get_stuck(doctor, &error);
}

void uetd_doctor_detach(struct uetd_doctor *doctor)
{
    if (doctor->attached)
        uetd_session_close(&doctor->session);
    doctor->attached = false;
}

bool uetd_doctor_try(struct uetd_doctor *doctor, const char *script, struct uetd_outcome *outcome)
{
    struct uetd_error error;
    if (!uetd_doctor_attach(doctor))
        return false;
    doctor->session.seed++;
    doctor->session.silent_tests = 0;
    *outcome = (struct uetd_outcome){0};
    struct uetd_test *test = uetd_test_parse("doctor", "doctor", script, &error);
    bool ran = test && uetd_session_run(&doctor->session, test, outcome, &error);
    uetd_test_free(test);
    if (!ran)
        uetd_outcome_free(outcome);
    return ran || get_stuck(doctor, &error);
}

bool uetd_doctor_try_under(struct uetd_doctor *doctor, const char *const (*keys)[2],
                           const char *script, struct uetd_outcome *outcome)
{
    struct uetd_error error;
    if (!uetd_doctor_attach(doctor))
        return false;
    struct uetd_profile *copy = uetd_profile_copy(doctor->profile);
    bool whole = copy || UETD_FAIL_MEMORY(&error);
    for (; whole && (*keys)[0]; keys++)
        whole = uetd_profile_set(copy, (*keys)[0], (*keys)[1], &error);
    doctor->session.profile = copy;
    bool ran = whole ? uetd_doctor_try(doctor, script, outcome) : get_stuck(doctor, &error);
    doctor->session.profile = doctor->profile;
    uetd_profile_free(copy);
    return ran;
}

bool uetd_doctor_passes(struct uetd_doctor *doctor, const char *script, const char *success)
{
    struct uetd_outcome outcome;
    if (!uetd_doctor_try(doctor, script, &outcome))
        return false;
    enum uetd_verdict verdict = outcome.verdict;
    if (verdict == UETD_VERDICT_PASS)
        uetd_doctor_ok(doctor, "%s", success);
    else if (verdict == UETD_VERDICT_SKIP)
        uetd_doctor_advise(doctor, "%s", outcome.reason.text);
    else
        uetd_doctor_problem(doctor, "%s", outcome.reason.text);
    uetd_outcome_free(&outcome);
    return verdict == UETD_VERDICT_PASS;
}

uint64_t uetd_doctor_figure(const struct uetd_outcome *outcome, const char *name,
                            uint64_t otherwise)
{
    UETD_EACH (measured, outcome->ledger->measurements)
        if (strcmp(measured->name, name) == 0)
            return (uint64_t)measured->value;
    return otherwise;
}

static void print_wire(const struct uetd_doctor *doctor)
{
    const struct uetd_device *device = &doctor->profile->device;
    fprintf(doctor->printer.stream,
            "\n; These profile lines worked.\n[wire]\nnative = %s\n%s = %u\nprotect = %s\n",
            device->native ? "yes" : "no", device->native ? "ip_protocol" : "udp_port",
            device->native ? device->ip_protocol : device->udp_port,
            uetd_protect_names[device->protect]);
    if (device->vlan)
        fprintf(doctor->printer.stream, "vlan = %u\n", device->vlan);
}

void uetd_doctor_run(struct uetd_doctor *doctor)
{
#define SECTION(name) uetd_doctor_##name(doctor);
#include "base/text.h"
#include "doctor/sections.def"
    if (doctor->target)
        uetd_doctor_certify(doctor, *doctor->target);
    uetd_doctor_detach(doctor);
    if (doctor->contacted && !doctor->found && (!doctor->target || doctor->is_miswired))
        print_wire(doctor);
}
