/*
 * Where the recorded peer had to send a packet again, the tester drops the DUT's first copy of it.
 * The DUT numbers its packets itself, so one is known by its opcode, message length and offset.
 */
#include "replay/player.h"

uint64_t *uetd_play_count(struct uetd_table *counts, struct uetd_wide key)
{
    uint64_t *count = uetd_table_obtain(counts, key, sizeof *count);
    if (count)
        ++*count;
    return count;
}

static struct uetd_wide name_of(const struct uetd_ses *header, uint32_t offset)
{
    return (struct uetd_wide){(uint64_t)header->opcode << 32 | header->request_length, offset};
}

static bool is_due(void *context, const void *losses, const struct uetd_packet *packet, bool *due)
{
    const struct uetd_ses *ses = &packet->ses;
    uint64_t *count = uetd_table_get(losses, name_of(ses, ses->som ? 0 : ses->message_offset));
    (void)context;
    *due = count && *count && uetd_packet_has_ses_request(packet) && !packet->pds.flags.retx &&
           packet->pds.type != UETD_PDS_UUD_REQ;
    if (*due)
        --*count;
    return true;
}

bool uetd_play_begin_losses(struct uetd_player *player)
{
    struct uetd_tamper *tamper = &player->tester->tamper;
    player->hooks = *tamper->hooks;
    player->hooks.match = is_due;
    tamper->hooks = &player->hooks;
    tamper->lines.count = 0;
    struct uetd_tamper_line line = {
        .way = UETD_IN, .action = UETD_ACTION_DROP, .source = &player->losses};
    return UETD_ADD(&tamper->lines, line) || UETD_FAIL_MEMORY(player->tester->error);
}

bool uetd_play_plan_losses(struct uetd_player *player, const struct uetd_play_message *role)
{
    const struct uetd_device *device = &player->tester->profile->device;
    const struct uetd_plan_message *message = role->recorded;
    /* Nothing else says how long its resend may take. */
    if (message->lost.count && (!device->rto || !device->max_rto_retx)) {
        uetd_ledger_note(player->ledger, "the DUT's packets are not lost as the recorded ones "
                                         "were: that needs pds.rto in the profile");
        return true;
    }
    for (size_t i = 0; i < message->lost.count; i++) {
        uint32_t offset = message->lost.items[i] / device->payload_mtu * device->payload_mtu;
        if (!uetd_play_count(&player->losses, name_of(&message->header, offset)))
            return UETD_FAIL_MEMORY(player->tester->error);
    }
    return true;
}

void uetd_play_end_losses(struct uetd_player *player)
{
    player->tester->tamper.hooks = &uetd_tester_hooks;
    player->tester->tamper.lines.count = 0;
    uetd_table_free_with_values(&player->losses);
}
