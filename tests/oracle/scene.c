#include "oracle/scene.h"

#include "base/text.h"

#include <string.h>

static void begin(struct scene *scene)
{
    uetd_device_defaults(&scene->config.device);
    scene->config.grace = 10 * UETD_MS;
    scene->ledger = uetd_ledger_new();
    assert_non_null(scene->ledger);
    scene->oracle = uetd_oracle_new(&scene->config, scene->ledger);
    assert_non_null(scene->oracle);
}

void scene_capture(struct scene *scene, uint32_t start)
{
    *scene = (struct scene){.start = start, .config.skew = UETD_MS};
    begin(scene);
}

void scene_live(struct scene *scene, uint32_t start, unsigned dut)
{
    *scene = (struct scene){.start = start,
                            .config = {.declared = true,
                                       .mtu_known = true,
                                       .vantage = UETD_VANTAGE_TESTER,
                                       .has_dut = true,
                                       .dut.low = dut}};
    begin(scene);
}

static struct uetd_packet from(const struct scene *scene, uint64_t sender, unsigned type)
{
    struct uetd_packet packet;
    uetd_device_envelope(&scene->config.device, &(struct uetd_station){.ip.low = sender},
                         &(struct uetd_station){.ip.low = ADDRESS_A + ADDRESS_B - sender}, &packet);
    packet.pds.type = (uint8_t)type;
    packet.ip.dscp = type == UETD_PDS_RUD_REQ ? 0 : scene->config.device.dscp.control;
    packet.pds.spdcid = sender == ADDRESS_A ? ID_A : ID_B;
    packet.pds.dpdcid = sender == ADDRESS_A ? ID_B : ID_A;
    return packet;
}

static struct uetd_packet numbered(const struct scene *scene, uint64_t sender, uint32_t at)
{
    struct uetd_packet packet = from(scene, sender, UETD_PDS_RUD_REQ);
    packet.udp.sport = (uint16_t)(1000 + at);
    packet.pds.psn = scene->start + at;
    packet.pds.clear_psn_offset = (int16_t)(-1 - (int)at);
    packet.pds.flags.ar = 1;
    packet.ses.JobID = JOB;
    return packet;
}

struct uetd_packet scene_write(const struct scene *scene, uint32_t first, uint16_t id,
                               uint32_t length, uint32_t index)
{
    struct uetd_packet packet = numbered(scene, ADDRESS_A, first + index);
    uint32_t offset = index * MTU;
    packet.pds.flags.syn = 1;
    packet.pds.psn_offset = (uint16_t)(first + index);
    packet.pds.next_hdr = UETD_HDR_REQUEST_STD;
    packet.payload_size = UETD_MIN(length - offset, (uint32_t)MTU);
    packet.ses.opcode = UETD_OP_WRITE;
    packet.ses.som = index == 0;
    packet.ses.eom = offset + packet.payload_size == length;
    packet.ses.message_id = id;
    packet.ses.request_length = length;
    packet.ses.message_offset = offset;
    packet.ses.payload_length = (uint16_t)packet.payload_size;
    return packet;
}

struct uetd_packet scene_read(const struct scene *scene, uint32_t at, uint16_t id, uint32_t length)
{
    struct uetd_packet packet = scene_write(scene, at, id, length, 0);
    packet.ses.opcode = UETD_OP_READ;
    packet.payload_size = 0;
    return packet;
}

struct uetd_packet scene_data(const struct scene *scene, uint32_t at, uint16_t read_id,
                              uint32_t length)
{
    struct uetd_packet packet = numbered(scene, ADDRESS_B, at);
    packet.pds.next_hdr = UETD_HDR_RESPONSE_DATA;
    packet.ses.opcode = UETD_OP_RESPONSE_W_DATA;
    packet.ses.return_code = UETD_RC_OK;
    packet.ses.read_request_message_id = read_id;
    packet.ses.modified_length = packet.payload_size = length;
    packet.ses.payload_length = (uint16_t)length;
    return packet;
}

