/*
 * Judges both devices. Each has an oracle and a scoreboard of its own, which see what it sent and
 * what it was given, as those of a live test do: the other device stands where the tester would.
 *
 * That strength needs every packet of a PDC from its first on. A PDC that was open before we came,
 * or before we lost a frame, goes to a second oracle, which judges it as it would a capture.
 */
#ifndef UETD_INLINE_UMPIRE_H
#define UETD_INLINE_UMPIRE_H

#include "inline/medium.h"
#include "oracle/endpoint/oracle.h"
#include "scoreboard/scoreboard.h"

struct uetd_umpire;

/* The profiles outlive it. NULL when memory runs out; later shortages show in the findings' ledger.
 */
UETD_MUST_USE struct uetd_umpire *
uetd_umpire_new(const struct uetd_profile *const profiles[UETD_SIDES]);
void uetd_umpire_free(struct uetd_umpire *umpire);

/* From now on it has seen no open PDC from its start. */
void uetd_umpire_forget_pdcs(struct uetd_umpire *umpire);

/* The same, and it drops its scoreboards and findings: frames were lost, or the devices began anew.
 */
void uetd_umpire_renew(struct uetd_umpire *umpire);

/*
 * Gives a device a new scoreboard, which lasts until the next call or renewal. With `read` it also
 * sees memory and completions. NULL when memory runs out.
 */
struct uetd_scoreboard *uetd_umpire_new_board(struct uetd_umpire *umpire, enum uetd_line_side side,
                                              uetd_memory_reader *read, void *context);

/* A decoded packet of one device's: as it sent it, and as the other is given it. */
void uetd_umpire_sent(struct uetd_umpire *umpire, enum uetd_line_side from,
                      const struct uetd_oracle_item *item);
void uetd_umpire_given(struct uetd_umpire *umpire, enum uetd_line_side from,
                       const struct uetd_oracle_item *item);

/* Whether the device has yet to answer something that it was given up to that time. */
bool uetd_umpire_awaits(const struct uetd_umpire *umpire, enum uetd_line_side side,
                        uetd_time given);

/* The device lives, and has had the time for all that it was given up to then. */
void uetd_umpire_overdue(struct uetd_umpire *umpire, enum uetd_line_side side, uetd_time given);

/* No packet will follow. */
void uetd_umpire_finish(struct uetd_umpire *umpire);

/* How many findings wait to be handed over. */
size_t uetd_umpire_findings(const struct uetd_umpire *umpire);

/* Where the oracle's findings against a device are, until then. */
struct uetd_ledger *uetd_umpire_ledger(const struct uetd_umpire *umpire, enum uetd_line_side side);

/* A figure of the oracle's about that device; false if it has none. */
UETD_MUST_USE bool uetd_umpire_measure(const struct uetd_umpire *umpire, enum uetd_line_side side,
                                       const char *name, double *value);

/* Whether a device's packets are sealed with another key than its profile has. */
bool uetd_umpire_doubts_key(const struct uetd_umpire *umpire);

/* Moves all that it has found to a ledger. Each finding then starts with its device. */
void uetd_umpire_hand_over(struct uetd_umpire *umpire, struct uetd_ledger *ledger);

/* "peer 'my NIC'". Returns the buffer. */
const char *uetd_side_name(enum uetd_line_side side, const struct uetd_profile *profile,
                           char buffer[UETD_SIDE_TEXT]);

/* Puts that name and a colon before a message. */
void uetd_side_blame(enum uetd_line_side side, const struct uetd_profile *profile,
                     char message[UETD_MESSAGE_TEXT]);

#endif
