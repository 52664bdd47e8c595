#include "doctor/visit.h"

#include "base/error.h"
#include "codec/address.h"
#include "os/clock.h"

#include <stdlib.h>

enum {
    ASKINGS = 12,
    WAITS_IN_TIMEOUT = 4,
};

/* Logs probes until the deadline, or until the reply to the latest request comes. */
static enum uetd_wait listen_until(struct uetd_visit *visit, uetd_time deadline,
                                   struct uetd_probe_message *message, struct uetd_error *error)
{
    struct uetd_arrival frame;
    enum uetd_wait wait;
    while ((wait = uetd_dut_receive(visit->dut, deadline, &frame, error)) == UETD_WAIT_FRAME) {
        bool read = uetd_probe_read(frame.bytes, frame.length, message);
        if (read && message->version != UETD_PROBE_VERSION) {
            uetd_error_set(error,
                           "`serve` speaks version %u, and this uetdrill %d: run the same "
                           "at both ends",
                           message->version, UETD_PROBE_VERSION);
            return UETD_WAIT_ERROR;
        }
        bool ours = read && message->visit == visit->routes->visit;
        if (ours && message->verb == UETD_PROBE_REPLY && message->serial == visit->serial)
            break;
        if (ours && message->verb == UETD_PROBE_ITSELF)
            uetd_probe_log_add(&visit->logs[UETD_LEG_BACK], &message->sighting);
        if (frame.time > deadline)
            return UETD_WAIT_TIMEOUT;
    }
    return wait;
}

static bool explain_silence(const struct uetd_visit *visit, struct uetd_error *error)
{
    char ip[UETD_ADDRESS_TEXT];
    uetd_format_ip(visit->profile->dut.ip, visit->profile->device.ipv6, ip);
    if (visit->serial > 1)
        return UETD_FAIL(error, "`serve` at %s stopped answering, or the rig loses most packets",
                         ip);
    return UETD_FAIL(error,
                     "no `serve` answers at %s: start `uetdrill serve --dut` there, with the same "
                     "[wire]. If it runs, the rig drops even a short packet with DSCP 0",
                     ip);
}

/* One request and its reply. Returns how many entries that added to the log, or -1. */
static int exchange(struct uetd_visit *visit, struct uetd_probe_series series,
                    struct uetd_error *error)
{
    struct uetd_probe_log *log = &visit->logs[UETD_LEG_OUT];
    struct uetd_probe_message message = {.verb = UETD_PROBE_REQUEST,
                                         .serial = ++visit->serial,
                                         .from = log->count,
                                         .series = series};
    uint8_t frame[UETD_MAX_FRAME];
    size_t length = uetd_probe_message_frame(&visit->routes[UETD_LEG_OUT], &message, frame);
    enum uetd_wait wait = UETD_WAIT_TIMEOUT;
    for (unsigned asked = 0; asked < ASKINGS && wait == UETD_WAIT_TIMEOUT; asked++) {
        uetd_time deadline = uetd_clock_now() + visit->profile->waits.timeout / WAITS_IN_TIMEOUT;
        wait = uetd_dut_send(visit->dut, 0, frame, length, error)
                   ? listen_until(visit, deadline, &message, error)
                   : UETD_WAIT_ERROR;
    }
    if (wait == UETD_WAIT_TIMEOUT)
        explain_silence(visit, error);
    if (wait != UETD_WAIT_FRAME)
        return -1;
    if (message.digest != uetd_probe_digest(visit->routes[UETD_LEG_BACK])) {
        uetd_error_set(error, "`serve` has another tester.ip, encapsulation or VLAN than this "
                              "profile: give both ends the same");
        return -1;
    }
    for (size_t i = 0; i < message.count; i++)
        uetd_probe_log_add(log, &message.sightings[i]);
    visit->far_drops = message.drops;
    return message.count;
}

