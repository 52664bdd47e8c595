#include "oracle/formulas.h"

enum {
    NOMINAL_EXTRA = 40,
    FCS_SIZE = 4,
    NO_FIELD = -1,
};

#define BITS_PER_BYTE 8.0
#define NANOSECONDS_PER_SECOND 1e9

uint32_t uetd_oracle_nominal_size(const struct uetd_packet *packet)
{
    uint32_t network_headers = (uint32_t)packet->headers[UETD_LAYER_CARRIER].offset -
                               packet->headers[UETD_LAYER_IP].offset;
    return packet->ip_size - network_headers + NOMINAL_EXTRA;
}

double uetd_oracle_link_bytes(uint64_t bits_per_second, uetd_time time)
{
    return (double)bits_per_second / BITS_PER_BYTE * (double)time / NANOSECONDS_PER_SECOND;
}

uint32_t uetd_oracle_credits(size_t length, int64_t credit_size, int64_t packet_overhead)
{
    int64_t charged = (int64_t)(length + FCS_SIZE) + packet_overhead;
    if (charged <= 0 || credit_size <= 0)
        return 0;
    int64_t credits = charged / credit_size;
    if (charged % credit_size != 0)
        credits++;
    return (uint32_t)credits;
}

/* The DSCP, or the PCP above the DEI. */
static int64_t selecting_field(const struct uetd_link_settings *settings,
                               const struct uetd_link_header *header)
{
    if (settings->value[UETD_SET_VC_SELECTOR] == UETD_SELECT_DSCP)
        return header->has_dscp ? header->dscp : NO_FIELD;
    return header->tagged ? header->pcp << 1 | header->dei : NO_FIELD;
}

unsigned uetd_oracle_vc(const struct uetd_link_settings *settings,
                        const struct uetd_link_header *header)
{
    const int64_t *masks = &settings->value[UETD_SET_VC_MASK];
    const int64_t *values = &settings->value[UETD_SET_VC_VALUE];
    int64_t field = selecting_field(settings, header);
    for (unsigned vc = 0; field != NO_FIELD && vc < UETD_VC_COUNT; vc++)
        if ((field & masks[vc]) == values[vc])
            return vc;
    return (unsigned)settings->value[UETD_SET_DEFAULT_VC] % UETD_VC_COUNT;
}
