#include "oracle/layout/misfit.h"

#include "base/array.h"
#include "base/cursor.h"
#include "codec/chain.h"

#include <stdlib.h>

enum {
    HEADERS_ROOM = 128, /* holds the longest PDS and SES headers, and an excess */
    LARGEST_EXCESS = 32,
    SMALLEST_MTU = 1024,
    LARGEST_MTU = 8192,
    /* Counted back from the end of the standard request. */
    REQUEST_LENGTH_FROM_END = 4,
    MESSAGE_OFFSET_FROM_END = 8,
    PAYLOAD_LENGTH_FROM_END = 10,
};

/* Their payload is the message's bytes and nothing else. */
#define PLAIN_OPCODES                                                                   \
    (UETD_BIT(UETD_OP_WRITE) | UETD_BIT(UETD_OP_SEND) | UETD_BIT(UETD_OP_TAGGED_SEND) | \
     UETD_BIT(UETD_OP_DATAGRAM_SEND))

/* A packet's headers, which an attempt may rearrange. */
struct misfit_trial {
    uint8_t bytes[HEADERS_ROOM];
    size_t captured, size;
    size_t ses; /* where the SES header should start */
    enum uetd_layout_id pds_layout, ses_layout;
};

static enum uetd_agreement fit_if(bool agrees)
{
    return agrees ? UETD_LENGTHS_AGREE : UETD_LENGTHS_DISAGREE;
}

static enum uetd_agreement fit_of_request(const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    uint32_t size = packet->payload_size;
    bool is_whole = ses->som && ses->eom;
    if (ses->ver || ses->rsvd.at0 || (packet->pds.next_hdr != UETD_HDR_REQUEST_STD && !is_whole))
        return UETD_LENGTHS_DISAGREE;
    if (size && (ses->opcode == UETD_OP_NO_OP || ses->opcode > UETD_OP_MSG_ERROR))
        return UETD_LENGTHS_DISAGREE;
    if (!ses->som && size && size != ses->payload_length && ses->opcode != UETD_OP_READ)
        return UETD_LENGTHS_DISAGREE;
    if (!UETD_IN(ses->opcode, PLAIN_OPCODES) || ses->ie)
        return UETD_LENGTHS_UNKNOWN;
    if (is_whole)
        return fit_if(ses->request_length == size);
    if (ses->som)
        return ses->request_length > size ? UETD_LENGTHS_UNKNOWN : UETD_LENGTHS_DISAGREE;
    if (!size && ses->eom && !ses->payload_length)
        return UETD_LENGTHS_UNKNOWN; /* SES-022 */
    uint64_t end = (uint64_t)ses->message_offset + size;
    return fit_if(ses->payload_length == size &&
                  (ses->eom ? end == ses->request_length : end <= ses->request_length));
}

enum uetd_agreement uetd_packet_fit(const struct uetd_packet *packet)
{
    if (packet->status != UETD_DECODED)
        return UETD_LENGTHS_DISAGREE;
    if (uetd_packet_has_ses_request(packet))
        return fit_of_request(packet);
    if (packet->pds.type == UETD_PDS_CP && packet->pds.ctl_type == UETD_CTL_NEGOTIATION)
        return UETD_LENGTHS_UNKNOWN;
    if (packet->ses.ver || packet->ses.opcode > UETD_OP_NO_RESPONSE)
        return UETD_LENGTHS_DISAGREE;
    return fit_if(packet->payload_size == packet->ses.payload_length);
}

bool uetd_packet_looks_odd(const struct uetd_packet *packet)
{
    const struct uetd_ses *ses = &packet->ses;
    if (packet->pds.next_hdr != UETD_HDR_REQUEST_STD || !packet->payload_size)
        return false;
    return ses->ie || ses->opcode > UETD_OP_MSG_ERROR || (ses->header_data && !ses->hd) ||
           (ses->opcode == UETD_OP_FETCHING_ATOMIC && !ses->som);
}

