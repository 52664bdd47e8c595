#include "check/pipeline.h"

#include "os/progress.h"
#include "os/workers.h"

#include <stdlib.h>

enum {
    /* Alone, a small batch stays in the cache. With threads, a larger one wakes them less often. */
    BATCH_ALONE = 64,
    BATCH_WITH_THREADS = 512,
    /* A third of them wait to be sorted, a third keep the parts busy, and a third are handed in. */
    MOST_TURNS = 12,
};

/* A packet on its way, or without one the findings that the front made of the next packet. */
struct entry {
    const struct uetd_seen *seen;
    const struct uetd_part *part; /* that judges it, or NULL */
    struct uetd_finding *findings;
    size_t finding_count;
    struct uetd_plot_point point;
};

struct turn;

/* The packets that one part has in a batch. */
struct share {
    struct uetd_job job;
    struct turn *turn;
    const struct uetd_part *part; /* NULL if it has none */
};

struct turn {
    struct uetd_batch batch;
    struct uetd_job decoding;
    UETD_ARRAY(struct entry) entries;
    struct share shares[UETD_PARTS];
    bool plots;
};

struct pipeline {
    struct uetd_traffic *traffic;
    const struct uetd_pipeline_calls *calls;
    struct uetd_workers *workers;
    struct uetd_check_recording *recording;
    struct uetd_progress progress;
    uint64_t frames;
    bool out_of_memory;
    size_t batch_size;
    size_t depth;                   /* turns in use */
    size_t read, sorted, handed_in; /* counts of batches */
    struct turn turns[MOST_TURNS];
};

static void take_findings(struct entry *entry, struct uetd_ledger *ledger)
{
    entry->findings = ledger->findings.items;
    entry->finding_count = ledger->findings.count;
    ledger->findings.items = NULL;
    ledger->findings.count = ledger->findings.capacity = 0;
}

static void decode(void *context)
{
    uetd_batch_decode(context);
}

static void judge(void *context)
{
    const struct share *share = context;
    const struct uetd_part *part = share->part;
    struct entry *end = share->turn->entries.items + share->turn->entries.count;
    bool plots = share->turn->plots;
    for (struct entry *entry = share->turn->entries.items; entry < end; entry++) {
        if (entry->part != part)
            continue;
        const struct uetd_seen *seen = entry->seen;
        uetd_oracle_packet(part->oracle, seen->frame.number, seen->frame.time, &seen->packet);
        if (plots)
            entry->point = uetd_oracle_point(part->oracle);
        if (part->ledger->findings.count)
            take_findings(entry, part->ledger);
    }
}

static enum uetd_traffic_step read_batch(struct pipeline *pipeline)
{
    struct turn *turn = &pipeline->turns[pipeline->read++ % pipeline->depth];
    /* Long frames fill a batch early. Decoding is then most of the work, so it is always shared. */
    bool long_frames = pipeline->depth > 1 && turn->batch.frames.count < pipeline->batch_size;
    bool shares = long_frames || uetd_workers_want_work(pipeline->workers);
    enum uetd_traffic_step step =
        uetd_traffic_fill(pipeline->traffic, &turn->batch, pipeline->batch_size, !shares);
    turn->decoding = (struct uetd_job){.run = decode, .context = &turn->batch};
    if (!turn->batch.decoded)
        uetd_workers_add(pipeline->workers, &turn->decoding);
    pipeline->frames += turn->batch.frames.count;
    uetd_progress_show(&pipeline->progress, pipeline->frames,
                       uetd_traffic_share(pipeline->traffic));
    return step;
}

/* NULL when memory runs out. */
static struct entry *add_entry(struct pipeline *pipeline, struct turn *turn)
{
    struct entry *entry = UETD_PUSH(&turn->entries);
    pipeline->out_of_memory |= !entry;
    return entry;
}

static void sort_packets(struct pipeline *pipeline, struct turn *turn)
{
    struct uetd_check_recording *recording = pipeline->recording;
    for (struct uetd_seen *seen; (seen = uetd_traffic_take(pipeline->traffic, &turn->batch));) {
        const struct uetd_part *part = uetd_check_recording_sort(recording, seen);
        struct entry *entry = add_entry(pipeline, turn);
        if (entry && recording->front.ledger->findings.count) {
            take_findings(entry, recording->front.ledger);
            entry = add_entry(pipeline, turn);
        }
        if (!entry)
            return;
        entry->seen = seen;
        entry->part = part;
        if (part)
            turn->shares[part - recording->parts].part = part;
    }
    recording->remarks.frames += turn->batch.frames.count;
}

