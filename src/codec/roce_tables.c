/* What RoCE's fields and opcodes are, and what they are called. */
#include "codec/roce.h"

#include "base/array.h"
#include "base/text.h"
#include "codec/member.h"

enum {
    OPERATION_MASK = 0x1f,
    LAST_UC_OPERATION = 0x0b,
    UD_SEND_ONLY = 0x64,
    UD_SEND_ONLY_IMMEDIATE = 0x65,
    CNP = 0x81,
};

#define FIELD(name, header, offset, width, member)                                   \
    {                                                                                \
        name, UETD_ROCE_##header, offset, width, offsetof(struct uetd_roce, member), \
            sizeof(((struct uetd_roce *)0)->member)                                  \
    }

const struct uetd_roce_field uetd_roce_fields[] = {
    FIELD("grh.version", GRH, 0, 4, ip.version),
    FIELD("grh.dscp", GRH, 4, 6, ip.dscp),
    FIELD("grh.ecn", GRH, 10, 2, ip.ecn),
    FIELD("grh.flow_label", GRH, 12, 20, ip.flow_label),
    FIELD("grh.length", GRH, 32, 16, ip.length),
    FIELD("grh.next_header", GRH, 48, 8, ip.protocol),
    FIELD("grh.hop_limit", GRH, 56, 8, ip.ttl),
    FIELD("grh.sgid", GRH, 64, 128, ip.src),
    FIELD("grh.dgid", GRH, 192, 128, ip.dst),
    FIELD("bth.opcode", BTH, 0, 8, bth.opcode),
    FIELD("bth.se", BTH, 8, 1, bth.se),
    FIELD("bth.migreq", BTH, 9, 1, bth.migreq),
    FIELD("bth.padcnt", BTH, 10, 2, bth.padcnt),
    FIELD("bth.tver", BTH, 12, 4, bth.tver),
    FIELD("bth.pkey", BTH, 16, 16, bth.pkey),
    FIELD("bth.fecn", BTH, 32, 1, bth.fecn),
    FIELD("bth.becn", BTH, 33, 1, bth.becn),
    FIELD("bth.destqp", BTH, 40, 24, bth.destqp),
    FIELD("bth.ackreq", BTH, 64, 1, bth.ackreq),
    FIELD("bth.psn", BTH, 72, 24, bth.psn),
    FIELD("deth.qkey", DETH, 0, 32, deth.qkey),
    FIELD("deth.srcqp", DETH, 40, 24, deth.srcqp),
    FIELD("reth.address", RETH, 0, 64, reth.address),
    FIELD("reth.rkey", RETH, 64, 32, reth.rkey),
    FIELD("reth.length", RETH, 96, 32, reth.length),
    FIELD("atomiceth.address", ATOMIC_ETH, 0, 64, atomic.address),
    FIELD("atomiceth.rkey", ATOMIC_ETH, 64, 32, atomic.rkey),
    FIELD("atomiceth.swap_add", ATOMIC_ETH, 96, 64, atomic.swap_add),
    FIELD("atomiceth.compare", ATOMIC_ETH, 160, 64, atomic.compare),
    FIELD("aeth.syndrome", AETH, 0, 8, aeth.syndrome),
    FIELD("aeth.msn", AETH, 8, 24, aeth.msn),
    FIELD("atomicacketh.result", ATOMIC_ACK_ETH, 0, 64, atomic_result),
    FIELD("immdt", IMMDT, 0, 32, immdt),
    FIELD("ieth.rkey", IETH, 0, 32, invalidate_rkey),
    FIELD("icrc", ICRC, 0, 32, icrc),
    {0},
};

const uint8_t uetd_roce_header_sizes[UETD_ROCE_HEADER_COUNT] = {
    [UETD_ROCE_GRH] = 40,           [UETD_ROCE_BTH] = 12,
    [UETD_ROCE_DETH] = 8,           [UETD_ROCE_RETH] = 16,
    [UETD_ROCE_ATOMIC_ETH] = 28,    [UETD_ROCE_AETH] = 4,
    [UETD_ROCE_ATOMIC_ACK_ETH] = 8, [UETD_ROCE_IMMDT] = 4,
    [UETD_ROCE_IETH] = 4,           [UETD_ROCE_ICRC] = UETD_ICRC_SIZE,
};

struct uetd_wide uetd_roce_get(const struct uetd_roce_field *field, const struct uetd_roce *roce)
{
    return uetd_member_get((const char *)roce + field->member, field->member_size);
}

void uetd_roce_set(const struct uetd_roce_field *field, struct uetd_roce *roce,
                   struct uetd_wide value)
{
    uetd_member_set((char *)roce + field->member, field->member_size, value);
}

#define WITH(header) (1U << UETD_ROCE_##header)
#define OPCODE(name, operation, place, extensions)                 \
    {                                                              \
        name, UETD_ROCE_##operation, UETD_ROCE_##place, extensions \
    }

