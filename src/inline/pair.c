#include "inline/pair.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LOOK_INTERVAL (20 * UETD_MS)
#define MINDER_TURN UETD_MS

enum {
    /* One or two may have been ours to spoil. */
    UNANSWERED_LIMIT = 3,
};

static void idle(void *context, int fd, uetd_time deadline)
{
    struct uetd_device_pair *pair = context;
    struct uetd_sighting sighting;
    struct uetd_error ignored;
    if (pair->script_waits || !pair->line->figures ||
        uetd_line_step(pair->line, deadline, &sighting, &ignored) == UETD_WAIT_ERROR)
        uetd_line_idle(pair->line, fd, deadline);
}

static struct uetd_agent agent_of(struct uetd_device_pair *pair, enum uetd_line_side side)
{
    struct uetd_processes *processes = &pair->members[side].processes;
    const struct uetd_profile *profile = processes->profile;
    if (!profile->agent.enabled)
        return (struct uetd_agent){0};
    if (profile->agent.command)
        return (struct uetd_agent){uetd_processes_exchange, processes,
                                   .ipv6 = profile->device.ipv6};
    return (struct uetd_agent){pair->line->medium->exchange[side], pair->line->link,
                               .ipv6 = profile->device.ipv6};
}

struct uetd_device_pair *uetd_pair_open(const struct uetd_medium_config *config, uetd_time patience,
                                        struct uetd_error *error)
{
    struct uetd_device_pair *pair = uetd_allocate(sizeof *pair, error);
    if (!pair)
        return NULL;
    pair->patience = patience;
    for (size_t side = 0; side < UETD_SIDES; side++)
        pair->members[side].processes = (struct uetd_processes){
            .profile = config->profiles[side], .idle = idle, .context = pair, .output = -1};
    pair->line = uetd_line_open(config, error);
    if (pair->line) {
        pair->members[UETD_SIDE_DUT].agent = agent_of(pair, UETD_SIDE_DUT);
        pair->members[UETD_SIDE_PEER].agent = agent_of(pair, UETD_SIDE_PEER);
        return pair;
    }
    uetd_pair_close(pair);
    return NULL;
}

void uetd_pair_close(struct uetd_device_pair *pair)
{
    if (!pair)
        return;
    uetd_pair_relieve_minder(pair);
    for (size_t side = 0; side < UETD_SIDES; side++)
        uetd_processes_close(&pair->members[side].processes);
    uetd_line_close(pair->line);
    free(pair);
}

static bool start_member(struct uetd_device_pair *pair, enum uetd_line_side side)
{
    struct uetd_pair_member *member = &pair->members[side];
    if (!member->processes.started) {
        member->program_ended = member->finished = false;
        pair->line->ends[side].heard = 0;
        pair->line->ends[side].questions = 0;
    }
    if (uetd_processes_start(&member->processes, &pair->over)) {
        *pair->over.text = '\0';
        return true;
    }
    return UETD_FAIL_PREFIX(&pair->over, "the %s did not start: ", pair->line->ends[side].name);
}

bool uetd_pair_start(struct uetd_device_pair *pair, struct uetd_error *error)
{
    if (pair->started)
        return true;
    if (!start_member(pair, UETD_SIDE_PEER) || !start_member(pair, UETD_SIDE_DUT)) {
        *error = pair->over;
        return false;
    }
    pair->started = uetd_line_now(pair->line);
    return true;
}

bool uetd_pair_restarts(const struct uetd_device_pair *pair)
{
    return pair->line->ends[UETD_SIDE_DUT].profile->commands.per_test ||
           pair->line->ends[UETD_SIDE_PEER].profile->commands.per_test;
}

void uetd_pair_stop_for_test(struct uetd_device_pair *pair)
{
    for (size_t side = 0; side < UETD_SIDES; side++) {
        struct uetd_processes *processes = &pair->members[side].processes;
        if (!processes->profile->commands.per_test)
            continue;
        uetd_processes_stop(processes);
        pair->started = 0;
    }
}

bool uetd_pair_has_agents(const struct uetd_device_pair *pair)
{
    return pair->members[UETD_SIDE_DUT].agent.exchange &&
           pair->members[UETD_SIDE_PEER].agent.exchange;
}

