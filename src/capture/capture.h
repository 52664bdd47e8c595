/*
 * Reads one pcap or pcapng file. libpcap does not do here: it copies every frame, and refuses a
 * pcapng file whose interfaces differ in link type.
 */
#ifndef UETD_CAPTURE_CAPTURE_H
#define UETD_CAPTURE_CAPTURE_H

#include "capture/input.h"
#include "os/frame.h"

enum {
    UETD_CAPTURE_FRAME_LIMIT = 1 << 20,
    UETD_CAPTURE_BLOCK_LIMIT = 16 << 20,
    UETD_CAPTURE_INTERFACE_LIMIT = 4096, /* in one section */
};

struct uetd_capture;

/* What is known once there are no more frames. */
struct uetd_capture_end {
    uint64_t frames;
    uint64_t dropped; /* by the capturing machine, if the file says */
    bool cut;         /* the file ends inside a record, */
    uint64_t cut_at;  /* which starts at this byte */
};

/* Whether it starts like a pcap or pcapng file. */
bool uetd_capture_recognise(struct uetd_input *input);

/*
 * Takes over the input, even if it fails. NULL on an error, which names the file. A NULL input
 * gives NULL and leaves the error alone.
 */
UETD_MUST_USE struct uetd_capture *uetd_capture_from(struct uetd_input *input,
                                                     struct uetd_error *error);

/* False at the end, and where the file is damaged: uetd_capture_close tells which. */
UETD_MUST_USE bool uetd_capture_next(struct uetd_capture *capture, struct uetd_frame *frame);

/* Frees it. False if damage stopped the reading; a file that is only cut short is no error. */
UETD_MUST_USE bool uetd_capture_close(struct uetd_capture *capture,
                                      struct uetd_capture_end *end /* may be NULL */,
                                      struct uetd_error *error);

#endif
