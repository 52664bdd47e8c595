#include "serve/server.h"

#include "agent/protocol.h"
#include "base/error.h"
#include "base/foreign.h"
#include "dut/attachment.h"
#include "os/clock.h"
#include "serve/mirror.h"
#include "standin/model_device.h"
#include "standin/model_switch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A signal that comes just before a wait is noticed after so long. */
#define LONGEST_WAIT (100 * UETD_MS)
#define LONGEST_WAIT_OF_SWITCH (10 * UETD_MS)
#define BROADCAST UINT64_C(0xffffffffffff)

struct server {
    const struct uetd_server_config *config;
    struct uetd_site site;
    struct uetd_profile profile;              /* at the site, as it was when the link was opened */
    const struct uetd_attachment *attachment; /* NULL for an agent alone, with no wire */
    void *link;
    struct uetd_model_device *host; /* one of these two */
    struct uetd_switch *fabric;
    struct uetd_process_fault_watch watch;
    struct uetd_mirror mirror;
    uetd_time began;
    bool finished;
    struct uetd_lines input;
};

/* A device outlives a frame that it cannot send. */
static void send_frame(struct server *server, unsigned port, const uint8_t *frame, size_t length)
{
    struct uetd_error problem;
    if (server->link && !server->attachment->send(server->link, port, frame, length, &problem))
        uetd_foreign_line(stderr, "uetdrill serve: %s", problem.text);
}

static bool is_to_stop(const struct server *server)
{
    return *server->config->stopped || uetd_clock_now() - server->began >= server->config->duration;
}

static bool transmit(struct server *server, struct uetd_error *error)
{
    uint8_t frame[UETD_MAX_FRAME];
    for (size_t length; (length = uetd_model_device_next(server->host, uetd_clock_now(), frame));)
        send_frame(server, 0, frame, length);
    if (uetd_model_port_mistake(server->host->model_port))
        return UETD_FAIL(error, "%s", uetd_model_port_mistake(server->host->model_port));
    return fflush(stdout) == 0 || UETD_FAIL(error, "standard output: %s", strerror(errno));
}

static bool answer_requests(struct server *server, struct uetd_error *error)
{
    char *request;
    enum uetd_line_status status;
    while ((status = uetd_lines_next(&server->input, 0, &request)) == UETD_LINE_READ)
        puts(uetd_model_device_answer(server->host, uetd_clock_now(), request));
    server->finished = status == UETD_LINE_END;
    return status != UETD_LINE_TOO_LONG ||
           UETD_FAIL(error, "a request is longer than %d bytes", UETD_LINE_LIMIT);
}

static bool make_model(struct server *server, struct uetd_error *error)
{
    const struct uetd_server_config *config = server->config;
    server->profile = uetd_profile_at(config->profile, &server->site);
    if (config->profile->is_switch)
        server->fabric =
            uetd_model_switch_new(&server->profile, config->deviation, config->seed, error);
    else
        server->host =
            uetd_model_device_new(&server->profile, config->deviation, config->seed, error);
    return server->fabric || server->host;
}

static bool apply_process_fault(struct server *server, struct uetd_error *error)
{
    switch (server->config->process_fault) {
    case UETD_PROCESS_FAULT_CRASH:
        /* As sudden as a real crash, and it leaves no core file. */
        fputs("uetdrill serve: crashing, as --fault asks\n", stderr);
        return raise(SIGKILL) == 0;
    case UETD_PROCESS_FAULT_HANG:
        while (!is_to_stop(server))
            uetd_clock_poll(NULL, 0, uetd_clock_now() + LONGEST_WAIT);
        return true;
    case UETD_PROCESS_FAULT_REBOOT:
        uetd_model_device_free(server->host);
        return make_model(server, error);
    default:
        uetd_process_fault_overrun(server->host, uetd_clock_now());
        return true;
    }
}

/* Takes all the frames that have come, so that a request sent after them is answered after them. */
static bool take_frames(struct server *server, uetd_time deadline, struct uetd_error *error)
{
    int wake_fd = server->config->agent ? STDIN_FILENO : -1;
    if (!server->link) {
        uetd_clock_poll(&(struct pollfd){wake_fd, POLLIN, 0}, 1, deadline);
        return true;
    }
    struct uetd_arrival frame;
    enum uetd_wait wait;
    uetd_time enough = uetd_clock_now() + LONGEST_WAIT;
    while ((wait = server->attachment->receive(server->link, deadline, wake_fd, &frame, error)) ==
           UETD_WAIT_FRAME) {
        if (uetd_process_fault_strikes(&server->watch, &server->config->profile->device,
                                       frame.bytes, frame.length) &&
            !apply_process_fault(server, error))
            return false;
        if (!uetd_mirror_take(&server->mirror, frame.bytes, frame.length))
            uetd_model_device_receive(server->host, uetd_clock_now(), frame.bytes, frame.length);
        if (!transmit(server, error))
            return false;
        if (uetd_clock_now() > enough)
            break;
        deadline = 0;
    }
    return wait != UETD_WAIT_ERROR;
}

