/* The frames of `doctor --path`, and how `serve` answers them. */
#include "serve/mirror.h"
#include "support/unit.h"

#include <stdlib.h>
#include <string.h>

enum {
    VERSION_OFFSET = 14 + 20 + 8 + 4 + 13,
};

struct bench {
    const struct uetd_profile *profile;
    struct uetd_probe_route route;
    struct uetd_mirror mirror;
    unsigned probes, replies;
    struct uetd_probe_message last;
};

static bool take_sent(void *self, unsigned port, const uint8_t *frame, size_t length,
                      struct uetd_error *error)
{
    struct bench *bench = self;
    (void)port;
    (void)error;
    assert_true(uetd_probe_read(frame, length, &bench->last));
    bench->probes += bench->last.verb == UETD_PROBE_ITSELF;
    bench->replies += bench->last.verb == UETD_PROBE_REPLY;
    return true;
}

static int set_up(void **state)
{
    static const struct uetd_attachment attachment = {.send = take_sent};
    struct uetd_error error;
    struct bench *bench = *state = calloc(1, sizeof *bench);
    const struct uetd_profile *profile = bench->profile = uetd_profile_load(NULL, &error);
    bench->route = (struct uetd_probe_route){&profile->device, profile->tester, profile->dut, 7};
    bench->mirror =
        (struct uetd_mirror){.profile = profile, .attachment = &attachment, .link = bench};
    return 0;
}

static int tear_down(void **state)
{
    uetd_profile_free(((struct bench *)*state)->profile);
    free(*state);
    return 0;
}

static size_t request(const struct bench *bench, uint16_t serial, uint16_t count, uint8_t *frame)
{
    struct uetd_probe_message message = {
        .verb = UETD_PROBE_REQUEST, .serial = serial, .series.count = count};
    return uetd_probe_message_frame(&bench->route, &message, frame);
}

static void a_series_is_sent_once_and_is_bounded(void **state)
{
    struct bench *bench = *state;
    uint8_t frame[UETD_MAX_FRAME];
    size_t length = request(bench, 1, 5, frame);
    assert_true(uetd_mirror_take(&bench->mirror, frame, length));
    assert_true(uetd_mirror_take(&bench->mirror, frame, length));
    assert_false(uetd_mirror_take(&bench->mirror, frame,
                                  request(bench, 2, UETD_PROBE_SERIES_LIMIT + 1, frame)));
    bench->route.to.ip.low++;
    assert_true(uetd_mirror_take(&bench->mirror, frame, request(bench, 3, 5, frame)));
    assert_int_equal(bench->probes, 5);
    assert_int_equal(bench->replies, 2);
}

static void another_version_is_told_ours(void **state)
{
    struct bench *bench = *state;
    uint8_t frame[UETD_MAX_FRAME];
    size_t length = request(bench, 1, 5, frame);
    frame[VERSION_OFFSET]++;
    assert_true(uetd_mirror_take(&bench->mirror, frame, length));
    assert_int_equal(bench->probes, 0);
    assert_int_equal(bench->replies, 1);
    assert_int_equal(bench->last.version, UETD_PROBE_VERSION);
}

/* Each prefix is in memory of its own size, for the sanitizers. */
static void a_cut_message_is_refused(void **state)
{
    struct bench *bench = *state;
    struct uetd_probe_message reply = {.verb = UETD_PROBE_REPLY, .count = UETD_PROBE_REPLY_LIMIT};
    for (size_t i = 0; i < UETD_PROBE_REPLY_LIMIT; i++)
        reply.sightings[i].header_size = UETD_PROBE_HEADERS;
    uint8_t frame[UETD_MAX_FRAME];
    size_t length = uetd_probe_message_frame(&bench->route, &reply, frame);
    for (size_t size = 1; size <= length; size++) {
        uint8_t *prefix = memcpy(malloc(size), frame, size);
        assert_int_equal(uetd_probe_read(prefix, size, &reply), size == length);
        free(prefix);
    }
}

UNIT_MAIN(cmocka_unit_test_setup_teardown(a_series_is_sent_once_and_is_bounded, set_up, tear_down),
          cmocka_unit_test_setup_teardown(another_version_is_told_ours, set_up, tear_down),
          cmocka_unit_test_setup_teardown(a_cut_message_is_refused, set_up, tear_down))
