#include "inline/umpire.h"

#include "base/bitmap.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PACKETS_BETWEEN_FORGETTING = 64
};

enum oracle_kind {
    LIVE,
    LATE, /* of the PDCs that were not seen from their start */
    ORACLE_KINDS
};

struct umpire_seat {
    const struct uetd_profile *profile;
    struct uetd_ledger *ledger;
    struct uetd_ledger *board_ledger;
    struct uetd_oracle *oracles[ORACLE_KINDS]; /* these and the board are made on first use */
    struct uetd_scoreboard *board;
    uint64_t given;
    uint64_t opened[UETD_BITMAP_WORDS(UINT16_MAX + 1)]; /* its PDCs whose first packet we saw */
};

struct uetd_umpire {
    struct umpire_seat seats[UETD_SIDES];
    bool renewed;
};

const char *uetd_side_name(enum uetd_line_side side, const struct uetd_profile *profile,
                           char buffer[UETD_SIDE_TEXT])
{
    snprintf(buffer, UETD_SIDE_TEXT, "%s '%.80s'", uetd_side_word(side), profile->name);
    return buffer;
}

void uetd_side_blame(enum uetd_line_side side, const struct uetd_profile *profile,
                     char message[UETD_MESSAGE_TEXT])
{
    char name[UETD_SIDE_TEXT];
    char text[UETD_MESSAGE_TEXT] = "";
    uetd_text_append(text, sizeof text, "%s: %s", uetd_side_name(side, profile, name), message);
    memcpy(message, text, sizeof text);
}

void uetd_umpire_free(struct uetd_umpire *umpire)
{
    if (!umpire)
        return;
    uetd_umpire_forget_pdcs(umpire);
    for (size_t side = 0; side < UETD_SIDES; side++) {
        uetd_scoreboard_free(umpire->seats[side].board);
        uetd_ledger_free(umpire->seats[side].ledger);
        uetd_ledger_free(umpire->seats[side].board_ledger);
    }
    free(umpire);
}

struct uetd_umpire *uetd_umpire_new(const struct uetd_profile *const profiles[UETD_SIDES])
{
    struct uetd_umpire *umpire = calloc(1, sizeof *umpire);
    for (size_t side = 0; umpire && side < UETD_SIDES; side++) {
        struct umpire_seat *seat = &umpire->seats[side];
        seat->profile = profiles[side];
        seat->ledger = uetd_ledger_new();
        seat->board_ledger = uetd_ledger_new();
        if (!seat->ledger || !seat->board_ledger) {
            uetd_umpire_free(umpire);
            return NULL;
        }
        seat->ledger->edition = seat->board_ledger->edition = seat->profile->device.edition;
    }
    return umpire;
}

void uetd_umpire_forget_pdcs(struct uetd_umpire *umpire)
{
    for (struct umpire_seat *seat = umpire->seats; seat < umpire->seats + UETD_SIDES; seat++) {
        uetd_oracle_free(seat->oracles[LIVE]);
        uetd_oracle_free(seat->oracles[LATE]);
        seat->oracles[LIVE] = seat->oracles[LATE] = NULL;
        memset(seat->opened, 0, sizeof seat->opened);
    }
    umpire->renewed = true;
}

void uetd_umpire_renew(struct uetd_umpire *umpire)
{
    uetd_umpire_forget_pdcs(umpire);
    for (struct umpire_seat *seat = umpire->seats; seat < umpire->seats + UETD_SIDES; seat++) {
        uetd_scoreboard_free(seat->board);
        seat->board = NULL;
        uetd_ledger_reset(seat->ledger);
        uetd_ledger_reset(seat->board_ledger);
    }
}

struct uetd_scoreboard *uetd_umpire_new_board(struct uetd_umpire *umpire, enum uetd_line_side side,
                                              uetd_memory_reader *read, void *context)
{
    struct umpire_seat *seat = &umpire->seats[side];
    struct uetd_scoreboard_config config = {.device = seat->profile->device,
                                            .address = seat->profile->dut.ip,
                                            .grace = seat->profile->waits.timeout,
                                            .sees_completions = read != NULL,
                                            .read = read,
                                            .context = context};
    uetd_scoreboard_free(seat->board);
    seat->board = uetd_scoreboard_new(&config, seat->board_ledger);
    seat->ledger->out_of_memory |= !seat->board;
    return seat->board;
}

