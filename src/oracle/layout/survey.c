#include "oracle/layout/survey.h"

#include "base/array.h"

#include <stdio.h>
#include <stdlib.h>

static bool is_later(const struct uetd_packet *packet)
{
    return packet->headers[UETD_LAYER_SES].layout == UETD_LAYOUT_STANDARD && !packet->ses.som;
}

static enum uetd_layout_id last_layout(const struct uetd_packet *packet)
{
    uint8_t ses = packet->headers[UETD_LAYER_SES].layout;
    return (enum uetd_layout_id)(ses ? ses : packet->headers[UETD_LAYER_PDS].layout);
}

/* Whether its size is the one that its sender gave it. */
static bool is_intact(const struct uetd_packet *packet)
{
    if (packet->status == UETD_MALFORMED && packet->problem_layer < UETD_LAYER_PDS)
        return false;
    return (packet->status == UETD_DECODED || packet->status == UETD_MALFORMED) &&
           packet->headers[UETD_LAYER_PDS].layout && packet->protect != UETD_PROTECT_TSS &&
           packet->crc_state != UETD_CRC_BAD && !packet->trimmed && !packet->fragment;
}

static struct uetd_bytes uet_bytes(struct uetd_bytes frame, const struct uetd_packet *packet)
{
    size_t start = packet->headers[UETD_LAYER_PDS].offset;
    size_t end = packet->headers[UETD_LAYER_IP].offset + (size_t)packet->ip_size;
    if (packet->protect == UETD_PROTECT_CRC)
        end -= UETD_CRC_SIZE;
    return (struct uetd_bytes){frame.data + start, UETD_MIN(frame.captured, end) - start,
                               end - start};
}

static bool same_misfit(const struct uetd_misfit *a, const struct uetd_misfit *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->kind == UETD_MISFIT_BYTE_ORDER)
        return uetd_layouts[a->layout].layer == uetd_layouts[b->layout].layer;
    if (a->kind == UETD_MISFIT_BITS)
        return a->what == b->what;
    return a->layout == b->layout && a->later == b->later && a->excess == b->excess;
}

/* The index of that suspicion; the count of them if there is none. */
static size_t find_suspicion(const struct uetd_survey *survey, struct uetd_wide sender,
                             const struct uetd_misfit *misfit)
{
    size_t i = 0;
    while (i < survey->suspicion_count && !(uetd_wide_equal(survey->suspicions[i].sender, sender) &&
                                            same_misfit(&survey->suspicions[i].misfit, misfit)))
        i++;
    return i;
}

/* NULL if there is no room for another. */
static const struct uetd_suspicion *support(struct uetd_survey *survey, struct uetd_wide sender,
                                            const struct uetd_misfit *misfit)
{
    size_t index = find_suspicion(survey, sender, misfit);
    if (index == UETD_SURVEY_SUSPICIONS)
        return NULL;
    struct uetd_suspicion *suspicion = &survey->suspicions[index];
    if (index == survey->suspicion_count) {
        survey->suspicion_count++;
        *suspicion = (struct uetd_suspicion){.sender = sender, .misfit = *misfit};
    }
    const char *known = suspicion->misfit.what;
    if (known && (!misfit->what || strcmp(known, misfit->what) != 0))
        suspicion->misfit.what = NULL; /* more than one field */
    suspicion->support++;
    return suspicion;
}

static void note_fit(struct uetd_survey *survey, const struct uetd_packet *packet)
{
    enum uetd_layout_id pds = (enum uetd_layout_id)packet->headers[UETD_LAYER_PDS].layout;
    enum uetd_layout_id last = last_layout(packet);
    bool later = is_later(packet);
    survey->fitted[pds][false] = survey->fitted[last][later] = true;
    for (size_t i = 0; i < survey->suspicion_count; i++) {
        struct uetd_suspicion *suspicion = &survey->suspicions[i];
        const struct uetd_misfit *misfit = &suspicion->misfit;
        if (misfit->kind == UETD_MISFIT_SIZE &&
            uetd_wide_equal(suspicion->sender, packet->ip.src) &&
            (misfit->layout == pds || (misfit->layout == last && misfit->later == later)))
            suspicion->refuted = true;
    }
}

