/*
 * Runs a batch of sequences against a live DUT, several at a time: while one waits, the others go
 * on. The DUT's agent is reset once, before the batch, and a probe for life ends it. What a
 * sequence shows in company proves nothing yet.
 */
#ifndef UETD_EXPLORE_COMPANY_H
#define UETD_EXPLORE_COMPANY_H

#include "explore/seat.h"

enum uetd_drawn_state {
    UETD_DRAWN_WAITING,
    UETD_DRAWN_LONE,     /* it cannot run in company */
    UETD_DRAWN_DECLINED, /* the agent would not do in company what it asked for */
    UETD_DRAWN_SUSPECT,  /* it showed something in company */
    UETD_DRAWN_DONE
};

/* A sequence that has been drawn. */
struct uetd_drawn {
    char *text;
    uint64_t number; /* in the search */
    unsigned steps;  /* 0 unless it is a walk */
    size_t kind;     /* of the step that the walk was drawn for */
    bool is_patient; /* it runs with the profile's waits from the start */
    enum uetd_drawn_state state;
    uetd_time ended; /* in company */
};

struct uetd_company {
    struct uetd_session *session;
    struct uetd_drawn *members; /* started in this order */
    size_t count;
    unsigned width; /* how many at a time */
    uetd_time brief_wait;
    /* If set, it takes each outcome, and says whether more members are to start. */
    bool (*take)(void *context, struct uetd_drawn *member, const struct uetd_outcome *outcome,
                 enum uetd_answer refusal);
    void *context;

    /* What came of it. */
    size_t started;
    bool began; /* else the DUT or its agent did not come up */
    bool dut_lives;
    uetd_time last_heard;
};

/* The members' indices are within UETD_SHARED_INDICES, with one to spare for each probe. */
enum {
    UETD_COMPANY_PROBES = 2
};

/* False only if the search cannot go on. */
UETD_MUST_USE bool uetd_company_run(struct uetd_company *company, struct uetd_error *error);

#endif
