#include "standin/model_device.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    RECEIVES_POSTED = 8,
    USUAL_RECEIVE_SIZE = 256 << 10,
    KEY_MESSAGE_SIZE = 16,
};

static uetd_id new_id(struct uetd_model_device *host)
{
    return UETD_MODEL_DEVICE_IDS | (++host->ids_used & ~UETD_MODEL_DEVICE_IDS);
}

static bool post_receive(struct uetd_model_device *host, struct uetd_error *error)
{
    uint32_t size = host->profile->habits.message_size;
    struct uetd_receive receive = {.id = new_id(host),
                                   .address = host->profile->device.address,
                                   .length = size ? size : USUAL_RECEIVE_SIZE};
    if (host->profile->habits.key_in_band && receive.length < KEY_MESSAGE_SIZE)
        receive.length = KEY_MESSAGE_SIZE;
    return uetd_model_post(host->model, host->now, &receive, error) == UETD_ANSWER_OK;
}

static bool has_application(const struct uetd_profile *profile)
{
    return profile->habits.receives || profile->habits.key_in_band;
}

static bool start_application(struct uetd_model_device *host, struct uetd_error *error)
{
    const struct uetd_profile *profile = host->profile;
    host->for_agent.count = host->for_agent.taken = 0;
    if (profile->has_region) {
        host->region.id = new_id(host);
        if (uetd_model_register(host->model, &host->region, error) != UETD_ANSWER_OK)
            return UETD_FAIL_PREFIX(error, "[region]: ");
    }
    for (unsigned i = 0; has_application(profile) && i < RECEIVES_POSTED; i++)
        if (!post_receive(host, error))
            return false;
    return true;
}

static bool send_back(struct uetd_model_device *host, const uint8_t *bytes, uint64_t length,
                      struct uetd_error *error)
{
    struct uetd_operation operation = {.id = new_id(host),
                                       .peer = host->peer,
                                       .address = host->profile->tester_address,
                                       .opcode = UETD_OP_SEND,
                                       .mode = host->profile->habits.echo_mode,
                                       .length = (uint32_t)length,
                                       .data = bytes};
    return uetd_model_start(host->model, host->now, &operation, error) == UETD_ANSWER_OK;
}

static bool check_content(const struct uetd_profile *profile, const uint8_t *bytes, uint64_t length,
                          struct uetd_error *error)
{
    if (profile->habits.message_size && length != profile->habits.message_size)
        return UETD_FAIL(error, "wrong content: a message has %" PRIu64 " bytes, not %" PRIu32,
                         length, profile->habits.message_size);
    for (uint64_t i = 0; i < length; i++)
        if (bytes[i] != uetd_pattern_byte(profile->habits.pattern, i))
            return UETD_FAIL(error, "wrong content at byte %" PRIu64 " of a message", i);
    return true;
}

/* False ends the application. */
static bool on_message(struct uetd_model_device *host, const struct uetd_completion *completion,
                       struct uetd_error *error)
{
    const struct uetd_profile *profile = host->profile;
    uint64_t size = 0;
    const uint8_t *bytes = uetd_model_memory(host->model, host->now, completion->id, &size);
    uint64_t length = UETD_MIN(completion->length, size);
    if (profile->habits.key_in_band && length == KEY_MESSAGE_SIZE) {
        /* In host byte order, as the reference provider's test program sends them. */
        const uint64_t words[] = {host->region.base, host->region.key};
        return send_back(host, (const uint8_t *)words, sizeof words, error);
    }
    if (profile->habits.exits_on_wrong_content && !check_content(profile, bytes, length, error))
        return false;
    return !profile->habits.echoes || send_back(host, bytes, length, error);
}

static bool on_completion(struct uetd_model_device *host, const struct uetd_completion *completion,
                          struct uetd_error *error)
{
    if (completion->id < UETD_MODEL_DEVICE_IDS)
        return UETD_ADD(&host->for_agent, *completion) || UETD_FAIL_MEMORY(error);
    if (completion->failed && host->profile->habits.exits_on_wrong_content)
        return UETD_FAIL(error, "a completion failed, with return code %#x",
                         completion->return_code);
    if (completion->kind == UETD_COMPLETION_REMOTE_WRITE)
        return true;
    bool received = completion->kind == UETD_COMPLETION_RECEIVE;
    if (received && !completion->failed && !on_message(host, completion, error))
        return false;
    uetd_model_release(host->model, completion->id);
    return !received || post_receive(host, error);
}

