/*
 * Memory for the messages to land in. Each gets bytes of its own where the region has room, so that
 * they can be checked whatever order the DUT worked in.
 */
#include "replay/player.h"

#include "device/opcodes.h"
#include "runner/endpoint/scoring.h"

enum {
    ALIGNMENT = 16,          /* a message keeps its recorded offset modulo this */
    USUAL_REGION = 64 << 20, /* messages beyond it share bytes */
    FAR_PAST_THE_END = 1 << 20,
    WRONG_KEY_BITS = 0x5a5a,
    WRONG_ADDRESS_BITS = 0xabc,
    WRONG_JOB_BITS = 0xabcdef,
};

#define RECEIVE_BYTE_LIMIT (UINT64_C(2) << 30)

static bool is_keyed(const struct uetd_play_message *role)
{
    return UETD_IN(role->operation.opcode, UETD_KEYED_OPCODES);
}

static bool is_tagged(const struct uetd_play_message *role)
{
    return UETD_IN(role->operation.opcode, UETD_TAGGED_OPCODES);
}

static bool takes_receive(const struct uetd_play_message *role)
{
    return !is_keyed(role) && role->operation.opcode != UETD_OP_NO_OP;
}

/* Only an agent, or the tester itself, can offer memory to order. */
static bool is_made_to_order(const struct uetd_player *player, const struct uetd_play_message *role)
{
    return player->agent || role->from_dut;
}

static struct uetd_play_region *arena_of(struct uetd_player *player,
                                         const struct uetd_play_message *role)
{
    unsigned kind =
        (role->operation.mode == UETD_MODE_RUDI) + 2U * (role->operation.form == UETD_FORM_SMALL);
    return &player->sides[!role->from_dut].arenas[is_made_to_order(player, role) ? kind : 0];
}

static uint64_t skew_of(const struct uetd_player *player, const struct uetd_play_message *role)
{
    return is_made_to_order(player, role) ? role->recorded->header.buffer_offset % ALIGNMENT : 0;
}

