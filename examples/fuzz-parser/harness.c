/* All that it takes to fuzz parser.c, under either engine. */
#include "parser.h"

#include <uetdrill/fuzz.h>

static enum uetd_fuzz_answer parse(const uint8_t *bytes, size_t length, struct uetd_fuzz_call *call)
{
    struct parsed parsed;
    enum parse_result result = parse_frame(bytes, length, &parsed);
    if (result != PARSE_OK)
        return result == PARSE_MALFORMED ? UETD_FUZZ_REFUSED : UETD_FUZZ_NO_OPINION;
    uetd_fuzz_saw(call, "pds.type", parsed.type);
    uetd_fuzz_saw(call, "pds.spdcid", parsed.spdcid);
    uetd_fuzz_saw(call, "bytes", parsed.payload_size);
    if (parsed.has_sack) {
        uetd_fuzz_saw(call, "pds.cack_psn", parsed.psn);
        uetd_fuzz_saw(call, "pds.sack_bitmap", parsed.sack_bitmap);
    }
    if (parsed.has_request) {
        uetd_fuzz_saw(call, "pds.psn", parsed.psn);
        uetd_fuzz_saw(call, "pds.clear_psn_offset", (uint64_t)parsed.clear_psn_offset);
        uetd_fuzz_saw(call, "ses.opcode", parsed.opcode);
        uetd_fuzz_saw(call, "ses.request_length", parsed.request_length);
    }
    return UETD_FUZZ_ACCEPTED;
}

static const struct uetd_fuzz_format format = {
    .layer = UETD_FUZZ_ETHERNET,
    .wire = {.udp_port = UETD_UDP_PORT, .protect = UETD_PROTECT_CRC},
};

static const struct uetd_fuzz_adapter adapter = {.format = &format, .parse = parse};

UETD_FUZZ_TARGET(&adapter)
UETD_FUZZ_MUTATOR(&format)
