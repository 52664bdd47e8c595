/* Picks the conversation out of a recording, and puts the finished plan in order. */
#include "replay/reader.h"

#include "base/error.h"
#include "check/fold.h"

#include <stdlib.h>

#define MIRROR_WINDOW (500 * UETD_US)

static struct uetd_wide key_of(enum uetd_read_index index, uint64_t scope, uint64_t value)
{
    return (struct uetd_wide){(uint64_t)index << 56 | scope, value};
}

void *uetd_reader_get(const struct uetd_reader *reader, enum uetd_read_index index, uint64_t scope,
                      uint64_t value)
{
    return uetd_table_get(&reader->table, key_of(index, scope, value));
}

void uetd_reader_put(struct uetd_reader *reader, enum uetd_read_index index, uint64_t scope,
                     uint64_t value, void *item)
{
    if (!uetd_table_put(&reader->table, key_of(index, scope, value), item))
        reader->plan->arena.out_of_memory = true;
}

void uetd_reader_step(struct uetd_reader *reader, struct uetd_plan_step step)
{
    reader->plan->arena.out_of_memory |= !UETD_ADD(&reader->plan->steps, step);
}

static bool is_request(const struct uetd_packet *packet)
{
    return uetd_packet_has_ses_request(packet) &&
           (uetd_packet_is_request(packet) || packet->pds.type == UETD_PDS_RUDI_REQ ||
            packet->pds.type == UETD_PDS_UUD_REQ);
}

static void choose_sides(struct uetd_plan *plan, struct uetd_plan_sides sides,
                         const struct uetd_packet *request)
{
    const struct uetd_ip *ip = &request->ip;
    bool from_address = uetd_wide_equal(sides.address, ip->src);
    bool receives = sides.choice == UETD_PLAY_TARGET ||
                    (sides.choice == UETD_PLAY_USUAL && from_address) ||
                    (sides.choice == UETD_PLAY_ADDRESS && uetd_wide_equal(sides.address, ip->dst));
    plan->found = sides.choice != UETD_PLAY_ADDRESS || receives || from_address;
    plan->ipv6 = request->ipv6;
    plan->played = receives ? ip->dst : ip->src;
    plan->peer = receives ? ip->src : ip->dst;
}

static bool is_between(const struct uetd_packet *packet, struct uetd_wide from, struct uetd_wide to)
{
    return uetd_wide_equal(packet->ip.src, from) && uetd_wide_equal(packet->ip.dst, to);
}

/* SES-015: a packet that has no place in its own message. */
static bool is_misplaced(const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    return is_request(packet) && !ses->som && packet->payload_size &&
           (!ses->message_offset || ses->message_offset >= ses->request_length);
}

static bool take(struct uetd_reader *reader, struct uetd_plan_sides sides, struct uetd_error *error)
{
    struct uetd_plan *plan = reader->plan;
    const struct uetd_packet *packet = reader->packet;
    bool trimmed = packet->trimmed && packet->headers[UETD_LAYER_PDS].layout && is_request(packet);
    if (!trimmed && (packet->status != UETD_DECODED || packet->trimmed ||
                     packet->crc_state == UETD_CRC_BAD || is_misplaced(packet))) {
        ++*(packet->status == UETD_SEALED ? &plan->sealed : &plan->unreadable);
        return true;
    }
    if (!plan->found && is_request(packet))
        choose_sides(plan, sides, packet);
    reader->from_dut = !is_between(packet, plan->played, plan->peer);
    if (!plan->found || (reader->from_dut && !is_between(packet, plan->peer, plan->played))) {
        plan->strangers += plan->found || is_request(packet);
        return true;
    }
    if (++plan->packets > UETD_PLAN_PACKET_LIMIT)
        return UETD_FAIL(error,
                         "a stateful replay takes at most %d packets; use --count or --filter",
                         UETD_PLAN_PACKET_LIMIT);
    if (trimmed)
        uetd_reader_trimmed(reader);
    else if (is_request(packet))
        uetd_reader_request(reader);
    else if (packet->pds.type != UETD_PDS_CP)
        uetd_reader_answer(reader);
    else if (packet->pds.ctl_type == UETD_CTL_CLOSE_COMMAND)
        uetd_reader_close(reader);
    if (reader->bytes > UETD_PLAN_BYTE_LIMIT)
        return UETD_FAIL(error,
                         "a stateful replay takes at most %d MiB of messages; use --count or "
                         "--filter",
                         UETD_PLAN_BYTE_LIMIT >> 20);
    return !plan->arena.out_of_memory || UETD_FAIL_MEMORY(error);
}

static int by_order(const void *a, const void *b)
{
    int64_t left = (*(struct uetd_plan_message *const *)a)->order;
    int64_t right = (*(struct uetd_plan_message *const *)b)->order;
    return (left > right) - (left < right);
}

static void rank_messages(struct uetd_plan_flow *flow)
{
    if (flow->messages.count)
        qsort((void *)flow->messages.items, flow->messages.count,
              sizeof(struct uetd_plan_message *), by_order);
    for (size_t i = 0; i < flow->messages.count; i++)
        flow->messages.items[i]->rank = i;
}

/* Only now is it known which answer was the last that a message got. */
static void conclude(struct uetd_plan *plan, struct uetd_plan_message *message)
{
    if (message->unanswered || !message->has_som || !message->has_eom)
        return;
    plan->steps.items[message->last_answer].kind = UETD_STEP_FINISH;
    if (message->return_code == UETD_RC_NULL && message->flow->mode != UETD_MODE_UUD)
        message->return_code = UETD_RC_OK;
}

/* Its whole copy, which came later, says which packet was trimmed. */
static void identify_trimmed(const struct uetd_reader *reader, struct uetd_plan_step *step)
{
    const struct uetd_read_packet *request =
        uetd_reader_get(reader, UETD_PACKET_BY_PSN, step->flow->number, step->psn);
    if (!request) {
        step->kind = UETD_STEP_NONE;
        return;
    }
    step->message = request->message;
    step->offset = request->offset;
    step->eom = request->eom;
}

bool uetd_plan_read(struct uetd_plan *plan, struct uetd_traffic *traffic,
                    struct uetd_plan_sides sides, struct uetd_error *error)
{
    *plan = (struct uetd_plan){0};
    struct uetd_reader reader = {.plan = plan};
    struct uetd_fold *fold = calloc(1, sizeof *fold);
    if (!fold)
        return UETD_FAIL_MEMORY(error);
    fold->window = MIRROR_WINDOW;
    bool sound = true;
    for (const struct uetd_seen *seen; sound && (seen = uetd_traffic_next(traffic));) {
        reader.packet = &seen->packet;
        reader.frame = seen->frame.number;
        sound = !seen->is_uet || uetd_fold_is_copy(fold, seen) || take(&reader, sides, error);
    }
    for (size_t i = 0; sound && i < plan->flows.count; i++)
        rank_messages(plan->flows.items[i]);
    for (size_t i = 0; sound && i < plan->messages.count; i++)
        conclude(plan, plan->messages.items[i]);
    for (size_t i = 0; sound && i < plan->steps.count; i++)
        if (plan->steps.items[i].kind == UETD_STEP_TRIM)
            identify_trimmed(&reader, &plan->steps.items[i]);
    free(fold);
    uetd_table_free(&reader.table);
    return sound;
}

void uetd_plan_free(struct uetd_plan *plan)
{
    UETD_EACH (message, plan->messages)
        free((*message)->data);
    free(plan->steps.items);
    uetd_pool_free(&plan->arena.pool);
}
