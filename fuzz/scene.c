#include "scene.h"

#include "base/array.h"
#include "harness.h"
#include "mutate/stock.h"

enum {
    MTU = 1024,
    LONG = 2 * MTU + 8, /* three packets */
    BUFFER_SIZE = 4 * MTU,
    SCENE_BYTE = 10, /* of a frame */
    TAG = 7,
};

enum flavour {
    PLAIN,
    SECURED,
    NATIVE_IPV6,
    SENDER_CC,
    RECEIVER_CC,
    UNEXPECTED, /* the receives are posted late */
    SCARCE,
};

static const struct scene {
    enum flavour flavour;
    enum uetd_mode mode;
    enum uetd_form form;
    uint8_t opcode;
    uint32_t length;
    uint8_t atomic_opcode;
} scenes[SCENE_COUNT] = {
    {PLAIN, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_WRITE, 8, 0},
    {PLAIN, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_WRITE, LONG, 0},
    {PLAIN, UETD_MODE_ROD, UETD_FORM_STANDARD, UETD_OP_WRITE, LONG, 0},
    {PLAIN, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_READ, 8, 0},
    {PLAIN, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_READ, LONG, 0},
    {PLAIN, UETD_MODE_ROD, UETD_FORM_SMALL, UETD_OP_READ, 64, 0},
    {PLAIN, UETD_MODE_RUD, UETD_FORM_MEDIUM, UETD_OP_SEND, 8, 0},
    {PLAIN, UETD_MODE_ROD, UETD_FORM_STANDARD, UETD_OP_SEND, LONG, 0},
    {PLAIN, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_TAGGED_SEND, 8, 0},
    {PLAIN, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_RENDEZVOUS_TSEND, MTU + 8, 0},
    {PLAIN, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_DEFERRABLE_SEND, 8, 0},
    {PLAIN, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_ATOMIC, 16, UETD_AMO_SUM},
    {PLAIN, UETD_MODE_ROD, UETD_FORM_SMALL, UETD_OP_FETCHING_ATOMIC, 8, UETD_AMO_MAX},
    {PLAIN, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_FETCHING_ATOMIC, 8, UETD_AMO_CSWAP},
    {PLAIN, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_TSEND_FETCH_ATOMIC, 8, UETD_AMO_BOR},
    {PLAIN, UETD_MODE_RUDI, UETD_FORM_STANDARD, UETD_OP_WRITE, 8, 0},
    {PLAIN, UETD_MODE_RUDI, UETD_FORM_STANDARD, UETD_OP_READ, 64, 0},
    {PLAIN, UETD_MODE_UUD, UETD_FORM_MEDIUM, UETD_OP_DATAGRAM_SEND, 8, 0},
    {SECURED, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_WRITE, 8, 0},
    {SECURED, UETD_MODE_ROD, UETD_FORM_STANDARD, UETD_OP_READ, 64, 0},
    {NATIVE_IPV6, UETD_MODE_RUD, UETD_FORM_SMALL, UETD_OP_WRITE, 8, 0},
    {SENDER_CC, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_WRITE, LONG, 0},
    {SENDER_CC, UETD_MODE_ROD, UETD_FORM_STANDARD, UETD_OP_READ, 64, 0},
    {RECEIVER_CC, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_WRITE, LONG, 0},
    {RECEIVER_CC, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_READ, 64, 0},
    {UNEXPECTED, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_SEND, 8, 0},
    {UNEXPECTED, UETD_MODE_ROD, UETD_FORM_STANDARD, UETD_OP_TAGGED_SEND, MTU + 8, 0},
    {UNEXPECTED, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_RENDEZVOUS_SEND, 64, 0},
    {UNEXPECTED, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_DEFERRABLE_TSEND, 64, 0},
    {UNEXPECTED, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_TSEND_ATOMIC, 8, UETD_AMO_SUM},
    {SCARCE, UETD_MODE_RUD, UETD_FORM_STANDARD, UETD_OP_NO_OP, 0, 0},
    {SCARCE, UETD_MODE_ROD, UETD_FORM_MEDIUM, UETD_OP_WRITE, 8, 0},
};

