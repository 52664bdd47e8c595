#include "runner/fingerprint.h"

#include "codec/cipher.h"

#include <ctype.h>
#include <string.h>

/*
 * The oracle judges these on what a packet holds, however often and whenever it arrives. None is a
 * rule of the scoreboard's, which can take a late packet for one of a later operation.
 */
static bool is_about_contents(enum uetd_rule_id rule)
{
    static const enum uetd_rule_id rules[] = {
        RULE_PDS_003, RULE_PDS_150, RULE_PDS_151, RULE_PDS_152, RULE_PDS_153, RULE_PDS_154,
        RULE_PDS_155, RULE_PDS_156, RULE_PDS_157, RULE_PDS_158, RULE_PDS_159, RULE_SES_011,
        RULE_SES_012, RULE_SES_013, RULE_SES_015, RULE_SES_018, RULE_SES_020, RULE_SES_041,
        RULE_SES_060, RULE_SES_120, RULE_SES_121, RULE_SES_124, RULE_SES_126, RULE_TSS_004};
    for (size_t i = 0; i < UETD_COUNT(rules); i++)
        if (rules[i] == rule)
            return true;
    return strncmp(uetd_rules[rule].id, "WIRE-", strlen("WIRE-")) == 0;
}

bool uetd_path_could_explain(const struct uetd_case *run, enum uetd_rule_id rule)
{
    if (run->outcome->ledger->certain[rule])
        return false;
    return run->script_places[rule] != 0 || !is_about_contents(rule);
}

/* PSNs, ids and times differ from run to run, so words that start with a digit are left out. */
static uint64_t digest_without_numbers(uint64_t digest, const char *text)
{
    while (*text) {
        if (!isdigit((unsigned char)*text)) {
            digest = uetd_mix(digest + (unsigned char)*text++);
            continue;
        }
        while (isalnum((unsigned char)*text) || *text == '.')
            text++;
    }
    return digest;
}

/* A script's finding is known by its "file:line"; the rest may quote a chance packet. */
static uint64_t digest_of_line(uint64_t digest, const char *text)
{
    const char *end = strstr(text, ": ");
    for (; *text && text != end; text++)
        digest = uetd_mix(digest + (unsigned char)*text);
    return digest;
}

struct frame_reader {
    const struct uetd_recording *recording;
    struct uetd_wire wire;
    struct uetd_cipher *cipher;
    uint8_t plaintext[UETD_MAX_FRAME];
};

static bool read_frame(struct frame_reader *reader, size_t index, struct uetd_packet *packet)
{
    const struct uetd_recorded *frame = &reader->recording->frames.items[index];
    uetd_decode(&reader->wire, (struct uetd_bytes){frame->bytes, frame->length, frame->length},
                packet);
    if (packet->status == UETD_SEALED && frame->length <= sizeof reader->plaintext)
        uetd_cipher_open(reader->cipher, UETD_SEAL_ERROR_NONE, packet, reader->plaintext);
    return packet->status != UETD_NOT_UET && packet->status != UETD_SEALED;
}

static uint32_t psn_of(const struct uetd_packet *packet)
{
    if (uetd_packet_is_ack(packet))
        return uetd_packet_ack_psn(packet);
    if (uetd_packet_is_nack(packet))
        return packet->pds.nack_psn;
    if (packet->pds.type == UETD_PDS_RUDI_REQ || packet->pds.type == UETD_PDS_RUDI_RESP)
        return packet->pds.pkt_id;
    return packet->pds.psn;
}

static bool is_alike(const struct uetd_packet *one, const struct uetd_packet *other)
{
    return one->pds.type == other->pds.type && uetd_wide_equal(one->ip.src, other->ip.src);
}

/*
 * A packet's type, how many PDCs had such packets before its own did, and its PSN counted from the
 * first of them. An ACK's place also tells where the gap below it is.
 */
static uint64_t place_in_pdc(struct frame_reader *reader, size_t first, size_t index)
{
    uint64_t earlier_pdcs[(UINT16_MAX + 1) / 64] = {0};
    struct uetd_packet packet;
    struct uetd_packet earlier;
    if (!read_frame(reader, index, &packet))
        return 0;
    uint64_t place = uetd_mix(packet.pds.type);
    if (uetd_packet_is_ack(&packet))
        place = uetd_mix(place + (psn_of(&packet) - packet.pds.cack_psn));
    for (size_t i = first; i <= index; i++) {
        if (!read_frame(reader, i, &earlier) || !is_alike(&earlier, &packet))
            continue;
        uint16_t id = earlier.pds.spdcid;
        if (id == packet.pds.spdcid)
            break;
        if (!UETD_IN(id % 64U, earlier_pdcs[id / 64]))
            place = uetd_mix(place + 1);
        earlier_pdcs[id / 64] |= UETD_BIT(id % 64U);
    }
    return uetd_mix(place + (psn_of(&packet) - psn_of(&earlier)));
}

static uint64_t place_of_frame(const struct uetd_case *run, size_t first, uint64_t frame)
{
    const struct uetd_device *device = &run->profile->device;
    struct frame_reader reader = {.recording = &run->outcome->recording,
                                  .wire = uetd_device_wire(device)};
    if (frame <= first || frame > reader.recording->frames.count)
        return 0;
    if (!uetd_device_cipher(device, &reader.cipher))
        return 0;
    uint64_t place = place_in_pdc(&reader, first, frame - 1);
    uetd_cipher_free(reader.cipher);
    return place;
}

struct uetd_fingerprint uetd_fingerprint_of(const struct uetd_case *run,
                                            const struct uetd_finding *finding, size_t first_frame)
{
    struct uetd_fingerprint fingerprint = {.rule = finding->rule,
                                           .severity = finding->severity,
                                           .place =
                                               place_of_frame(run, first_frame, finding->frame)};
    uint64_t kind = uetd_mix(2 * finding->rule + finding->severity);
    if (!run->script_places[finding->rule]) {
        fingerprint.wording = digest_without_numbers(kind, finding->message);
        return fingerprint;
    }
    fingerprint.wording = digest_of_line(kind, finding->message);
    fingerprint.place = uetd_mix(fingerprint.place + run->script_places[finding->rule]);
    return fingerprint;
}
