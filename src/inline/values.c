/* The names and functions of a scenario. */
#include "inline/scenario.h"

#include <math.h>

bool uetd_scenario_keep(struct uetd_scenario *scenario, const struct uetd_statement *statement,
                        const struct uetd_sighting *sighting)
{
    if (!statement->defines)
        return true;
    struct uetd_kept_sighting *kept = NULL;
    for (size_t i = 0; i < scenario->kept.count && !kept; i++)
        if (uetd_text_same(scenario->kept.items[i].name, statement->defines))
            kept = &scenario->kept.items[i];
    if (!kept)
        kept = UETD_PUSH(&scenario->kept);
    if (!kept)
        return UETD_FAIL_MEMORY(scenario->run->scope.error);
    *kept = (struct uetd_kept_sighting){.name = statement->defines, .seen = sighting != NULL};
    if (sighting)
        kept->sighting = *sighting;
    return true;
}

/* NULL, with the error set, if the node names no packet. */
static const struct uetd_kept_sighting *find_kept(const struct uetd_scope *scope,
                                                  const struct uetd_node *node)
{
    const struct uetd_scenario *scenario = ((struct uetd_case *)scope->context)->state;
    for (size_t i = 0; node->kind == UETD_NODE_NAME && i < scenario->kept.count; i++)
        if (uetd_text_same(scenario->kept.items[i].name, node->name))
            return &scenario->kept.items[i];
    uetd_error_set(scope->error, "expected the name of a packet that was awaited");
    uetd_node_blame(node, scope->error);
    return NULL;
}

static bool member_value(const struct uetd_scope *scope, const struct uetd_node *node,
                         int64_t *value)
{
    const struct uetd_scenario *scenario = ((struct uetd_case *)scope->context)->state;
    const struct uetd_kept_sighting *kept = find_kept(scope, node);
    if (!kept)
        return false;
    const struct uetd_sighting *sighting = &kept->sighting;
    if (!node->member || node->left)
        return UETD_FAIL_AT(node, scope->error, "%s is a packet; name one of its fields",
                            node->name);
    if (uetd_text_same(node->member, "seen"))
        *value = kept->seen;
    else if (!kept->seen)
        return UETD_FAIL_AT(node, scope->error, "%s did not come; ask %s.seen first", node->name,
                            node->name);
    else if (uetd_text_same(node->member, "time"))
        *value = (int64_t)(sighting->time - scenario->start);
    else if (uetd_text_same(node->member, "frame"))
        *value = (int64_t)sighting->frame;
    else if (uetd_text_same(node->member, "side"))
        *value = sighting->from;
    else
        uetd_selector_get(&node->selector, &sighting->packet, value);
    return true;
}

/* The PSN that a packet has, or answers, on the PDC of an earlier one. False if it is of another.
 */
static bool psn_on_pdc(const struct uetd_sighting *earlier, enum uetd_line_side from,
                       const struct uetd_packet *packet, uint32_t *psn)
{
    const struct uetd_pds *pds = &packet->pds;
    const struct uetd_pds *first = &earlier->packet.pds;
    if (from == earlier->from) {
        /* Under TSS a syn packet may be sent again with another Start_PSN (PDS-029). */
        bool both_syn = pds->flags.syn && first->flags.syn && packet->protect == UETD_PROTECT_TSS;
        *psn = both_syn ? uetd_packet_start_psn(&earlier->packet) + pds->psn_offset : pds->psn;
        return pds->spdcid == first->spdcid && pds->type == first->type &&
               pds->ctl_type == first->ctl_type;
    }
    *psn = uetd_packet_is_ack(packet) ? uetd_packet_ack_psn(packet) : pds->nack_psn;
    bool is_answer = (uetd_packet_is_ack(packet) && !pds->flags.p) ||
                     (uetd_packet_is_nack(packet) && !pds->flags.nt);
    return is_answer && pds->dpdcid == first->spdcid;
}

/* Its place in its message, from 0. */
static uint32_t index_of(const struct uetd_packet *packet, uint32_t mtu)
{
    return packet->ses.som ? 0 : packet->ses.message_offset / mtu;
}

static bool is_in_message(const struct uetd_packet *earlier, uint32_t psn, uint32_t mtu)
{
    uint32_t first = earlier->pds.psn - index_of(earlier, mtu);
    uint64_t packets = ((uint64_t)earlier->ses.request_length + mtu - 1) / mtu;
    if (earlier->ses.som && earlier->ses.eom)
        packets = 1;
    return psn - first < packets;
}

