/* Seeds of the link harness, in the form that link.c describes, and the same as traces. */
#include "base/cursor.h"
#include "base/text.h"
#include "capture/trace.h"
#include "codec/link/framing.h"
#include "codec/link/ue_tlv.h"
#include "seeds.h"

enum {
    ALL_FEATURES = 0x0e,
    WORD_SIZE = 1 + UETD_WORD_BYTES,
    ROOM = 1 + 2 * UETD_LLDP_ROOM,
};

static size_t add_word(uint8_t *seed, size_t length, struct uetd_word word)
{
    seed[length] = word.control;
    uetd_store(seed + length + 1, UETD_WORD_BYTES, word.data);
    return length + WORD_SIZE;
}

/* The same words in both directions of a trace, with an event of each other kind. */
static void seed_trace(const uint8_t *words, size_t length)
{
    char *text;
    size_t size;
    struct uetd_link_counters counters = {.known = {true}};
    struct uetd_link_setup setup = {.rate = UINT64_C(100000000000), .from_reset = true};
    struct uetd_trace_writer writer = {.stream = open_memstream(&text, &size)};
    struct uetd_link_event event = {
        .repeat = 1, .value = 1, .counters = &counters, .bytes = words, .length = WORD_SIZE};
    REQUIRE(writer.stream);
    uetd_trace_write_header(&writer, &setup);
    for (event.kind = UETD_EVENT_PCS; event.kind > UETD_EVENT_WORD; event.kind--)
        uetd_trace_write(&writer, &event);
    for (size_t i = 0; i < length; i += WORD_SIZE) {
        event.word = (struct uetd_word){uetd_load(words + i + 1, UETD_WORD_BYTES), words[i]};
        for (event.direction = UETD_TX; event.direction <= UETD_RX; event.direction++)
            uetd_trace_write(&writer, &event);
        event.time += uetd_line_time(UETD_WORD_BYTES, setup.rate);
    }
    uetd_trace_flush(&writer);
    REQUIRE(fclose(writer.stream) == 0);
    seed_write("capture", text, size);
    free(text);
}

/* As a frame, and as words between control ordered sets. */
static void seed_frame(const uint8_t *bytes, size_t size, uint8_t ctlos_type)
{
    static struct uetd_framer framer;
    uint8_t seed[ROOM] = {ALL_FEATURES};
    memcpy(seed + 1, bytes, size);
    seed_write("link", seed, 1 + size);

    seed[0] |= 1;
    struct uetd_ctlos ctlos = {.type = UETD_LLR_INIT, .o_code = UETD_CTLOS_O_CODE};
    size_t length = add_word(seed, 1, uetd_ctlos_encode(&ctlos));
    uetd_framer_load(&framer, &(struct uetd_link_frame){
                                  .bytes = bytes, .length = size, .preamble.eligible = true});
    while (framer.state != UETD_FRAMER_FREE)
        length = add_word(seed, length, uetd_framer_next(&framer));
    ctlos.type = ctlos_type;
    length = add_word(seed, length, uetd_ctlos_encode(&ctlos));
    seed_write("link", seed, length);
    seed_trace(seed + 1, length - 1);
}

/* The encoder writes neither of these TLVs, so they take the place of an LLDPDU's last. */
static void seed_rare_tlvs(const struct uetd_link_header *header, uint8_t ctlos_type)
{
    static const uint8_t applications[] = {0xfe, 8, 0x00, 0x80, 0xc2, 12, 0, 0x63, 0x12, 0xb9};
    static const uint8_t cee[] = {0xfe, 4, 0x00, 0x1b, 0x21, 2};
    uint8_t frame[UETD_LLDP_ROOM] = {0};
    size_t end = uetd_lldp_encode(header, &(struct uetd_lldp){.ttl = 120}, frame);
    while (!frame[end - 1])
        end--;
    memcpy(frame + end, applications, sizeof applications);
    memcpy(frame + end + sizeof applications, cee, sizeof cee);
    seed_frame(frame, UETD_LINK_LEAST_FRAME, ctlos_type);
}

/* A profile that gives each field of the UE TLVs its place. */
static void seed_layout(const struct uetd_ue_layout *layout)
{
    char text[1024] = "[dut]\nattachment = model\n[ue_tlv]\noptions_subtype = 2\n";
    for (enum uetd_ue_field field = 0; field < UETD_UE_FIELD_COUNT; field++)
        uetd_text_append(text, sizeof text, "%s = %u:%u\n", uetd_ue_field_name(field),
                         layout->at[field].offset, layout->at[field].width);
    seed_write("profile", text, strlen(text));
}

void seed_link(void)
{
    static const uint8_t types[] = {UETD_LLR_ACK, UETD_LLR_NACK, UETD_LLR_INIT_ECHO,
                                    UETD_CF_UPDATE};
    static uint8_t frame[UETD_LLDP_ROOM];
    struct uetd_link_header header = {.destination = UETD_MAC_CONTROL_ADDRESS, .source = 2};
    for (enum uetd_mac_control_kind kind = UETD_MAC_PAUSE; kind <= UETD_MAC_CC_UPDATE; kind++) {
        struct uetd_mac_control control = {
            .kind = kind, .enable = 1, .quanta = {1}, .cid = UETD_UEC_CID, .type = 1};
        seed_frame(frame, uetd_mac_control_encode(&header, &control, frame), types[kind]);
    }
    struct uetd_ue_layout layout;
    struct uetd_ue_bytes bytes;
    struct uetd_lldp lldp = {
        .ttl = 120, .ets.present = true, .recommendation.present = true, .pfc.present = true};
    uetd_ue_layout_practice(&layout);
    uetd_ue_encode(&layout, &(struct uetd_ue){.has_options = true, .has_cbfc = true, .listed = 3},
                   &bytes, &lldp);
    header.destination = UETD_NEAREST_BRIDGE;
    seed_frame(frame, uetd_lldp_encode(&header, &lldp, frame), types[0]);
    seed_rare_tlvs(&header, types[0]);
    seed_layout(&layout);
}
