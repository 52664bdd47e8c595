/* Which encapsulation and CRC setting the DUT answers to. No header says, so each is tried. */
#include "doctor/doctor.h"

#include "base/text.h"
#include "codec/fit.h"
#include "os/udp_socket.h"

#include <string.h>
#include <unistd.h>

enum {
    REFERENCE_PORT = 49150, /* of the consortium's reference provider */
    SUE_PORT = 2887,
    PROTOCOL_ICMP = 1,
    PROTOCOL_ICMPV6 = 58,
    ICMP_UNREACHABLE = 3,
    ICMPV6_LAST_ERROR = 4,
    SETTING_TEXT = 64,
};

struct carrier {
    bool native;
    uint16_t number; /* the UDP port, or the IP protocol */
};

struct answer {
    bool came;
    enum uetd_protect protect;
    bool wrong_trailer; /* a CRC that is not right, or a seal that the profile's key does not fit */
    uint16_t vlan;
};

struct search {
    struct uetd_doctor *doctor;
    struct uetd_device declared;
    bool refused; /* by an ICMP error */
    char silent[8 * SETTING_TEXT];
};

static struct carrier carrier_of(const struct uetd_device *device)
{
    return (struct carrier){device->native,
                            device->native ? device->ip_protocol : device->udp_port};
}

static bool same_carrier(struct carrier a, struct carrier b)
{
    return a.native == b.native && a.number == b.number;
}

static const char *describe_carrier(struct carrier carrier, char text[SETTING_TEXT])
{
    snprintf(text, SETTING_TEXT, "%s %u", carrier.native ? "IP protocol" : "UDP port",
             carrier.number);
    return text;
}

static const char *describe(const struct uetd_device *device, char text[SETTING_TEXT])
{
    static const char *const protections[] = {"without a CRC", "with a CRC", "under TSS"};
    describe_carrier(carrier_of(device), text);
    uetd_text_append(text, SETTING_TEXT, " %s", protections[device->protect]);
    if (device->vlan)
        uetd_text_append(text, SETTING_TEXT, " on VLAN %u", device->vlan);
    return text;
}

static void use_carrier(struct uetd_doctor *doctor, struct carrier carrier)
{
    struct uetd_device *device = &doctor->profile->device;
    /* That attachment binds the port when it opens. */
    if (doctor->profile->attachment == UETD_ATTACH_UDP && carrier.number != device->udp_port)
        uetd_doctor_detach(doctor);
    device->native = carrier.native;
    if (carrier.native)
        device->ip_protocol = (uint8_t)carrier.number;
    else
        device->udp_port = carrier.number;
}

/* A socket carries no native IP, and another program may hold the port. */
static bool can_carry(struct uetd_doctor *doctor, struct carrier carrier)
{
    const struct uetd_profile *profile = doctor->profile;
    if (profile->attachment == UETD_ATTACH_RAW ||
        same_carrier(carrier, carrier_of(&profile->device)))
        return true;
    if (carrier.native)
        return false;
    struct uetd_error error;
    int fd = uetd_udp_socket_open(profile->device.ipv6, profile->tester.ip, carrier.number, &error);
    if (fd >= 0)
        close(fd);
    else
        uetd_doctor_advise(doctor, "not tried: %s", error.text);
    return fd >= 0;
}

static bool is_refusal(const struct uetd_packet *packet)
{
    if (!packet->payload_captured)
        return false;
    if (packet->ipv6)
        return packet->upper_protocol == PROTOCOL_ICMPV6 && *packet->payload <= ICMPV6_LAST_ERROR;
    return packet->upper_protocol == PROTOCOL_ICMP && *packet->payload == ICMP_UNREACHABLE;
}

static struct answer read_answer(struct search *search, const struct uetd_outcome *outcome)
{
    const struct uetd_profile *profile = search->doctor->profile;
    UETD_EACH (frame, outcome->recording.frames) {
        struct uetd_inner inner = {.bytes = {frame->bytes, frame->length, frame->length},
                                   .kind = UETD_INNER_ETHERNET};
        struct uetd_packet packet;
        enum uetd_fit fit = uetd_fit(uetd_device_wire(&profile->device), &inner, &packet);
        if (!frame->from_dut || !uetd_wide_equal(packet.ip.src, profile->dut.ip))
            continue;
        search->refused |= is_refusal(&packet);
        if (!uetd_packet_is_uet(&packet))
            continue;
        struct answer answer = {true, UETD_PROTECT_NONE, fit == UETD_FIT_TRAILER, packet.vlan.id};
        if (packet.protect == UETD_PROTECT_TSS) {
            answer.protect = UETD_PROTECT_TSS;
            answer.wrong_trailer = outcome->verdict != UETD_VERDICT_PASS;
        } else if (fit == UETD_FIT_CRC || fit == UETD_FIT_TRAILER) {
            answer.protect = UETD_PROTECT_CRC;
        }
        return answer;
    }
    return (struct answer){0};
}

