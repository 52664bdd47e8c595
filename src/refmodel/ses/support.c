/*
 * Which requests the device declares, and which the protocol allows at all: the opcodes of each
 * header form and delivery mode, and the lengths of atomics. The same answers refuse an operation
 * at the initiator and a request at the target.
 */
#include "base/error.h"
#include "codec/names.h"
#include "refmodel/state.h"

#define FEATURE(name) UETD_BIT(UETD_FEATURE_##name)

/* SES-124. */
#define SMALL_OPCODES (UETD_OPCODE(NO_OP) | UETD_KEYED_OPCODES)
#define MEDIUM_OPCODES                                                                     \
    (SMALL_OPCODES | UETD_ATOMIC_REQUESTS | UETD_OPCODE(SEND) | UETD_OPCODE(TAGGED_SEND) | \
     UETD_OPCODE(DATAGRAM_SEND))
/* SES-121. */
#define RUDI_OPCODES \
    (UETD_OPCODE(NO_OP) | UETD_OPCODE(WRITE) | UETD_OPCODE(READ) | UETD_OPCODE(MSG_ERROR))

static const uint64_t opcode_needs[] = {
    [UETD_OP_NO_OP] = FEATURE(NO_OP),
    [UETD_OP_WRITE] = FEATURE(WRITE),
    [UETD_OP_READ] = FEATURE(READ),
    [UETD_OP_ATOMIC] = FEATURE(ATOMIC),
    [UETD_OP_FETCHING_ATOMIC] = FEATURE(FETCHING_ATOMIC),
    [UETD_OP_SEND] = FEATURE(SEND),
    [UETD_OP_RENDEZVOUS_SEND] = FEATURE(RENDEZVOUS),
    [UETD_OP_DATAGRAM_SEND] = FEATURE(UUD),
    [UETD_OP_DEFERRABLE_SEND] = FEATURE(SEND),
    [UETD_OP_TAGGED_SEND] = FEATURE(TAGGED),
    [UETD_OP_RENDEZVOUS_TSEND] = FEATURE(RENDEZVOUS) | FEATURE(TAGGED),
    [UETD_OP_DEFERRABLE_TSEND] = FEATURE(TAGGED),
    [UETD_OP_DEFERRABLE_RTR] = FEATURE(DEFERRABLE),
    [UETD_OP_TSEND_ATOMIC] = FEATURE(TAGGED_ATOMIC),
    [UETD_OP_TSEND_FETCH_ATOMIC] = FEATURE(TAGGED_ATOMIC),
    [UETD_OP_MSG_ERROR] = 0,
};

bool uetd_ses_needs(const struct uetd_model *model, enum uetd_feature_id feature,
                    struct uetd_error *error)
{
    return uetd_model_has(model, feature) ||
           UETD_FAIL(error, "the device does not declare the feature %s",
                     uetd_features[feature].name);
}

static uint64_t features_used(enum uetd_mode mode, unsigned next_hdr, const struct uetd_ses *header)
{
    static const uint64_t mode_needs[] = {FEATURE(RUD), FEATURE(ROD), FEATURE(RUDI), FEATURE(UUD)};
    return mode_needs[mode] | opcode_needs[header->opcode] |
           (header->rel ? FEATURE(RELATIVE) : FEATURE(ABSOLUTE)) | (header->dc ? FEATURE(DC) : 0) |
           (header->hd && header->som ? FEATURE(HEADER_DATA) : 0) |
           (next_hdr == UETD_HDR_REQUEST_SMALL ? FEATURE(SMALL_HEADER) : 0) |
           (next_hdr == UETD_HDR_REQUEST_MEDIUM ? FEATURE(MEDIUM_HEADER) : 0);
}

static uint8_t atomic_supported(const struct uetd_model *model, const struct uetd_ses *header)
{
    if (header->atomic_opcode > UETD_AMO_INVAL ||
        !UETD_IN(header->atomic_opcode, model->device.atomic_opcodes) ||
        (uetd_atomic_has_operands(header->atomic_opcode) &&
         !uetd_model_has(model, UETD_FEATURE_COMPARE_SWAP)))
        return UETD_RC_AMO_UNSUPPORTED_OP;
    if (!uetd_atomic_size(header->atomic_datatype) ||
        !UETD_IN(header->atomic_datatype, model->device.atomic_datatypes))
        return UETD_RC_AMO_UNSUPPORTED_DT;
    return UETD_RC_OK;
}

