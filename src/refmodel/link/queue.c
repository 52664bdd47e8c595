/*
 * Frames that wait in the link model, each with the VC and the priority that its header gives it.
 */
#include "refmodel/link/port.h"

#include <stdlib.h>
#include <string.h>

struct queued *uetd_link_queued(const struct uetd_link_model *port, const uint8_t *bytes,
                                size_t length)
{
    struct uetd_link_header header;
    if (length > UETD_LINK_MOST_FRAME || !uetd_link_header_decode(bytes, length, &header))
        return NULL;
    size_t padded = UETD_MAX(length, (size_t)UETD_LINK_LEAST_FRAME);
    struct queued *item = calloc(1, sizeof *item + padded);
    if (!item)
        return NULL;
    item->frame.bytes = memcpy(item->bytes, bytes, length);
    item->frame.length = padded;
    item->tagged = header.tagged;
    item->priority = header.pcp;
    item->vc = (uint8_t)uetd_link_vc(&port->settings, &header);
    return item;
}

struct queued *uetd_link_queue_pop(struct queue *queue)
{
    struct queued *item = STAILQ_FIRST(queue);
    if (item)
        STAILQ_REMOVE_HEAD(queue, link);
    return item;
}

void uetd_link_queue_clear(struct queue *queue)
{
    while (!STAILQ_EMPTY(queue))
        free(uetd_link_queue_pop(queue));
}
