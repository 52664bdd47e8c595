/*
 * Plays a spelled-out RoCE conversation to the RoCE oracle, with a fault's tamper lines applied. It
 * tests the oracle and never a device: a device's RoCE is judged by `check`.
 */
#include "runner/bench.h"

#include "codec/roce.h"
#include "oracle/roce/roce.h"
#include "script/pattern.h"

#include <stdlib.h>
#include <string.h>

enum {
    REQUESTER_QP = 17,
    RESPONDER_QP = 34,
    SOURCE_PORT = 0xc001,
    DEFAULT_PKEY = 0xffff,
    HOP_LIMIT = 64,
    NO_CREDIT_GIVEN = 0x1f,
};

struct bench {
    struct uetd_roce_config config;
    struct uetd_roce_oracle *oracle; /* from the first packet on */
    int64_t carrier;
    uetd_time now;
    struct uetd_tamper tamper; /* only its lines, which are the fault's */
};

struct draft {
    struct uetd_roce roce;
    bool has_pad;
    bool bare;         /* without the extension headers of its opcode */
    uetd_time earlier; /* than the script has it */
};

static bool begin(struct uetd_case *run)
{
    const struct uetd_recording *recording = &run->outcome->recording;
    if (run->profile->attachment != UETD_ATTACH_MODEL)
        return uetd_case_skip(run, "RoCE is judged passively: give a capture to `uetdrill check`");
    struct bench *bench = run->state = calloc(1, sizeof *bench);
    if (!bench)
        return UETD_FAIL_MEMORY(run->scope.error);
    bench->carrier = 4;
    if (recording->frames.count)
        bench->now = recording->frames.items[recording->frames.count - 1].time + UETD_SECOND;
    const struct uetd_statement *line = run->deviation ? run->deviation->definition->body : NULL;
    for (; (line = uetd_statement_find(line, "tamper")); line = line->next)
        if (!uetd_pattern_tamper(&run->scope, line, &bench->tamper))
            return false;
    return true;
}

static bool end(struct uetd_case *run)
{
    struct bench *bench = run->state;
    if (bench && bench->oracle) {
        uetd_roce_oracle_finish(bench->oracle);
        uetd_roce_oracle_free(bench->oracle);
    }
    if (bench)
        uetd_tamper_free(&bench->tamper);
    free(bench);
    return true;
}

static bool set_fields(struct uetd_case *run, const struct uetd_statement *statement,
                       struct draft *draft)
{
#define KEY(name, member) UETD_SETTING(struct draft, name, NUMBER, member)
    static const struct uetd_setting keys[] = {
        {KEY("opcode", roce.bth.opcode)},
        {KEY("psn", roce.bth.psn)},
        {KEY("qp", roce.bth.destqp)},
        {KEY("ackreq", roce.bth.ackreq)},
        {KEY("se", roce.bth.se)},
        {KEY("becn", roce.bth.becn)},
        {KEY("tver", roce.bth.tver)},
        {KEY("pad", roce.bth.padcnt)},
        {KEY("bytes", roce.payload_size)},
        {KEY("length", roce.reth.length)},
        {KEY("address", roce.reth.address)},
        {KEY("address", roce.atomic.address)},
        {KEY("syndrome", roce.aeth.syndrome)},
        {KEY("msn", roce.aeth.msn)},
        {KEY("result", roce.atomic_result)},
        {KEY("ecn", roce.ip.ecn)},
        {KEY("df", roce.ip.df)},
        {KEY("sport", roce.udp.sport)},
        {KEY("checksum", roce.udp.checksum)},
        {KEY("icrc", roce.icrc)},
        {KEY("bare", bare)},
        {KEY("earlier", earlier)},
        {0},
    };
    draft->has_pad |= uetd_statement_option(statement, "pad") != NULL;
    return uetd_eval_settings(&run->scope, statement, keys, draft);
}

