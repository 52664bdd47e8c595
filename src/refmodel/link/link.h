/*
 * One end of a link: LLR, CBFC, PAUSE and PFC, and their negotiation. It is pure: each step takes
 * the time and the word that arrives, and gives the word that leaves.
 */
#ifndef UETD_REFMODEL_LINK_LINK_H
#define UETD_REFMODEL_LINK_LINK_H

#include "codec/link/settings.h"
#include "codec/link/ue_tlv.h"
#include "refmodel/options.h"

struct uetd_link_model;

/* Each may be NULL. None may call the model. */
struct uetd_link_hooks {
    void *context;
    /* A frame for the client; `bad` if it came poisoned. */
    void (*deliver)(void *context, const struct uetd_link_frame *frame, bool bad);
    /* What is about to leave may be changed; with false it is lost on the line. */
    bool (*edit_ctlos)(void *context, struct uetd_ctlos *ctlos);
    bool (*edit_frame)(void *context, struct uetd_link_frame *frame);
};

struct uetd_link_model_config {
    uint64_t rate; /* bits per second */
    uint64_t mac;
    uetd_ps lldp_interval;
    struct uetd_ue_layout layout;
    struct uetd_options options;
    struct uetd_link_hooks hooks;
};

/* A port just out of reset. NULL when memory runs out. */
UETD_MUST_USE struct uetd_link_model *
uetd_link_model_new(const struct uetd_link_model_config *config);
void uetd_link_model_free(struct uetd_link_model *port);

struct uetd_word uetd_link_model_step(struct uetd_link_model *port, uetd_ps now,
                                      struct uetd_word arriving);

/* Management. False if it refuses the value. */
UETD_MUST_USE bool uetd_link_model_set(struct uetd_link_model *port, unsigned setting,
                                       int64_t value);
const struct uetd_link_settings *uetd_link_model_settings(const struct uetd_link_model *port);
const struct uetd_link_counters *uetd_link_model_counters(const struct uetd_link_model *port);
void uetd_link_model_pcs(struct uetd_link_model *port, bool up);

enum uetd_offer_flag {
    UETD_OFFER_INELIGIBLE = 1 << 0,
    UETD_OFFER_BAD = 1 << 1, /* the sender knows that it is bad */
};

/* The client has a frame to send, which is copied. False if memory runs out or it is no frame. */
UETD_MUST_USE bool uetd_link_model_offer(struct uetd_link_model *port, const uint8_t *bytes,
                                         size_t length, unsigned flags);

/* The client asks for the peer to be paused: by PFC where that is on, else by PAUSE. */
void uetd_link_model_request_pause(struct uetd_link_model *port, uint8_t priorities,
                                   uint16_t quanta);

/* The client leaves the frames of these VCs in the buffer, so that their credits do not return. */
void uetd_link_model_hold(struct uetd_link_model *port, uint32_t vcs);

/* For a tester: these go out as they are, in order, past all state and hooks. False as above. */
UETD_MUST_USE bool uetd_link_model_inject_ctlos(struct uetd_link_model *port,
                                                const struct uetd_ctlos *ctlos);
UETD_MUST_USE bool uetd_link_model_inject_frame(struct uetd_link_model *port,
                                                const struct uetd_link_frame *frame);
bool uetd_link_model_is_injecting(const struct uetd_link_model *port);

#endif
