/* What a live run needs of the oracle when its traffic has no end. */
#ifndef UETD_ORACLE_ENDPOINT_LONG_RUN_H
#define UETD_ORACLE_ENDPOINT_LONG_RUN_H

#include "oracle/endpoint/oracle.h"

/* Whether the DUT has yet to answer a packet that was sent up to `sent_before`. */
bool uetd_oracle_awaits(const struct uetd_oracle *oracle, uetd_time sent_before);

/* Forgets the packets that the DUT had to drop, if they were sent up to then and need no answer. */
void uetd_oracle_forget(struct uetd_oracle *oracle, uetd_time sent_before);

#endif
