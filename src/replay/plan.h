/*
 * What a recording asks of a replay: the messages between two addresses, what became of each, and
 * the order in which one side sent and waited.
 */
#ifndef UETD_REPLAY_PLAN_H
#define UETD_REPLAY_PLAN_H

#include "capture/detect/traffic.h"
#include "device/verbs.h"
#include "report/arena.h"

enum {
    UETD_PLAN_PACKET_LIMIT = 1000000,
    UETD_PLAN_BYTE_LIMIT = 1 << 30,      /* of all messages together */
    UETD_PLAN_MESSAGE_LIMIT = 256 << 20, /* a longer message is left out */
};

/* One PDC from its opening to its close, or all that one side sent in RUDI or in UUD. */
struct uetd_plan_flow {
    size_t number; /* in the plan */
    bool from_dut;
    enum uetd_mode mode;
    bool renumbered; /* NACK 0x17 made it start over, as another flow */
    UETD_ARRAY(struct uetd_plan_message *) messages; /* in the order of their PSNs */
};

struct uetd_plan_message {
    size_t number; /* in the plan */
    struct uetd_plan_flow *flow;
    size_t rank;    /* in the flow */
    int64_t order;  /* what the rank follows from */
    uint64_t frame; /* of the first packet that was seen */
    uint8_t next_hdr;
    struct uetd_ses header; /* of the som packet, if that was seen */
    uint8_t *data;          /* zeros where the capture lacks bytes; NULL if it carries none */
    bool derived; /* an RTR, a restart or the read of a rendezvous, which the endpoints make anew */

    UETD_ARRAY(uint32_t) lost; /* offsets of the peer's packets that it had to send again */

    bool has_som, has_eom;
    uint32_t unanswered;
    size_t last_answer; /* a step */

    uint8_t return_code; /* the first error, else RC_OK; RC_NULL if the capture does not tell */
    bool overflow;
};

enum uetd_step_kind {
    UETD_STEP_SEND,   /* a request packet of the played side */
    UETD_STEP_TRIM,   /* one that a switch had trimmed */
    UETD_STEP_ANSWER, /* the peer answered one */
    UETD_STEP_START,  /* the peer began a message */
    UETD_STEP_FINISH, /* a message of either side had all its answers */
    UETD_STEP_CLOSE,  /* the played side closed a PDC */
    UETD_STEP_NONE,
};

struct uetd_plan_step {
    enum uetd_step_kind kind;
    struct uetd_plan_flow *flow;
    struct uetd_plan_message *message;
    uint32_t offset; /* of the packet in its message */
    uint32_t psn;    /* of a trimmed one, which says no more about itself */
    bool eom, retx, marked;
    bool asks; /* it had ar, or drew an ACK of its own all the same */
};

struct uetd_plan {
    struct uetd_arena arena; /* holds all but the steps and the messages' data */
    bool found;              /* a request came from the played side or went to it */
    bool ipv6;
    struct uetd_wide played, peer;
    uint32_t mtu; /* 0 if no message has several packets */
    UETD_ARRAY(struct uetd_plan_flow *) flows;
    UETD_ARRAY(struct uetd_plan_message *) messages;
    UETD_ARRAY(struct uetd_plan_step) steps;
    uint64_t packets;    /* between the two */
    uint64_t strangers;  /* UET packets of other hosts */
    uint64_t unreadable; /* malformed, damaged or cut off inside a header: taken as lost */
    uint64_t sealed;     /* that no key opened */
};

/* Which side to play. The first request decides between initiator and target. */
enum uetd_side_choice {
    UETD_PLAY_USUAL, /* the initiator, unless that has `address`, which is then the DUT's */
    UETD_PLAY_INITIATOR,
    UETD_PLAY_TARGET,
    UETD_PLAY_ADDRESS,
};

struct uetd_plan_sides {
    enum uetd_side_choice choice;
    struct uetd_wide address;
};

/* Reads the traffic to its end. Free the plan either way. */
UETD_MUST_USE bool uetd_plan_read(struct uetd_plan *plan, struct uetd_traffic *traffic,
                                  struct uetd_plan_sides sides, struct uetd_error *error);
void uetd_plan_free(struct uetd_plan *plan);

#endif
