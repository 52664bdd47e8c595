/*
 * One run of a plan on the endpoint bench. The tester's model builds each packet for the
 * new connection, and the plan says when it leaves. False ends the case, as in bench.h.
 */
#ifndef UETD_REPLAY_PLAYER_H
#define UETD_REPLAY_PLAYER_H

#include "base/error.h"
#include "base/table.h"
#include "replay/plan.h"
#include "runner/endpoint/tester.h"

enum {
    UETD_PLAY_ATTEMPTS = 4,    /* time-outs that an answer may take, with a resend after each */
    UETD_PLAY_IN_FLIGHT = 128, /* unanswered packets, so that no socket's buffer overflows */
    UETD_PLAY_REGIONS = 4,     /* on each side: idempotent or not, optimized or not */
};

enum uetd_play_message_state {
    UETD_PLAY_MESSAGE_WAITING,
    UETD_PLAY_MESSAGE_UNDER_WAY,
    UETD_PLAY_MESSAGE_FINISHED,
    UETD_PLAY_MESSAGE_LEFT_OUT,
};

/* A recorded message as it is played. */
struct uetd_play_message {
    const struct uetd_plan_message *recorded;
    enum uetd_play_message_state state;
    struct uetd_operation operation; /* its id, plus one, is that of its receive or its retry */
    bool from_dut;
    bool awaited;     /* the DUT has to send it of its own accord */
    bool unexpected;  /* its receive is posted only once the DUT has taken it */
    bool retried;     /* after NO_MATCH */
    uint8_t provoked; /* the recorded error whose cause is staged; else RC_NULL */
    bool refused;
    bool succeeded;
    const struct uetd_tester_buffer *region; /* NULL unless it has bytes there to itself */
    uint64_t offset;                         /* of those */
    struct uetd_play_pdc *pdc;
    uint32_t first, packets; /* its places in the PDC */
    uint64_t frame;          /* the one to blame: its latest response, else its first packet */
};

struct uetd_place {
    struct uetd_play_message *role; /* NULL: the model took this PSN for a packet of its own */
    uint32_t copies;
    bool asked, heard;
};

/* A live PDC that the tester opened, or its RUDI or UUD packets. Place n has PSN Start_PSN + n. */
struct uetd_play_pdc {
    struct uetd_channel channel;
    UETD_ARRAY(struct uetd_place) places;
    uint32_t in_turn; /* ROD: so many places were sent in order */
    bool closed;
    bool asked_to_close;
    bool owes;         /* its latest packet was a duplicate, and no answer to one has come since */
    uint8_t nack_code; /* of the latest NACK */
    uint64_t nack_frame;
    uint64_t last_used;
};

struct uetd_psn_ref {
    struct uetd_play_pdc *pdc;
    uint32_t place;
};

struct uetd_live_flow {
    struct uetd_play_pdc *pdc;
    size_t begun; /* of its messages, by rank */
};

struct uetd_play_region {
    struct uetd_tester_buffer *buffer; /* NULL if no message needs it */
    uint64_t total, largest;           /* of the messages that it serves */
    uint64_t used;
};

/* The memory that one side offers to the other's messages. */
struct uetd_side {
    struct uetd_play_region arenas[UETD_PLAY_REGIONS];
    uint32_t receive_length[2]; /* untagged and tagged: any message may take any receive */
    uint64_t receives[2];
    bool has_tagged_atomics; /* which leave other bytes in a receive than they carry */
    UETD_ARRAY(struct uetd_completion) received;
};

enum uetd_tally {
    UETD_TALLY_SAME,
    UETD_TALLY_DIFFERENT,
    UETD_TALLY_UNCOMPARED,
    UETD_TALLY_LEFT_OUT,
    UETD_TALLY_COUNT
};

/* What the session's caller gives, and gets back from the last attempt. */
struct uetd_play_run {
    const struct uetd_plan *plan;
    uetd_time patience; /* for a message that the DUT has to send of its own accord */
    const volatile sig_atomic_t *stop;
    FILE *progress; /* a terminal, or NULL */
    uint64_t tally[UETD_TALLY_COUNT];
};

struct uetd_player {
    const struct uetd_play_run *given;
    const struct uetd_plan *plan;
    struct uetd_tester *tester;
    struct uetd_case *run;
    struct uetd_ledger *ledger;
    struct uetd_agent *agent;        /* may be NULL */
    struct uetd_play_message *roles; /* by the number of the message */
    struct uetd_live_flow *flows;    /* by the number of the flow */
    uetd_id first_id;
    struct uetd_side sides[2]; /* by on_dut */

    UETD_ARRAY(struct uetd_play_pdc *) pdcs;
    struct uetd_table pdcs_by_id; /* the open ones */
    bool close_wanted;            /* of some PDC, by the DUT */
    struct uetd_psn_ref in_flight[UETD_PLAY_IN_FLIGHT];
    uint64_t paced; /* packets that have passed through in_flight */
    struct uetd_play_message *started[UETD_PLAY_IN_FLIGHT]; /* likewise, the messages of the DUT */
    uint64_t starts;
    uint64_t sent;
    uint64_t resent; /* after a time-out */
    size_t absorbed; /* received packets */

