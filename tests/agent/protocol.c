/* The tester's end of the agent protocol against the agent's end, and against nonsense. */
#include "support/unit.h"

#include "agent/agent.h"
#include "agent/protocol.h"
#include "base/array.h"
#include "base/error.h"
#include "base/random.h"

#include <stdio.h>
#include <string.h>

static struct uetd_error error;
static struct uetd_call seen;
static char sent[UETD_LINE_LIMIT];
static char answer[UETD_LINE_LIMIT];
static uint8_t memory[3 * UETD_AGENT_DATA_LIMIT];

static enum uetd_answer handle(void *context, struct uetd_call *call, struct uetd_error *problem)
{
    (void)context;
    seen = *call;
    call->region.key = 0;
    call->region.address.resource_index = 7;
    call->completion = (struct uetd_completion){.kind = UETD_COMPLETION_RECEIVE,
                                                .id = 9,
                                                .failed = true,
                                                .return_code = UETD_RC_TOO_LONG,
                                                .tag = UINT64_MAX};
    if (call->verb == UETD_VERB_READ || call->verb == UETD_VERB_WRITE)
        return uetd_call_access(call, memory, sizeof memory, problem);
    return UETD_ANSWER_OK;
}

/* The context is a canned answer, or NULL for a true one. */
static char *exchange(void *context, char *request, struct uetd_error *problem)
{
    (void)problem;
    snprintf(sent, sizeof sent, "%s", request);
    if (context)
        snprintf(answer, sizeof answer, "%s", (const char *)context);
    else
        uetd_call_answer(request, handle, NULL, answer);
    return answer;
}

static void an_operation_arrives_whole(void **state)
{
    (void)state;
    struct uetd_agent *agent = &(struct uetd_agent){exchange, NULL, .ipv6 = true};
    struct uetd_random random = {1};
    for (unsigned round = 0; round < 200; round++) {
        struct uetd_operation operation;
        memset(&operation, 0, sizeof operation);
#define ANY(member) uetd_random_fill(&random, (uint8_t *)&operation.member, sizeof operation.member)
        ANY(peer.ip), ANY(address.job_id), ANY(address.pid_on_fep), ANY(address.resource_index);
        ANY(address.generation), ANY(opcode), ANY(channel), ANY(length), ANY(pattern);
        ANY(buffer_offset), ANY(match_bits), ANY(header_data), ANY(eager_length);
        ANY(atomic_opcode), ANY(atomic_datatype), ANY(compare_value), ANY(swap_value);
        operation.id = round + 1;
        operation.peer.mac = uetd_random_next(&random) >> 16;
        operation.mode = round % 4;
        operation.form = round % 3;
        operation.dc = round & 1;
        operation.hd = round & 2;
        operation.address.relative = round & 4;
        assert_int_equal(uetd_agent_start(agent, &operation, &error), UETD_ANSWER_OK);
        assert_memory_equal(&seen.operation, &operation, sizeof operation);
    }
}

static void lines_are_as_the_manual_shows(void **state)
{
    (void)state;
    struct uetd_agent *agent = &(struct uetd_agent){exchange, NULL, .ipv6 = false};
    struct uetd_region region = {.id = 1, .length = 4096, .key = 0x77, .address.job_id = 1};
    assert_int_equal(uetd_agent_register(agent, &region, &error), UETD_ANSWER_OK);
    assert_string_equal(sent, "register id=1 length=4096 job_id=1 key=0x77");
    assert_int_equal(region.key, 0);
    assert_int_equal(region.address.resource_index, 7);

    struct uetd_operation send = {.id = 2, .opcode = UETD_OP_SEND, .length = 2};
    send.data = (const uint8_t *)"\xbe\xef";
    send.peer.ip.low = 0xc0000201;
    assert_int_equal(uetd_agent_start(agent, &send, &error), UETD_ANSWER_OK);
    assert_string_equal(sent,
                        "start id=2 opcode=send mode=rud length=2 peer_ip=192.0.2.1 data=beef");

    struct uetd_completion completion;
    assert_int_equal(uetd_agent_poll(agent, &completion, &error), UETD_ANSWER_OK);
    assert_true(completion.failed && completion.id == 9 && completion.tag == UINT64_MAX);
    assert_int_equal(completion.kind, UETD_COMPLETION_RECEIVE);
    assert_int_equal(completion.return_code, UETD_RC_TOO_LONG);
}

