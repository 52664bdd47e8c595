/*
 * Sequences that are in flight together share one DUT. Each runs in a seat, as any test does: with
 * a tester, an oracle and a scoreboard of its own. The seat shows it only its share of the DUT:
 *
 *     PDCs         the tester's PDCIDs name the seat, and the DUT is given channels of its own
 *     messages     their ids count within a PDC; RUDI packets are known by their pkt_id
 *     receives     resource indices on both sides that no other sequence of the batch has
 *     buffers      ids of its own at the agent, which also sort the completions; or a part of
 *                  the profile's region
 *
 * A frame that is nobody's goes to all, so that it cannot pass unseen.
 */
#ifndef UETD_EXPLORE_SEAT_H
#define UETD_EXPLORE_SEAT_H

#include "base/table.h"
#include "explore/explore.h"
#include "os/coroutine.h"

enum {
    UETD_SEAT_LIMIT = UETD_EXPLORE_MOST_IN_FLIGHT,
    UETD_SHARED_INDICES = 2400, /* for one batch. A sequence takes one, and one for each step */
};

struct uetd_seat {
    struct uetd_seating *seating;
    struct uetd_coroutine *coroutine; /* that it waits in */
    uetd_time wake;                   /* when that wait ends, if no frame comes */
    struct uetd_frame_queue frames;

    /* Of the sequence that it holds. */
    unsigned turn; /* its number in the batch, from 1; 0 while there is none */
    unsigned first_index, index_count;
    bool sends;                                     /* it has a message that takes a receive */
    UETD_ARRAY(struct uetd_completion) completions; /* that another's poll has brought */
    size_t polled;
    unsigned unseen_starts; /* operations of the DUT's whose first packet has not come */
    unsigned greetings;     /* control packets that have opened a PDC for those */
    uetd_time started;      /* the last of them */
    bool was_reset;
    enum uetd_answer refusal; /* the agent's worst answer; a changed guard counts as an error */
};

/* Set the first four and each seat's `seating`, and zero the rest. It serves one batch. */
struct uetd_seating {
    struct uetd_session *whole;
    unsigned width;       /* seats in use */
    uetd_time brief_wait; /* as a session's */
    struct uetd_error *error;

    struct uetd_seat seats[UETD_SEAT_LIMIT];
    struct uetd_table owners; /* seats, by ids that do not name them */
    unsigned turns, indices;  /* given out so far */
    uetd_time last_heard;
    bool broken; /* the error is set */
};

/* How many sequences of up to so many steps can share the session's DUT; at least 1. */
unsigned uetd_seating_limit(const struct uetd_session *session, unsigned steps);

/* Waits for a frame until the deadline, and hands all that have come to their seats. */
void uetd_seating_collect(struct uetd_seating *seating, uetd_time deadline);

void uetd_seating_clear(struct uetd_seating *seating);

/*
 * For the seat's coroutine: runs a sequence of so many steps, with the profile's waits if it is
 * patient. False on an error, which the seating has. Free the outcome either way.
 */
UETD_MUST_USE bool uetd_seat_run(struct uetd_seat *seat, const char *text, unsigned steps,
                                 bool is_patient, struct uetd_outcome *outcome);

#endif
