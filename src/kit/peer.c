/* The model as one end of a testbench's link, with the agent protocol as its upper side. */
#include "base/random.h"
#include "kit/request.h"
#include "kit/stimulus.h"
#include "profile/declare.h"
#include "script/library.h"

#include <inttypes.h>
#include <stdlib.h>

/* The model's own timers suit real time, and no simulation could wait for them. */
#define SIMULATED_RTO (100 * UETD_US)

enum {
    SHORT_TIMERS_IN_RTO = 100,
    TESTER_RETRIES = 10,
    TESTER_NACK_RETRIES = 30,
};

struct uetd_peer {
    struct uetd_profile *profile;
    enum uetd_end end;
    struct uetd_library *library; /* NULL unless a behaviour was named */
    struct uetd_model_port *port;
    struct uetd_model *model;
    struct uetd_stimulus *stimulus; /* may be NULL */
    struct uetd_random random;
    uetd_time now, store_grace;
    bool stirred; /* by a frame or a request, since it last had nothing to send */
    struct uetd_completions completions; /* for `poll` */
    struct uetd_request_room room;
};

static void shorten_timers(const struct uetd_profile *profile, struct uetd_device *device)
{
    if (!uetd_profile_stated(profile, "pds.rto"))
        device->rto = SIMULATED_RTO;
    if (!uetd_profile_stated(profile, "pds.close_req_time"))
        device->close_req_time = device->rto;
    if (!uetd_profile_stated(profile, "pds.nack_retx_time"))
        device->nack_retx_time = device->rto / SHORT_TIMERS_IN_RTO;
    if (!uetd_profile_stated(profile, "pds.clear_time"))
        device->clear_time = device->rto / SHORT_TIMERS_IN_RTO;
}

static bool find_behaviour(struct uetd_peer *peer, const char *name,
                           const struct uetd_deviation **deviation, struct uetd_error *error)
{
    struct uetd_error no_fault;
    *deviation = NULL;
    if (!name || !*name)
        return true;
    peer->library = uetd_library_load(error);
    if (!peer->library)
        return false;
    *deviation = uetd_library_deviation(peer->library, name, true, &no_fault);
    if (!*deviation)
        *deviation = uetd_library_deviation(peer->library, name, false, error);
    if (!*deviation)
        return false;
    return (*deviation)->dialect == &uetd_dialect_endpoint ||
           UETD_FAIL(error, "'%s' is a behaviour of the %s suite, not of an endpoint", name,
                     (*deviation)->suite);
}

/* The checker and the other end go by the setup, so a behaviour may not depart from it. */
static bool is_fixed(const struct uetd_setup *setup, const char *key)
{
    return uetd_text_starts(key, "wire.") || uetd_text_starts(key, "tss.") ||
           uetd_profile_stated(setup->declared, key);
}

/* 0 for a key that has no value yet, or is no number. */
static uint64_t number_of(const struct uetd_profile *profile, const char *key)
{
    struct uetd_error ignored;
    uint64_t value;
    return uetd_profile_number(profile, key, &value, &ignored) ? value : 0;
}

static bool take_declarations(struct uetd_peer *peer, const struct uetd_setup *setup,
                              const struct uetd_deviation *deviation, struct uetd_error *error)
{
    const struct uetd_statement *line = uetd_statement_find(deviation->definition->body, "declare");
    for (; line; line = uetd_statement_find(line->next, "declare")) {
        const char *key = line->arguments->name;
        if (!uetd_declare_line(peer->profile, line, error))
            return false;
        if (is_fixed(setup, key) &&
            number_of(peer->profile, key) != number_of(setup->runnable, key))
            return UETD_FAIL(error, "'%s' needs a setup that has %.200s", deviation->name,
                             line->rest);
    }
    return true;
}

static bool register_region(struct uetd_peer *peer, struct uetd_error *error)
{
    if (peer->end != UETD_END_DEVICE || !peer->profile->has_region)
        return true;
    struct uetd_region region = peer->profile->region;
    region.id = UETD_PROFILE_REGION;
    if (uetd_model_register(peer->model, &region, error) != UETD_ANSWER_OK)
        return UETD_FAIL_PREFIX(error, "[region]: ");
    return region.base == peer->profile->region.base ||
           UETD_FAIL(error, "this behaviour has virtual addresses; set region.base");
}

