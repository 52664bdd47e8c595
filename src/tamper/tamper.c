#include "tamper/tamper.h"

#include <stdlib.h>
#include <string.h>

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
                          const uint8_t *bytes, size_t length, bool borrow)
{
    if (!length)
        return true;
    uint8_t *copy = borrow ? NULL : malloc(length);
    if ((!borrow && !copy) || !UETD_PUSH(&tamper->queues[way].frames)) {
        free(copy);
        return false;
    }
    struct uetd_delayed *frames = tamper->queues[way].frames.items;
    size_t slot = tamper->queues[way].frames.count - 1;
    for (; slot > tamper->queues[way].first && frames[slot - 1].due > due; slot--)
        frames[slot] = frames[slot - 1];
    frames[slot] =
        (struct uetd_delayed){due, copy ? memcpy(copy, bytes, length) : bytes, length, copy};
    return true;
}

static bool enqueue(struct uetd_tamper *tamper, const struct passage *passage)
{
    if (passage->frame)
        return enqueue_bytes(tamper, passage->way, passage->due, passage->frame, passage->length,
                             tamper->borrows);
    uint8_t frame[UETD_MAX_FRAME];
    size_t length = uetd_draft_frame(&passage->draft, tamper->device,
                                     tamper->hooks->frame[passage->way], tamper->context, frame);
    return enqueue_bytes(tamper, passage->way, passage->due, frame, length, false);
}

static bool takes_turn(struct uetd_tamper_line *line)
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
        return tamper->only_touched ||
               enqueue_bytes(tamper, way, now, frame, length, tamper->borrows);
    struct passage passages[1 + COPY_LIMIT];
    struct passage *own = &passages[0];
    size_t count = 1;
    *own = (struct passage){{.packet = *packet}, frame, length, now, way};
    if (!frame)
        uetd_packet_plan(&own->draft.packet);
    for (size_t i = 0; i < tamper->lines.count; i++) {
        struct uetd_tamper_line *line = &tamper->lines.items[i];
        bool matches = false;
        if (line->way == way &&
            !tamper->hooks->match(tamper->context, line->source, &own->draft.packet, &matches))
            return false;
        if (!matches || !takes_turn(line))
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

static uetd_time first_due(const struct uetd_tamper *tamper, enum uetd_way way)
{
    return tamper->queues[way].frames.count
               ? tamper->queues[way].frames.items[tamper->queues[way].first].due
               : UETD_NEVER;
}

bool uetd_tamper_next(struct uetd_tamper *tamper, enum uetd_way way, uetd_time now,
                      struct uetd_delayed *frame)
{
    if (!tamper->queues[way].frames.count || first_due(tamper, way) > now)
        return false;
    struct uetd_delayed *frames = tamper->queues[way].frames.items;
    size_t *first = &tamper->queues[way].first;
    size_t *count = &tamper->queues[way].frames.count;
    *frame = frames[(*first)++];
    if (*first * 2 >= *count) {
        *count -= *first;
        memmove(frames, frames + *first, *count * sizeof *frames);
        *first = 0;
    }
    return true;
}

size_t uetd_tamper_held(const struct uetd_tamper *tamper, enum uetd_way way)
{
    return tamper->queues[way].frames.count - tamper->queues[way].first;
}

void uetd_tamper_release(struct uetd_tamper *tamper, enum uetd_way way, uetd_time now)
{
    struct uetd_delayed *frames = tamper->queues[way].frames.items;
    for (size_t i = tamper->queues[way].first; i < tamper->queues[way].frames.count; i++)
        frames[i].due = UETD_MIN(frames[i].due, now);
}

uetd_time uetd_tamper_deadline(const struct uetd_tamper *tamper)
{
    return UETD_MIN(first_due(tamper, UETD_OUT), first_due(tamper, UETD_IN));
}

void uetd_tamper_free(struct uetd_tamper *tamper)
{
    for (size_t way = 0; way < UETD_COUNT(tamper->queues); way++) {
        for (size_t i = tamper->queues[way].first; i < tamper->queues[way].frames.count; i++)
            free(tamper->queues[way].frames.items[i].copy);
        free(tamper->queues[way].frames.items);
    }
    free(tamper->lines.items);
}
