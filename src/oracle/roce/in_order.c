#include "oracle/roce/in_order.h"

#include "base/random.h"

#include <inttypes.h>

/* One direction of a PDC. */
struct sender {
    uint32_t previous;
    uint32_t start_psn; /* by its last syn packet */
    bool known;
};

static struct sender *sender_of(struct uetd_in_order *habit, const struct uetd_packet *packet)
{
    const struct uetd_ip *ip = &packet->ip;
    struct uetd_wide key = {uetd_mix(uetd_mix(ip->src.high) ^ ip->src.low) ^ packet->pds.spdcid,
                            uetd_mix(ip->dst.high) ^ ip->dst.low};
    struct sender *sender = uetd_table_obtain(&habit->senders, key, sizeof *sender);
    habit->out_of_memory |= !sender;
    return sender;
}

static bool takes_a_psn(const struct uetd_pds *pds)
{
    return pds->type == UETD_PDS_CP &&
           UETD_IN(pds->ctl_type, UETD_BIT(UETD_CTL_NOOP) | UETD_BIT(UETD_CTL_CLOSE_COMMAND) |
                                      UETD_BIT(UETD_CTL_CLOSE_REQUEST) |
                                      UETD_BIT(UETD_CTL_NEGOTIATION));
}

void uetd_in_order_packet(struct uetd_in_order *habit, const struct uetd_packet *packet)
{
    const struct uetd_pds *pds = &packet->pds;
    bool request = uetd_packet_is_request(packet);
    if ((!request && !takes_a_psn(pds)) || !pds->spdcid || pds->flags.retx)
        return;
    struct sender *sender = sender_of(habit, packet);
    if (!sender)
        return;
    if (pds->flags.syn && uetd_packet_start_psn(packet) != sender->start_psn) {
        sender->start_psn = uetd_packet_start_psn(packet);
        sender->known = false;
    }
    habit->packets += request;
    habit->failed += request && sender->known && pds->psn != sender->previous + 1;
    sender->previous = pds->psn;
    sender->known = true;
}

void uetd_in_order_finish(const struct uetd_in_order *habit, struct uetd_ledger *ledger)
{
    ledger->out_of_memory |= habit->out_of_memory;
    uetd_ledger_measure(ledger, "in_order.packets", (double)habit->packets);
    uetd_ledger_measure(ledger, "in_order.would_fail", (double)habit->failed);
    uetd_ledger_note(ledger,
                     "an in-order assertion, as for RoCE, would have failed %" PRIu64 " of %" PRIu64
                     " UET request packets; the verdict is by message and does not count them",
                     habit->failed, habit->packets);
}

void uetd_in_order_free(struct uetd_in_order *habit)
{
    uetd_table_free_with_values(&habit->senders);
}
