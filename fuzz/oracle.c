/* The oracles of UET and RoCE. The input is a capture; its first frame picks the scene and vantage.
 */
#include "oracle/endpoint/oracle.h"
#include "harness.h"
#include "mutate/stock.h"
#include "oracle/roce/roce.h"
#include "scene.h"

enum {
    VANTAGE_BYTE = 9, /* of a frame */
    DECLARED = 4,
};

static struct uetd_oracle_config configure(const struct uetd_fuzz_sequence *sequence,
                                           struct uetd_keys *keys)
{
    const struct uetd_timed_frame *first = &sequence->frames[0];
    unsigned choice = first->length > VANTAGE_BYTE ? first->bytes[VANTAGE_BYTE] : 0;
    struct uetd_oracle_config config = {.vantage = (enum uetd_vantage)(choice % DECLARED),
                                        .dut = uetd_stock_destination.ip,
                                        .grace = UETD_MS};
    config.has_dut = config.vantage == UETD_VANTAGE_TESTER;
    config.declared = config.mtu_known = config.has_dut || choice & DECLARED;
    config.skew = config.has_dut ? 0 : UETD_MS;
    scene_device(scene_of(sequence), keys, &config.device);
    return config;
}

static void judge(const struct uetd_fuzz_sequence *sequence, struct uetd_ledger *ledger)
{
    struct uetd_keys keys;
    struct uetd_oracle_config config = configure(sequence, &keys);
    struct uetd_cipher *cipher;
    struct uetd_oracle *oracle = uetd_oracle_new(&config, ledger);
    struct uetd_roce_oracle *roce = uetd_roce_oracle_new(
        (struct uetd_roce_config){.vantage = config.vantage, .skew = config.skew}, ledger);
    REQUIRE(uetd_device_cipher(&config.device, &cipher) && oracle && roce);
    uetd_time now = 0;
    for (size_t i = 0; i < sequence->count; i++) {
        static uint8_t plaintext[UETD_MAX_FRAME];
        const struct uetd_timed_frame *frame = &sequence->frames[i];
        uint8_t *bytes = harness_copy(frame->bytes, frame->length);
        struct uetd_packet packet;
        if (config.has_dut && frame->pause > config.device.rto)
            uetd_oracle_overdue(oracle, now);
        now += frame->pause;
        uetd_decode(&harness_format.wire, (struct uetd_bytes){bytes, frame->length, frame->length},
                    &packet);
        uetd_cipher_observe(cipher, &packet, plaintext);
        if (!uetd_roce_oracle_packet(roce, i + 1, now, &packet))
            uetd_oracle_packet(oracle, i + 1, now, &packet);
        free(bytes);
    }
    uetd_oracle_finish(oracle);
    uetd_roce_oracle_finish(roce);
    uetd_oracle_free(oracle);
    uetd_roce_oracle_free(roce);
    uetd_cipher_free(cipher);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    struct uetd_fuzz_sequence sequence;
    uetd_sequence_read((struct uetd_bytes){input, length, length}, &sequence);
    struct uetd_ledger *ledger = uetd_ledger_new();
    REQUIRE(ledger);
    if (sequence.count)
        judge(&sequence, ledger);
    REQUIRE(!ledger->out_of_memory);
    for (size_t i = 0; i < ledger->findings.count; i++)
        REQUIRE(ledger->findings.items[i].frame <= sequence.count);
    uetd_ledger_free(ledger);
    return 0;
}
