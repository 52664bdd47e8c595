/* Holds what became of each message against what the recording shows. */
#include "replay/player.h"

#include "codec/names.h"
#include "device/opcodes.h"
#include "refmodel/ses/atomic.h"

#include <inttypes.h>

#define CODE(name) UETD_BIT(UETD_RC_##name)
/* SES-055 to SES-059: what a target may do to a send that finds no receive, and to later ones. */
#define SHORT_OF_RECEIVES \
    (CODE(NO_MATCH) | CODE(DISABLED) | CODE(DISABLED_GEN) | CODE(BAD_GENERATION))
/* They depend on what the memory held. */
#define FLOATING_POINT \
    (CODE(AMO_FP_NAN) | CODE(AMO_FP_UNDERFLOW) | CODE(AMO_FP_OVERFLOW) | CODE(AMO_FP_INEXACT))

const char *uetd_play_message_describe(const struct uetd_play_message *role,
                                       char text[UETD_MESSAGE_TEXT])
{
    snprintf(text, UETD_MESSAGE_TEXT,
             "the %s of %" PRIu32 " bytes in frame %" PRIu64 " of the recording",
             uetd_name_of(UETD_KIND_REQUEST_OPCODE, role->operation.opcode), role->operation.length,
             role->recorded->frame);
    return text;
}

static const char *code_name(uint8_t code)
{
    return code == UETD_RC_NULL ? "no known code" : uetd_return_code_name(code);
}

static void differ(struct uetd_player *player, const struct uetd_play_message *role,
                   enum uetd_rule_id rule, enum uetd_severity severity, const char *now)
{
    char what[UETD_MESSAGE_TEXT];
    uint8_t recorded = role->recorded->return_code;
    uetd_ledger_occasion(player->ledger, rule);
    uetd_ledger_add_finding(player->ledger, rule, severity, role->frame, "%s %s; %s%s",
                            uetd_play_message_describe(role, what), now,
                            recorded ? "there it had " : "there its outcome is not seen",
                            recorded ? code_name(recorded) : "");
    player->tally[UETD_TALLY_DIFFERENT]++;
    player->judged++;
}

static void agree(struct uetd_player *player, const struct uetd_play_message *role,
                  enum uetd_rule_id rule)
{
    uetd_ledger_occasion(player->ledger, rule);
    player->tally[role->recorded->return_code ? UETD_TALLY_SAME : UETD_TALLY_UNCOMPARED]++;
    player->judged++;
}

static void differ_lawfully(struct uetd_player *player, const struct uetd_play_message *role,
                            uint8_t code, const char *why)
{
    uint8_t recorded = role->recorded->return_code;
    player->tally[recorded ? UETD_TALLY_DIFFERENT : UETD_TALLY_UNCOMPARED]++;
    uetd_ledger_note(player->ledger, "%s messages now have %s, and %s in the recording: %s",
                     uetd_name_of(UETD_KIND_REQUEST_OPCODE, role->operation.opcode),
                     code_name(code), code_name(recorded), why);
}

struct provocation {
    uint8_t code;
    enum uetd_rule_id rule;
    const char *success;
};

static const struct provocation *provocation_of(const struct uetd_play_message *role)
{
    static const struct provocation all[] = {
        {UETD_RC_BAD_MKEY, RULE_SES_228, "succeeded with a key that was never given out"},
        {UETD_RC_BAD_ADDR, RULE_SES_229, "succeeded past the end of its region"},
        {UETD_RC_BAD_INDEX, RULE_SES_225, "succeeded at a resource index that is not set up"},
        {UETD_RC_BAD_PID, RULE_SES_226, "succeeded at a PID that does not exist"},
        {UETD_RC_BAD_JOB_ID, RULE_SES_227, "succeeded in a job that does not exist"},
        {UETD_RC_INITIATOR_ERROR, RULE_SES_110, "succeeded with ie=1"},
    };
    for (size_t i = 0; i < UETD_COUNT(all); i++)
        if (all[i].code == role->provoked)
            return &all[i];
    return NULL;
}

static void compare_success(struct uetd_player *player, struct uetd_play_message *role,
                            uint64_t length)
{
    const struct uetd_plan_message *recorded = role->recorded;
    /* The length in a completion of the DUT's own operation is the agent's affair. */
    if (!role->from_dut && length != role->operation.length) {
        char now[UETD_MESSAGE_TEXT];
        snprintf(now, sizeof now, "succeeded with a modified_length of %" PRIu64, length);
        /* SES-054: the length of an application's standing receive is not known. */
        if (player->agent || UETD_IN(role->operation.opcode, UETD_KEYED_OPCODES))
            differ(player, role, RULE_SES_033, UETD_SEVERITY_FAIL, now);
        else
            differ_lawfully(player, role, UETD_RC_OK, "the DUT's receive cut them short");
        return;
    }
    role->succeeded = true;
    if (role->operation.length && (role->from_dut || role->operation.mode != UETD_MODE_UUD))
        player->run->outcome->messages = UETD_MESSAGES_SOME;
    if (role->operation.mode == UETD_MODE_UUD) {
        player->tally[UETD_TALLY_UNCOMPARED]++;
    } else if (recorded->return_code > UETD_RC_OK) {
        differ_lawfully(player, role, UETD_RC_OK,
                        role->unexpected ? "a target may keep an unexpected message or drop it"
                                         : "the recorded error had a cause that is not replayed");
        player->judged++;
    } else {
        agree(player, role, RULE_SES_201);
    }
}

