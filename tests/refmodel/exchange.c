/* Every operation in every mode, between two models, over a network that misbehaves. */
#include "pair.h"

enum {
    MTU = 256,
    JOBS = 24,
    SEEDS = 150,
    REGION_PATTERN = 77,
};

struct job {
    struct uetd_operation operation;
    uetd_id target; /* its region or receive; 0 until that is posted */
};

static uint64_t below(struct pair *pair, uint64_t limit)
{
    return uetd_random_below(&pair->random, limit);
}

static bool is_send(unsigned opcode)
{
    return opcode >= UETD_OP_SEND && opcode <= UETD_OP_DEFERRABLE_TSEND;
}

static bool is_atomic(unsigned opcode)
{
    return opcode == UETD_OP_ATOMIC || opcode == UETD_OP_FETCHING_ATOMIC ||
           opcode >= UETD_OP_TSEND_ATOMIC;
}

static bool is_tagged(unsigned opcode)
{
    return opcode >= UETD_OP_TAGGED_SEND;
}

static void choose_variants(struct pair *pair, struct uetd_options *options)
{
    uint32_t *const flags[] = {&options->choices.acks_every_packet,
                               &options->choices.fewest_acks,
                               &options->choices.acks_any_duplicate,
                               &options->choices.acks_before_processing,
                               &options->choices.sack_from_ack_psn,
                               &options->choices.sack_unaligned,
                               &options->choices.sack_below_cack,
                               &options->choices.nacks_beyond_window,
                               &options->choices.sends_clear_requests,
                               &options->choices.reads_again,
                               &options->choices.replays_read_data,
                               &options->choices.negotiates,
                               &options->choices.sends_noops,
                               &options->choices.sends_probes,
                               &options->choices.clears_always,
                               &options->choices.asks_before_resending,
                               &options->choices.never_asks_for_lost_ack,
                               &options->choices.needs_later_cack,
                               &options->choices.resends_while_busy,
                               &options->choices.explicit_responses,
                               &options->choices.guarantees_success,
                               &options->choices.no_response_until_complete,
                               &options->choices.bare_default_response,
                               &options->choices.only_first_error_guaranteed,
                               &options->choices.region_base_page,
                               &options->choices.first_response_id,
                               &options->choices.keeps_deferrable_whole,
                               &options->choices.keeps_no_eager_data,
                               &options->choices.reads_eager_data_again,
                               &options->choices.message_id_zero,
                               &options->choices.lowest_message_id,
                               &options->choices.empty_eom,
                               &options->choices.hd_on_every_packet,
                               &options->choices.read_payload_length_zero,
                               &options->choices.aborts_after_error,
                               &options->choices.sends_all_when_deferred,
                               &options->choices.commit_delay_us,
                               &options->choices.service_delay_us,
                               &options->choices.drops_unexpected,
                               &options->choices.reorder_distance,
                               &options->choices.shortage_every};
    for (size_t i = 0; i < UETD_COUNT(flags); i++)
        *flags[i] = below(pair, 4) ? 0 : 7;
    options->choices.ack_type = UETD_PDS_ACK + (uint32_t)below(pair, 3);
}

static void configure(struct pair *pair, uint64_t seed)
{
    pair_configure(pair, seed);
    uint32_t ack_data_size = (uint32_t[]){0, 16, MTU}[below(pair, 3)];
    for (unsigned side = A; side <= B; side++) {
        struct uetd_model_config *config = &pair->configs[side];
        config->device.payload_mtu = MTU;
        config->device.default_mpr = config->device.mpr = 1;
        config->device.max_ack_data_size = ack_data_size;
        config->device.max_rto_retx = 15;
        config->device.max_nack_retx = 31;
        config->device.rto = UETD_MS;
        config->device.nack_retx_time = config->device.clear_time = 20 * UETD_US;
        config->device.ack_per_packet = !below(pair, 4);
        config->device.rtr_initiator_token_high = seed / 2 % 2;
        config->options.choices.start_psn = UINT32_MAX - (uint32_t)below(pair, 100);
        config->options.choices.most_retries = 1000;
        if (seed % 2)
            choose_variants(pair, &config->options);
    }
    pair->loss = (double)below(pair, 10) / 100;
    pair->duplication = pair->trimming = 0.03;
    pair->jitter = below(pair, 2) * 30 * UETD_US;
}