/* NULL when memory runs out. */
static struct uetd_oracle *oracle_for(struct umpire_seat *seat, enum oracle_kind kind)
{
    const struct uetd_profile *profile = seat->profile;
    if (seat->oracles[kind])
        return seat->oracles[kind];
    struct uetd_oracle_config config = {.device = profile->device,
                                        .declared = true,
                                        .mtu_known = true,
                                        .vantage = kind == LIVE ? UETD_VANTAGE_TESTER
                                                                : UETD_VANTAGE_UNKNOWN,
                                        .has_dut = true,
                                        .dut = profile->dut.ip,
                                        .grace = profile->waits.timeout};
    seat->oracles[kind] = uetd_oracle_new(&config, seat->ledger);
    seat->ledger->out_of_memory |= !seat->oracles[kind];
    return seat->oracles[kind];
}

static bool has_pdc(const struct uetd_packet *packet)
{
    if (uetd_packet_is_nack(packet))
        return !packet->pds.flags.nt;
    return uetd_packet_is_request(packet) || uetd_packet_is_ack(packet) ||
           packet->pds.type == UETD_PDS_CP;
}

/* Nothing reached either device before we came. After a loss, earlier syn packets may have. */
static bool opens_pdc(const struct uetd_umpire *umpire, const struct uetd_packet *packet)
{
    const struct uetd_pds *pds = &packet->pds;
    if (!has_pdc(packet) || !pds->flags.syn)
        return false;
    return !umpire->renewed || (!pds->psn_offset && !pds->flags.retx);
}

static bool is_seen_from_start(const struct uetd_umpire *umpire, enum uetd_line_side from,
                               const struct uetd_packet *packet)
{
    const struct uetd_pds *pds = &packet->pds;
    if (!has_pdc(packet))
        return !umpire->renewed;
    bool by_sender = uetd_bitmap_test(umpire->seats[from].opened, pds->spdcid);
    if (pds->flags.syn || uetd_packet_has_ses_request(packet))
        return by_sender;
    return by_sender ||
           uetd_bitmap_test(umpire->seats[uetd_side_opposite(from)].opened, pds->dpdcid);
}

static void show(struct uetd_umpire *umpire, enum uetd_line_side side, enum uetd_line_side from,
                 const struct uetd_oracle_item *item)
{
    struct umpire_seat *seat = &umpire->seats[side];
    struct uetd_oracle *oracle =
        oracle_for(seat, is_seen_from_start(umpire, from, item->packet) ? LIVE : LATE);
    if (oracle)
        uetd_oracle_packet(oracle, item->frame, item->time, item->packet);
    if (seat->board || uetd_umpire_new_board(umpire, side, NULL, NULL))
        uetd_scoreboard_packet(seat->board, item->frame, item->time, item->packet);
}

void uetd_umpire_sent(struct uetd_umpire *umpire, enum uetd_line_side from,
                      const struct uetd_oracle_item *item)
{
    if (opens_pdc(umpire, item->packet))
        uetd_bitmap_set(umpire->seats[from].opened, item->packet->pds.spdcid);
    show(umpire, from, from, item);
}

void uetd_umpire_given(struct uetd_umpire *umpire, enum uetd_line_side from,
                       const struct uetd_oracle_item *item)
{
    struct umpire_seat *seat = &umpire->seats[uetd_side_opposite(from)];
    show(umpire, uetd_side_opposite(from), from, item);
    seat->given++;
    if (seat->oracles[LIVE] && seat->given % PACKETS_BETWEEN_FORGETTING == 0)
        uetd_oracle_forget(seat->oracles[LIVE],
                           item->time - UETD_MIN(item->time, seat->profile->waits.timeout));
}

bool uetd_umpire_awaits(const struct uetd_umpire *umpire, enum uetd_line_side side, uetd_time given)
{
    const struct uetd_oracle *live = umpire->seats[side].oracles[LIVE];
    return live && uetd_oracle_awaits(live, given);
}

