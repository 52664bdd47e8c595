/* `doctor --path`: what the rig drops, repeats, rewrites or reorders, each way. */
#include "doctor/doctor.h"

#include "base/text.h"
#include "codec/address.h"
#include "codec/field.h"
#include "doctor/visit.h"

#include <inttypes.h>
#include <string.h>

enum {
    COPIES = 4,
    LEAST_PAYLOAD_MTU = 1024,
    FIRST_ENTROPY = 61000, /* above the ports that Linux hands out */
    TRIAL_LIMIT = 32,
    CHANGE_LIMIT = 64,
    TEXT = 160,
};

enum group {
    GROUP_PLAIN,
    GROUP_DSCP,
    GROUP_ECN,
    GROUP_SIZE,
    GROUP_FLAW,
    GROUP_BURST,
    GROUP_COUNT
};

struct trial {
    enum group group;
    bool needed; /* by the tests that this profile gets; else a finding is advice */
    char what[TEXT];
    struct uetd_probe_series series;
};

struct tally {
    unsigned arrived, repeated, overtaken, damaged;
};

struct doctor_path {
    struct uetd_doctor *doctor;
    struct uetd_visit *visit;
    struct trial trials[TRIAL_LIMIT];
    size_t count, sent;
    uint16_t numbers;
    unsigned findings;
    char changes[CHANGE_LIMIT][2 * TEXT]; /* each is said once */
    size_t change_count;
};

static const char *const legs[UETD_LEG_COUNT] = {"to the DUT", "from the DUT"};

UETD_PRINTF(3, 4)
static struct trial *add(struct doctor_path *path, enum group group, const char *format, ...)
{
    struct trial *trial = &path->trials[path->count++];
    uint16_t count = group == GROUP_BURST ? UETD_PROBE_SERIES_LIMIT : COPIES;
    *trial = (struct trial){.group = group,
                            .needed = true,
                            .series = {.first = path->numbers,
                                       .count = count,
                                       .entropy = path->doctor->profile->device.udp_port}};
    path->numbers += count;
    UETD_FORMAT(trial->what, sizeof trial->what, format);
    return trial;
}

static struct tally tally(const struct doctor_path *path, const struct trial *trial,
                          enum uetd_leg leg)
{
    const struct uetd_probe_log *log = &path->visit->logs[leg];
    struct tally tally = {0};
    uint64_t seen = 0;
    for (size_t i = 0; i < log->count; i++) {
        unsigned index = (uint16_t)(log->items[i].number - trial->series.first);
        if (index >= trial->series.count)
            continue;
        if (UETD_IN(index, seen)) {
            tally.repeated++;
            continue;
        }
        tally.arrived++;
        tally.overtaken += seen > UETD_BIT(index);
        tally.damaged += !log->items[i].intact;
        seen |= UETD_BIT(index);
    }
    return tally;
}

static bool gets_through(const struct doctor_path *path, const struct trial *trial)
{
    return tally(path, trial, UETD_LEG_OUT).arrived && tally(path, trial, UETD_LEG_BACK).arrived;
}

/* Without a map the tests send DSCP 0 alone, so the model's values stand in as samples. */
static void plan_dscps(struct doctor_path *path, const struct uetd_device *device)
{
    struct uetd_device usual;
    uetd_device_defaults(&usual);
    const struct uetd_dscp_map *map = device->has_dscp_map ? &device->dscp : &usual.dscp;
    const uint8_t dscps[] = {map->control, map->trimmable, map->trimmable_rtx,
                             map->no_trim, map->trimmed,   map->trimmed_lasthop};
    uint64_t planned = UETD_BIT(0);
    for (size_t i = 0; i < UETD_COUNT(dscps); i++) {
        if (UETD_IN(dscps[i], planned))
            continue;
        struct trial *trial = add(path, GROUP_DSCP, "with DSCP %u", dscps[i]);
        trial->series.dscp[0] = trial->series.dscp[1] = dscps[i];
        trial->needed = device->has_dscp_map;
        planned |= UETD_BIT(dscps[i]);
    }
}