/* resends(p), answers(p) and in_message(p), about the packet at hand. */
static bool relate(const struct uetd_line *line, const struct uetd_scope *scope,
                   const struct uetd_node *call, int64_t *value)
{
    const struct uetd_kept_sighting *kept = find_kept(scope, call->left);
    if (!kept)
        return false;
    const struct uetd_sighting *earlier = &kept->sighting;
    enum uetd_line_side from = line->at_hand->from;
    uint32_t psn;
    *value = false;
    if (!kept->seen || !psn_on_pdc(earlier, from, scope->packet, &psn))
        return true;
    if (uetd_text_same(call->name, "in_message"))
        *value = is_in_message(&earlier->packet, psn, line->tamper.device->payload_mtu);
    else if (uetd_text_same(call->name, "resends") == (from == earlier->from))
        *value = psn == earlier->packet.pds.psn;
    return true;
}

static bool call_value(const struct uetd_scenario *scenario, const struct uetd_scope *scope,
                       const struct uetd_node *call, int64_t *value)
{
    const struct uetd_packet *packet = scope->packet;
    if (!call->left || call->left->next)
        return UETD_FAIL_AT(call, scope->error, "%s takes 1 argument", call->name);
    if (!packet)
        return UETD_FAIL_AT(call, scope->error,
                            "%s is for a pattern, and no packet is at hand here", call->name);
    if (!uetd_text_same(call->name, "nth"))
        return relate(scenario->line, scope, call, value);
    int64_t index;
    if (!uetd_eval_within(scope, call->left, "the place", 0, UINT32_MAX, &index))
        return false;
    *value = uetd_packet_has_ses_request(packet) &&
             index_of(packet, scenario->line->tamper.device->payload_mtu) == index;
    return true;
}

static bool measure_value(const struct uetd_scenario *scenario, const struct uetd_node *node,
                          int64_t *value)
{
    double figure;
    if (!uetd_umpire_measure(scenario->line->umpire, scenario->line->subject, node->member,
                             &figure))
        return uetd_case_skip(scenario->run, "the oracle has no figure '%s' here", node->member);
    *value = llround(figure);
    return true;
}

static bool is_trimmable(const struct uetd_line *line, const struct uetd_packet *packet)
{
    if (!packet)
        return false;
    const struct uetd_device *device = &line->ends[line->at_hand->from].profile->device;
    return device->has_dscp_map && (packet->ip.dscp == device->dscp.trimmable ||
                                    packet->ip.dscp == device->dscp.trimmable_rtx);
}

/* Under TSS the target may yet give a syn packet another PSN (PDS-029). */
static bool is_numbered(const struct uetd_packet *packet)
{
    return packet && !(packet->protect == UETD_PROTECT_TSS && packet->pds.flags.syn);
}

bool uetd_scenario_value(const struct uetd_scope *scope, const struct uetd_node *node,
                         int64_t *value)
{
    const struct uetd_scenario *scenario = ((struct uetd_case *)scope->context)->state;
    if (!scenario)
        return UETD_FAIL_AT(node, scope->error, "%s has no value before the case begins",
                            node->name);
    if (node->kind == UETD_NODE_CALL)
        return call_value(scenario, scope, node, value);
    if (node->member && uetd_text_same(node->name, "measure"))
        return measure_value(scenario, node, value);
    const struct uetd_line *line = scenario->line;
    const struct {
        const char *name;
        uint64_t value;
    } values[] = {
        {"mtu", line->tamper.device->payload_mtu},
        {"rto", scenario->rto},
        {"timeout", scenario->timeout},
        {"grace", scenario->grace},
        {"now", uetd_line_now(line) - scenario->start},
        {"trimmable", is_trimmable(line, scope->packet)},
        {"numbered", is_numbered(scope->packet)},
        {"resent", scope->packet && line->at_hand->resent},
        {"errors", line->ends[uetd_side_opposite(line->subject)].errors},
    };
    for (size_t i = 0; i < UETD_COUNT(values); i++) {
        if (uetd_text_same(node->name, values[i].name)) {
            *value = (int64_t)values[i].value;
            return true;
        }
    }
    return member_value(scope, node, value);
}
