#include "oracle/parts.h"

const struct uetd_watcher *const uetd_watchers[UETD_WATCHER_COUNT + 1] = {
#define WATCHER(name) &uetd_watcher_##name,
#include "oracle/watchers.def"
    NULL};

typedef void handler(const struct uetd_watch *watch);

static handler *handler_of(const struct uetd_watcher *watcher, enum uetd_watch_event event)
{
    switch (event) {
    case UETD_WATCH_PACKET:
        return watcher->packet;
    case UETD_WATCH_REQUEST:
        return watcher->request;
    case UETD_WATCH_ACK:
        return watcher->ack;
    case UETD_WATCH_NACK:
        return watcher->nack;
    case UETD_WATCH_CONTROL:
        return watcher->control;
    case UETD_WATCH_FORGET:
        return watcher->forget;
    default:
        return watcher->finish;
    }
}

void uetd_watchers_call(struct uetd_oracle *oracle, enum uetd_watch_event event,
                        struct uetd_flow *flow, struct uetd_slot *slot)
{
    for (size_t i = 0; uetd_watchers[i]; i++) {
        handler *call = oracle->watchers[i] ? handler_of(uetd_watchers[i], event) : NULL;
        if (!call || (event == UETD_WATCH_FORGET && !flow->watched[i]))
            continue;
        /* What a watcher finds is no reason for the other rules to look away. */
        bool irregular = oracle->irregular;
        call(&(struct uetd_watch){oracle, oracle->watchers[i], flow,
                                  flow ? &flow->watched[i] : NULL, slot});
        oracle->irregular = irregular;
        if (event == UETD_WATCH_FORGET)
            flow->watched[i] = NULL;
    }
}
