/* Seeds of the packet harnesses: one packet of each shape, and what is said in each scene. */
#include "base/array.h"
#include "base/cursor.h"
#include "capture/pcapng_writer.h"
#include "codec/roce.h"
#include "mutate/frame.h"
#include "mutate/stock.h"
#include "scene.h"
#include "seeds.h"

#define LATENCY (10 * UETD_US)
#define CLOSING_TIME (5 * UETD_MS)

enum {
    SEED_FRAMES = 24
};

struct talk {
    struct uetd_fuzz_sequence sequence;
    uetd_time last;
    uint8_t bytes[SEED_FRAMES][UETD_MAX_FRAME];
};

static void record(struct talk *talk, uetd_time now, const uint8_t *frame, size_t length)
{
    struct uetd_fuzz_sequence *sequence = &talk->sequence;
    if (sequence->count == SEED_FRAMES)
        return;
    memcpy(talk->bytes[sequence->count], frame, length);
    sequence->frames[sequence->count] =
        (struct uetd_timed_frame){now - talk->last, talk->bytes[sequence->count], length};
    sequence->count++;
    talk->last = now;
}

static void save(const char *harness, struct talk *talk)
{
    static uint8_t file[UETD_SEQUENCE_ROOM];
    seed_write(harness, file, uetd_sequence_write(&talk->sequence, file, sizeof file));
}

static void seed_frame(const uint8_t *frame, size_t length)
{
    static struct talk talk;
    talk.sequence.count = 0;
    record(&talk, 0, frame, length);
    save("decode", &talk);
}

/* The whole talk is for the oracle, and what the peer said for the model. */
static void seed_scene(unsigned scene)
{
    static struct talk whole;
    static struct talk heard;
    struct uetd_model *ends[] = {scene_model(scene, true), scene_model(scene, false)};
    whole.sequence.count = heard.sequence.count = whole.last = heard.last = 0;
    for (uetd_time now = 0; now < 2 * CLOSING_TIME; now += LATENCY) {
        for (size_t i = 0; i < UETD_COUNT(ends); i++) {
            struct uetd_packet packet;
            struct uetd_error error;
            struct uetd_device device;
            uint8_t frame[UETD_MAX_FRAME];
            uetd_device_defaults(&device);
            if (now == SCENE_POSTING_TIME)
                scene_post(ends[i], now);
            if (now == CLOSING_TIME && !i)
                uetd_model_control(ends[i], now, UETD_CONTROL_CLOSE, &device.address, &error);
            while (uetd_model_next(ends[i], now, &packet)) {
                size_t length = uetd_model_frame(ends[i], &packet, frame, sizeof frame);
                record(&whole, now, frame, length);
                if (!i)
                    record(&heard, now, frame, length);
                uetd_model_receive(ends[!i], now, frame, length);
            }
        }
    }
    save("model", &heard);
    save("oracle", &whole);
    if (scene % 4 == 0)
        save("capture", &whole);
    uetd_model_free(ends[0]);
    uetd_model_free(ends[1]);
}

static void seed_roce(void)
{
    static struct talk talk;
    uint8_t frame[UETD_MAX_FRAME];
    for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++) {
        const struct uetd_roce_opcode *known = uetd_roce_opcode((uint8_t)opcode);
        bool answers = known->operation >= UETD_ROCE_READ_RESPONSE;
        struct uetd_roce roce = {
            .v1 = opcode == 1,
            .ipv6 = opcode == 1 || opcode == 2,
            .ip = {.src.low = 1 + answers, .dst.low = 2 - answers, .protocol = UETD_PROTOCOL_UDP},
            .udp.dport = UETD_ROCE_PORT,
            .bth = {.destqp = 17, .psn = opcode % 16, .opcode = (uint8_t)opcode},
            .payload_size = 4};
        roce.ip.version = roce.ipv6 ? 6 : 4;
        roce.ip.protocol = roce.v1 ? UETD_ROCE_NEXT_HEADER : UETD_PROTOCOL_UDP;
        size_t length = known->name ? uetd_roce_encode(&roce, frame, sizeof frame) : 0;
        if (length) {
            seed_frame(frame, length);
            record(&talk, opcode * LATENCY, frame, length);
        }
    }
    save("oracle", &talk);
    save("capture", &talk);
}

