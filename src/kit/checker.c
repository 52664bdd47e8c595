#include "kit/checker.h"

#include "codec/address.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    EVERY_SIGHT = UETD_SEES_STORES | UETD_SEES_COMPLETIONS | UETD_SEES_WORDS | UETD_SEES_DELIVERIES,
};

/* NULL on an error. */
static struct uetd_checker *allocate(struct uetd_error *error)
{
    struct uetd_checker *checker = calloc(1, sizeof *checker);
    if (checker) {
        checker->results.status = UETD_EXIT_ERROR;
        checker->ledger = uetd_ledger_new();
    }
    if (checker && checker->ledger)
        return checker;
    free(checker);
    (void)UETD_FAIL_MEMORY(error);
    return NULL;
}

struct uetd_checker *uetd_checker_new(const struct uetd_checker_options *options,
                                      struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    if (!UETD_KIT_GIVEN(options, error))
        return NULL;
    if (!options->wire.udp_port && !options->wire.ip_protocol) {
        uetd_error_set(error, "neither a UDP port nor an IP protocol is given, so no frame is UET");
        return NULL;
    }
    struct uetd_oracle_config config = {.mtu_known = options->payload_mtu, .skew = options->skew};
    config.device.udp_port = options->wire.udp_port;
    config.device.ip_protocol = options->wire.ip_protocol;
    config.device.protect = options->wire.protect;
    config.device.payload_mtu = options->payload_mtu;
    struct uetd_checker *checker = allocate(error);
    if (!checker)
        return NULL;
    checker->wire = options->wire;
    checker->oracle = uetd_oracle_new(&config, checker->ledger);
    if (checker->oracle)
        return checker;
    uetd_checker_free(checker);
    (void)UETD_FAIL_MEMORY(error);
    return NULL;
}

bool uetd_checker_start_judging(struct uetd_checker *checker, struct uetd_error *error)
{
    const struct uetd_profile *profile = checker->profile;
    if (checker->oracle)
        return true;
    struct uetd_oracle_config config = {.device = checker->device,
                                        .declared = true,
                                        .mtu_known = true,
                                        .vantage = UETD_VANTAGE_TESTER,
                                        .has_dut = true,
                                        .dut = checker->address,
                                        .grace = profile->waits.grace};
    checker->oracle = uetd_oracle_new(&config, checker->ledger);
    return (checker->oracle || UETD_FAIL_MEMORY(error)) && uetd_upper_start(checker, error);
}

static bool set_up(struct uetd_checker *checker, const struct uetd_setup *setup, const char *folder,
                   struct uetd_error *error)
{
    const struct uetd_profile *profile = uetd_profile_copy(setup->declared);
    checker->profile = profile;
    checker->room = malloc(sizeof *checker->room);
    if (!profile || !checker->room || !uetd_device_cipher(&profile->device, &checker->cipher))
        return UETD_FAIL_MEMORY(error);
    /* These serve if a request comes before the first frame. */
    checker->device = profile->device;
    /* A testbench makes its own frames, which know nothing of a simulation's default address. */
    if (setup->runnable->attachment != UETD_ATTACH_COSIM ||
        uetd_profile_stated(setup->runnable, "dut.ip"))
        checker->address = setup->runnable->dut.ip;
    uetd_request_prepare(checker->room, setup->runnable, UETD_END_DEVICE);
    checker->wire = uetd_device_wire(&profile->device);
    checker->ledger->edition = profile->device.edition;
    checker->ledger->evidence = UETD_EVIDENCE_SIMULATION;
    if (uetd_profile_stated(profile, "dut.ip") && !uetd_checker_start_judging(checker, error))
        return false;
    return uetd_line_start(checker, error) && uetd_checker_results_start(checker, folder, error);
}

struct uetd_checker *uetd_checker_open(const struct uetd_setup *setup, unsigned sight,
                                       const char *folder, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    if (!UETD_KIT_GIVEN(setup, error))
        return NULL;
    if (sight & ~(unsigned)EVERY_SIGHT) {
        uetd_error_set(error, "%#x is no sum of enum uetd_sight", sight);
        return NULL;
    }
    struct uetd_checker *checker = allocate(error);
    if (!checker)
        return NULL;
    checker->sight = sight;
    if (set_up(checker, setup, folder && *folder ? folder : NULL, error))
        return checker;
    uetd_checker_free(checker);
    return NULL;
}

void uetd_checker_free(struct uetd_checker *checker)
{
    if (!checker)
        return;
    uetd_checker_results_free(checker);
    uetd_link_oracle_free(checker->link);
    uetd_scoreboard_free(checker->board);
    uetd_oracle_free(checker->oracle);
    uetd_cipher_free(checker->cipher);
    uetd_ledger_free(checker->ledger);
    uetd_profile_free(checker->profile);
    free(checker->unfinished.items);
    free(checker->syntax);
    free(checker->room);
    free(checker);
}

bool uetd_checker_takes(const struct uetd_checker *checker, unsigned sight,
                        struct uetd_error *error)
{
    static const char *const names[] = {"STORES", "COMPLETIONS", "WORDS", "DELIVERIES"};
    if (!UETD_KIT_GIVEN(checker, error))
        return false;
    if (!checker->profile)
        return UETD_FAIL(error, "this takes a checker of uetd_checker_open");
    if (checker->finished)
        return UETD_FAIL(error, "the checker has finished");
    unsigned lacking = sight & ~checker->sight;
    return !lacking || UETD_FAIL(error, "the checker was opened without SEES_%s",
                                 names[__builtin_ctz(lacking)]);
}

