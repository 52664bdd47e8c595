/* The device's upper side, for the scoreboard: buffers, stores and completions. */
#include "kit/checker.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

enum {
    BYTE_BITS = 8
};

static bool is_free(const struct uetd_checker *checker, uetd_id id, struct uetd_error *error)
{
    uint64_t length;
    return !uetd_scoreboard_length(checker->board, id, &length) ||
           UETD_FAIL(error, "id %" PRIu32 " is in use", id);
}

static bool find_length(const struct uetd_checker *checker, uetd_id id, uint64_t *length,
                        struct uetd_error *error)
{
    return uetd_scoreboard_length(checker->board, id, length) ||
           UETD_FAIL(error, "no buffer has id %" PRIu32 "; post it, or declare a [region]", id);
}

static bool holds(const struct uetd_checker *checker, uetd_id id, uint64_t offset, uint32_t length,
                  struct uetd_error *error)
{
    uint64_t size;
    if (!find_length(checker, id, &size, error))
        return false;
    return (offset <= size && length <= size - offset) ||
           UETD_FAIL(error, "buffer %" PRIu32 " has only %" PRIu64 " bytes", id, size);
}

bool uetd_upper_start(struct uetd_checker *checker, struct uetd_error *error)
{
    const struct uetd_profile *profile = checker->profile;
    struct uetd_scoreboard_config config = {
        .device = checker->device,
        .address = checker->address,
        .grace = uetd_kit_store_grace(profile),
        .sees_completions = (checker->sight & UETD_SEES_COMPLETIONS) != 0,
        .sees_stores = (checker->sight & UETD_SEES_STORES) != 0,
        .sees_all_regions = (checker->sight & UETD_SEES_STORES) != 0};
    checker->board = uetd_scoreboard_new(&config, checker->ledger);
    if (!checker->board)
        return UETD_FAIL_MEMORY(error);
    if (!profile->has_region)
        return true;
    struct uetd_region region = profile->region;
    region.id = UETD_PROFILE_REGION;
    uetd_scoreboard_register(checker->board, &region);
    return true;
}

static bool has_board(struct uetd_checker *checker, struct uetd_error *error)
{
    if (checker->board)
        return true;
    if (uetd_wide_equal(checker->address, (struct uetd_wide){0}))
        return UETD_FAIL(error, "set dut.ip: no frame has shown the device's address yet");
    return uetd_checker_start_judging(checker, error);
}

void uetd_upper_flush(struct uetd_checker *checker)
{
    struct uetd_gathered_store *store = &checker->store;
    if (store->length)
        uetd_scoreboard_store(checker->board, store->id, store->offset, store->bytes,
                              store->length);
    store->length = 0;
}

static bool take_call(struct uetd_checker *checker, const struct uetd_call *call,
                      struct uetd_error *error)
{
    if (call->verb == UETD_VERB_WRITE)
        return uetd_checker_fill(checker, call->id, call->offset, call->data,
                                 (uint32_t)call->data_length, error);
    uetd_id id = uetd_request_new_id(call);
    if (!id)
        return UETD_FAIL(error, "a checker takes register, post, start and write");
    if (!uetd_request_has_own_id(call, error) || !is_free(checker, id, error))
        return false;
    uetd_upper_flush(checker);
    if (call->verb == UETD_VERB_REGISTER)
        uetd_scoreboard_register(checker->board, &call->region);
    else if (call->verb == UETD_VERB_POST)
        uetd_scoreboard_post(checker->board, &call->receive);
    else
        uetd_scoreboard_start(checker->board, &call->operation);
    return true;
}

static enum uetd_answer handle(void *context, struct uetd_call *call, struct uetd_error *error)
{
    return take_call(context, call, error) ? UETD_ANSWER_OK : UETD_ANSWER_ERROR;
}

bool uetd_checker_post(struct uetd_checker *checker, uetd_time now, const char *request,
                       struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    bool taken = uetd_checker_takes(checker, 0, error) && UETD_KIT_GIVEN(request, error) &&
                 uetd_kit_advance(&checker->now, now, error) && has_board(checker, error) &&
                 uetd_request_run(checker->room, request, handle, checker, error);
    return uetd_checker_conclude(checker, taken, error);
}

