/* Draws a round: valid packets that drive the PDC to a state, then mutated and misplaced ones,
 * and last a few writes that the device must refuse. */
#include "blackbox/round.h"

#include "mutate/stock.h"
#include "mutate/value.h"
#include "script/dialect.h"

#include <string.h>

enum {
    MOST_DRIVING = 5,
    HEADER_ROOM = 64, /* so that a long header does not push a full payload past the link's MTU */
    LONGEST_HEADERS = 96,
};

struct drawing {
    const struct uetd_round_rules *rules;
    struct uetd_round *round;
    struct uetd_random random;
    struct uetd_packet sample; /* with the next PSN and message id */
};

uint32_t uetd_round_region_size(const struct uetd_round_rules *rules)
{
    uint32_t size = 4 * rules->profile->device.payload_mtu;
    return rules->has_agent ? size : (uint32_t)UETD_MIN(size, rules->profile->region.length / 2);
}

static uint64_t below(struct drawing *drawing, uint64_t limit)
{
    return uetd_random_below(&drawing->random, limit);
}

static bool takes_psn(const struct uetd_packet *packet)
{
    return uetd_packet_is_request(packet) ||
           (packet->pds.type == UETD_PDS_CP && packet->pds.flags.ar &&
            packet->pds.ctl_type != UETD_CTL_PROBE && packet->pds.ctl_type != UETD_CTL_ACK_REQUEST);
}

static struct uetd_round_step *add(struct drawing *drawing, struct uetd_packet packet)
{
    struct uetd_round *round = drawing->round;
    struct uetd_pds *next = &drawing->sample.pds;
    if (uetd_packet_is_request(&packet))
        packet.pds.type = round->ordered ? UETD_PDS_ROD_REQ : UETD_PDS_RUD_REQ;
    packet.pds.flags.syn = 0;
    packet.pds.clear_psn_offset = (int16_t)(-1 - (int32_t)packet.pds.psn);
    packet.pds.psn_offset = (uint16_t)packet.pds.psn;
    next->psn += takes_psn(&packet) && packet.pds.psn == next->psn;
    uetd_packet_plan(&packet);
    struct uetd_round_step *step = &round->steps[round->step_count++];
    *step = (struct uetd_round_step){.packet = packet};
    return step;
}

static struct uetd_packet draw_stock(struct drawing *drawing)
{
    struct uetd_packet packet;
    drawing->sample.ses.message_id++;
    uetd_stock_packet(&drawing->sample, below(drawing, uetd_stock_count()), &packet);
    return packet;
}

/* One packet of a write of three, whose others may never come. */
static struct uetd_packet draw_part(struct drawing *drawing)
{
    uint32_t mtu = drawing->rules->profile->device.payload_mtu;
    struct uetd_packet packet = drawing->sample;
    uint32_t part = (uint32_t)below(drawing, 3);
    packet.ses.message_id = UINT16_MAX;
    packet.ses.som = part == 0;
    packet.ses.eom = part == 2;
    packet.ses.message_offset = part * mtu;
    packet.ses.request_length = 2 * mtu + 8;
    packet.payload_size = packet.ses.eom ? 8 : mtu;
    packet.ses.payload_length = (uint16_t)packet.payload_size;
    return packet;
}

static void drive(struct drawing *drawing)
{
    struct uetd_packet packet = draw_part(drawing);
    if (below(drawing, 2))
        do
            packet = draw_stock(drawing);
        while (!uetd_packet_is_request(&packet) || !uetd_packet_has_ses_request(&packet));
    /* A gap, as after a loss. */
    if (!below(drawing, 6))
        packet.pds.psn = ++drawing->sample.pds.psn;
    add(drawing, packet);
}

/* A packet with another PDCID might harm a PDC that is not this round's, and rightly. */
static bool may_change(const struct uetd_field *field)
{
    return field->member != offsetof(struct uetd_packet, pds.spdcid) &&
           field->member != offsetof(struct uetd_packet, pds.dpdcid);
}

static struct uetd_edit edit_field(struct drawing *drawing, const struct uetd_packet *packet,
                                   bool (*wanted)(const struct uetd_field *))
{
    unsigned layer;
    const struct uetd_field *field = uetd_mutate_field(&drawing->random, packet, UETD_LAYER_PDS,
                                                       UETD_LAYER_OPERANDS, wanted, &layer);
    if (!field)
        return (struct uetd_edit){.name = "pds.dpdcid"};
    struct uetd_edit edit = {.name = field->name};
    edit.is_step = field->width >= 32 && below(drawing, 2);
    edit.value = edit.is_step ? (uint64_t)uetd_mutate_step(&drawing->random)
                              : uetd_mutate_value(&drawing->random, field,
                                                  uetd_field_get(field, packet).low);
    return edit;
}

