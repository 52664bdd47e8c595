/* Reads a trace as a stream, since it may be far larger than memory. */
#include "capture/trace.h"

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "os/stop.h"
#include "os/text_file.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SNIFF = 4096, /* bytes within which the first line must come, after any comments */
    /* A wide bus gives many words one time; a gearbox or alignment markers pause the clock. */
    CLOCK_SLACK = 64,
    SLOWEST_CLOCK = 2,
    LEAST_RATE = 1000000,
};

static bool is_utf16(const struct uetd_cursor *window)
{
    uint64_t mark =
        uetd_cursor_left(window) >= 2 ? uetd_load(window->bytes + window->offset, 2) : 0;
    return mark == 0xfffe || mark == 0xfeff;
}

bool uetd_trace_recognise(struct uetd_input *input)
{
    char start[SNIFF + 1];
    size_t length = 0;
    uetd_input_fill(input, SNIFF);
    for (size_t i = 0; i < UETD_MIN(uetd_cursor_left(&input->window), (size_t)SNIFF); i++)
        if (input->window.bytes[input->window.offset + i])
            start[length++] = (char)input->window.bytes[input->window.offset + i];
    start[length] = '\0';
    return strcasestr(start, UETD_TRACE_MAGIC) != NULL;
}

static bool convert(struct uetd_trace *trace)
{
    const struct uetd_cursor *window = &trace->input->window;
    if (uetd_input_fill(trace->input, UETD_TEXT_FILE_LIMIT + 1))
        return UETD_FAIL(&trace->error, "%s: is in UTF-16 and large; save it as UTF-8",
                         trace->name);
    trace->text = uetd_text_file_clean(trace->name, window->bytes + window->offset,
                                       uetd_cursor_left(window), &trace->error);
    if (trace->text)
        trace->input = trace->converted = uetd_input_from_memory(
            trace->name, (const uint8_t *)trace->text, strlen(trace->text), &trace->error);
    return trace->converted != NULL;
}

static bool fail_here(struct uetd_trace *trace)
{
    uetd_error_prefix(&trace->error, "%s:%" PRIu64 ": ", trace->name, trace->line_number);
    trace->failed = true;
    return false;
}

/* Byte order marks, no-break spaces and the like go the way of every typed file. */
static bool tidy(struct uetd_trace *trace, size_t length)
{
    if (memchr(trace->line, '\0', length))
        return UETD_FAIL(&trace->error, "holds a NUL byte, so it is not text");
    char *text = uetd_text_file_clean("the line", (uint8_t *)trace->line, length, &trace->error);
    if (text)
        memcpy(trace->line, text, strlen(text) + 1);
    free(text);
    return text != NULL;
}

static bool read_line(struct uetd_trace *trace)
{
    struct uetd_input *input = trace->input;
    const uint8_t *byte;
    size_t length = 0;
    bool plain = true;
    trace->line_number++;
    while ((byte = uetd_input_peek(input, 1)) && *byte != '\n' && *byte != '\r') {
        if (length == UETD_TRACE_LINE_LIMIT) {
            uetd_error_set(&trace->error, "the line is longer than %d bytes",
                           UETD_TRACE_LINE_LIMIT);
            return fail_here(trace);
        }
        plain &= *byte >= ' ' && *byte <= '~';
        trace->line[length++] = (char)*byte;
        input->window.offset++;
    }
    trace->line[length] = '\0';
    if (uetd_stop_requested)
        return false;
    if (byte) {
        const uint8_t *pair = *byte == '\r' ? uetd_input_peek(input, 2) : NULL;
        input->window.offset += pair && pair[1] == '\n' ? 2 : 1;
    } else if (input->failed || input->cut) {
        uetd_error_set(&trace->error, "%s",
                       input->failed ? input->error.text : "the compressed file is cut short");
        return fail_here(trace);
    } else if (!length) {
        return false;
    }
    return plain || tidy(trace, length) || fail_here(trace);
}