/* A frame inside each tunnel that a capture may have been mirrored through. */
static void seed_tunnels(const struct uetd_packet *sample, const uint8_t *frame, size_t length)
{
    enum {
        VXLAN_PORT = 4789,
        GRE = 47,
        IP_IN_IP = 4,
        ETHERNET_SIZE = 14,
        IP_PAYLOAD = 34, /* its offset in a frame */
    };
    static const struct {
        uint8_t protocol;
        size_t size, skipped;
        uint8_t header[24];
    } tunnels[] = {
        {UETD_PROTOCOL_UDP, 16, 0, {0, 1, VXLAN_PORT >> 8, VXLAN_PORT & 0xff, 0, 0, 0, 0, 0x08}},
        {GRE, 16, 0, {0x10, 0, 0x88, 0xbe}},
        {GRE, 20, 0, {0x10, 0, 0x22, 0xeb}},
        {GRE, 4, ETHERNET_SIZE, {0, 0, 0x08, 0}},
        {IP_IN_IP, 0, ETHERNET_SIZE, {0}},
    };
    for (size_t i = 0; i < UETD_COUNT(tunnels); i++) {
        uint8_t outer[UETD_MAX_FRAME];
        struct uetd_packet packet = *sample;
        size_t inner = length - tunnels[i].skipped;
        packet.pinned = UETD_PIN_IP_LENGTH;
        packet.ip.length = (uint16_t)(IP_PAYLOAD - ETHERNET_SIZE + tunnels[i].size + inner);
        packet.ip.protocol = tunnels[i].protocol;
        REQUIRE(uetd_encode(&packet, outer, sizeof outer));
        memcpy(outer + IP_PAYLOAD, tunnels[i].header, tunnels[i].size);
        memcpy(outer + IP_PAYLOAD + tunnels[i].size, frame + tunnels[i].skipped, inner);
        seed_frame(outer, IP_PAYLOAD + tunnels[i].size + inner);
    }
}

static void seed_stock(enum uetd_protect protect)
{
    struct uetd_fuzz_format format = harness_format;
    struct uetd_mutate_setup setup;
    struct uetd_error error;
    uint8_t frame[UETD_MAX_FRAME];
    size_t length = 0;
    format.wire.protect = (uint8_t)protect;
    REQUIRE(uetd_mutate_setup_read(&format, &setup));
    struct uetd_pcapng *file = uetd_pcapng_create(
        protect == UETD_PROTECT_TSS ? "capture/sealed" : "capture/stock", &error);
    REQUIRE(file);
    for (size_t i = 0; i < uetd_stock_count(); i += protect == UETD_PROTECT_TSS ? 16 : 1) {
        struct uetd_packet packet;
        uetd_stock_packet(&setup.sample, i, &packet);
        length =
            uetd_cipher_encode(setup.cipher, &packet, UETD_SEAL_ERROR_NONE, frame, sizeof frame);
        seed_frame(frame, length);
        REQUIRE(i % 8 ||
                uetd_pcapng_write(file, (unsigned)i % 3, i * LATENCY,
                                  (struct uetd_bytes){frame, length, length}, "a", &error));
    }
    REQUIRE(uetd_pcapng_close(file, &error));
    if (protect == UETD_PROTECT_CRC)
        seed_tunnels(&setup.sample, frame, length);
    uetd_cipher_free(setup.cipher);
}

void seed_packets(void)
{
    seed_roce();
    seed_stock(UETD_PROTECT_CRC);
    seed_stock(UETD_PROTECT_TSS);
    for (unsigned scene = 0; scene < SCENE_COUNT; scene++)
        seed_scene(scene);
}