unsigned scene_of(const struct uetd_fuzz_sequence *sequence)
{
    const struct uetd_timed_frame *first = &sequence->frames[0];
    return sequence->count && first->length > SCENE_BYTE ? first->bytes[SCENE_BYTE] % SCENE_COUNT
                                                         : 0;
}

void scene_device(unsigned scene, struct uetd_keys *keys, struct uetd_device *device)
{
    const struct uetd_fuzz_key *key = harness_format.key;
    enum flavour flavour = scenes[scene].flavour;
    *keys = (struct uetd_keys){.present = {true}};
    memcpy(keys->secrets[0].key, key->key, sizeof key->key);
    memcpy(keys->secrets[0].iv_mask, key->iv_mask, sizeof key->iv_mask);
    uetd_device_defaults(device);
    device->payload_mtu = MTU;
    device->dscp.trimmed = SCENE_TRIMMED;
    device->dscp.trimmed_lasthop = SCENE_TRIMMED_LASTHOP;
    device->tss = (struct uetd_domain){.keys = keys, .sdi = key->sdi, .new_pdc_time = device->rto};
    device->protect = flavour == SECURED ? UETD_PROTECT_TSS : UETD_PROTECT_CRC;
    device->native = device->ipv6 = flavour == NATIVE_IPV6;
    device->max_pdcs = flavour == SCARCE;
    device->ack_per_packet = flavour == SCARCE;
    if (flavour == SENDER_CC || flavour == RECEIVER_CC)
        device->cms.mode = flavour == SENDER_CC ? UETD_CC_MODE_NSCC : UETD_CC_MODE_RCCC;
}

static struct uetd_station station(unsigned scene, bool peer)
{
    struct uetd_station self = peer ? uetd_stock_source : uetd_stock_destination;
    self.mac |= scene << 8;
    return self;
}

void scene_post(struct uetd_model *model, uetd_time now)
{
    struct uetd_device device;
    struct uetd_error error;
    uetd_device_defaults(&device);
    for (uetd_id id = 0; id < 4; id++) {
        struct uetd_receive receive = {.id = 10 + id,
                                       .address = device.address,
                                       .length = BUFFER_SIZE,
                                       .tagged = id % 2,
                                       .tag = TAG};
        /* It may be posted already. */
        (void)uetd_model_post(model, now, &receive, &error);
    }
}

struct uetd_model *scene_model(unsigned scene, bool peer)
{
    const struct scene *plan = &scenes[scene];
    struct uetd_keys keys;
    struct uetd_error error;
    struct uetd_model_config config = {.self = station(scene, peer), .seed = peer};
    scene_device(scene, &keys, &config.device);
    struct uetd_model *model = uetd_model_new(&config);
    REQUIRE(model);
    struct uetd_region region = {.id = 1,
                                 .address = config.device.address,
                                 .length = BUFFER_SIZE,
                                 .idempotent = plan->mode == UETD_MODE_RUDI,
                                 .optimized = plan->form == UETD_FORM_SMALL,
                                 .key = SCENE_KEY};
    REQUIRE(uetd_model_register(model, &region, &error) == UETD_ANSWER_OK);
    if (plan->flavour != UNEXPECTED)
        scene_post(model, 0);
    bool to_region = plan->opcode <= UETD_OP_FETCHING_ATOMIC;
    struct uetd_operation operation = {.id = 2,
                                       .peer = station(scene, !peer),
                                       .address = region.address,
                                       .opcode = plan->opcode,
                                       .mode = plan->mode,
                                       .form = plan->form,
                                       .length = plan->length,
                                       .buffer_offset = to_region ? region.base : 0,
                                       .match_bits = to_region ? region.key : TAG,
                                       .eager_length = 8,
                                       .atomic_opcode = plan->atomic_opcode,
                                       .atomic_datatype = UETD_TYPE_UINT64};
    REQUIRE(uetd_model_start(model, 0, &operation, &error) == UETD_ANSWER_OK);
    return model;
}