/* The next line that is neither empty nor a comment. */
static bool next_line(struct uetd_trace *trace)
{
    while (read_line(trace)) {
        trace->line[strcspn(trace->line, "#")] = '\0';
        if (trace->line[strspn(trace->line, " \t,;")])
            return true;
    }
    return false;
}

static bool read_version(struct uetd_trace *trace)
{
    char *rest = trace->line;
    uint64_t version;
    if (!uetd_text_same(uetd_trace_token(&rest), UETD_TRACE_MAGIC))
        return UETD_FAIL(&trace->error, "a trace starts with '%s %d'", UETD_TRACE_MAGIC,
                         UETD_TRACE_VERSION);
    if (!uetd_trace_parse_count(uetd_trace_token(&rest), "the version", &version, &trace->error))
        return false;
    return version == UETD_TRACE_VERSION ||
           UETD_FAIL(&trace->error, "this is version %" PRIu64 " of the format; only %d is known",
                     version, UETD_TRACE_VERSION);
}

static bool read_setting(struct uetd_trace *trace, char *rest)
{
    const char *name = uetd_trace_token(&rest);
    unsigned setting;
    int64_t value;
    if (!uetd_link_setting_find(name ? name : "", &setting, &trace->error) ||
        !uetd_link_setting_parse(setting, uetd_text_trim(rest), &value, &trace->error))
        return false;
    uetd_link_settings_put(&trace->settings, setting, value);
    return true;
}

static bool read_either(const char *value, const char *no, const char *yes, bool *flag,
                        struct uetd_error *error)
{
    unsigned index = 0;
    bool known = uetd_text_choose(value, (const char *const[]){no, yes, NULL}, &index, error);
    *flag = index;
    return known;
}

static bool read_header_line(struct uetd_trace *trace)
{
    static const char *const keys[] = {"rate",      "words",  "origin", "start",
                                       "allowance", "client", "set",    NULL};
    static const char *const forms[] = {"xmii", "66b", "66b-reversed", NULL};
    struct uetd_link_setup *setup = &trace->setup;
    struct uetd_error *error = &trace->error;
    char *rest = trace->line;
    unsigned key;
    uetd_time allowance;
    if (!uetd_text_choose(uetd_trace_token(&rest), keys, &key, error))
        return false;
    char *value = uetd_text_trim(rest);
    if (strcmp(keys[key], "rate") == 0)
        return uetd_parse_rate(value, &setup->rate, error) &&
               (setup->rate >= LEAST_RATE || UETD_FAIL(error, "the rate is below 1 Mb/s"));
    if (strcmp(keys[key], "words") == 0)
        return uetd_text_choose(value, forms, &trace->syntax.words, error);
    if (strcmp(keys[key], "origin") == 0)
        return read_either(value, "wire", "simulation", &setup->simulated, error);
    if (strcmp(keys[key], "start") == 0)
        return read_either(value, "running", "reset", &setup->from_reset, error);
    if (strcmp(keys[key], "client") == 0)
        return uetd_parse_flag(value, &setup->has_client, error);
    if (strcmp(keys[key], "set") == 0)
        return read_setting(trace, value);
    if (!uetd_parse_time(value, &allowance, error))
        return false;
    setup->allowance = allowance * UETD_PS_PER_NS;
    return (allowance && allowance <= UETD_SECOND) ||
           UETD_FAIL(error, "the allowance is not from 1ns to 1s");
}

static bool read_header(struct uetd_trace *trace)
{
    uetd_input_fill(trace->input, 2);
    if (is_utf16(&trace->input->window) && !convert(trace))
        return false;
    if (!next_line(trace))
        return !trace->failed && UETD_FAIL(&trace->error, "%s: is empty", trace->name);
    if (!read_version(trace))
        return fail_here(trace);
    while (next_line(trace)) {
        char first = trace->line[strspn(trace->line, " \t")];
        if ((trace->pending = first >= '0' && first <= '9'))
            break;
        if (!read_header_line(trace))
            return fail_here(trace);
    }
    return !trace->failed;
}