static bool is_swapped(uint32_t value, uint32_t right)
{
    return value != right && __builtin_bswap32(value) == right;
}

/* A number that has no length to disagree with is held against the latest request. */
static bool find_by_history(const struct uetd_survey *survey, const struct uetd_packet *packet,
                            struct uetd_misfit *misfit)
{
    const struct uetd_pds *pds = &packet->pds;
    *misfit = (struct uetd_misfit){.kind = UETD_MISFIT_BYTE_ORDER, .layout = UETD_LAYOUT_REQUEST};
    if (uetd_packet_is_request(packet)) {
        bool follows = pds->spdcid == survey->request.spdcid && pds->psn != survey->request.psn + 1;
        if (follows && __builtin_bswap32(pds->psn) == __builtin_bswap32(survey->request.psn) + 1) {
            misfit->what = "pds.psn";
        } else if (!pds->flags.syn && !pds->dpdcid && (pds->rsvd.at9 || pds->rsvd.at14)) {
            misfit->kind = UETD_MISFIT_BITS;
            misfit->what = "the PDS flag syn lies in a reserved bit";
        }
    } else if (uetd_packet_is_ack(packet) && pds->dpdcid == survey->request.spdcid) {
        if (is_swapped(pds->cack_psn, survey->request.psn)) {
            misfit->what = "pds.cack_psn";
        } else if (is_swapped(packet->ses.modified_length, survey->request.request_length)) {
            misfit->layout = UETD_LAYOUT_RESPONSE;
            misfit->what = "ses.modified_length";
        }
    }
    return misfit->what != NULL;
}

static const struct uetd_message_start *start_of(const struct uetd_survey *survey,
                                                 const struct uetd_packet *packet)
{
    const struct uetd_message_start *start = &survey->start;
    bool belongs = start->size && uetd_packet_is_request(packet) && is_later(packet) &&
                   uetd_wide_equal(start->sender, packet->ip.src) &&
                   start->message_id == packet->ses.message_id;
    return belongs ? start : NULL;
}

static const struct uetd_suspicion *look_into(struct uetd_survey *survey, struct uetd_bytes frame,
                                              const struct uetd_packet *packet)
{
    const struct uetd_message_start *start = start_of(survey, packet);
    struct uetd_misfit misfit;
    if (!uetd_misfit_find(packet, uet_bytes(frame, packet), start, &misfit))
        return NULL;
    /* A first packet has no length of its own, but is as large as a full later one. */
    if (misfit.later && start && !packet->ses.eom && start->size == packet->payload_size) {
        struct uetd_misfit first = misfit;
        first.later = false;
        support(survey, packet->ip.src, &first);
    }
    return support(survey, packet->ip.src, &misfit);
}

static void judge(struct uetd_survey *survey, uint64_t number, struct uetd_bytes frame,
                  const struct uetd_packet *packet)
{
    enum uetd_agreement fit = uetd_packet_fit(packet);
    const struct uetd_suspicion *suspicion = NULL;
    struct uetd_misfit misfit;
    survey->saw_later |= is_later(packet);
    if (fit == UETD_LENGTHS_AGREE)
        note_fit(survey, packet);
    if (survey->frame_count == UETD_SURVEY_FRAMES)
        return;
    if (fit == UETD_LENGTHS_DISAGREE ||
        (fit == UETD_LENGTHS_UNKNOWN && uetd_packet_looks_odd(packet)))
        suspicion = look_into(survey, frame, packet);
    else if (find_by_history(survey, packet, &misfit))
        suspicion = support(survey, packet->ip.src, &misfit);
    if (!suspicion && fit != UETD_LENGTHS_DISAGREE && survey->frame_count >= UETD_SURVEY_FIRST)
        return;
    survey->frames[survey->frame_count++] = (struct uetd_surveyed_frame){
        .number = number,
        .sender = packet->ip.src,
        .receiver = packet->ip.dst,
        .pds = (enum uetd_layout_id)packet->headers[UETD_LAYER_PDS].layout,
        .ses = (enum uetd_layout_id)packet->headers[UETD_LAYER_SES].layout,
        .later = is_later(packet),
        .is_answer = !uetd_packet_has_ses_request(packet),
        .agrees = fit == UETD_LENGTHS_AGREE,
        .suspicion = suspicion};
}

