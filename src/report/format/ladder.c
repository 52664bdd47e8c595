#include "report/format/ladder.h"

#include "codec/address.h"
#include "codec/link/print.h"
#include "codec/print.h"
#include "codec/roce.h"
#include "codec/unwrap.h"

#include <stdlib.h>
#include <string.h>

enum {
    BEFORE = 8,
    AFTER = 3,
    FINDINGS_DRAWN = 4,
    FINDINGS_PER_RULE = 2,
    SPAN_LIMIT = 4 * FINDINGS_DRAWN
};

/* The frames that go into a ladder. */
struct ladder_choice {
    struct {
        uint64_t first, last;
    } spans[SPAN_LIMIT];
    size_t count;
    size_t findings;
};

static void choose(struct ladder_choice *choice, uint64_t frame, uint64_t before, uint64_t after)
{
    if (!frame || choice->count == SPAN_LIMIT)
        return;
    choice->spans[choice->count].first = frame - UETD_MIN(frame, before);
    choice->spans[choice->count++].last = frame + after;
}

static void choose_severity(struct ladder_choice *choice, const struct uetd_test_record *test,
                            enum uetd_verdict severity)
{
    const char *rule = "";
    size_t of_rule = 0;
    UETD_EACH (finding, test->findings) {
        if (finding->severity != severity || choice->findings == FINDINGS_DRAWN)
            continue;
        of_rule = strcmp(finding->rule, rule) == 0 ? of_rule + 1 : 1;
        rule = finding->rule;
        if (of_rule > FINDINGS_PER_RULE)
            continue;
        choice->findings++;
        choose(choice, uetd_finding_place(finding), BEFORE, AFTER);
        for (const char *cited = strstr(finding->message, "frame "); cited;
             cited = strstr(cited + 1, "frame "))
            choose(choice, strtoull(cited + strlen("frame "), NULL, 10), 0, 0);
    }
}

static struct ladder_choice choose_frames(const struct uetd_test_record *test)
{
    struct ladder_choice choice = {0};
    choose_severity(&choice, test, UETD_VERDICT_FAIL);
    choose_severity(&choice, test, UETD_VERDICT_WARN);
    return choice;
}

static bool is_chosen(const struct ladder_choice *choice, uint64_t frame)
{
    for (size_t i = 0; i < choice->count; i++)
        if (frame >= choice->spans[i].first && frame <= choice->spans[i].last)
            return true;
    return false;
}

static const char *summarise(struct uetd_arena *arena, const struct uetd_frame *frame,
                             const struct uetd_packet *packet)
{
    char summary[UETD_SUMMARY_TEXT];
    struct uetd_link_printer link = {0};
    struct uetd_roce roce;
    const char *text = summary;
    if (packet->status != UETD_NOT_UET)
        uetd_packet_summary(packet, summary);
    else if (uetd_roce_decode(packet, &roce))
        uetd_roce_summary(&roce, summary);
    else if (frame->link_type == UETD_LINK_ETHERNET &&
             uetd_link_print_frame(&link, frame->bytes.data, frame->bytes.captured))
        text = link.text;
    else
        snprintf(summary, sizeof summary, "a frame of %zu bytes", frame->bytes.original);
    return uetd_arena_text(arena, text + strspn(text, " "));
}

static struct uetd_rung new_rung(const struct uetd_frame *frame, const char *from)
{
    return (struct uetd_rung){.frame = frame->number,
                              .time_ns = frame->time,
                              .port = frame->interface,
                              .from = from,
                              .length = frame->bytes.original};
}

static struct uetd_rung describe_recorded(struct uetd_arena *arena,
                                          const struct uetd_recording *recording, size_t index,
                                          const struct uetd_wire *wire, struct uetd_cipher *cipher)
{
    const struct uetd_recorded *recorded = &recording->frames.items[index];
    uetd_time start = recording->frames.items[0].time;
    struct uetd_frame frame = {.number = index + 1,
                               .time = recorded->time - UETD_MIN(start, recorded->time),
                               .interface = recorded->port,
                               .link_type = UETD_LINK_ETHERNET,
                               .bytes = {recorded->bytes, recorded->length, recorded->length}};
    struct uetd_rung rung = new_rung(&frame, recorded->from_dut ? "dut" : "tester");
    if (!wire)
        return rung;
    struct uetd_packet packet;
    uint8_t plaintext[UETD_MAX_FRAME];
    if (uetd_decode(wire, frame.bytes, &packet) == UETD_SEALED &&
        recorded->length <= sizeof plaintext)
        uetd_cipher_observe(cipher, &packet, plaintext);
    rung.summary = summarise(arena, &frame, &packet);
    return rung;
}

void uetd_ladder_of_recording(struct uetd_arena *arena, struct uetd_test_record *test,
                              const struct uetd_recording *recording, const struct uetd_wire *wire,
                              struct uetd_cipher *cipher)
{
    struct ladder_choice choice = choose_frames(test);
    for (size_t i = 0; choice.count && i < recording->frames.count; i++)
        if (is_chosen(&choice, i + 1))
            UETD_APPEND(arena, &test->ladder, describe_recorded(arena, recording, i, wire, cipher));
}

static const char *name_end(const struct uetd_packet *packet, struct uetd_wide ip, uint64_t mac,
                            char text[UETD_ADDRESS_TEXT])
{
    return packet->ip.version ? uetd_format_ip(ip, packet->ipv6, text) : uetd_format_mac(mac, text);
}

struct uetd_rung uetd_ladder_rung(struct uetd_arena *arena, const struct uetd_frame *frame,
                                  const struct uetd_packet *packet)
{
    char text[UETD_ADDRESS_TEXT];
    struct uetd_rung rung = new_rung(
        frame, uetd_arena_text(arena, name_end(packet, packet->ip.src, packet->eth.src, text)));
    rung.to = uetd_arena_text(arena, name_end(packet, packet->ip.dst, packet->eth.dst, text));
    rung.summary = summarise(arena, frame, packet);
    return rung;
}

void uetd_ladder_of_rungs(struct uetd_arena *arena, struct uetd_test_record *test,
                          const struct uetd_rungs *rungs)
{
    struct ladder_choice choice = choose_frames(test);
    uint64_t start = 0;
    UETD_EACH (seen, *rungs) {
        struct uetd_rung rung = *seen;
        if (!is_chosen(&choice, rung.frame))
            continue;
        /* A time since 1970, in ns, is more than a JSON reader keeps exact. */
        if (!test->ladder.count)
            start = rung.time_ns;
        rung.time_ns -= UETD_MIN(start, rung.time_ns);
        UETD_APPEND(arena, &test->ladder, rung);
    }
}
