/* The state of the link model, shared by its parts. */
#ifndef UETD_REFMODEL_LINK_PORT_H
#define UETD_REFMODEL_LINK_PORT_H

#include "base/array.h"
#include "refmodel/link/link.h"

#include <sys/queue.h>
#include <uetdrill/packet.h>

enum {
    PIPELINE_MOST = 1024 /* words */
};

/* A frame that waits, or an injected CtlOS. */
struct queued {
    STAILQ_ENTRY(queued) link;
    struct uetd_link_frame frame;
    bool is_ctlos;
    struct uetd_ctlos ctlos;
    bool wants_llr;
    bool tagged;
    uint8_t vc, priority;
    uint8_t bytes[];
};

STAILQ_HEAD(queue, queued);

struct llr_sender {
    enum {
        LLR_OFF,
        LLR_INIT,
        LLR_ADVANCE,
        LLR_REPLAY,
        LLR_FLUSH
    } state;
    uint32_t tx_seq, acked_seq;
    struct queue buffer;
    struct queued *to_replay; /* in REPLAY; NULL once the last is on its way */
    size_t bytes;
    bool nack_received, replay_is_for_nack;
    unsigned replay_ct;
    uetd_ps replay_at, too_old_at; /* UETD_NEVER while idle */
    uint64_t init_due;             /* position */
    uint64_t flushes;
};

struct llr_receiver {
    enum {
        ACKS_OFF,
        SEND_ACKS,
        SEND_NACK,
        NACK_SENT
    } state;
    bool initialised;
    uint32_t next_rx_seq, last_seq, last_acked;
    bool echo_owed;
    struct uetd_ctlos init;
    unsigned acks_since_init;
    uint64_t ack_due; /* position */
};

struct credits {
    struct {
        uint32_t consumed, freed, in_use;
    } sender[UETD_VC_COUNT];
    uint32_t port_in_use;
    uetd_ps cc_due;
    unsigned cc_owed; /* bit n: a CC_Update of type n + 1 */
    struct {
        uint32_t consumed, freed, held, announced;
    } receiver[UETD_VC_COUNT];
    uint32_t holding, cf_owed, cf_recent; /* bit n: VC n */
    unsigned cf_turn;
    uint64_t cf_allowed, cf_refresh; /* positions */
    uetd_ps rest_at;
};

struct pauses {
    struct {
        uetd_ps from, until;
    } of[UETD_PRIORITIES + 1]; /* the last is PAUSE's */
    uetd_ps send_at;
    uint8_t priorities;
    uint16_t quanta;
};

struct negotiation {
    uetd_ps send_at, peer_expires;
    bool has_peer;
    struct uetd_lldp peer_lldp; /* its pointers are dead */
    struct uetd_ue peer;
    uint32_t rts, initialising;
    uint8_t own_pfc;
};

struct uetd_link_model {
    struct uetd_link_model_config config;
    const struct uetd_options *options; /* those of the config */
    struct uetd_link_settings settings;
    struct uetd_link_counters counters;
    uetd_ps now;
    uint64_t position;      /* bytes of line time so far */
    uetd_ps pcs_down_since; /* UETD_NEVER while it is up */
    uint64_t peer_mac;

    struct llr_sender sender;
    struct llr_receiver receiver;
    struct credits credits;
    struct pauses pauses;
    struct negotiation negotiation;

    struct queue offered[UETD_VC_COUNT], injected;
    uint32_t waiting; /* bit n: offered[n] has a frame */
    unsigned turn;
    bool sending_eligible;
    uint64_t ctlos_allowed, ctlos_allowed_in_frame; /* positions */
    bool last_was_llr;

    struct uetd_word pipeline[PIPELINE_MOST];
    struct uetd_framer framer;
    struct uetd_deframer deframer;
};

#define SETTING_OF(port, id) ((port)->settings.value[UETD_SET_##id])
#define COUNT(port, id) ((port)->counters.value[UETD_COUNTER_##id]++)

static inline uetd_ps after_ns(const struct uetd_link_model *port, int64_t ns)
{
    return port->now + (uetd_ps)ns * UETD_PS_PER_NS;
}

/* queue.c. NULL if memory runs out or the bytes are no frame. */
struct queued *uetd_link_queued(const struct uetd_link_model *port, const uint8_t *bytes,
                                size_t length);
struct queued *uetd_link_queue_pop(struct queue *queue);
void uetd_link_queue_clear(struct queue *queue);

/* port.c: a change that the port makes itself. */
void uetd_link_change(struct uetd_link_model *port, unsigned setting, int64_t value);

/* transmit.c */
struct uetd_word uetd_link_transmit(struct uetd_link_model *port);

/* llr_send.c */
enum llr_gate {
    GATE_NUMBERED,
    GATE_PLAIN,
    GATE_WAIT,
    GATE_DISCARD
};
void uetd_llr_sender_reset(struct uetd_link_model *port);
void uetd_llr_sender_step(struct uetd_link_model *port);
void uetd_llr_sender_ctlos(struct uetd_link_model *port, const struct uetd_ctlos *ctlos);
bool uetd_llr_next_init(struct uetd_link_model *port, struct uetd_ctlos *ctlos);
enum llr_gate uetd_llr_gate(const struct uetd_link_model *port, size_t length);
void uetd_llr_keep(struct uetd_link_model *port, struct queued *item); /* and numbers it */
const struct queued *uetd_llr_next_replay(struct uetd_link_model *port);
void uetd_llr_frame_sent(struct uetd_link_model *port);

/* llr_receive.c */
void uetd_llr_receiver_reset(struct uetd_link_model *port);
void uetd_llr_receiver_init(struct uetd_link_model *port, const struct uetd_ctlos *init);
bool uetd_llr_passes(struct uetd_link_model *port, const struct uetd_link_frame *frame,
                     bool poisoned);
bool uetd_llr_next_echo(struct uetd_link_model *port, struct uetd_ctlos *ctlos);
bool uetd_llr_next_ack(struct uetd_link_model *port, struct uetd_ctlos *ctlos);

/* credits.c */
void uetd_credits_open_sender(struct uetd_link_model *port, uint32_t vcs);
void uetd_credits_open_receiver(struct uetd_link_model *port, uint32_t vcs);
void uetd_credits_step(struct uetd_link_model *port);
bool uetd_credits_allow(const struct uetd_link_model *port, const struct queued *item);
void uetd_credits_spend(struct uetd_link_model *port, const struct queued *item);
void uetd_credits_cf_update(struct uetd_link_model *port, const struct uetd_ctlos *update);
struct queued *uetd_credits_next_cc_update(struct uetd_link_model *port);
void uetd_credits_received(struct uetd_link_model *port, unsigned vc, size_t length);
void uetd_credits_cc_update(struct uetd_link_model *port, const struct uetd_mac_control *update);
bool uetd_credits_next_cf_update(struct uetd_link_model *port, struct uetd_ctlos *ctlos);

/* pause.c. A NULL item asks about the whole link. */
void uetd_pause_received(struct uetd_link_model *port, const struct uetd_mac_control *control);
bool uetd_pause_holds(const struct uetd_link_model *port, const struct queued *item);
struct queued *uetd_pause_next(struct uetd_link_model *port);

/* negotiate.c */
void uetd_negotiate(struct uetd_link_model *port);
void uetd_negotiate_received(struct uetd_link_model *port, const struct uetd_link_header *header);
void uetd_negotiate_step(struct uetd_link_model *port);
struct queued *uetd_negotiate_next(struct uetd_link_model *port);

#endif