void uetd_survey_packet(struct uetd_survey *survey, uint64_t number, struct uetd_bytes frame,
                        const struct uetd_packet *packet, bool judged)
{
    const struct uetd_ses *ses = &packet->ses;
    if (!is_intact(packet))
        return;
    if (judged)
        judge(survey, number, frame, packet);
    if (!uetd_packet_is_request(packet))
        return;
    survey->request.psn = packet->pds.psn;
    survey->request.spdcid = packet->pds.spdcid;
    survey->request.request_length = ses->request_length;
    if (ses->som && !ses->eom)
        survey->start = (struct uetd_message_start){.sender = packet->ip.src,
                                                    .psn = packet->pds.psn,
                                                    .request_length = ses->request_length,
                                                    .size = packet->payload_size,
                                                    .message_id = ses->message_id};
}

/* A response's length also seems swapped if it is the request's that is. */
static bool peer_swaps(const struct uetd_survey *survey, struct uetd_wide sender)
{
    for (size_t i = 0; i < survey->suspicion_count; i++) {
        const struct uetd_suspicion *other = &survey->suspicions[i];
        if (other->misfit.kind == UETD_MISFIT_BYTE_ORDER &&
            other->misfit.layout == UETD_LAYOUT_STANDARD && !uetd_wide_equal(other->sender, sender))
            return true;
    }
    return false;
}

/* One odd size among right ones is an accident, not a layout. */
static bool stands(const struct uetd_survey *survey, const struct uetd_suspicion *suspicion)
{
    const struct uetd_misfit *misfit = &suspicion->misfit;
    if (misfit->kind == UETD_MISFIT_BYTE_ORDER && misfit->layout == UETD_LAYOUT_RESPONSE)
        return !peer_swaps(survey, suspicion->sender);
    if (misfit->kind != UETD_MISFIT_SIZE)
        return true;
    return !suspicion->refuted &&
           (suspicion->support > 1 || !survey->fitted[misfit->layout][misfit->later]);
}

static void name_header(const struct uetd_survey *survey, const struct uetd_suspicion *suspicion,
                        char *text, size_t size)
{
    struct uetd_misfit twin = suspicion->misfit;
    const struct uetd_layout *layout = &uetd_layouts[twin.layout];
    twin.later = !twin.later;
    size_t index = find_suspicion(survey, suspicion->sender, &twin);
    bool both = index < survey->suspicion_count && stands(survey, &survey->suspicions[index]);
    both |= twin.later && !survey->saw_later; /* nothing says that only first packets are wrong */
    if (twin.layout == UETD_LAYOUT_STANDARD && !both)
        snprintf(text, size, "the SES request with som=%d", !suspicion->misfit.later);
    else
        snprintf(text, size, "the %s%s", layout->title,
                 layout->layer == UETD_LAYER_PDS ? " header" : "");
}

static void describe(const struct uetd_survey *survey, const struct uetd_suspicion *suspicion,
                     char text[UETD_DIAGNOSIS_TEXT])
{
    const struct uetd_misfit *misfit = &suspicion->misfit;
    const struct uetd_layout *layout = &uetd_layouts[misfit->layout];
    if (misfit->kind == UETD_MISFIT_BITS) {
        snprintf(text, UETD_DIAGNOSIS_TEXT, "%s", misfit->what);
    } else if (misfit->kind == UETD_MISFIT_BYTE_ORDER && misfit->what) {
        snprintf(text, UETD_DIAGNOSIS_TEXT, "%s is in little-endian byte order, not big-endian",
                 misfit->what);
    } else if (misfit->kind == UETD_MISFIT_BYTE_ORDER) {
        snprintf(text, UETD_DIAGNOSIS_TEXT,
                 "the numbers in the %s header are in little-endian byte order, not big-endian",
                 layout->layer == UETD_LAYER_PDS ? "PDS" : "SES");
    } else {
        name_header(survey, suspicion, text, UETD_DIAGNOSIS_TEXT);
        uetd_text_append(text, UETD_DIAGNOSIS_TEXT,
                         " is %d bytes %s: the lengths fit a header of %d bytes, not %u",
                         abs(misfit->excess), misfit->excess < 0 ? "short" : "too long",
                         layout->size + misfit->excess, layout->size);
    }
}