/* Zeros fit almost any layout, so a rearranged packet must also say something. */
static bool fits_tellingly(const struct uetd_packet *packet)
{
    if (uetd_packet_fit(packet) != UETD_LENGTHS_AGREE)
        return false;
    if (uetd_packet_has_ses_request(packet))
        return packet->payload_size != 0;
    return !uetd_packet_has_ses_response(packet) || packet->ses.return_code != UETD_RC_NULL;
}

static bool trial_fits(const struct misfit_trial *trial)
{
    struct uetd_packet packet;
    uetd_decode_pds((struct uetd_bytes){trial->bytes, trial->captured, trial->size}, &packet);
    return fits_tellingly(&packet);
}

static void reverse_bytes(uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        uint8_t byte = bytes[i];
        bytes[i] = bytes[count - 1 - i];
        bytes[count - 1 - i] = byte;
    }
}

static void reverse_field(struct misfit_trial *trial, const struct uetd_field *field)
{
    size_t first = field->offset / 8U;
    size_t end = (field->offset + field->width + 7U) / 8;
    reverse_bytes(trial->bytes + trial->ses + first, end - first);
}

static bool find_byte_order(const struct uetd_packet *packet, const struct misfit_trial *original,
                            struct uetd_misfit *misfit)
{
    const struct uetd_layout *layout = &uetd_layouts[original->ses_layout];
    struct misfit_trial all = *original;
    *misfit = (struct uetd_misfit){UETD_MISFIT_BYTE_ORDER, original->ses_layout, false, 0, NULL};
    for (size_t i = 0; i < layout->field_count; i++) {
        const struct uetd_field *field = &layout->fields[i];
        if (field->width <= 8 || field->kind != UETD_KIND_UNSIGNED ||
            !uetd_field_applies(field, packet))
            continue;
        struct misfit_trial one = *original;
        reverse_field(&one, field);
        reverse_field(&all, field);
        if (trial_fits(&one)) {
            misfit->what = field->name;
            return true;
        }
    }
    return original->ses_layout != UETD_LAYOUT_NONE && trial_fits(&all);
}

static void swap_bounds(uint8_t *ses)
{
    ses[1] = (uint8_t)((ses[1] & ~3U) | (ses[1] & 1U) << 1 | (ses[1] & 2U) >> 1);
}

static void mirror_flags(uint8_t *ses)
{
    unsigned mirrored = 0;
    for (unsigned bit = 0; bit < 8; bit++)
        mirrored |= (ses[1] >> bit & 1U) << (7 - bit);
    ses[1] = (uint8_t)mirrored;
}

static void mirror_bit_fields(uint8_t *ses)
{
    ses[0] = (uint8_t)(ses[0] >> 2 | ses[0] << 6);
    mirror_flags(ses);
}

static void lower_flags_once(uint8_t *ses)
{
    ses[1] = (uint8_t)(ses[1] >> 1 | ses[1] << 7);
}

static void lower_flags_twice(uint8_t *ses)
{
    ses[1] = (uint8_t)(ses[1] >> 2 | ses[1] << 6);
}

static void swap_first_bytes(uint8_t *header)
{
    reverse_bytes(header, 2);
}

/* One wrong flag is a likelier story than another layout. */
static bool is_one_bit_off(const struct misfit_trial *original)
{
    for (unsigned bit = 0; bit < 8; bit++) {
        struct misfit_trial trial = *original;
        trial.bytes[trial.ses + 1] ^= (uint8_t)(1U << bit);
        if (trial_fits(&trial))
            return true;
    }
    return false;
}

