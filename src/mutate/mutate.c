/* The ways to change a sequence of packets. */
#include "mutate/mutate.h"

#include "mutate/stock.h"

#include <string.h>

struct uetd_mutator *uetd_mutator_new(const struct uetd_mutate_setup *setup,
                                      uetd_fuzz_engine *engine, uint64_t seed)
{
    struct uetd_mutator *mutator = calloc(1, sizeof *mutator);
    if (!mutator) {
        uetd_cipher_free(setup->cipher);
        return NULL;
    }
    mutator->setup = *setup;
    mutator->engine = engine;
    mutator->random.state = seed;
    return mutator;
}

struct uetd_mutator *uetd_fuzz_mutator_new(const struct uetd_fuzz_format *format,
                                           uetd_fuzz_engine *engine, uint64_t seed)
{
    struct uetd_mutate_setup setup;
    return uetd_mutate_setup_read(format, &setup) ? uetd_mutator_new(&setup, engine, seed) : NULL;
}

void uetd_mutator_free(struct uetd_mutator *mutator)
{
    if (mutator)
        uetd_cipher_free(mutator->setup.cipher);
    free(mutator);
}

/* A stock packet, between the same ends and on the same PDC as `like`, which may be NULL. */
static void load_stock(struct uetd_mutator *mutator, const struct uetd_packet *like,
                       struct uetd_open_frame *frame)
{
    struct uetd_packet sample = mutator->setup.sample;
    struct uetd_packet packet;
    if (like) {
        sample = *like;
        sample.ses = mutator->setup.sample.ses;
        sample.ses.message_id = like->ses.message_id;
        sample.pds.psn |= like->pds.cack_psn | like->pds.nack_psn;
        sample.payload = NULL;
        sample.payload_size = 0;
    }
    uetd_stock_packet(&sample, uetd_random_below(&mutator->random, uetd_stock_count()), &packet);
    if (like)
        packet.pds.flags.syn = like->pds.flags.syn;
    uetd_open_frame_encode(&mutator->setup, packet, frame);
}

static void load_any(struct uetd_mutator *mutator, const struct uetd_fuzz_sequence *sequence,
                     struct uetd_open_frame *frame)
{
    if (sequence->count)
        uetd_open_frame_load(
            &mutator->setup,
            &sequence->frames[uetd_random_below(&mutator->random, sequence->count)], frame);
    else
        load_stock(mutator, NULL, frame);
}

/* The packet that would follow on its PDC, or its own resend. */
static void advance(struct uetd_mutator *mutator)
{
    struct uetd_packet packet = mutator->frame.packet;
    struct uetd_pds *pds = &packet.pds;
    packet.tss.tsc++;
    if (uetd_one_in(&mutator->random, 4)) {
        pds->flags.retx = 1;
    } else {
        pds->psn++;
        pds->psn_offset++;
        pds->cack_psn++;
        pds->nack_psn++;
        pds->pkt_id++;
        pds->clear_psn_offset = (int16_t)(pds->clear_psn_offset - 1);
        packet.ses.message_id += packet.ses.eom;
        packet.ses.message_offset += packet.ses.eom ? 0 : packet.payload_size;
        packet.ses.payload_length = (uint16_t)packet.payload_size;
        packet.ses.som = packet.ses.eom;
    }
    uetd_open_frame_encode(&mutator->setup, packet, &mutator->frame);
}

static void insert(struct uetd_fuzz_sequence *sequence, size_t place, struct uetd_timed_frame frame)
{
    if (sequence->count == UETD_SEQUENCE_LIMIT)
        sequence->count--;
    place = UETD_MIN(place, sequence->count);
    memmove(&sequence->frames[place + 1], &sequence->frames[place],
            (sequence->count++ - place) * sizeof frame);
    sequence->frames[place] = frame;
}

static struct uetd_timed_frame take_out(struct uetd_fuzz_sequence *sequence, size_t place)
{
    struct uetd_timed_frame frame = sequence->frames[place];
    memmove(&sequence->frames[place], &sequence->frames[place + 1],
            (--sequence->count - place) * sizeof frame);
    return frame;
}

