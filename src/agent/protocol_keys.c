#include "agent/protocol_keys.h"

#define KEY(key, form, member) UETD_SETTING(struct uetd_call, key, form, member)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* clang-format off */
#define ADDRESS(address, shown) \
    {KEY("job_id", NUMBER, address.job_id), .always_shown = shown}, \
    {KEY("pid_on_fep", NUMBER, address.pid_on_fep), .always_shown = shown}, \
    {KEY("resource_index", NUMBER, address.resource_index), .always_shown = shown}, \
    {KEY("generation", NUMBER, address.generation), .always_shown = shown}, \
    {KEY("relative", FLAG, address.relative), .always_shown = shown}
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

static const char *const modes[] = {"rud", "rod", "rudi", "uud", NULL};
static const char *const forms[] = {"standard", "medium", "small", NULL};
static const char *const actions[] = {"disable", "enable", "close", NULL};
static const char *const kinds[] = {"operation", "receive", "remote_write", NULL};

static const struct uetd_setting nothing[] = {{0}};

static const struct uetd_setting register_request[] = {
    {KEY("id", NUMBER, region.id)},
    {KEY("length", NUMBER, region.length), .always_shown = true},
    {KEY("sparse_length", NUMBER, sparse_length)},
    {KEY("pattern", NUMBER, region.pattern)},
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

static const struct uetd_setting register_answer[] = {
    {KEY("key", HEX, region.key), .always_shown = true},
    {KEY("base", HEX, region.base), .always_shown = true},
    ADDRESS(region.address, true),
    {KEY("sparse_length", NUMBER, sparse_length)},
    {0},
};

static const struct uetd_setting post_request[] = {
    {KEY("id", NUMBER, receive.id)},
    {KEY("length", NUMBER, receive.length), .always_shown = true},
    {KEY("pattern", NUMBER, receive.pattern)},
    ADDRESS(receive.address, false),
    {KEY("tagged", FLAG, receive.tagged)},
    {KEY("tag", HEX, receive.tag)},
    {KEY("ignore", HEX, receive.ignore)},
    {KEY("match_initiator", FLAG, receive.match_initiator)},
    {KEY("initiator", NUMBER, receive.initiator)},
    {0},
};

static const struct uetd_setting start_request[] = {
    {KEY("id", NUMBER, operation.id)},
    {KEY("opcode", NAME, operation.opcode), .always_shown = true, .kind = UETD_KIND_REQUEST_OPCODE},
    {KEY("mode", CHOICE, operation.mode), .always_shown = true, .choices = modes},
    {KEY("length", NUMBER, operation.length), .always_shown = true},
    {KEY("pattern", NUMBER, operation.pattern)},
    {KEY("peer_ip", IP, operation.peer.ip)},
    {KEY("peer_mac", MAC, operation.peer.mac)},
    ADDRESS(operation.address, false),
    {KEY("form", CHOICE, operation.form), .choices = forms},
    {KEY("channel", NUMBER, operation.channel)},
    {KEY("dscp", NUMBER, operation.dscp)},
    {KEY("buffer_offset", HEX, operation.buffer_offset)},
    {KEY("match_bits", HEX, operation.match_bits)},
    {KEY("dc", FLAG, operation.dc)},
    {KEY("hd", FLAG, operation.hd)},
    {KEY("header_data", HEX, operation.header_data)},
    {KEY("eager_length", NUMBER, operation.eager_length)},
    {KEY("atomic_opcode", NAME, operation.atomic_opcode), .kind = UETD_KIND_ATOMIC_OPCODE},
    {KEY("atomic_datatype", NAME, operation.atomic_datatype), .kind = UETD_KIND_ATOMIC_DATATYPE},
    {KEY("compare_value", HEX, operation.compare_value)},
    {KEY("swap_value", HEX, operation.swap_value)},
    {KEY("data", OTHER, data)},
    {0},
};

static const struct uetd_setting control_request[] = {
    {KEY("action", CHOICE, control), .always_shown = true, .choices = actions},
    ADDRESS(address, false),
    {0},
};

static const struct uetd_setting read_request[] = {
    {KEY("id", NUMBER, id)},
    {KEY("offset", NUMBER, offset), .always_shown = true},
    {KEY("length", NUMBER, length), .always_shown = true},
    {0},
};

static const struct uetd_setting read_answer[] = {{KEY("data", OTHER, data)}, {0}};

static const struct uetd_setting write_request[] = {
    {KEY("id", NUMBER, id)},
    {KEY("offset", NUMBER, offset), .always_shown = true},
    {KEY("data", OTHER, data)},
    {0},
};

static const struct uetd_setting poll_answer[] = {
    {KEY("id", NUMBER, completion.id)},
    {KEY("kind", CHOICE, completion.kind), .choices = kinds},
    {KEY("failed", FLAG, completion.failed)},
    {KEY("return_code", NAME, completion.return_code), .kind = UETD_KIND_RETURN_CODE},
    {KEY("length", NUMBER, completion.length)},
    {KEY("hd", FLAG, completion.hd)},
    {KEY("header_data", HEX, completion.header_data)},
    {KEY("tag", HEX, completion.tag)},
    {0},
};

static const struct uetd_setting guards_answer[] = {
    {KEY("id", NUMBER, overrun.id)},
    {KEY("before", FLAG, overrun.before)},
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
    [UETD_VERB_GUARDS] = {"guards", nothing, guards_answer},
};
