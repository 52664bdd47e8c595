/* Turns each recorded message into an operation that fits the DUT, or says why it cannot. */
#include "replay/player.h"

#include "agent/protocol.h"
#include "codec/chain.h"
#include "codec/names.h"
#include "device/opcodes.h"

void uetd_play_leave_out(struct uetd_player *player, struct uetd_play_message *role,
                         const char *why)
{
    const char *name = uetd_name_of(UETD_KIND_REQUEST_OPCODE, role->operation.opcode);
    role->state = UETD_PLAY_MESSAGE_LEFT_OUT;
    player->tally[UETD_TALLY_LEFT_OUT]++;
    uetd_ledger_note(player->ledger, "left out %s%s messages: %s",
                     role->from_dut ? "the DUT's " : "", name ? name : "unassigned", why);
}

static enum uetd_form form_of(const struct uetd_plan_message *message)
{
    const struct uetd_ses *header = &message->header;
    if (message->next_hdr == UETD_HDR_REQUEST_SMALL)
        return UETD_FORM_SMALL;
    /* SES-016: header data would leave no room for the offset. */
    bool fits = !header->hd || !UETD_IN(header->opcode, UETD_KEYED_OPCODES);
    return message->next_hdr == UETD_HDR_REQUEST_MEDIUM && fits ? UETD_FORM_MEDIUM
                                                                : UETD_FORM_STANDARD;
}

static void choose_data(struct uetd_player *player, struct uetd_play_message *role)
{
    const struct uetd_profile *profile = player->tester->profile;
    struct uetd_operation *operation = &role->operation;
    if (profile->habits.fixed_pattern)
        operation->pattern = profile->habits.pattern;
    else if (role->from_dut && operation->length > UETD_AGENT_DATA_LIMIT)
        operation->pattern = uetd_tester_pattern(player->tester);
    else if (operation->length)
        operation->data = role->recorded->data;
}

static struct uetd_operation operation_of(const struct uetd_player *player,
                                          const struct uetd_plan_message *message)
{
    const struct uetd_profile *profile = player->tester->profile;
    const struct uetd_ses *header = &message->header;
    bool from_dut = message->flow->from_dut;
    bool hd = header->hd && header->som;
    struct uetd_operation operation = {
        .id = player->first_id + 2 * (uetd_id)message->number,
        .peer = from_dut ? profile->tester : profile->dut,
        .address = from_dut ? profile->tester_address : profile->device.address,
        .opcode = header->opcode,
        .mode = message->flow->mode,
        .form = form_of(message),
        .length = header->request_length,
        .match_bits = UETD_IN(header->opcode, UETD_TAGGED_OPCODES) ? header->match_bits : 0,
        .dc = header->dc,
        .hd = hd,
        .header_data = hd ? header->header_data : 0,
        .eager_length = header->eager_length,
        .atomic_opcode = header->atomic_opcode,
        .atomic_datatype = header->atomic_datatype,
        .compare_value = header->compare_value,
        .swap_value = header->swap_value};
    /* ses.md D7. */
    if (operation.mode == UETD_MODE_UUD && operation.opcode == UETD_OP_SEND)
        operation.opcode = UETD_OP_DATAGRAM_SEND;
    if (UETD_IN(header->opcode, UETD_ATOMIC_REQUESTS) &&
        uetd_atomic_has_operands(header->atomic_opcode))
        operation.length = uetd_atomic_size(header->atomic_datatype);
    return operation;
}