    bool awaits;                    /* some message of the DUT's */
    struct uetd_table arrivals;     /* by opcode and length: how many such came, unclaimed */
    struct uetd_table last_packets; /* of those, so that a resend does not count */
    struct uetd_table losses;       /* see loss.c */
    struct uetd_tamper_hooks hooks;
    bool trimmed; /* a trimmed packet went out */
    bool withheld_receive;
    uint64_t tally[UETD_TALLY_COUNT];
    uint64_t judged;
};

/* play.c: the session's `drive`. Its context is a struct uetd_play_run. */
UETD_MUST_USE bool uetd_play(struct uetd_case *run, void *context);

/* select_messages.c: which messages can be played at this DUT, and as what. */
UETD_MUST_USE bool uetd_play_select_messages(struct uetd_player *player);
void uetd_play_leave_out(struct uetd_player *player, struct uetd_play_message *role,
                         const char *why);

/* set_up_memory.c: the regions and receives that they land in. */
void uetd_play_measure(struct uetd_player *player, const struct uetd_play_message *role);
UETD_MUST_USE bool uetd_play_set_up_memory(struct uetd_player *player);
UETD_MUST_USE bool uetd_play_place_message(struct uetd_player *player,
                                           struct uetd_play_message *role);
UETD_MUST_USE bool uetd_play_post(struct uetd_player *player, const struct uetd_play_message *role);

/* pdc.c: the tester's packets. */
UETD_MUST_USE struct uetd_play_pdc *uetd_play_pdc_open(struct uetd_player *player,
                                                       enum uetd_mode mode);
UETD_MUST_USE bool uetd_play_pdc_hold(struct uetd_player *player, struct uetd_play_pdc *pdc,
                                      struct uetd_play_message *role);
UETD_MUST_USE bool uetd_play_pdc_send(struct uetd_player *player, struct uetd_psn_ref psn_ref,
                                      const struct uetd_plan_step *step);
UETD_MUST_USE bool uetd_play_pdc_await(struct uetd_player *player, struct uetd_psn_ref psn_ref);
UETD_MUST_USE bool uetd_play_pdc_finish(struct uetd_player *player, struct uetd_play_message *role);
UETD_MUST_USE bool uetd_play_pdc_close(struct uetd_player *player, struct uetd_play_pdc *pdc);

/* listen.c: what comes back. */
typedef bool uetd_play_condition(struct uetd_player *player, const void *subject);
/* Takes in what has come, without waiting. */
UETD_MUST_USE bool uetd_play_listen(struct uetd_player *player);
/* Waits until the condition holds, or the DUT has been quiet for `span`. */
UETD_MUST_USE bool uetd_play_until(struct uetd_player *player, uetd_play_condition *condition,
                                   const void *subject, uetd_time span, bool *held);
UETD_MUST_USE bool uetd_play_poll_agent(struct uetd_player *player);
UETD_MUST_USE bool uetd_play_await_finish(struct uetd_player *player,
                                          struct uetd_play_message *role, bool *finished);
/* Gives the DUT time for the answers that nothing else waits for, on one PDC or with NULL on all.
 * The oracle names those that stay out. */
UETD_MUST_USE bool uetd_play_demand_answers(struct uetd_player *player,
                                            const struct uetd_play_pdc *pdc);
/* For a message that the DUT begins. */
UETD_MUST_USE bool uetd_play_await_dut(struct uetd_player *player, struct uetd_play_message *role);

/* loss.c: the DUT's packets that the recorded network lost. */
UETD_MUST_USE bool uetd_play_begin_losses(struct uetd_player *player);
UETD_MUST_USE bool uetd_play_plan_losses(struct uetd_player *player,
                                         const struct uetd_play_message *role);
void uetd_play_end_losses(struct uetd_player *player);

/* Adds one to a count in a table that owns them. NULL when memory runs out. */
UETD_MUST_USE uint64_t *uetd_play_count(struct uetd_table *counts, struct uetd_wide key);

/* compare.c: outcomes. */
UETD_MUST_USE bool uetd_play_compare(struct uetd_player *player, struct uetd_play_message *role,
                                     const struct uetd_completion *completion);
/* The message, or with NULL the Close Command, never got its answer. Returns false. */
bool uetd_play_stuck(struct uetd_player *player, const struct uetd_play_pdc *pdc,
                     const struct uetd_play_message *role);
/* "the WRITE of 100 bytes in frame 7 of the recording" */
const char *uetd_play_message_describe(const struct uetd_play_message *role,
                                       char text[UETD_MESSAGE_TEXT]);

/* contents.c: the bytes that successful messages left behind. */
UETD_MUST_USE bool uetd_play_verify(struct uetd_player *player);

#endif
