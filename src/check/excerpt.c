#include "check/excerpt.h"

#include "base/error.h"
#include "base/text.h"
#include "capture/pcapng_writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    COMMENT_TEXT = 8192,
    LARGEST_KEPT = 2 * UETD_MAX_FRAME, /* of one frame's bytes */
};

struct kept {
    struct uetd_frame frame;
    struct uetd_packet packet; /* points into `bytes` */
    uint8_t *bytes;
    size_t capacity;
    bool wanted;
    char *findings; /* a line each; may be NULL */
};

struct uetd_excerpt {
    struct uetd_report *report;
    const struct uetd_ledger *ledger;
    const uint8_t *overrides;
    struct uetd_pcapng *file;
    bool failed;
    struct uetd_error error;
    size_t findings_placed;
    uint64_t added;
    uint64_t wanted_until; /* frames are wanted until this many were added */
    struct kept ring[UETD_EXCERPT_MEMORY];
};

struct uetd_excerpt *uetd_excerpt_new(struct uetd_report *report, const struct uetd_ledger *ledger,
                                      const uint8_t *overrides)
{
    struct uetd_excerpt *excerpt = calloc(1, sizeof *excerpt);
    if (excerpt) {
        excerpt->report = report;
        excerpt->ledger = ledger;
        excerpt->overrides = overrides;
    }
    return excerpt;
}

static struct kept *kept_at(struct uetd_excerpt *excerpt, uint64_t index)
{
    return &excerpt->ring[index % UETD_EXCERPT_MEMORY];
}

static uint64_t oldest(const struct uetd_excerpt *excerpt)
{
    return excerpt->added - UETD_MIN(excerpt->added, UETD_EXCERPT_MEMORY);
}

static bool write_kept(struct uetd_excerpt *excerpt, const struct kept *kept)
{
    char path[PATH_MAX];
    if (!excerpt->file &&
        (!uetd_report_file(excerpt->report, UETD_EXCERPT_FILE, path, &excerpt->error) ||
         !(excerpt->file = uetd_pcapng_create(path, &excerpt->error))))
        return false;
    char comment[COMMENT_TEXT];
    snprintf(comment, sizeof comment, "frame %" PRIu64 "%s", kept->frame.number,
             kept->findings ? kept->findings : "");
    return uetd_pcapng_write_frame(excerpt->file, &kept->frame, comment, &excerpt->error);
}

static void retire(struct uetd_excerpt *excerpt, struct kept *kept)
{
    if (kept->wanted && !excerpt->failed) {
        excerpt->failed = !write_kept(excerpt, kept);
        uetd_report_frame(excerpt->report, &kept->frame, &kept->packet);
    }
    free(kept->findings);
    kept->findings = NULL;
}

/* NULL if that frame is no longer kept. */
static struct kept *want_around(struct uetd_excerpt *excerpt, uint64_t number)
{
    uint64_t first = oldest(excerpt), index = first;
    while (index < excerpt->added && kept_at(excerpt, index)->frame.number != number)
        index++;
    if (index == excerpt->added)
        return NULL;
    uint64_t end = index + UETD_EXCERPT_AROUND + 1;
    excerpt->wanted_until = UETD_MAX(excerpt->wanted_until, end);
    for (uint64_t near = index - UETD_MIN(index - first, UETD_EXCERPT_AROUND);
         near < UETD_MIN(end, excerpt->added); near++)
        kept_at(excerpt, near)->wanted = true;
    return kept_at(excerpt, index);
}

static void run_out_of_memory(struct uetd_excerpt *excerpt)
{
    excerpt->failed = !UETD_FAIL_MEMORY(&excerpt->error);
}

static void place(struct uetd_excerpt *excerpt, const struct uetd_finding *finding)
{
    /* A message cites its other evidence as "frame N". */
    for (const char *cited = finding->message; (cited = strstr(cited, "frame ")); cited++)
        want_around(excerpt, strtoull(cited + strlen("frame "), NULL, 10));
    struct kept *kept = want_around(excerpt, finding->frame);
    char about[64] = "";
    if (!kept) {
        kept = want_around(excerpt, kept_at(excerpt, excerpt->added - 1)->frame.number);
        if (finding->frame)
            snprintf(about, sizeof about, " (about frame %" PRIu64 ")", finding->frame);
    }
    if (!kept->findings && !(kept->findings = calloc(1, COMMENT_TEXT))) {
        run_out_of_memory(excerpt);
        return;
    }
    uetd_text_append(kept->findings, COMMENT_TEXT, "%s %s%s: %s", *kept->findings ? ";" : ":",
                     uetd_rules[finding->rule].id, about, finding->message);
}

static void place_new_findings(struct uetd_excerpt *excerpt)
{
    while (excerpt->added && excerpt->findings_placed < excerpt->ledger->findings.count) {
        const struct uetd_finding *finding =
            &excerpt->ledger->findings.items[excerpt->findings_placed++];
        if (uetd_override_of(excerpt->overrides, finding->rule) != UETD_OVERRIDE_OFF)
            place(excerpt, finding);
    }
}

/* A payload that was decrypted, or is not kept whole, is left out. */
static void keep_packet(struct kept *kept, const struct uetd_seen *seen, size_t size)
{
    uintptr_t offset = (uintptr_t)seen->packet.payload - (uintptr_t)seen->frame.bytes.data;
    bool inside = offset <= size && seen->packet.payload_captured <= size - offset;
    kept->packet = seen->packet;
    kept->packet.payload = inside ? kept->bytes + offset : NULL;
    if (!inside)
        kept->packet.payload_captured = 0;
}

void uetd_excerpt_add(struct uetd_excerpt *excerpt, const struct uetd_seen *seen)
{
    const struct uetd_frame *frame = &seen->frame;
    struct kept *kept = kept_at(excerpt, excerpt->added);
    retire(excerpt, kept);
    size_t size = UETD_MIN(frame->bytes.captured, LARGEST_KEPT);
    if (size >= kept->capacity) {
        uint8_t *larger = realloc(kept->bytes, size + 1);
        if (!larger) {
            run_out_of_memory(excerpt);
            return;
        }
        kept->bytes = larger;
        kept->capacity = size + 1;
    }
    keep_packet(kept, seen, size);
    kept->frame = *frame;
    kept->frame.bytes = (struct uetd_bytes){memcpy(kept->bytes, frame->bytes.data, size), size,
                                            frame->bytes.original};
    kept->wanted = excerpt->added++ < excerpt->wanted_until;
    place_new_findings(excerpt);
}

bool uetd_excerpt_close(struct uetd_excerpt *excerpt, struct uetd_error *error)
{
    place_new_findings(excerpt);
    for (uint64_t index = oldest(excerpt); index < excerpt->added; index++) {
        retire(excerpt, kept_at(excerpt, index));
        free(kept_at(excerpt, index)->bytes);
    }
    bool sound = !excerpt->failed;
    if (!sound) {
        uetd_pcapng_discard(excerpt->file);
        *error = excerpt->error;
    } else if (excerpt->file) {
        sound = uetd_pcapng_close(excerpt->file, error);
    }
    free(excerpt);
    return sound;
}
