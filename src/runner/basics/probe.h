/* What the files of the basics share: one basic, its script, and what became of it. */
#ifndef UETD_RUNNER_BASICS_PROBE_H
#define UETD_RUNNER_BASICS_PROBE_H

#include "runner/basics/basics.h"

enum uetd_basic_kind {
    UETD_BASIC_EMPTY, /* these three are the sizes of a message: none, one packet, several */
    UETD_BASIC_SHORT,
    UETD_BASIC_LONG,
    UETD_BASIC_ANSWERS,
    UETD_BASIC_CLOSES,
    UETD_BASIC_RESPONDS,
    UETD_BASIC_ESTABLISHED,
    UETD_BASIC_PROBED
};

enum uetd_basic_operation {
    UETD_BASIC_WRITE,
    UETD_BASIC_SEND,
    UETD_BASIC_READ,
    UETD_BASIC_OTHER
};

/* How far its script came. It reports each step as a figure of this name before it judges it. */
#define UETD_BASIC_STEP "step"
enum uetd_basic_step {
    UETD_STEP_SET_UP,
    UETD_STEP_BEGINS,
    UETD_STEP_ENDS,
    UETD_STEP_SUCCEEDS,
    UETD_STEP_ARRIVES,
    UETD_STEP_DONE
};

enum {
    UETD_BASIC_MODES = UETD_MODE_UUD + 1,
    UETD_BASIC_LIMIT = 64,
    UETD_BASIC_SCRIPT_TEXT = 1024
};

struct uetd_basic_plan {
    enum uetd_basic_kind kind;
    bool from_dut;
    enum uetd_mode mode;
    enum uetd_basic_operation operation;
};

struct uetd_basic {
    struct uetd_basic_plan plan;
    char id[UETD_WORD_TEXT];
    struct uetd_test *test;
    struct uetd_outcome outcome;
    enum uetd_basic_step step;
    bool broken;
    bool is_diagnosed;   /* the symptom is a wrong layout, or a reason that stands for itself */
    const char *culprit; /* the rule whose breach led to the symptom, or NULL */
    enum uetd_rule_id rule;
    char symptom[UETD_MESSAGE_TEXT];
    char cause[UETD_MESSAGE_TEXT]; /* the symptom, and all the basics that share it */
};

/* What is known of one kind of message. */
struct uetd_basic_fact {
    bool known;
    const struct uetd_basic *blocker; /* NULL if it works */
};

/* On the real clock. */
struct uetd_haste {
    uetd_time unit; /* 0 if there is no haste */
    uetd_time run_began;
    uetd_time test_began; /* 0 before its first case */
};

struct uetd_basics {
    struct uetd_basic tried[UETD_BASIC_LIMIT];
    size_t count;
    /* By from_dut, mode, operation and size. */
    struct uetd_basic_fact facts[2][UETD_BASIC_MODES][UETD_BASIC_OTHER][UETD_BASIC_LONG + 1];
    /* The broken basic that shows each of these, or NULL. */
    const struct uetd_basic *silent;        /* nothing that can be read ever comes */
    const struct uetd_basic *deaf;          /* the tester's proof of life draws no answer */
    const struct uetd_basic *unestablished; /* only requests with syn are taken */
    const struct uetd_basic *unclosed, *unresponsive;
    bool is_proven; /* one is broken for certain, so the others are not run again to make sure */
    struct uetd_haste haste;
    bool lingers; /* a PDC of either side did not close when it should have */
    bool may_block;
    const struct uetd_basic *blocker; /* of the present test */
    struct uetd_error reason;
};

/* probe.c: "basics/rud-long-write-to-dut", and its script. */
void uetd_basic_name(const struct uetd_basic_plan *plan, char *id, size_t size);
void uetd_basic_script(const struct uetd_basic_plan *plan, char script[UETD_BASIC_SCRIPT_TEXT]);

/* symptom.c: reads the outcome, and settles whether the basic is broken, and how. */
UETD_MUST_USE bool uetd_basic_examine(struct uetd_basic *basic, const struct uetd_profile *profile);

/* Gives those with one symptom one cause. */
void uetd_basics_name_causes(struct uetd_basics *basics, const struct uetd_profile *profile);

/* haste.c: these end the case as skipped if its time is up. */
UETD_MUST_USE bool uetd_haste_admit_case(struct uetd_case *run);
UETD_MUST_USE bool uetd_haste_admit_message(struct uetd_case *run);

#endif