const struct uetd_roce_opcode *uetd_roce_opcode(uint8_t opcode)
{
    static const struct uetd_roce_opcode connected[OPERATION_MASK + 1] = {
        [0x00] = OPCODE("SEND_FIRST", SEND, FIRST, 0),
        [0x01] = OPCODE("SEND_MIDDLE", SEND, MIDDLE, 0),
        [0x02] = OPCODE("SEND_LAST", SEND, LAST, 0),
        [0x03] = OPCODE("SEND_LAST_IMMEDIATE", SEND, LAST, WITH(IMMDT)),
        [0x04] = OPCODE("SEND_ONLY", SEND, ONLY, 0),
        [0x05] = OPCODE("SEND_ONLY_IMMEDIATE", SEND, ONLY, WITH(IMMDT)),
        [0x06] = OPCODE("WRITE_FIRST", WRITE, FIRST, WITH(RETH)),
        [0x07] = OPCODE("WRITE_MIDDLE", WRITE, MIDDLE, 0),
        [0x08] = OPCODE("WRITE_LAST", WRITE, LAST, 0),
        [0x09] = OPCODE("WRITE_LAST_IMMEDIATE", WRITE, LAST, WITH(IMMDT)),
        [0x0a] = OPCODE("WRITE_ONLY", WRITE, ONLY, WITH(RETH)),
        [0x0b] = OPCODE("WRITE_ONLY_IMMEDIATE", WRITE, ONLY, WITH(RETH) | WITH(IMMDT)),
        [0x0c] = OPCODE("READ_REQUEST", READ, ONLY, WITH(RETH)),
        [0x0d] = OPCODE("READ_RESPONSE_FIRST", READ_RESPONSE, FIRST, WITH(AETH)),
        [0x0e] = OPCODE("READ_RESPONSE_MIDDLE", READ_RESPONSE, MIDDLE, 0),
        [0x0f] = OPCODE("READ_RESPONSE_LAST", READ_RESPONSE, LAST, WITH(AETH)),
        [0x10] = OPCODE("READ_RESPONSE_ONLY", READ_RESPONSE, ONLY, WITH(AETH)),
        [0x11] = OPCODE("ACKNOWLEDGE", ACK, ONLY, WITH(AETH)),
        [0x12] = OPCODE("ATOMIC_ACKNOWLEDGE", ATOMIC_ACK, ONLY, WITH(AETH) | WITH(ATOMIC_ACK_ETH)),
        [0x13] = OPCODE("COMPARE_SWAP", ATOMIC, ONLY, WITH(ATOMIC_ETH)),
        [0x14] = OPCODE("FETCH_ADD", ATOMIC, ONLY, WITH(ATOMIC_ETH)),
        [0x16] = OPCODE("SEND_LAST_INVALIDATE", SEND, LAST, WITH(IETH)),
        [0x17] = OPCODE("SEND_ONLY_INVALIDATE", SEND, ONLY, WITH(IETH)),
    };
    static const struct uetd_roce_opcode datagram[] = {
        OPCODE("SEND_ONLY", SEND, ONLY, WITH(DETH)),
        OPCODE("SEND_ONLY_IMMEDIATE", SEND, ONLY, WITH(DETH) | WITH(IMMDT)),
    };
    static const struct uetd_roce_opcode cnp = OPCODE("CNP", CNP, ONLY, 0), unknown;

    unsigned service = opcode >> 5, operation = opcode & OPERATION_MASK;
    if (service == UETD_ROCE_RC || (service == UETD_ROCE_UC && operation <= LAST_UC_OPERATION))
        return &connected[operation];
    if (opcode == UD_SEND_ONLY || opcode == UD_SEND_ONLY_IMMEDIATE)
        return &datagram[opcode - UD_SEND_ONLY];
    return opcode == CNP ? &cnp : &unknown;
}

static const char *syndrome_name(unsigned syndrome)
{
    static const char *const naks[] = {"NAK_SEQUENCE", "NAK_INVALID_REQUEST", "NAK_ACCESS",
                                       "NAK_OPERATIONAL", "NAK_INVALID_RD_REQUEST"};
    if (syndrome < UETD_ROCE_RNR_END)
        return syndrome < UETD_ROCE_RNR ? "ACK" : "RNR";
    unsigned nak = syndrome - UETD_ROCE_NAK_SEQUENCE;
    return nak < UETD_COUNT(naks) ? naks[nak] : "reserved";
}

#define PUT(...) uetd_text_append(buffer, UETD_SUMMARY_TEXT, __VA_ARGS__)

static void print_transport(const struct uetd_roce *roce, char buffer[UETD_SUMMARY_TEXT])
{
    static const char *const services[] = {" RC", " UC", " RD", " UD", "", " XRC", "", ""};
    const char *name = uetd_roce_opcode(roce->bth.opcode)->name;
    PUT("%s", services[uetd_roce_service(roce)]);
    if (name)
        PUT(" %s", name);
    else
        PUT(" opcode=%#x", roce->bth.opcode);
    PUT(" destqp=%u psn=%u%s", roce->bth.destqp, roce->bth.psn, roce->bth.ackreq ? " ackreq" : "");
    if (roce->headers & WITH(RETH))
        PUT(" length=%u", roce->reth.length);
    if (roce->headers & WITH(AETH))
        PUT(" %s msn=%u", syndrome_name(roce->aeth.syndrome), roce->aeth.msn);
}

size_t uetd_roce_summary(const struct uetd_roce *roce, char buffer[UETD_SUMMARY_TEXT])
{
    strcpy(buffer, roce->v1 ? "RoCEv1" : "RoCEv2");
    if (roce->headers & WITH(BTH))
        print_transport(roce, buffer);
    if (roce->payload_size)
        PUT(" bytes=%u", roce->payload_size);
    if (roce->ip.ecn == UETD_ECN_CE)
        PUT(" CE");
    if (roce->icrc_state == UETD_CRC_BAD || roce->icrc_state == UETD_CRC_SWAPPED)
        PUT(" [bad ICRC]");
    if (roce->problem)
        PUT(" [%s]", roce->problem);
    return strlen(buffer);
}
