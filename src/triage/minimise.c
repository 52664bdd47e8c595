/* Each step changes the specimen in place, and is undone if the crash goes away. */
#include "triage/minimise.h"

#include "codec/member.h"

enum {
    /* A field that was mended may change the layout, and so which valid packet is the nearest. */
    PASSES = 3
};

struct minimiser {
    const struct uetd_mutate_setup *setup;
    struct uetd_specimen *specimen;
    uetd_still_crashes *still_crashes;
    void *context;
    struct uetd_specimen_frame *frame; /* that is being mended */
    struct uetd_specimen_frame saved;  /* as it last crashed */
};

static bool crashes(const struct minimiser *minimiser)
{
    return minimiser->still_crashes(minimiser->context, minimiser->specimen);
}

/* A packet points into its own frame's bytes, so a frame that was copied is decoded anew. */
static void copy_frame(const struct minimiser *minimiser, struct uetd_specimen_frame *to,
                       const struct uetd_specimen_frame *from)
{
    *to = *from;
    uetd_open_frame_look(minimiser->setup, &to->frame);
}

/* Keeps the change that was just made to the frame, or undoes it. */
static bool settle(struct minimiser *minimiser)
{
    bool kept = crashes(minimiser);
    if (kept)
        minimiser->saved = *minimiser->frame;
    else
        copy_frame(minimiser, minimiser->frame, &minimiser->saved);
    return kept;
}

static void drop_frames(struct minimiser *minimiser)
{
    struct uetd_specimen *specimen = minimiser->specimen;
    for (size_t i = specimen->count; i-- > 0 && specimen->count > 1;) {
        struct uetd_specimen_frame *frame = &specimen->frames[i];
        size_t following = (specimen->count - i - 1) * sizeof *frame;
        minimiser->saved = *frame;
        memmove(frame, frame + 1, following);
        specimen->count--;
        if (crashes(minimiser))
            continue;
        memmove(frame + 1, frame, following);
        *frame = minimiser->saved;
        specimen->count++;
    }
    if (specimen->count == 1 && specimen->is_sequence) {
        specimen->is_sequence = false;
        specimen->is_sequence = !crashes(minimiser);
    }
}

static bool open_frame(struct minimiser *minimiser)
{
    if (minimiser->frame->frame.packet.status == UETD_NOT_UET)
        return false;
    uetd_specimen_open(minimiser->setup, minimiser->frame);
    if (settle(minimiser))
        return true;
    uetd_specimen_open(minimiser->setup, minimiser->frame);
    minimiser->frame->bad_trailer = true;
    return settle(minimiser);
}

/* For a frame that crashes only with its own lengths. */
static void cut_raw_frame(struct minimiser *minimiser)
{
    struct uetd_open_frame *frame = &minimiser->frame->frame;
    for (size_t size = frame->length / 2; size; size /= 2) {
        while (frame->length > size) {
            frame->length -= size;
            uetd_open_frame_look(minimiser->setup, frame);
            if (!settle(minimiser))
                break;
        }
    }
}

static void drop_padding(struct minimiser *minimiser)
{
    for (size_t padding = 0; padding < minimiser->frame->padding; padding = 2 * padding + 1) {
        minimiser->frame->padding = padding;
        if (settle(minimiser))
            return;
    }
}

/* All before the PDS header at once, since VLAN tags and the IP version are no fields. */
static void mend_envelope(struct minimiser *minimiser, const struct uetd_open_frame *valid)
{
    struct uetd_open_frame *frame = &minimiser->frame->frame;
    size_t start;
    size_t valid_start;
    size_t end;
    if (!uetd_open_frame_body(frame, &start, &end) ||
        !uetd_open_frame_body(valid, &valid_start, &end))
        return;
    uetd_open_frame_replace(frame, 0, start, valid->bytes, valid_start);
    uetd_open_frame_measure(minimiser->setup, frame);
    settle(minimiser);
}

/* The first valid packet of its kind, whole, often does it. */
static bool mend_whole(struct minimiser *minimiser, const struct uetd_open_frame *valid)
{
    minimiser->frame->frame = *valid;
    uetd_open_frame_look(minimiser->setup, &minimiser->frame->frame);
    return settle(minimiser);
}