static bool start(struct uetd_peer *peer, const struct uetd_setup *setup, const char *behaviour,
                  struct uetd_error *error)
{
    const struct uetd_deviation *deviation;
    peer->profile = uetd_profile_copy(setup->runnable);
    if (!peer->profile)
        return UETD_FAIL_MEMORY(error);
    if (!find_behaviour(peer, behaviour, &deviation, error))
        return false;
    if (deviation && !take_declarations(peer, setup, deviation, error))
        return false;
    if (!uetd_profile_can_seal(peer->profile, error))
        return false;
    struct uetd_model_config config = {.device = uetd_profile_runnable(peer->profile),
                                       .self = uetd_kit_station(peer->profile, peer->end),
                                       .seed = uetd_random_next(&peer->random),
                                       .is_tester = peer->end == UETD_END_TESTER};
    shorten_timers(peer->profile, &config.device);
    if (peer->end == UETD_END_TESTER) {
        uetd_profile_make_tester(peer->profile, &config.device);
        /* A device may refuse for long, as while its firmware sets up a PDC. */
        config.device.nack_retx_time = config.device.rto;
        config.device.max_nack_retx = TESTER_NACK_RETRIES;
        config.device.max_rto_retx = TESTER_RETRIES;
    }
    peer->port = uetd_model_port_new(&config, deviation, error);
    if (!peer->port)
        return false;
    peer->model = peer->port->model;
    peer->store_grace = uetd_kit_store_grace(setup->declared);
    uetd_request_prepare(&peer->room, peer->profile, peer->end);
    return register_region(peer, error);
}

struct uetd_peer *uetd_peer_new(const struct uetd_setup *setup, enum uetd_end end,
                                const char *behaviour, uint64_t seed, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    if (!UETD_KIT_GIVEN(setup, error) || !uetd_kit_is_end(end, error) ||
        !uetd_setup_has_addresses(setup, error))
        return NULL;
    struct uetd_peer *peer = uetd_allocate(sizeof *peer, error);
    if (!peer)
        return NULL;
    peer->end = end;
    peer->random.state = uetd_mix(seed) + end;
    if (start(peer, setup, behaviour, error))
        return peer;
    uetd_peer_free(peer);
    return NULL;
}

void uetd_peer_free(struct uetd_peer *peer)
{
    if (!peer)
        return;
    free(peer->stimulus);
    uetd_model_port_free(peer->port);
    uetd_library_free(peer->library);
    uetd_profile_free(peer->profile);
    free(peer->completions.items);
    free(peer);
}

static bool take_completions(struct uetd_peer *peer, struct uetd_error *error)
{
    struct uetd_completion completion;
    const char *mistake = uetd_model_port_mistake(peer->port);
    if (mistake)
        return UETD_FAIL(error, "%s", mistake);
    while (uetd_model_poll(peer->model, peer->now, &completion)) {
        if (completion.id >= UETD_STIMULUS_IDS)
            uetd_stimulus_complete(peer->stimulus, peer->now, &completion);
        else if (!UETD_ADD(&peer->completions, completion))
            return UETD_FAIL_MEMORY(error);
    }
    return true;
}

bool uetd_peer_receive(struct uetd_peer *peer, uetd_time now, const uint8_t *frame, uint32_t length,
                       struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    if (!UETD_KIT_GIVEN(peer, error) || !UETD_KIT_GIVEN(frame, error) ||
        !uetd_kit_advance(&peer->now, now, error))
        return false;
    if (length > UETD_MAX_FRAME || (peer->stimulus && uetd_stimulus_loses(peer->stimulus)))
        return true;
    peer->stirred = true;
    uetd_model_port_receive(peer->port, now, frame, length);
    return take_completions(peer, error);
}

