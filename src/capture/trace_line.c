/* One line of a trace, read and written. */
#include "capture/trace.h"

#include "base/cursor.h"
#include "base/decimal.h"
#include "base/error.h"
#include "base/text.h"

#include <inttypes.h>

/* Thirteen days; sums of a few such times still fit in 64 bits. */
#define LARGEST_COUNT (UINT64_C(1) << 60)
#define LARGEST_REPEAT (UINT64_C(1) << 40)

static const char *const kinds[] = {"tx",       "rx",      "set", "setting",
                                    "counters", "deliver", "pcs", NULL};
enum {
    KIND_SET = 2 /* from here on, in the order of enum uetd_link_event_kind */
};

char *uetd_trace_token(char **rest)
{
    static const char separators[] = " \t,;";
    char *token = *rest + strspn(*rest, separators);
    if (!*token)
        return NULL;
    *rest = token + strcspn(token, separators);
    if (**rest)
        *(*rest)++ = '\0';
    return token;
}

bool uetd_trace_parse_count(const char *text, const char *what, uint64_t *value,
                            struct uetd_error *error)
{
    if (!text)
        return UETD_FAIL(error, "the line ends before %s", what);
    const char *digit = text;
    for (*value = 0; *digit >= '0' && *digit <= '9' && *value <= LARGEST_COUNT; digit++)
        *value = *value * 10 + (uint64_t)(*digit - '0');
    if (*value > LARGEST_COUNT)
        return UETD_FAIL(error, "'%.40s' is too large for %s", text, what);
    return (digit != text && !*digit) ||
           UETD_FAIL(error, "expected %s as a whole number, not '%.40s'", what, text);
}

bool uetd_trace_parse_bytes(const char *text, uint8_t *bytes, size_t size, size_t *length,
                            struct uetd_error *error)
{
    if (!text)
        return UETD_FAIL(error, "the line ends before its hex digits");
    const char *digits =
        text + (text[0] == '0' && (text[1] | ('a' - 'A')) == 'x' && text[2] ? 2 : 0);
    for (*length = 0; *digits; digits += 2) {
        int high = uetd_hex_digit(digits[0]), low = uetd_hex_digit(digits[1]);
        if (high < 0 || low < 0)
            return UETD_FAIL(error, "'%.40s' is not pairs of hex digits%s", text,
                             strpbrk(digits, "xXzZ") ? ": a signal was undefined" : "");
        if (*length == size)
            return UETD_FAIL(error, "'%.40s' has too many hex digits", text);
        bytes[(*length)++] = (uint8_t)(high << 4 | low);
    }
    return true;
}

static bool parse_block(const struct uetd_trace_syntax *syntax, const char *sync, uint64_t payload,
                        struct uetd_word *word, struct uetd_error *error)
{
    if (strlen(sync) != 2 || strspn(sync, "01") != 2)
        return UETD_FAIL(error, "the sync header '%.40s' is not two binary digits", sync);
    bool is_control = sync[syntax->words == UETD_TRACE_66B_REVERSED] == '1';
    *word = sync[0] == sync[1] ? UETD_WORD_ERROR
                               : uetd_block_decode((struct uetd_block){payload, is_control});
    return true;
}

bool uetd_trace_parse_word(const struct uetd_trace_syntax *syntax, char *rest,
                           struct uetd_link_event *event, struct uetd_error *error)
{
    const char *control = uetd_trace_token(&rest);
    uint8_t lanes[UETD_WORD_BYTES];
    size_t have = 0, length;
    char *token;
    while ((token = uetd_trace_token(&rest)) && *token != '*') {
        if (!uetd_trace_parse_bytes(token, lanes + have, sizeof lanes - have, &length, error))
            return false;
        have += length;
    }
    if (have < sizeof lanes)
        return UETD_FAIL(error, "a word has 8 bytes, but this has %zu", have);
    event->kind = UETD_EVENT_WORD;
    event->repeat = 1;
    event->word.data = uetd_load(lanes, sizeof lanes);
    if (token && !uetd_trace_parse_count(token[1] ? token + 1 : uetd_trace_token(&rest),
                                         "the repeat count", &event->repeat, error))
        return false;
    if (!event->repeat || event->repeat > LARGEST_REPEAT)
        return UETD_FAIL(error, "the repeat count is not from 1 to 2^40");
    if ((token = uetd_trace_token(&rest)))
        return UETD_FAIL(error, "'%.40s' follows the repeat count", token);
    if (syntax->words != UETD_TRACE_XMII)
        return parse_block(syntax, control, event->word.data, &event->word, error);
    char padded[] = {'0', control[0], '\0'};
    return uetd_trace_parse_bytes(control[1] ? control : padded, &event->word.control, 1, &length,
                                  error);
}

static bool parse_counters(struct uetd_link_counters *counters, char *rest,
                           struct uetd_error *error)
{
    memset(counters, 0, sizeof *counters);
    for (char *name; (name = uetd_trace_token(&rest));) {
        char *value = strchr(name, '=');
        unsigned counter;
        if (!value)
            return UETD_FAIL(error, "expected NAME=VALUE, not '%.40s'", name);
        *value++ = '\0';
        if (!uetd_link_counter_find(name, &counter, error) ||
            !uetd_trace_parse_count(value, "a counter", &counters->value[counter], error))
            return false;
        counters->known[counter] = true;
    }
    return true;
}