static void long_memory_goes_in_pieces(void **state)
{
    (void)state;
    static uint8_t bytes[2 * UETD_AGENT_DATA_LIMIT + 5];
    static uint8_t back[sizeof bytes];
    struct uetd_agent *agent = &(struct uetd_agent){exchange, NULL, .ipv6 = false};
    uetd_random_fill(&(struct uetd_random){2}, bytes, sizeof bytes);
    assert_int_equal(uetd_agent_write(agent, 1, 3, bytes, sizeof bytes, &error), UETD_ANSWER_OK);
    assert_memory_equal(memory + 3, bytes, sizeof bytes);
    assert_int_equal(uetd_agent_read(agent, 1, 3, back, sizeof back, &error), UETD_ANSWER_OK);
    assert_memory_equal(back, bytes, sizeof bytes);
    assert_int_equal(uetd_agent_read(agent, 1, sizeof memory, back, 1, &error), UETD_ANSWER_ERROR);
    assert_false(agent->broken);
}

static void bad_answers_are_quoted(void **state)
{
    (void)state;
    static const struct {
        const char *line, *text;
        enum uetd_answer answer;
        bool broken;
    } cases[] = {
        {"ok data=00 vendor=1", "", UETD_ANSWER_OK, false},
        {"unsupported not here", "answered 'unsupported not here'", UETD_ANSWER_UNSUPPORTED, false},
        {"error no", "answered 'error no'", UETD_ANSWER_ERROR, false},
        {"Segmentation\a fault", "sent 'Segmentation? fault'", UETD_ANSWER_ERROR, true},
        {"ok", "sent 'ok': data has 0 bytes, not 1", UETD_ANSWER_ERROR, true},
        {"ok data=0g", "sent 'ok data=0g': data: byte 0", UETD_ANSWER_ERROR, true},
        {"ok data", "'data' is not key=value", UETD_ANSWER_ERROR, true},
    };
    for (size_t i = 0; i < UETD_COUNT(cases); i++) {
        struct uetd_agent *agent =
            &(struct uetd_agent){exchange, (void *)cases[i].line, .ipv6 = false};
        uint8_t byte;
        assert_int_equal(uetd_agent_read(agent, 1, 0, &byte, 1, &error), cases[i].answer);
        assert_non_null(strstr(error.text, cases[i].text));
        assert_int_equal(agent->broken, cases[i].broken);
    }
}

static void bad_requests_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"dance", "unsupported unknown verb 'dance'"},
        {"post id=1 colour=red", "unsupported post has no key 'colour'"},
        {"post length=1", "error id is missing or 0"},
        {"post id=0x100000000", "error id: 0x100000000 is not from 0 to 4294967295"},
        {"start id=1 opcode=wrote", "error opcode: 'wrote' is no known name"},
        {"start id=1 length=3 data=00", "error data has 1 bytes, which is not length"},
        {"read id=1 length=16385", "error length is more than 16384"},
        {"write id=1 offset=0xffffffffffffffff data=00", "error that is beyond buffer 1"},
    };
    for (size_t i = 0; i < UETD_COUNT(cases); i++) {
        snprintf(sent, sizeof sent, "%s", cases[i][0]);
        uetd_call_answer(sent, handle, NULL, answer);
        assert_string_equal(answer, cases[i][1]);
    }
}

UNIT_MAIN(cmocka_unit_test(an_operation_arrives_whole),
          cmocka_unit_test(lines_are_as_the_manual_shows),
          cmocka_unit_test(long_memory_goes_in_pieces), cmocka_unit_test(bad_answers_are_quoted),
          cmocka_unit_test(bad_requests_are_refused))
