/*
 * The executable endpoint: initiator and target, towards any number of peers. It is pure: frames
 * and the time go in, packets and a deadline come out. PDCIDs have 16 bits, so one endpoint holds
 * at most 65,535 PDCs.
 */
#ifndef UETD_REFMODEL_MODEL_H
#define UETD_REFMODEL_MODEL_H

#include "device/guarded.h"
#include "device/verbs.h"
#include "refmodel/options.h"

struct uetd_model;

struct uetd_model_config {
    struct uetd_device device;
    struct uetd_station self;
    struct uetd_options options; /* zeroed: the plain, correct model */
    uint64_t seed;
    uint64_t first_counter; /* of TSS */
    bool fixed_entropy;     /* its requests and control packets all carry `entropy` */
    uint16_t entropy;
    /*
     * A tester forges NACKs and hides packets, so its peer may have freed a PDC that it still has:
     * a syn packet of a new PDC under the same PDCID replaces it, and is not refused. A tester also
     * takes an RTR with its tokens in either order.
     */
    bool is_tester;
};

/* NULL when memory runs out. */
UETD_MUST_USE struct uetd_model *uetd_model_new(const struct uetd_model_config *config);
void uetd_model_free(struct uetd_model *model);

/* Takes any bytes as an Ethernet frame. What is not for it, or not valid, is dropped. */
void uetd_model_receive(struct uetd_model *model, uetd_time now, const uint8_t *frame,
                        size_t length);

/*
 * Runs the timers that are due and gives the next packet to send, as plaintext; false if there is
 * none. Its payload lasts until the next call that is not uetd_model_frame.
 */
UETD_MUST_USE bool uetd_model_next(struct uetd_model *model, uetd_time now,
                                   struct uetd_packet *packet);

/* Encodes any packet as this endpoint sends it, with CRC or sealed; 0 if it cannot be sent. */
UETD_MUST_USE size_t uetd_model_frame(struct uetd_model *model, const struct uetd_packet *packet,
                                      uint8_t *frame, size_t size);

/* The port that one of its frames leaves by; 0 unless it declares several. */
unsigned uetd_model_port(struct uetd_model *model, const uint8_t *frame, size_t length);

/* When uetd_model_next, having returned false, is next worth calling; or UETD_NEVER. */
uetd_time uetd_model_deadline(const struct uetd_model *model);

/* The upper side. The error is set unless the answer is UETD_ANSWER_OK. */
enum uetd_answer uetd_model_register(struct uetd_model *model, struct uetd_region *region,
                                     struct uetd_error *error);
enum uetd_answer uetd_model_post(struct uetd_model *model, uetd_time now,
                                 const struct uetd_receive *receive, struct uetd_error *error);
enum uetd_answer uetd_model_start(struct uetd_model *model, uetd_time now,
                                  const struct uetd_operation *operation, struct uetd_error *error);
enum uetd_answer uetd_model_control(struct uetd_model *model, uetd_time now,
                                    enum uetd_control control,
                                    const struct uetd_ses_address *address,
                                    struct uetd_error *error);

/* The bytes of a buffer that are visible at `now`, to read or write; NULL if the id is unknown. */
uint8_t *uetd_model_memory(struct uetd_model *model, uetd_time now, uetd_id id, uint64_t *length);

/* A buffer whose guard bytes have changed, if there is one. */
struct uetd_overrun uetd_model_overrun(const struct uetd_model *model);

UETD_MUST_USE bool uetd_model_poll(struct uetd_model *model, uetd_time now,
                                   struct uetd_completion *completion);

/* Frees one buffer, and withdraws its region or receive. An operation must have completed. */
void uetd_model_release(struct uetd_model *model, uetd_id id);

/* Forgets all buffers, operations, unexpected messages and completions. PDCs stay. */
void uetd_model_reset(struct uetd_model *model);

#endif
