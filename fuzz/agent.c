/* Both ends of the agent protocol. Each line of the input is taken as a request, and as an answer.
 */
#include "agent/agent.h"
#include "agent/protocol.h"
#include "harness.h"

static uint8_t memory[256];

static enum uetd_answer handle(void *context, struct uetd_call *call, struct uetd_error *error)
{
    /* What one end has parsed, the other must be able to say. */
    if (context)
        uetd_call_print(call, context);
    if (call->verb == UETD_VERB_READ || call->verb == UETD_VERB_WRITE)
        return uetd_call_access(call, memory, sizeof memory, error);
    return UETD_ANSWER_OK;
}

static void answer_request(char *request)
{
    static char printed[UETD_LINE_LIMIT];
    static char answer[UETD_LINE_LIMIT];
    *printed = '\0';
    uetd_call_answer(request, handle, printed, answer);
    REQUIRE(*answer && !strchr(answer, '\n'));
    if (strncmp(answer, "ok", 2) != 0)
        return;
    uetd_call_answer(printed, handle, NULL, answer);
    REQUIRE(strncmp(answer, "ok", 2) == 0);
}

static char *give_line(void *context, char *request, struct uetd_error *error)
{
    (void)request;
    (void)error;
    return context;
}

static void read_answer(char *line, enum uetd_verb verb)
{
    struct uetd_error error;
    struct uetd_agent *agent = &(struct uetd_agent){give_line, .context = line};
    if (verb == UETD_VERB_REGISTER)
        uetd_agent_register(agent, &(struct uetd_region){.id = 1, .length = 1}, &error);
    else if (verb == UETD_VERB_READ)
        uetd_agent_read(agent, 1, 0, (uint8_t[4]){0}, 4, &error);
    else
        uetd_agent_poll(agent, &(struct uetd_completion){0}, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    static const enum uetd_verb verbs[] = {UETD_VERB_REGISTER, UETD_VERB_READ, UETD_VERB_POLL};
    char *text = strndup((const char *)input, length < UETD_LINE_LIMIT ? length : 0);
    REQUIRE(text);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        /* Each reader overwrites its line. */
        for (size_t i = 0; i <= sizeof verbs / sizeof *verbs; i++) {
            char *copy = (char *)harness_copy((const uint8_t *)line, strlen(line) + 1);
            if (i)
                read_answer(copy, verbs[i - 1]);
            else
                answer_request(copy);
            free(copy);
        }
    }
    free(text);
    return 0;
}
