#include "standin/model_port.h"

#include "profile/declare.h"
#include "refmodel/scripted.h"

#include <stdlib.h>
#include <string.h>

static bool look_up(const struct uetd_scope *scope, const struct uetd_node *node, int64_t *value)
{
    const struct uetd_model_port *model_port = scope->context;
    if (uetd_text_same(node->name, "mtu"))
        *value = model_port->device.payload_mtu;
    else if (uetd_text_same(node->name, "rto"))
        *value = (int64_t)model_port->device.rto;
    else
        return UETD_FAIL_AT(node, scope->error,
                            "a fault or variant knows only fields, mtu and rto");
    return true;
}

static bool match(void *context, const void *source, const struct uetd_packet *packet,
                  bool *matches)
{
    return uetd_pattern_match(&((struct uetd_model_port *)context)->scope, source, packet, matches);
}

static bool rewrite(void *context, const void *source, struct uetd_draft *draft)
{
    return uetd_pattern_rewrite(&((struct uetd_model_port *)context)->scope, source, draft);
}

static bool refuse(void *context, const struct uetd_packet *packet, struct uetd_packet *answer)
{
    uetd_model_build_nack(((struct uetd_model_port *)context)->model, packet, UETD_NACK_NO_RESOURCE,
                          answer);
    return true;
}

static size_t frame_out(void *context, const struct uetd_packet *packet, uint8_t *frame,
                        size_t size)
{
    return uetd_model_frame(((struct uetd_model_port *)context)->model, packet, frame, size);
}

static size_t frame_in(void *context, const struct uetd_packet *packet, uint8_t *frame, size_t size)
{
    return uetd_cipher_encode(((struct uetd_model_port *)context)->cipher, packet,
                              UETD_SEAL_ERROR_NONE, frame, size);
}

static const struct uetd_tamper_hooks hooks = {match, rewrite, refuse, {frame_out, frame_in}};

static bool set_up(struct uetd_model_port *model_port, struct uetd_model_config config,
                   const struct uetd_deviation *deviation, struct uetd_error *error)
{
    const struct uetd_statement *lines = deviation ? deviation->definition->body : NULL;
    if (deviation)
        config.options = deviation->options;
    if (!uetd_declare_device(&config.device, lines, "actually", error))
        return false;
    model_port->device = config.device;
    model_port->stall =
        (struct uetd_stall){.for_new_pdc = config.options.choices.pdc_stall_us * UETD_US,
                            .pause = config.options.choices.pause_us * UETD_US,
                            .random = {config.seed}};
    model_port->tamper =
        (struct uetd_tamper){.hooks = &hooks, .context = model_port, .device = &model_port->device};
    model_port->scope = (struct uetd_scope){look_up, model_port, NULL, error};
    for (; (lines = uetd_statement_find(lines, "tamper")); lines = lines->next)
        if (!uetd_pattern_tamper(&model_port->scope, lines, &model_port->tamper))
            return false;
    model_port->scope.error = &model_port->error;
    model_port->model = uetd_model_new(&config);
    return (model_port->model && uetd_device_cipher(&config.device, &model_port->cipher)) ||
           UETD_FAIL_MEMORY(error);
}

struct uetd_model_port *uetd_model_port_new(const struct uetd_model_config *config,
                                            const struct uetd_deviation *deviation,
                                            struct uetd_error *error)
{
    struct uetd_model_port *model_port = calloc(1, sizeof *model_port);
    if (model_port ? set_up(model_port, *config, deviation, error) : UETD_FAIL_MEMORY(error))
        return model_port;
    uetd_model_port_free(model_port);
    return NULL;
}

void uetd_model_port_free(struct uetd_model_port *model_port)
{
    if (!model_port)
        return;
    uetd_model_free(model_port->model);
    uetd_tamper_free(&model_port->tamper);
    uetd_cipher_free(model_port->cipher);
    free(model_port);
}

enum uetd_answer uetd_model_port_call(struct uetd_model_port *model_port, uetd_time now,
                                      struct uetd_call *call, struct uetd_error *error)
{
    struct uetd_model *model = model_port->model;
    uint64_t length = 0;
    uint8_t *buffer;
    switch (call->verb) {
    case UETD_VERB_REGISTER:
        return uetd_model_register(model, &call->region, error);
    case UETD_VERB_POST:
        return uetd_model_post(model, now, &call->receive, error);
    case UETD_VERB_START:
        return uetd_model_start(model, now, &call->operation, error);
    case UETD_VERB_CONTROL:
        return uetd_model_control(model, now, call->control, &call->address, error);
    case UETD_VERB_GUARDS:
        call->overrun = uetd_model_overrun(model);
        return UETD_ANSWER_OK;
    default:
        buffer = uetd_model_memory(model, now, call->id, &length);
        return uetd_call_access(call, buffer, length, error);
    }
}

