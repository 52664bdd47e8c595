/*
 * What must work before a UET packet is sent: the profile's commands, its agent, and neighbour
 * resolution. Beginning a test does all three, so each is let in by turns to see which one fails.
 */
#include "doctor/doctor.h"

#include "codec/address.h"

/* A port that has a MAC address is not resolved. No frame goes to this one. */
#define PLACEHOLDER UINT64_C(0x02ffffffffff)

static bool begins(struct uetd_doctor *doctor, struct uetd_error *error)
{
    bool began = uetd_dut_begin_test(doctor->session.dut, error);
    uetd_dut_end_test(doctor->session.dut);
    return began;
}

static void check_commands(struct uetd_doctor *doctor, bool has_agent)
{
    struct uetd_profile *profile = doctor->profile;
    struct uetd_error error;
    if (!uetd_doctor_attach(doctor))
        return;
    if (begins(doctor, &error)) {
        if (profile->commands.start || profile->commands.ready)
            uetd_doctor_ok(doctor, "the profile's commands bring the DUT up");
        if (has_agent)
            uetd_doctor_ok(doctor, "the agent answers");
        return;
    }
    if (!has_agent) {
        uetd_doctor_stuck(doctor, "%s", error.text);
        return;
    }
    /* The wire can be tried without it. */
    uetd_doctor_detach(doctor);
    profile->agent.enabled = false;
    check_commands(doctor, false);
    if (!doctor->stuck)
        uetd_doctor_problem(doctor, "%s", error.text);
}

static bool resolves(struct uetd_doctor *doctor, unsigned index, struct uetd_error *error)
{
    struct uetd_station *dut = &uetd_dut_site(doctor->session.dut)->cables[index].dut;
    struct uetd_error ignored;
    dut->mac = 0;
    if (begins(doctor, error))
        return true;
    /* Too many failures in a row would end the trying. */
    dut->mac = PLACEHOLDER;
    begins(doctor, &ignored);
    return false;
}

static bool resolves_untagged(struct uetd_doctor *doctor, unsigned index)
{
    struct uetd_port *port = &doctor->profile->ports[index];
    struct uetd_error ignored;
    uint16_t vlan = port->vlan;
    port->vlan = 0;
    if (vlan && resolves(doctor, index, &ignored))
        return true;
    port->vlan = vlan;
    return false;
}

/* `stated` is the MAC address in the profile, or 0. */
static void check_neighbour(struct uetd_doctor *doctor, unsigned index, uint64_t stated)
{
    struct uetd_cable *cable = &uetd_dut_site(doctor->session.dut)->cables[index];
    bool ipv6 = cable->dut.ip.high || cable->dut.ip.low >> 32;
    const char *protocol = ipv6 ? "neighbour discovery" : "ARP";
    char ip[UETD_ADDRESS_TEXT];
    char mac[UETD_ADDRESS_TEXT];
    char other[UETD_ADDRESS_TEXT];
    struct uetd_error error;
    unsigned vlan = doctor->profile->ports[index].vlan;
    uetd_format_ip(cable->dut.ip, ipv6, ip);
    uetd_format_mac(stated, other);
    if (resolves(doctor, index, &error)) {
        uetd_doctor_ok(doctor, "%s answers %s from %s", ip, protocol,
                       uetd_format_mac(cable->dut.mac, mac));
        if (stated && stated != cable->dut.mac)
            uetd_doctor_problem(doctor, "the profile gives %s the MAC address %s, not %s", ip,
                                other, mac);
    } else if (stated) {
        uetd_doctor_advise(doctor, "%s does not answer %s, so nothing confirms the profile's %s",
                           ip, protocol, other);
        cable->dut.mac = stated;
    } else if (resolves_untagged(doctor, index)) {
        uetd_doctor_problem(doctor, "%s answers %s untagged, but not on VLAN %u", ip, protocol,
                            vlan);
        if (!index)
            doctor->profile->device.vlan = 0;
    } else {
        uetd_doctor_stuck(doctor, "%s", error.text);
    }
}

static bool has_neighbour(const struct uetd_profile *profile, unsigned index)
{
    const struct uetd_wide *ip = &profile->ports[index].dut.ip;
    return uetd_doctor_interface(profile, index) &&
           (ip->high || ip->low || (!index && uetd_profile_stated(profile, "dut.ip")));
}

void uetd_doctor_reach(struct uetd_doctor *doctor)
{
    struct uetd_profile *profile = doctor->profile;
    if (profile->attachment != UETD_ATTACH_RAW && profile->attachment != UETD_ATTACH_UDP)
        return;
    uint64_t stated[UETD_PORT_LIMIT];
    for (unsigned i = 0; i < UETD_PORT_LIMIT; i++) {
        stated[i] = profile->ports[i].dut.mac || i ? profile->ports[i].dut.mac : profile->dut.mac;
        if (has_neighbour(profile, i))
            profile->ports[i].dut.mac = PLACEHOLDER;
    }
    bool per_test = profile->commands.per_test;
    profile->commands.per_test = false;
    check_commands(doctor, profile->agent.enabled);
    bool came_up = !doctor->stuck;
    for (unsigned i = 0; came_up && i < UETD_PORT_LIMIT; i++)
        if (has_neighbour(profile, i))
            check_neighbour(doctor, i, stated[i]);
    if (doctor->session.dut)
        *profile = uetd_profile_at(profile, uetd_dut_site(doctor->session.dut));
    profile->commands.per_test = per_test;
}