static const char *unfit_for_protocol(const struct uetd_player *player,
                                      const struct uetd_model *declared,
                                      const struct uetd_play_message *role)
{
    const struct uetd_device *device = &player->tester->profile->device;
    const struct uetd_operation *operation = &role->operation;
    struct uetd_ses header = role->recorded->header;
    header.opcode = operation->opcode;
    header.som = header.eom = 1;
    header.ver = 0;
    header.hd = operation->hd;
    header.rel = operation->address.relative;
    if (operation->opcode == UETD_OP_MSG_ERROR)
        return "the capture holds nothing else of them";
    if (operation->length > UETD_PLAN_MESSAGE_LIMIT)
        return "they are longer than 256 MiB";
    uint8_t code = uetd_model_vet(declared, operation->mode, role->recorded->next_hdr, &header);
    if (code == UETD_RC_OP_VIOLATION || code == UETD_RC_AMO_UNSUPPORTED_SIZE)
        return "UET, or the DUT's payload MTU, does not allow them in that form";
    bool long_send =
        !UETD_IN(operation->opcode, UETD_KEYED_OPCODES) && operation->length > device->payload_mtu;
    return code != UETD_RC_OK || (long_send && !uetd_device_has(device, UETD_FEATURE_LONG_SEND))
               ? "the profile does not declare their operation, mode, header or size"
               : NULL;
}

/* Without an agent there is only the profile's region, and perhaps a standing receive. */
static const char *unfit_without_agent(const struct uetd_player *player,
                                       const struct uetd_operation *operation)
{
    const struct uetd_tester *tester = player->tester;
    const struct uetd_region *region = &tester->region;
    unsigned opcode = operation->opcode;
    if (!UETD_IN(opcode, UETD_KEYED_OPCODES))
        return tester->profile->habits.receives && !UETD_IN(opcode, UETD_TAGGED_OPCODES)
                   ? NULL
                   : "they need an agent, to post a receive";
    if (!tester->has_region)
        return "they need an agent, or a [region] in the profile";
    bool unlike = (region->no_read && opcode != UETD_OP_WRITE) ||
                  (region->no_write && opcode != UETD_OP_READ) ||
                  (operation->mode == UETD_MODE_RUDI && !region->idempotent) ||
                  (operation->form == UETD_FORM_SMALL && !region->optimized);
    if (unlike)
        return "they need an agent, for memory unlike the profile's region";
    return operation->length > region->length ? "they need an agent, or a larger [region]" : NULL;
}

static const char *unfit(const struct uetd_player *player, const struct uetd_model *declared,
                         const struct uetd_play_message *role)
{
    const struct uetd_profile *profile = player->tester->profile;
    const struct uetd_operation *operation = &role->operation;
    const char *why = unfit_for_protocol(player, declared, role);
    if (why || role->from_dut || operation->opcode == UETD_OP_NO_OP)
        return why;
    if (profile->habits.message_size && operation->length != profile->habits.message_size)
        return "the DUT takes only messages of habits.message_size";
    return player->agent ? NULL : unfit_without_agent(player, operation);
}

/* A model that declares what the DUT does, to be asked what that covers. */
static struct uetd_model *declared_model(const struct uetd_profile *profile)
{
    struct uetd_model_config config = {.device = uetd_profile_runnable(profile)};
    config.device.atomic_opcodes = profile->device.atomic_opcodes;
    config.device.atomic_datatypes = profile->device.atomic_datatypes;
    return uetd_model_new(&config);
}

bool uetd_play_select_messages(struct uetd_player *player)
{
    const struct uetd_profile *profile = player->tester->profile;
    struct uetd_model *declared = declared_model(profile);
    if (!declared)
        return UETD_FAIL_MEMORY(player->tester->error);
    for (size_t i = 0; i < player->plan->messages.count; i++) {
        const struct uetd_plan_message *message = player->plan->messages.items[i];
        struct uetd_play_message *role = &player->roles[i];
        *role = (struct uetd_play_message){.recorded = message,
                                           .operation = operation_of(player, message),
                                           .from_dut = message->flow->from_dut};
        role->awaited = role->from_dut && (!player->agent || profile->habits.echoes);
        const char *why = unfit(player, declared, role);
        if (message->derived || message->flow->renumbered) {
            role->state = UETD_PLAY_MESSAGE_LEFT_OUT;
        } else if (why) {
            uetd_play_leave_out(player, role, why);
        } else {
            player->awaits |= role->awaited;
            choose_data(player, role);
            uetd_play_measure(player, role);
        }
    }
    uetd_model_free(declared);
    return true;
}
