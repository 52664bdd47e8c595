/* The cosim attachment for whole frames: a simulation in a child process, on its own time. */
#include "dut/attachment.h"

#include "base/error.h"
#include "base/text.h"
#include "capture/trace.h"
#include "dut/cosim.h"
#include "os/lines.h"

#include <inttypes.h>
#include <stdlib.h>

struct simulation {
    struct uetd_attach attach;
    struct uetd_cosim *cosim; /* started by the first test that needs it */
    bool used;
    uetd_time now, deadline;
    struct uetd_arrival arrival;
    uint8_t frame[UETD_LINK_MOST_FRAME];
    char answer[UETD_LINE_LIMIT];
};

static void *cosim_open(const struct uetd_attach *attach, struct uetd_error *error)
{
    if (!uetd_profile_demand(attach->profile, "cosim.command", "it starts the simulation", error))
        return NULL;
    struct simulation *simulation = calloc(1, sizeof *simulation);
    if (simulation)
        simulation->attach = *attach;
    else
        (void)UETD_FAIL_MEMORY(error);
    return simulation;
}

static void cosim_close(void *self)
{
    struct simulation *simulation = self;
    uetd_cosim_end(simulation->cosim);
    free(simulation);
}

static bool cosim_prepare(void *self, struct uetd_error *error)
{
    struct simulation *simulation = self;
    const struct uetd_profile *profile = simulation->attach.profile;
    if (simulation->cosim && !(simulation->used && profile->commands.per_test))
        return true;
    uetd_cosim_end(simulation->cosim);
    simulation->now = 0;
    simulation->used = false;
    simulation->cosim =
        uetd_cosim_start(profile, profile->cosim_command, simulation->attach.output, error);
    return simulation->cosim != NULL;
}

static FILE *request(struct simulation *simulation, struct uetd_error *error)
{
    if (simulation->cosim)
        return uetd_cosim_request(simulation->cosim);
    uetd_error_set(error, "the simulation has not started");
    return NULL;
}

static bool cosim_send(void *self, unsigned port, const uint8_t *frame, size_t length,
                       struct uetd_error *error)
{
    struct simulation *simulation = self;
    FILE *stream = request(simulation, error);
    if (!stream)
        return false;
    simulation->used = true;
    fprintf(stream, "frame %" PRIu64 " %u ", simulation->now, port);
    uetd_trace_write_bytes(stream, frame, length);
    putc('\n', stream);
    return uetd_cosim_exchange(simulation->cosim, NULL, NULL, error) == UETD_ANSWER_OK;
}

static bool read_frame(void *context, char *line, struct uetd_error *error)
{
    struct simulation *simulation = context;
    struct uetd_arrival *arrival = &simulation->arrival;
    const char *verb = uetd_trace_token(&line);
    uint64_t port;
    if (!verb || !uetd_text_same(verb, "frame") || arrival->bytes)
        return UETD_FAIL(error, "expected at most one line `frame TIME PORT HEX`");
    arrival->bytes = simulation->frame;
    if (!uetd_trace_parse_count(uetd_trace_token(&line), "the time in ns", &arrival->time, error) ||
        !uetd_trace_parse_count(uetd_trace_token(&line), "the port", &port, error) ||
        !uetd_trace_parse_bytes(uetd_trace_token(&line), simulation->frame,
                                sizeof simulation->frame, &arrival->length, error))
        return false;
    if (arrival->time < simulation->now || arrival->time > simulation->deadline)
        return UETD_FAIL(error, "the frame's time is not from %" PRIu64 " to %" PRIu64 " ns",
                         simulation->now, simulation->deadline);
    arrival->port = (unsigned)port;
    return port < UETD_PORT_LIMIT || UETD_FAIL(error, "there is no port %" PRIu64, port);
}

static enum uetd_wait cosim_receive(void *self, uetd_time deadline, int wake_fd,
                                    struct uetd_arrival *arrival, struct uetd_error *error)
{
    (void)wake_fd;
    struct simulation *simulation = self;
    FILE *stream = request(simulation, error);
    if (!stream)
        return UETD_WAIT_ERROR;
    if (deadline == UETD_NEVER)
        deadline = simulation->now + simulation->attach.profile->timeout;
    simulation->deadline = UETD_MAX(deadline, simulation->now);
    simulation->arrival = (struct uetd_arrival){.time = simulation->deadline};
    fprintf(stream, "until %" PRIu64 "\n", simulation->deadline);
    if (uetd_cosim_exchange(simulation->cosim, read_frame, simulation, error) != UETD_ANSWER_OK)
        return UETD_WAIT_ERROR;
    simulation->now = simulation->arrival.time;
    *arrival = simulation->arrival;
    return arrival->bytes ? UETD_WAIT_FRAME : UETD_WAIT_TIMEOUT;
}

static uetd_time cosim_now(const void *self)
{
    return ((const struct simulation *)self)->now;
}

static bool read_agent(void *context, char *line, struct uetd_error *error)
{
    static const char verb[] = "agent ";
    struct simulation *simulation = context;
    if (strncmp(line, verb, strlen(verb)) != 0 || *simulation->answer)
        return UETD_FAIL(error, "expected one line `agent ANSWER`");
    snprintf(simulation->answer, sizeof simulation->answer, "%s", line + strlen(verb));
    return true;
}

static char *cosim_exchange(void *self, char *line, struct uetd_error *error)
{
    struct simulation *simulation = self;
    FILE *stream = request(simulation, error);
    if (!stream)
        return NULL;
    fprintf(stream, "agent %s\n", uetd_text_trim(line));
    *simulation->answer = '\0';
    bool answered =
        uetd_cosim_exchange(simulation->cosim, read_agent, simulation, error) == UETD_ANSWER_OK;
    return answered ? simulation->answer : NULL;
}

const struct uetd_attachment uetd_attachment_cosim = {.is_raw = true,
                                                      .open = cosim_open,
                                                      .close = cosim_close,
                                                      .send = cosim_send,
                                                      .receive = cosim_receive,
                                                      .now = cosim_now,
                                                      .prepare = cosim_prepare,
                                                      .exchange = cosim_exchange};
