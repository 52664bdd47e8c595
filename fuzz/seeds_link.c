/* Seeds of the link harness: link.c describes their form. */
#include "base/cursor.h"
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
    seed_write("link", seed, add_word(seed, length, uetd_ctlos_encode(&ctlos)));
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
}
