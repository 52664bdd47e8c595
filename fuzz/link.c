/*
 * The link decoders, and the link oracle behind them. The first byte says what the rest is: if it
 * is even a frame, else xMII words of nine bytes each, the control bits first.
 */
#include "oracle/link/link.h"
#include "base/cursor.h"
#include "codec/link/print.h"
#include "harness.h"

#define RATE UINT64_C(100000000000)

enum {
    IS_WORDS = 1,
    HAS_LLR = 2,
    HAS_CBFC = 4,
    HAS_PFC = 8,
    IS_RECEIVED = 0x7e, /* control bits that no word has: the direction turns */
};

static void take_field(void *context, const char *name, struct uetd_wide value)
{
    (void)context;
    (void)value;
    REQUIRE(strchr(name, '.'));
}

/* As one line and field by field, as `decode` does. Either of the two may be NULL. */
static void print(const struct uetd_link_frame *frame, const struct uetd_ctlos *ctlos,
                  const struct uetd_ue_layout *layout)
{
    for (int by_field = 0; by_field < 2; by_field++) {
        struct uetd_link_printer printer = {.layout = layout,
                                            .field = by_field ? take_field : NULL};
        if (ctlos)
            uetd_link_print_ctlos(&printer, ctlos);
        if (frame) {
            uetd_link_print_framing(&printer, frame);
            uetd_link_print_frame(&printer, frame->bytes, frame->length);
        }
        REQUIRE(by_field == !*printer.text);
    }
}

static void encode_ue_again(const struct uetd_ue *ue, const struct uetd_ue_layout *layout)
{
    struct uetd_ue_bytes bytes;
    struct uetd_lldp lldp = {0};
    struct uetd_ue again;
    uetd_ue_encode(layout, ue, &bytes, &lldp);
    uetd_ue_decode(layout, &lldp, &again);
    REQUIRE(again.has_options == ue->has_options && again.has_cbfc == ue->has_cbfc);
    REQUIRE(again.listed == ue->listed && again.want == ue->want && again.rtr == ue->rtr);
    REQUIRE(memcmp(again.credit_limit, ue->credit_limit, sizeof again.credit_limit) == 0);
}

static void decode_control(const struct uetd_link_header *header)
{
    uint8_t bytes[UETD_LINK_LEAST_FRAME + UETD_FCS_BYTES];
    struct uetd_link_header encoded;
    struct uetd_mac_control control;
    struct uetd_mac_control again;
    uetd_mac_control_decode(header, &control);
    if (control.kind == UETD_MAC_OTHER || control.cut)
        return;
    REQUIRE(
        uetd_link_header_decode(bytes, uetd_mac_control_encode(header, &control, bytes), &encoded));
    uetd_mac_control_decode(&encoded, &again);
    REQUIRE(again.kind == control.kind && again.enable == control.enable && again.zero_padding);
    REQUIRE(memcmp(again.quanta, control.quanta, sizeof again.quanta) == 0);
    REQUIRE(memcmp(again.consumed, control.consumed, sizeof again.consumed) == 0);
}

/* Through words and back. */
static void frame_again(const struct uetd_link_frame *frame)
{
    static struct uetd_framer framer;
    static struct uetd_deframer deframer;
    if (frame->length > UETD_LINK_MOST_FRAME)
        return;
    uetd_framer_load(&framer, frame);
    while (!(uetd_deframer_take(&deframer, uetd_framer_next(&framer)) & UETD_SAW_END))
        REQUIRE(framer.state != UETD_FRAMER_FREE);
    REQUIRE(uetd_word_equal(uetd_framer_next(&framer), UETD_WORD_IDLE));
    REQUIRE(deframer.ended.length == frame->length && deframer.ended.fcs_error == frame->fcs_error);
    REQUIRE(memcmp(deframer.ended.bytes, frame->bytes, frame->length) == 0);
}

static void decode_lldp(const struct uetd_link_header *header, const struct uetd_ue_layout *layout)
{
    struct uetd_lldp lldp;
    struct uetd_ue ue;
    REQUIRE(uetd_lldp_decode(header, &lldp) == !lldp.problem);
    for (size_t i = 0; i < lldp.application_count; i++)
        uetd_lldp_application(&lldp, i);
    uetd_ue_decode(layout, &lldp, &ue);
    encode_ue_again(&ue, layout);

    static uint8_t again[UETD_LLDP_ROOM];
    struct uetd_link_header encoded;
    REQUIRE(uetd_link_header_decode(again, uetd_lldp_encode(header, &lldp, again), &encoded));
    REQUIRE(uetd_lldp_decode(&encoded, &lldp));
}

