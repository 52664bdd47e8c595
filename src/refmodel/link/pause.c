/* PAUSE and PFC, obeyed and sent. */
#include "refmodel/link/port.h"

enum {
    WHOLE_LINK = UETD_PRIORITIES,
    HIGH_BYTE = 0xff00,
};

static uetd_ps span_of(const struct uetd_link_model *port, uint16_t quanta)
{
    return uetd_line_time((uint64_t)quanta * UETD_QUANTUM_BYTES, port->config.rate);
}

/* PFC-008. */
static bool uses_pause(const struct uetd_link_model *port)
{
    bool other = SETTING_OF(port, PFC_ENABLE) || SETTING_OF(port, TX_LOSSLESS) ||
                 SETTING_OF(port, RX_LOSSLESS);
    return other ? port->config.options.link_pause_beside_pfc : SETTING_OF(port, PAUSE_ENABLE);
}

/* PFC-004. */
static void start_timer(struct uetd_link_model *port, unsigned index, uint16_t quanta)
{
    const struct uetd_options *options = &port->config.options;
    uetd_ps until = port->now + span_of(port, quanta);
    if (port->now >= port->pauses.of[index].until)
        port->pauses.of[index].from = after_ns(port, options->link_late_pause);
    if (!quanta || until > port->pauses.of[index].until || !options->link_pause_only_grows)
        port->pauses.of[index].until = until;
}

void uetd_pause_received(struct uetd_link_model *port, const struct uetd_mac_control *control)
{
    const struct uetd_options *options = &port->config.options;
    if (control->kind == UETD_MAC_PAUSE && uses_pause(port) && !options->link_ignores_pause)
        start_timer(port, WHOLE_LINK, control->quanta[0]);
    if (control->kind != UETD_MAC_PFC || options->link_ignores_pfc)
        return;
    int64_t named = options->link_pfc_ignores_vector ? UINT8_MAX : control->enable;
    int64_t enabled = options->link_pfc_any_priority ? UINT8_MAX : SETTING_OF(port, PFC_ENABLE);
    for (unsigned priority = 0; priority < UETD_PRIORITIES; priority++)
        if (has_bit(named & enabled, priority))
            start_timer(port, priority, control->quanta[priority]);
}

static bool runs(const struct uetd_link_model *port, unsigned index)
{
    return port->now < port->pauses.of[index].until && port->now >= port->pauses.of[index].from;
}

bool uetd_pause_holds(const struct uetd_link_model *port, const struct queued *item)
{
    return runs(port, WHOLE_LINK) || (item && runs(port, item->priority));
}

void uetd_link_model_request_pause(struct uetd_link_model *port, uint8_t priorities,
                                   uint16_t quanta)
{
    port->pauses.priorities = priorities;
    port->pauses.quanta = quanta;
    port->pauses.send_at = port->now;
}

struct queued *uetd_pause_next(struct uetd_link_model *port)
{
    struct pauses *pauses = &port->pauses;
    const struct uetd_options *options = &port->config.options;
    pauses->send_at = options->link_storms && pauses->quanta
                          ? port->now + span_of(port, pauses->quanta) / 2
                          : UETD_NEVER;
    struct uetd_mac_control control = {.kind = UETD_MAC_PAUSE, .quanta = {pauses->quanta}};
    if (!uses_pause(port)) {
        control.kind = UETD_MAC_PFC;
        control.enable = pauses->priorities & (uint16_t)SETTING_OF(port, PFC_ENABLE);
        if (!control.enable)
            return NULL;
        for (unsigned priority = 0; priority < UETD_PRIORITIES; priority++)
            control.quanta[priority] = has_bit(control.enable, priority) ? pauses->quanta : 0;
        if (options->link_pfc_high_byte)
            control.enable |= HIGH_BYTE;
    }
    struct uetd_link_header header = {.destination = UETD_MAC_CONTROL_ADDRESS,
                                      .source = port->config.mac,
                                      .tagged = options->link_tags_control};
    uint8_t bytes[UETD_LINK_LEAST_FRAME + UETD_FCS_BYTES];
    return uetd_link_queued(port, bytes, uetd_mac_control_encode(&header, &control, bytes));
}
