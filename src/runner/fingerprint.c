#include "runner/fingerprint.h"

#include "base/table.h"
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
    return UETD_AMONG(rule, rules, UETD_COUNT(rules)) ||
           uetd_text_starts(uetd_rules[rule].id, "WIRE-");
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
        fingerprint.is_harm = finding->is_harm;
        return fingerprint;
    }
    fingerprint.wording = digest_of_line(kind, finding->message);
    fingerprint.place = uetd_mix(fingerprint.place + run->script_places[finding->rule]);
    return fingerprint;
}

/* The values of these tables are frames of the recording. */
struct traffic {
    struct uetd_table heard;          /* the DUT's frames, by a digest of their bytes */
    struct uetd_table numbered;       /* the DUT's requests, by PDCID and PSN */
    struct uetd_table asked, unasked; /* the tester's unanswered requests, with and without ar */
    const struct uetd_recorded *last_answered;
};

static struct uetd_wide packet_key(const struct uetd_packet *packet, uint16_t pdcid)
{
    bool is_rudi = packet->pds.type == UETD_PDS_RUDI_REQ || packet->pds.type == UETD_PDS_RUDI_RESP;
    return (struct uetd_wide){is_rudi ? UINT64_MAX : pdcid, psn_of(packet)};
}

static bool is_first_copy(struct traffic *traffic, struct uetd_recorded *frame,
                          const struct uetd_packet *packet)
{
    struct uetd_wide digest = {0, frame->length};
    for (size_t i = packet->headers[UETD_LAYER_CARRIER].offset; i < frame->length; i++)
        digest.high = uetd_mix(digest.high + frame->bytes[i] + 1);
    return !uetd_table_get(&traffic->heard, digest) &&
           uetd_table_put(&traffic->heard, digest, frame);
}

static bool is_next_request(struct traffic *traffic, struct uetd_recorded *frame,
                            const struct uetd_packet *packet)
{
    struct uetd_wide key = packet_key(packet, packet->pds.spdcid);
    struct uetd_wide previous = {key.high, (uint32_t)(key.low - 1)};
    bool is_first = packet->pds.flags.syn && !packet->pds.psn_offset;
    bool follows = uetd_table_remove(&traffic->numbered, previous) != NULL;
    return (is_first || follows) && uetd_table_put(&traffic->numbered, key, frame);
}

static bool is_next_answer(struct traffic *traffic, const struct uetd_packet *packet)
{
    struct uetd_wide key = packet_key(packet, packet->pds.dpdcid);
    const struct uetd_recorded *request = uetd_table_remove(&traffic->asked, key);
    if (!request)
        request = uetd_table_remove(&traffic->unasked, key);
    /* A bare ACK may answer a control packet. A response to no request answers a stray copy. */
    if (!request)
        return !uetd_packet_has_ses_response(packet);
    bool is_in_order = !traffic->last_answered || request > traffic->last_answered;
    traffic->last_answered = request;
    return is_in_order;
}

static bool is_orderly(struct traffic *traffic, struct uetd_recorded *frame,
                       const struct uetd_packet *packet)
{
    const struct uetd_pds *pds = &packet->pds;
    /* Nothing answers a datagram, so nothing shows what became of it. */
    if (packet->status != UETD_DECODED || packet->trimmed || pds->flags.retx ||
        pds->type == UETD_PDS_UUD_REQ || uetd_packet_is_nack(packet))
        return false;
    bool is_rudi = pds->type == UETD_PDS_RUDI_REQ;
    if (!frame->from_dut) {
        struct uetd_table *table = is_rudi || pds->flags.ar ? &traffic->asked : &traffic->unasked;
        return !(is_rudi || uetd_packet_is_request(packet)) ||
               uetd_table_put(table, packet_key(packet, pds->spdcid), frame);
    }
    if (!is_first_copy(traffic, frame, packet))
        return false;
    if (uetd_packet_is_request(packet))
        return is_next_request(traffic, frame, packet);
    if (uetd_packet_is_ack(packet) || pds->type == UETD_PDS_RUDI_RESP)
        return is_next_answer(traffic, packet);
    return true;
}

bool uetd_path_was_orderly(const struct uetd_case *run, size_t first_frame)
{
    const struct uetd_device *device = &run->profile->device;
    struct uetd_recording *recording = &run->outcome->recording;
    struct frame_reader reader = {.recording = recording, .wire = uetd_device_wire(device)};
    struct traffic traffic = {0};
    if (!uetd_device_cipher(device, &reader.cipher))
        return false;
    bool orderly = true;
    for (size_t i = first_frame; orderly && i < recording->frames.count; i++) {
        struct uetd_packet packet;
        if (read_frame(&reader, i, &packet) || packet.status != UETD_NOT_UET)
            orderly = is_orderly(&traffic, &recording->frames.items[i], &packet);
    }
    orderly = orderly && !traffic.asked.count;
    uetd_table_free(&traffic.heard);
    uetd_table_free(&traffic.numbered);
    uetd_table_free(&traffic.asked);
    uetd_table_free(&traffic.unasked);
    uetd_cipher_free(reader.cipher);
    return orderly;
}