static void decode_frame(const struct uetd_link_frame *frame, const struct uetd_ue_layout *layout)
{
    struct uetd_link_header header;
    print(frame, NULL, layout);
    if (!uetd_link_header_decode(frame->bytes, frame->length, &header))
        return;
    REQUIRE(header.payload + header.payload_length <= frame->bytes + frame->length);
    frame_again(frame);
    decode_control(&header);
    if (header.type == UETD_TYPE_LLDP)
        decode_lldp(&header, layout);
}

static void decode_word(struct uetd_deframer *deframer, struct uetd_word word,
                        const struct uetd_ue_layout *layout)
{
    struct uetd_word carried = uetd_block_decode(uetd_block_encode(word));
    REQUIRE(uetd_word_equal(carried, uetd_block_decode(uetd_block_encode(carried))));
    uetd_block_decode((struct uetd_block){word.data, word.control & 1});
    unsigned saw = uetd_deframer_take(deframer, word);
    if (saw & UETD_SAW_END)
        decode_frame(&deframer->ended, layout);
    if (saw & UETD_SAW_CTLOS) {
        struct uetd_ctlos ctlos = uetd_ctlos_decode(word);
        REQUIRE(uetd_ctlos_decode(uetd_ctlos_encode(&ctlos)).seq == ctlos.seq);
        print(NULL, &ctlos, layout);
    }
}

static uetd_ps take_words(struct uetd_link_oracle *oracle, struct uetd_cursor *cursor,
                          const struct uetd_ue_layout *layout)
{
    struct uetd_deframer *deframer = calloc(1, sizeof *deframer);
    struct uetd_link_event event = {.kind = UETD_EVENT_WORD, .repeat = 1};
    REQUIRE(deframer);
    for (const uint8_t *bytes; (bytes = uetd_cursor_take(cursor, 1 + UETD_WORD_BYTES));) {
        event.word = (struct uetd_word){uetd_load(bytes + 1, UETD_WORD_BYTES), bytes[0]};
        if (event.word.control == IS_RECEIVED) {
            event.direction = event.direction == UETD_TX ? UETD_RX : UETD_TX;
            event.time += (uint32_t)event.word.data;
            continue;
        }
        decode_word(deframer, event.word, layout);
        event.line++;
        uetd_link_oracle_event(oracle, &event);
        event.time += uetd_line_time(UETD_WORD_BYTES, RATE);
    }
    free(deframer);
    return event.time;
}

static void take_frame(struct uetd_link_oracle *oracle, const uint8_t *bytes, size_t length,
                       const struct uetd_ue_layout *layout)
{
    struct uetd_link_frame frame = {0};
    uetd_link_frame_decode(bytes, length, &frame);
    frame = (struct uetd_link_frame){.bytes = bytes, .length = length};
    decode_frame(&frame, layout);
    uetd_link_oracle_frame(oracle, UETD_RX, 0, 1, &frame);
    uetd_link_oracle_frame(oracle, UETD_TX, 0, 2, &frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    if (!length)
        return 0;
    uint8_t choice = input[0];
    struct uetd_link_oracle_config config = {.setup = {.rate = RATE, .from_reset = true},
                                             .sight = choice & IS_WORDS ? UETD_SIGHT_WORDS
                                                                        : UETD_SIGHT_FRAMES};
    uetd_ue_layout_practice(&config.layout);
    uetd_link_settings_init(&config.settings);
    uetd_link_settings_put(&config.settings, UETD_SET_LLR_MODE_LOCAL, !!(choice & HAS_LLR));
    uetd_link_settings_put(&config.settings, UETD_SET_LLR_MODE_REMOTE, !!(choice & HAS_LLR));
    uetd_link_settings_put(&config.settings, UETD_SET_TX_LOSSLESS, !!(choice & HAS_CBFC));
    uetd_link_settings_put(&config.settings, UETD_SET_RX_LOSSLESS, !!(choice & HAS_CBFC));
    uetd_link_settings_put(&config.settings, UETD_SET_PFC_ENABLE, choice & HAS_PFC);
    struct uetd_ledger *ledger = uetd_ledger_new();
    struct uetd_link_oracle *oracle = ledger ? uetd_link_oracle_new(&config, ledger) : NULL;
    REQUIRE(oracle);
    uetd_ps end = 0;
    if (choice & IS_WORDS)
        end = take_words(oracle, &(struct uetd_cursor){input, length, 1}, &config.layout);
    else
        take_frame(oracle, input + 1, length - 1, &config.layout);
    uetd_link_oracle_finish(oracle, end);
    uetd_link_oracle_free(oracle);
    uetd_ledger_free(ledger);
    return 0;
}
