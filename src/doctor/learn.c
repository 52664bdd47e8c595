/*
 * For `doctor --write`: learns the keys of a profile from what the DUT does. Each trial is a short
 * script, run under a copy of the profile that declares everything. What the user has stated is the
 * vendor's claim, and stays; only the framing and the payload MTU are corrected, since nothing
 * works without them.
 */
#include "doctor/doctor.h"

#include "base/units.h"
#include "doctor/findings.h"

#include <inttypes.h>

enum {
    SCRIPT_TEXT = 1024,
    SMALLEST_MTU = 1024,
    LARGEST_MTU = 8192,
    TIMER_TRIALS = 3,
    /* A shorter time is lost in the tester's own. */
    LEAST_TIMER_IN_TURNAROUNDS = 4
};

/* A trial's script reports this figure; a trial that could not be made gives UNKNOWN. */
#define REPORT "report \"found\" "
#define UNKNOWN UINT64_MAX
#define SUCCEEDS "maybe finished m within=timeout\n" REPORT "m.finished && !m.failed\n"

struct lesson {
    struct uetd_doctor *doctor;
    char features[UETD_FINDING_TEXT]; /* that trials declare */
    uint32_t mtu;                     /* likewise */
    uint64_t has, lacks;              /* bit n: enum uetd_feature_id n */
};

UETD_PRINTF(2, 3) static uint64_t trial(struct lesson *lesson, const char *format, ...)
{
    char script[SCRIPT_TEXT] = "title trial\n";
    char mtu[UETD_WORD_TEXT];
    UETD_FORMAT(script + strlen(script), sizeof script - strlen(script), format);
    snprintf(mtu, sizeof mtu, "%" PRIu32, lesson->mtu);
    const char *const keys[][2] = {
        {"dut.profile", "none"}, {"dut.features", lesson->features}, {"pds.payload_mtu", mtu}, {0}};
    struct uetd_outcome outcome;
    if (!uetd_doctor_try_under(lesson->doctor, keys, script, &outcome))
        return UNKNOWN;
    uint64_t figure = uetd_doctor_figure(&outcome, "found", UNKNOWN);
    uetd_outcome_free(&outcome);
    return figure;
}

static bool is_true(uint64_t figure)
{
    return figure && figure != UNKNOWN;
}

static bool is_stated(const struct lesson *lesson, const char *key)
{
    return uetd_profile_stated(lesson->doctor->profile, key) != NULL;
}

static void learn(struct lesson *lesson, const char *key, const char *value, const char *remark)
{
    struct uetd_doctor *doctor = lesson->doctor;
    struct uetd_error error;
    if (uetd_found_set(doctor->found, doctor->profile, key, value, remark, &error))
        uetd_doctor_ok(doctor, "%s = %s: %s", key, value, remark);
    else
        uetd_doctor_problem(doctor, "%s", error.text);
}

static void learn_number(struct lesson *lesson, const char *key, uint64_t value, const char *remark)
{
    char text[UETD_WORD_TEXT];
    snprintf(text, sizeof text, "%" PRIu64, value);
    learn(lesson, key, text, remark);
}

static void miss(struct lesson *lesson, const char *key, const char *remark)
{
    uetd_found_miss(lesson->doctor->found, lesson->doctor->profile, key, remark);
}

static void learn_framing(struct lesson *lesson)
{
    static const char remark[] = "the DUT answers so";
    const struct uetd_device device = lesson->doctor->profile->device;
    learn(lesson, "wire.native", device.native ? "yes" : "no", remark);
    if (device.native)
        learn_number(lesson, "wire.ip_protocol", device.ip_protocol, remark);
    else
        learn_number(lesson, "wire.udp_port", device.udp_port, remark);
    learn(lesson, "wire.protect", uetd_protect_names[device.protect], remark);
    if (device.vlan || is_stated(lesson, "wire.vlan"))
        learn_number(lesson, "wire.vlan", device.vlan, remark);
}

static void note_feature(struct lesson *lesson, enum uetd_feature_id feature, uint64_t figure)
{
    if (figure == UNKNOWN)
        return;
    if (figure) {
        lesson->has |= UETD_BIT(feature);
        return;
    }
    lesson->lacks |= UETD_BIT(feature);
    uetd_text_append(lesson->features, sizeof lesson->features, " -%s",
                     uetd_features[feature].name);
}