static void store_field(struct uetd_open_frame *frame, unsigned layer,
                        const struct uetd_field *field, struct uetd_wide value)
{
    const struct uetd_header *header = &frame->packet.headers[layer];
    if (field->offset + field->width <= header->length * 8)
        uetd_store_wide(frame->bytes + header->offset, field->offset, field->width, value);
}

/* Gives the payload so many zeros. With `stated`, the fields that gave its size follow. */
static bool resize_payload(struct minimiser *minimiser, uint32_t size, bool stated)
{
    struct uetd_open_frame *frame = &minimiser->frame->frame;
    const struct uetd_packet *packet = &frame->packet;
    struct uetd_field_walk walk = {.layer = UETD_LAYER_SES};
    for (const struct uetd_field *field; stated && (field = uetd_field_next(packet, &walk));)
        if (strstr(field->name, "_length") &&
            uetd_field_get(field, packet).low == packet->payload_size)
            store_field(frame, walk.layer, field, (struct uetd_wide){0, size});
    uetd_open_frame_replace(frame, (size_t)(packet->payload - frame->bytes),
                            packet->payload_captured, NULL, size);
    uetd_open_frame_measure(minimiser->setup, frame);
    return settle(minimiser);
}

static void mend_payload(struct minimiser *minimiser, uint32_t valid_size)
{
    const struct uetd_packet *packet = &minimiser->frame->frame.packet;
    if (!packet->payload || packet->payload_size == valid_size)
        return;
    for (uint32_t size = valid_size; size == valid_size || size < packet->payload_size;
         size = UETD_MAX(2 * size, 1U))
        if (resize_payload(minimiser, size, true) || resize_payload(minimiser, size, false))
            return;
}

static bool mend_fields(struct minimiser *minimiser, const struct uetd_packet *valid)
{
    struct uetd_open_frame *frame = &minimiser->frame->frame;
    struct uetd_field_walk walk = {0};
    bool mended = false;
    for (const struct uetd_field *field; (field = uetd_field_next(&frame->packet, &walk));) {
        if (!uetd_specimen_differs(field, &frame->packet, valid))
            continue;
        store_field(frame, walk.layer, field, uetd_field_get(field, valid));
        uetd_open_frame_look(minimiser->setup, frame);
        if (!settle(minimiser))
            continue;
        mended = true;
        /* The rest of the walk would be of another layout. */
        if (uetd_field_in(field, &frame->packet) != field)
            break;
    }
    return mended;
}

static void mend_frame(struct minimiser *minimiser)
{
    const struct uetd_packet *packet = &minimiser->frame->frame.packet;
    struct uetd_open_frame valid;
    uetd_open_frame_look(minimiser->setup, &minimiser->frame->frame);
    minimiser->saved = *minimiser->frame;
    if (minimiser->frame->pause) {
        minimiser->frame->pause = 0;
        settle(minimiser);
    }
    if (!open_frame(minimiser)) {
        cut_raw_frame(minimiser);
        return;
    }
    drop_padding(minimiser);
    uetd_specimen_nearest(minimiser->setup, packet, &valid);
    if (mend_whole(minimiser, &valid))
        return;
    mend_envelope(minimiser, &valid);
    for (unsigned pass = 0; pass < PASSES; pass++) {
        mend_payload(minimiser, valid.packet.payload_size);
        if (!mend_fields(minimiser, &valid.packet))
            return;
        uetd_specimen_nearest(minimiser->setup, packet, &valid);
    }
}

void uetd_minimise(const struct uetd_mutate_setup *setup, struct uetd_specimen *specimen,
                   uetd_still_crashes *still_crashes, void *context)
{
    struct minimiser minimiser = {
        .setup = setup, .specimen = specimen, .still_crashes = still_crashes, .context = context};
    drop_frames(&minimiser);
    for (size_t i = 0; i < specimen->count; i++) {
        minimiser.frame = &specimen->frames[i];
        mend_frame(&minimiser);
    }
}