/* Why a correct device may refuse this message; NULL if it may not. */
static const char *excuse(const struct uetd_player *player, const struct uetd_play_message *role,
                          uint8_t code)
{
    const struct uetd_operation *operation = &role->operation;
    bool atomic = UETD_IN(operation->opcode, UETD_ATOMIC_REQUESTS);
    bool known = code < UETD_RC_EXTENDED;
    if (known && UETD_IN(code, SHORT_OF_RECEIVES) && !role->from_dut &&
        (player->withheld_receive || !player->agent))
        return "a target may keep an unexpected message or drop it";
    if (atomic && known && UETD_IN(code, FLOATING_POINT))
        return "that depends on what the memory held";
    if (atomic && (!uetd_atomic_defined(operation->atomic_opcode, operation->atomic_datatype) ||
                   role->offset % uetd_atomic_size(operation->atomic_datatype)))
        return "they are unaligned, or their operation does not suit their type";
    if (code == UETD_RC_UNSUPPORTED_SIZE &&
        !uetd_profile_stated(player->tester->profile, "ses.max_message") &&
        operation->length > player->tester->profile->device.payload_mtu)
        return "the profile does not state ses.max_message";
    if (code == UETD_RC_TOO_LONG && !player->agent)
        return "the DUT's receive is too short";
    return NULL;
}

static void compare_error(struct uetd_player *player, const struct uetd_play_message *role,
                          uint8_t code)
{
    char now[UETD_MESSAGE_TEXT];
    const char *why = excuse(player, role, code);
    const struct provocation *provocation = provocation_of(role);
    snprintf(now, sizeof now, "failed with %s", code_name(code));
    if (why && code && code == role->recorded->return_code) {
        player->tally[UETD_TALLY_SAME]++;
        player->judged++;
    } else if (why) {
        differ_lawfully(player, role, code, why);
    } else if (provocation && code == provocation->code) {
        agree(player, role, provocation->rule);
    } else if (provocation) {
        /* ses.md D4. */
        differ(player, role, provocation->rule, UETD_SEVERITY_WARN, now);
    } else {
        differ(player, role, RULE_SES_201, UETD_SEVERITY_FAIL, now);
    }
}

/* SES-056. An application that misses a message would never send the next. */
static bool retry(struct uetd_player *player, struct uetd_play_message *role)
{
    struct uetd_tester *tester = player->tester;
    struct uetd_operation operation = role->operation;
    operation.id++;
    operation.channel = 0;
    role->retried = true;
    return uetd_model_start(tester->model, uetd_tester_now(tester), &operation, tester->error) ==
           UETD_ANSWER_OK;
}

bool uetd_play_compare(struct uetd_player *player, struct uetd_play_message *role,
                       const struct uetd_completion *completion)
{
    uint8_t code = completion->return_code;
    const struct provocation *provocation = provocation_of(role);
    if (completion->failed && code == UETD_RC_NO_MATCH && !player->agent && !role->retried &&
        role->recorded->return_code != code)
        return retry(player, role);
    if (completion->failed && code == UETD_RC_NULL && !role->from_dut)
        return uetd_play_stuck(player, role->pdc, role);
    role->state = UETD_PLAY_MESSAGE_FINISHED;
    if (completion->failed)
        compare_error(player, role, code);
    else if (provocation)
        differ(player, role, provocation->rule, UETD_SEVERITY_FAIL, provocation->success);
    else
        compare_success(player, role, completion->length);
    return !role->unexpected || completion->failed || uetd_play_post(player, role);
}

static bool is_shortage(uint8_t nack_code)
{
    return nack_code >= UETD_NACK_NO_PDC_AVAIL && nack_code <= UETD_NACK_NO_RESOURCE;
}

bool uetd_play_stuck(struct uetd_player *player, const struct uetd_play_pdc *pdc,
                     const struct uetd_play_message *role)
{
    struct uetd_tester *tester = player->tester;
    uetd_time since = uetd_tester_now(tester) - tester->profile->waits.timeout;
    const char *nack = pdc ? uetd_name_of(UETD_KIND_NACK_CODE, pdc->nack_code) : NULL;
    bool alive;
    if (nack && is_shortage(pdc->nack_code))
        return uetd_case_give_up(player->run,
                                 "the DUT keeps refusing packets with NACK %s (frame %" PRIu64
                                 "); if it holds fewer PDCs than the recording, state pds.max_pdcs",
                                 nack, pdc->nack_frame);
    if (nack && pdc->asked_to_close)
        return uetd_case_give_up(player->run, "the DUT had asked to close a PDC, and closed it");
    if (!uetd_tester_probe(tester, &alive))
        return false;
    if (!alive)
        return uetd_tester_give_up_silent(tester);
    uetd_oracle_overdue(tester->oracle, since);
    if (!role)
        return uetd_case_give_up(player->run, "the DUT does not answer on a PDC that is closing");
    char now[UETD_MESSAGE_TEXT];
    snprintf(now, sizeof now, "never finished%s%s", nack ? ", after NACK " : "", nack ? nack : "");
    enum uetd_rule_id rule = role->operation.mode == UETD_MODE_RUDI ? RULE_SES_123 : RULE_SES_030;
    differ(player, role, role->from_dut ? RULE_SES_201 : rule, UETD_SEVERITY_FAIL, now);
    player->run->stop = UETD_STEP_BREACHED;
    return false;
}
