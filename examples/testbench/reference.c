/*
 * The kit from C. Seeded writes go over a bad link to the model, which stands in for a device, and
 * the checker judges it. Name a variant or a fault to see another device:
 *
 *     cc reference.c $(pkg-config --cflags --libs uetdrill) && ./a.out [BEHAVIOUR]
 */
#include <uetdrill/kit.h>

#include <stdio.h>

enum {
    FRAME_TIME = 100, /* ns */
    COULD_NOT_RUN = 2,
};

struct bench {
    struct uetd_setup *setup;
    struct uetd_checker *checker;
    struct uetd_peer *ends[2]; /* by enum uetd_end */
    uetd_time now;
    struct uetd_error error;
};

static bool set_up(struct bench *bench, const char *behaviour)
{
    struct uetd_error *error = &bench->error;
    bench->setup = uetd_setup_new(NULL, error);
    if (!bench->setup || !uetd_setup_set(bench->setup, "region.length", "1MiB", error) ||
        !uetd_setup_set(bench->setup, "region.key", "0x5eed", error))
        return false;
    bench->checker = uetd_checker_open(bench->setup, 0, NULL, error);
    if (!bench->checker)
        return false;
    bench->ends[UETD_END_DEVICE] =
        uetd_peer_new(bench->setup, UETD_END_DEVICE, behaviour, 1, error);
    if (!bench->ends[UETD_END_DEVICE])
        return false;
    bench->ends[UETD_END_TESTER] = uetd_peer_new(bench->setup, UETD_END_TESTER, NULL, 1, error);
    return bench->ends[UETD_END_TESTER] &&
           uetd_peer_stimulate(bench->ends[UETD_END_TESTER],
                               "messages=100 reorder=8 duplicate=5% loss=2%", error);
}

/* Carries one frame from that end to the other, if it has one. */
static bool carry(struct bench *bench, enum uetd_end from, enum uetd_end to)
{
    uint8_t frame[UETD_MAX_FRAME];
    uint32_t length;
    if (!uetd_peer_next(bench->ends[from], bench->now, frame, sizeof frame, &length, &bench->error))
        return false;
    if (!length)
        return true;
    return uetd_checker_see(bench->checker, from, bench->now, frame, length, &bench->error) &&
           uetd_peer_receive(bench->ends[to], bench->now, frame, length, &bench->error);
}

static bool simulate(struct bench *bench)
{
    while (uetd_peer_pending(bench->ends[UETD_END_TESTER])) {
        if (!carry(bench, UETD_END_TESTER, UETD_END_DEVICE) ||
            !carry(bench, UETD_END_DEVICE, UETD_END_TESTER))
            return false;
        uetd_time tester = uetd_peer_deadline(bench->ends[UETD_END_TESTER]);
        uetd_time device = uetd_peer_deadline(bench->ends[UETD_END_DEVICE]);
        uetd_time next = tester < device ? tester : device;
        if (next == UETD_NEVER)
            break;
        bench->now = next + FRAME_TIME;
    }
    return uetd_checker_finish(bench->checker, &bench->error);
}

int main(int argc, char **argv)
{
    struct bench bench = {0};
    int status = COULD_NOT_RUN;
    if (set_up(&bench, argc > 1 ? argv[1] : NULL) && simulate(&bench)) {
        fputs(uetd_checker_report(bench.checker), stdout);
        status = uetd_checker_status(bench.checker);
    } else {
        fprintf(stderr, "%s\n", bench.error.text);
    }
    uetd_peer_free(bench.ends[UETD_END_TESTER]);
    uetd_peer_free(bench.ends[UETD_END_DEVICE]);
    uetd_checker_free(bench.checker);
    uetd_setup_free(bench.setup);
    return status;
}