static void list_features(uint64_t set, char text[UETD_FINDING_TEXT])
{
    *text = '\0';
    for (size_t i = 0; i < UETD_FEATURE_COUNT; i++)
        if (UETD_IN(i, set))
            uetd_text_append(text, UETD_FINDING_TEXT, "%s%s", *text ? " " : "",
                             uetd_features[i].name);
}

/* A refusal may be of the operation or of the mode, so several operations are tried. */
static uint64_t takes_mode(struct lesson *lesson, const char *mode, const char *reply)
{
    static const char *const messages[] = {"write length=0 unexpected=1", "no_op", "usual",
                                           "send length=0 unexpected=1"};
    size_t count = strcmp(mode, "rudi") == 0 ? 1 : UETD_COUNT(messages);
    uint64_t figure = UNKNOWN;
    for (size_t i = 0; i < count && !is_true(figure); i++) {
        uint64_t taken = trial(lesson,
                               "message m %s mode=%s\nsend m%s\nmaybe %s within=timeout as a\n"
                               "if a.seen\nmaybe finished m within=grace\nend\n" REPORT
                               "a.seen && !(m.finished && m.status = RC_UNSUPPORTED_OP)\n",
                               messages[i], mode, count > 1 ? " ar=1" : "", reply);
        figure = taken == UNKNOWN ? figure : taken;
    }
    return figure;
}

static void learn_modes(struct lesson *lesson)
{
    char modes[UETD_FINDING_TEXT];
    note_feature(lesson, UETD_FEATURE_RUD, takes_mode(lesson, "rud", "ack"));
    note_feature(lesson, UETD_FEATURE_ROD, takes_mode(lesson, "rod", "ack"));
    note_feature(lesson, UETD_FEATURE_RUDI, takes_mode(lesson, "rudi", "rudi_response"));
    list_features(lesson->has, modes);
    uetd_doctor_ok(lesson->doctor, "it answers in these delivery modes: %s", modes);
}

/* Without an agent, a send arrives only if a program keeps a receive posted. */
static void learn_habits(struct lesson *lesson)
{
    static const char send[] = "transfer m send unexpected=1\nmaybe finished m within=timeout\n";
    static const char remark[] = "a send to this address succeeds";
    const struct uetd_profile *profile = lesson->doctor->profile;
    if (profile->agent.enabled || uetd_profile_count(profile, "habits"))
        return;
    if (!is_true(trial(lesson,
                       "%smaybe ack opcode=RESPONSE list!=EXPECTED within=grace as other\n" REPORT
                       "m.finished && !m.failed && !other.seen\n",
                       send)))
        return;
    uint64_t echo = trial(lesson,
                          "%smaybe request som=1 opcode=SEND within=timeout as echo\n"
                          "if echo.seen\n" REPORT "echo.pds.type\nend\n",
                          send);
    learn_number(lesson, "ses.job_id", profile->device.address.job_id, remark);
    learn_number(lesson, "ses.pid_on_fep", profile->device.address.pid_on_fep, remark);
    learn_number(lesson, "ses.resource_index", profile->device.address.resource_index, remark);
    learn(lesson, "habits.receives", "yes", "it takes a send that no agent has prepared for");
    if (echo == UNKNOWN)
        return;
    bool is_rod = echo == UETD_PDS_ROD_REQ || echo == UETD_PDS_ROD_CC_REQ;
    learn(lesson, "habits.echoes", "yes", "it sends a message back");
    learn(lesson, "habits.echo_mode", is_rod ? "rod" : "rud", "the mode of that message");
}

static bool has_target(const struct uetd_profile *profile)
{
    return profile->agent.enabled || profile->has_region || profile->habits.receives;
}