static void look_at_processes(struct uetd_device_pair *pair, enum uetd_line_side side)
{
    struct uetd_pair_member *member = &pair->members[side];
    const struct uetd_processes *processes = &member->processes;
    const struct uetd_line_end *end = &pair->line->ends[side];
    int status;
    if (processes->agent && uetd_child_wait(processes->agent, 0, &status))
        uetd_error_set(&pair->over, "the %s died: its agent ended with status %d", end->name,
                       status);
    if (member->program_ended || !processes->device ||
        !uetd_child_wait(processes->device, 0, &status))
        return;
    if (status)
        uetd_error_set(&pair->over, "the %s died: its commands.start ended with status %d",
                       end->name, status);
    /* A start command that ends before the first packet has only set the device going. */
    member->program_ended = true;
    member->finished = end->heard != 0;
}

static void look_for_silence(struct uetd_device_pair *pair, enum uetd_line_side side, uetd_time now)
{
    const struct uetd_line_end *end = &pair->line->ends[side];
    uetd_time limit = UETD_MAX(pair->patience, 2 * end->profile->waits.timeout);
    char time[UETD_TIME_TEXT];
    if (end->questions < UNANSWERED_LIMIT || now < end->asked + limit ||
        pair->members[side].finished)
        return;
    uetd_error_set(&pair->over,
                   "the %s seems dead: it has sent nothing for %s, though it was given %" PRIu64
                   " requests",
                   end->name, uetd_format_time(limit, time), end->questions);
}

static void keep_watch(struct uetd_device_pair *pair, uetd_time now)
{
    const struct uetd_line *line = pair->line;
    pair->next_look = now + LOOK_INTERVAL;
    if (pair->interrupted && *pair->interrupted)
        uetd_error_set(&pair->over, "the run was interrupted");
    if (*pair->over.text || line->medium->now ||
        (line->medium->is_up && !line->medium->is_up(line->link, &pair->over)))
        return;
    for (enum uetd_line_side side = UETD_SIDE_DUT; pair->started && side <= UETD_SIDE_PEER;
         side++) {
        look_for_silence(pair, side, now);
        look_at_processes(pair, side);
    }
}

enum uetd_wait uetd_pair_step(struct uetd_device_pair *pair, uetd_time deadline,
                              struct uetd_sighting *sighting, struct uetd_error *error)
{
    for (;;) {
        uetd_time now = uetd_line_now(pair->line);
        if (now >= pair->next_look)
            keep_watch(pair, now);
        if (*pair->over.text) {
            *error = pair->over;
            return UETD_WAIT_ERROR;
        }
        uetd_time until = UETD_MIN(deadline, pair->next_look);
        enum uetd_wait wait = uetd_line_step(pair->line, until, sighting, error);
        if (wait != UETD_WAIT_TIMEOUT || until == deadline)
            return wait;
    }
}

static void *mind(void *context)
{
    struct uetd_device_pair *pair = context;
    struct uetd_sighting sighting;
    struct uetd_error error;
    while (!pair->minder_relieved) {
        uetd_time deadline = uetd_line_now(pair->line) + MINDER_TURN;
        if (uetd_pair_step(pair, deadline, &sighting, &error) == UETD_WAIT_ERROR) {
            pair->over = error;
            break;
        }
    }
    return NULL;
}

/* Without a thread the frames wait in the sockets, and count as delayed or lost. */
void uetd_pair_post_minder(struct uetd_device_pair *pair)
{
    if (pair->line->medium->now)
        return;
    pair->minder_relieved = false;
    pair->has_minder = pthread_create(&pair->minder, NULL, mind, pair) == 0;
}

void uetd_pair_relieve_minder(struct uetd_device_pair *pair)
{
    if (!pair->has_minder)
        return;
    pair->minder_relieved = true;
    pthread_join(pair->minder, NULL);
    pair->has_minder = false;
}

char *uetd_pair_take_output(struct uetd_device_pair *pair)
{
    char text[UETD_OUTPUT_LIMIT] = "";
    for (enum uetd_line_side side = UETD_SIDE_DUT; side <= UETD_SIDE_PEER; side++) {
        struct uetd_processes *processes = &pair->members[side].processes;
        char own[UETD_OUTPUT_LIMIT / 2 - UETD_SIDE_TEXT];
        uetd_processes_output(processes, own, sizeof own);
        uetd_processes_forget_output(processes);
        if (*own)
            uetd_text_append(text, sizeof text, "%s:\n%s", uetd_side_word(side), own);
    }
    return *text ? strdup(text) : NULL;
}