static bool parse_operands(struct uetd_trace_syntax *syntax, const char *first, const char *second,
                           struct uetd_link_event *event, struct uetd_error *error)
{
    static const char *const states[] = {"down", "up", NULL};
    static const char *const marks[] = {"bad", NULL};
    unsigned index = 0;
    if (event->kind == UETD_EVENT_DELIVER) {
        event->bytes = syntax->bytes;
        event->bad = second != NULL;
        return uetd_trace_parse_bytes(first, syntax->bytes, sizeof syntax->bytes, &event->length,
                                      error) &&
               (!second || uetd_text_choose(second, marks, &index, error));
    }
    if (event->kind == UETD_EVENT_PCS) {
        bool known = uetd_text_choose(first ? first : "", states, &index, error);
        event->value = index;
        return known && (!second || UETD_FAIL(error, "'%.40s' follows the state", second));
    }
    if (!second)
        return UETD_FAIL(error, "expected a setting and its value");
    return uetd_link_setting_find(first, &event->setting, error) &&
           uetd_link_setting_parse(event->setting, second, &event->value, error);
}

bool uetd_trace_parse_event(struct uetd_trace_syntax *syntax, char *line,
                            struct uetd_link_event *event, struct uetd_error *error)
{
    unsigned kind;
    *event = (struct uetd_link_event){0};
    if (!uetd_trace_parse_count(uetd_trace_token(&line), "the time in ps", &event->time, error))
        return false;
    const char *word = uetd_trace_token(&line);
    if (!word)
        return UETD_FAIL(error, "the line ends after the time");
    if (!uetd_text_choose(word, kinds, &kind, error))
        return false;
    if (kind < KIND_SET) {
        event->direction = kind;
        return uetd_trace_parse_word(syntax, line, event, error);
    }
    event->kind = UETD_EVENT_SET + kind - KIND_SET;
    if (event->kind == UETD_EVENT_COUNTERS) {
        event->counters = &syntax->counters;
        return parse_counters(&syntax->counters, line, error);
    }
    const char *first = uetd_trace_token(&line);
    const char *second = uetd_trace_token(&line);
    const char *third = uetd_trace_token(&line);
    return third ? UETD_FAIL(error, "'%.40s' is one word too many", third)
                 : parse_operands(syntax, first, second, event, error);
}

void uetd_trace_write_header(struct uetd_trace_writer *writer, const struct uetd_link_setup *setup)
{
    fprintf(writer->stream, "%s %d\nrate %" PRIu64 "\norigin %s\nstart %s\nclient %s\n",
            UETD_TRACE_MAGIC, UETD_TRACE_VERSION, setup->rate,
            setup->simulated ? "simulation" : "wire", setup->from_reset ? "reset" : "running",
            setup->has_client ? "yes" : "no");
    if (setup->allowance)
        fprintf(writer->stream, "allowance %" PRIu64 "ns\n", setup->allowance / UETD_PS_PER_NS);
}

void uetd_trace_write_bytes(FILE *stream, const uint8_t *bytes, size_t length)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < length; i++) {
        putc_unlocked(digits[bytes[i] >> 4], stream);
        putc_unlocked(digits[bytes[i] & 0xf], stream);
    }
}

static void write_line(FILE *stream, const struct uetd_link_event *event)
{
    char name[UETD_LINK_SETTING_NAME];
    bool is_word = event->kind == UETD_EVENT_WORD;
    fprintf(stream, "%" PRIu64 " %s", event->time,
            kinds[is_word ? event->direction : KIND_SET + event->kind - UETD_EVENT_SET]);
    if (is_word) {
        fprintf(stream, " %02x %016" PRIx64, event->word.control, event->word.data);
        if (event->repeat > 1)
            fprintf(stream, " *%" PRIu64, event->repeat);
    } else if (event->kind == UETD_EVENT_COUNTERS) {
        for (unsigned counter = 0; counter < UETD_COUNTER_COUNT; counter++)
            if (event->counters->known[counter])
                fprintf(stream, " %s=%" PRIu64, uetd_link_counter_names[counter],
                        event->counters->value[counter]);
    } else if (event->kind == UETD_EVENT_DELIVER) {
        putc(' ', stream);
        uetd_trace_write_bytes(stream, event->bytes, event->length);
        fputs(event->bad ? " bad" : "", stream);
    } else if (event->kind == UETD_EVENT_PCS) {
        fputs(event->value ? " up" : " down", stream);
    } else {
        fprintf(stream, " %s %" PRId64, uetd_link_setting_name(event->setting, name), event->value);
    }
    putc('\n', stream);
}

static void end_run(struct uetd_trace_writer *writer, enum uetd_direction direction)
{
    if (writer->idle[direction].repeat)
        write_line(writer->stream, &writer->idle[direction]);
    writer->idle[direction].repeat = 0;
}

void uetd_trace_write(struct uetd_trace_writer *writer, const struct uetd_link_event *event)
{
    struct uetd_link_event *idle = &writer->idle[event->direction];
    bool is_word = event->kind == UETD_EVENT_WORD;
    if (is_word && uetd_word_equal(event->word, UETD_WORD_IDLE)) {
        if (idle->repeat)
            idle->repeat += event->repeat;
        else
            *idle = *event;
        return;
    }
    if (is_word)
        end_run(writer, event->direction);
    write_line(writer->stream, event);
}

void uetd_trace_flush(struct uetd_trace_writer *writer)
{
    end_run(writer, UETD_TX);
    end_run(writer, UETD_RX);
}