static uint64_t room_of(const struct uetd_player *player, const struct uetd_play_message *role)
{
    return (skew_of(player, role) + role->operation.length + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

void uetd_play_measure(struct uetd_player *player, const struct uetd_play_message *role)
{
    struct uetd_side *side = &player->sides[!role->from_dut];
    uint32_t *longest = &side->receive_length[is_tagged(role)];
    struct uetd_play_region *arena = arena_of(player, role);
    if (!is_keyed(role)) {
        *longest = UETD_MAX(*longest, role->operation.length);
        side->receives[is_tagged(role)] += takes_receive(role) && is_made_to_order(player, role);
        side->has_tagged_atomics |= UETD_IN(role->operation.opcode, UETD_ATOMIC_REQUESTS);
    } else if (!role->awaited) {
        arena->total += room_of(player, role);
        arena->largest = UETD_MAX(arena->largest, room_of(player, role));
    }
}

static bool open_arena(struct uetd_player *player, const struct uetd_play_message *role,
                       struct uetd_play_region *arena)
{
    struct uetd_tester *tester = player->tester;
    struct uetd_region region = {.address = role->operation.address,
                                 .length = UETD_MAX(arena->largest, USUAL_REGION),
                                 .pattern = uetd_tester_pattern(tester)};
    if (is_made_to_order(player, role)) {
        region.idempotent = role->operation.mode == UETD_MODE_RUDI;
        region.optimized = role->operation.form == UETD_FORM_SMALL;
        region.length = UETD_MIN(region.length, arena->total + ALIGNMENT);
    } else {
        /* An application that takes one size of message has one place for it. */
        uint64_t wanted = tester->profile->habits.message_size ? arena->largest : arena->total;
        region.length = UETD_MIN(tester->region.length, wanted);
    }
    arena->used = arena->total <= region.length ? 0 : arena->largest;
    struct uetd_object *object = uetd_tester_define(tester, "", UETD_OBJECT_BUFFER);
    if (!object)
        return false;
    arena->buffer = &object->buffer;
    if (is_made_to_order(player, role) || !tester->region.no_read)
        return uetd_tester_register(tester, !role->from_dut, region, arena->buffer);
    /* What it holds stays unknown. */
    arena->buffer->region = tester->region;
    arena->buffer->region.length = region.length;
    return true;
}

/* Repeats a recorded error whose code names its cause. The others are played as sound messages. */
static bool provoke(const struct uetd_player *player, struct uetd_operation *operation,
                    uint8_t code, const struct uetd_region *region)
{
    struct uetd_ses_address *address = &operation->address;
    const struct uetd_device *device = &player->tester->profile->device;
    switch (code) {
    case UETD_RC_BAD_MKEY:
        if (operation->form == UETD_FORM_SMALL)
            return false;
        operation->match_bits ^= WRONG_KEY_BITS;
        return true;
    case UETD_RC_BAD_ADDR:
        /* A profile may understate its region. */
        if (!player->agent || !operation->length)
            return false;
        operation->buffer_offset += region->length / ALIGNMENT * ALIGNMENT + FAR_PAST_THE_END;
        return true;
    case UETD_RC_BAD_INDEX:
        address->resource_index ^= WRONG_ADDRESS_BITS;
        return true;
    case UETD_RC_BAD_PID:
        address->pid_on_fep ^= WRONG_ADDRESS_BITS;
        return true;
    case UETD_RC_BAD_JOB_ID:
        if (!address->relative || !uetd_device_has(device, UETD_FEATURE_JOB_CHECK))
            return false;
        address->job_id ^= WRONG_JOB_BITS;
        return true;
    default:
        return code == UETD_RC_INITIATOR_ERROR; /* its packets get ie */
    }
}

static void stage_keyed(struct uetd_player *player, struct uetd_play_message *role)
{
    struct uetd_play_region *arena = arena_of(player, role);

    const struct uetd_region *region = &arena->buffer->region;
    role->offset = skew_of(player, role);
    if (arena->used + room_of(player, role) <= region->length) {
        role->region = arena->buffer;
        role->offset += arena->used;
        arena->used += room_of(player, role);
    }
    role->operation.address = region->address;
    role->operation.match_bits = region->key;
    role->operation.buffer_offset = region->base + role->offset;
    uint8_t code = role->recorded->return_code;
    /* An application may end at a failed completion. */
    if (!role->from_dut && !player->tester->profile->habits.exits_on_wrong_content &&
        provoke(player, &role->operation, code, region))
        role->provoked = code;
}

bool uetd_play_post(struct uetd_player *player, const struct uetd_play_message *role)
{
    struct uetd_tester *tester = player->tester;
    struct uetd_side *side = &player->sides[!role->from_dut];
    struct uetd_receive receive = {.id = role->operation.id + 1,
                                   .address = role->operation.address,
                                   .length = side->receive_length[is_tagged(role)],
                                   .tagged = is_tagged(role),
                                   .tag = role->operation.match_bits};
    if (role->from_dut)
        return uetd_model_post(tester->model, uetd_tester_now(tester), &receive, tester->error) ==
               UETD_ANSWER_OK;
    return uetd_tester_answered(tester, uetd_scoring_post(tester, &receive), "post a receive");
}

/* SES-055. A deferral or a rendezvous would go another way from there with each DUT. */
static bool came_unexpected(const struct uetd_play_message *role)
{
    const struct uetd_plan_message *recorded = role->recorded;
    return (recorded->overflow || recorded->return_code == UETD_RC_NO_MATCH) &&
           UETD_IN(role->operation.opcode, UETD_OPCODE(SEND) | UETD_OPCODE(TAGGED_SEND));
}

bool uetd_play_place_message(struct uetd_player *player, struct uetd_play_message *role)
{
    if (is_keyed(role))
        stage_keyed(player, role);
    if (!takes_receive(role) || !is_made_to_order(player, role))
        return true;
    role->unexpected = !role->from_dut && came_unexpected(role);
    player->withheld_receive |= role->unexpected;
    return role->unexpected || uetd_play_post(player, role);
}

/* Widens the region of this key to hold the message. */
static bool span_message(struct uetd_player *player, struct uetd_table *by_key,
                         const struct uetd_play_message *role)
{
    const struct uetd_ses *header = &role->recorded->header;
    struct uetd_wide key = {0, header->match_bits};
    struct uetd_object *object = uetd_table_get(by_key, key);
    if (!object) {
        object = uetd_tester_define(player->tester, "", UETD_OBJECT_BUFFER);
        if (!object || !uetd_table_put(by_key, key, object))
            return UETD_FAIL_MEMORY(player->tester->error);
        object->buffer.region = (struct uetd_region){.address = role->operation.address,
                                                     .any_job = true,
                                                     .idempotent = true,
                                                     .key = header->match_bits,
                                                     .base = header->buffer_offset};
    }
    struct uetd_region *region = &object->buffer.region;
    uint64_t end =
        UETD_MAX(region->base + region->length, header->buffer_offset + role->operation.length);
    region->base = UETD_MIN(region->base, header->buffer_offset);
    region->length = UETD_MIN(end - region->base, (uint64_t)UETD_PLAN_MESSAGE_LIMIT);
    region->optimized |= role->operation.form == UETD_FORM_SMALL;
    return true;
}

/* The DUT may send these at any time, with the keys and addresses that the recording told it. */
static bool stage_awaited(struct uetd_player *player)
{
    struct uetd_tester *tester = player->tester;
    struct uetd_table by_key = {0};
    bool staged = true;
    for (size_t i = 0; staged && i < player->plan->messages.count; i++) {
        const struct uetd_play_message *role = &player->roles[i];
        if (role->awaited && role->state == UETD_PLAY_MESSAGE_WAITING)
            staged = uetd_play_plan_losses(player, role) &&
                     (is_keyed(role) ? span_message(player, &by_key, role)
                                     : !takes_receive(role) || uetd_play_post(player, role));
    }
    struct uetd_object *object;
    for (size_t i = 0; staged && (object = uetd_table_next(&by_key, &i));) {
        object->buffer.region.id = ++tester->last_id;
        staged = uetd_model_register(tester->model, &object->buffer.region, tester->error) ==
                 UETD_ANSWER_OK;
    }
    uetd_table_free(&by_key);
    return staged;
}

static uint64_t receive_bytes(const struct uetd_side *side)
{
    return side->receives[0] * side->receive_length[0] +
           side->receives[1] * side->receive_length[1];
}

/* Regions come first: reading one by UET READ would swallow the completions of other messages. */
bool uetd_play_set_up_memory(struct uetd_player *player)
{
    if (UETD_MAX(receive_bytes(&player->sides[0]), receive_bytes(&player->sides[1])) >
        RECEIVE_BYTE_LIMIT)
        return uetd_case_give_up(player->run,
                                 "the receives would take more than 2 GiB, since each must hold "
                                 "the longest send; use --count or --filter");
    for (size_t i = 0; i < player->plan->messages.count; i++) {
        const struct uetd_play_message *role = &player->roles[i];
        struct uetd_play_region *arena = arena_of(player, role);
        if (is_keyed(role) && !role->awaited && role->state == UETD_PLAY_MESSAGE_WAITING &&
            !arena->buffer && !open_arena(player, role, arena))
            return false;
    }
    return stage_awaited(player);
}
