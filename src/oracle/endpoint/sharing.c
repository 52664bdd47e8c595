/*
 * Rules that span several PDCs: an id that serves two hosts, and an ordered flow on two PDCs. Both
 * are for captures, which cannot prove either, so they warn. Live tests provoke the same faults.
 */
#include "oracle/endpoint/parts.h"

#include "base/random.h"
#include "codec/address.h"

enum {
    MOST_REMEMBERED = 1 << 14, /* in each table; then it starts afresh */
    USERS = 4,
};

/* An initiator that sends to an id. */
struct id_user {
    struct uetd_wide address;
    uint64_t frame; /* of the latest ACK that it got; 0 before any */
    uint32_t psn;   /* the highest that was acknowledged */
    uint16_t id;
    bool interrupted; /* another user was served since */
};

struct target_id {
    struct id_user users[USERS];
    size_t added;
    size_t latest; /* the user that was served last */
    bool reported;
};

/* The latest ROD message of a flow. */
struct ordered_flow {
    uint64_t frame;
    uint32_t psn;
    uint16_t id;
    bool reported;
};

void uetd_sharing_free(struct uetd_sharing *sharing)
{
    uetd_table_free_with_values(&sharing->target_ids);
    uetd_table_free_with_values(&sharing->ordered_flows);
}

/* A new item is zeros. NULL when memory runs out. */
static void *item_of(struct uetd_oracle *oracle, struct uetd_table *table, struct uetd_wide key,
                     size_t size)
{
    if (table->count == MOST_REMEMBERED && !uetd_table_get(table, key))
        uetd_table_free_with_values(table);
    void *item = uetd_table_obtain(table, key, size);
    oracle->ledger->out_of_memory |= !item;
    return item;
}

static struct uetd_wide key_of_id(struct uetd_wide host, uint16_t id)
{
    return (struct uetd_wide){uetd_mix(host.high) ^ host.low, id};
}

static struct id_user *find_user(struct target_id *target, struct uetd_wide address, uint16_t id)
{
    for (size_t i = 0; i < UETD_MIN(target->added, USERS); i++)
        if (target->users[i].id == id && uetd_wide_equal(target->users[i].address, address))
            return &target->users[i];
    return NULL;
}

static void take_request(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    struct target_id *target =
        item_of(oracle, &oracle->sharing.target_ids, key_of_id(packet->ip.dst, packet->pds.dpdcid),
                sizeof *target);
    if (!target || find_user(target, packet->ip.src, packet->pds.spdcid))
        return;
    target->users[target->added % USERS] = (struct id_user){
        .address = packet->ip.src, .psn = packet->pds.psn - 1, .id = packet->pds.spdcid};
    target->added++;
}

/* PDS-023: the target acknowledges new PSNs for one host, then for another, then for the first. */
static void take_ack(struct uetd_oracle *oracle, const struct uetd_packet *packet)
{
    struct target_id *target =
        uetd_table_get(&oracle->sharing.target_ids, key_of_id(packet->ip.src, packet->pds.spdcid));
    struct id_user *user = target ? find_user(target, packet->ip.dst, packet->pds.dpdcid) : NULL;
    uint32_t psn = uetd_packet_ack_psn(packet);
    if (!user || target->reported || !uetd_psn_after(psn, user->psn) ||
        !uetd_psn_near(psn, user->psn))
        return;
    const struct id_user *other = &target->users[target->latest];
    if (user->interrupted && other->frame && !uetd_wide_equal(other->address, user->address)) {
        char one[UETD_ADDRESS_TEXT], two[UETD_ADDRESS_TEXT];
        UETD_SUSPECT_AS(oracle, UETD_DOUBT_ORDER, RULE_PDS_023, UETD_BREACH_UNPROVEN, false,
                        "the target's id %#x serves %s and, in frame %" PRIu64
                        ", %s at once, as if "
                        "it told PDCs apart without the source address",
                        packet->pds.spdcid, uetd_format_ip(user->address, packet->ipv6, one),
                        other->frame, uetd_format_ip(other->address, packet->ipv6, two));
        target->reported = true;
    }
    for (struct id_user *each = target->users; each < target->users + USERS; each++)
        each->interrupted = each != user && each->frame;
    user->frame = oracle->frame;
    user->psn = psn;
    target->latest = (size_t)(user - target->users);
}

static bool is_third_host(struct uetd_sharing *sharing, struct uetd_wide address)
{
    for (size_t i = 0; i < sharing->host_count; i++)
        if (uetd_wide_equal(sharing->hosts[i], address))
            return false;
    if (sharing->host_count == UETD_COUNT(sharing->hosts))
        return true;
    sharing->hosts[sharing->host_count++] = address;
    return false;
}

void uetd_judge_shared_id(struct uetd_oracle *oracle)
{
    const struct uetd_packet *packet = oracle->packet;
    const struct uetd_pds *pds = &packet->pds;
    struct uetd_sharing *sharing = &oracle->sharing;
    sharing->many_hosts = sharing->many_hosts || is_third_host(sharing, packet->ip.src) ||
                          is_third_host(sharing, packet->ip.dst);
    if (!sharing->many_hosts || packet->status != UETD_DECODED ||
        packet->crc_state == UETD_CRC_BAD || pds->flags.retx)
        return;
    if (uetd_packet_is_request(packet) && uetd_packet_has_ses_request(packet) && !pds->flags.syn)
        take_request(oracle, packet);
    else if (uetd_packet_is_ack(packet) && !pds->flags.p && oracle->blamed)
        take_ack(oracle, packet);
}

/* Whether the source still awaits the ACK of that message. */
static bool is_in_flight(struct uetd_oracle *oracle, const struct ordered_flow *message)
{
    const struct uetd_ip *ip = &oracle->packet->ip;
    const struct uetd_flow *flow = uetd_flow_in_role(oracle, ip->src, ip->dst, message->id, true);
    if (!flow || flow->pdc->state != UETD_PDC_OPEN)
        return false;
    const struct uetd_slot *slot = uetd_flow_seen(flow, message->psn);
    return slot && !(slot->flags & UETD_SLOT_ACKED) && uetd_psn_after(message->psn, flow->cack) &&
           uetd_psn_after(message->psn, flow->clear);
}

void uetd_judge_ordered_flow(struct uetd_oracle *oracle, const struct uetd_slot *slot)
{
    const struct uetd_packet *packet = oracle->packet;
    struct uetd_wide key = uetd_pair_key(packet->ip.src, packet->ip.dst);
    key.high = uetd_mix(key.high) ^ ((uint64_t)slot->address << 32 | slot->initiator);
    key.low ^= (uint64_t)packet->ip.dscp << UETD_JOB_BITS | packet->ses.JobID;
    struct ordered_flow *latest =
        item_of(oracle, &oracle->sharing.ordered_flows, key, sizeof *latest);
    if (!latest || latest->reported)
        return;
    bool apart = latest->frame && latest->id != packet->pds.spdcid && is_in_flight(oracle, latest);
    if (latest->frame)
        UETD_SUSPECT_AS(oracle, UETD_DOUBT_GAP, RULE_PDS_197, UETD_BREACH_UNPROVEN, !apart,
                        "frame %" PRIu64 ", still in flight on PDC %#x, has the same JobID, "
                        "PIDonFEP, resource_index, initiator and DSCP: if one process sent both, "
                        "their order is not kept",
                        latest->frame, latest->id);
    *latest = (struct ordered_flow){oracle->frame, packet->pds.psn, packet->pds.spdcid, apart};
}
