/*
 * `doctor --agent`: tests an agent by itself, so that its mistakes are not put down to the device.
 * Nothing is attached and no operation is started, so no packet is sent.
 */
#include "doctor/doctor.h"

#include "dut/processes.h"
#include "os/clock.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* More than two lines' worth, and no multiple of a word. */
    BUFFER_SIZE = 2 * UETD_AGENT_DATA_LIMIT + 1001,
    ODD_OFFSET = 13,
    OTHER_PATTERN = 7
};

struct agent_exam {
    struct uetd_doctor *doctor;
    struct uetd_processes processes;
    struct uetd_agent agent;
    uetd_id last_id;
    bool registers, posts;
    struct uetd_error error;
    uint8_t wanted[BUFFER_SIZE], seen[BUFFER_SIZE];
    char line[UETD_LINE_LIMIT];
};

static void idle(void *context, int fd, uetd_time deadline)
{
    (void)context;
    uetd_clock_poll(&(struct pollfd){fd, POLLIN, 0}, 1, deadline);
}

static enum uetd_answer register_region(struct agent_exam *exam, uint32_t pattern)
{
    struct uetd_region region = {.id = ++exam->last_id,
                                 .address = exam->doctor->profile->device.address,
                                 .length = BUFFER_SIZE,
                                 .pattern = pattern};
    return uetd_agent_register(&exam->agent, &region, &exam->error);
}

static enum uetd_answer post_receive(struct agent_exam *exam, uint32_t pattern)
{
    struct uetd_receive receive = {.id = ++exam->last_id,
                                   .address = exam->doctor->profile->device.address,
                                   .length = BUFFER_SIZE,
                                   .pattern = pattern};
    return uetd_agent_post(&exam->agent, &receive, &exam->error);
}

static bool new_buffer(struct agent_exam *exam, uint32_t pattern)
{
    return (exam->registers ? register_region : post_receive)(exam, pattern) == UETD_ANSWER_OK;
}

/* Whether the buffer holds exam->wanted, from `start` on. */
static bool holds(struct agent_exam *exam, uetd_id id, size_t start, const char *what)
{
    if (uetd_agent_read(&exam->agent, id, start, exam->seen + start, BUFFER_SIZE - start,
                        &exam->error) != UETD_ANSWER_OK)
        return false;
    for (size_t i = start; i < BUFFER_SIZE; i++)
        if (exam->seen[i] != exam->wanted[i])
            return UETD_FAIL(&exam->error, "%s: `read` gives %#04x at offset %zu, not %#04x", what,
                             exam->seen[i], i, exam->wanted[i]);
    return true;
}

static bool holds_pattern(struct agent_exam *exam, uetd_id id, uint32_t pattern, const char *whose)
{
    char what[UETD_MESSAGE_TEXT];
    snprintf(what, sizeof what, "%s with pattern=%" PRIu32, whose, pattern);
    uetd_pattern_fill(pattern, 0, exam->wanted, BUFFER_SIZE);
    return holds(exam, id, 0, what);
}

static bool check_reset(struct agent_exam *exam)
{
    enum uetd_answer answer = uetd_agent_reset(&exam->agent, &exam->error);
    exam->last_id = 0;
    if (answer != UETD_ANSWER_UNSUPPORTED)
        return answer == UETD_ANSWER_OK;
    uetd_processes_stop_agent(&exam->processes);
    return uetd_processes_start(&exam->processes, &exam->error);
}

/* Sends exam->line, which asks for something that no agent knows. */
static bool is_declined(struct agent_exam *exam, const char *what)
{
    static const char word[] = "unsupported";
    char *answer = uetd_processes_exchange(&exam->processes, exam->line, &exam->error);
    if (!answer)
        return UETD_FAIL_PREFIX(&exam->error, "given %s, the agent ", what);
    return strncmp(answer, word, strlen(word)) == 0 ||
           UETD_FAIL(&exam->error,
                     "given %s, the agent answered '%.100s', not `unsupported`; what it passes "
                     "over would get the device blamed",
                     what, answer);
}

static bool check_unknown_words(struct agent_exam *exam)
{
    const struct uetd_ses_address *address = &exam->doctor->profile->device.address;
    const struct uetd_call calls[] = {
        {.verb = UETD_VERB_REGISTER, .region = {.id = 1, .address = *address, .length = 1}},
        {.verb = UETD_VERB_POST, .receive = {.id = 2, .address = *address, .length = 1}},
    };
    snprintf(exam->line, sizeof exam->line, "unheard_of id=1");
    if (!is_declined(exam, "an unknown verb"))
        return false;
    for (size_t i = 0; i < UETD_COUNT(calls); i++) {
        uetd_call_print(&calls[i], exam->line);
        uetd_text_append(exam->line, sizeof exam->line, " unheard_of=1");
        if (!is_declined(exam, "an unknown key"))
            return false;
    }
    return true;
}

static bool check_verbs(struct agent_exam *exam)
{
    enum uetd_answer answer = register_region(exam, 0);
    exam->registers = answer == UETD_ANSWER_OK;
    if (answer == UETD_ANSWER_ERROR)
        return false;
    if (!exam->registers)
        uetd_doctor_advise(exam->doctor, "writes, reads and atomics will be skipped: %s",
                           exam->error.text);
    answer = post_receive(exam, 0);
    exam->posts = answer == UETD_ANSWER_OK;
    if (answer == UETD_ANSWER_UNSUPPORTED)
        uetd_doctor_advise(exam->doctor, "sends to the DUT will be skipped: %s", exam->error.text);
    return answer != UETD_ANSWER_ERROR;
}

