#include "agent/protocol_keys.h"

#define KEY(key, how, member)                                                             \
    .name = (key), .form = UETD_CALL_##how, .offset = offsetof(struct uetd_call, member), \
    .size = sizeof(__typeof__(((struct uetd_call *)0)->member))

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* clang-format off */
#define ADDRESS(address, shown) \
    {KEY("job_id", DECIMAL, address.job_id), .always = shown}, \
    {KEY("pid_on_fep", DECIMAL, address.pid_on_fep), .always = shown}, \
    {KEY("resource_index", DECIMAL, address.resource_index), .always = shown}, \
    {KEY("generation", DECIMAL, address.generation), .always = shown}, \
    {KEY("relative", FLAG, address.relative), .always = shown}
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

static const char *const modes[] = {"rud", "rod", "rudi", "uud", NULL};
static const char *const forms[] = {"standard", "medium", "small", NULL};
static const char *const actions[] = {"disable", "enable", "close", NULL};
static const char *const kinds[] = {"operation", "receive", "remote_write", NULL};

static const struct uetd_call_key nothing[] = {{0}};

static const struct uetd_call_key register_request[] = {
    {KEY("id", DECIMAL, region.id)},
    {KEY("length", DECIMAL, region.length), .always = true},
    {KEY("pattern", DECIMAL, region.pattern)},
    ADDRESS(region.address, false),
    {KEY("key", HEX, region.key)},
    {KEY("base", HEX, region.base)},
    {KEY("no_read", FLAG, region.no_read)},
    {KEY("no_write", FLAG, region.no_write)},
    {KEY("any_job", FLAG, region.any_job)},
    {KEY("idempotent", FLAG, region.idempotent)},
    {KEY("optimized", FLAG, region.optimized)},
    {KEY("use_once", FLAG, region.use_once)},
    {0},
};

static const struct uetd_call_key register_answer[] = {
    {KEY("key", HEX, region.key), .always = true},
    {KEY("base", HEX, region.base), .always = true},
    ADDRESS(region.address, true),
    {0},
};

static const struct uetd_call_key post_request[] = {
    {KEY("id", DECIMAL, receive.id)},
    {KEY("length", DECIMAL, receive.length), .always = true},
    {KEY("pattern", DECIMAL, receive.pattern)},
    ADDRESS(receive.address, false),
    {KEY("tagged", FLAG, receive.tagged)},
    {KEY("tag", HEX, receive.tag)},
    {KEY("ignore", HEX, receive.ignore)},
    {KEY("match_initiator", FLAG, receive.match_initiator)},
    {KEY("initiator", DECIMAL, receive.initiator)},
    {0},
};

static const struct uetd_call_key start_request[] = {
    {KEY("id", DECIMAL, operation.id)},
    {KEY("opcode", NAME, operation.opcode), .always = true, .kind = UETD_KIND_REQUEST_OPCODE},
    {KEY("mode", CHOICE, operation.mode), .always = true, .choices = modes},
    {KEY("length", DECIMAL, operation.length), .always = true},
    {KEY("pattern", DECIMAL, operation.pattern)},
    {KEY("peer_ip", IP, operation.peer.ip)},
    {KEY("peer_mac", MAC, operation.peer.mac)},
    ADDRESS(operation.address, false),
    {KEY("form", CHOICE, operation.form), .choices = forms},
    {KEY("channel", DECIMAL, operation.channel)},
    {KEY("dscp", DECIMAL, operation.dscp)},
    {KEY("buffer_offset", HEX, operation.buffer_offset)},
    {KEY("match_bits", HEX, operation.match_bits)},
    {KEY("dc", FLAG, operation.dc)},
    {KEY("hd", FLAG, operation.hd)},
    {KEY("header_data", HEX, operation.header_data)},
    {KEY("eager_length", DECIMAL, operation.eager_length)},
    {KEY("atomic_opcode", NAME, operation.atomic_opcode), .kind = UETD_KIND_ATOMIC_OPCODE},
    {KEY("atomic_datatype", NAME, operation.atomic_datatype), .kind = UETD_KIND_ATOMIC_DATATYPE},
    {KEY("compare_value", HEX, operation.compare_value)},
    {KEY("swap_value", HEX, operation.swap_value)},
    {KEY("data", DATA, data)},
    {0},
};

static const struct uetd_call_key control_request[] = {
    {KEY("action", CHOICE, control), .always = true, .choices = actions},
    ADDRESS(address, false),
    {0},
};

static const struct uetd_call_key read_request[] = {
    {KEY("id", DECIMAL, id)},
    {KEY("offset", DECIMAL, offset), .always = true},
    {KEY("length", DECIMAL, length), .always = true},
    {0},
};

static const struct uetd_call_key read_answer[] = {{KEY("data", DATA, data)}, {0}};

static const struct uetd_call_key write_request[] = {
    {KEY("id", DECIMAL, id)},
    {KEY("offset", DECIMAL, offset), .always = true},
    {KEY("data", DATA, data)},
    {0},
};

static const struct uetd_call_key poll_answer[] = {
    {KEY("id", DECIMAL, completion.id)},
    {KEY("kind", CHOICE, completion.kind), .choices = kinds},
    {KEY("failed", FLAG, completion.failed)},
    {KEY("return_code", NAME, completion.return_code), .kind = UETD_KIND_RETURN_CODE},
    {KEY("length", DECIMAL, completion.length)},
    {KEY("hd", FLAG, completion.hd)},
    {KEY("header_data", HEX, completion.header_data)},
    {KEY("tag", HEX, completion.tag)},
    {0},
};

const struct uetd_verb_keys uetd_verb_keys[UETD_VERB_COUNT] = {
    [UETD_VERB_REGISTER] = {"register", register_request, register_answer},
    [UETD_VERB_POST] = {"post", post_request, nothing},
    [UETD_VERB_START] = {"start", start_request, nothing},
    [UETD_VERB_CONTROL] = {"control", control_request, nothing},
    [UETD_VERB_READ] = {"read", read_request, read_answer},
    [UETD_VERB_WRITE] = {"write", write_request, nothing},
    [UETD_VERB_POLL] = {"poll", nothing, poll_answer},
    [UETD_VERB_RESET] = {"reset", nothing, nothing},
};
