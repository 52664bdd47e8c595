/* A round as a .uet script. */
#include "blackbox/round.h"

#include "codec/field.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct writer {
    const struct uetd_round_rules *rules;
    const struct uetd_round *round;
    const struct uetd_device *device;
    FILE *file;
    char *text;
    size_t length;
};

#define SAY(writer, ...) fprintf((writer)->file, __VA_ARGS__)

static bool has(const struct writer *writer, enum uetd_feature_id feature)
{
    return uetd_device_has(writer->device, feature);
}

static bool has_region(const struct writer *writer)
{
    return writer->rules->guarding != UETD_GUARD_NONE;
}

/* What the field counts from, as the script names it; NULL if it is a plain number. */
static const char *origin(const struct writer *writer, const char *name,
                          const struct uetd_packet *packet)
{
    const struct uetd_pds *pds = &packet->pds;
    bool is_rma = has_region(writer) && packet->ses.opcode <= UETD_OP_FETCHING_ATOMIC;
    bool names_psn = pds->type == UETD_PDS_CP && !pds->psn;
    if (strcmp(name, "pds.dpdcid") == 0)
        return "id";
    if (strcmp(name, "pds.psn") == 0)
        return names_psn ? NULL : "first";
    if (strcmp(name, "pds.cack_psn") == 0 || strcmp(name, "pds.nack_psn") == 0 ||
        (names_psn && strcmp(name, "pds.payload") == 0))
        return "first";
    if (is_rma && strcmp(name, "ses.buffer_offset") == 0)
        return "r.base";
    return is_rma && strcmp(name, "ses.match_bits") == 0 ? "r.key" : NULL;
}

static void say_value(struct writer *writer, const char *name, const char *from, uint64_t value,
                      enum uetd_kind kind)
{
    const char *word = uetd_name_of(kind, value);
    SAY(writer, " %s=", name);
    if (from)
        SAY(writer, value ? "%s%+" PRId64 : "%s", from, (int64_t)value);
    else if (word)
        SAY(writer, "%s", word);
    else if (kind == UETD_KIND_SIGNED)
        SAY(writer, "%d", (int16_t)value);
    else
        SAY(writer, value > UINT16_MAX ? "%#" PRIx64 : "%" PRIu64, value);
}

