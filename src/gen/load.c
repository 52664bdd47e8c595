#include "gen/load.h"

#include "base/error.h"

enum {
    REGION_ID = 1,
    ELEMENT_SIZE = 8, /* atomics add 64-bit integers */
    TAG = 0x7a6,
    LEAST_UNDER_WAY = 2,
};

static bool check_mode(const struct uetd_gen_config *config, struct uetd_error *error)
{
    if (config->mode == UETD_MODE_RUDI && config->operation > UETD_GEN_READ &&
        config->operation != UETD_GEN_MIXED)
        return UETD_FAIL(error, "RUDI carries only writes and reads");
    if (config->mode == UETD_MODE_UUD && config->operation != UETD_GEN_SEND)
        return UETD_FAIL(error, "UUD carries only sends");
    if (config->mode == UETD_MODE_UUD && config->size > config->device.payload_mtu)
        return UETD_FAIL(error, "a UUD send holds at most the payload MTU, %u bytes",
                         config->device.payload_mtu);
    return true;
}

bool uetd_gen_load_begin(struct uetd_gen_load *load, struct uetd_error *error)
{
    const struct uetd_gen_config *config = load->config;
    /* Each PDC has work, and there are enough packets in flight to overtake each other. */
    uint64_t packets_each = config->size / config->device.payload_mtu + 1;
    uint64_t wanted = UETD_MAX(load->pdcs, 4 * config->reorder / packets_each + LEAST_UNDER_WAY);
    uint64_t memory = (uint64_t)UETD_GEN_SIZE_LIMIT * load->pdcs / config->pdcs;
    load->wanted = UETD_MIN(wanted, memory / (config->size + 1) + 1);
    load->next_receive = REGION_ID + 1;
    load->region = (struct uetd_region){.id = REGION_ID,
                                        .address = config->device.address,
                                        .length = UETD_MAX(config->size, ELEMENT_SIZE),
                                        .pattern = (uint32_t)uetd_random_next(&load->random),
                                        .idempotent = config->mode == UETD_MODE_RUDI};
    return check_mode(config, error) &&
           uetd_model_register(load->target, &load->region, error) == UETD_ANSWER_OK;
}

/* A receive waits for every send that is under way, so that none is unexpected. */
static bool post_receives(struct uetd_gen_load *load, uetd_time now, bool tagged,
                          struct uetd_error *error)
{
    uint32_t *posted = tagged ? &load->tagged_receives : &load->receives;
    for (; *posted <= load->under_way; ++*posted) {
        struct uetd_receive receive = {.id = load->next_receive + tagged,
                                       .address = load->config->device.address,
                                       .length = load->config->size,
                                       .tagged = tagged,
                                       .tag = tagged ? TAG : 0};
        load->next_receive += 2; /* a tagged one has an odd id */
        if (uetd_model_post(load->target, now, &receive, error) != UETD_ANSWER_OK)
            return false;
    }
    return true;
}

static void aim(const struct uetd_gen_load *load, enum uetd_gen_operation kind,
                struct uetd_operation *operation)
{
    static const uint8_t opcodes[UETD_GEN_MIXED] = {UETD_OP_WRITE,  UETD_OP_READ,
                                                    UETD_OP_SEND,   UETD_OP_TAGGED_SEND,
                                                    UETD_OP_ATOMIC, UETD_OP_FETCHING_ATOMIC};
    operation->opcode = operation->mode == UETD_MODE_UUD ? UETD_OP_DATAGRAM_SEND : opcodes[kind];
    if (kind == UETD_GEN_SEND || kind == UETD_GEN_TAGGED) {
        operation->match_bits = kind == UETD_GEN_TAGGED ? TAG : 0;
        return;
    }
    operation->address = load->region.address;
    operation->match_bits = load->region.key;
    operation->buffer_offset = load->region.base;
    if (kind == UETD_GEN_ATOMIC || kind == UETD_GEN_FETCH) {
        operation->atomic_opcode = UETD_AMO_SUM;
        operation->atomic_datatype = UETD_TYPE_UINT64;
        uint32_t elements = kind == UETD_GEN_FETCH ? 1 : operation->length / ELEMENT_SIZE;
        operation->length = UETD_MAX(elements, 1) * ELEMENT_SIZE;
    }
}

static bool start_message(struct uetd_gen_load *load, uetd_time now, struct uetd_error *error)
{
    const struct uetd_gen_config *config = load->config;
    struct uetd_operation operation = {.id = (uetd_id)(load->started % UINT32_MAX + 1),
                                       .peer = load->peer,
                                       .address = config->device.address,
                                       .mode = config->mode,
                                       .channel = (uint32_t)(load->started % load->pdcs),
                                       .length = config->size,
                                       .pattern = (uint32_t)uetd_random_next(&load->random)};
    /* One process keeps its ordered messages on one PDC (PDS-197). */
    if (config->mode == UETD_MODE_ROD)
        operation.process = operation.channel;
    enum uetd_gen_operation kind = config->operation;
    if (kind == UETD_GEN_MIXED) {
        kind = (enum uetd_gen_operation)uetd_random_below(
            &load->random, config->mode == UETD_MODE_RUDI ? UETD_GEN_READ + 1 : UETD_GEN_MIXED);
        operation.length = (uint32_t)uetd_random_below(&load->random, config->size + 1);
    }
    aim(load, kind, &operation);
    if ((kind == UETD_GEN_SEND || kind == UETD_GEN_TAGGED) &&
        !post_receives(load, now, kind == UETD_GEN_TAGGED, error))
        return false;
    load->started++;
    load->under_way++;
    return uetd_model_start(load->initiator, now, &operation, error) == UETD_ANSWER_OK;
}

bool uetd_gen_load_run(struct uetd_gen_load *load, uetd_time now, struct uetd_error *error)
{
    struct uetd_completion completion;
    while (uetd_model_poll(load->target, now, &completion)) {
        if (completion.kind != UETD_COMPLETION_RECEIVE)
            continue;
        uint32_t *posted = completion.id % 2 ? &load->tagged_receives : &load->receives;
        *posted -= *posted != 0;
        uetd_model_release(load->target, completion.id);
    }
    while (uetd_model_poll(load->initiator, now, &completion)) {
        load->under_way -= load->under_way != 0;
        uetd_model_release(load->initiator, completion.id);
    }
    while (load->under_way < load->wanted)
        if (!start_message(load, now, error))
            return false;
    return true;
}