/* Changes which frames come, in what order and when, but none of their bytes. */
static void rearrange(struct uetd_random *random, struct uetd_fuzz_sequence *sequence,
                      const struct uetd_fuzz_sequence *other)
{
    static const uetd_time pauses[] = {0, UETD_US, UETD_MS, 200 * UETD_MS, UETD_LONGEST_PAUSE};
    size_t place = uetd_random_below(random, sequence->count);
    size_t elsewhere = uetd_random_below(random, sequence->count);
    switch (uetd_random_below(random, other->count ? 7 : 5)) {
    case 0:
        take_out(sequence, place);
        break;
    case 1:
        insert(sequence, elsewhere, take_out(sequence, place));
        break;
    case 2:
        insert(sequence, elsewhere, sequence->frames[place]);
        break;
    case 3:
        sequence->frames[place].pause = UETD_PICK(random, pauses);
        break;
    case 4:
        sequence->count = place + 1;
        break;
    default:
        for (size_t i = uetd_random_below(random, other->count); i < other->count; i++)
            insert(sequence, ++place, other->frames[i]);
    }
}

/* Changes one frame, or adds one after it. */
static void rewrite(struct uetd_mutator *mutator, struct uetd_fuzz_sequence *sequence,
                    const struct uetd_fuzz_sequence *other)
{
    struct uetd_random *random = &mutator->random;
    struct uetd_open_frame *frame = &mutator->frame;
    size_t place = sequence->count ? uetd_random_below(random, sequence->count) : 0;
    unsigned changes = 1 + (uetd_one_in(random, 2) ? (unsigned)uetd_random_below(random, 4) : 0);
    bool adding = mutator->setup.sequences && sequence->count && uetd_one_in(random, 4);
    load_any(mutator, other->count || uetd_one_in(random, 4) ? other : sequence, &mutator->donor);
    if (sequence->count)
        uetd_open_frame_load(&mutator->setup, &sequence->frames[place], frame);
    /* A frame that is damaged before UET has no fields left to change, and would stay so. */
    bool lost = !sequence->count || !frame->packet.headers[UETD_LAYER_PDS].length;
    bool sound = !lost && frame->packet.status == UETD_DECODED;
    if (sound && adding)
        advance(mutator);
    if (!sequence->count || uetd_one_in(random, lost || adding ? 2 : 32))
        load_stock(mutator, sound ? &frame->packet : NULL, frame);
    uetd_mutate_frame(mutator, changes - (adding || lost));

    struct uetd_timed_frame result = {0, frame->bytes, frame->length};
    if (!adding && sequence->count)
        result.pause = take_out(sequence, place).pause;
    insert(sequence, place + adding, result);
}

const uint8_t *uetd_mutate(struct uetd_mutator *mutator, struct uetd_bytes input,
                           struct uetd_bytes other, size_t room, size_t *length)
{
    struct uetd_fuzz_sequence sequence;
    struct uetd_fuzz_sequence donors;
    uetd_sequence_read(input, &sequence);
    uetd_sequence_read(other, &donors);
    if (mutator->setup.sequences && sequence.count && uetd_one_in(&mutator->random, 5))
        rearrange(&mutator->random, &sequence, &donors);
    else
        rewrite(mutator, &sequence, &donors);
    if (!mutator->setup.sequences) {
        *length = UETD_MIN(mutator->frame.length, room);
        return mutator->frame.bytes;
    }
    *length = uetd_sequence_write(&sequence, mutator->output, UETD_MIN(room, UETD_SEQUENCE_ROOM));
    return mutator->output;
}

size_t uetd_mutate_into(struct uetd_mutator *mutator, uint64_t seed, struct uetd_bytes input,
                        struct uetd_bytes other, uint8_t *output, size_t room)
{
    size_t length;
    mutator->random.state = seed;
    const uint8_t *result = uetd_mutate(mutator, input, other, room, &length);
    memcpy(output, result, length);
    return length;
}