static bool is_stalled(const struct uetd_model_port *model_port, uetd_time now)
{
    return now < model_port->stall.until;
}

static void deliver(struct uetd_model_port *model_port, uetd_time now, const uint8_t *frame,
                    size_t length)
{
    size_t open = uetd_model_open_pdcs(model_port->model);
    uetd_model_receive(model_port->model, now, frame, length);
    if (uetd_model_open_pdcs(model_port->model) > open)
        uetd_stall_on_new_pdc(&model_port->stall, now);
    uetd_stall_on_frame(&model_port->stall, now);
}

static void deliver_due(struct uetd_model_port *model_port, uetd_time now)
{
    struct uetd_arrival frame;
    if (model_port->stall.sends_first)
        return;
    while (!is_stalled(model_port, now) &&
           uetd_tamper_next(&model_port->tamper, UETD_IN, now, &frame))
        deliver(model_port, now, frame.bytes, frame.length);
}

void uetd_model_port_receive(struct uetd_model_port *model_port, uetd_time now,
                             const uint8_t *frame, size_t length)
{
    bool must_queue =
        is_stalled(model_port, now) || uetd_frame_queue_count(&model_port->tamper.queues[UETD_IN]);
    if (!must_queue && !uetd_tamper_watches(&model_port->tamper, UETD_IN)) {
        deliver(model_port, now, frame, length);
        return;
    }
    struct uetd_wire wire = uetd_device_wire(&model_port->device);
    struct uetd_packet packet;
    uetd_decode(&wire, (struct uetd_bytes){frame, length, length}, &packet);
    uint8_t plaintext[UETD_MAX_FRAME];
    if (length <= sizeof plaintext)
        uetd_cipher_open(model_port->cipher, UETD_SEAL_ERROR_NONE, &packet, plaintext);
    if (uetd_tamper_pass(&model_port->tamper, UETD_IN, now, &packet, frame, length))
        deliver_due(model_port, now);
}

static size_t next_unpadded(struct uetd_model_port *model_port, uetd_time now,
                            uint8_t frame[UETD_MAX_FRAME])
{
    struct uetd_packet packet;
    struct uetd_arrival due;
    deliver_due(model_port, now);
    if (is_stalled(model_port, now))
        return 0;
    while (!uetd_tamper_next(&model_port->tamper, UETD_OUT, now, &due)) {
        if (!uetd_model_next(model_port->model, now, &packet))
            return 0;
        size_t length = 0;
        if (uetd_tamper_watches(&model_port->tamper, UETD_OUT)) {
            if (!uetd_tamper_pass(&model_port->tamper, UETD_OUT, now, &packet, NULL, 0))
                continue;
        } else {
            length = uetd_model_frame(model_port->model, &packet, frame, UETD_MAX_FRAME);
        }
        if (length)
            return length;
    }
    memcpy(frame, due.bytes, due.length);
    return due.length;
}

static bool opens_pdc(const struct uetd_model_port *model_port, const uint8_t *frame, size_t length)
{
    struct uetd_wire wire = uetd_device_wire(&model_port->device);
    struct uetd_packet packet;
    uetd_decode(&wire, (struct uetd_bytes){frame, length, length}, &packet);
    return uetd_packet_is_request(&packet) && packet.pds.flags.syn && !packet.pds.psn_offset &&
           !packet.pds.flags.retx;
}

size_t uetd_model_port_next(struct uetd_model_port *model_port, uetd_time now,
                            uint8_t frame[UETD_MAX_FRAME])
{
    size_t length = next_unpadded(model_port, now, frame);
    if (!length && model_port->stall.sends_first && !is_stalled(model_port, now)) {
        model_port->stall.sends_first = false;
        length = next_unpadded(model_port, now, frame);
    }
    if (length && model_port->stall.for_new_pdc && opens_pdc(model_port, frame, length))
        uetd_stall_on_new_pdc(&model_port->stall, now);
    if (length)
        uetd_stall_on_frame(&model_port->stall, now);
    if (!length || length >= UETD_MIN_FRAME)
        return length;
    memset(frame + length, 0, UETD_MIN_FRAME - length);
    return UETD_MIN_FRAME;
}

const char *uetd_model_port_mistake(const struct uetd_model_port *model_port)
{
    return *model_port->error.text ? model_port->error.text : NULL;
}

uetd_time uetd_model_port_deadline(const struct uetd_model_port *model_port)
{
    uetd_time model = uetd_model_deadline(model_port->model);
    uetd_time delayed = uetd_tamper_deadline(&model_port->tamper);
    return UETD_MAX(UETD_MIN(model, delayed), model_port->stall.until);
}