/* A DUT whose features nobody has stated may have only one of the two modes. */
static const char *contact_script(const struct uetd_profile *profile)
{
    if (uetd_profile_stated(profile, "dut.features"))
        return "title contact\nsync\n";
    if (uetd_device_has(&profile->device, UETD_FEATURE_RUD))
        return "title contact\nmessage m no_op force=1 mode=rod\nsend m ar=1\nsync\n";
    return "title contact\nmessage m no_op force=1 mode=rud\nsend m ar=1\nsync\n";
}

/* A harmless request, without the set-up script, which would need more to work than this. */
static struct answer ask(struct search *search, enum uetd_protect protect)
{
    struct uetd_doctor *doctor = search->doctor;
    struct uetd_outcome outcome;
    struct answer answer = {0};
    doctor->profile->device.protect = protect;
    if (!uetd_doctor_attach(doctor))
        return answer;
    struct uetd_test *setup = doctor->session.setup;
    doctor->session.setup = NULL;
    if (uetd_doctor_try(doctor, contact_script(doctor->profile), &outcome)) {
        answer = read_answer(search, &outcome);
        uetd_outcome_free(&outcome);
    }
    doctor->session.setup = setup;
    return answer;
}

/*
 * Leaves the profile as the DUT answered. A DUT without a CRC takes one for payload and answers all
 * the same, on a PDC that the tester then cannot close; so the bare request goes first.
 */
static bool try_carrier(struct search *search, struct carrier carrier)
{
    static const enum uetd_protect order[] = {UETD_PROTECT_TSS, UETD_PROTECT_NONE,
                                              UETD_PROTECT_CRC};
    struct uetd_doctor *doctor = search->doctor;
    struct uetd_device *device = &doctor->profile->device;
    char text[SETTING_TEXT];
    struct answer answer = {0};
    use_carrier(doctor, carrier);
    for (size_t i = search->declared.protect != UETD_PROTECT_TSS;
         i < UETD_COUNT(order) && !answer.came; i++)
        answer = ask(search, order[i]);
    if (!answer.came) {
        uetd_text_append(search->silent, sizeof search->silent, "%s%s", *search->silent ? ", " : "",
                         describe_carrier(carrier, text));
        return false;
    }
    bool sealed = answer.protect == UETD_PROTECT_TSS;
    if (sealed && (answer.wrong_trailer || device->protect != UETD_PROTECT_TSS)) {
        uetd_doctor_stuck(doctor,
                          "the DUT answers on %s under TSS, and the profile has no key "
                          "that opens the answer",
                          describe_carrier(carrier, text));
        return false;
    }
    device->protect = answer.protect;
    device->vlan = answer.vlan;
    uetd_doctor_ok(doctor, "the DUT answers on %s", describe(device, text));
    if (answer.wrong_trailer)
        uetd_doctor_advise(doctor, "its CRC is wrong, or four stray bytes end its packets");
    return true;
}

static void report_silence(const struct search *search)
{
    uetd_doctor_stuck(
        search->doctor, "no UET answer on %s, with a CRC or without%s. %s", search->silent,
        search->declared.protect == UETD_PROTECT_TSS ? ", nor under TSS" : "",
        search->refused
            ? "A kernel at the DUT's address refused with ICMP errors: is its UET stack running?"
            : "Check that its UET stack runs, its port or protocol, and any TSS keys; `doctor "
              "--path` checks what lies between");
}

void uetd_doctor_wire(struct uetd_doctor *doctor)
{
    struct uetd_profile *profile = doctor->profile;
    if (doctor->stuck || !uetd_doctor_has_endpoint(profile) ||
        (profile->attachment != UETD_ATTACH_RAW && profile->attachment != UETD_ATTACH_UDP))
        return;
    struct search search = {.doctor = doctor, .declared = profile->device};
    struct uetd_device found = profile->device;
    const struct carrier carriers[] = {carrier_of(&found),
                                       {false, found.udp_port},
                                       {true, found.ip_protocol},
                                       {false, UETD_UDP_PORT},
                                       {true, UETD_PROTOCOL_EXPERIMENTAL},
                                       {false, REFERENCE_PORT},
                                       {false, SUE_PORT}};
    for (size_t i = 0; i < UETD_COUNT(carriers) && !doctor->stuck; i++) {
        bool wanted = !doctor->target || !doctor->contacted;
        for (size_t earlier = 0; earlier < i; earlier++)
            wanted &= !same_carrier(carriers[earlier], carriers[i]);
        if (wanted && can_carry(doctor, carriers[i]) && try_carrier(&search, carriers[i]) &&
            !doctor->contacted) {
            found = profile->device;
            doctor->contacted = true;
        }
    }
    use_carrier(doctor, carrier_of(&found));
    profile->device = found;

    char stated[SETTING_TEXT];
    char working[SETTING_TEXT];
    if (doctor->stuck)
        return;
    if (!doctor->contacted)
        report_silence(&search);
    else if (*search.silent)
        uetd_doctor_ok(doctor, "it is silent on %s", search.silent);
    doctor->is_miswired =
        strcmp(describe(&search.declared, stated), describe(&found, working)) != 0;
    if (doctor->is_miswired && !doctor->found)
        uetd_doctor_problem(doctor, "the profile says %s: put the lines below in its [wire]",
                            stated);
}