static uint8_t supported(const struct uetd_model *model, enum uetd_mode mode, unsigned next_hdr,
                         const struct uetd_ses *header)
{
    unsigned opcode = header->opcode;
    if (opcode >= UETD_COUNT(opcode_needs) ||
        (features_used(mode, next_hdr, header) & ~model->device.features))
        return UETD_RC_UNSUPPORTED_OP;
    if (UETD_IN(opcode, UETD_DEFERRABLE_OPCODES) &&
        !(model->device.features & (FEATURE(DEFERRABLE) | FEATURE(RECEIVE_DEFERRABLE))))
        return UETD_RC_UNSUPPORTED_OP;
    /* SES-139. */
    bool long_send = opcode == UETD_OP_SEND && header->request_length > model->device.payload_mtu;
    if ((model->device.max_message && header->request_length > model->device.max_message) ||
        (long_send && !uetd_model_has(model, UETD_FEATURE_LONG_SEND)))
        return UETD_RC_UNSUPPORTED_SIZE;
    return UETD_IN(opcode, UETD_ATOMIC_REQUESTS) ? atomic_supported(model, header) : UETD_RC_OK;
}

/* SES-091, SES-093, SES-095, SES-099. */
static bool atomic_length_legal(const struct uetd_ses *header)
{
    uint32_t size = uetd_atomic_size(header->atomic_datatype);
    uint32_t length = header->request_length;
    if (uetd_atomic_has_operands(header->atomic_opcode))
        return length == UETD_OPERANDS_SIZE;
    return size && length % size == 0 &&
           (length <= size || !UETD_IN(header->opcode, UETD_FETCHING_OPCODES));
}

static uint8_t legal(const struct uetd_model *model, enum uetd_mode mode, unsigned next_hdr,
                     const struct uetd_ses *header)
{
    unsigned opcode = header->opcode;
    bool compact = next_hdr != UETD_HDR_REQUEST_STD;
    if (compact &&
        !UETD_IN(opcode, next_hdr == UETD_HDR_REQUEST_SMALL ? SMALL_OPCODES : MEDIUM_OPCODES))
        return UETD_RC_UNSUPPORTED_OP;
    /* SES-020, SES-060. */
    if ((compact || mode == UETD_MODE_UUD) &&
        (!header->som || !header->eom || header->request_length > model->device.payload_mtu))
        return UETD_RC_OP_VIOLATION;
    if (mode == UETD_MODE_RUDI && (!UETD_IN(opcode, RUDI_OPCODES) || (header->hd && header->som)))
        return UETD_RC_OP_VIOLATION;
    /* SES-120. The reference provider sends SEND over UUD, and no rule forbids taking it. */
    if (mode == UETD_MODE_UUD ? opcode != UETD_OP_DATAGRAM_SEND && opcode != UETD_OP_SEND
                              : opcode == UETD_OP_DATAGRAM_SEND)
        return UETD_RC_OP_VIOLATION;
    if (UETD_IN(opcode, UETD_RENDEZVOUS_OPCODES) && header->eager_length > header->request_length)
        return UETD_RC_OP_VIOLATION;
    if (UETD_IN(opcode, UETD_ATOMIC_REQUESTS) && !atomic_length_legal(header))
        return UETD_RC_AMO_UNSUPPORTED_SIZE;
    return header->ver ? UETD_RC_UNSUPPORTED_OP : UETD_RC_OK;
}

uint8_t uetd_model_vet(const struct uetd_model *model, enum uetd_mode mode, unsigned next_hdr,
                       const struct uetd_ses *header)
{
    uint8_t code = supported(model, mode, next_hdr, header);
    return code == UETD_RC_OK ? legal(model, mode, next_hdr, header) : code;
}
