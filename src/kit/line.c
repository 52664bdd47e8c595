/* The link layer: the words of the xMII where the testbench sees them, and else whole frames. */
#include "kit/checker.h"

#include "check/link.h"
#include "codec/link/control.h"

#include <stdlib.h>
#include <string.h>

#define LATEST_WORD (UINT64_C(1) << 60)

static enum uetd_direction direction_of(enum uetd_end from)
{
    return from == UETD_END_DEVICE ? UETD_TX : UETD_RX;
}

bool uetd_line_start(struct uetd_checker *checker, struct uetd_error *error)
{
    if ((checker->sight & (UETD_SEES_WORDS | UETD_SEES_DELIVERIES)) == UETD_SEES_DELIVERIES)
        return UETD_FAIL(error, "SEES_DELIVERIES goes with SEES_WORDS");
    if (!(checker->sight & UETD_SEES_WORDS))
        return true;
    if (!checker->profile->link.rate)
        return UETD_FAIL(error, "set link.rate: words are judged by their spacing");
    checker->syntax = calloc(1, sizeof *checker->syntax);
    return checker->syntax || UETD_FAIL_MEMORY(error);
}

/* The evidence begins with the first word or frame. */
static bool has_oracle(struct uetd_checker *checker, uetd_ps start)
{
    if (checker->link)
        return true;
    bool sees_words = checker->sight & UETD_SEES_WORDS;
    struct uetd_link_oracle_config config = uetd_link_check_config(checker->profile, 0);
    config.sight = sees_words ? UETD_SIGHT_WORDS : UETD_SIGHT_FRAMES;
    config.passive = sees_words;
    config.start = start;
    config.setup.simulated = true;
    config.setup.from_reset = true;
    config.setup.has_client = checker->sight & UETD_SEES_DELIVERIES;
    checker->link = uetd_link_oracle_new(&config, checker->ledger);
    checker->ledger->out_of_memory |= !checker->link;
    return checker->link != NULL;
}

void uetd_line_frame(struct uetd_checker *checker, enum uetd_end from, const struct uetd_seen *seen)
{
    const struct uetd_frame *frame = &seen->frame;
    uetd_ps time = frame->time * UETD_PS_PER_NS;
    if (checker->sight & UETD_SEES_WORDS)
        return;
    if (!checker->profile->link.rate) {
        uint16_t type = seen->packet.eth.type;
        if (type == UETD_TYPE_MAC_CONTROL || type == UETD_TYPE_LLDP)
            uetd_ledger_note(checker->ledger, "the link layer is not judged without link.rate");
        return;
    }
    struct uetd_link_frame whole = {.bytes = frame->bytes.data, .length = frame->bytes.captured};
    if (has_oracle(checker, time))
        uetd_link_oracle_frame(checker->link, direction_of(from), time, frame->number, &whole);
}

static bool take_event(struct uetd_checker *checker, const struct uetd_link_event *event,
                       struct uetd_error *error)
{
    if (event->time > LATEST_WORD)
        return UETD_FAIL(error, "the time is more than 13 days");
    if (!uetd_trace_clock_take(&checker->line_clock, checker->profile->link.rate, event, error))
        return false;
    if (has_oracle(checker, event->time))
        uetd_link_oracle_event(checker->link, event);
    checker->heard_device |= event->kind == UETD_EVENT_WORD && event->direction == UETD_TX;
    return true;
}

bool uetd_checker_word(struct uetd_checker *checker, enum uetd_end from, uint64_t picoseconds,
                       uint8_t control, uint64_t data, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    struct uetd_link_event event = {.kind = UETD_EVENT_WORD,
                                    .time = picoseconds,
                                    .direction = direction_of(from),
                                    .word = {.data = __builtin_bswap64(data), .control = control},
                                    .repeat = 1};
    bool taken = uetd_checker_takes(checker, UETD_SEES_WORDS, error) &&
                 uetd_kit_is_end(from, error) && take_event(checker, &event, error);
    return uetd_checker_conclude(checker, taken, error);
}

static bool take_line(struct uetd_checker *checker, const char *line, struct uetd_error *error)
{
    struct uetd_link_event event;
    char *copy = checker->room->line;
    if (snprintf(copy, UETD_LINE_LIMIT, "%s", line) >= UETD_LINE_LIMIT)
        return UETD_FAIL(error, "the line is longer than %d bytes", UETD_LINE_LIMIT);
    copy[strcspn(copy, "#\r\n")] = '\0';
    return uetd_trace_parse_event(checker->syntax, copy, &event, error) &&
           take_event(checker, &event, error);
}

bool uetd_checker_trace(struct uetd_checker *checker, const char *line, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    bool taken = uetd_checker_takes(checker, UETD_SEES_WORDS, error) &&
                 UETD_KIT_GIVEN(line, error) && take_line(checker, line, error);
    return uetd_checker_conclude(checker, taken, error);
}

bool uetd_line_finish(struct uetd_checker *checker, struct uetd_error *error)
{
    const struct uetd_trace_clock *clock = &checker->line_clock;
    if (!checker->link)
        return true;
    if (!(checker->sight & UETD_SEES_WORDS)) {
        uetd_link_oracle_finish(checker->link, checker->now * UETD_PS_PER_NS);
        return true;
    }
    uetd_link_oracle_finish(checker->link, uetd_trace_clock_end(clock));
    return clock->last[UETD_TX].seen == clock->last[UETD_RX].seen ||
           UETD_FAIL(error, "words came from one end only; the checker needs both directions");
}
