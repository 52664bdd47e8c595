#include "doctor/abilities.h"

#include "runner/endpoint/tester.h"

enum {
    LONGEST_TRIED = 16384
};

struct ability_question {
    struct uetd_call call;
    struct uetd_ability *ability;
};

static uint64_t digest(const uint64_t *traits, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = uetd_mix(sum + traits[i]) + i;
    return sum;
}

static uint64_t differences(const struct uetd_ses_address *a, const struct uetd_ses_address *b)
{
    const uint64_t traits[] = {a->job_id != b->job_id, a->pid_on_fep != b->pid_on_fep,
                               a->resource_index != b->resource_index,
                               a->generation != b->generation, a->relative != b->relative};
    return digest(traits, UETD_COUNT(traits));
}

/* Of all that an agent may decline, and of nothing that is merely a value. */
static uint64_t kind_of(const struct uetd_profile *profile, const struct uetd_call *call)
{
    const struct uetd_region *region = &call->region;
    const struct uetd_receive *receive = &call->receive;
    const struct uetd_operation *operation = &call->operation;
    const uint64_t traits[] = {call->verb,
                               call->control,
                               differences(&region->address, &profile->device.address),
                               region->no_read,
                               region->no_write,
                               region->any_job,
                               region->idempotent,
                               region->optimized,
                               region->use_once,
                               call->sparse_length != 0,
                               differences(&receive->address, &profile->device.address),
                               receive->tagged,
                               receive->ignore != 0,
                               receive->match_initiator,
                               differences(&operation->address, &profile->tester_address),
                               operation->opcode,
                               operation->mode,
                               operation->form,
                               operation->channel != 0,
                               operation->dscp != 0,
                               operation->dc,
                               operation->hd,
                               operation->atomic_opcode,
                               operation->atomic_datatype};
    return digest(traits, UETD_COUNT(traits));
}

static enum uetd_answer put_to_agent(struct uetd_agent *agent, struct uetd_call *call,
                                     struct uetd_error *error)
{
    call->region.length = UETD_MIN(call->region.length, (uint64_t)LONGEST_TRIED);
    call->region.length = UETD_MAX(call->region.length, call->sparse_length);
    call->receive.length = UETD_MIN(call->receive.length, (uint64_t)LONGEST_TRIED);
    call->operation.length = UETD_MIN(call->operation.length, (uint32_t)LONGEST_TRIED);
    if (call->verb == UETD_VERB_REGISTER)
        return uetd_agent_register(agent, &call->region, error);
    if (call->verb == UETD_VERB_POST)
        return uetd_agent_post(agent, &call->receive, error);
    if (call->verb == UETD_VERB_START)
        return uetd_agent_start(agent, &call->operation, error);
    enum uetd_answer answer = uetd_agent_control(agent, call->control, &call->address, error);
    struct uetd_error ignored;
    if (answer == UETD_ANSWER_OK && call->control == UETD_CONTROL_DISABLE)
        uetd_agent_control(agent, UETD_CONTROL_ENABLE, &call->address, &ignored);
    return answer;
}

/* Runs as a case, so that the tester answers what the DUT then sends, and closes its PDC. */
static bool ask(struct uetd_case *run, void *context)
{
    struct ability_question *question = context;
    struct uetd_ability *ability = question->ability;
    struct uetd_tester *tester = run->state;
    bool alive;
    question->call.operation.peer = run->profile->tester;
    /* A generation that the device is left with would fail every later request. */
    question->call.address.generation = run->profile->device.address.generation;
    enum uetd_answer answer =
        put_to_agent(uetd_dut_agent(tester->dut), &question->call, &ability->refusal);
    ability->refused = answer == UETD_ANSWER_UNSUPPORTED;
    return answer != UETD_ANSWER_OK || question->call.verb != UETD_VERB_START ||
           uetd_tester_probe(tester, &alive);
}

static void find_out(struct uetd_doctor *doctor, const struct uetd_call *call,
                     struct uetd_ability *ability)
{
    struct ability_question question = {*call, ability};
    struct uetd_outcome outcome;
    doctor->session.drive = ask;
    doctor->session.drive_context = &question;
    if (uetd_doctor_try(doctor, "title ability\n", &outcome))
        uetd_outcome_free(&outcome);
    doctor->session.drive = NULL;
}

enum uetd_answer uetd_abilities_screen(void *context, struct uetd_call *call,
                                       struct uetd_error *error)
{
    struct uetd_abilities *abilities = context;
    if (call->verb > UETD_VERB_CONTROL)
        return UETD_ANSWER_OK;
    uint64_t kind = kind_of(abilities->doctor->profile, call);
    size_t i = 0;
    while (i < abilities->known.count && abilities->known.items[i].kind != kind)
        i++;
    if (i == abilities->known.count) {
        struct uetd_ability *ability = UETD_PUSH(&abilities->known);
        if (!ability) {
            uetd_error_set(error, "out of memory");
            return UETD_ANSWER_ERROR;
        }
        *ability = (struct uetd_ability){.kind = kind};
        find_out(abilities->doctor, call, ability);
    }
    if (!abilities->known.items[i].refused)
        return UETD_ANSWER_OK;
    *error = abilities->known.items[i].refusal;
    return UETD_ANSWER_UNSUPPORTED;
}
