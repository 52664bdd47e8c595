/* The state of reading a recording into a plan. A shortage of memory is left in its arena. */
#ifndef UETD_REPLAY_READER_H
#define UETD_REPLAY_READER_H

#include "base/table.h"
#include "replay/plan.h"

/* A request packet; its copies share it. */
struct uetd_read_packet {
    struct uetd_plan_message *message;
    uint32_t psn; /* or pkt_id */
    uint32_t offset;
    bool eom, answered, resent;
    size_t last_send; /* a step */
};

struct uetd_read_flow {
    struct uetd_plan_flow flow;
    uint32_t first_psn;
    uint32_t cack_psn;
    bool has_cack, closed;
    UETD_ARRAY(struct uetd_read_packet *) pending; /* that no CACK has covered */
};

/* What the reader's one table holds. Each key has one of these, a scope and a value. */
enum uetd_read_index {
    UETD_FLOW_BY_ID,      /* side; PDCID, or the mode if there is no PDC */
    UETD_FLOW_BY_START,   /* side; PDCID and Start_PSN */
    UETD_PACKET_BY_PSN,   /* flow */
    UETD_MESSAGE_BY_ID,   /* flow; the latest with that message_id */
    UETD_MESSAGE_BY_PART, /* message; an offset of it that was seen */
    UETD_RENDEZVOUS_KEY,  /* side */
};

struct uetd_reader {
    struct uetd_plan *plan;
    struct uetd_table table;
    uint64_t bytes; /* of all messages; beyond the limit they get no data */

    /* The packet at hand. */
    const struct uetd_packet *packet;
    uint64_t frame;
    bool from_dut;
};

/* reader.c */
void *uetd_reader_get(const struct uetd_reader *reader, enum uetd_read_index index, uint64_t scope,
                      uint64_t value);
void uetd_reader_put(struct uetd_reader *reader, enum uetd_read_index index, uint64_t scope,
                     uint64_t value, void *item);
void uetd_reader_step(struct uetd_reader *reader, struct uetd_plan_step step);

/* Connectionless flows are found under ids that no PDC can have. */
static inline uint64_t uetd_reader_mode_id(enum uetd_mode mode)
{
    return UINT16_MAX + (uint64_t)mode;
}

/* read_requests.c */
void uetd_reader_request(struct uetd_reader *reader);
void uetd_reader_trimmed(struct uetd_reader *reader);
void uetd_reader_close(struct uetd_reader *reader);

/* read_answers.c: ACKs, NACKs, RUDI responses and returned data. */
void uetd_reader_answer(struct uetd_reader *reader);

#endif