/* It also paces the series: the next one finds the way clear. */
static bool catch_up(struct uetd_visit *visit, struct uetd_probe_series series,
                     struct uetd_error *error)
{
    int count = exchange(visit, series, error);
    while (count == UETD_PROBE_REPLY_LIMIT &&
           visit->logs[UETD_LEG_OUT].count < UETD_PROBE_LOG_LIMIT)
        count = exchange(visit, (struct uetd_probe_series){0}, error);
    return count >= 0;
}

struct uetd_visit *uetd_visit_open(const struct uetd_profile *profile, struct uetd_error *error)
{
    struct uetd_visit *visit = uetd_allocate(sizeof *visit, error);
    if (!visit)
        return NULL;
    uint64_t number = uetd_clock_now();
    visit->profile = profile;
    if ((visit->dut = uetd_dut_open(profile, NULL, number, error)) &&
        uetd_dut_begin_test(visit->dut, error)) {
        const struct uetd_cable *cable = &uetd_dut_site(visit->dut)->cables[0];
        visit->routes[UETD_LEG_OUT] =
            (struct uetd_probe_route){&profile->device, cable->tester, cable->dut, number};
        visit->routes[UETD_LEG_BACK] =
            (struct uetd_probe_route){&profile->device, cable->dut, cable->tester, number};
        if (catch_up(visit, (struct uetd_probe_series){0}, error))
            return visit;
    }
    uetd_visit_close(visit);
    return NULL;
}

void uetd_visit_close(struct uetd_visit *visit)
{
    if (visit)
        uetd_dut_close(visit->dut);
    free(visit);
}

bool uetd_visit_send(struct uetd_visit *visit, const struct uetd_probe_series *series,
                     struct uetd_error *error)
{
    uint8_t frame[UETD_MAX_FRAME];
    for (unsigned i = 0; i < series->count; i++) {
        struct uetd_error ignored; /* too long for the tester's own MTU, which has been said */
        size_t length = uetd_probe_frame(&visit->routes[UETD_LEG_OUT], series, i, frame);
        visit->unsent += !length || !uetd_dut_send(visit->dut, 0, frame, length, &ignored);
    }
    struct uetd_probe_series back = series->flaw ? (struct uetd_probe_series){0} : *series;
    visit->sent[UETD_LEG_OUT] += series->count;
    visit->sent[UETD_LEG_BACK] += back.count;
    return catch_up(visit, back, error);
}

/* Repeats are left out. */
static size_t count_missing(const struct uetd_visit *visit)
{
    size_t missing = 0;
    for (unsigned leg = 0; leg < UETD_LEG_COUNT; leg++) {
        bool seen[UETD_PROBE_LOG_LIMIT] = {0};
        size_t left = visit->sent[leg];
        for (size_t i = 0; left && i < visit->logs[leg].count; i++) {
            bool *mark = &seen[visit->logs[leg].items[i].number % UETD_PROBE_LOG_LIMIT];
            left -= !*mark;
            *mark = true;
        }
        missing += left;
    }
    return missing;
}

bool uetd_visit_collect(struct uetd_visit *visit, struct uetd_error *error)
{
    uetd_time pause = visit->profile->waits.timeout / WAITS_IN_TIMEOUT;
    size_t missing = count_missing(visit);
    for (unsigned idle = 0; missing && idle < WAITS_IN_TIMEOUT; idle++) {
        struct uetd_probe_message repeat;
        uetd_time deadline = uetd_clock_now() + pause;
        enum uetd_wait wait;
        while ((wait = listen_until(visit, deadline, &repeat, error)) == UETD_WAIT_FRAME)
            continue;
        if (wait == UETD_WAIT_ERROR || !catch_up(visit, (struct uetd_probe_series){0}, error))
            return false;
        if (count_missing(visit) < missing)
            idle = 0;
        missing = count_missing(visit);
    }
    visit->own_drops = visit->unsent + uetd_dut_drops(visit->dut);
    return true;
}