static bool find_bits(const struct uetd_packet *packet, const struct misfit_trial *original,
                      struct uetd_misfit *misfit)
{
    static const struct {
        bool in_ses;
        void (*undo)(uint8_t *header);
        const char *what;
    } attempts[] = {
        {true, swap_bounds, "the SES flags som and eom have changed places"},
        {true, mirror_flags, "the SES flags lie in reverse order, with som in the top bit"},
        {true, mirror_bit_fields,
         "the SES opcode and flags are packed from the low bit up, as C bit-fields are on a "
         "little-endian host"},
        {true, lower_flags_once, "the SES flags lie one bit too high"},
        {true, lower_flags_twice, "the SES flags lie two bits too high"},
        {true, swap_first_bytes, "the SES opcode and flags are in little-endian byte order"},
        {false, swap_first_bytes,
         "the first two bytes of the PDS header (type, next_hdr and flags) are in little-endian "
         "byte order"},
    };
    for (size_t i = 0; i < UETD_COUNT(attempts); i++) {
        struct misfit_trial trial = *original;
        if (attempts[i].in_ses && !uetd_packet_has_ses_request(packet))
            continue;
        attempts[i].undo(trial.bytes + (attempts[i].in_ses ? trial.ses : 0));
        if (!trial_fits(&trial) || (attempts[i].undo != swap_bounds && is_one_bit_off(original)))
            continue;
        *misfit = (struct uetd_misfit){.kind = UETD_MISFIT_BITS,
                                       .layout = attempts[i].in_ses ? trial.ses_layout
                                                                    : UETD_LAYOUT_PROLOGUE,
                                       .what = attempts[i].what};
        return true;
    }
    return false;
}

/* The excesses to try, smallest first: -2, 2, -4, 4 and so on. Headers have even sizes. */
static int next_excess(int excess)
{
    return excess < 0 ? -excess : -excess - 2;
}

static bool is_likely(int64_t excess)
{
    return excess && excess % 2 == 0 && llabs(excess) <= LARGEST_EXCESS;
}

/* By how much the SES header is displaced, if a sound one starts elsewhere; else 0. */
static int displacement(const struct uetd_packet *packet, const struct misfit_trial *trial)
{
    for (int excess = -2; is_likely(excess); excess = next_excess(excess)) {
        int64_t start = (int64_t)trial->ses + excess;
        if (start < uetd_layouts[UETD_LAYOUT_PROLOGUE].size || start >= (int64_t)trial->captured)
            continue;
        struct uetd_packet moved;
        struct uetd_bytes rest = {trial->bytes + start, trial->captured - (size_t)start,
                                  trial->size - (size_t)start};
        uetd_decode_ses(packet->pds.next_hdr, rest, &moved);
        if (fits_tellingly(&moved))
            return excess;
    }
    return 0;
}

/* The lengths end the standard request, so they are found at the end of one of another size. */
static int excess_by_last_fields(const struct uetd_ses *ses, const struct misfit_trial *trial)
{
    for (int excess = -2; is_likely(excess); excess = next_excess(excess)) {
        int64_t end = (int64_t)trial->ses + uetd_layouts[UETD_LAYOUT_STANDARD].size + excess;
        if (end > (int64_t)trial->captured || end >= (int64_t)trial->size)
            continue;
        const uint8_t *after = trial->bytes + end;
        uint64_t size = trial->size - (size_t)end;
        uint64_t length = uetd_load(after - REQUEST_LENGTH_FROM_END, 4);
        uint64_t offset = uetd_load(after - MESSAGE_OFFSET_FROM_END, 4);
        if (ses->som && ses->eom && length == size)
            return excess;
        if (!ses->som && uetd_load(after - PAYLOAD_LENGTH_FROM_END, 2) == size &&
            offset + size <= length)
            return excess;
    }
    return 0;
}