bool uetd_peer_next(struct uetd_peer *peer, uetd_time now, uint8_t *frame, uint32_t size,
                    uint32_t *length, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    if (!UETD_KIT_GIVEN(length, error))
        return false;
    *length = 0;
    if (!UETD_KIT_GIVEN(peer, error) || !UETD_KIT_GIVEN(frame, error))
        return false;
    if (size < UETD_MAX_FRAME)
        return UETD_FAIL(error, "a frame needs room for %d bytes, not %" PRIu32, UETD_MAX_FRAME,
                         size);
    if (!uetd_kit_advance(&peer->now, now, error))
        return false;
    if (!peer->stimulus)
        *length = (uint32_t)uetd_model_port_next(peer->port, now, frame);
    else if (uetd_stimulus_supply(peer->stimulus, now, error))
        *length = (uint32_t)uetd_stimulus_next(peer->stimulus, now, frame);
    else
        return false;
    peer->stirred = *length != 0;
    return take_completions(peer, error);
}

uetd_time uetd_peer_deadline(const struct uetd_peer *peer)
{
    if (!peer)
        return UETD_NEVER;
    if (peer->stirred)
        return peer->now;
    uetd_time deadline = uetd_model_port_deadline(peer->port);
    if (peer->stimulus)
        deadline = UETD_MIN(deadline, uetd_stimulus_deadline(peer->stimulus));
    return UETD_MAX(deadline, peer->now);
}

static bool poll_once(struct uetd_peer *peer, struct uetd_completion *completion,
                      struct uetd_error *error)
{
    if (!take_completions(peer, error))
        return false;
    uetd_completions_take(&peer->completions, completion);
    return true;
}

static bool reset(struct uetd_peer *peer, struct uetd_error *error)
{
    free(peer->stimulus);
    peer->stimulus = NULL;
    peer->completions.count = 0;
    peer->completions.taken = 0;
    uetd_model_reset(peer->model);
    return register_region(peer, error);
}

static enum uetd_answer handle(void *context, struct uetd_call *call, struct uetd_error *error)
{
    struct uetd_peer *peer = context;
    if (!uetd_request_has_own_id(call, error))
        return UETD_ANSWER_ERROR;
    if (call->verb == UETD_VERB_POLL)
        return poll_once(peer, &call->completion, error) ? UETD_ANSWER_OK : UETD_ANSWER_ERROR;
    if (call->verb == UETD_VERB_RESET)
        return reset(peer, error) ? UETD_ANSWER_OK : UETD_ANSWER_ERROR;
    peer->stirred = true;
    return uetd_model_port_call(peer->port, peer->now, call, error);
}

bool uetd_peer_request(struct uetd_peer *peer, uetd_time now, const char *request,
                       const char **answer, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    if (!UETD_KIT_GIVEN(answer, error))
        return false;
    *answer = "";
    if (!UETD_KIT_GIVEN(peer, error) || !UETD_KIT_GIVEN(request, error) ||
        !uetd_kit_advance(&peer->now, now, error))
        return false;
    const char *words = uetd_request_run(&peer->room, request, handle, peer, error);
    if (words)
        *answer = words;
    return words != NULL;
}

bool uetd_peer_stimulate(struct uetd_peer *peer, const char *words, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    if (!UETD_KIT_GIVEN(peer, error) || !UETD_KIT_GIVEN(words, error))
        return false;
    if (uetd_peer_pending(peer))
        return UETD_FAIL(error, "%" PRIu64 " messages of the last stimulus are still pending",
                         uetd_peer_pending(peer));
    const struct uetd_profile *profile = peer->profile;
    struct uetd_stimulus_config config = {
        .port = peer->port,
        .target = {.peer = peer->room.peer, .address = peer->room.peer_address},
        .grace = peer->store_grace,
        .start = peer->stimulus ? peer->now + peer->store_grace : 0,
        .seed = uetd_random_next(&peer->random)};
    if (peer->end == UETD_END_TESTER && profile->has_region &&
        (profile->region.optimized || uetd_profile_stated(profile, "region.key")))
        config.region = &profile->region;
    struct uetd_stimulus *stimulus = uetd_stimulus_new(words, &config, error);
    if (!stimulus)
        return false;
    free(peer->stimulus);
    peer->stimulus = stimulus;
    return true;
}

uint64_t uetd_peer_pending(const struct uetd_peer *peer)
{
    return peer && peer->stimulus ? uetd_stimulus_pending(peer->stimulus) : 0;
}

uint64_t uetd_peer_failed(const struct uetd_peer *peer)
{
    return peer && peer->stimulus ? uetd_stimulus_failed(peer->stimulus) : 0;
}
