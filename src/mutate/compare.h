/* Where a parser and our codec disagree, leaving aside what the sources dispute or leave open. */
#ifndef UETD_MUTATE_COMPARE_H
#define UETD_MUTATE_COMPARE_H

#include "ledger/ledger.h"
#include "mutate/frame.h"

struct uetd_fuzz_call {
    const struct uetd_fuzz_adapter *adapter;
    const struct uetd_mutate_setup *setup;
    struct uetd_ledger *ledger; /* scratch space */
    struct uetd_packet packet;  /* as our codec reads it */
    bool mistaken;              /* a reported name is no field */
    bool differs;
    struct uetd_error difference; /* the first */
};

/* Judges the parser's answer, and the fields that it reported. False if it is wrong. */
UETD_MUST_USE bool uetd_fuzz_compare(const struct uetd_fuzz_call *call,
                                     enum uetd_fuzz_answer answer, struct uetd_error *error);

#endif
