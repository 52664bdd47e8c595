#include "cli/decode/link.h"

#include "base/error.h"
#include "base/text.h"
#include "capture/trace.h"
#include "codec/print.h"

#include <inttypes.h>
#include <stdlib.h>

static void list_field(void *context, const char *name, struct uetd_wide value)
{
    struct uetd_link_listing *link = context;
    uetd_listing_value(link->listing, link->number, name, value);
}

static void start_printer(struct uetd_link_printer *printer, struct uetd_link_listing *link,
                          uint64_t number)
{
    link->number = number;
    printer->layout = link->layout;
    printer->field = link->as_fields ? list_field : NULL;
    printer->context = link;
    *printer->text = '\0';
}

bool uetd_link_list_frame(struct uetd_link_listing *link, const struct uetd_seen *seen)
{
    struct uetd_bytes bytes = seen->frame.bytes;
    bool has_preamble =
        seen->frame.link_type == UETD_LINK_MPACKET && bytes.captured >= UETD_WORD_BYTES;
    struct uetd_link_frame frame = {.bytes = seen->inner.bytes.data,
                                    .length = seen->inner.bytes.captured};
    struct uetd_link_header header;
    if (!has_preamble && (seen->is_uet || seen->inner.kind != UETD_INNER_ETHERNET ||
                          !uetd_link_header_decode(frame.bytes, frame.length, &header) ||
                          (header.type != UETD_TYPE_LLDP && header.type != UETD_TYPE_MAC_CONTROL)))
        return false;
    struct uetd_link_printer printer;
    start_printer(&printer, link, seen->frame.number);
    if (has_preamble) {
        uetd_link_frame_decode(bytes.data + UETD_WORD_BYTES, bytes.captured - UETD_WORD_BYTES,
                               &frame);
        frame.preamble = uetd_preamble_decode(uetd_load(bytes.data, UETD_WORD_BYTES));
        frame.broken |= bytes.captured < bytes.original;
        uetd_link_print_framing(&printer, &frame);
    }
    if (link->as_fields)
        uetd_listing_fields(link->listing, seen);
    if (!uetd_link_print_frame(&printer, frame.bytes, frame.length) && !link->as_fields) {
        char summary[UETD_SUMMARY_TEXT];
        int length = (int)uetd_packet_summary(&seen->packet, summary);
        uetd_text_append(printer.text, sizeof printer.text, " %.*s", length, summary);
    }
    printer.text[UETD_MIN(sizeof printer.text, (size_t)UETD_SUMMARY_TEXT) - 1] = '\0';
    if (!link->as_fields)
        uetd_listing_line(link->listing, seen, printer.text);
    return true;
}

static void list_word(struct uetd_link_listing *link, struct uetd_deframer *deframer,
                      const struct uetd_link_event *event)
{
    unsigned saw = uetd_deframer_take(deframer, event->word);
    const struct uetd_link_frame *frame = &deframer->ended;
    struct uetd_link_printer printer;
    if (!(saw & (UETD_SAW_END | UETD_SAW_CTLOS)))
        return;
    start_printer(&printer, link, event->line);
    if (link->as_fields)
        list_field(link, "trace.rx", (struct uetd_wide){0, event->direction == UETD_RX});
    if (saw & UETD_SAW_CTLOS) {
        struct uetd_ctlos ctlos = uetd_ctlos_decode(event->word);
        uetd_link_print_ctlos(&printer, &ctlos);
    } else {
        uetd_link_print_framing(&printer, frame);
        if (!uetd_link_print_frame(&printer, frame->bytes, frame->length))
            uetd_text_append(printer.text, sizeof printer.text, " %zu bytes",
                             frame->length + UETD_FCS_BYTES);
    }
    if (!link->as_fields)
        fprintf(link->listing->stream, "%" PRIu64 " %" PRIu64 "ps %s %s\n", event->line,
                event->time, event->direction == UETD_TX ? "tx" : "rx", printer.text);
}

bool uetd_link_list_trace(void *context, struct uetd_input *input, struct uetd_error *error)
{
    struct uetd_link_listing *link = context;
    struct uetd_deframer *deframers = calloc(2, sizeof *deframers);
    if (!deframers)
        return UETD_FAIL_MEMORY(error);
    struct uetd_trace *trace = uetd_trace_open(input, error);
    struct uetd_link_event event;
    uetd_listing_flush(link->listing);
    while (trace && !ferror(link->listing->stream) && uetd_trace_next(trace, &event))
        for (uint64_t i = 0;
             event.kind == UETD_EVENT_WORD && i < event.repeat &&
             i <= UETD_LINK_MOST_FRAME / UETD_WORD_BYTES && (!i || !event.word.control);
             i++)
            list_word(link, &deframers[event.direction], &event);
    free(deframers);
    return trace && uetd_trace_close(trace, error);
}