static void plan_flaws(struct doctor_path *path, const struct uetd_device *device)
{
    if (!device->ipv6)
        add(path, GROUP_FLAW, "with a wrong IP checksum")->series.flaw = UETD_FLAW_IP_CHECKSUM;
    if (!device->native) {
        add(path, GROUP_FLAW, "with a wrong UDP checksum")->series.flaw = UETD_FLAW_UDP_CHECKSUM;
        add(path, GROUP_FLAW, "with the stale UDP length of a trimmed one")->series.flaw =
            UETD_FLAW_UDP_LENGTH;
    }
    add(path, GROUP_FLAW, "with padding")->series.flaw = UETD_FLAW_PADDING;
    struct trial *lldp = add(path, GROUP_FLAW, "of LLDP, which suites/link needs");
    lldp->series.flaw = UETD_FLAW_LLDP;
    lldp->needed = uetd_profile_count(path->doctor->profile, "link") != 0;
}

static void plan_singles(struct doctor_path *path)
{
    const struct uetd_device *device = &path->doctor->profile->device;
    add(path, GROUP_PLAIN, "that are short and plain");
    plan_dscps(path, device);
    for (unsigned ecn = UETD_ECN_ECT1; ecn <= UETD_ECN_CE; ecn++)
        add(path, GROUP_ECN, "with ECN %s", uetd_name_of(UETD_KIND_ECN, ecn))->series.ecn =
            (uint8_t)ecn;
    for (uint32_t mtu = LEAST_PAYLOAD_MTU;
         mtu / 2 < device->payload_mtu || mtu == LEAST_PAYLOAD_MTU; mtu *= 2) {
        uint32_t payload = UETD_MIN(mtu, device->payload_mtu);
        uint32_t size = uetd_doctor_longest(device, payload);
        add(path, GROUP_SIZE, "of %u bytes, as pds.payload_mtu = %u needs", size, payload)
            ->series.size = (uint16_t)size;
    }
    if (path->doctor->profile->attachment == UETD_ATTACH_RAW)
        plan_flaws(path, device);
}

/* They are made of what got through alone, so that they show what only a burst shows. */
static void plan_bursts(struct doctor_path *path)
{
    const struct uetd_profile *profile = path->doctor->profile;
    uint16_t size = 0;
    uint8_t ecn = UETD_ECN_NOT_ECT;
    uint8_t dscps[2] = {0};
    for (const struct trial *trial = path->trials; trial < path->trials + path->count; trial++) {
        if (!gets_through(path, trial))
            continue;
        size = UETD_MAX(size, trial->series.size);
        if (trial->series.ecn == UETD_ECN_ECT0)
            ecn = UETD_ECN_ECT0;
        if (trial->group == GROUP_DSCP && !dscps[1])
            dscps[dscps[0] != 0] = trial->series.dscp[0];
    }
    size_t first = path->count;
    add(path, GROUP_BURST, "in a burst on one entropy value");
    struct trial *sprayed = add(path, GROUP_BURST, "in a burst over as many entropy values");
    sprayed->series.entropy = FIRST_ENTROPY;
    sprayed->series.entropy_step = 1;
    sprayed->needed = !profile->fixed_entropy;
    if (dscps[0]) {
        struct trial *mixed =
            add(path, GROUP_BURST, "in a burst of DSCP %u and %u by turns", dscps[0], dscps[1]);
        memcpy(mixed->series.dscp, dscps, sizeof dscps);
        mixed->needed = profile->device.has_dscp_map;
    }
    for (size_t i = first; i < path->count; i++) {
        path->trials[i].series.size = size;
        path->trials[i].series.ecn = ecn;
    }
}

static bool send_planned(struct doctor_path *path, struct uetd_error *error)
{
    for (; path->sent < path->count; path->sent++)
        if (!uetd_visit_send(path->visit, &path->trials[path->sent].series, error))
            return false;
    return uetd_visit_collect(path->visit, error);
}

static void say_count(struct doctor_path *path, const struct trial *trial, enum uetd_leg leg,
                      const char *verb, unsigned count)
{
    if (!count)
        return;
    path->findings++;
    uetd_doctor_say(path->doctor, trial->needed ? UETD_DOCTOR_PROBLEM : UETD_DOCTOR_ADVICE,
                    "%s, the rig %s %u of %u packets %s", legs[leg], verb, count,
                    trial->series.count, trial->what);
}