static void choose_operation(struct pair *pair, struct uetd_operation *operation)
{
    static const uint8_t opcodes[] = {UETD_OP_NO_OP,
                                      UETD_OP_WRITE,
                                      UETD_OP_WRITE,
                                      UETD_OP_READ,
                                      UETD_OP_READ,
                                      UETD_OP_ATOMIC,
                                      UETD_OP_FETCHING_ATOMIC,
                                      UETD_OP_SEND,
                                      UETD_OP_RENDEZVOUS_SEND,
                                      UETD_OP_DEFERRABLE_SEND,
                                      UETD_OP_TAGGED_SEND,
                                      UETD_OP_RENDEZVOUS_TSEND,
                                      UETD_OP_DEFERRABLE_TSEND,
                                      UETD_OP_TSEND_ATOMIC,
                                      UETD_OP_TSEND_FETCH_ATOMIC};
    static const uint32_t lengths[] = {0,   1,       16,      17,          MTU - 1,
                                       MTU, MTU + 1, 3 * MTU, 9 * MTU + 5, 150 * MTU};
    uint8_t opcode = opcodes[below(pair, UETD_COUNT(opcodes))];
    uint32_t length = opcode == UETD_OP_NO_OP ? 0 : lengths[below(pair, UETD_COUNT(lengths))];
    if (opcode == UETD_OP_FETCHING_ATOMIC || opcode == UETD_OP_TSEND_FETCH_ATOMIC)
        length = 1;
    *operation = pair_operation(pair, opcode, length);
    bool idempotent = opcode == UETD_OP_WRITE || opcode == UETD_OP_READ;
    operation->mode = (enum uetd_mode)below(pair, idempotent ? 3 : 2);
    operation->channel = (uint32_t)below(pair, 2);
    if (length <= MTU && opcode <= UETD_OP_SEND)
        operation->form = (enum uetd_form)below(pair, opcode == UETD_OP_SEND ? 2 : 3);
    operation->dc = below(pair, 2);
    operation->eager_length = (uint32_t)below(pair, 3) * MTU;
    operation->match_bits = operation->id;
    /* Adding twice, or not at all, shows in memory. */
    operation->atomic_opcode = UETD_AMO_SUM;
    operation->atomic_datatype = UETD_TYPE_UINT8;
    /* Each has an index of its own, so that an untagged send can land in only one buffer. */
    operation->address.resource_index = (uint16_t)(1000 + operation->id);
}

static void post(struct pair *pair, struct job *job)
{
    const struct uetd_operation *operation = &job->operation;
    struct uetd_receive receive = {.id = ++pair->last_id,
                                   .address = operation->address,
                                   .length = operation->length,
                                   .pattern = REGION_PATTERN,
                                   .tagged = is_tagged(operation->opcode),
                                   .tag = operation->match_bits};
    struct uetd_error error;
    assert_int_equal(uetd_model_post(pair->models[B], pair->now, &receive, &error), UETD_ANSWER_OK);
    job->target = receive.id;
}

static void begin_job(struct pair *pair, struct job *job)
{
    struct uetd_operation *operation = &job->operation;
    struct uetd_error error;
    choose_operation(pair, operation);
    job->target = 0;
    if (operation->opcode < UETD_OP_SEND) {
        struct uetd_region region = pair_region(pair, operation->length, REGION_PATTERN);
        operation->address = region.address;
        operation->match_bits = region.key;
        operation->buffer_offset = region.base;
        job->target = region.id;
    } else if (is_send(operation->opcode) && below(pair, 2)) {
        assert_int_equal(uetd_model_control(pair->models[B], pair->now, UETD_CONTROL_ENABLE,
                                            &operation->address, &error),
                         UETD_ANSWER_OK);
    } else {
        post(pair, job);
    }
    pair_begin(pair, operation);
}