bool uetd_checker_fill(struct uetd_checker *checker, uint32_t id, uint64_t offset,
                       const uint8_t *bytes, uint32_t length, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    bool taken = uetd_checker_takes(checker, 0, error) && UETD_KIT_GIVEN(bytes, error) &&
                 has_board(checker, error) && holds(checker, id, offset, length, error);
    if (taken) {
        uetd_upper_flush(checker);
        uetd_scoreboard_fill(checker->board, id, offset, bytes, length);
    }
    return uetd_checker_conclude(checker, taken, error);
}

static bool continues_store(const struct uetd_gathered_store *store, uetd_id id, uint64_t offset,
                            size_t length)
{
    return store->length && store->id == id && store->offset + store->length == offset &&
           length <= sizeof store->bytes - store->length;
}

static bool gather(struct uetd_checker *checker, uetd_id id, uint64_t offset, const uint8_t *bytes,
                   size_t length, struct uetd_error *error)
{
    struct uetd_gathered_store *store = &checker->store;
    if (!continues_store(store, id, offset, length)) {
        /* A store that leaves its buffer is the device's fault, which the scoreboard reports. */
        uint64_t size;
        if (!has_board(checker, error) || !find_length(checker, id, &size, error))
            return false;
        uetd_upper_flush(checker);
        store->id = id;
        store->offset = offset;
    }
    if (length > sizeof store->bytes) {
        uetd_scoreboard_store(checker->board, id, offset, bytes, length);
        return true;
    }
    memcpy(store->bytes + store->length, bytes, length);
    store->length += length;
    return true;
}

bool uetd_checker_store(struct uetd_checker *checker, uint32_t id, uint64_t offset,
                        const uint8_t *bytes, uint32_t length, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    bool taken = uetd_checker_takes(checker, UETD_SEES_STORES, error) &&
                 UETD_KIT_GIVEN(bytes, error) && gather(checker, id, offset, bytes, length, error);
    return uetd_checker_conclude(checker, taken, error);
}

bool uetd_checker_store_word(struct uetd_checker *checker, uint32_t id, uint64_t offset,
                             uint64_t data, uint8_t strobe, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    uint64_t little_endian = htole64(data);
    const uint8_t *bytes = (const uint8_t *)&little_endian;
    bool taken = uetd_checker_takes(checker, UETD_SEES_STORES, error);
    if (taken && strobe == UINT8_MAX)
        taken = gather(checker, id, offset, bytes, sizeof data, error);
    for (unsigned lane = 0; taken && strobe != UINT8_MAX && lane < BYTE_BITS; lane++)
        if (UETD_IN(lane, strobe))
            taken = gather(checker, id, offset + lane, &bytes[lane], 1, error);
    return uetd_checker_conclude(checker, taken, error);
}

bool uetd_checker_complete(struct uetd_checker *checker, uetd_time now, const char *completion,
                           struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    struct uetd_completion reported;
    bool taken = uetd_checker_takes(checker, UETD_SEES_COMPLETIONS, error) &&
                 UETD_KIT_GIVEN(completion, error) && uetd_kit_advance(&checker->now, now, error) &&
                 has_board(checker, error) &&
                 uetd_request_completion(checker->room, completion, &reported, error);
    if (taken) {
        uetd_upper_flush(checker);
        uetd_scoreboard_completion(checker->board, &reported);
    }
    return uetd_checker_conclude(checker, taken, error);
}

static void keep_unfinished(void *context, const char *text)
{
    struct uetd_checker *checker = context;
    struct uetd_note *kept = UETD_PUSH(&checker->unfinished);
    if (!kept) {
        checker->ledger->out_of_memory = true;
        return;
    }
    snprintf(kept->text, sizeof kept->text, "%s", text);
    uetd_ledger_note(checker->ledger, "unfinished: %s", text);
}

void uetd_upper_finish(struct uetd_checker *checker)
{
    uetd_upper_flush(checker);
    uetd_scoreboard_audit(checker->board, checker->now);
    checker->memory_pending = !uetd_scoreboard_shows_all(checker->board);
    uetd_scoreboard_unfinished(checker->board, keep_unfinished, checker);
}

const char *uetd_checker_unfinished(const struct uetd_checker *checker, uint32_t index)
{
    if (!checker || index >= checker->unfinished.count)
        return "";
    return checker->unfinished.items[index].text;
}