static void learn_operations(struct lesson *lesson)
{
    static const struct {
        enum uetd_feature_id feature;
        const char *message;
    } operations[] = {
        {UETD_FEATURE_NO_OP, "no_op"},
        {UETD_FEATURE_WRITE, "write"},
        {UETD_FEATURE_READ, "read"},
        {UETD_FEATURE_SEND, "send"},
        {UETD_FEATURE_LONG_SEND, "send length=max(profile.habits.message_size, mtu+1)"},
        {UETD_FEATURE_TAGGED, "tagged_send"},
        {UETD_FEATURE_HEADER_DATA, "usual header_data=1"},
        {UETD_FEATURE_DC, "usual dc=1"},
    };
    for (size_t i = 0; i < UETD_COUNT(operations); i++)
        note_feature(lesson, operations[i].feature,
                     trial(lesson, "transfer m %s\n" SUCCEEDS, operations[i].message));
}

static uint32_t largest_passing(struct lesson *lesson, const char *script)
{
    for (lesson->mtu = LARGEST_MTU; lesson->mtu >= SMALLEST_MTU; lesson->mtu /= 2)
        if (is_true(trial(lesson, "%s", script)))
            return lesson->mtu;
    return 0;
}

static uint32_t largest_accepted(struct lesson *lesson)
{
    if (!has_target(lesson->doctor->profile))
        return largest_passing(lesson, "message m write length=mtu unexpected=1\nsend m ar=1\n"
                                       "maybe ack ack_psn=m[0].psn within=timeout as a\n" REPORT
                                       "a.seen\n");
    uint32_t mtu = largest_passing(
        lesson, "transfer m usual length=max(profile.habits.message_size, 2*mtu)\n" SUCCEEDS);
    /* AI Base has no sends of several packets. */
    return mtu ? mtu : largest_passing(lesson, "transfer m usual length=mtu\n" SUCCEEDS);
}

/* What it sends is the better witness: many a DUT takes packets of any size. */
static void learn_mtu(struct lesson *lesson)
{
    uint32_t usual = lesson->doctor->profile->device.payload_mtu;
    uint32_t accepted = largest_accepted(lesson);
    lesson->mtu = accepted ? accepted : usual;
    uint64_t sent = trial(lesson,
                          "start m usual length=choose(profile.habits.message_size, 0, %d)\n"
                          "await request som=1 eom=0 as first\n" REPORT "first.bytes\n",
                          LARGEST_MTU + 1);
    if (sent >= SMALLEST_MTU && sent <= LARGEST_MTU && !(sent & (sent - 1)))
        learn_number(lesson, "pds.payload_mtu", sent, "the size of the packets that it sends");
    else if (accepted && accepted < LARGEST_MTU)
        learn_number(lesson, "pds.payload_mtu", accepted, "the largest size that gets through");
    else
        miss(lesson, "pds.payload_mtu",
             accepted ? "it takes packets of any size, and sends none"
                      : "no message of full packets got through");
    lesson->mtu = lesson->doctor->profile->device.payload_mtu;
}

static void learn_features(struct lesson *lesson)
{
    struct uetd_doctor *doctor = lesson->doctor;
    const struct uetd_device *device = &doctor->profile->device;
    char text[UETD_FINDING_TEXT];
    if (is_stated(lesson, "dut.features") ||
        (is_stated(lesson, "dut.profile") && device->profile)) {
        list_features(lesson->lacks & device->features, text);
        if (*text)
            uetd_doctor_problem(doctor, "the profile declares %s, which the DUT does not answer",
                                text);
        return;
    }
    learn_operations(lesson);
    lesson->has |=
        UETD_BIT(device->address.relative ? UETD_FEATURE_RELATIVE : UETD_FEATURE_ABSOLUTE);
    list_features(lesson->has, text);
    learn(lesson, "dut.profile", "none", "NOT LEARNED: put the UEC profile that is claimed here");
    learn(lesson, "dut.features", text, "these were seen to work; it may have more");
}

static void learn_window(struct lesson *lesson)
{
    if (is_stated(lesson, "pds.mpr"))
        return;
    uint64_t mpr = trial(lesson, "message m no_op\nsend m ar=1\nawait ack as a\n"
                                 "if a.pds.type != ACK\n" REPORT "a.mpr\nend\n");
    if (is_true(mpr))
        learn_number(lesson, "pds.mpr", mpr, "the window that its ACKs advertise");
    else
        miss(lesson, "pds.mpr", "its ACKs advertise no window");
}

