/* Stands between a model and the wire: matches packets, then drops, repeats, delays or rewrites
 * them. */
#ifndef UETD_TAMPER_TAMPER_H
#define UETD_TAMPER_TAMPER_H

#include "base/frame_queue.h"
#include "tamper/draft.h"

enum uetd_way {
    UETD_OUT,
    UETD_IN
}; /* of the model */

enum uetd_action {
    UETD_ACTION_DROP,
    UETD_ACTION_REPEAT, /* the copy follows after `delay` */
    UETD_ACTION_DELAY,
    UETD_ACTION_MARK,
    UETD_ACTION_TRIM,
    UETD_ACTION_SET,
    UETD_ACTION_COPY,   /* the packet passes, and a rewritten copy follows after `delay` */
    UETD_ACTION_REFUSE, /* an arriving packet is dropped and answered by the `refuse` hook */
};

struct uetd_tamper_line {
    enum uetd_way way;
    enum uetd_action action;
    uetd_time delay;
    uint64_t skip, every,
        count; /* of the matches: pass over some, take every nth, stop; 0: no limit */
    uint64_t matched, applied;
    const void *source; /* for the hooks */
};

/* Matching and rewriting are the owner's, which has the expressions. False is an error. */
struct uetd_tamper_hooks {
    bool (*match)(void *context, const void *source, const struct uetd_packet *packet,
                  bool *matches);
    bool (*rewrite)(void *context, const void *source, struct uetd_draft *draft);
    bool (*refuse)(void *context, const struct uetd_packet *packet, struct uetd_packet *answer);
    uetd_framer *frame[2]; /* by way */
};

/* Set the first four members; the rest starts zeroed. */
struct uetd_tamper {
    const struct uetd_tamper_hooks *hooks;
    void *context;
    const struct uetd_device *device;
    bool only_touched; /* the caller itself passes on a packet that no line acted on */
    UETD_ARRAY(struct uetd_tamper_line) lines; /* every one that matches applies, in this order */
    struct uetd_frame_queue queues[2];         /* by way */
    uint64_t dropped;                          /* by `drop` lines */
    unsigned actions; /* bit n: enum uetd_action n was taken on the latest packet */
};

/* Counts a packet that the line matches, and says whether skip=, every= and count= pick it. */
bool uetd_tamper_takes_turn(struct uetd_tamper_line *line);

/* Whether any line looks at packets that go this way. */
bool uetd_tamper_watches(const struct uetd_tamper *tamper, enum uetd_way way);

/*
 * Runs a decoded or built packet through the lines and queues what is left. `frame` holds its
 * bytes, which pass as they are unless it is rewritten; NULL if it has none yet.
 * False if a hook failed or memory ran out.
 */
UETD_MUST_USE bool uetd_tamper_pass(struct uetd_tamper *tamper, enum uetd_way way, uetd_time now,
                                    const struct uetd_packet *packet, const uint8_t *frame,
                                    size_t length);

/* Takes the next frame that is due. Its bytes last until the next one of that way is taken. */
UETD_MUST_USE bool uetd_tamper_next(struct uetd_tamper *tamper, enum uetd_way way, uetd_time now,
                                    struct uetd_arrival *frame);

/* When the next frame is due, or UETD_NEVER. */
uetd_time uetd_tamper_deadline(const struct uetd_tamper *tamper);
void uetd_tamper_free(struct uetd_tamper *tamper);

#endif