static struct uetd_wide address_of(const struct bench *bench, bool requester)
{
    uint64_t host = requester ? 1 : 2;
    if (bench->carrier == 4)
        return (struct uetd_wide){0, 0xc0000200 | host};
    return (struct uetd_wide){UINT64_C(0x20010db800000000) | (uint64_t)bench->carrier, host};
}

static struct draft usual_packet(const struct bench *bench, bool request, uint8_t opcode)
{
    bool v1 = bench->carrier == 1, ipv6 = bench->carrier != 4;
    bool cnp = uetd_roce_opcode(opcode)->operation == UETD_ROCE_CNP;
    return (struct draft){
        .roce = {
            .v1 = v1,
            .ipv6 = ipv6,
            .ip = {.version = ipv6 ? 6 : 4,
                   .ecn = UETD_ECN_ECT0,
                   .df = 1,
                   .ttl = HOP_LIMIT,
                   .protocol = v1 ? UETD_ROCE_NEXT_HEADER : UETD_PROTOCOL_UDP,
                   .src = address_of(bench, request),
                   .dst = address_of(bench, !request)},
            .udp = {.sport = SOURCE_PORT, .dport = UETD_ROCE_PORT},
            .bth = {.opcode = opcode,
                    .pkey = DEFAULT_PKEY,
                    .becn = cnp,
                    .destqp = request ? RESPONDER_QP : REQUESTER_QP},
            /* Distinct bytes, so that another dissector's reading can be compared with ours. */
            .deth = {.qkey = 0x01020304, .srcqp = REQUESTER_QP},
            .reth = {.address = 0x1112131415161718, .rkey = 0x21222324},
            .atomic = {0x1112131415161718, 0x3132333435363738, 0x4142434445464748, 0x21222324},
            .aeth.syndrome = NO_CREDIT_GIVEN,
            .immdt = 0x51525354,
            .invalidate_rkey = 0x61626364,
            .payload_size = cnp ? UETD_ROCE_CNP_SIZE : 0,
        }};
}

static bool play(struct uetd_case *run, struct draft draft, bool request)
{
    struct bench *bench = run->state;
    struct uetd_recording *recording = &run->outcome->recording;
    uint8_t frame[UETD_MAX_FRAME];
    if (!draft.has_pad)
        draft.roce.bth.padcnt = -draft.roce.payload_size % 4;
    if (draft.bare)
        draft.roce.headers = 1U << UETD_ROCE_BTH;
    size_t length = uetd_roce_encode(&draft.roce, frame, sizeof frame);
    if (!length)
        return UETD_FAIL(run->scope.error, "a RoCE packet does not fit in a frame");
    bench->now += UETD_US - UETD_MIN(draft.earlier, bench->now);
    if (!bench->oracle)
        bench->oracle = uetd_roce_oracle_new(bench->config, run->outcome->ledger);
    if (!bench->oracle || !uetd_recording_add(recording, bench->now, 0, !request, frame, length))
        return UETD_FAIL_MEMORY(run->scope.error);
    struct uetd_packet packet;
    uetd_decode(&(struct uetd_wire){0}, (struct uetd_bytes){frame, length, length}, &packet);
    uetd_roce_oracle_packet(bench->oracle, recording->frames.count, bench->now, &packet);
    return true;
}

/* A condition holds if setting its field would change nothing. */
static bool holds(struct uetd_case *run, const struct uetd_statement *line,
                  struct uetd_node condition, const struct draft *spelled, bool *held)
{
    struct uetd_statement alone = *line;
    struct draft changed;
    if (uetd_words_have("at nth", condition.name))
        return UETD_FAIL_AT(&condition, run->scope.error, "write psn=, or skip= and count=");
    memcpy(&changed, spelled, sizeof changed);
    condition.next = NULL;
    alone.arguments = &condition;
    if (!set_fields(run, &alone, &changed))
        return false;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): its padding was copied too */
    *held = memcmp(&changed.roce, &spelled->roce, sizeof changed.roce) == 0;
    return true;
}

