/*
 * The device's half of the agent. Replace each "TODO" with a call of your device's API, in the
 * order of this file, and run `uetdrill doctor --dut FILE.ini --agent` after each. What still
 * answers "unsupported" is skipped. docs/reference/agent.md explains every key.
 */
#include "device.h"

#include <string.h>

/* TODO: the SES address of your endpoint, as the profile's [ses] states it. */
enum {
    JOB_ID = 1,
    PID_ON_FEP = 0,
    RESOURCE_INDEX = 15
};

static bool has_usual_address(void)
{
    return request_number("job_id") == JOB_ID && request_number("pid_on_fep") == PID_ON_FEP &&
           request_number("resource_index") == RESOURCE_INDEX && request_number("relative") == 1;
}

const char *device_reset(void)
{
    /* TODO: drop all regions, receives, operations, unexpected messages and completions. */
    return "ok";
}

const char *device_register(struct buffer *buffer)
{
    if (!has_usual_address() || !request_is_understood())
        return "unsupported only plain regions at the endpoint's own address";
    /* TODO: register buffer->bytes for remote access, and answer "ok key=0x...". */
    (void)buffer;
    return "unsupported register is not written yet";
}

const char *device_post(struct buffer *buffer)
{
    if (!has_usual_address() || !request_is_understood())
        return "unsupported only untagged receives at the endpoint's own address";
    /* TODO: post buffer->bytes as a receive, with buffer->id as its context, and answer "ok". */
    (void)buffer;
    return "unsupported post is not written yet";
}

const char *device_start(struct buffer *buffer)
{
    const char *opcode = request_text("opcode");
    const char *mode = request_text("mode");
    const char *peer_ip = request_text("peer_ip");
    uint64_t key = request_number("match_bits");
    uint64_t offset = request_number("buffer_offset");
    request_text("peer_mac"); /* ARP and neighbour discovery give the same */
    if (!has_usual_address() || !request_is_understood())
        return "unsupported only plain messages to the endpoint's own SES address";
    if (strcmp(opcode, "write") != 0 && strcmp(opcode, "send") != 0)
        return "unsupported only write and send";
    if (strcmp(mode, "rud") != 0 && strcmp(mode, "rod") != 0)
        return "unsupported only rud and rod";
    /* TODO: queue that operation from buffer->bytes to peer_ip, and answer "ok" without waiting. */
    (void)buffer, (void)peer_ip, (void)key, (void)offset;
    return "unsupported start is not written yet";
}

const char *device_poll(void)
{
    /* TODO: give the oldest completion, such as "ok id=7 kind=receive length=64". */
    return "ok";
}

void device_progress(void)
{
    /* TODO: if your device moves data only while it is polled, poll it here. */
}
