#include "serve/simulate.h"

#include "base/error.h"
#include "capture/trace.h"
#include "dut/attachment.h"
#include "dut/cosim.h"
#include "os/lines.h"
#include "serve/cable.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LEAST_RATE = 1000000
};

struct served_simulation {
    struct uetd_site site;
    struct uetd_attach attach;
    struct uetd_link_device *link;
    struct uetd_link_cable *cable;
    bool was_reset;
    uetd_ps word_time;
    void *endpoint;   /* the model attachment, from the first frame on */
    uetd_time origin; /* its clock at the simulation's time 0 */
    struct uetd_trace_writer writer;
    struct uetd_trace_syntax syntax;
    struct uetd_lines input;
};

static void print_event(void *context, const struct uetd_link_event *event)
{
    struct served_simulation *simulation = context;
    /* On a cable frames arrive between requests, when nothing may be printed. */
    if (!simulation->cable || event->kind != UETD_EVENT_DELIVER)
        uetd_trace_write(&simulation->writer, event);
}

static bool take_count(char **rest, const char *what, uint64_t *value, struct uetd_error *error)
{
    return uetd_trace_parse_count(uetd_trace_token(rest), what, value, error);
}

static enum uetd_answer run_words(struct served_simulation *simulation, char *rest,
                                  struct uetd_error *error)
{
    struct uetd_word arriving[UETD_LINK_BATCH], leaving[UETD_LINK_BATCH];
    struct uetd_link_request request = {
        .verb = UETD_REQUEST_WORDS, .arriving = arriving, .leaving = leaving};
    struct uetd_link_event event;
    uint64_t lines;
    if (!take_count(&rest, "the time", &request.time, error) ||
        !take_count(&rest, "the number of lines", &lines, error))
        return UETD_ANSWER_ERROR;
    while (lines--) {
        uetd_error_set(error, "expected the lines of at most %d words", UETD_LINK_BATCH);
        if (uetd_lines_next(&simulation->input, UETD_NEVER, &rest) != UETD_LINE_READ ||
            !uetd_trace_parse_word(&simulation->syntax, rest, &event, error) ||
            event.repeat > UETD_LINK_BATCH - request.length)
            return UETD_ANSWER_ERROR;
        while (event.repeat--)
            arriving[request.length++] = event.word;
    }
    if (simulation->cable)
        return UETD_ANSWER_UNSUPPORTED;
    enum uetd_answer answer = simulation->link->request(simulation->link, &request, error);
    for (size_t i = 0; i < request.length && answer == UETD_ANSWER_OK; i++)
        uetd_trace_write(&simulation->writer,
                         &(struct uetd_link_event){.time = request.time + i * simulation->word_time,
                                                   .word = leaving[i],
                                                   .repeat = 1});
    uetd_trace_flush(&simulation->writer);
    return answer;
}

static bool parse_link_request(struct served_simulation *simulation, char *rest,
                               struct uetd_link_request *request, struct uetd_error *error)
{
    static const char *const states[] = {"down", "up", NULL};
    uint64_t first = 0, second = 0;
    unsigned state = 0;
    bool parsed = true;
    if (request->verb == UETD_REQUEST_SET) {
        const char *name = uetd_trace_token(&rest);
        return uetd_link_setting_find(name ? name : "", &request->setting, error) &&
               uetd_link_setting_parse(request->setting, uetd_text_trim(rest), &request->value,
                                       error);
    }
    if (request->verb == UETD_REQUEST_RESET) {
        parsed = take_count(&rest, "the rate", &second, error) &&
                 (second >= LEAST_RATE || UETD_FAIL(error, "the rate is below 1 Mb/s"));
        simulation->was_reset |= parsed;
        simulation->word_time = parsed ? uetd_line_time(UETD_WORD_BYTES, second) : 0;
    } else if (request->verb == UETD_REQUEST_PCS) {
        parsed = uetd_text_choose(uetd_text_trim(rest), states, &state, error);
        second = state;
    } else if (request->verb != UETD_REQUEST_REPORT) {
        parsed = take_count(&rest, "its first number", &first, error) &&
                 take_count(&rest, "its second number", &second, error);
    }
    request->flags = (unsigned)first;
    request->value = (int64_t)second;
    request->bytes = simulation->syntax.bytes;
    return parsed &&
           (request->verb != UETD_REQUEST_OFFER ||
            uetd_trace_parse_bytes(uetd_trace_token(&rest), simulation->syntax.bytes,
                                   sizeof simulation->syntax.bytes, &request->length, error));
}

static bool open_endpoint(struct served_simulation *simulation, struct uetd_error *error)
{
    if (simulation->endpoint)
        return true;
    simulation->endpoint = uetd_attachment_model.open(&simulation->attach, error);
    if (simulation->endpoint)
        simulation->origin = uetd_attachment_model.now(simulation->endpoint);
    return simulation->endpoint != NULL;
}

static bool take_frame(struct served_simulation *simulation, char *rest, struct uetd_error *error)
{
    uint8_t *bytes = simulation->syntax.bytes;
    uint64_t time, port;
    size_t length;
    return take_count(&rest, "the time", &time, error) &&
           take_count(&rest, "the port", &port, error) &&
           uetd_trace_parse_bytes(uetd_trace_token(&rest), bytes, sizeof simulation->syntax.bytes,
                                  &length, error) &&
           uetd_attachment_model.send(simulation->endpoint, (unsigned)port, bytes, length, error);
}

