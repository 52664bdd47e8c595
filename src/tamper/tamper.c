#include "tamper/tamper.h"

#include <stdlib.h>

/* A packet's way through the lines. */
struct passage {
    struct uetd_draft draft;
    const uint8_t *frame; /* NULL once the draft differs from it */
    size_t length;
    uetd_time due;
    enum uetd_way way;
};

enum {
    COPY_LIMIT = 4
};

static bool enqueue_bytes(struct uetd_tamper *tamper, enum uetd_way way, uetd_time due,
                          const uint8_t *bytes, size_t length)
{
    struct uetd_arrival frame = {.time = due, .bytes = bytes, .length = length};
    return !length || uetd_frame_queue_add(&tamper->queues[way], &frame);
}

static bool enqueue(struct uetd_tamper *tamper, const struct passage *passage)
{
    if (passage->frame)
        return enqueue_bytes(tamper, passage->way, passage->due, passage->frame, passage->length);
    uint8_t frame[UETD_MAX_FRAME];
    size_t length = uetd_draft_frame(&passage->draft, tamper->device,
                                     tamper->hooks->frame[passage->way], tamper->context, frame);
    return enqueue_bytes(tamper, passage->way, passage->due, frame, length);
}

bool uetd_tamper_takes_turn(struct uetd_tamper_line *line)
{
    uint64_t number = ++line->matched;
    if (number <= line->skip || (line->count && line->applied == line->count) ||
        (line->every && (number - line->skip) % line->every))
        return false;
    line->applied++;
    return true;
}

static bool rewrite(struct uetd_tamper *tamper, const struct uetd_tamper_line *line,
                    struct passage *passage)
{
    passage->frame = NULL;
    if (line->action == UETD_ACTION_MARK)
        passage->draft.packet.ip.ecn = UETD_ECN_CE;
    if (line->action == UETD_ACTION_TRIM)
        passage->draft.trim = uetd_draft_least_trim(&passage->draft.packet);
    return tamper->hooks->rewrite(tamper->context, line->source, &passage->draft);
}

static bool refuse(struct uetd_tamper *tamper, const struct uetd_tamper_line *line,
                   const struct passage *passage)
{
    struct passage answer = {.way = UETD_OUT, .due = passage->due + line->delay};
    return tamper->hooks->refuse(tamper->context, &passage->draft.packet, &answer.draft.packet) &&
           rewrite(tamper, line, &answer) && enqueue(tamper, &answer);
}

bool uetd_tamper_pass(struct uetd_tamper *tamper, enum uetd_way way, uetd_time now,
                      const struct uetd_packet *packet, const uint8_t *frame, size_t length)
{
    tamper->actions = 0;
    if (frame && !uetd_tamper_watches(tamper, way))
        return tamper->only_touched || enqueue_bytes(tamper, way, now, frame, length);
    struct passage passages[1 + COPY_LIMIT];
    struct passage *own = &passages[0];
    size_t count = 1;
    *own = (struct passage){{.packet = *packet}, frame, length, now, way};
    if (!frame)
        uetd_packet_plan(&own->draft.packet);
    UETD_EACH (line, tamper->lines) {
        bool matches = false;
        if (line->way == way &&
            !tamper->hooks->match(tamper->context, line->source, &own->draft.packet, &matches))
            return false;
        if (!matches || !uetd_tamper_takes_turn(line))
            continue;
        tamper->actions |= 1U << line->action;
        if (line->action == UETD_ACTION_DROP || line->action == UETD_ACTION_REFUSE) {
            if (line->action == UETD_ACTION_REFUSE && !refuse(tamper, line, own))
                return false;
            tamper->dropped += line->action == UETD_ACTION_DROP;
            own = NULL;
            break;
        }
        struct passage *changed = own;
        if (line->action == UETD_ACTION_REPEAT || line->action == UETD_ACTION_COPY) {
            if (count == UETD_COUNT(passages))
                continue;
            changed = &passages[count++];
            *changed = *own;
        }
        changed->due += line->delay;
        if (line->action != UETD_ACTION_REPEAT && line->action != UETD_ACTION_DELAY &&
            !rewrite(tamper, line, changed))
            return false;
    }
    if (tamper->only_touched && !tamper->actions)
        return true;
    for (size_t i = own ? 0 : 1; i < count; i++)
        if (!enqueue(tamper, &passages[i]))
            return false;
    return true;
}

bool uetd_tamper_watches(const struct uetd_tamper *tamper, enum uetd_way way)
{
    for (size_t i = 0; i < tamper->lines.count; i++)
        if (tamper->lines.items[i].way == way)
            return true;
    return false;
}

bool uetd_tamper_next(struct uetd_tamper *tamper, enum uetd_way way, uetd_time now,
                      struct uetd_arrival *frame)
{
    struct uetd_frame_queue *queue = &tamper->queues[way];
    return uetd_frame_queue_next_time(queue) <= now && uetd_frame_queue_take(queue, frame);
}

uetd_time uetd_tamper_deadline(const struct uetd_tamper *tamper)
{
    return UETD_MIN(uetd_frame_queue_next_time(&tamper->queues[UETD_OUT]),
                    uetd_frame_queue_next_time(&tamper->queues[UETD_IN]));
}

void uetd_tamper_free(struct uetd_tamper *tamper)
{
    uetd_frame_queue_clear(&tamper->queues[UETD_OUT]);
    uetd_frame_queue_clear(&tamper->queues[UETD_IN]);
    free(tamper->lines.items);
}