void uetd_umpire_overdue(struct uetd_umpire *umpire, enum uetd_line_side side, uetd_time given)
{
    for (size_t kind = 0; kind < ORACLE_KINDS; kind++)
        if (umpire->seats[side].oracles[kind])
            uetd_oracle_overdue(umpire->seats[side].oracles[kind], given);
}

void uetd_umpire_finish(struct uetd_umpire *umpire)
{
    for (size_t side = 0; side < UETD_SIDES; side++)
        for (size_t kind = 0; kind < ORACLE_KINDS; kind++)
            if (umpire->seats[side].oracles[kind])
                uetd_oracle_finish(umpire->seats[side].oracles[kind]);
}

struct uetd_ledger *uetd_umpire_ledger(const struct uetd_umpire *umpire, enum uetd_line_side side)
{
    return umpire->seats[side].ledger;
}

size_t uetd_umpire_findings(const struct uetd_umpire *umpire)
{
    size_t count = 0;
    for (const struct umpire_seat *seat = umpire->seats; seat < umpire->seats + UETD_SIDES; seat++)
        count += seat->ledger->findings.count + seat->board_ledger->findings.count;
    return count;
}

bool uetd_umpire_measure(const struct uetd_umpire *umpire, enum uetd_line_side side,
                         const char *name, double *value)
{
    const struct uetd_oracle *live = umpire->seats[side].oracles[LIVE];
    return live && uetd_oracle_measure(live, name, value);
}

bool uetd_umpire_doubts_key(const struct uetd_umpire *umpire)
{
    for (const struct umpire_seat *seat = umpire->seats; seat < umpire->seats + UETD_SIDES; seat++)
        for (size_t kind = 0; kind < ORACLE_KINDS; kind++)
            if (seat->oracles[kind] && uetd_oracle_doubts_key(seat->oracles[kind]))
                return true;
    return false;
}

static void move_findings(const struct umpire_seat *seat, enum uetd_line_side side,
                          struct uetd_ledger *own, struct uetd_ledger *ledger)
{
    for (size_t i = 0; i < own->findings.count; i++)
        uetd_side_blame(side, seat->profile, own->findings.items[i].message);
    uetd_ledger_merge(ledger, own);
    uetd_ledger_reset(own);
}

/* Packets that break the rules can leave wrong data with a correct device. */
static void excuse_board(const struct umpire_seat *seat, enum uetd_line_side side,
                         struct uetd_ledger *ledger)
{
    const struct uetd_finding *first = seat->board_ledger->findings.items;
    if (!seat->board_ledger->findings.count)
        return;
    uetd_ledger_note(ledger, "not held against the %s, since the %s broke a rule: %s: %s",
                     uetd_side_word(side), uetd_side_word(uetd_side_opposite(side)),
                     uetd_rules[first->rule].id, first->message);
    uetd_ledger_reset(seat->board_ledger);
}

void uetd_umpire_hand_over(struct uetd_umpire *umpire, struct uetd_ledger *ledger)
{
    bool fails[UETD_SIDES];
    for (size_t side = 0; side < UETD_SIDES; side++)
        fails[side] = uetd_ledger_has_failure(umpire->seats[side].ledger, NULL);
    for (enum uetd_line_side side = UETD_SIDE_DUT; side <= UETD_SIDE_PEER; side++) {
        const struct umpire_seat *seat = &umpire->seats[side];
        if (fails[uetd_side_opposite(side)] && !fails[side])
            excuse_board(seat, side, ledger);
        /* The oracle's notes and figures speak of one capture, and the meter has better ones. */
        seat->ledger->notes.count = seat->ledger->measurements.count = 0;
        move_findings(seat, side, seat->ledger, ledger);
        move_findings(seat, side, seat->board_ledger, ledger);
        if (seat->oracles[LATE] && uetd_oracle_counts(seat->oracles[LATE]).messages)
            uetd_ledger_note(ledger, "a PDC was open before the bridge came, or before it lost a "
                                     "frame; the oracle judges that one as it would a capture");
    }
}
