#include "inline/workload.h"

#include "base/error.h"

enum {
    ROUND_LIMIT = 2,
    POLLS_IN_A_GRACE = 5,
    GUARD = 64,
    LEAST_OWN_PATTERN = 2,
    /* More in one poll than the operations and receives of all rounds is an agent gone wild. */
    COMPLETION_LIMIT = 64,
};

static const struct workload_step {
    uint8_t opcode;
    enum uetd_mode mode;
    uint32_t packets; /* the last of several is not full */
    enum uetd_feature_id feature;
} steps[] = {
    {UETD_OP_WRITE, UETD_MODE_RUD, 4, UETD_FEATURE_WRITE},
    {UETD_OP_SEND, UETD_MODE_RUD, 1, UETD_FEATURE_SEND},
    {UETD_OP_WRITE, UETD_MODE_RUD, 3, UETD_FEATURE_WRITE},
    {UETD_OP_READ, UETD_MODE_RUD, 3, UETD_FEATURE_READ},
    {UETD_OP_WRITE, UETD_MODE_ROD, 3, UETD_FEATURE_WRITE},
    {UETD_OP_SEND, UETD_MODE_ROD, 1, UETD_FEATURE_SEND},
};

static const struct uetd_profile *profile_of(const struct uetd_workload *workload,
                                             enum uetd_line_side side)
{
    return workload->pair->line->ends[side].profile;
}

static bool read_memory(void *context, uetd_id id, uint64_t offset, uint8_t *bytes, size_t length)
{
    struct uetd_error ignored;
    return uetd_agent_read(context, id, offset, bytes, length, &ignored) == UETD_ANSWER_OK;
}

/* What an agent cannot do is left out of the traffic. */
static bool is_bearable(enum uetd_answer answer, enum uetd_line_side side, struct uetd_error *error)
{
    return answer != UETD_ANSWER_ERROR ||
           UETD_FAIL_PREFIX(error, "the %s's agent failed: ", uetd_side_word(side));
}

static bool reset_agent(struct uetd_pair_member *member, enum uetd_line_side side,
                        struct uetd_error *error)
{
    enum uetd_answer answer = UETD_ANSWER_UNSUPPORTED;
    if (!member->agent.broken)
        answer = uetd_agent_reset(&member->agent, error);
    if (answer != UETD_ANSWER_UNSUPPORTED)
        return is_bearable(answer, side, error);
    /* It would keep its old ids, so it is started afresh. */
    uetd_processes_stop_agent(&member->processes);
    member->agent.broken = false;
    return uetd_processes_start(&member->processes, error);
}

bool uetd_workload_begin(struct uetd_workload *workload, struct uetd_device_pair *pair,
                         uint64_t seed, struct uetd_error *error)
{
    *workload = (struct uetd_workload){.pair = pair, .random = {seed}, .closed = true};
    for (enum uetd_line_side side = UETD_SIDE_DUT; side <= UETD_SIDE_PEER; side++) {
        struct uetd_workload_side *own = &workload->sides[side];
        own->agent = &pair->members[side].agent;
        if (!reset_agent(&pair->members[side], side, error))
            return false;
        own->board = uetd_umpire_new_board(pair->line->umpire, side, read_memory, own->agent);
        if (!own->board)
            return UETD_FAIL_MEMORY(error);
    }
    return true;
}

void uetd_workload_end(struct uetd_workload *workload)
{
    for (enum uetd_line_side side = UETD_SIDE_DUT; side <= UETD_SIDE_PEER; side++)
        uetd_umpire_new_board(workload->pair->line->umpire, side, NULL, NULL);
}

static uint32_t new_pattern(struct uetd_workload *workload)
{
    return LEAST_OWN_PATTERN +
           (uint32_t)uetd_random_below(&workload->random, UINT32_MAX - LEAST_OWN_PATTERN);
}

static bool both_have(const struct uetd_workload *workload, enum uetd_feature_id feature)
{
    return uetd_device_has(&profile_of(workload, UETD_SIDE_DUT)->device, feature) &&
           uetd_device_has(&profile_of(workload, UETD_SIDE_PEER)->device, feature);
}

/* Gives the operation a region or a receive on the target, and aims it there. */
static enum uetd_answer provide_target(struct uetd_workload *workload, enum uetd_line_side side,
                                       struct uetd_operation *operation, struct uetd_error *error)
{
    const struct uetd_workload_side *target = &workload->sides[side];
    uetd_id id = ++workload->last_id;
    uint64_t length = (uint64_t)operation->length + 2 * (uint64_t)GUARD;
    enum uetd_answer answer;
    if (operation->opcode == UETD_OP_SEND) {
        struct uetd_receive receive = {.id = id,
                                       .address = operation->address,
                                       .length = length,
                                       .pattern = new_pattern(workload)};
        answer = uetd_agent_post(target->agent, &receive, error);
        if (answer == UETD_ANSWER_OK)
            uetd_scoreboard_post(target->board, &receive);
        return answer;
    }
    struct uetd_region region = {.id = id,
                                 .address = operation->address,
                                 .length = length,
                                 .pattern = new_pattern(workload)};
    answer = uetd_agent_register(target->agent, &region, error);
    if (answer == UETD_ANSWER_OK)
        uetd_scoreboard_register(target->board, &region);
    operation->address = region.address;
    operation->buffer_offset = region.base + GUARD;
    operation->match_bits = region.key;
    return answer;
}

