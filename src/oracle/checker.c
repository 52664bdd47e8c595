/* The installed face of the oracle. */
#include "base/error.h"
#include "oracle/endpoint/oracle.h"

#include <uetdrill/oracle.h>

#include <stdlib.h>

struct uetd_checker {
    struct uetd_wire wire;
    struct uetd_ledger *ledger;
    struct uetd_oracle *oracle;
    uint64_t frames;
};

struct uetd_checker *uetd_checker_new(const struct uetd_checker_options *options,
                                      struct uetd_error *error)
{
    struct uetd_oracle_config config = {.mtu_known = options->payload_mtu, .skew = options->skew};
    config.device.udp_port = options->wire.udp_port;
    config.device.ip_protocol = options->wire.ip_protocol;
    config.device.protect = options->wire.protect;
    config.device.payload_mtu = options->payload_mtu;
    if (!options->wire.udp_port && !options->wire.ip_protocol) {
        uetd_error_set(error, "neither a UDP port nor an IP protocol is given, so no frame is UET");
        return NULL;
    }
    struct uetd_checker *checker = calloc(1, sizeof *checker);
    if (checker && (checker->ledger = uetd_ledger_new()))
        checker->oracle = uetd_oracle_new(&config, checker->ledger);
    if (!checker || !checker->oracle) {
        uetd_checker_free(checker);
        uetd_error_set(error, "out of memory");
        return NULL;
    }
    checker->wire = options->wire;
    return checker;
}

void uetd_checker_free(struct uetd_checker *checker)
{
    if (!checker)
        return;
    uetd_oracle_free(checker->oracle);
    uetd_ledger_free(checker->ledger);
    free(checker);
}

void uetd_checker_frame(struct uetd_checker *checker, uetd_time time, struct uetd_bytes frame)
{
    struct uetd_packet packet;
    uetd_decode(&checker->wire, frame, &packet);
    uetd_oracle_packet(checker->oracle, ++checker->frames, time, &packet);
}

bool uetd_checker_finish(struct uetd_checker *checker, struct uetd_error *error)
{
    uetd_oracle_finish(checker->oracle);
    return !checker->ledger->out_of_memory || UETD_FAIL_MEMORY(error);
}

struct uetd_checker_totals uetd_checker_totals(const struct uetd_checker *checker)
{
    struct uetd_oracle_counts counts = uetd_oracle_counts(checker->oracle);
    struct uetd_checker_totals totals = {.packets = counts.packets, .messages = counts.messages};
    for (size_t rule = 0; rule < UETD_RULE_COUNT; rule++) {
        totals.failures += checker->ledger->breaches[rule][UETD_SEVERITY_FAIL];
        totals.warnings += checker->ledger->breaches[rule][UETD_SEVERITY_WARN];
    }
    return totals;
}

bool uetd_checker_finding(const struct uetd_checker *checker, size_t index,
                          struct uetd_checker_finding *finding)
{
    if (index >= checker->ledger->findings.count)
        return false;
    const struct uetd_finding *own = &checker->ledger->findings.items[index];
    *finding = (struct uetd_checker_finding){
        uetd_rules[own->rule].id, own->severity == UETD_SEVERITY_FAIL, own->frame, own->message};
    return true;
}

const char *uetd_checker_note(const struct uetd_checker *checker, size_t index)
{
    return index < checker->ledger->notes.count ? checker->ledger->notes.items[index].text : NULL;
}
