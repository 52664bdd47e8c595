/*
 * Judges a stream of UET packets against the catalogue, message by message. It is pure, and shares
 * only the codec with the model.
 */
#ifndef UETD_ORACLE_ENDPOINT_ORACLE_H
#define UETD_ORACLE_ENDPOINT_ORACLE_H

#include "device/device.h"
#include "ledger/ledger.h"
#include "ledger/plot.h"

struct uetd_oracle;

/* Where the packets were seen, which decides what their order proves. */
enum uetd_vantage {
    UETD_VANTAGE_UNKNOWN,
    UETD_VANTAGE_INITIATOR,
    UETD_VANTAGE_TARGET,
    /*
     * A live run, at the tester's port, from the first packet on and with none missing. Only the
     * DUT is blamed; the tester's packets may break any rule on purpose.
     */
    UETD_VANTAGE_TESTER,
};

struct uetd_oracle_config {
    struct uetd_device device;
    bool declared;  /* `device` came from a profile. If not, only its encapsulation is known */
    bool mtu_known; /* device.payload_mtu was given; otherwise the oracle learns it */
    enum uetd_vantage vantage;
    bool has_dut; /* blame only this address; set in every live run */
    struct uetd_wide dut;
    uetd_time grace;   /* an endpoint knew a packet this long after it passed its port */
    uetd_time skew;    /* merged taps: how long an answer may precede its cause */
    bool skew_assumed; /* nobody vouches for that, so a longer lead is also the capture's doing */
    unsigned parts;    /* if several share the stream; see uetd_oracle_survey */
};

struct uetd_oracle_counts {
    uint64_t packets;
    uint64_t messages; /* request messages */
    uint64_t judged;   /* packets of a sender that is judged, whose PDS or TSS header was read */
};

/* It writes to the ledger, which must outlive it. NULL when memory runs out. */
UETD_MUST_USE struct uetd_oracle *uetd_oracle_new(const struct uetd_oracle_config *config,
                                                  struct uetd_ledger *ledger);
void uetd_oracle_free(struct uetd_oracle *oracle);

/* Takes a decoded packet of any status, in the order seen. Frames count from 1. */
void uetd_oracle_packet(struct uetd_oracle *oracle, uint64_t frame, uetd_time time,
                        const struct uetd_packet *packet);

/* Those arguments, for callers that pass them on. */
struct uetd_oracle_item {
    uint64_t frame;
    uetd_time time;
    const struct uetd_packet *packet;
};

/* What the latest packet adds to a plot. If the ledger has a plot, it has been added there. */
struct uetd_plot_point uetd_oracle_point(const struct uetd_oracle *oracle);

/*
 * A stream may be divided among several parts, by pairs of hosts and with all TSS packets in one.
 * A further oracle then surveys every packet, in order, for the few rules that span pairs, and at
 * the end absorbs each part in place of the part's uetd_oracle_finish. What a part has written to
 * its own ledger stays there.
 */
void uetd_oracle_survey(struct uetd_oracle *oracle, uint64_t frame, uetd_time time,
                        const struct uetd_packet *packet);
void uetd_oracle_absorb(struct uetd_oracle *oracle, struct uetd_oracle *part);

/* Tells it that the capture repeats frames, which were taken out before it saw them. */
void uetd_oracle_copies_folded(struct uetd_oracle *oracle);

/*
 * A deadline, in a live run: the DUT has had all the time that it needs for what was sent up to
 * `sent_before`. Answers that it owes for those packets are now missing.
 */
void uetd_oracle_overdue(struct uetd_oracle *oracle, uetd_time sent_before);

/* For a live run whose traffic has no end. */
/* Whether the DUT has yet to answer a packet that was sent up to `sent_before`. */
bool uetd_oracle_awaits(const struct uetd_oracle *oracle, uetd_time sent_before);

/* Forgets the packets that the DUT had to drop, if they were sent up to then and need no answer. */
void uetd_oracle_forget(struct uetd_oracle *oracle, uetd_time sent_before);

/* The end of the stream. What is still open is no failure. Adds its figures to the ledger. */
void uetd_oracle_finish(struct uetd_oracle *oracle);

struct uetd_oracle_counts uetd_oracle_counts(const struct uetd_oracle *oracle);

/* Whether ICVs were checked and none was good: the key is then likelier wrong than the device. */
bool uetd_oracle_doubts_key(const struct uetd_oracle *oracle);

/* A figure so far, about the DUT's traffic if there is one; false if there is no value yet. */
UETD_MUST_USE bool uetd_oracle_measure(const struct uetd_oracle *oracle, const char *name,
                                       double *value);

/* The names that uetd_oracle_measure knows, by index; NULL after the last. */
const char *uetd_oracle_measure_name(size_t index);

#endif