/* How many bytes of payload the packet was meant to carry, if its header is `room` - size long. */
static int64_t intended_size(const struct uetd_packet *packet,
                             const struct uetd_message_start *start, int64_t room)
{
    const struct uetd_ses *ses = &packet->ses;
    if (ses->som && ses->eom)
        return ses->request_length;
    bool lengths_in_place =
        ses->payload_length &&
        (uint64_t)ses->message_offset + ses->payload_length <= ses->request_length;
    if (!ses->som && lengths_in_place && is_likely(room - ses->payload_length))
        return ses->payload_length;
    if (start && !ses->som) {
        int64_t offset = (int64_t)(uint16_t)(packet->pds.psn - start->psn) * start->size;
        int64_t size = UETD_MIN((int64_t)start->size, start->request_length - offset);
        if (size != room || ses->eom || !is_likely(room - ses->payload_length))
            return size;
    }
    for (int64_t mtu = SMALLEST_MTU; mtu <= LARGEST_MTU && !ses->eom; mtu *= 2)
        if (llabs(room - mtu) <= LARGEST_EXCESS)
            return mtu;
    return ses->som ? room : ses->payload_length;
}

static int64_t excess_of_ses(const struct uetd_packet *packet, const struct misfit_trial *trial,
                             const struct uetd_message_start *start)
{
    const struct uetd_ses *ses = &packet->ses;
    int64_t room =
        (int64_t)trial->size - (int64_t)trial->ses - uetd_layouts[trial->ses_layout].size;
    if (ses->ver || ses->rsvd.at0)
        return 0;
    if (uetd_packet_has_ses_response(packet))
        return room - ses->payload_length;
    bool is_plain = UETD_IN(ses->opcode, PLAIN_OPCODES);
    int excess = 0;
    if (trial->ses_layout == UETD_LAYOUT_STANDARD && (is_plain || !ses->som))
        excess = excess_by_last_fields(ses, trial);
    return excess || !is_plain ? excess : room - intended_size(packet, start, room);
}

static bool find_size(const struct uetd_packet *packet, const struct misfit_trial *trial,
                      const struct uetd_message_start *start, struct uetd_misfit *misfit)
{
    const struct uetd_ses *ses = &packet->ses;
    bool starts_well = uetd_packet_has_ses_response(packet) && !ses->ver &&
                       ses->opcode <= UETD_OP_NO_RESPONSE && ses->return_code != UETD_RC_NULL;
    int64_t excess = (int64_t)trial->size - (int64_t)trial->ses;
    *misfit = (struct uetd_misfit){.kind = UETD_MISFIT_SIZE, .layout = trial->pds_layout};
    if (trial->ses_layout != UETD_LAYOUT_NONE)
        excess = starts_well ? 0 : displacement(packet, trial);
    if (trial->ses_layout != UETD_LAYOUT_NONE && !excess) {
        misfit->layout = trial->ses_layout;
        misfit->later = trial->ses_layout == UETD_LAYOUT_STANDARD && !ses->som;
        excess = excess_of_ses(packet, trial, start);
    }
    if (!is_likely(excess) || uetd_layouts[misfit->layout].size + excess <= 0)
        return false;
    misfit->excess = (int)excess;
    return true;
}

bool uetd_misfit_find(const struct uetd_packet *packet, struct uetd_bytes uet,
                      const struct uetd_message_start *start, struct uetd_misfit *misfit)
{
    struct misfit_trial trial = {.captured = UETD_MIN(uet.captured, (size_t)HEADERS_ROOM),
                                 .size = uet.original,
                                 .pds_layout = uetd_chain_pds(packet->pds.type),
                                 .ses_layout = uetd_chain_ses(packet)};
    trial.ses = uetd_layouts[trial.pds_layout].size;
    memcpy(trial.bytes, uet.data, trial.captured);
    if (find_bits(packet, &trial, misfit))
        return true;
    if (trial.pds_layout == UETD_LAYOUT_PROLOGUE ||
        uetd_packet_fit(packet) != UETD_LENGTHS_DISAGREE)
        return false;
    return find_byte_order(packet, &trial, misfit) || find_size(packet, &trial, start, misfit);
}