static void sort_batch(struct pipeline *pipeline)
{
    const struct uetd_pipeline_calls *calls = pipeline->calls;
    struct turn *turn = &pipeline->turns[pipeline->sorted++ % pipeline->depth];
    const struct uetd_batch *batch = &turn->batch;
    uetd_workers_await(pipeline->workers, &turn->decoding);
    if (batch->new_file) {
        pipeline->recording = calls->file(calls->context, batch->new_file, batch->afresh);
        pipeline->out_of_memory |= !pipeline->recording;
    }
    if (!pipeline->recording)
        return;
    sort_packets(pipeline, turn);
    turn->plots = calls->packet != NULL;
    for (unsigned i = 0; i < UETD_PARTS; i++) {
        struct share *share = &turn->shares[i];
        if (!share->part)
            continue;
        share->turn = turn;
        share->job = (struct uetd_job){.run = judge, .context = share, .lane = i + 1};
        uetd_workers_add(pipeline->workers, &share->job);
    }
}

static void await_parts(struct pipeline *pipeline, struct turn *turn)
{
    for (struct share *share = turn->shares; share < turn->shares + UETD_PARTS; share++) {
        if (share->part)
            uetd_workers_await(pipeline->workers, &share->job);
        share->part = NULL;
    }
}

static void hand_in_batch(const struct uetd_pipeline_calls *calls, struct turn *turn)
{
    for (size_t i = 0; i < turn->entries.count; i++) {
        const struct entry *entry = &turn->entries.items[i];
        for (size_t k = 0; k < entry->finding_count; k++)
            calls->finding(calls->context, &entry->findings[k]);
        if (entry->findings)
            free(entry->findings);
        if (entry->seen && calls->packet)
            calls->packet(calls->context, entry->seen, &entry->point);
    }
    turn->entries.count = 0;
}

/* Of the oldest batches. It awaits the last of them first, so that it is woken only once. */
static void hand_in(struct pipeline *pipeline, size_t count)
{
    size_t end = pipeline->handed_in + count;
    for (size_t i = end; i > pipeline->handed_in; i--)
        await_parts(pipeline, &pipeline->turns[(i - 1) % pipeline->depth]);
    for (; pipeline->handed_in < end; pipeline->handed_in++)
        hand_in_batch(pipeline->calls, &pipeline->turns[pipeline->handed_in % pipeline->depth]);
}

static void flow(struct pipeline *pipeline)
{
    enum uetd_traffic_step step = UETD_TRAFFIC_MORE;
    while (step != UETD_TRAFFIC_END) {
        step = pipeline->out_of_memory ? UETD_TRAFFIC_END : read_batch(pipeline);
        bool drains = step != UETD_TRAFFIC_MORE;
        while (pipeline->read - pipeline->sorted > (drains ? 0 : pipeline->depth / 3))
            sort_batch(pipeline);
        size_t under_way = pipeline->read - pipeline->handed_in;
        if (drains) {
            hand_in(pipeline, under_way);
            /* A sample, which may be large, comes after a pause. It always gets the same turn. */
            pipeline->read = pipeline->sorted = pipeline->handed_in = 0;
        } else if (under_way == pipeline->depth) {
            hand_in(pipeline, UETD_MAX(pipeline->depth / 3, 1));
        }
    }
}

bool uetd_pipeline_run(struct uetd_traffic *traffic, unsigned jobs, FILE *progress,
                       const struct uetd_pipeline_calls *calls)
{
    struct pipeline pipeline = {.traffic = traffic,
                                .calls = calls,
                                .workers = uetd_workers_new(jobs > 1 ? jobs - 1 : 0),
                                .progress = {.stream = progress},
                                .batch_size = jobs > 1 ? BATCH_WITH_THREADS : BATCH_ALONE,
                                .depth = jobs > 1 ? MOST_TURNS : 1};
    if (!pipeline.workers)
        return false;
    flow(&pipeline);
    uetd_progress_erase(&pipeline.progress);
    uetd_workers_free(pipeline.workers);
    for (size_t i = 0; i < MOST_TURNS; i++) {
        uetd_batch_free(&pipeline.turns[i].batch);
        free(pipeline.turns[i].entries.items);
    }
    return !pipeline.out_of_memory;
}
