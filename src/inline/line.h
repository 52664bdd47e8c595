/*
 * The line forwards frames from one device to the other. Other traffic passes as it is. A UET
 * packet between the two is shown to the umpire and the meter as its sender's, goes through the
 * tamper lines, and is shown again as what its receiver was given, each time that it leaves.
 */
#ifndef UETD_INLINE_LINE_H
#define UETD_INLINE_LINE_H

#include "base/frame_queue.h"
#include "inline/evidence.h"
#include "inline/meter.h"
#include "inline/umpire.h"
#include "tamper/tamper.h"

/* A packet as one device sent it. Its payload is gone by the next step. */
struct uetd_sighting {
    enum uetd_line_side from;
    uint64_t frame;
    uetd_time time;
    bool tampered;
    bool resent; /* whether or not it says so */
    struct uetd_packet packet;
};

/* What the line has seen of one device. A time is 0 until its event. */
struct uetd_line_end {
    const struct uetd_profile *profile;
    char name[UETD_SIDE_TEXT]; /* "peer 'my NIC'" */
    struct uetd_wire wire;
    struct uetd_cipher *cipher;
    struct uetd_station far; /* the other device, as this one addresses it */
    uetd_time heard;         /* its latest packet */
    uetd_time requested;     /* its latest request */
    uetd_time asked;         /* the first packet that it had to answer, since it was last heard */
    uint64_t questions;      /* how many of those it was given */
    bool was_absent;         /* it was given resends before it was first heard */
    uetd_time refused;       /* the latest NACK that let it give a PDC up, or number it anew */
    uint64_t errors;         /* SES errors that it sent while nothing was tampered with */
};

struct uetd_line {
    const struct uetd_medium *medium;
    void *link;
    struct uetd_line_end ends[UETD_SIDES];
    struct uetd_umpire *umpire;
    struct uetd_meter *meter;
    struct uetd_capture_window *window;
    struct uetd_figures *figures; /* not its own */

    /* Its owner sets `hooks` and `context`, and adds lines. Their way out is from the subject. */
    struct uetd_tamper tamper;
    enum uetd_line_side subject;
    const struct uetd_sighting *at_hand; /* the packet in the tamper lines */
    struct uetd_bytes bytes_at_hand;
    bool released[2]; /* by way: all that is held leaves in the next step */
    bool disturbed;   /* a line has acted; its owner resets this */

    uint64_t strangers; /* UET packets with other addresses than the profiles' */
    size_t findings;    /* in the umpire's ledgers, when last looked */
    bool busy;          /* with a frame whose bytes are still the medium's */
    struct uetd_frame_queue backlog;
    uint8_t readdressed[UETD_MAX_FRAME];
    uint8_t plaintexts[2][UETD_MAX_FRAME]; /* of what was sent, and of what is given */
};

/* Attaches to both devices by the medium that their profiles name. NULL on an error. */
UETD_MUST_USE struct uetd_line *uetd_line_open(const struct uetd_medium_config *config,
                                               struct uetd_error *error);
void uetd_line_close(struct uetd_line *line);

/* Sends what is measured to these figures, from now on. Call it before the first step. */
void uetd_line_measure(struct uetd_line *line, struct uetd_figures *figures);

uetd_time uetd_line_now(const struct uetd_line *line);

/* Frames that were lost against our will so far. */
uint64_t uetd_line_drops(const struct uetd_line *line);

/* Forwards until one UET packet has come and gone through the tamper lines, or until the deadline.
 */
UETD_MUST_USE enum uetd_wait uetd_line_step(struct uetd_line *line, uetd_time deadline,
                                            struct uetd_sighting *sighting,
                                            struct uetd_error *error);

/*
 * Spends time until the deadline, or until fd has input, and may return early. Other traffic is
 * forwarded; UET waits for the next step, so that a script misses none of it.
 */
void uetd_line_idle(struct uetd_line *line, int fd, uetd_time deadline);

/* Lets go what the tamper lines hold on that way, in its order. */
void uetd_line_release(struct uetd_line *line, enum uetd_way way);

/* Removes the tamper lines, and lets go what they hold. */
void uetd_line_heal(struct uetd_line *line);

/* Encodes what a line made of the packet at hand. Under TSS only the outer headers can change. */
UETD_MUST_USE size_t uetd_line_frame(const struct uetd_line *line, const struct uetd_packet *packet,
                                     uint8_t *frame, size_t size);

#endif
