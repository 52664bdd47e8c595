#include "check/recording.h"

#include "base/error.h"
#include "base/random.h"
#include "base/units.h"
#include "codec/address.h"

#include <inttypes.h>
#include <stdlib.h>

struct uetd_ledger *uetd_check_ledger_new(const struct uetd_check_config *config)
{
    struct uetd_ledger *ledger = uetd_ledger_new();
    struct uetd_device usual;
    uetd_device_defaults(&usual);
    if (ledger)
        ledger->edition = config->profile ? config->profile->device.edition : usual.edition;
    return ledger;
}

struct uetd_check_recording *uetd_check_recording_new(struct uetd_check_shared *shared)
{
    const struct uetd_check_config *config = shared->config;
    struct uetd_check_recording *recording = calloc(1, sizeof *recording);
    if (!recording)
        return NULL;
    recording->shared = shared;
    recording->ledger = uetd_check_ledger_new(config);
    recording->front.ledger = uetd_check_ledger_new(config);
    recording->link = (struct uetd_link_check){
        .profile = config->profile, .rate = config->link_rate, .ledger = recording->front.ledger};
    recording->fold.window = config->fold;
    if (recording->ledger && recording->front.ledger)
        return recording;
    uetd_check_recording_free(recording);
    return NULL;
}

static void free_part(struct uetd_part *part)
{
    uetd_oracle_free(part->oracle);
    uetd_ledger_free(part->ledger);
}

void uetd_check_recording_free(struct uetd_check_recording *recording)
{
    if (!recording)
        return;
    for (size_t i = 0; i < UETD_PARTS; i++)
        free_part(&recording->parts[i]);
    uetd_roce_oracle_free(recording->roce);
    free_part(&recording->front);
    uetd_ledger_free(recording->ledger);
    free((void *)recording->files.items);
    free(recording);
}

static void describe_device(struct uetd_check_recording *recording, const struct uetd_packet *first)
{
    const struct uetd_check_config *config = recording->shared->config;
    const struct uetd_profile *profile = config->profile;
    struct uetd_oracle_config *judging = &recording->judging;
    struct uetd_device *device = &judging->device;
    *judging = (struct uetd_oracle_config){.declared = profile != NULL,
                                           .vantage = config->vantage,
                                           .grace = config->grace,
                                           .skew = config->traffic.frames.skew,
                                           .skew_assumed = config->skew_assumed,
                                           .parts = UETD_PARTS};
    if (profile) {
        *device = profile->device;
        judging->mtu_known = uetd_profile_stated(profile, "pds.payload_mtu") != NULL;
        judging->has_dut = uetd_profile_stated(profile, "dut.ip") != NULL;
        judging->dut = profile->dut.ip;
    } else {
        uetd_device_defaults(device);
        device->has_dscp_map = false;
        device->ipv6 = first->ipv6;
    }
    if (config->payload_mtu) {
        device->payload_mtu = config->payload_mtu;
        judging->mtu_known = true;
    }
    const struct uetd_wire *wire = uetd_traffic_wire(recording->shared->traffic);
    device->native = first->native;
    device->udp_port = wire->udp_port ? wire->udp_port : device->udp_port;
    device->ip_protocol = wire->ip_protocol ? wire->ip_protocol : device->ip_protocol;
    device->protect = (enum uetd_protect)wire->protect;
}

/* False when memory runs out. */
static bool open_part(struct uetd_check_recording *recording, struct uetd_part *part)
{
    if (!part->ledger)
        part->ledger = uetd_check_ledger_new(recording->shared->config);
    if (part->ledger)
        part->oracle = uetd_oracle_new(&recording->judging, part->ledger);
    recording->ledger->out_of_memory |= !part->oracle;
    return part->oracle != NULL;
}

/* A sender's use of IVs spans its peers, so all TSS packets go to one part. */
static size_t part_of(const struct uetd_packet *packet)
{
    const struct uetd_ip *ip = &packet->ip;
    if (packet->protect == UETD_PROTECT_TSS)
        return 0;
    return uetd_mix(ip->src.high + ip->src.low + ip->dst.high + ip->dst.low) % UETD_PARTS;
}

static struct uetd_part *sort_uet(struct uetd_check_recording *recording,
                                  const struct uetd_seen *seen)
{
    struct uetd_check_shared *shared = recording->shared;
    const struct uetd_packet *packet = &seen->packet;
    if (uetd_fold_is_copy(&recording->fold, seen))
        return NULL;
    if (!recording->front.oracle) {
        describe_device(recording, packet);
        if (!open_part(recording, &recording->front))
            return NULL;
    }
    uetd_remarks_uet(&recording->remarks, seen);
    uetd_survey_packet(&shared->survey, seen->frame.number, seen->inner.bytes, packet, true);
    uetd_oracle_survey(recording->front.oracle, seen->frame.number, seen->frame.time, packet);
    if (shared->config->assume_in_order)
        uetd_in_order_packet(&shared->habit, packet);
    recording->saw_dut |= uetd_wide_equal(packet->ip.src, recording->judging.dut);
    struct uetd_part *part = &recording->parts[part_of(packet)];
    return part->oracle || open_part(recording, part) ? part : NULL;
}

