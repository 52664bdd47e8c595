#include "agent/agent.h"

#include "agent/protocol_keys.h"
#include "base/array.h"
#include "base/error.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    QUOTED = 200
};

void uetd_agent_printable(char *text)
{
    for (; *text; text++)
        if (!isprint((unsigned char)*text))
            *text = '?';
}

enum uetd_answer uetd_agent_call(struct uetd_agent *agent, struct uetd_call *call,
                                 struct uetd_error *error)
{
    enum uetd_answer screened =
        agent->screen ? agent->screen(agent->screen_context, call, error) : UETD_ANSWER_OK;
    if (screened != UETD_ANSWER_OK || !agent->exchange)
        return screened;
    if (agent->broken) {
        *error = agent->breakage;
        return UETD_ANSWER_ERROR;
    }
    const char *verb = uetd_verb_keys[call->verb].name;
    char request[UETD_LINE_LIMIT];
    uetd_call_print(call, request);
    char *line = agent->exchange(agent->context, request, error);
    char sent[QUOTED + 1];
    snprintf(sent, sizeof sent, "%.*s", QUOTED, line ? line : "");
    enum uetd_answer answer = UETD_ANSWER_ERROR;
    agent->broken = !line || !uetd_call_read_answer(call, line, &answer, error);
    if (!line)
        uetd_error_prefix(error, "asked to %s, the agent ", verb);
    else if (agent->broken)
        uetd_error_prefix(error, "asked to %s, the agent sent '%s': ", verb, sent);
    else if (answer != UETD_ANSWER_OK)
        uetd_error_set(error, "asked to %s, the agent answered '%s'", verb, sent);
    else
        return answer;
    uetd_agent_printable(error->text);
    agent->breakage = *error;
    return agent->broken ? UETD_ANSWER_ERROR : answer;
}

enum uetd_answer uetd_agent_register(struct uetd_agent *agent, struct uetd_region *region,
                                     struct uetd_error *error)
{
    struct uetd_call call = {.verb = UETD_VERB_REGISTER, .region = *region};
    uint64_t length = region->length;
    bool is_sparse = length > UETD_LONGEST_DENSE && !region->pattern;
    if (is_sparse) {
        call.sparse_length = length;
        call.region.length = 0;
    }
    enum uetd_answer answer = uetd_agent_call(agent, &call, error);
    if (answer != UETD_ANSWER_OK)
        return answer;
    if (is_sparse && call.sparse_length != length) {
        uetd_error_set(error, "asked to register, the agent did not answer with sparse_length");
        return UETD_ANSWER_UNSUPPORTED;
    }
    *region = call.region;
    region->length = length;
    return answer;
}

enum uetd_answer uetd_agent_post(struct uetd_agent *agent, const struct uetd_receive *receive,
                                 struct uetd_error *error)
{
    return uetd_agent_call(agent, &(struct uetd_call){.verb = UETD_VERB_POST, .receive = *receive},
                           error);
}

enum uetd_answer uetd_agent_start(struct uetd_agent *agent, const struct uetd_operation *operation,
                                  struct uetd_error *error)
{
    if (operation->data && operation->length > UETD_AGENT_DATA_LIMIT) {
        uetd_error_set(error, "an agent takes at most %d literal bytes for one operation",
                       UETD_AGENT_DATA_LIMIT);
        return UETD_ANSWER_UNSUPPORTED;
    }
    struct uetd_call call = {.verb = UETD_VERB_START,
                             .operation = *operation,
                             .ipv6 = agent->ipv6,
                             .data = operation->data,
                             .data_length = operation->length};
    return uetd_agent_call(agent, &call, error);
}

enum uetd_answer uetd_agent_control(struct uetd_agent *agent, enum uetd_control control,
                                    const struct uetd_ses_address *address,
                                    struct uetd_error *error)
{
    struct uetd_call call = {.verb = UETD_VERB_CONTROL, .control = control, .address = *address};
    return uetd_agent_call(agent, &call, error);
}

enum uetd_answer uetd_agent_read(struct uetd_agent *agent, uetd_id id, uint64_t offset,
                                 uint8_t *bytes, size_t length, struct uetd_error *error)
{
    enum uetd_answer answer = UETD_ANSWER_OK;
    for (size_t done = 0; done < length && answer == UETD_ANSWER_OK;
         done += UETD_AGENT_DATA_LIMIT) {
        struct uetd_call call = {.verb = UETD_VERB_READ, .id = id, .offset = offset + done};
        call.length = (uint32_t)UETD_MIN(length - done, (size_t)UETD_AGENT_DATA_LIMIT);
        answer = uetd_agent_call(agent, &call, error);
        if (answer == UETD_ANSWER_OK && call.data)
            memcpy(bytes + done, call.data, call.length);
    }
    return answer;
}

enum uetd_answer uetd_agent_write(struct uetd_agent *agent, uetd_id id, uint64_t offset,
                                  const uint8_t *bytes, size_t length, struct uetd_error *error)
{
    enum uetd_answer answer = UETD_ANSWER_OK;
    for (size_t done = 0; done < length && answer == UETD_ANSWER_OK;
         done += UETD_AGENT_DATA_LIMIT) {
        struct uetd_call call = {.verb = UETD_VERB_WRITE, .id = id, .offset = offset + done};
        call.data = bytes + done;
        call.data_length = UETD_MIN(length - done, (size_t)UETD_AGENT_DATA_LIMIT);
        answer = uetd_agent_call(agent, &call, error);
    }
    return answer;
}

enum uetd_answer uetd_agent_poll(struct uetd_agent *agent, struct uetd_completion *completion,
                                 struct uetd_error *error)
{
    struct uetd_call call = {.verb = UETD_VERB_POLL};
    enum uetd_answer answer = uetd_agent_call(agent, &call, error);
    *completion = answer == UETD_ANSWER_OK ? call.completion : (struct uetd_completion){0};
    return answer;
}

struct uetd_overrun uetd_agent_guards(struct uetd_agent *agent)
{
    struct uetd_call call = {.verb = UETD_VERB_GUARDS};
    struct uetd_error ignored;
    return uetd_agent_call(agent, &call, &ignored) == UETD_ANSWER_OK ? call.overrun
                                                                     : (struct uetd_overrun){0};
}

enum uetd_answer uetd_agent_reset(struct uetd_agent *agent, struct uetd_error *error)
{
    return uetd_agent_call(agent, &(struct uetd_call){.verb = UETD_VERB_RESET}, error);
}