static bool check_poll(struct agent_exam *exam)
{
    struct uetd_completion completion;
    if (exam->posts && post_receive(exam, 0) != UETD_ANSWER_OK)
        return false;
    return uetd_agent_poll(&exam->agent, &completion, &exam->error) == UETD_ANSWER_OK &&
           (!completion.id ||
            UETD_FAIL(&exam->error,
                      "`poll` gives a completion of id %" PRIu32 ", though no packet "
                      "was sent",
                      completion.id));
}

static bool check_patterns(struct agent_exam *exam)
{
    static const uint32_t patterns[] = {0, 1, 2, 0xfedcba98};
    for (size_t i = 0; i < UETD_COUNT(patterns); i++)
        if (!new_buffer(exam, patterns[i]) ||
            !holds_pattern(exam, exam->last_id, patterns[i], "a new buffer"))
            return false;
    if (!holds(exam, exam->last_id, ODD_OFFSET, "from an odd offset"))
        return false;
    return !exam->posts || (post_receive(exam, OTHER_PATTERN) == UETD_ANSWER_OK &&
                            holds_pattern(exam, exam->last_id, OTHER_PATTERN, "a new receive"));
}

static bool check_writes(struct agent_exam *exam)
{
    if (!new_buffer(exam, 1) || !new_buffer(exam, OTHER_PATTERN))
        return false;
    uetd_id first = exam->last_id - 1;
    uetd_pattern_fill(1, 0, exam->wanted, BUFFER_SIZE);
    uetd_pattern_fill(2, 0, exam->wanted + ODD_OFFSET, UETD_AGENT_DATA_LIMIT);
    return uetd_agent_write(&exam->agent, first, ODD_OFFSET, exam->wanted + ODD_OFFSET,
                            UETD_AGENT_DATA_LIMIT, &exam->error) == UETD_ANSWER_OK &&
           holds(exam, first, 0, "after `write`") &&
           holds_pattern(exam, exam->last_id, OTHER_PATTERN, "after `write` to another, a buffer");
}

static bool check_forgetting(struct agent_exam *exam)
{
    return new_buffer(exam, 1) && check_reset(exam) && new_buffer(exam, OTHER_PATTERN) &&
           holds_pattern(exam, exam->last_id, OTHER_PATTERN,
                         "after `reset`, a buffer of an old id");
}

static bool check_guards(struct agent_exam *exam)
{
    struct uetd_call call = {.verb = UETD_VERB_GUARDS};
    if (!new_buffer(exam, OTHER_PATTERN))
        return false;
    enum uetd_answer answer = uetd_agent_call(&exam->agent, &call, &exam->error);
    if (answer == UETD_ANSWER_UNSUPPORTED)
        uetd_doctor_advise(exam->doctor, "stores beside a buffer will go unseen: %s",
                           exam->error.text);
    if (answer == UETD_ANSWER_OK && call.overrun.id)
        return UETD_FAIL(&exam->error,
                         "`guards` names buffer %" PRIu32 ", though no packet was sent",
                         call.overrun.id);
    return answer != UETD_ANSWER_ERROR;
}

static const struct {
    bool (*check)(struct agent_exam *exam);
    bool needs_memory;
    const char *success;
} checks[] = {
    {check_unknown_words, false, "it answers `unsupported` to a verb or key that it does not know"},
    {check_verbs, false, "it answers `register` and `post`"},
    {check_poll, false, "`poll` gives nothing while nothing has completed"},
    {check_patterns, true, "new buffers hold their patterns, and `read` shows them"},
    {check_writes, true, "`write` changes the bytes that it names, and no others"},
    {check_guards, true, "`guards` names no buffer while none was overrun"},
    {check_forgetting, true, "after `reset` an id can be used again"},
};

static void examine(struct agent_exam *exam)
{
    struct uetd_doctor *doctor = exam->doctor;
    if (!uetd_processes_start(&exam->processes, &exam->error)) {
        uetd_doctor_problem(doctor, "%s", exam->error.text);
        return;
    }
    uetd_doctor_ok(doctor, "the agent starts, and speaks version %d", UETD_AGENT_VERSION);
    for (size_t i = 0; i < UETD_COUNT(checks); i++) {
        if (checks[i].needs_memory && !exam->registers && !exam->posts)
            continue;
        bool is_reset = check_reset(exam);
        if (is_reset && checks[i].check(exam)) {
            uetd_doctor_ok(doctor, "%s", checks[i].success);
            continue;
        }
        uetd_doctor_problem(doctor, "%s", exam->error.text);
        if (!is_reset || exam->agent.broken || exam->processes.agent_hung)
            return;
    }
    if (!doctor->problems)
        uetd_doctor_advise(doctor,
                           "`start` and completions take packets: try `uetdrill run basics`");
}

void uetd_doctor_agent(struct uetd_doctor *doctor)
{
    struct agent_exam *exam = calloc(1, sizeof *exam);
    if (!exam) {
        uetd_doctor_problem(doctor, "out of memory");
        return;
    }
    exam->doctor = doctor;
    exam->processes =
        (struct uetd_processes){.profile = doctor->profile, .idle = idle, .output = -1};
    exam->agent = (struct uetd_agent){uetd_processes_exchange, .context = &exam->processes};
    examine(exam);
    uetd_processes_close(&exam->processes);
    free(exam);
}
