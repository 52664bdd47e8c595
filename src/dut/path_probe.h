/*
 * The frames with which `doctor --path` and `serve` test what lies between them. Each is a UUD
 * request without an SES header, so that a real device has nothing to deliver.
 *
 * Either end sends series of numbered probes, and logs the headers of those that it gets. Requests
 * from the doctor order a series from `serve`, and read its log. A payload starts with the text
 * "uetdrill-path", a version, a verb and the number of the visit; all numbers are big-endian.
 */
#ifndef UETD_DUT_PATH_PROBE_H
#define UETD_DUT_PATH_PROBE_H

#include "device/device.h"

enum {
    UETD_PROBE_VERSION = 1,
    UETD_PROBE_HEADERS = 80, /* bytes before the payload, with two tags and IPv6 */
    UETD_PROBE_SERIES_LIMIT = 64,
    UETD_PROBE_LOG_LIMIT = 1024,
    UETD_PROBE_REPLY_LIMIT = 12, /* so that a reply fits the least MTU of IPv6 */
};

/* What the suites send on purpose, and a rig may take offence at. Only the doctor sends these. */
enum uetd_probe_flaw {
    UETD_FLAW_NONE,
    UETD_FLAW_IP_CHECKSUM,
    UETD_FLAW_UDP_CHECKSUM,
    UETD_FLAW_UDP_LENGTH, /* as trimming leaves it */
    UETD_FLAW_PADDING,
    UETD_FLAW_LLDP, /* an LLDPDU with a TTL of 0, in place of the IP packet */
};

struct uetd_probe_series {
    uint16_t first, count; /* the numbers of its probes */
    uint16_t size;         /* of each IP datagram; 0 for the least */
    uint16_t entropy, entropy_step;
    uint8_t dscp[2]; /* by turns */
    uint8_t ecn;
    enum uetd_probe_flaw flaw;
};

struct uetd_probe_sighting {
    uint16_t number;
    uint16_t length; /* of the frame */
    bool intact;     /* its payload is */
    uint8_t header_size;
    uint8_t headers[UETD_PROBE_HEADERS];
};

/* In the order of arrival. */
struct uetd_probe_log {
    uint16_t count;
    struct uetd_probe_sighting items[UETD_PROBE_LOG_LIMIT];
};

enum uetd_probe_verb {
    UETD_PROBE_ITSELF = 1,
    UETD_PROBE_REQUEST,
    UETD_PROBE_REPLY,
};

struct uetd_probe_message {
    uint8_t version; /* nothing past the verb is read unless it is ours */
    enum uetd_probe_verb verb;
    uint64_t visit;
    struct uetd_probe_sighting sighting; /* of a probe */

    uint16_t serial;                 /* of a request, and of its reply */
    uint16_t from;                   /* the first entry of the log that is wanted */
    struct uetd_probe_series series; /* to send before the reply; its count may be 0 */

    uint32_t digest; /* of the route by which `serve` answers */
    uint32_t drops;  /* by the sockets and NIC of `serve`, in this visit */
    uint8_t count;
    struct uetd_probe_sighting sightings[UETD_PROBE_REPLY_LIMIT];
};

/* One way of a visit. */
struct uetd_probe_route {
    const struct uetd_device *device;
    struct uetd_station from, to;
    uint64_t visit;
};

/* Both return the frame's length, or 0 if it does not fit. */
size_t uetd_probe_frame(const struct uetd_probe_route *route,
                        const struct uetd_probe_series *series, unsigned index,
                        uint8_t frame[UETD_MAX_FRAME]);
size_t uetd_probe_message_frame(const struct uetd_probe_route *route,
                                const struct uetd_probe_message *message,
                                uint8_t frame[UETD_MAX_FRAME]);

/* Of its IP addresses and encapsulation: where the two ends differ, the rig is not to blame. */
uint32_t uetd_probe_digest(struct uetd_probe_route route);

/* False for any other frame. What has become of the headers does not matter. */
UETD_MUST_USE bool uetd_probe_read(const uint8_t *frame, size_t length,
                                   struct uetd_probe_message *message);

/* A full log stays as it is. */
void uetd_probe_log_add(struct uetd_probe_log *log, const struct uetd_probe_sighting *sighting);

#endif
