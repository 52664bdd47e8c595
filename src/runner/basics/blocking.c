/* Which broken basic, if any, a case depends on. */
#include "runner/basics/probe.h"

#include "device/opcodes.h"

#include <ctype.h>
#include <stdio.h>

#define SENDS (UETD_RECEIVED_OPCODES & ~UETD_ATOMIC_REQUESTS)

/* A script that has one of these words looks at what a response says, or has a PDC closed. */
static const char response_words[] =
    "return_code modified_length list message_id failed status key force unexpected req_clear "
    "response default_response no_response response_w_data response_data response_data_small";
static const char closing_words[] = "closed close close_command";

static bool text_mentions(const char *text, const char *words)
{
    while (*text && *text != '"') {
        char word[UETD_WORD_TEXT];
        size_t length = 0;
        while (isalnum((unsigned char)text[length]) || text[length] == '_')
            length++;
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        if (length && uetd_words_have(words, word))
            return true;
        text += length ? length : 1;
    }
    return false;
}

static bool mentions(const struct uetd_statement *statement, const char *words)
{
    for (; statement; statement = statement->next) {
        if (!(statement->syntax->flags & UETD_HEADER) && text_mentions(statement->text, words))
            return true;
        if (mentions(statement->body, words) || mentions(statement->otherwise, words))
            return true;
    }
    return false;
}

static enum uetd_basic_operation class_of(unsigned opcode)
{
    if (opcode == UETD_OP_WRITE)
        return UETD_BASIC_WRITE;
    if (opcode == UETD_OP_READ)
        return UETD_BASIC_READ;
    return UETD_IN(opcode, SENDS) ? UETD_BASIC_SEND : UETD_BASIC_OTHER;
}

/* An operation with no basic of its own is blocked only if no write or send works either. */
static const struct uetd_basic *blocker_of(const struct uetd_basics *basics,
                                           struct uetd_basic_plan need)
{
    const struct uetd_basic_fact(*facts)[UETD_BASIC_LONG + 1] =
        basics->facts[need.from_dut][need.mode];
    if (need.operation != UETD_BASIC_OTHER && facts[need.operation][need.kind].known)
        return facts[need.operation][need.kind].blocker;
    if (need.operation == UETD_BASIC_READ)
        need.kind = UETD_BASIC_EMPTY; /* its requests carry no data */
    const struct uetd_basic_fact *write = &facts[UETD_BASIC_WRITE][need.kind];
    const struct uetd_basic_fact *send = &facts[UETD_BASIC_SEND][need.kind];
    if ((write->known && !write->blocker) || (send->known && !send->blocker))
        return NULL;
    return write->blocker ? write->blocker : send->blocker;
}

/* The target of a rendezvous reads the data, and that of a deferred send asks for it again. */
static const struct uetd_basic *blocker_of_return(const struct uetd_basics *basics,
                                                  struct uetd_basic_plan need, unsigned opcode)
{
    if (!UETD_IN(opcode, UETD_RENDEZVOUS_OPCODES | UETD_DEFERRABLE_OPCODES))
        return NULL;
    bool pulls = UETD_IN(opcode, UETD_RENDEZVOUS_OPCODES);
    need.from_dut = !need.from_dut;
    need.operation = pulls ? UETD_BASIC_READ : UETD_BASIC_OTHER;
    need.kind = pulls ? need.kind : UETD_BASIC_EMPTY;
    return blocker_of(basics, need);
}

static bool block(struct uetd_case *run, const struct uetd_basic *blocker)
{
    struct uetd_basics *basics = run->session->basics;
    if (!basics->blocker)
        basics->blocker = blocker;
    return uetd_case_skip(run, "blocked by %s", blocker->id);
}

static const struct uetd_basics *binding_basics(const struct uetd_case *run)
{
    const struct uetd_basics *basics = run->session->basics;
    return basics && basics->may_block ? basics : NULL;
}

bool uetd_basics_admit_case(struct uetd_case *run)
{
    const struct uetd_basics *basics = binding_basics(run);
    if (basics && basics->silent)
        return block(run, basics->silent);
    return uetd_haste_admit_case(run);
}

bool uetd_basics_admit_packet(struct uetd_case *run, const struct uetd_packet *sent)
{
    const struct uetd_basics *basics = binding_basics(run);
    if (!basics || !basics->unestablished || uetd_case_has_ended(run))
        return true;
    return !uetd_packet_is_request(sent) || sent->pds.flags.syn ||
           block(run, basics->unestablished);
}

bool uetd_basics_admit_probe(struct uetd_case *run)
{
    const struct uetd_basics *basics = binding_basics(run);
    return !basics || !basics->deaf || block(run, basics->deaf);
}

bool uetd_basics_admit_message(struct uetd_case *run, const struct uetd_operation *operation,
                               bool from_dut)
{
    const struct uetd_basics *basics = binding_basics(run);
    const struct uetd_statement *script = run->test->tree->statements;
    if (!basics)
        return true;
    struct uetd_basic_plan need = {UETD_BASIC_LONG, from_dut, operation->mode,
                                   class_of(operation->opcode)};
    if (operation->length <= run->profile->device.payload_mtu)
        need.kind = operation->length ? UETD_BASIC_SHORT : UETD_BASIC_EMPTY;
    const struct uetd_basic *blocker = blocker_of(basics, need);
    /* A wrong mode leaves a basic inconclusive, and is the very thing that this rule is about. */
    if (blocker && blocker->outcome.verdict == UETD_VERDICT_INCONCLUSIVE &&
        uetd_test_covers(run->test, RULE_SES_053))
        return true;
    if (!blocker)
        blocker = blocker_of_return(basics, need, operation->opcode);
    if (!blocker && !from_dut && basics->unresponsive &&
        (UETD_IN(operation->opcode, UETD_RETURNING_OPCODES) || mentions(script, response_words)))
        blocker = basics->unresponsive;
    if (!blocker && !from_dut && basics->unclosed && mentions(script, closing_words))
        blocker = basics->unclosed;
    return blocker ? block(run, blocker) : uetd_haste_admit_message(run);
}

uetd_time uetd_basics_patience(const struct uetd_case *run, uetd_time usual)
{
    const struct uetd_basics *basics = run->session->basics;
    bool is_hopeless = run->session->probing &&
                       uetd_ledger_has_failure(run->outcome->ledger, run->profile->overrides);
    if (basics && (basics->lingers || is_hopeless))
        return UETD_MIN(usual, run->profile->waits.grace);
    if (run->session->probing)
        return UETD_MIN(usual, UETD_MAX(run->profile->waits.timeout, run->profile->device.rto));
    return usual;
}

void uetd_basics_before_test(struct uetd_basics *basics, bool may_block)
{
    if (!basics)
        return;
    basics->may_block = may_block;
    basics->blocker = NULL;
    basics->haste.test_began = 0;
}

void uetd_basics_after_test(struct uetd_basics *basics, struct uetd_result *result)
{
    if (!basics || !basics->blocker || result->outcome == UETD_VERDICT_INCONCLUSIVE)
        return;
    uetd_error_set(&basics->reason, "blocked by %s", basics->blocker->id);
    result->outcome = UETD_VERDICT_SKIP;
    result->exempt = result->partial = false;
    result->reason = basics->reason.text;
    result->blocked_by = basics->blocker->id;
}