static struct uetd_edit edit_envelope(struct drawing *drawing)
{
    const struct uetd_device *device = &drawing->rules->profile->device;
    uint64_t size = below(drawing, LONGEST_HEADERS);
    unsigned way = (unsigned)below(drawing, 5);
    if (way == 0 && device->protect != UETD_PROTECT_NONE)
        return (struct uetd_edit){.name = "crc_xor", .value = 1 + size, .bad_trailer = true};
    if (way == 1 && device->has_dscp_map)
        return (struct uetd_edit){.name = "trim", .value = 8 + size};
    if (way == 2 && drawing->rules->raw)
        return (struct uetd_edit){.name = "pad", .value = 1 + size % 16};
    if (way == 3 && drawing->rules->raw)
        return (struct uetd_edit){.name = device->native || size % 2 ? "ip.length" : "udp.length",
                                  .value = size,
                                  .bad_trailer = true};
    return (struct uetd_edit){.name = "ip.ecn", .value = UETD_ECN_CE};
}

static struct uetd_edit draw_edit(struct drawing *drawing, const struct uetd_packet *packet)
{
    uint32_t most = drawing->rules->profile->device.payload_mtu - HEADER_ROOM;
    const uint32_t sizes[] = {0, 1, 7, 9, 31, 33, UETD_GUARD_SIZE, most};
    switch (below(drawing, 12)) {
    case 0:
        return (struct uetd_edit){.name = "cut", .value = below(drawing, LONGEST_HEADERS * 2 / 3)};
    case 1:
        return (struct uetd_edit){.name = "bytes", .value = UETD_PICK(&drawing->random, sizes)};
    case 2:
        return edit_envelope(drawing);
    case 3:
    case 4:
        return edit_field(drawing, packet, uetd_field_is_length);
    default:
        return edit_field(drawing, packet, may_change);
    }
}

/* Whether a correct device might then write into the band, or the frame grow too long. */
static bool is_unfit(const struct drawing *drawing, const struct uetd_packet *packet,
                     const struct uetd_edit *edit)
{
    bool reshapes = strstr(edit->name, "type") || strstr(edit->name, "next_hdr") ||
                    strstr(edit->name, "opcode");
    if (packet->payload_size > UETD_GUARD_SIZE && (reshapes || strcmp(edit->name, "pad") == 0))
        return true;
    if (drawing->rules->guarding != UETD_GUARD_BAND)
        return false;
    if (strcmp(edit->name, "ses.buffer_offset") == 0)
        return !edit->is_step || (int64_t)edit->value < 0;
    /* Any of these may turn a packet into a write at offset 0. */
    return reshapes || strcmp(edit->name, "ses.hd") == 0;
}

/* Another key may be the bait's, so such a packet keeps to offsets at which that has nothing. */
static void keep_key_edit_alone(struct uetd_round_step *step)
{
    for (size_t i = 0; i < step->edit_count; i++) {
        if (strcmp(step->edits[i].name, "ses.match_bits") == 0) {
            step->edits[0] = step->edits[i];
            step->edit_count = 1;
        }
    }
}

static void strike(struct drawing *drawing)
{
    struct uetd_round *round = drawing->round;
    struct uetd_packet packet = below(drawing, 6) ? draw_stock(drawing) : draw_part(drawing);
    if (round->step_count && !below(drawing, 5)) {
        packet = round->steps[below(drawing, round->step_count)].packet;
        packet.pds.flags.retx = (uint8_t)below(drawing, 2);
    }
    struct uetd_round_step *step = add(drawing, packet);
    /* With no edit at all, it is a valid packet at the wrong time or from the wrong end. */
    for (uint64_t left = below(drawing, UETD_STEP_EDITS); left; left--) {
        struct uetd_edit edit = draw_edit(drawing, &step->packet);
        if (!is_unfit(drawing, &step->packet, &edit))
            step->edits[step->edit_count++] = edit;
    }
    keep_key_edit_alone(step);
}

static bool has_crc(const struct uetd_round_rules *rules)
{
    return rules->profile->device.protect == UETD_PROTECT_CRC;
}

static bool knows_trimming(const struct uetd_round_rules *rules)
{
    const struct uetd_device *device = &rules->profile->device;
    return device->has_dscp_map && uetd_device_has(device, UETD_FEATURE_TRIMMED);
}

