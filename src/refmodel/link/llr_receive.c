/* The LLR receiver and its ACK/NACK machine. */
#include "refmodel/link/port.h"

enum {
    /* Leaves time to wait for a slot inside a frame, and still keep LLR-035. */
    WIDEST_ACK_SPACING = 14336,
    ACKS_BEFORE_LATE_ECHO = 4,
};

void uetd_llr_receiver_reset(struct uetd_link_model *port)
{
    port->receiver = (struct llr_receiver){.state = ACKS_OFF};
    if (SETTING_OF(port, LLR_MODE_LOCAL) && port->config.options.link_acks_before_init)
        port->receiver.state = SEND_ACKS;
}

void uetd_llr_receiver_init(struct uetd_link_model *port, const struct uetd_ctlos *init)
{
    struct llr_receiver *receiver = &port->receiver;
    const struct uetd_options *options = &port->config.options;
    COUNT(port, RX_INIT);
    if (!SETTING_OF(port, LLR_MODE_LOCAL) && !options->link_echoes_when_off)
        return;
    receiver->initialised = true;
    receiver->next_rx_seq = init->seq;
    receiver->last_seq = uetd_llr_minus(init->seq, 1);
    receiver->init = *init;
    receiver->echo_owed = true;
    receiver->acks_since_init = 0;
    if (receiver->state == NACK_SENT && options->link_init_ends_nack_sent)
        receiver->state = SEND_ACKS;
}

static void on_gap(struct uetd_link_model *port)
{
    if (port->receiver.state == SEND_ACKS ||
        (port->receiver.state == NACK_SENT && port->config.options.link_nacks_every_frame))
        port->receiver.state = SEND_NACK;
}

static bool on_expected(struct uetd_link_model *port, bool good, bool poisoned)
{
    struct llr_receiver *receiver = &port->receiver;
    if (!good && !poisoned) {
        COUNT(port, RX_EXPECTED_BAD);
        if (!port->config.options.link_ignores_bad_fcs)
            on_gap(port);
        return false;
    }
    port->counters
        .value[good ? UETD_COUNTER_RX_EXPECTED_GOOD : UETD_COUNTER_RX_EXPECTED_POISONED]++;
    receiver->next_rx_seq = uetd_llr_plus(receiver->next_rx_seq, 1);
    if (receiver->state == NACK_SENT && !port->config.options.link_stays_in_nack_sent)
        receiver->state = SEND_ACKS;
    return true;
}

/* LLR-030. */
static bool on_numbered(struct uetd_link_model *port, uint32_t seq, bool good, bool poisoned)
{
    struct llr_receiver *receiver = &port->receiver;
    const struct uetd_options *options = &port->config.options;
    if (uetd_llr_minus(receiver->last_seq, seq) < UETD_LLR_HALF)
        COUNT(port, RX_REPLAY);
    receiver->last_seq = seq;
    if (seq == receiver->next_rx_seq)
        return on_expected(port, good, poisoned);
    if (uetd_llr_minus(receiver->next_rx_seq, seq) > UETD_LLR_HALF) {
        COUNT(port, RX_MISSING);
        on_gap(port);
        return options->link_passes_missing;
    }
    COUNT(port, RX_DUPLICATE);
    if (options->link_nacks_duplicate || (!good && !poisoned && options->link_nacks_bad_duplicate))
        on_gap(port);
    return options->link_passes_duplicate;
}

bool uetd_llr_passes(struct uetd_link_model *port, const struct uetd_link_frame *frame,
                     bool poisoned)
{
    const struct uetd_options *options = &port->config.options;
    if (!frame->preamble.eligible)
        return port->receiver.state != NACK_SENT || !options->link_gap_drops_ineligible;
    if (!SETTING_OF(port, LLR_MODE_LOCAL))
        return !options->link_filters_when_off;
    bool good = uetd_link_frame_is_good(frame);
    port->counters.value[good       ? UETD_COUNTER_RX_OK
                         : poisoned ? UETD_COUNTER_RX_POISONED
                                    : UETD_COUNTER_RX_BAD]++;
    if (!port->receiver.initialised)
        return options->link_passes_before_init;
    return on_numbered(port, frame->preamble.seq, good, poisoned);
}

bool uetd_llr_next_echo(struct uetd_link_model *port, struct uetd_ctlos *ctlos)
{
    struct llr_receiver *receiver = &port->receiver;
    const struct uetd_options *options = &port->config.options;
    if (!receiver->echo_owed || (options->link_echo_waits && receiver->state == SEND_ACKS &&
                                 receiver->acks_since_init < ACKS_BEFORE_LATE_ECHO))
        return false;
    receiver->echo_owed = false;
    if (receiver->state == ACKS_OFF && SETTING_OF(port, LLR_MODE_LOCAL))
        receiver->state = SEND_ACKS;
    *ctlos = (struct uetd_ctlos){.type = UETD_LLR_INIT_ECHO,
                                 .seq = receiver->init.seq,
                                 .init_data =
                                     options->link_echo_drops_data ? 0 : receiver->init.init_data};
    COUNT(port, TX_INIT_ECHO);
    return true;
}

static bool ack_is_due(const struct uetd_link_model *port)
{
    const struct llr_receiver *receiver = &port->receiver;
    const struct uetd_options *options = &port->config.options;
    if (receiver->state != SEND_ACKS &&
        !(receiver->state == NACK_SENT && options->link_acks_in_gap))
        return false;
    return port->position >= receiver->ack_due &&
           (receiver->last_acked != receiver->next_rx_seq || !options->link_acks_only_news);
}

bool uetd_llr_next_ack(struct uetd_link_model *port, struct uetd_ctlos *ctlos)
{
    struct llr_receiver *receiver = &port->receiver;
    const struct uetd_options *options = &port->config.options;
    uint8_t type = UETD_LLR_ACK;
    if (receiver->state == SEND_NACK) {
        type = UETD_LLR_NACK;
        receiver->state = NACK_SENT;
        COUNT(port, TX_NACK);
    } else if (ack_is_due(port)) {
        receiver->acks_since_init++;
        COUNT(port, TX_ACK);
    } else {
        return false;
    }
    int64_t spacing = options->link_ack_spacing ? options->link_ack_spacing
                                                : SETTING_OF(port, CTLOS_TARGET_SPACING);
    receiver->ack_due = port->position + (uint64_t)UETD_MIN(spacing, WIDEST_ACK_SPACING);
    receiver->last_acked = receiver->next_rx_seq;
    uint32_t back = type != options->link_acks_next_seq; /* LLR-032 */
    *ctlos = (struct uetd_ctlos){.type = type, .seq = uetd_llr_minus(receiver->next_rx_seq, back)};
    return true;
}