/* Gives the line's action if the packet has its opcode and meets its conditions; else NULL. */
static bool match(struct uetd_case *run, const struct uetd_statement *line,
                  const struct draft *spelled, struct uetd_node **action)
{
    int64_t opcode;
    if (!uetd_eval(&run->scope, uetd_statement_operand(line, 0), &opcode))
        return false;
    bool held = opcode == spelled->roce.bth.opcode;
    struct uetd_node *node = line->arguments;
    for (; held && (node->kind != UETD_NODE_KEYWORD || uetd_words_have("in out", node->name));
         node = node->next)
        if (node->kind == UETD_NODE_OPTION && !holds(run, line, *node, spelled, &held))
            return false;
    *action = held ? node : NULL;
    return true;
}

/* Lines match the packet as the script spells it. A request goes out, and a response in. */
static bool apply_lines(struct uetd_case *run, enum uetd_way way, struct draft *draft, int *copies)
{
    struct uetd_tamper *tamper = &((struct bench *)run->state)->tamper;
    const struct draft spelled = *draft;
    UETD_EACH (line, tamper->lines) {
        struct uetd_statement changes = *(const struct uetd_statement *)line->source;
        if (line->way != way)
            continue;
        if (!match(run, line->source, &spelled, &changes.arguments))
            return false;
        if (!changes.arguments || !uetd_tamper_takes_turn(line))
            continue;
        if (line->action == UETD_ACTION_SET && !set_fields(run, &changes, draft))
            return false;
        *copies += (line->action == UETD_ACTION_REPEAT) - (line->action == UETD_ACTION_DROP);
    }
    return true;
}

static enum uetd_step execute_packet(struct uetd_case *run, const struct uetd_statement *statement)
{
    bool request = uetd_statement_is(statement, "request");
    int64_t opcode;
    int copies = 1;
    if (!uetd_eval(&run->scope, uetd_statement_operand(statement, 0), &opcode))
        return uetd_case_stopped(run);
    struct draft draft = usual_packet(run->state, request, (uint8_t)opcode);
    if (!set_fields(run, statement, &draft) ||
        !apply_lines(run, request ? UETD_OUT : UETD_IN, &draft, &copies))
        return uetd_case_stopped(run);
    for (; copies > 0; copies--)
        if (!play(run, draft, request))
            return uetd_case_stopped(run);
    return UETD_STEP_NEXT;
}

static enum uetd_step execute_tap(struct uetd_case *run, const struct uetd_statement *statement)
{
    ((struct bench *)run->state)->config.vantage =
        uetd_statement_has(statement, "requester") ? UETD_VANTAGE_INITIATOR : UETD_VANTAGE_TARGET;
    return UETD_STEP_NEXT;
}

static enum uetd_step execute_carrier(struct uetd_case *run, const struct uetd_statement *statement)
{
    return uetd_step_after(
        run, uetd_eval(&run->scope, statement->arguments, &((struct bench *)run->state)->carrier));
}

static enum uetd_step execute_wait(struct uetd_case *run, const struct uetd_statement *statement)
{
    int64_t span;
    if (!uetd_eval(&run->scope, statement->arguments, &span))
        return uetd_case_stopped(run);
    ((struct bench *)run->state)->now += (uetd_time)UETD_MAX(span, 0);
    return UETD_STEP_NEXT;
}

static bool value(const struct uetd_scope *scope, const struct uetd_node *node, int64_t *number)
{
    (void)number;
    return UETD_FAIL_AT(node, scope->error, "the roce bench has no value '%s'", node->name);
}

static uetd_executor *const executors[] = {
#define STATEMENT(verb, executor, ...) executor,
#include "script/statements/roce.def"
#undef STATEMENT
};

const struct uetd_bench uetd_bench_roce = {
    .dialect = &uetd_dialect_roce,
    .executors = executors,
    .begin = begin,
    .end = end,
    .value = value,
};
