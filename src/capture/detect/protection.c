#include "capture/detect/protection.h"

#include "codec/address.h"
#include "codec/fit.h"

enum {
    /* Four surplus bytes on a few packets are a length bug, not a CRC that is always wrong. */
    TRAILERS_PER_BARE = 3,
    PAIRS_NOTED = 10,
    LARGEST_SLIP = 128, /* by which a length that miscounts headers is wrong */
};

struct uetd_host_pair {
    struct uetd_protection_votes votes;
    bool settled;
    uint8_t protect;
};

static inline struct uetd_wide hosts_of(const struct uetd_packet *packet)
{
    const uint64_t spread = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t a = packet->ip.src.high * spread + packet->ip.src.low;
    uint64_t b = packet->ip.dst.high * spread + packet->ip.dst.low;
    return (struct uetd_wide){UETD_MIN(a, b), UETD_MAX(a, b)};
}

/* NULL if there is no room for another. */
static struct uetd_host_pair *find_pair(struct uetd_protection *protection,
                                        const struct uetd_packet *packet)
{
    struct uetd_wide hosts = hosts_of(packet);
    struct uetd_host_pair *pair = uetd_table_get(&protection->pairs, hosts);
    if (pair || protection->pairs.count == UETD_PROTECTION_PAIR_LIMIT)
        return pair;
    pair = uetd_table_obtain(&protection->pairs, hosts, sizeof *pair);
    protection->ledger->out_of_memory |= !pair;
    if (protection->pairs.count == UETD_PROTECTION_PAIR_LIMIT)
        uetd_ledger_note(protection->ledger,
                         "after %d pairs of hosts, further ones are taken to be protected like the "
                         "first",
                         UETD_PROTECTION_PAIR_LIMIT);
    return pair;
}

static void vote(struct uetd_protection_votes *votes, enum uetd_fit fit,
                 const struct uetd_packet *packet)
{
    votes->verified += fit == UETD_FIT_CRC;
    votes->trailers += fit == UETD_FIT_TRAILER;
    votes->bare += fit == UETD_FIT_EXACT;
    votes->sealed += packet->protect == UETD_PROTECT_TSS;
}

static bool has_votes(const struct uetd_protection_votes *votes)
{
    return votes->verified || votes->trailers || votes->bare || votes->sealed;
}

static void count_whole(struct uetd_protection *protection, const struct uetd_packet *packet)
{
    protection->whole_dscps |= UETD_BIT(packet->ip.dscp);
    protection->may_be_trimmed |= uetd_packet_has_ses_request(packet);
}

void uetd_protection_sample(struct uetd_protection *protection, const struct uetd_wire *wire,
                            const struct uetd_inner *inner)
{
    struct uetd_packet packet;
    enum uetd_fit fit = uetd_fit(*wire, inner, &packet);
    if (!uetd_packet_is_uet(&packet))
        return;
    vote(&protection->votes, fit, &packet);
    struct uetd_host_pair *pair = find_pair(protection, &packet);
    if (pair)
        vote(&pair->votes, fit, &packet);
    if (uetd_fit_is_whole(fit))
        count_whole(protection, &packet);
    /* A request too long for the snap length may have been whole. */
    protection->may_be_trimmed |= packet.snapped && uetd_packet_is_request(&packet);
    /* Where every request is trimmed, the receiver's word shows that trimming is in use. */
    protection->may_be_trimmed |= packet.pds.nack_code == UETD_NACK_TRIMMED ||
                                  packet.pds.nack_code == UETD_NACK_TRIMMED_LASTHOP;
}

static enum uetd_protect decide(const struct uetd_protection_votes *votes,
                                enum uetd_protect unclear)
{
    if (votes->sealed > votes->verified + votes->trailers + votes->bare)
        return UETD_PROTECT_TSS;
    if (votes->verified || votes->trailers > TRAILERS_PER_BARE * votes->bare)
        return UETD_PROTECT_CRC;
    return votes->bare && !votes->trailers ? UETD_PROTECT_NONE : unclear;
}

static const char *finding(enum uetd_protect protect, const struct uetd_protection_votes *votes)
{
    if (protect == UETD_PROTECT_TSS)
        return "TSS";
    if (protect == UETD_PROTECT_NONE)
        return "no CRC trailer";
    return votes->verified ? "a CRC trailer" : "a CRC trailer, by the lengths alone";
}

