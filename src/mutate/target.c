/* Runs a fuzzer's input through a vendor's adapter. */
#include "base/error.h"
#include "mutate/compare.h"
#include "mutate/entry.h"

#include <string.h>

struct uetd_fuzz_target {
    const struct uetd_fuzz_adapter *adapter;
    struct uetd_mutate_setup setup;
    struct uetd_ledger *ledger;
    uint8_t plaintext[UETD_MAX_FRAME];
};

struct uetd_fuzz_target *uetd_fuzz_target_new(const struct uetd_fuzz_adapter *adapter)
{
    struct uetd_fuzz_target *target = calloc(1, sizeof *target);
    if (!target || !uetd_mutate_setup_read(adapter->format, &target->setup) ||
        !(target->ledger = uetd_ledger_new())) {
        uetd_fuzz_target_free(target);
        return NULL;
    }
    target->adapter = adapter;
    if (adapter->init)
        adapter->init();
    return target;
}

void uetd_fuzz_target_free(struct uetd_fuzz_target *target)
{
    if (!target)
        return;
    uetd_cipher_free(target->setup.cipher);
    uetd_ledger_free(target->ledger);
    free(target);
}

static bool run_frame(struct uetd_fuzz_target *target, const struct uetd_timed_frame *frame,
                      struct uetd_error *error)
{
    struct uetd_fuzz_call call = {
        .adapter = target->adapter, .setup = &target->setup, .ledger = target->ledger};
    struct uetd_bytes entry;
    if (!uetd_fuzz_entry(&target->setup, frame, target->plaintext, &call.packet, &entry))
        return true;
    uint8_t *copy = malloc(entry.captured);
    if (copy)
        memcpy(copy, entry.data, entry.captured);
    else if (entry.captured)
        return UETD_FAIL_MEMORY(error);
    enum uetd_fuzz_answer answer = target->adapter->parse(copy, entry.captured, &call);
    free(copy);
    /* The oracle does not see a wrong IP checksum, for which any parser may refuse a packet. */
    const struct uetd_header *ip = &call.packet.headers[UETD_LAYER_IP];
    if (answer == UETD_FUZZ_REFUSED && !call.packet.ipv6 &&
        uetd_ip_checksum(frame->bytes + ip->offset, ip->length))
        answer = UETD_FUZZ_NO_OPINION;
    return uetd_fuzz_compare(&call, answer, error);
}

bool uetd_fuzz_run(struct uetd_fuzz_target *target, const uint8_t *input, size_t length,
                   struct uetd_error *error)
{
    const struct uetd_fuzz_adapter *adapter = target->adapter;
    struct uetd_fuzz_sequence sequence;
    uetd_sequence_read((struct uetd_bytes){input, length, length}, &sequence);
    uetd_time now = 0;
    for (size_t i = 0; i < sequence.count; i++) {
        bool afresh = !i || !target->setup.sequences;
        now = afresh ? 0 : now + sequence.frames[i].pause;
        if (afresh && adapter->reset)
            adapter->reset();
        if (adapter->clock)
            adapter->clock(now);
        if (!run_frame(target, &sequence.frames[i], error))
            return UETD_FAIL_PREFIX(error, "frame %zu: ", i + 1);
    }
    return true;
}
