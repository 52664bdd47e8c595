/* An endpoint's upper side. The model implements it, and the agent protocol carries it. */
#ifndef UETD_DEVICE_VERBS_H
#define UETD_DEVICE_VERBS_H

#include "device/device.h"

/* Buffers and operations are named by a nonzero id that the caller picks, unique until a reset. */
typedef uint32_t uetd_id;

enum uetd_mode {
    UETD_MODE_RUD,
    UETD_MODE_ROD,
    UETD_MODE_RUDI,
    UETD_MODE_UUD
};
enum uetd_form {
    UETD_FORM_STANDARD,
    UETD_FORM_MEDIUM,
    UETD_FORM_SMALL
};

enum uetd_answer {
    UETD_ANSWER_OK,
    UETD_ANSWER_UNSUPPORTED,
    UETD_ANSWER_ERROR
};

#define UETD_PATTERN_KEY 0x85ebca6bU
#define UETD_PATTERN_FACTOR 0x9e3779b1U

/* Every new buffer holds pattern bytes, so that large ones never travel through an agent. */
static inline uint8_t uetd_pattern_byte(uint32_t seed, uint64_t offset)
{
    /* Seed 0 is all zeros, and seed 1 counts (byte i is i mod 256). */
    if (seed < 2)
        return (uint8_t)(seed * offset);
    return (uint8_t)((((uint32_t)offset ^ seed * UETD_PATTERN_KEY) * UETD_PATTERN_FACTOR) >> 24);
}

void uetd_pattern_fill(uint32_t seed, uint64_t offset, uint8_t *bytes, size_t length);

/* Memory for RMA and atomics. */
struct uetd_region {
    uetd_id id;
    struct uetd_ses_address address;
    uint64_t length;
    uint32_t pattern;
    bool no_read, no_write;
    bool any_job;    /* admits every JobID */
    bool idempotent; /* its key gets IDEMPOTENT_SAFE */
    bool optimized;  /* reached by resource index alone, as the small header needs */
    bool use_once;
    /* The endpoint answers with these, and with address.resource_index. A nonzero key is a wish. */
    uint64_t key;
    uint64_t base; /* buffer_offset of its first byte */
};

struct uetd_receive {
    uetd_id id;
    struct uetd_ses_address address;
    uint64_t length;
    uint32_t pattern;
    bool tagged;
    uint64_t tag, ignore;
    bool match_initiator;
    uint32_t initiator;
};

/* A message to start. Its id also names its local buffer: the source, or where fetched data lands.
 */
struct uetd_operation {
    uetd_id id;
    struct uetd_station peer;
    struct uetd_ses_address address;
    uint8_t opcode; /* enum uetd_request_opcode */
    enum uetd_mode mode;
    enum uetd_form form;
    uint32_t channel; /* operations with different values never share a PDC */
    uint32_t process; /* of the model: added to its initiator id, as for a further process */
    uint8_t dscp;     /* of another traffic class than the usual one; 0: the usual one */
    uint32_t length;
    uint32_t pattern;
    const uint8_t *data; /* `length` bytes in place of the pattern, or NULL; copied */
    uint64_t buffer_offset;
    uint64_t match_bits; /* the memory key, or the tag */
    bool dc, hd;
    uint64_t header_data;
    uint32_t eager_length;
    uint8_t atomic_opcode, atomic_datatype;
    struct uetd_wide compare_value, swap_value; /* `length` is then one element */
};

enum uetd_completion_kind {
    UETD_COMPLETION_OPERATION,
    UETD_COMPLETION_RECEIVE,
    UETD_COMPLETION_REMOTE_WRITE, /* a write with hd=1; id names the region */
};

struct uetd_completion {
    enum uetd_completion_kind kind;
    uetd_id id;
    bool failed;
    uint8_t return_code; /* enum uetd_return_code; RC_NULL if not known */
    uint64_t length;
    bool hd;
    uint64_t header_data;
    uint64_t tag;
};

/* Those that wait for a `poll`, oldest first. UETD_ADD appends one, and free(items) ends it. */
struct uetd_completions {
    struct uetd_completion *items;
    size_t count, capacity;
    size_t taken;
};

/* Leaves *completion alone if none waits. */
void uetd_completions_take(struct uetd_completions *waiting, struct uetd_completion *completion);

/* What can be done to a resource index (SES-058, SES-059), or to the PDCs towards a peer. */
enum uetd_control {
    UETD_CONTROL_DISABLE,
    UETD_CONTROL_ENABLE, /* with address.generation */
    UETD_CONTROL_CLOSE,  /* close its idle PDCs, as the initiator or by asking as the target */
};

#endif
