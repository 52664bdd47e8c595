/*
 * The scoreboard follows data through one device. The oracles judge what packets say; this judges
 * what they do: that payloads equal their source, that memory holds exactly what was written, and
 * that each operation completes once, in time and truthfully.
 *
 * It is pure, and takes as much as its caller can see:
 *   packets alone      a replayed fetch gives the same value;
 *   the upper side     payloads against their buffers, and completions against the wire;
 *   memory             buffers against all that was written, with the bytes around it.
 *
 * It demands no answer of the device, but holds it to the answers that it gave. What the protocol
 * leaves open (racing writes, a failed or malformed message) makes those bytes unknown, not wrong.
 * To judge both ends of a link, give every packet to two scoreboards.
 */
#ifndef UETD_SCOREBOARD_SCOREBOARD_H
#define UETD_SCOREBOARD_SCOREBOARD_H

#include "device/guarded.h"
#include "device/verbs.h"
#include "ledger/ledger.h"

struct uetd_scoreboard;

/* Gives the bytes that the application would see now. False if it cannot; they then go unjudged. */
typedef bool uetd_memory_reader(void *context, uetd_id id, uint64_t offset, uint8_t *bytes,
                                size_t length);

struct uetd_scoreboard_config {
    struct uetd_device device;
    struct uetd_wide address; /* its IP address */
    uetd_time grace;          /* how long a write without dc may take to show */
    bool sees_completions;    /* all are reported, so one that is missing is a finding */
    bool sees_all_regions;    /* it has no others, so a success with another key is a finding */
    /* Memory is seen through `read`; or, with sees_stores, through uetd_scoreboard_store. */
    uetd_memory_reader *read;
    void *context;
    bool sees_stores;
    /* Memory is read as a success with dc passes. Set it only if no packet reaches the device
     * before the scoreboard has had it. */
    bool reads_at_once;
    /* The rules that a script is about. Where its own stimulus has no one right result, it judges
     * them itself, so they do not count as checked in part. */
    const enum uetd_rule_id *aims;
    size_t aim_count;
};

/* NULL when memory runs out. Later shortages set ledger->out_of_memory. */
UETD_MUST_USE struct uetd_scoreboard *
uetd_scoreboard_new(const struct uetd_scoreboard_config *config, struct uetd_ledger *ledger);
void uetd_scoreboard_free(struct uetd_scoreboard *board);

/*
 * A decoded packet, opened if it was sealed, as the device sent it or as it will reach the device.
 * Frames count from 1. Packets between other hosts are passed over.
 */
void uetd_scoreboard_packet(struct uetd_scoreboard *board, uint64_t frame, uetd_time now,
                            const struct uetd_packet *packet);

/*
 * What the device's upper side accepted, before any packet that follows from it. A region has the
 * key, base and address that the device gave it. Each buffer starts out with its pattern.
 */
void uetd_scoreboard_register(struct uetd_scoreboard *board, const struct uetd_region *region);
void uetd_scoreboard_post(struct uetd_scoreboard *board, const struct uetd_receive *receive);
void uetd_scoreboard_start(struct uetd_scoreboard *board, const struct uetd_operation *operation);

/* False if no buffer has that id. */
UETD_MUST_USE bool uetd_scoreboard_length(const struct uetd_scoreboard *board, uetd_id id,
                                          uint64_t *length);

/* The application wrote into a buffer of its own. This also gives one contents of any kind. */
void uetd_scoreboard_fill(struct uetd_scoreboard *board, uetd_id id, uint64_t offset,
                          const uint8_t *bytes, size_t length);

/* The device wrote to memory. A store that leaves its buffer is a finding. */
void uetd_scoreboard_store(struct uetd_scoreboard *board, uetd_id id, uint64_t offset,
                           const uint8_t *bytes, size_t length);

/* What the upper side found of the guard bytes around its buffers. Any change is a finding. */
void uetd_scoreboard_overrun(struct uetd_scoreboard *board, struct uetd_overrun overrun);

/* The device reported a completion. The data that it promises is compared at once. */
void uetd_scoreboard_completion(struct uetd_scoreboard *board,
                                const struct uetd_completion *completion);

/* The time from which every acknowledged write must show in memory. */
uetd_time uetd_scoreboard_visible_at(const struct uetd_scoreboard *board);

/* Whether they all show already, so that there is no need to wait for that time. */
bool uetd_scoreboard_shows_all(struct uetd_scoreboard *board);

/* Compares every buffer with what belongs there. Bytes that are still under way are left out. */
void uetd_scoreboard_audit(struct uetd_scoreboard *board, uetd_time now);

/* Whether the next move is the device's: it owes a packet of an operation, or a completion. */
bool uetd_scoreboard_is_owed(struct uetd_scoreboard *board);

/* Reports all that is owed. Call it once the device, unhindered, has had time enough. */
void uetd_scoreboard_overdue(struct uetd_scoreboard *board);

/* Describes, a line each, the messages and operations that have not ended. It makes no finding. */
typedef void uetd_line_taker(void *context, const char *line);
void uetd_scoreboard_unfinished(const struct uetd_scoreboard *board, uetd_line_taker *take,
                                void *context);

/*
 * Whether it stopped judging some buffer or completion without a finding. The ledger then has a
 * note, and the reason under each rule that this concerns.
 */
bool uetd_scoreboard_gave_up(const struct uetd_scoreboard *board);

#endif