/* Those that `blank` has already. */
static bool is_preset(const char *name)
{
    static const char *const names[] = {"pds.spdcid",   "ses.rel",           "ses.JobID",
                                        "ses.PIDonFEP", "ses.ri_generation", "ses.resource_index"};
    for (size_t i = 0; i < UETD_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static void say_packet(struct writer *writer, const struct uetd_packet *packet)
{
    struct uetd_field_walk walk = {.layer = UETD_LAYER_PDS};
    SAY(writer, "send    blank");
    for (const struct uetd_field *field; (field = uetd_field_next(packet, &walk));) {
        const char *from = origin(writer, field->name, packet);
        uint64_t value = uetd_field_get(field, packet).low;
        bool names_packet = field->kind == UETD_KIND_CTL_TYPE || strstr(field->name, ".opcode");
        if ((value || from || names_packet) && !is_preset(field->name) &&
            walk.layer != UETD_LAYER_CRC)
            say_value(writer, field->name, from, value, field->kind);
    }
    if (packet->payload_size)
        SAY(writer, " bytes=%" PRIu32, packet->payload_size);
}

/* The edits stand on a line of their own, after the valid values that they replace. */
static void say_step(struct writer *writer, const struct uetd_step *step)
{
    say_packet(writer, &step->packet);
    if (step->edit_count)
        SAY(writer, " \\\n       ");
    for (size_t i = 0; i < step->edit_count; i++) {
        const struct uetd_edit *edit = &step->edits[i];
        const struct uetd_field *field = uetd_field_find(edit->name);
        field = field ? uetd_field_in(field, &step->packet) : NULL;
        bool is_step = field && edit->is_step;
        say_value(writer, edit->name, is_step ? origin(writer, edit->name, &step->packet) : NULL,
                  edit->value + (is_step ? uetd_field_get(field, &step->packet).low : 0),
                  field ? field->kind : UETD_KIND_UNSIGNED);
    }
    SAY(writer, "\n");
}

static void say_memory(struct writer *writer)
{
    bool neighbours = writer->rules->guarding == UETD_GUARD_NEIGHBOURS;
    uint32_t size = uetd_round_region_size(writer->rules);
    if (neighbours)
        SAY(writer, "region  below length=%d no_write=1\n", UETD_GUARD_SIZE);
    if (has_region(writer))
        SAY(writer, "region  r length=%" PRIu32 "\n", size);
    if (writer->rules->has_agent && has(writer, UETD_FEATURE_SEND))
        SAY(writer, "receive plain length=%d\n", UETD_GUARD_SIZE);
    if (writer->rules->has_agent && has(writer, UETD_FEATURE_TAGGED))
        SAY(writer, "receive tagged length=%d tag=0\n", UETD_GUARD_SIZE);
    if (neighbours)
        SAY(writer, "region  above length=%d no_write=1\n", UETD_GUARD_SIZE);
}

static const char *valid_operation(const struct writer *writer)
{
    if (has_region(writer))
        return "write";
    return has(writer, UETD_FEATURE_NO_OP) ? "no_op" : "send";
}

static void say_witness(struct writer *writer)
{
    const struct uetd_ses_address *address = &writer->device->address;
    unsigned spdcid = writer->round->spdcid;
    SAY(writer, "\n# A PDC that the packets below leave alone.\n");
    SAY(writer, "pdc     witness spdcid=%u\n", spdcid + 1);
    SAY(writer, "transfer before %s on=witness\n", valid_operation(writer));
    SAY(writer, "await   ack dpdcid=%u as heard\n", spdcid + 1);
    SAY(writer, "await   %s before\n", has_region(writer) ? "complete" : "finished");
    SAY(writer,
        "packet  blank nack 0 to=heard pds.spdcid=%u pds.dpdcid=0 pds.nack_psn=0 pds.payload=0 "
        "m=0 retx=0 \\\n        ses.rel=%d ses.JobID=%" PRIu32 " ses.PIDonFEP=%u "
        "ses.resource_index=%u ses.ri_generation=%u",
        spdcid, address->relative, address->job_id, address->pid_on_fep, address->resource_index,
        address->generation);
    if (writer->device->has_dscp_map)
        SAY(writer, " ip.dscp=%u", writer->device->dscp.no_trim);
    SAY(writer, "\n");
}

/* The tester's model knows nothing of this PDC, so that it neither mends nor awaits anything. */
static void say_opening(struct writer *writer)
{
    const struct uetd_round *round = writer->round;
    const char *opcode = has(writer, UETD_FEATURE_NO_OP) ? "NO_OP" : "WRITE";
    SAY(writer, "\ntamper  in any dpdcid=%u drop\n", round->spdcid);
    SAY(writer, "let     first = %#" PRIx32 "\n", round->start_psn);
    SAY(writer,
        "packet  opening blank pds.type=%s pds.next_hdr=REQUEST_STD ar=1 syn=1 "
        "pds.clear_psn_offset=-1 ses.opcode=%s som=1 eom=1\n",
        round->ordered ? "ROD_REQ" : "RUD_REQ", opcode);
    SAY(writer, "send    opening psn=first\n");
    SAY(writer, "await   reply dpdcid=%u as opened\n", round->spdcid);
    if (writer->device->protect == UETD_PROTECT_TSS)
        SAY(writer,
            "if opened.pds.type = NACK && opened.nack_code = NEW_START_PSN\n"
            "    let   first = opened.pds.payload\n"
            "    send  opening psn=first retx=1\n"
            "    await reply dpdcid=%u as opened\nend\n",
            round->spdcid);
    SAY(writer, "let     id = opened.spdcid\n");
    SAY(writer, "assume  id != 0 \"the DUT has no PDC to spare\"\n\n");
}

static void say_close(struct writer *writer, const char *psn, uint32_t step)
{
    SAY(writer,
        "send    blank pds.type=CP ctl_type=CLOSE_COMMAND ar=1 isrod=%d psn=%s+%" PRIu32
        " dpdcid=id\n",
        writer->round->ordered, psn, step);
}

static uint32_t closing_psn(const struct uetd_round *round)
{
    uint32_t highest = 0;
    for (size_t i = 0; i < round->step_count; i++)
        highest = UETD_MAX(highest, round->steps[i].packet.pds.psn);
    return highest + 1;
}

static void say_packets(struct writer *writer)
{
    const struct uetd_round *round = writer->round;
    if (round->step_count) {
        say_opening(writer);
        for (size_t i = 0; i < round->step_count; i++)
            say_step(writer, &round->steps[i]);
        SAY(writer, "\nuntamper\n");
        say_close(writer, "first", closing_psn(round));
    }
    /* The first of these whose PSN is new closes the PDC. */
    for (size_t i = 0; i < round->leftover_count; i++) {
        SAY(writer, "let     id = %u\nlet     acknowledged = %#" PRIx32 "\nrepeat  i %d\n",
            round->leftovers[i].id, round->leftovers[i].cack_psn, UETD_ROUND_STEPS + 1);
        say_close(writer, "acknowledged+i", 1);
        SAY(writer, "end\n");
    }
}

static unsigned next_line(struct writer *writer)
{
    unsigned line = 1;
    fflush(writer->file);
    for (size_t i = 0; i < writer->length; i++)
        line += writer->text[i] == '\n';
    return line;
}

/* Unexpected messages may have made the DUT disable its resource index, which is no fault. */
static void say_checks(struct writer *writer, unsigned lines[UETD_SYMPTOM_COUNT])
{
    unsigned witness = writer->round->spdcid + 1U;
    SAY(writer, "\n");
    lines[UETD_SYMPTOM_SILENT] = next_line(writer);
    /* The model resends this one, so that one lost frame is not taken for a crash. */
    SAY(writer, "transfer ping no_op force=1 on=witness\n");
    SAY(writer, "maybe   finished ping within=timeout\n");
    SAY(writer, "if !ping.finished\n    expect alive for PDS-008 fail\nend\n");
    SAY(writer, "transfer after %s on=witness\n", valid_operation(writer));
    SAY(writer, "maybe   finished after within=timeout\n");
    lines[UETD_SYMPTOM_REBOOT] = next_line(writer);
    SAY(writer, "count   nack dpdcid=%u nack_code=INV_DPDCID|PDC_HDR_MISMATCH as lost\n", witness);
    SAY(writer, "assert  lost = 0 \"the DUT has lost the witness PDC\" for PDS-008 fail\n");
    lines[UETD_SYMPTOM_STALLED] = next_line(writer);
    SAY(writer, "count   new reply dpdcid=%u as answers\n", witness);
    SAY(writer,
        "assert  after.finished || answers \"the witness PDC is silent\" for PDS-008 fail\n");
    lines[UETD_SYMPTOM_GUARD] = next_line(writer);
    if (writer->rules->guarding == UETD_GUARD_NEIGHBOURS)
        SAY(writer, "verify  untouched below\nverify  untouched above\n");
    else if (has_region(writer))
        SAY(writer, "verify  untouched r length=%d\n", UETD_GUARD_SIZE);
    lines[UETD_SYMPTOM_MEMORY] = next_line(writer);
    if (has_region(writer))
        SAY(writer, "if after.finished && !after.failed\n    verify memory after\nend\n");
    lines[UETD_SYMPTOM_REFUSAL] = next_line(writer);
    if (has_region(writer))
        SAY(writer, "assert  !after.finished || !after.failed || after.status = "
                    "RC_DISABLED|RC_DISABLED_GEN "
                    "\"a valid write now fails\" for PDS-008 warn\n");
}

char *uetd_round_script(const struct uetd_round_rules *rules, const struct uetd_round *round,
                        unsigned lines[UETD_SYMPTOM_COUNT])
{
    struct writer writer = {rules, round, &rules->profile->device, NULL, NULL, 0};
    if (!(writer.file = open_memstream(&writer.text, &writer.length)))
        return NULL;
    SAY(&writer,
        "version 1\ntitle   The device survives round %" PRIu64 " of fuzzing with seed %" PRIu64
        "\n",
        round->number, round->seed);
    SAY(&writer, "covers  PDS-008\n\n");
    say_memory(&writer);
    say_witness(&writer);
    say_packets(&writer);
    say_checks(&writer, lines);
    bool whole = !ferror(writer.file);
    if (fclose(writer.file) == 0 && whole)
        return writer.text;
    free(writer.text);
    return NULL;
}