/* The attachment learns a neighbour's MAC address from its ARP or neighbour discovery. */
static void learn_neighbours(struct server *server)
{
    for (unsigned port = 0; port < server->profile.switch_ports; port++) {
        uint64_t mac = server->site.cables[port].tester.mac;
        uetd_switch_learn(server->fabric, port, mac ? mac : BROADCAST);
    }
}

static enum uetd_server_end serve_switch(struct server *server, struct uetd_error *error)
{
    const struct uetd_server_config *config = server->config;
    struct uetd_switch *model = server->fabric;
    bool blocked = false;
    while (!is_to_stop(server)) {
        uetd_time due =
            UETD_MIN(uetd_switch_deadline(model), uetd_clock_now() + LONGEST_WAIT_OF_SWITCH);
        struct uetd_arrival frame;
        enum uetd_wait wait = server->attachment->receive(server->link, due, -1, &frame, error);
        if (wait == UETD_WAIT_ERROR)
            return UETD_SERVER_ERROR;
        if (config->blocked && blocked != (*config->blocked != 0)) {
            blocked = !blocked;
            uetd_switch_block(model, uetd_clock_now(), UETD_SWITCH_CONGESTED, blocked);
        }
        if (wait == UETD_WAIT_FRAME) {
            learn_neighbours(server);
            uetd_switch_receive(model, uetd_clock_now(), frame.port, frame.bytes, frame.length);
        }
        uint8_t bytes[UETD_MAX_FRAME];
        unsigned port;
        for (size_t length; (length = uetd_switch_next(model, uetd_clock_now(), &port, bytes));)
            send_frame(server, port, bytes, length);
    }
    return UETD_SERVER_STOPPED;
}

static enum uetd_server_end serve_endpoint(struct server *server, struct uetd_error *error)
{
    const struct uetd_server_config *config = server->config;
    if (config->agent)
        printf("%s version=%d\n", UETD_AGENT_GREETING, UETD_AGENT_VERSION);
    while (transmit(server, error)) {
        uetd_time now = uetd_clock_now();
        if (uetd_model_device_exit_reason(server->host)) {
            uetd_error_set(error, "%s", uetd_model_device_exit_reason(server->host));
            return UETD_SERVER_APPLICATION_ENDED;
        }
        if (server->finished || is_to_stop(server))
            return UETD_SERVER_STOPPED;
        uetd_time until = now + UETD_MIN(config->duration - (now - server->began), LONGEST_WAIT);
        uetd_time timer = uetd_model_device_deadline(server->host);
        if (!take_frames(server, UETD_MIN(until, timer), error) ||
            (config->agent && !answer_requests(server, error)))
            break;
    }
    return UETD_SERVER_ERROR;
}

static bool attach(struct server *server, struct uetd_error *error)
{
    const struct uetd_profile *profile = server->config->profile;
    if (!(server->attachment = uetd_attachment_of(profile, error)))
        return false;
    if (profile->is_switch && (server->config->agent || profile->attachment != UETD_ATTACH_RAW))
        return UETD_FAIL(error, "%s: a switch is served with attachment = raw, and has no agent",
                         profile->path);
    if (server->attachment->now)
        return (server->config->agent && profile->attachment == UETD_ATTACH_MODEL) ||
               UETD_FAIL(error, "%s: serve needs attachment = raw or udp", profile->path);
    struct uetd_attach request = {
        .profile = profile, .site = &server->site, .as_dut = true, .output = STDERR_FILENO};
    server->link = server->attachment->open(&request, error);
    server->mirror = (struct uetd_mirror){
        .profile = &server->profile, .attachment = server->attachment, .link = server->link};
    return server->link != NULL;
}

/* The file is removed afterwards, so one that holds anything is not taken. */
static bool announce(const char *path, struct uetd_error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
    if (fd < 0)
        return UETD_FAIL(error, "%s: %s", path, strerror(errno));
    struct stat file;
    bool empty = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && !file.st_size;
    close(fd);
    return empty || UETD_FAIL(error, "%s exists already, and is no empty file", path);
}

enum uetd_server_end uetd_serve(const struct uetd_server_config *config, struct uetd_error *error)
{
    struct server server = {.config = config,
                            .site = uetd_site_of(config->profile),
                            .watch.process_fault = config->process_fault,
                            .input.fd = STDIN_FILENO};
    enum uetd_server_end end = UETD_SERVER_ERROR;
    if (attach(&server, error) && make_model(&server, error) &&
        (!config->ready_file || announce(config->ready_file, error))) {
        server.began = uetd_clock_now();
        end = server.fabric ? serve_switch(&server, error) : serve_endpoint(&server, error);
        if (config->ready_file)
            unlink(config->ready_file);
    }
    uetd_model_device_free(server.host);
    uetd_switch_free(server.fabric);
    if (server.link)
        server.attachment->close(server.link);
    return end;
}