bool uetd_checker_conclude(struct uetd_checker *checker, bool taken, struct uetd_error *error)
{
    if (taken && checker->ledger->out_of_memory)
        taken = UETD_FAIL_MEMORY(error);
    if (taken || !checker || checker->finished || checker->refused)
        return taken;
    checker->refused = true;
    checker->first_refusal = *error;
    return false;
}

void uetd_checker_frame(struct uetd_checker *checker, uetd_time time, struct uetd_bytes frame)
{
    struct uetd_error error;
    if (!checker || checker->finished)
        return;
    if (checker->profile) {
        uetd_error_set(&error, "uetd_checker_frame has no direction; call uetd_checker_see");
        uetd_checker_conclude(checker, false, &error);
        return;
    }
    struct uetd_packet packet;
    uetd_decode(&checker->wire, frame, &packet);
    checker->frames++;
    uetd_oracle_packet(checker->oracle, checker->frames, time, &packet);
}

/* The oracles know the device by its address, so a frame that belies it would go unjudged. */
static bool check_sender(struct uetd_checker *checker, enum uetd_end from,
                         const struct uetd_packet *packet, struct uetd_error *error)
{
    bool from_device = from == UETD_END_DEVICE;
    if (!checker->oracle) {
        checker->address = from_device ? packet->ip.src : packet->ip.dst;
        checker->room->peer.ip = from_device ? packet->ip.dst : packet->ip.src;
        checker->room->ipv6 = packet->ipv6;
        if (!uetd_profile_stated(checker->profile, "wire.ipv6"))
            checker->device.ipv6 = packet->ipv6;
        if (!uetd_checker_start_judging(checker, error))
            return false;
    }
    checker->heard_device |= from_device;
    if (from_device == uetd_wide_equal(packet->ip.src, checker->address))
        return true;
    char source[UETD_ADDRESS_TEXT];
    char device[UETD_ADDRESS_TEXT];
    return UETD_FAIL(error,
                     "frame %" PRIu64 ", from the %s, has the source %s, and the device is %s; "
                     "check the direction and dut.ip",
                     checker->frames, from_device ? "device" : "tester",
                     uetd_format_ip(packet->ip.src, packet->ipv6, source),
                     uetd_format_ip(checker->address, checker->device.ipv6, device));
}

static bool see(struct uetd_checker *checker, enum uetd_end from, struct uetd_bytes bytes,
                struct uetd_error *error)
{
    checker->frames++;
    struct uetd_seen seen = {.frame = {.bytes = bytes,
                                       .number = checker->frames,
                                       .time = checker->now,
                                       .link_type = UETD_LINK_ETHERNET}};
    struct uetd_packet *packet = &seen.packet;
    uetd_decode(&checker->wire, bytes, packet);
    uetd_cipher_observe(checker->cipher, packet, checker->plaintext);
    seen.is_uet = packet->status != UETD_NOT_UET;
    if (seen.is_uet && packet->headers[UETD_LAYER_CARRIER].layout &&
        !check_sender(checker, from, packet, error))
        return false;
    uetd_line_frame(checker, from, &seen);
    if (checker->board) {
        uetd_upper_flush(checker);
        uetd_oracle_packet(checker->oracle, checker->frames, checker->now, packet);
        uetd_scoreboard_packet(checker->board, checker->frames, checker->now, packet);
    }
    return uetd_checker_results_frame(checker, from, &seen, error);
}

bool uetd_checker_see(struct uetd_checker *checker, enum uetd_end from, uetd_time now,
                      const uint8_t *frame, uint32_t length, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    bool taken =
        uetd_checker_takes(checker, 0, error) && uetd_kit_is_end(from, error) &&
        UETD_KIT_GIVEN(frame, error) &&
        ((length && length <= UETD_MAX_FRAME) ||
         UETD_FAIL(error, "a frame has 1 to %d bytes, not %" PRIu32, UETD_MAX_FRAME, length)) &&
        uetd_kit_advance(&checker->now, now, error) &&
        see(checker, from, (struct uetd_bytes){frame, length, length}, error);
    return uetd_checker_conclude(checker, taken, error);
}

bool uetd_checker_settle(struct uetd_checker *checker, uetd_time now, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    bool taken =
        uetd_checker_takes(checker, 0, error) && uetd_kit_advance(&checker->now, now, error);
    if (taken && checker->board) {
        uetd_upper_flush(checker);
        uetd_oracle_overdue(checker->oracle, now + 1);
        uetd_time visible = uetd_scoreboard_visible_at(checker->board);
        uetd_scoreboard_audit(checker->board, UETD_MAX(now, visible));
        uetd_scoreboard_overdue(checker->board);
    }
    return uetd_checker_conclude(checker, taken, error);
}

bool uetd_checker_finish(struct uetd_checker *checker, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    if (!UETD_KIT_GIVEN(checker, error))
        return false;
    if (checker->finished)
        return checker->results.status != UETD_EXIT_ERROR ||
               UETD_FAIL(error, "the checker has finished, with an error");
    if (checker->board)
        uetd_upper_finish(checker);
    if (checker->oracle)
        uetd_oracle_finish(checker->oracle);
    uetd_checker_conclude(checker, uetd_line_finish(checker, error), error);
    checker->finished = true;
    return uetd_checker_results_finish(checker, error);
}