/* False if it has been said before. */
static bool say_change(struct doctor_path *path, const struct trial *trial, enum uetd_leg leg,
                       const char *change)
{
    char line[sizeof *path->changes];
    snprintf(line, sizeof line, "%s, the rig %s", legs[leg], change);
    path->findings++;
    for (size_t i = 0; i < path->change_count; i++)
        if (strcmp(path->changes[i], line) == 0)
            return false;
    if (path->change_count < CHANGE_LIMIT)
        memcpy(path->changes[path->change_count++], line, sizeof line);
    uetd_doctor_say(path->doctor, trial->needed ? UETD_DOCTOR_PROBLEM : UETD_DOCTOR_ADVICE,
                    "%s in packets %s", line, trial->what);
    return true;
}

static const char *format_value(const struct uetd_field *field, const struct uetd_packet *packet,
                                char text[UETD_ADDRESS_TEXT])
{
    struct uetd_wide value = uetd_field_get(field, packet);
    const char *name = uetd_name_of(field->kind, value.low);
    if (field->kind == UETD_KIND_ADDRESS)
        return uetd_format_ip(value, packet->ipv6, text);
    snprintf(text, UETD_ADDRESS_TEXT, "%" PRIu64, value.low);
    return name ? name : text;
}

/* A router changes these of every packet, and no test minds. */
static bool may_change(const struct uetd_field *field)
{
    return field->kind == UETD_KIND_MAC ||
           uetd_words_have("ip.ttl ip.checksum eth.type vlan.type", field->name);
}

static void decode_sighting(const struct doctor_path *path, const struct uetd_probe_sighting *seen,
                            struct uetd_packet *packet)
{
    struct uetd_wire wire = uetd_device_wire(&path->doctor->profile->device);
    wire.protect = UETD_PROTECT_NONE;
    uetd_decode(&wire, (struct uetd_bytes){seen->headers, seen->header_size, seen->length}, packet);
}

static bool is_mended(const struct uetd_probe_sighting *seen, const struct uetd_packet *packet)
{
    const struct uetd_header *ip = &packet->headers[UETD_LAYER_IP];
    return ip->length && uetd_ip_checksum(seen->headers + ip->offset, ip->length) == 0;
}

/* True if anything new was said. *hops grows to the number of routers that the probe passed. */
static bool compare(struct doctor_path *path, const struct trial *trial, enum uetd_leg leg,
                    const struct uetd_probe_sighting *seen, unsigned *hops)
{
    uint8_t frame[UETD_MAX_FRAME];
    struct uetd_probe_message original;
    struct uetd_packet sent, came;
    size_t length = uetd_probe_frame(&path->visit->routes[leg], &trial->series,
                                     seen->number - (unsigned)trial->series.first, frame);
    if (!uetd_probe_read(frame, length, &original))
        return false;
    decode_sighting(path, &original.sighting, &sent);
    decode_sighting(path, seen, &came);
    if (came.ip.ttl < sent.ip.ttl)
        *hops = UETD_MAX(*hops, (unsigned)(sent.ip.ttl - came.ip.ttl));

    bool said = false;
    if (sent.vlan_count != came.vlan_count)
        said |= say_change(path, trial, leg,
                           sent.vlan_count < came.vlan_count ? "adds a VLAN tag"
                                                             : "removes the VLAN tag");
    if (trial->series.flaw == UETD_FLAW_IP_CHECKSUM && is_mended(seen, &came))
        said |= say_change(path, trial, leg, "mends the checksum");
    if (trial->series.flaw == UETD_FLAW_PADDING &&
        seen->length - seen->header_size < (int)length - original.sighting.header_size)
        said |= say_change(path, trial, leg, "cuts the padding off");
    struct uetd_field_walk walk = {0};
    for (const struct uetd_field *field; (field = uetd_field_next(&sent, &walk));) {
        char change[TEXT], before[UETD_ADDRESS_TEXT], after[UETD_ADDRESS_TEXT];
        if (may_change(field) || !uetd_field_in(field, &came) ||
            uetd_wide_equal(uetd_field_get(field, &sent), uetd_field_get(field, &came)))
            continue;
        bool is_mark = field->kind == UETD_KIND_ECN || strcmp(field->name, "ip.dscp") == 0;
        snprintf(change, sizeof change, "%s %s from %s to %s", is_mark ? "re-marks" : "rewrites",
                 field->name, format_value(field, &sent, before),
                 format_value(field, &came, after));
        said |= say_change(path, trial, leg, change);
    }
    return said;
}