static bool judge_roce(struct uetd_check_recording *recording, const struct uetd_seen *seen)
{
    const struct uetd_check_config *config = recording->shared->config;
    if (!recording->roce) {
        struct uetd_roce_config roce = {config->vantage, config->traffic.frames.skew, config->fold};
        recording->roce = uetd_roce_oracle_new(roce, recording->front.ledger);
        recording->ledger->out_of_memory |= !recording->roce;
    }
    return recording->roce && uetd_roce_oracle_packet(recording->roce, seen->frame.number,
                                                      seen->frame.time, &seen->packet);
}

struct uetd_part *uetd_check_recording_sort(struct uetd_check_recording *recording,
                                            const struct uetd_seen *seen)
{
    recording->has_preambles |= seen->frame.link_type == UETD_LINK_MPACKET;
    if (uetd_link_check_frame(&recording->link, seen))
        return NULL;
    if (seen->is_uet)
        return sort_uet(recording, seen);
    if (!seen->is_stray && judge_roce(recording, seen))
        recording->remarks.roce++;
    else
        uetd_remarks_other(&recording->remarks, seen);
    return NULL;
}

static void end_oracles(struct uetd_check_recording *recording)
{
    struct uetd_oracle *whole = recording->front.oracle;
    for (struct uetd_part *part = recording->parts; part < recording->parts + UETD_PARTS; part++) {
        if (!part->oracle)
            continue;
        uetd_oracle_absorb(whole, part->oracle);
        recording->doubts_key |= uetd_oracle_doubts_key(part->oracle);
        uetd_ledger_merge(recording->ledger, part->ledger);
    }
    if (recording->fold.copies)
        uetd_oracle_copies_folded(whole);
    uetd_oracle_finish(whole);
    recording->counts = uetd_oracle_counts(whole);
}

void uetd_check_recording_end(struct uetd_check_recording *recording)
{
    struct uetd_ledger *ledger = recording->ledger;
    char text[UETD_ADDRESS_TEXT];
    if (recording->front.oracle)
        end_oracles(recording);
    uetd_link_check_finish(&recording->link);
    if (recording->roce)
        uetd_roce_oracle_finish(recording->roce);
    uetd_ledger_merge(ledger, recording->front.ledger);
    if (recording->judging.has_dut)
        uetd_ledger_note(
            ledger, "only the profile's device, %s, is judged",
            uetd_format_ip(recording->judging.dut, recording->judging.device.ipv6, text));
    if (recording->fold.copies)
        uetd_ledger_note(ledger,
                         "%" PRIu64 " duplicate frames were folded: each repeats a packet within "
                         "%s, as a mirror port does (--fold 0 keeps them)",
                         recording->fold.copies, uetd_format_time(recording->fold.window, text));
    uetd_traffic_passed_over(recording->shared->traffic, &recording->remarks.places);
    uetd_remarks_write(&recording->remarks, ledger);
}

/* Of a recording in which no header of UET was judged. */
static bool lacks_uet(const struct uetd_check_recording *recording, struct uetd_error *why)
{
    const struct uetd_check_config *config = recording->shared->config;
    const struct uetd_capture_remarks *remarks = &recording->remarks;
    bool has_other_aim = config->asks_for_link || recording->has_preambles || remarks->roce;
    if (recording->counts.packets && recording->judging.has_dut && !recording->saw_dut)
        uetd_error_set(why, "no UET packet comes from the profile's dut.ip");
    else if (recording->counts.packets && remarks->snapped)
        uetd_error_set(why,
                       "the snap length of %zu bytes left no PDS header whole; capture at least "
                       "128 bytes of each frame",
                       remarks->snap_length);
    else if (recording->counts.packets)
        uetd_error_set(why, "none of its %" PRIu64 " UET packets could be read as far as PDS",
                       recording->counts.packets);
    else if (config->asks_for_uet || (!has_other_aim && uetd_remarks_show_unread(remarks)))
        uetd_remarks_explain_no_uet(remarks, why);
    else
        return false;
    return true;
}

bool uetd_check_recording_is_undecided(const struct uetd_check_recording *recording,
                                       struct uetd_error *why)
{
    const struct uetd_wire *given = &recording->shared->config->traffic.wire;
    const struct uetd_passed_over *places = &recording->remarks.places;
    /* Whoever names a port and gets it judged has chosen to pass over the others. */
    bool chosen = (given->udp_port || given->ip_protocol) && recording->counts.judged;
    if (recording->doubts_key)
        uetd_error_set(why, "the profile's keys opened no packet");
    else if (*places->missed && !chosen)
        uetd_error_set(why, "%s", places->missed);
    else if (*places->hiding)
        uetd_error_set(why,
                       "UET lies inside a wrapping that is not opened: %s. Strip it (editcap -C), "
                       "or leave it out with --filter",
                       places->hiding);
    else
        return !recording->counts.judged && lacks_uet(recording, why);
    return true;
}
