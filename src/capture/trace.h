/* Link traces: text, one word or event a line. docs/reference/cosim.md has the format. */
#ifndef UETD_CAPTURE_TRACE_H
#define UETD_CAPTURE_TRACE_H

#include "capture/input.h"
#include "codec/link/event.h"

#include <stdio.h>

#define UETD_TRACE_MAGIC "uetdrill-trace"

enum {
    UETD_TRACE_VERSION = 1,
    UETD_TRACE_LINE_LIMIT = 2 * UETD_LINK_MOST_FRAME + 256,
};

/* How far the events of a link have come. It starts zeroed. */
struct uetd_trace_clock {
    uetd_ps now;
    struct {
        bool seen;
        uetd_ps time, end;
    } last[2]; /* word, by direction */
};

/* Fails if the event is out of order, or if words are left out before it. The rate may be 0. */
UETD_MUST_USE bool uetd_trace_clock_take(struct uetd_trace_clock *clock, uint64_t rate,
                                         const struct uetd_link_event *event,
                                         struct uetd_error *error);

/* The time up to which both directions are known. */
uetd_ps uetd_trace_clock_end(const struct uetd_trace_clock *clock);

/* Single lines, which the cosim protocol shares. Zeroed reads xMII words. */
struct uetd_trace_syntax {
    enum {
        UETD_TRACE_XMII,
        UETD_TRACE_66B,
        UETD_TRACE_66B_REVERSED
    } words;
    /* What the last event points to. */
    struct uetd_link_counters counters;
    uint8_t bytes[UETD_LINK_MOST_FRAME];
};

/* The next word of a line, which is cut up in place; NULL if there is none. */
char *uetd_trace_token(char **rest);
UETD_MUST_USE bool uetd_trace_parse_count(const char *text, const char *what, uint64_t *value,
                                          struct uetd_error *error);
UETD_MUST_USE bool uetd_trace_parse_bytes(const char *text, uint8_t *bytes, size_t size,
                                          size_t *length, struct uetd_error *error);

/* What follows the direction: "CONTROL DATA [*COUNT]". */
UETD_MUST_USE bool uetd_trace_parse_word(const struct uetd_trace_syntax *syntax, char *rest,
                                         struct uetd_link_event *event, struct uetd_error *error);
UETD_MUST_USE bool uetd_trace_parse_event(struct uetd_trace_syntax *syntax, char *line,
                                          struct uetd_link_event *event, struct uetd_error *error);

struct uetd_trace {
    /* Its rate is 0 if the header gives none. The caller then sets it, so that gaps are noticed. */
    struct uetd_link_setup setup;
    struct uetd_link_settings settings; /* what the header's `set` lines say */
    struct uetd_trace_clock clock;

    /* The rest is private. */
    struct uetd_input *input;
    struct uetd_input *converted; /* of a file in UTF-16, which is read whole */
    char *text;
    const char *name;
    uint64_t line_number;
    bool pending; /* `line` is the first after the header */
    bool failed;
    struct uetd_error error;
    struct uetd_trace_syntax syntax;
    char line[UETD_TRACE_LINE_LIMIT + 1];
};

/* Whether the input starts like a trace. */
bool uetd_trace_recognise(struct uetd_input *input);

/* Reads the header. The input, a file or memory, must outlive it. Errors start with name:line. */
UETD_MUST_USE struct uetd_trace *uetd_trace_open(struct uetd_input *input,
                                                 struct uetd_error *error);

/* False at the end, and at a bad line: uetd_trace_close tells which. It lasts until the next. */
UETD_MUST_USE bool uetd_trace_next(struct uetd_trace *trace, struct uetd_link_event *event);

/* Frees it. False if a bad line stopped the reading. */
UETD_MUST_USE bool uetd_trace_close(struct uetd_trace *trace, struct uetd_error *error);

/* Zero it and set the stream. Runs of idle words become one line. */
struct uetd_trace_writer {
    FILE *stream;
    struct uetd_link_event idle[2];
};

void uetd_trace_write_header(struct uetd_trace_writer *writer, const struct uetd_link_setup *setup);
void uetd_trace_write(struct uetd_trace_writer *writer, const struct uetd_link_event *event);
void uetd_trace_flush(struct uetd_trace_writer *writer);
void uetd_trace_write_bytes(FILE *stream, const uint8_t *bytes, size_t length);

#endif
