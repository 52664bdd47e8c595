#include "scoreboard/stage.h"

#include "base/text.h"
#include "device/opcodes.h"

#include <string.h>

enum {
    DEVICE = 1,
    PEER = 2,
    PDCID = 7
};

#define START_PSN UINT32_C(0xfffffffe)

static bool read_memory(void *context, uetd_id id, uint64_t offset, uint8_t *bytes, size_t length)
{
    struct stage *stage = context;
    assert_true(id <= BUFFERS && offset + length <= ROOM);
    memcpy(bytes, stage->memory[id] + offset, length);
    return true;
}

void stage_begin(struct stage *stage)
{
    *stage = (struct stage){.config = {.address.low = DEVICE,
                                       .grace = GRACE,
                                       .sees_completions = true,
                                       .sees_all_regions = true,
                                       .read = read_memory,
                                       .context = stage,
                                       .reads_at_once = true},
                            .ledger = uetd_ledger_new()};
    uetd_device_defaults(&stage->config.device);
    stage->config.device.payload_mtu = MTU;
    uetd_pattern_fill(PEER_PATTERN, 0, stage->peer_bytes, ROOM);
    for (uetd_id id = 1; id <= BUFFERS; id++)
        uetd_pattern_fill(id + 1, 0, stage->memory[id], ROOM);
    assert_non_null(stage->ledger);
    stage->board = uetd_scoreboard_new(&stage->config, stage->ledger);
    assert_non_null(stage->board);
}

void stage_register(struct stage *stage, struct uetd_region region)
{
    region.length = ROOM;
    region.pattern = region.id + 1;
    uetd_scoreboard_register(stage->board, &region);
}

void stage_post(struct stage *stage, struct uetd_receive receive)
{
    receive.pattern = receive.id + 1;
    uetd_scoreboard_post(stage->board, &receive);
}

void stage_start(struct stage *stage, struct uetd_operation operation)
{
    operation.pattern = operation.id + 1;
    operation.peer.ip.low = PEER;
    uetd_scoreboard_start(stage->board, &operation);
}

struct message stage_message(struct stage *stage, uetd_id source, struct uetd_ses header)
{
    struct message message = {.count = UETD_MAX(1U, (header.request_length + MTU - 1) / MTU)};
    const uint8_t *bytes = source ? stage->memory[source] : stage->peer_bytes;
    uint32_t *numbered = &stage->numbered[source != 0];
    header.message_id = (uint16_t)(*numbered + 1);
    for (unsigned i = 0; i < message.count; i++) {
        struct uetd_packet *packet = &message.packets[i];
        uint32_t size = UETD_MIN(header.request_length - i * MTU, (uint32_t)MTU);
        *packet = (struct uetd_packet){.status = UETD_DECODED, .ses = header};
        packet->ip.src.low = source ? DEVICE : PEER;
        packet->ip.dst.low = source ? PEER : DEVICE;
        packet->pds.type = UETD_PDS_RUD_REQ;
        packet->pds.next_hdr = UETD_HDR_REQUEST_STD;
        packet->pds.flags.syn = 1;
        packet->pds.spdcid = PDCID;
        packet->pds.psn = START_PSN + *numbered;
        packet->pds.psn_offset = (uint16_t)*numbered;
        packet->ses.som = i == 0;
        packet->ses.eom = i + 1 == message.count;
        packet->ses.message_offset = i * MTU;
        packet->ses.payload_length = (uint16_t)size;
        packet->payload = bytes + (size_t)i * MTU;
        packet->payload_size = header.opcode == UETD_OP_READ ? 0 : size;
        packet->payload_captured = packet->payload_size;
        *numbered += 1;
    }
    return message;
}

struct uetd_packet stage_answer(const struct uetd_packet *request, uint8_t code)
{
    struct uetd_packet ack = {.status = UETD_DECODED};
    ack.ip.src = request->ip.dst;
    ack.ip.dst = request->ip.src;
    ack.pds.type = UETD_PDS_ACK;
    ack.pds.next_hdr = UETD_HDR_RESPONSE;
    ack.pds.dpdcid = PDCID;
    ack.pds.cack_psn = START_PSN - 1;
    ack.pds.ack_psn_offset = (int16_t)(request->pds.psn - ack.pds.cack_psn);
    ack.ses.opcode = UETD_OP_RESPONSE;
    ack.ses.return_code = code;
    ack.ses.message_id = request->ses.message_id;
    ack.ses.JobID = request->ses.JobID;
    ack.ses.modified_length = code == UETD_RC_OK ? request->ses.request_length : 0;
    return ack;
}

struct uetd_packet stage_data(const struct uetd_packet *request, const uint8_t *bytes,
                              uint32_t size)
{
    struct uetd_packet ack = stage_answer(request, UETD_RC_OK);
    ack.pds.next_hdr = UETD_HDR_RESPONSE_DATA;
    ack.ses.opcode = UETD_OP_RESPONSE_W_DATA;
    ack.ses.message_offset = request->ses.message_offset;
    ack.payload = bytes;
    ack.payload_size = size;
    ack.payload_captured = size;
    return ack;
}

void stage_show(struct stage *stage, struct uetd_packet packet)
{
    stage->frame++;
    stage->now++;
    uetd_scoreboard_packet(stage->board, stage->frame, stage->now, &packet);
}

void stage_exchange(struct stage *stage, const struct message *message, uint8_t code)
{
    for (unsigned i = 0; i < message->count; i++) {
        stage_show(stage, message->packets[i]);
        stage_show(stage, stage_answer(&message->packets[i], code));
    }
}

void stage_complete(struct stage *stage, struct uetd_completion completion)
{
    uetd_scoreboard_completion(stage->board, &completion);
}

void stage_expect_at(struct stage *stage, const char *findings, const char *file, int line)
{
    char found[UETD_MESSAGE_TEXT] = "";
    const struct uetd_ledger *ledger = stage->ledger;
    uetd_scoreboard_overdue(stage->board);
    uetd_scoreboard_audit(stage->board, stage->now + GRACE);
    for (size_t i = 0; i < ledger->findings.count; i++) {
        const struct uetd_finding *finding = &ledger->findings.items[i];
        uetd_text_append(found, sizeof found, "%s%s%s", i ? " " : "", uetd_rules[finding->rule].id,
                         finding->severity == UETD_SEVERITY_WARN ? "?" : "");
    }
    for (size_t i = 0; strcmp(found, findings) != 0 && i < ledger->findings.count; i++)
        print_message("# %s\n", ledger->findings.items[i].message);
    uetd_scoreboard_free(stage->board);
    uetd_ledger_free(stage->ledger);
    _assert_string_equal(found, findings, file, line);
}
