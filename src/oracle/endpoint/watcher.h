/*
 * The seam for further families of rules. A watcher is one line in watchers.def and one
 * `const struct uetd_watcher uetd_watcher_NAME`. It reports through oracle/endpoint/judge.h, where
 * it also finds the packet, its frame and its time.
 */
#ifndef UETD_ORACLE_ENDPOINT_WATCHER_H
#define UETD_ORACLE_ENDPOINT_WATCHER_H

#include <uetdrill/packet.h>

struct uetd_oracle;
struct uetd_flow;
struct uetd_slot;

struct uetd_watch {
    struct uetd_oracle *oracle;
    void *state; /* what `start` returned */
    /* In the calls on a flow: the direction whose requests are sent or answered... */
    struct uetd_flow *flow;
    void **flow_state;      /* ...the watcher's own pointer for it, at first NULL... */
    struct uetd_slot *slot; /* ...and the PSN that the packet has or names, if it is remembered */
};

/* Every call but `start` may be NULL. Each costs time on every packet that it is made for. */
struct uetd_watcher {
    /* NULL if it has nothing to do under this configuration; it then gets no other call. */
    void *(*start)(struct uetd_oracle *oracle);
    /* Every UET packet, sealed or not, before any other rule. */
    void (*packet)(const struct uetd_watch *watch);
    /*
     * Packets that belong to a PDC and are fit to be acted on, after the PDS rules have taken
     * them in. A resent request has UETD_SLOT_REPEATED, if the first copy was seen.
     */
    void (*request)(const struct uetd_watch *watch);
    void (*ack)(const struct uetd_watch *watch);
    void (*nack)(const struct uetd_watch *watch);
    void (*control)(const struct uetd_watch *watch); /* flow: the one its sender is the source of */
    /* A flow with a *flow_state ends. */
    void (*forget)(const struct uetd_watch *watch);
    void (*overdue)(const struct uetd_watch *watch, uetd_time sent_before);
    void (*finish)(const struct uetd_watch *watch);
    /* Adds what the watcher of another part has seen; see uetd_oracle_absorb. */
    void (*absorb)(void *state, const void *part);
    void (*stop)(void *state);
    /* Its figures: names ended by NULL, and the value of one by its index there. */
    const char *const *measures;
    bool (*measure)(const void *state, size_t index, double *value);
};

enum uetd_watcher_id {
#define WATCHER(name) UETD_WATCHER_ID_##name,
#include "oracle/endpoint/watchers.def"
#undef WATCHER
    UETD_WATCHER_COUNT
};

#define WATCHER(name) extern const struct uetd_watcher uetd_watcher_##name;
#include "oracle/endpoint/watchers.def"
#undef WATCHER

/* In the order of watchers.def, then NULL. */
extern const struct uetd_watcher *const uetd_watchers[UETD_WATCHER_COUNT + 1];

#endif
