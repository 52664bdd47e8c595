#include "report/format/ladder.h"

#include "codec/address.h"
#include "codec/link/print.h"
#include "codec/print.h"
#include "codec/roce.h"
#include "codec/unwrap.h"

#include <stdlib.h>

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

/* A finding that no single frame shows, such as a missing answer, belongs to the last one. */
static void choose_severity(struct ladder_choice *choice, const json_t *test, const char *severity,
                            uint64_t last)
{
    const char *rule = "";
    size_t of_rule = 0;
    const json_t *finding;
    UETD_JSON_EACH (finding, json_object_get(test, "findings")) {
        if (!uetd_json_is(finding, "severity", severity) || choice->findings == FINDINGS_DRAWN)
            continue;
        of_rule = uetd_json_is(finding, "rule", rule) ? of_rule + 1 : 1;
        rule = uetd_json_text(finding, "rule");
        if (of_rule > FINDINGS_PER_RULE)
            continue;
        uint64_t frame = uetd_json_count(finding, "frame");
        choice->findings++;
        choose(choice, frame && (!last || frame <= last) ? frame : last, BEFORE, AFTER);
        for (const char *cited = uetd_json_text(finding, "message");
             (cited = strstr(cited, "frame ")); cited++)
            choose(choice, strtoull(cited + strlen("frame "), NULL, 10), 0, 0);
    }
}

/* `last` is 0 if the last frame is not at hand. */
static struct ladder_choice choose_frames(const json_t *test, uint64_t last)
{
    struct ladder_choice choice = {0};
    choose_severity(&choice, test, "fail", last);
    choose_severity(&choice, test, "warn", last);
    return choice;
}

static bool is_chosen(const struct ladder_choice *choice, uint64_t frame)
{
    for (size_t i = 0; i < choice->count; i++)
        if (frame >= choice->spans[i].first && frame <= choice->spans[i].last)
            return true;
    return false;
}

static bool put_summary(json_t *rung, const struct uetd_frame *frame,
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
    return uetd_json_put_text(rung, "summary", text + strspn(text, " "));
}

static json_t *new_rung(const struct uetd_frame *frame, const char *from)
{
    return json_pack("{sI sI sI ss sI}", "frame", (json_int_t)frame->number, "time_ns",
                     (json_int_t)frame->time, "port", (json_int_t)frame->interface, "from", from,
                     "length", (json_int_t)frame->bytes.original);
}

static json_t *describe_recorded(const struct uetd_recording *recording, size_t index,
                                 const struct uetd_wire *wire, struct uetd_cipher *cipher)
{
    const struct uetd_recorded *recorded = &recording->frames.items[index];
    uetd_time start = recording->frames.items[0].time;
    struct uetd_frame frame = {.number = index + 1,
                               .time = recorded->time - UETD_MIN(start, recorded->time),
                               .interface = recorded->port,
                               .link_type = UETD_LINK_ETHERNET,
                               .bytes = {recorded->bytes, recorded->length, recorded->length}};
    json_t *rung = new_rung(&frame, recorded->from_dut ? "dut" : "tester");
    if (!wire)
        return rung;
    struct uetd_packet packet;
    uint8_t plaintext[UETD_MAX_FRAME];
    if (uetd_decode(wire, frame.bytes, &packet) == UETD_SEALED &&
        recorded->length <= sizeof plaintext)
        uetd_cipher_observe(cipher, &packet, plaintext);
    return uetd_json_whole(rung, put_summary(rung, &frame, &packet));
}

bool uetd_ladder_of_recording(json_t *test, const struct uetd_recording *recording,
                              const struct uetd_wire *wire, struct uetd_cipher *cipher)
{
    struct ladder_choice choice = choose_frames(test, recording->frames.count);
    if (!choice.count)
        return true;
    bool whole = uetd_json_put(test, "ladder", json_array());
    for (size_t i = 0; whole && i < recording->frames.count; i++)
        if (is_chosen(&choice, i + 1))
            whole = uetd_json_push(test, "ladder", describe_recorded(recording, i, wire, cipher));
    return whole;
}

static const char *name_end(const struct uetd_packet *packet, struct uetd_wide ip, uint64_t mac,
                            char text[UETD_ADDRESS_TEXT])
{
    return packet->ip.version ? uetd_format_ip(ip, packet->ipv6, text) : uetd_format_mac(mac, text);
}

json_t *uetd_ladder_rung(const struct uetd_frame *frame, const struct uetd_packet *packet)
{
    char text[UETD_ADDRESS_TEXT];
    json_t *rung = new_rung(frame, name_end(packet, packet->ip.src, packet->eth.src, text));
    return uetd_json_whole(
        rung,
        uetd_json_put_text(rung, "to", name_end(packet, packet->ip.dst, packet->eth.dst, text)) &&
            put_summary(rung, frame, packet));
}

bool uetd_ladder_of_rungs(json_t *test, const json_t *rungs)
{
    struct ladder_choice choice = choose_frames(test, 0);
    json_t *ladder = json_array();
    bool whole = ladder != NULL;
    uint64_t start = 0;
    const json_t *rung;
    UETD_JSON_EACH (rung, rungs) {
        if (!whole || !is_chosen(&choice, uetd_json_count(rung, "frame")))
            continue;
        /* A time since 1970, in ns, is more than a JSON reader keeps exact. */
        uint64_t time = uetd_json_count(rung, "time_ns");
        start = json_array_size(ladder) ? start : time;
        json_t *copy = json_deep_copy(rung);
        whole = json_array_append_new(ladder, copy) == 0 &&
                uetd_json_put_count(copy, "time_ns", time - UETD_MIN(start, time));
    }
    whole = whole && (!json_array_size(ladder) || json_object_set(test, "ladder", ladder) == 0);
    json_decref(ladder);
    return whole;
}
