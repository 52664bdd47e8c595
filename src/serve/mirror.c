#include "serve/mirror.h"

static uint64_t drops(const struct uetd_mirror *mirror)
{
    return mirror->unsent +
           (mirror->attachment->drops ? mirror->attachment->drops(mirror->link) : 0);
}

static void send_frame(struct uetd_mirror *mirror, const uint8_t *frame, size_t length)
{
    struct uetd_error ignored;
    if (!length || !mirror->attachment->send(mirror->link, 0, frame, length, &ignored))
        mirror->unsent++;
}

/* The reply to a request of another version is empty, and shows ours. */
static void answer(struct uetd_mirror *mirror, const struct uetd_probe_message *request,
                   uint64_t next_hop)
{
    const struct uetd_profile *profile = mirror->profile;
    struct uetd_probe_route route = {
        &profile->device, profile->dut, {next_hop, profile->tester.ip}, request->visit};
    uint8_t frame[UETD_MAX_FRAME];
    if (request->visit != mirror->visit) {
        mirror->visit = request->visit;
        mirror->serial = mirror->log.count = 0;
        mirror->earlier_drops = drops(mirror);
    }
    /* A request comes again if its reply was lost. */
    for (unsigned i = 0; request->serial > mirror->serial && i < request->series.count; i++)
        send_frame(mirror, frame, uetd_probe_frame(&route, &request->series, i, frame));
    mirror->serial = UETD_MAX(mirror->serial, request->serial);

    struct uetd_probe_message reply = {.verb = UETD_PROBE_REPLY,
                                       .serial = request->serial,
                                       .digest = uetd_probe_digest(route),
                                       .drops = (uint32_t)(drops(mirror) - mirror->earlier_drops)};
    for (size_t i = request->from; i < mirror->log.count && reply.count < UETD_PROBE_REPLY_LIMIT;
         i++)
        reply.sightings[reply.count++] = mirror->log.items[i];
    send_frame(mirror, frame, uetd_probe_message_frame(&route, &reply, frame));
}

bool uetd_mirror_take(struct uetd_mirror *mirror, const uint8_t *frame, size_t length)
{
    struct uetd_probe_message message;
    struct uetd_packet packet;
    if (!uetd_probe_read(frame, length, &message))
        return false;
    uetd_decode(&(struct uetd_wire){0}, (struct uetd_bytes){frame, length, length}, &packet);
    if (message.verb == UETD_PROBE_ITSELF && message.visit == mirror->visit)
        uetd_probe_log_add(&mirror->log, &message.sighting);
    else if (message.verb == UETD_PROBE_REQUEST &&
             uetd_wide_equal(packet.ip.dst, mirror->profile->dut.ip))
        answer(mirror, &message, packet.eth.src);
    return true;
}