/* A misread header spoils what follows it, and nothing before. */
static bool can_break(const struct uetd_misfit *misfit, const char *rule)
{
    bool in_pds = uetd_layouts[misfit->layout].layer == UETD_LAYER_PDS;
    if (uetd_text_starts(rule, "WIRE-"))
        return strcmp(rule, in_pds ? "WIRE-020" : "WIRE-040") >= 0 ||
               strcmp(rule, "WIRE-022") == 0 || strcmp(rule, "WIRE-025") == 0;
    return in_pds || uetd_text_starts(rule, "SES-") || strcmp(rule, "PDS-200") == 0;
}

static bool is_of_request(const struct uetd_misfit *misfit)
{
    return misfit->layout == UETD_LAYOUT_STANDARD || misfit->layout == UETD_LAYOUT_MEDIUM ||
           misfit->layout == UETD_LAYOUT_SMALL || misfit->layout == UETD_LAYOUT_REQUEST ||
           misfit->layout == UETD_LAYOUT_REQUEST_CC;
}

/* A packet that proves nothing itself goes with those of its sender that have the same header. */
static bool has_header(const struct uetd_surveyed_frame *frame,
                       const struct uetd_suspicion *suspicion)
{
    const struct uetd_misfit *misfit = &suspicion->misfit;
    if (!uetd_wide_equal(suspicion->sender, frame->sender))
        return false;
    if (misfit->kind == UETD_MISFIT_SIZE && frame->agrees)
        return false;
    if (misfit->layout == UETD_LAYOUT_PROLOGUE || misfit->layout == frame->pds)
        return true;
    return misfit->layout == frame->ses &&
           (misfit->kind != UETD_MISFIT_SIZE || !misfit->later || frame->later);
}

/* An answer is held against a request, and seems wrong if that was misread. */
static bool answers_header(const struct uetd_surveyed_frame *frame,
                           const struct uetd_suspicion *suspicion, const char *rule)
{
    return frame->is_answer && uetd_wide_equal(suspicion->sender, frame->receiver) &&
           is_of_request(&suspicion->misfit) && !uetd_text_starts(rule, "WIRE-");
}

/* The best supported, since one packet can fit a wrong guess by chance. */
static const struct uetd_suspicion *explanation(const struct uetd_survey *survey,
                                                const struct uetd_surveyed_frame *frame,
                                                const char *rule)
{
    const struct uetd_suspicion *best = NULL;
    for (size_t i = 0; i < survey->suspicion_count; i++) {
        const struct uetd_suspicion *suspicion = &survey->suspicions[i];
        bool applies = suspicion == frame->suspicion || has_header(frame, suspicion) ||
                       answers_header(frame, suspicion, rule);
        if (applies && stands(survey, suspicion) && can_break(&suspicion->misfit, rule) &&
            (!best || suspicion->support > best->support))
            best = suspicion;
    }
    return best;
}

bool uetd_survey_explain(const struct uetd_survey *survey, uint64_t frame, const char *rule,
                         char text[UETD_DIAGNOSIS_TEXT])
{
    for (size_t i = 0; i < survey->frame_count; i++) {
        if (survey->frames[i].number != frame)
            continue;
        const struct uetd_suspicion *suspicion = explanation(survey, &survey->frames[i], rule);
        if (suspicion)
            describe(survey, suspicion, text);
        return suspicion != NULL;
    }
    return false;
}