static void check_job(struct pair *pair, const struct job *job)
{
    const struct uetd_operation *operation = &job->operation;
    const uint8_t *local = pair_memory(pair, A, operation->id);
    const uint8_t *remote = pair_memory(pair, B, job->target);
    pair_assert_succeeded(pair, A, operation->id);
    assert_int_equal(pair_completion(pair, A, operation->id)->length, operation->length);
    if (operation->opcode >= UETD_OP_SEND) {
        pair_assert_succeeded(pair, B, job->target);
        assert_int_equal(pair_completion(pair, B, job->target)->length, operation->length);
    }
    if (operation->opcode == UETD_OP_READ || operation->opcode == UETD_OP_FETCHING_ATOMIC ||
        operation->opcode == UETD_OP_TSEND_FETCH_ATOMIC)
        assert_pattern(local, REGION_PATTERN, 0, operation->length);
    if (!is_atomic(operation->opcode)) {
        assert_pattern(remote,
                       operation->opcode == UETD_OP_READ ? REGION_PATTERN : operation->pattern, 0,
                       operation->length);
        return;
    }
    for (uint32_t i = 0; i < operation->length; i++)
        assert_int_equal(remote[i], (uint8_t)(uetd_pattern_byte(REGION_PATTERN, i) +
                                              uetd_pattern_byte(operation->pattern, i)));
}

static void run_jobs(struct pair *pair, struct job jobs[JOBS])
{
    pair_start(pair);
    for (unsigned i = 0; i < JOBS; i++) {
        begin_job(pair, &jobs[i]);
        pair_run_for(pair, below(pair, 40) * UETD_US);
    }
    for (unsigned i = 0; i < JOBS; i++) {
        if (!jobs[i].target)
            post(pair, &jobs[i]);
        pair_run_for(pair, below(pair, 40) * UETD_US);
    }
    pair_run(pair);
}

static void every_operation_takes_effect_once(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct pair pair;
        struct job jobs[JOBS];
        configure(&pair, seed);
        run_jobs(&pair, jobs);
        for (unsigned i = 0; i < JOBS; i++)
            check_job(&pair, &jobs[i]);
        /* Either side alone can have every PDC closed. */
        pair.loss = 0;
        uetd_model_wind_down(pair.models[below(&pair, 2)], pair.now);
        pair_run(&pair);
        assert_int_equal(uetd_model_open_pdcs(pair.models[A]), 0);
        assert_int_equal(uetd_model_open_pdcs(pair.models[B]), 0);
        pair_end(&pair);
    }
}

/* Without a CRC, flipped bits reach every state. The sanitizers judge the rest. */
static void damaged_packets_never_stall_a_model(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct pair pair;
        struct job jobs[JOBS];
        configure(&pair, seed);
        pair.damage = seed % 3 ? 0.02 : 0.3;
        for (unsigned side = A; side <= B; side++) {
            struct uetd_model_config *config = &pair.configs[side];
            config->device.protect = UETD_PROTECT_NONE;
            config->device.max_rto_retx = config->device.max_nack_retx = 5;
            config->options.choices.most_retries = 3;
            config->options.choices.closes_after_message = !below(&pair, 4);
            config->options.choices.close_after_error =
                config->options.choices.retries_after_fatal_nack = seed % 2;
        }
        run_jobs(&pair, jobs);
        if (below(&pair, 2))
            uetd_model_reset(pair.models[below(&pair, 2)]);
        pair.damage = 0;
        uetd_model_wind_down(pair.models[A], pair.now);
        uetd_model_wind_down(pair.models[B], pair.now);
        pair_run(&pair);
        assert_int_equal(uetd_model_open_pdcs(pair.models[A]), 0);
        assert_int_equal(uetd_model_open_pdcs(pair.models[B]), 0);
        pair_end(&pair);
    }
}

UNIT_MAIN(cmocka_unit_test(every_operation_takes_effect_once),
          cmocka_unit_test(damaged_packets_never_stall_a_model))