void uetd_protection_settle(struct uetd_protection *protection, struct uetd_wire *wire)
{
    if (!protection->find_crc)
        return;
    protection->usual = decide(&protection->votes, UETD_PROTECT_NONE);
    wire->protect = (uint8_t)protection->usual;
    if (has_votes(&protection->votes))
        uetd_ledger_note(protection->ledger, "detected %s",
                         finding(protection->usual, &protection->votes));
    else
        uetd_ledger_note(protection->ledger,
                         "the first packets do not show whether a CRC follows; --protect says");
}

static void settle_pair(struct uetd_protection *protection, struct uetd_host_pair *pair,
                        const struct uetd_wire *wire, const struct uetd_inner *inner)
{
    struct uetd_packet packet;
    enum uetd_fit fit = uetd_fit(*wire, inner, &packet);
    struct uetd_protection_votes *votes = &pair->votes;
    if (!has_votes(votes))
        vote(votes, fit, &packet);
    pair->settled = has_votes(votes);
    pair->protect = (uint8_t)decide(votes, protection->usual);
    /* Among hosts without a CRC, a single long packet is no proof of one. */
    if (pair->protect == UETD_PROTECT_CRC && !votes->verified && votes->trailers == 1 &&
        protection->votes.bare)
        pair->protect = (uint8_t)protection->usual;
    char one[UETD_ADDRESS_TEXT], other[UETD_ADDRESS_TEXT];
    if (pair->protect != protection->usual && protection->unusual_pairs++ < PAIRS_NOTED)
        uetd_ledger_note(protection->ledger, "detected %s between %s and %s",
                         finding((enum uetd_protect)pair->protect, votes),
                         uetd_format_ip(packet.ip.src, packet.ipv6, one),
                         uetd_format_ip(packet.ip.dst, packet.ipv6, other));
}

/* A switch that trims may leave the UDP length as it was. */
static bool has_stale_length(const struct uetd_packet *packet)
{
    return !packet->native && packet->udp.length > packet->ip_size + LARGEST_SLIP;
}

/* A DSCP that only short packets have, beside one whose requests are whole, is a switch's mark. */
static bool is_trimmed(struct uetd_protection *protection, const struct uetd_wire *wire,
                       const struct uetd_inner *inner)
{
    struct uetd_packet packet;
    enum uetd_fit fit = uetd_fit(*wire, inner, &packet);
    if (uetd_fit_is_whole(fit))
        count_whole(protection, &packet);
    bool cut = (fit == UETD_FIT_SHORT && protection->may_be_trimmed) ||
               ((fit == UETD_FIT_SHORT || fit == UETD_FIT_UNKNOWN) && has_stale_length(&packet));
    return cut && packet.ip.dscp && !uetd_packet_is_nack(&packet) &&
           packet.pds.type != UETD_PDS_CP &&
           (!uetd_packet_is_ack(&packet) || packet.pds.next_hdr > UETD_HDR_RESPONSE);
}

void uetd_protection_correct(struct uetd_protection *protection, const struct uetd_wire *used,
                             struct uetd_seen *seen)
{
    struct uetd_packet *packet = &seen->packet;
    struct uetd_wire wire = *used;
    struct uetd_host_pair *pair = protection->find_crc ? find_pair(protection, packet) : NULL;
    if (pair && !pair->settled)
        settle_pair(protection, pair, used, &seen->inner);
    if (pair)
        wire.protect = pair->protect;
    if (protection->find_trimmed &&
        !UETD_IN(packet->ip.dscp, protection->whole_dscps | protection->trimmed_dscps) &&
        is_trimmed(protection, used, &seen->inner)) {
        uetd_ledger_note(protection->ledger,
                         "detected DSCP %u as the mark of trimmed packets: only short ones have it",
                         packet->ip.dscp);
        protection->trimmed_dscps |= UETD_BIT(packet->ip.dscp);
    }
    wire.trimmed_dscps |= protection->trimmed_dscps;
    if (wire.protect != used->protect || UETD_IN(packet->ip.dscp, protection->trimmed_dscps))
        uetd_decode_inner(&wire, &seen->inner, packet);
    /* Its last four bytes may be payload or a CRC. */
    if (pair && !pair->settled && packet->snapped)
        uetd_seen_leave_size_open(seen, "the capture does not show whether there is one");
}
