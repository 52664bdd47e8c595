#include "dut/standin.h"

#include "dut/declare.h"
#include "refmodel/scripted.h"
#include "script/pattern.h"

#include <stdlib.h>
#include <string.h>

struct uetd_standin {
    struct uetd_model *model;
    struct uetd_device device;
    struct uetd_tamper tamper;
    struct uetd_cipher *cipher; /* lines on arriving packets see the plaintext */
    struct uetd_scope scope;
    struct uetd_error error; /* of a line that cannot be evaluated; its packet is then lost */
};

static bool look_up(const struct uetd_scope *scope, const struct uetd_node *node, int64_t *value)
{
    const struct uetd_standin *standin = scope->context;
    if (uetd_text_same(node->name, "mtu"))
        *value = standin->device.payload_mtu;
    else if (uetd_text_same(node->name, "rto"))
        *value = (int64_t)standin->device.rto;
    else
        return UETD_FAIL_AT(node, scope->error,
                            "a fault or variant knows only fields, mtu and rto");
    return true;
}

static bool match(void *context, const void *source, const struct uetd_packet *packet,
                  bool *matches)
{
    return uetd_pattern_match(&((struct uetd_standin *)context)->scope, source, packet, matches);
}

static bool rewrite(void *context, const void *source, struct uetd_draft *draft)
{
    return uetd_pattern_rewrite(&((struct uetd_standin *)context)->scope, source, draft);
}

static bool refuse(void *context, const struct uetd_packet *packet, struct uetd_packet *answer)
{
    uetd_model_build_nack(((struct uetd_standin *)context)->model, packet, UETD_NACK_NO_RESOURCE,
                          answer);
    return true;
}

static size_t frame_out(void *context, const struct uetd_packet *packet, uint8_t *frame,
                        size_t size)
{
    return uetd_model_frame(((struct uetd_standin *)context)->model, packet, frame, size);
}

static size_t frame_in(void *context, const struct uetd_packet *packet, uint8_t *frame, size_t size)
{
    return uetd_cipher_encode(((struct uetd_standin *)context)->cipher, packet, UETD_SLIP_NONE,
                              frame, size);
}

static const struct uetd_tamper_hooks hooks = {match, rewrite, refuse, {frame_out, frame_in}};

static bool set_up(struct uetd_standin *standin, struct uetd_model_config config,
                   const struct uetd_quirk *quirk, struct uetd_error *error)
{
    const struct uetd_statement *lines = quirk ? quirk->definition->body : NULL;
    if (quirk)
        config.options = quirk->options;
    if (!uetd_declare_device(&config.device, lines, "actually", error))
        return false;
    standin->device = config.device;
    standin->tamper =
        (struct uetd_tamper){.hooks = &hooks, .context = standin, .device = &standin->device};
    standin->scope = (struct uetd_scope){look_up, standin, NULL, error};
    for (; (lines = uetd_statement_find(lines, "tamper")); lines = lines->next)
        if (!uetd_pattern_tamper(&standin->scope, lines, &standin->tamper))
            return false;
    standin->scope.error = &standin->error;
    standin->model = uetd_model_new(&config);
    return (standin->model && uetd_device_cipher(&config.device, &standin->cipher)) ||
           UETD_FAIL_MEMORY(error);
}

struct uetd_standin *uetd_standin_new(const struct uetd_model_config *config,
                                      const struct uetd_quirk *quirk, struct uetd_error *error)
{
    struct uetd_standin *standin = calloc(1, sizeof *standin);
    if (standin ? set_up(standin, *config, quirk, error) : UETD_FAIL_MEMORY(error))
        return standin;
    uetd_standin_free(standin);
    return NULL;
}

void uetd_standin_free(struct uetd_standin *standin)
{
    if (!standin)
        return;
    if (standin->model)
        uetd_model_free(standin->model);
    uetd_tamper_free(&standin->tamper);
    uetd_cipher_free(standin->cipher);
    free(standin);
}

struct uetd_model *uetd_standin_model(struct uetd_standin *standin)
{
    return standin->model;
}

static void deliver_due(struct uetd_standin *standin, uetd_time now)
{
    struct uetd_delayed frame;
    while (uetd_tamper_next(&standin->tamper, UETD_IN, now, &frame)) {
        uetd_model_receive(standin->model, now, frame.bytes, frame.length);
        free(frame.copy);
    }
}

void uetd_standin_receive(struct uetd_standin *standin, uetd_time now, const uint8_t *frame,
                          size_t length)
{
    if (!uetd_tamper_watches(&standin->tamper, UETD_IN)) {
        uetd_model_receive(standin->model, now, frame, length);
        return;
    }
    struct uetd_wire wire = uetd_device_wire(&standin->device);
    struct uetd_packet packet;
    uetd_decode(&wire, (struct uetd_bytes){frame, length, length}, &packet);
    uint8_t plaintext[UETD_MAX_FRAME];
    if (length <= sizeof plaintext)
        uetd_cipher_open(standin->cipher, UETD_SLIP_NONE, &packet, plaintext);
    if (uetd_tamper_pass(&standin->tamper, UETD_IN, now, &packet, frame, length))
        deliver_due(standin, now);
}

static size_t next_unpadded(struct uetd_standin *standin, uetd_time now,
                            uint8_t frame[UETD_MAX_FRAME])
{
    struct uetd_packet packet;
    struct uetd_delayed due;
    deliver_due(standin, now);
    while (!uetd_tamper_next(&standin->tamper, UETD_OUT, now, &due)) {
        if (!uetd_model_next(standin->model, now, &packet))
            return 0;
        size_t length = 0;
        if (uetd_tamper_watches(&standin->tamper, UETD_OUT)) {
            if (!uetd_tamper_pass(&standin->tamper, UETD_OUT, now, &packet, NULL, 0))
                continue;
        } else {
            length = uetd_model_frame(standin->model, &packet, frame, UETD_MAX_FRAME);
        }
        if (length)
            return length;
    }
    memcpy(frame, due.bytes, due.length);
    free(due.copy);
    return due.length;
}

size_t uetd_standin_next(struct uetd_standin *standin, uetd_time now, uint8_t frame[UETD_MAX_FRAME])
{
    size_t length = next_unpadded(standin, now, frame);
    if (!length || length >= UETD_MIN_FRAME)
        return length;
    memset(frame + length, 0, UETD_MIN_FRAME - length);
    return UETD_MIN_FRAME;
}

uetd_time uetd_standin_deadline(const struct uetd_standin *standin)
{
    uetd_time model = uetd_model_deadline(standin->model);
    uetd_time delayed = uetd_tamper_deadline(&standin->tamper);
    return UETD_MIN(model, delayed);
}