struct uetd_packet scene_control(const struct scene *scene, uint32_t at, unsigned type)
{
    struct uetd_packet packet = numbered(scene, ADDRESS_A, at);
    packet.pds.type = UETD_PDS_CP;
    packet.pds.ctl_type = (uint8_t)type;
    return packet;
}

struct uetd_packet scene_established(const struct scene *scene, struct uetd_packet packet,
                                     uint32_t cleared)
{
    packet.pds.flags.syn = 0;
    packet.pds.clear_psn_offset = (int16_t)(scene->start + cleared - 1 - packet.pds.psn);
    return packet;
}

struct uetd_packet scene_resent(struct uetd_packet packet)
{
    packet.pds.flags.retx = 1;
    return packet;
}

static struct uetd_packet reply(const struct scene *scene, const struct uetd_packet *request,
                                unsigned type)
{
    struct uetd_packet packet = from(scene, request->ip.dst.low, type);
    packet.udp.sport = request->udp.sport;
    packet.pds.flags.retx = request->pds.flags.retx;
    packet.pds.flags.m = request->ip.ecn == UETD_ECN_CE;
    return packet;
}

struct uetd_packet scene_ack(const struct scene *scene, const struct uetd_packet *request,
                             uint32_t done)
{
    struct uetd_packet packet = reply(scene, request, UETD_PDS_ACK_CC);
    packet.pds.mpr = 1;
    packet.pds.cack_psn = scene->start + done - 1;
    packet.pds.ack_psn_offset = (int16_t)(request->pds.psn - packet.pds.cack_psn);
    if (request->pds.type == UETD_PDS_CP)
        return packet;
    packet.pds.next_hdr = UETD_HDR_RESPONSE;
    packet.ses.return_code = UETD_RC_OK;
    packet.ses.message_id = request->ses.message_id;
    packet.ses.JobID = request->ses.JobID;
    packet.ses.modified_length = request->ses.request_length;
    return packet;
}

struct uetd_packet scene_nack(const struct scene *scene, const struct uetd_packet *request,
                              unsigned code)
{
    struct uetd_packet packet = reply(scene, request, UETD_PDS_NACK);
    packet.pds.nack_code = (uint8_t)code;
    packet.pds.nack_psn = request->pds.psn;
    return packet;
}

void scene_show(struct scene *scene, struct uetd_packet packet)
{
    uint8_t frame[UETD_MAX_FRAME];
    struct uetd_wire wire = uetd_device_wire(&scene->config.device);
    size_t length = uetd_encode(&packet, frame, sizeof frame);
    assert_true(length);
    size_t captured = scene->snap ? UETD_MIN(scene->snap, length) : length;
    uetd_decode(&wire, (struct uetd_bytes){frame, captured, length}, &packet);
    uetd_oracle_packet(scene->oracle, ++scene->frame, scene->now += UETD_US, &packet);
}

void scene_expect_at(struct scene *scene, const char *findings, const char *file, int line)
{
    char found[1024] = "";
    const struct uetd_ledger *ledger = scene->ledger;
    uetd_oracle_overdue(scene->oracle, scene->now);
    uetd_oracle_finish(scene->oracle);
    for (size_t i = 0; i < ledger->findings.count; i++) {
        const struct uetd_finding *finding = &ledger->findings.items[i];
        uetd_text_append(found, sizeof found, "%s%s@%u%s", i ? " " : "",
                         uetd_rules[finding->rule].id, (unsigned)finding->frame,
                         finding->severity == UETD_SEVERITY_WARN ? "?" : "");
    }
    for (size_t i = 0; strcmp(found, findings) != 0 && i < ledger->findings.count; i++)
        print_message("# %s\n", ledger->findings.items[i].message);
    uetd_oracle_free(scene->oracle);
    uetd_ledger_free(scene->ledger);
    _assert_string_equal(found, findings, file, line);
}
