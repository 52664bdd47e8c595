#include "harness.h"

#include "scene.h"

static const struct uetd_fuzz_key key = {SCENE_SDI, "a key that protects nothing", "an IV mask"};

static void address(struct uetd_packet *packet)
{
    packet->ses.match_bits = SCENE_KEY;
}

const struct uetd_fuzz_format harness_format = {
    .sequences = true,
    .wire = {UETD_UDP_PORT, UETD_PROTOCOL_EXPERIMENTAL, UETD_PROTECT_CRC,
             UETD_BIT(SCENE_TRIMMED) | UETD_BIT(SCENE_TRIMMED_LASTHOP)},
    .key = &key,
    .address = address,
};
