/* What the pcap and the pcapng reader share. */
#ifndef UETD_CAPTURE_CAPTURE_READER_H
#define UETD_CAPTURE_CAPTURE_READER_H

#include "base/array.h"
#include "capture/capture.h"
#include "capture/pcap_format.h"

struct uetd_capture_interface {
    uint16_t link_type;
    uint8_t fcs_size;
    uint32_t snap_length;
    uint64_t ticks_per_second;
    uetd_time tick; /* 0 unless a tick is a whole number of nanoseconds */
    uetd_time offset;
    uint64_t dropped;
};

struct uetd_capture {
    struct uetd_input *input;
    bool pcapng;
    bool swapped;
    size_t record_size;                   /* pcap: of a record's header */
    struct uetd_capture_interface single; /* pcap: its only interface */
    UETD_ARRAY(struct uetd_capture_interface) interfaces;
    uetd_time last_time;
    struct uetd_capture_end end;
    bool damaged;
    struct uetd_error error;
};

static inline uint16_t uetd_capture_half(const struct uetd_capture *capture, const uint8_t *bytes)
{
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return capture->swapped ? __builtin_bswap16(value) : value;
}

static inline uint32_t uetd_capture_word(const struct uetd_capture *capture, const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return capture->swapped ? __builtin_bswap32(value) : value;
}

/* Both end the reading, and return false. The first is for when the input has run out. */
bool uetd_capture_ran_out(struct uetd_capture *capture);
UETD_PRINTF(2, 3) bool uetd_capture_damage(struct uetd_capture *capture, const char *format, ...);

UETD_MUST_USE bool uetd_capture_next_block(struct uetd_capture *capture, struct uetd_frame *frame);

#endif