struct uetd_trace *uetd_trace_open(struct uetd_input *input, struct uetd_error *error)
{
    struct uetd_trace *trace = uetd_allocate(sizeof *trace, error);
    if (!trace)
        return NULL;
    trace->input = input;
    trace->name = input->name;
    trace->setup.simulated = true;
    uetd_link_settings_init(&trace->settings);
    if (read_header(trace))
        return trace;
    trace->failed = true;
    (void)!uetd_trace_close(trace, error);
    return NULL;
}

/* Spacing is counted in words, so words that are left out would make a correct port fail. */
static bool check_words(struct uetd_trace_clock *clock, uint64_t rate,
                        const struct uetd_link_event *event, struct uetd_error *error)
{
    __typeof__(clock->last[0]) *last = &clock->last[event->direction];
    if (last->seen && event->time < last->time)
        return UETD_FAIL(error, "the time goes back from %" PRIu64 " ps", last->time);
    if (!rate)
        return true;
    uetd_ps span = last->end - last->time;
    uetd_ps slack = uetd_line_time((uint64_t)CLOCK_SLACK * UETD_WORD_BYTES, rate);
    if (last->seen && event->time > last->time + SLOWEST_CLOCK * span + slack)
        return UETD_FAIL(error,
                         "this direction has no words since %" PRIu64
                         " ps: idles are left out, or the rate or the unit of time is wrong",
                         last->end);
    if (last->seen && event->time + slack < last->time + span / SLOWEST_CLOCK)
        return UETD_FAIL(error,
                         "the words before this one last until %" PRIu64
                         " ps: the rate or the unit of time is wrong",
                         last->end);
    if ((double)event->repeat * 64e12 / (double)rate > 0x1p60)
        return UETD_FAIL(error, "the repeat count is too large for this rate");
    last->seen = true;
    last->time = event->time;
    last->end = event->time + uetd_line_time(event->repeat * UETD_WORD_BYTES, rate);
    return true;
}

bool uetd_trace_clock_take(struct uetd_trace_clock *clock, uint64_t rate,
                           const struct uetd_link_event *event, struct uetd_error *error)
{
    bool is_word = event->kind == UETD_EVENT_WORD;
    if (is_word && !check_words(clock, rate, event, error))
        return false;
    if (is_word && uetd_word_equal(event->word, UETD_WORD_IDLE))
        return true; /* a run of idles is written when it ends */
    if (event->time < clock->now)
        return UETD_FAIL(error, "the time goes back from %" PRIu64 " ps; only idles may come late",
                         clock->now);
    clock->now = event->time;
    return true;
}

uetd_ps uetd_trace_clock_end(const struct uetd_trace_clock *clock)
{
    return UETD_MAX(clock->now, UETD_MIN(clock->last[UETD_TX].end, clock->last[UETD_RX].end));
}

bool uetd_trace_next(struct uetd_trace *trace, struct uetd_link_event *event)
{
    if (trace->failed)
        return false;
    if (!trace->pending && !next_line(trace)) {
        if (!trace->failed && !uetd_stop_requested &&
            trace->clock.last[UETD_TX].seen != trace->clock.last[UETD_RX].seen)
            trace->failed =
                !UETD_FAIL(&trace->error, "%s: has no %s words; a trace needs both directions",
                           trace->name, trace->clock.last[UETD_TX].seen ? "rx" : "tx");
        return false;
    }
    trace->pending = false;
    if (!uetd_trace_parse_event(&trace->syntax, trace->line, event, &trace->error) ||
        !uetd_trace_clock_take(&trace->clock, trace->setup.rate, event, &trace->error))
        return fail_here(trace);
    event->line = trace->line_number;
    return true;
}

bool uetd_trace_close(struct uetd_trace *trace, struct uetd_error *error)
{
    bool sound = !trace->failed;
    if (!sound)
        *error = trace->error;
    uetd_input_close(trace->converted);
    free(trace->text);
    free(trace);
    return sound;
}
