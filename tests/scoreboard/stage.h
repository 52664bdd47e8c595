/* A scoreboard, hand-built packets, and memory that the test itself changes as a device would. */
#ifndef UETD_TESTS_SCOREBOARD_STAGE_H
#define UETD_TESTS_SCOREBOARD_STAGE_H

#include "scoreboard/scoreboard.h"
#include "support/unit.h"

enum {
    MTU = 64,
    ROOM = 4 * MTU, /* of each buffer */
    BUFFERS = 4,    /* their ids are from 1 */
    KEY = 0x1234,
    GRACE = 1000,
    PEER_PATTERN = 99, /* of every payload that the peer sends */
};

struct stage {
    struct uetd_scoreboard_config config;
    struct uetd_ledger *ledger;
    struct uetd_scoreboard *board;
    uint8_t memory[BUFFERS + 1][ROOM];
    uint8_t peer_bytes[ROOM];
    uint32_t numbered[2]; /* PSNs so far, of the peer and of the device */
    uint64_t frame;
    uetd_time now;
};

/* The packets of one message. */
struct message {
    struct uetd_packet packets[ROOM / MTU];
    unsigned count;
};

void stage_begin(struct stage *stage);
void stage_register(struct stage *stage, struct uetd_region region);
void stage_post(struct stage *stage, struct uetd_receive receive);
void stage_start(struct stage *stage, struct uetd_operation operation);

/* From the peer; or from the device, out of buffer `source`, if that is not 0. */
struct message stage_message(struct stage *stage, uetd_id source, struct uetd_ses header);

/* An ACK that answers this packet alone. */
struct uetd_packet stage_answer(const struct uetd_packet *request, uint8_t code);
struct uetd_packet stage_data(const struct uetd_packet *request, const uint8_t *bytes,
                              uint32_t size);

void stage_show(struct stage *stage, struct uetd_packet packet);

/* Shows each packet, and its answer with this code. */
void stage_exchange(struct stage *stage, const struct message *message, uint8_t code);

void stage_complete(struct stage *stage, struct uetd_completion completion);

/* Ends the stage after all time has passed. Its findings must be just these: "SES-006 SES-038". */
#define stage_expect(stage, findings) stage_expect_at(stage, findings, __FILE__, __LINE__)
void stage_expect_at(struct stage *stage, const char *findings, const char *file, int line);

#endif
