/*
 * An input that crashes a harness, taken apart so that its fields can be changed while its lengths
 * and trailers stay right; or wrong, where that is what it takes.
 */
#ifndef UETD_TRIAGE_SPECIMEN_H
#define UETD_TRIAGE_SPECIMEN_H

#include "base/array.h"
#include "codec/field.h"
#include "mutate/frame.h"

struct uetd_specimen_frame {
    uetd_time pause;
    /* A frame that is not `open` is kept byte for byte, since mending it ends the crash. */
    bool is_open;
    bool bad_trailer;
    size_t padding; /* bytes after the datagram */
    struct uetd_open_frame frame;
};

struct uetd_specimen {
    bool is_sequence; /* it is written as a pcap file, not as one bare frame */
    size_t count;
    struct uetd_specimen_frame frames[UETD_SEQUENCE_LIMIT];
};

/* No frame is open yet. */
void uetd_specimen_read(const struct uetd_mutate_setup *setup, struct uetd_bytes input,
                        struct uetd_specimen *specimen);

/* Opens a frame: it then has right lengths and a right trailer, and keeps its padding. */
void uetd_specimen_open(const struct uetd_mutate_setup *setup, struct uetd_specimen_frame *frame);

/* The frame as the harness gets it, decoded in out->packet. */
void uetd_specimen_close(const struct uetd_mutate_setup *setup,
                         const struct uetd_specimen_frame *frame, struct uetd_open_frame *out);

/* Writes it as a pcap file or as a bare frame, and returns the length; 0 when memory runs out. */
size_t uetd_specimen_write(const struct uetd_mutate_setup *setup,
                           const struct uetd_specimen *specimen, bool as_pcap,
                           uint8_t output[UETD_SEQUENCE_ROOM]);

/* The valid packet that has the type, header and opcode of this one, or else most of them. */
void uetd_specimen_nearest(const struct uetd_mutate_setup *setup, const struct uetd_packet *packet,
                           struct uetd_open_frame *valid);

/* Whether the valid packet has that field with another value, and not one that follows from others.
 */
bool uetd_specimen_differs(const struct uetd_field *field, const struct uetd_packet *packet,
                           const struct uetd_packet *valid);

/* One way in which a frame is not the nearest valid packet. */
struct uetd_frame_difference {
    const char *name; /* "ses.buffer_offset", "padding" */
    char text[200];
};

enum {
    UETD_DIFFERENCE_LIMIT = 64
};

struct uetd_frame_differences {
    size_t count;
    struct uetd_frame_difference items[UETD_DIFFERENCE_LIMIT];
};

struct uetd_frame_differences uetd_specimen_compare(const struct uetd_mutate_setup *setup,
                                                    const struct uetd_specimen_frame *frame);

#endif