static bool start_step(struct uetd_workload *workload, enum uetd_line_side side,
                       const struct workload_step *step, struct uetd_error *error)
{
    enum uetd_line_side other = uetd_side_opposite(side);
    const struct uetd_device *device = &profile_of(workload, other)->device;
    struct uetd_workload_side *source = &workload->sides[side];
    struct uetd_operation operation = {.id = ++workload->last_id,
                                       .peer = workload->pair->line->ends[side].far,
                                       .address = device->address,
                                       .opcode = step->opcode,
                                       .mode = step->mode,
                                       .length = step->packets * device->payload_mtu -
                                                 device->payload_mtu / 2,
                                       .pattern = new_pattern(workload)};
    enum uetd_answer answer = provide_target(workload, other, &operation, error);
    if (answer != UETD_ANSWER_OK)
        return is_bearable(answer, other, error);
    answer = uetd_agent_start(source->agent, &operation, error);
    if (answer != UETD_ANSWER_OK)
        return is_bearable(answer, side, error);
    uetd_scoreboard_start(source->board, &operation);
    source->open++;
    return true;
}

static bool start_round(struct uetd_workload *workload, struct uetd_error *error)
{
    workload->rounds++;
    workload->closed = false;
    struct workload_step bulk = {UETD_OP_WRITE, UETD_MODE_RUD, workload->bulk, UETD_FEATURE_WRITE};
    if (bulk.packets && both_have(workload, bulk.feature) &&
        both_have(workload, UETD_FEATURE_RUD) &&
        !start_step(workload, workload->pair->line->subject, &bulk, error))
        return false;
    for (const struct workload_step *step = steps; step < steps + UETD_COUNT(steps); step++) {
        enum uetd_feature_id mode =
            step->mode == UETD_MODE_RUD ? UETD_FEATURE_RUD : UETD_FEATURE_ROD;
        if (!both_have(workload, step->feature) || !both_have(workload, mode))
            continue;
        if (!start_step(workload, UETD_SIDE_DUT, step, error) ||
            !start_step(workload, UETD_SIDE_PEER, step, error))
            return false;
    }
    return true;
}

static bool take_completions(struct uetd_workload *workload, enum uetd_line_side side,
                             struct uetd_error *error)
{
    struct uetd_workload_side *own = &workload->sides[side];
    for (unsigned taken = 0; taken < COMPLETION_LIMIT; taken++) {
        struct uetd_completion completion = {0};
        if (!is_bearable(uetd_agent_poll(own->agent, &completion, error), side, error))
            return false;
        if (!completion.id)
            break;
        uetd_scoreboard_completion(own->board, &completion);
        if (completion.kind == UETD_COMPLETION_OPERATION && own->open)
            own->open--;
    }
    return true;
}

static bool close_pdcs(struct uetd_workload *workload, struct uetd_error *error)
{
    workload->closed = true;
    /* Under TSS the first round only agrees on Start_PSNs, which the next is to use. */
    if (workload->rounds == 1 &&
        profile_of(workload, UETD_SIDE_DUT)->device.protect == UETD_PROTECT_TSS)
        return true;
    for (enum uetd_line_side side = UETD_SIDE_DUT; side <= UETD_SIDE_PEER; side++) {
        enum uetd_answer answer =
            uetd_agent_control(workload->sides[side].agent, UETD_CONTROL_CLOSE,
                               &profile_of(workload, side)->device.address, error);
        if (!is_bearable(answer, side, error))
            return false;
    }
    return true;
}

static uetd_time grace_of(const struct uetd_workload *workload)
{
    return UETD_MAX(profile_of(workload, UETD_SIDE_DUT)->waits.grace,
                    profile_of(workload, UETD_SIDE_PEER)->waits.grace);
}

bool uetd_workload_is_idle(const struct uetd_workload *workload)
{
    const struct uetd_line *line = workload->pair->line;
    uetd_time heard = UETD_MAX(line->ends[UETD_SIDE_DUT].heard, line->ends[UETD_SIDE_PEER].heard);
    uetd_time quiet_from = UETD_MAX(heard, workload->last_move);
    return !workload->rounds ||
           (workload->closed && uetd_line_now(line) > quiet_from + grace_of(workload));
}

bool uetd_workload_is_spent(const struct uetd_workload *workload)
{
    return workload->rounds == ROUND_LIMIT && uetd_workload_is_idle(workload);
}

bool uetd_workload_advance(struct uetd_workload *workload, bool more, struct uetd_error *error)
{
    const struct uetd_line *line = workload->pair->line;
    if (uetd_line_now(line) < workload->next_poll)
        return true;
    if (!take_completions(workload, UETD_SIDE_DUT, error) ||
        !take_completions(workload, UETD_SIDE_PEER, error))
        return false;
    bool closes = !workload->closed && !workload->sides[UETD_SIDE_DUT].open &&
                  !workload->sides[UETD_SIDE_PEER].open;
    bool starts = more && workload->rounds < ROUND_LIMIT && uetd_workload_is_idle(workload);
    if ((closes && !close_pdcs(workload, error)) || (starts && !start_round(workload, error)))
        return false;
    if (closes || starts)
        workload->last_move = uetd_line_now(line);
    workload->next_poll = uetd_line_now(line) + grace_of(workload) / POLLS_IN_A_GRACE + 1;
    return true;
}

bool uetd_workload_is_owed(const struct uetd_workload *workload)
{
    return uetd_scoreboard_is_owed(workload->sides[UETD_SIDE_DUT].board) ||
           uetd_scoreboard_is_owed(workload->sides[UETD_SIDE_PEER].board);
}

void uetd_workload_audit(struct uetd_workload *workload)
{
    for (size_t side = 0; side < UETD_SIDES; side++) {
        uetd_scoreboard_overdue(workload->sides[side].board);
        uetd_scoreboard_audit(workload->sides[side].board, uetd_line_now(workload->pair->line));
        uetd_scoreboard_overrun(workload->sides[side].board,
                                uetd_agent_guards(workload->sides[side].agent));
    }
}