static void judge_trial(struct doctor_path *path, const struct trial *trial, enum uetd_leg leg,
                        unsigned *hops)
{
    const struct uetd_probe_log *log = &path->visit->logs[leg];
    struct tally counts = tally(path, trial, leg);
    say_count(path, trial, leg, "drops", trial->series.count - counts.arrived);
    say_count(path, trial, leg, "damages", counts.damaged);
    say_count(path, trial, leg, "repeats", counts.repeated);
    say_count(path, trial, leg, "reorders", counts.overtaken);
    for (size_t i = 0; i < log->count; i++)
        if ((uint16_t)(log->items[i].number - trial->series.first) < trial->series.count &&
            compare(path, trial, leg, &log->items[i], hops))
            break;
}

static void judge(struct doctor_path *path)
{
    static const char *const subjects[GROUP_COUNT] = {
        [GROUP_PLAIN] = "short packets arrive unchanged, both ways",
        [GROUP_DSCP] = "DSCP values arrive unchanged, both ways",
        [GROUP_ECN] = "ECN values arrive unchanged, both ways",
        [GROUP_SIZE] = "full packets arrive unchanged, both ways",
        [GROUP_FLAW] = "wrong checksums, stale lengths, padding and LLDP reach the DUT unchanged",
        [GROUP_BURST] = "bursts arrive whole and in order, both ways",
    };
    const struct trial *end = path->trials + path->count;
    unsigned hops = 0;
    for (const struct trial *trial = path->trials; trial < end; trial++) {
        judge_trial(path, trial, UETD_LEG_OUT, &hops);
        if (!trial->series.flaw)
            judge_trial(path, trial, UETD_LEG_BACK, &hops);
        if (trial + 1 < end && trial[1].group == trial->group)
            continue;
        if (!path->findings)
            uetd_doctor_ok(path->doctor, "%s", subjects[trial->group]);
        path->findings = 0;
    }
    if (hops)
        uetd_doctor_advise(path->doctor, "the rig routes: it lowers the TTL by %u", hops);
    if (path->visit->own_drops || path->visit->far_drops)
        uetd_doctor_advise(path->doctor,
                           "the ends themselves could not send or take some frames: %" PRIu64
                           " at the tester, %" PRIu64 " at `serve`",
                           path->visit->own_drops, path->visit->far_drops);
}

/* The profile's commands may start the real DUT, so they run only if `serve` is not there yet. */
static struct uetd_visit *find_serve(struct uetd_profile *profile, struct uetd_error *error)
{
    struct uetd_profile_commands commands = profile->commands;
    bool has_agent = profile->agent.enabled;
    profile->commands = (struct uetd_profile_commands){0};
    profile->agent.enabled = false;
    struct uetd_visit *visit = uetd_visit_open(profile, error);
    if (visit || !(commands.start || has_agent))
        return visit;
    struct uetd_error absent = *error;
    profile->commands = commands;
    profile->agent.enabled = has_agent;
    if (!(visit = uetd_visit_open(profile, error)) && strcmp(absent.text, error->text) != 0)
        uetd_error_prefix(error, "%s. With the profile's commands: ", absent.text);
    return visit;
}

static bool send_trials(struct doctor_path *path, struct uetd_error *error)
{
    uetd_doctor_ok(path->doctor, "`serve` answers in the DUT's place");
    plan_singles(path);
    if (!send_planned(path, error))
        return false;
    plan_bursts(path);
    return send_planned(path, error);
}

void uetd_doctor_path(struct uetd_doctor *doctor)
{
    struct uetd_error error;
    uetd_doctor_host(doctor);
    if (doctor->stuck)
        return;
    struct doctor_path path = {.doctor = doctor, .visit = find_serve(doctor->profile, &error)};
    if (path.visit && send_trials(&path, &error))
        judge(&path);
    else
        uetd_doctor_problem(doctor, "%s", error.text);
    uetd_visit_close(path.visit);
}