static void take_completions(struct uetd_model_device *host)
{
    struct uetd_completion completion;
    while (!host->exited && uetd_model_poll(host->model, host->now, &completion))
        host->exited = !on_completion(host, &completion, &host->exit_reason);
}

struct uetd_model_device *uetd_model_device_new(const struct uetd_profile *profile,
                                                const struct uetd_deviation *deviation,
                                                uint64_t seed, struct uetd_error *error)
{
    struct uetd_model_config config = {
        .device = uetd_profile_runnable(profile), .self = profile->dut, .seed = seed};
    if (!uetd_profile_can_seal(profile, error))
        return NULL;
    struct uetd_model_device *host = calloc(1, sizeof *host);
    if (!host || !(host->answer = malloc(UETD_LINE_LIMIT))) {
        uetd_error_set(error, "out of memory");
    } else if ((host->model_port = uetd_model_port_new(&config, deviation, error))) {
        host->profile = profile;
        host->model = host->model_port->model;
        host->peer = profile->tester;
        host->region = profile->region;
        if (start_application(host, error))
            return host;
    }
    uetd_model_device_free(host);
    return NULL;
}

void uetd_model_device_free(struct uetd_model_device *host)
{
    if (!host)
        return;
    uetd_model_port_free(host->model_port);
    free(host->for_agent.items);
    free(host->answer);
    free(host);
}

/* The application knows its peer by IP address alone. */
static void learn_mac(struct uetd_model_device *host, const uint8_t *frame, size_t length)
{
    struct uetd_packet packet;
    uetd_decode(&(struct uetd_wire){0}, (struct uetd_bytes){frame, length, length}, &packet);
    if (uetd_wide_equal(packet.ip.src, host->peer.ip))
        host->peer.mac = packet.eth.src;
}

void uetd_model_device_receive(struct uetd_model_device *host, uetd_time now, const uint8_t *frame,
                               size_t length)
{
    host->now = now;
    if (host->exited)
        return;
    if (has_application(host->profile))
        learn_mac(host, frame, length);
    uetd_model_port_receive(host->model_port, now, frame, length);
}

size_t uetd_model_device_next(struct uetd_model_device *host, uetd_time now,
                              uint8_t frame[UETD_MAX_FRAME])
{
    host->now = now;
    size_t length = host->exited ? 0 : uetd_model_port_next(host->model_port, now, frame);
    if (length || !(has_application(host->profile) || host->profile->has_region))
        return length;
    /* As on a real host, the ACK leaves before the application has seen the message. */
    take_completions(host);
    return host->exited ? 0 : uetd_model_port_next(host->model_port, now, frame);
}

uetd_time uetd_model_device_deadline(const struct uetd_model_device *host)
{
    return host->exited ? UETD_NEVER : uetd_model_port_deadline(host->model_port);
}

static enum uetd_answer handle(void *context, struct uetd_call *call, struct uetd_error *error)
{
    struct uetd_model_device *host = context;
    switch (call->verb) {
    case UETD_VERB_POLL:
        take_completions(host);
        uetd_completions_take(&host->for_agent, &call->completion);
        return UETD_ANSWER_OK;
    case UETD_VERB_RESET:
        uetd_model_reset(host->model);
        return start_application(host, error) ? UETD_ANSWER_OK : UETD_ANSWER_ERROR;
    default:
        return uetd_model_port_call(host->model_port, host->now, call, error);
    }
}

char *uetd_model_device_answer(struct uetd_model_device *host, uetd_time now, char *request)
{
    host->now = now;
    uetd_call_answer(request, handle, host, host->answer);
    return host->answer;
}

const char *uetd_model_device_exit_reason(const struct uetd_model_device *host)
{
    return host->exited ? host->exit_reason.text : NULL;
}
