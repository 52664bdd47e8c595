/* Finding UET among other traffic, with no CRC to give it away. */
#include "capture/detect/ports.h"
#include "base/random.h"
#include "device/device.h"
#include "support/unit.h"

#include <stdlib.h>

enum {
    PORT = 2887,
    HEADERS = 42, /* Ethernet, IPv4 and UDP */
};

/* A send of `size` bytes. With `random`, all that follows the UDP header is noise. */
static void add(struct uetd_ports *ports, uint16_t port, uint32_t size, struct uetd_random *random)
{
    const struct uetd_device device = {.udp_port = port};
    struct uetd_packet packet;
    uetd_device_envelope(&device, &(struct uetd_station){1, {0, 1}},
                         &(struct uetd_station){2, {0, 2}}, &packet);
    packet.pds.type = UETD_PDS_UUD_REQ;
    packet.pds.next_hdr = UETD_HDR_REQUEST_MEDIUM;
    packet.ses.opcode = UETD_OP_DATAGRAM_SEND;
    packet.ses.request_length = packet.payload_size = size;
    uint8_t frame[UETD_MAX_FRAME];
    size_t length = uetd_encode(&packet, frame, sizeof frame);
    if (random)
        uetd_random_fill(random, frame + HEADERS, length - HEADERS);
    struct uetd_inner inner;
    uetd_unwrap(&(struct uetd_wire){0}, UETD_LINK_ETHERNET,
                &(struct uetd_bytes){frame, length, length}, &inner, &packet);
    uetd_ports_add(ports, &inner, &packet);
}

static void noise_is_not_uet(void **state)
{
    (void)state;
    struct uetd_ports *ports = uetd_ports_new();
    struct uetd_random random = {1};
    for (unsigned i = 0; i < 100000; i++)
        add(ports, (uint16_t)(5000 + i % 25000), i % 13, &random);
    assert_int_equal(uetd_ports_choose(ports).udp_port, 0);
    add(ports, PORT, 5, NULL);
    assert_int_equal(uetd_ports_choose(ports).udp_port, 0);
    add(ports, PORT, 6, NULL);
    assert_int_equal(uetd_ports_choose(ports).udp_port, PORT);
    free(ports);
}

static void the_assigned_port_yields_only_to_better_evidence(void **state)
{
    (void)state;
    struct uetd_ports *ports = uetd_ports_new();
    struct uetd_random random = {1};
    for (unsigned i = 0; i < 3; i++)
        add(ports, UETD_UDP_PORT, 0, &random);
    assert_int_equal(uetd_ports_choose(ports).udp_port, UETD_UDP_PORT);
    add(ports, PORT, 5, NULL);
    add(ports, PORT, 5, NULL);
    assert_int_equal(uetd_ports_choose(ports).udp_port, PORT);
    char text[100];
    uetd_ports_describe(ports, UETD_PORTS_ALL, text, sizeof text);
    assert_string_equal(text, "UDP port 4793 (3), UDP port 2887 (2)");
    free(ports);
}

UNIT_MAIN(cmocka_unit_test(noise_is_not_uet),
          cmocka_unit_test(the_assigned_port_yields_only_to_better_evidence))