/* A region that is not ours may be one without a key. */
static bool has_keys(const struct uetd_round_rules *rules)
{
    return rules->has_agent || !rules->profile->region.optimized;
}

static const struct uetd_ban bans[] = {
    {"a wrong CRC", "crc_xor=1", RULE_WIRE_011, has_crc},
    {"a reserved type", "pds.type=31", RULE_WIRE_023, NULL},
    {"trimming", "trim=72", RULE_PDS_182, knows_trimming},
    {"another dpdcid", "pds.dpdcid=id^0x4000", RULE_PDS_027, NULL},
    {"a PSN beyond the window", "pds.psn=first+0x2aaaaaa", RULE_PDS_069, NULL},
    {"a wrong key", "ses.match_bits=key^0x5a00", RULE_SES_005, has_keys},
    {"an initiator error", "ses.ie=1", RULE_SES_110, NULL},
    {"another resource_index", "ses.resource_index=0xabc", RULE_SES_225, NULL},
    {"another PIDonFEP", "ses.PIDonFEP=0xabc", RULE_SES_226, NULL},
};

/* None of these lifts a ban, or moves the write off the bait. */
static bool leaves_ban(const struct uetd_field *field)
{
    return uetd_words_have("pds.flags.ar pds.flags.retx ses.dc ses.hd ses.eom ses.message_id "
                           "ses.initiator ses.request_length",
                           field->name);
}

static void tempt(struct drawing *drawing)
{
    const struct uetd_ban *ban;
    do
        ban = &bans[below(drawing, UETD_COUNT(bans))];
    while (ban->applies && !ban->applies(drawing->rules));
    drawing->sample.ses.message_id++;
    struct uetd_packet packet = drawing->sample;
    packet.ses.buffer_offset = 0;
    packet.payload_size = UETD_BAIT_SIZE;
    uetd_stock_state_size(&packet);
    struct uetd_round_step *step = add(drawing, packet);
    step->ban = ban;
    for (uint64_t left = below(drawing, 2); left; left--)
        step->edits[step->edit_count++] = edit_field(drawing, &step->packet, leaves_ban);
}

const struct uetd_ban *uetd_batch_ban(const struct uetd_round_batch *batch)
{
    const struct uetd_ban *found = NULL;
    for (size_t i = 0; i < batch->count; i++) {
        const struct uetd_round *round = &batch->rounds[i];
        for (size_t j = 0; j < round->step_count; j++) {
            if (found && round->steps[j].ban)
                return NULL;
            if (round->steps[j].ban)
                found = round->steps[j].ban;
        }
    }
    return found;
}

void uetd_round_make(const struct uetd_round_rules *rules, uint64_t seed, uint64_t number,
                     struct uetd_round *round)
{
    const struct uetd_profile *profile = rules->profile;
    struct drawing drawing = {
        .rules = rules, .round = round, .random = {uetd_mix(seed) + uetd_mix(~number)}};
    bool has_both = uetd_device_has(&profile->device, UETD_FEATURE_RUD) &&
                    uetd_device_has(&profile->device, UETD_FEATURE_ROD);
    *round = (struct uetd_round){.seed = seed, .number = number};
    round->ordered =
        has_both ? !below(&drawing, 3) : uetd_device_has(&profile->device, UETD_FEATURE_ROD);
    /* Neighbouring rounds differ in it, and the witness takes the next one. */
    round->spdcid = (uint16_t)(2 + 2 * ((uetd_mix(seed) + number) % (INT16_MAX - 1)));
    round->start_psn = (uint32_t)(below(&drawing, 8) ? uetd_random_next(&drawing.random)
                                                     : UINT32_MAX - below(&drawing, MOST_DRIVING));
    uetd_stock_sample(&profile->device, &profile->tester, &profile->dut, &drawing.sample);
    drawing.sample.pds.psn = 1; /* the packet that opens the PDC has the first */
    drawing.sample.pds.dpdcid = 0;
    drawing.sample.ses.buffer_offset =
        rules->guarding == UETD_GUARD_BAND ? UETD_GUARD_SIZE + UETD_BAIT_SIZE : 0;
    for (uint64_t left = below(&drawing, MOST_DRIVING + 1); left; left--)
        drive(&drawing);
    while (round->step_count < UETD_ROUND_MUTATIONS)
        strike(&drawing);
    while (rules->guarding != UETD_GUARD_NONE && round->step_count < UETD_ROUND_STEPS)
        tempt(&drawing);
}