/* Down to two digits, since what is measured is the timer and a little more. */
static uetd_time round_time(uetd_time time)
{
    uetd_time unit = 1;
    while (time / unit >= 100)
        unit *= 10;
    return time / unit * unit;
}

/* From a dropped request, or a NACK of it, to its resend. A busy host only adds, so the least
 * counts. */
static uetd_time time_to_resend(struct lesson *lesson, const char *provocation, const char *since)
{
    uetd_time least = UNKNOWN;
    for (unsigned i = 0; i < TIMER_TRIALS; i++) {
        uetd_time time = trial(lesson,
                               "tamper in request eom=1 count=1 drop\ntamper out nack drop\n"
                               "start m usual\nawait request eom=1 as p\n%s"
                               "await request psn=p.psn within=8*timeout as again\n" REPORT
                               "again.time - %s.time\n",
                               provocation, since);
        if (time == UNKNOWN)
            return time;
        least = UETD_MIN(least, time);
    }
    return least < LEAST_TIMER_IN_TURNAROUNDS * lesson->doctor->turnaround ? UNKNOWN : least;
}

static void learn_timers(struct lesson *lesson)
{
    const struct uetd_profile *profile = lesson->doctor->profile;
    const char *why_not = profile->agent.enabled || profile->habits.echoes
                              ? "no resend could be timed"
                              : "the DUT sends only with an agent, or as an echo";
    char text[UETD_TIME_TEXT];
    uetd_time time = is_stated(lesson, "pds.rto") ? UNKNOWN : time_to_resend(lesson, "", "p");
    if (time != UNKNOWN)
        learn(lesson, "pds.rto", uetd_format_time(round_time(time), text),
              "measured, from a request to its resend");
    miss(lesson, "pds.rto", why_not);
    time = is_stated(lesson, "pds.nack_retx_time") || !profile->device.rto
               ? UNKNOWN
               : time_to_resend(lesson, "send nack NO_PKT_BUFFER to=p as refusal\n", "refusal");
    if (time < profile->device.rto / 2)
        learn(lesson, "pds.nack_retx_time", uetd_format_time(round_time(time), text),
              "measured, from a NACK to the resend");
    miss(lesson, "pds.nack_retx_time", why_not);
}

static void mark_the_rest(struct lesson *lesson)
{
    static const char unseen[] = "no packet shows it";
    static const char *const keys[][2] = {
        {"pds.default_mpr", "the window that it keeps to until one is advertised"},
        {"pds.max_rto_retx", "how often it resends before it gives up"},
        {"pds.max_nack_retx", "the same after NACKs"},
        {"pds.max_pdcs", "how many PDCs it takes"},
        {"ses.job_id", unseen},
        {"ses.pid_on_fep", unseen},
        {"ses.resource_index", unseen},
        {"ses.atomic_opcodes", "atomics are not tried"},
        {"ses.atomic_datatypes", "atomics are not tried"},
        {"dscp.trimmable", "with no_trim, control and trimmed, it lets trimming be tested"},
        {"agent.command", "an agent lets most of the skipped tests run"},
    };
    for (size_t i = 0; i < UETD_COUNT(keys); i++)
        miss(lesson, keys[i][0], keys[i][1]);
}

void uetd_doctor_learn(struct uetd_doctor *doctor)
{
    struct lesson lesson = {doctor, "all", doctor->profile->device.payload_mtu, 0, 0};
    struct uetd_outcome outcome;
    if (!doctor->found || !doctor->contacted)
        return;
    learn_framing(&lesson);
    learn_modes(&lesson);
    const char *const keys[][2] = {{"dut.profile", "none"}, {"dut.features", lesson.features}, {0}};
    if (uetd_doctor_try_under(doctor, keys, "title trial\nturnaround\n", &outcome)) {
        doctor->turnaround = uetd_doctor_figure(&outcome, "turnaround", 0);
        uetd_outcome_free(&outcome);
    }
    learn_habits(&lesson);
    learn_mtu(&lesson);
    learn_features(&lesson);
    learn_window(&lesson);
    learn_timers(&lesson);
    mark_the_rest(&lesson);
}