static bool run_until(struct served_simulation *simulation, char *rest, struct uetd_error *error)
{
    struct uetd_arrival arrival;
    uint64_t time;
    if (!take_count(&rest, "the time", &time, error))
        return false;
    enum uetd_wait wait = uetd_attachment_model.receive(
        simulation->endpoint, simulation->origin + time, -1, &arrival, error);
    if (wait == UETD_WAIT_FRAME) {
        printf("frame %" PRIu64 " %u ", arrival.time - simulation->origin, arrival.port);
        uetd_trace_write_bytes(stdout, arrival.bytes, arrival.length);
        putchar('\n');
    }
    return wait != UETD_WAIT_ERROR;
}

static bool ask_agent(struct served_simulation *simulation, char *rest, struct uetd_error *error)
{
    const char *answer = uetd_attachment_model.exchange(simulation->endpoint, rest, error);
    if (answer)
        printf("agent %s\n", answer);
    return answer != NULL;
}

static enum uetd_answer answer_request(struct served_simulation *simulation, char *line,
                                       struct uetd_error *error)
{
    /* The link layer's come first, in the order of struct uetd_link_request. */
    static const char *const verbs[] = {"reset", "set",   "offer", "pause", "pcs", "report",
                                        "words", "frame", "until", "agent", NULL};
    static bool (*const endpoint_requests[])(struct served_simulation *, char *,
                                             struct uetd_error *) = {take_frame, run_until,
                                                                     ask_agent};
    const char *word = uetd_trace_token(&line);
    unsigned verb;
    if (!uetd_text_choose(word ? word : "", verbs, &verb, error))
        return UETD_ANSWER_UNSUPPORTED;
    if (verb == UETD_REQUEST_WORDS)
        return run_words(simulation, line, error);
    if (verb > UETD_REQUEST_WORDS) {
        bool done = open_endpoint(simulation, error) &&
                    endpoint_requests[verb - UETD_REQUEST_WORDS - 1](simulation, line, error);
        return done ? UETD_ANSWER_OK : UETD_ANSWER_ERROR;
    }
    struct uetd_link_request request = {.verb = verb};
    if (!parse_link_request(simulation, line, &request, error))
        return UETD_ANSWER_ERROR;
    return simulation->link->request(simulation->link, &request, error);
}

static bool answer_all(struct served_simulation *simulation, struct uetd_error *error)
{
    printf("%s %d\n", UETD_COSIM_GREETING, UETD_COSIM_VERSION);
    while (fflush(stdout) == 0) {
        bool running = simulation->cable && simulation->was_reset;
        if (running &&
            !uetd_link_cable_run(simulation->cable, simulation->link, STDIN_FILENO, error))
            return false;
        char *line;
        enum uetd_line_status status =
            uetd_lines_next(&simulation->input, running ? 0 : UETD_NEVER, &line);
        if (status == UETD_LINE_END)
            return true;
        if (status == UETD_LINE_TOO_LONG)
            return UETD_FAIL(error, "a request is longer than %d bytes", UETD_LINE_LIMIT);
        if (status != UETD_LINE_READ)
            continue;
        struct uetd_error problem;
        enum uetd_answer answer = answer_request(simulation, line, &problem);
        if (answer == UETD_ANSWER_ERROR)
            printf("error %s\n", problem.text);
        else
            puts(answer == UETD_ANSWER_OK ? "ok" : "unsupported");
    }
    return UETD_FAIL(error, "standard output: %s", strerror(errno));
}

bool uetd_simulate(const struct uetd_profile *profile, const struct uetd_deviation *deviation,
                   uint64_t seed, struct uetd_error *error)
{
    struct served_simulation *simulation = calloc(1, sizeof *simulation);
    if (!simulation)
        return UETD_FAIL_MEMORY(error);
    bool of_link = deviation && uetd_deviation_applies(deviation, &uetd_dialect_link);
    simulation->site = uetd_site_of(profile);
    simulation->attach = (struct uetd_attach){.profile = profile,
                                              .site = &simulation->site,
                                              .deviation = of_link ? NULL : deviation,
                                              .seed = seed,
                                              .output = STDERR_FILENO};
    simulation->input.fd = STDIN_FILENO;
    simulation->writer.stream = stdout;
    bool is_cabled = profile->attachment == UETD_ATTACH_RAW;
    if (is_cabled)
        simulation->cable = uetd_link_cable_open(profile, &simulation->site, error);
    struct uetd_profile at_site = uetd_profile_at(profile, &simulation->site);
    if (!is_cabled || simulation->cable)
        simulation->link = uetd_link_device_model(&at_site, of_link ? deviation : NULL, error);
    bool done = simulation->link != NULL;
    if (done) {
        simulation->link->listen = print_event;
        simulation->link->context = simulation;
        done = answer_all(simulation, error);
        simulation->link->close(simulation->link);
    }
    if (simulation->endpoint)
        uetd_attachment_model.close(simulation->endpoint);
    uetd_link_cable_close(simulation->cable);
    free(simulation);
    return done;
}
