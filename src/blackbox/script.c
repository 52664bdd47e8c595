/* A batch of rounds as a .uet script. */
#include "blackbox/round.h"

#include "codec/field.h"
#include "script/dialect.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Past all that a packet for the round's region names, and no round number. */
    BAIT_MARGIN = 1032,
    OPENING_TRIES = 8, /* after the first, with pauses that double from 1 ms */
    LAST_PACKET = 8,   /* bytes, of the message that spans the batch */
};

struct batch_writer {
    const struct uetd_round_rules *rules;
    const struct uetd_round_batch *batch;
    unsigned witness; /* its spdcid */
    const struct uetd_device *device;
    FILE *file;
    char *text;
    size_t length;
};

#define SAY(writer, ...) fprintf((writer)->file, __VA_ARGS__)

static bool has(const struct batch_writer *writer, enum uetd_feature_id feature)
{
    return uetd_device_has(writer->device, feature);
}

static bool has_region(const struct batch_writer *writer)
{
    return writer->rules->guarding != UETD_GUARD_NONE;
}

/* With an agent the bait is a region of its own; else it follows the guard bytes. */
static bool has_own_bait(const struct batch_writer *writer)
{
    return writer->rules->guarding == UETD_GUARD_NEIGHBOURS;
}

static const char *bait_region(const struct batch_writer *writer)
{
    return has_own_bait(writer) ? "bait" : "r";
}

static uint32_t bait_offset(const struct batch_writer *writer)
{
    if (!has_own_bait(writer))
        return UETD_GUARD_SIZE;
    return uetd_round_region_size(writer->rules) + BAIT_MARGIN;
}

/* Nothing resends its packets, so on ROD a loss would hold up the proof of life. */
static bool has_spanning_message(const struct batch_writer *writer)
{
    return has_own_bait(writer) && has(writer, UETD_FEATURE_RUD) &&
           writer->batch->rounds[0].step_count;
}

/* Without dc, memory can be compared only after dut.grace. */
static const char *completion_option(const struct batch_writer *writer)
{
    return has_region(writer) && has(writer, UETD_FEATURE_DC) ? " dc=1" : "";
}

/* What the field counts from, as the script names it; NULL if it is a plain number. */
static const char *origin(const struct batch_writer *writer, const char *name,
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

static void say_value(struct batch_writer *writer, const char *name, const char *from,
                      uint64_t value, enum uetd_kind kind)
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
    return uetd_words_have(
        "pds.spdcid ses.rel ses.jobid ses.pidonfep ses.ri_generation ses.resource_index", name);
}

static void say_packet(struct batch_writer *writer, const struct uetd_packet *packet)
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
static void say_step(struct batch_writer *writer, const struct uetd_round_step *step)
{
    say_packet(writer, &step->packet);
    if (step->ban)
        SAY(writer, " ses.match_bits=key ses.buffer_offset=%s.base+%" PRIu32, bait_region(writer),
            bait_offset(writer));
    if (step->edit_count || step->ban)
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
    if (step->ban)
        SAY(writer, " %s", step->ban->change);
    SAY(writer, "\n");
}

static void say_memory(struct batch_writer *writer)
{
    uint32_t size = uetd_round_region_size(writer->rules);
    if (has_own_bait(writer))
        SAY(writer, "region  below length=%d no_write=1\n", UETD_GUARD_SIZE);
    if (has_region(writer))
        SAY(writer, "region  r length=%" PRIu32 "\n", size);
    for (size_t i = 0; writer->rules->has_agent && i < writer->batch->count; i++) {
        if (has(writer, UETD_FEATURE_SEND))
            SAY(writer, "receive plain length=%d\n", UETD_GUARD_SIZE);
        if (has(writer, UETD_FEATURE_TAGGED))
            SAY(writer, "receive tagged length=%d tag=0\n", UETD_GUARD_SIZE);
    }
    if (has_own_bait(writer)) {
        SAY(writer, "region  above length=%d no_write=1\n", UETD_GUARD_SIZE);
        SAY(writer, "region  bait length=%" PRIu32 "+mtu\n",
            bait_offset(writer) + UETD_BAIT_SIZE + LAST_PACKET);
    }
    if (has_region(writer))
        SAY(writer, "let     key = %s.key\n", bait_region(writer));
}

static const char *valid_operation(const struct batch_writer *writer)
{
    if (has_region(writer))
        return "write";
    return has(writer, UETD_FEATURE_NO_OP) ? "no_op" : "send";
}

/* `operation` is that of its first message. */
static void say_witness(struct batch_writer *writer, const char *operation)
{
    const struct uetd_ses_address *address = &writer->device->address;
    SAY(writer, "\n# A PDC that the packets below leave alone.\n");
    SAY(writer, "pdc     witness spdcid=%u\n", writer->witness);
    SAY(writer, "transfer before %s on=witness\n", operation);
    SAY(writer, "await   ack dpdcid=%u as heard\n", writer->witness);
    SAY(writer, "await   %s before\n", strcmp(operation, "write") == 0 ? "complete" : "finished");
    if (has_spanning_message(writer))
        SAY(writer,
            "message across write on=witness to=bait offset=%" PRIu32 " length=mtu+%d%s\n"
            "send    across[0]\n",
            bait_offset(writer) + UETD_BAIT_SIZE, LAST_PACKET, completion_option(writer));
    SAY(writer,
        "packet  blank nack 0 to=heard pds.dpdcid=0 pds.nack_psn=0 pds.payload=0 "
        "m=0 retx=0 \\\n        ses.rel=%d ses.JobID=%" PRIu32 " ses.PIDonFEP=%u "
        "ses.resource_index=%u ses.ri_generation=%u",
        address->relative, address->job_id, address->pid_on_fep, address->resource_index,
        address->generation);
    if (writer->device->has_dscp_map)
        SAY(writer, " ip.dscp=%u", writer->device->dscp.no_trim);
    SAY(writer, "\n");
}

static void say_opening(struct batch_writer *writer, const struct uetd_round *round)
{
    SAY(writer, "send    opening pds.type=%s spdcid=%u", round->ordered ? "ROD_REQ" : "RUD_REQ",
        round->spdcid);
}

/* A target may need a while to set a PDC up; under TSS it may also name the Start_PSN. */
static void say_further_openings(struct batch_writer *writer, size_t i)
{
    const struct uetd_round *round = &writer->batch->rounds[i];
    SAY(writer, "repeat  try %d\n", OPENING_TRIES);
    SAY(writer, "    if opened.pds.type = NACK|NACK_CCX\n");
    if (writer->device->protect == UETD_PROTECT_TSS)
        SAY(writer,
            "        let first%zu = choose(opened.nack_code = NEW_START_PSN, opened.pds.payload, "
            "first%zu)\n",
            i, i);
    SAY(writer, "        wait    (1ms << try) - 1ms\n        ");
    say_opening(writer, round);
    SAY(writer, " psn=first%zu retx=1\n        await   reply dpdcid=%u as opened\n    end\nend\n",
        i, round->spdcid);
}

/* The tester's model knows nothing of these PDCs, so that it neither mends nor awaits anything. */
static void say_openings(struct batch_writer *writer)
{
    const struct uetd_round_batch *batch = writer->batch;
    SAY(writer,
        "packet  opening blank pds.type=RUD_REQ pds.next_hdr=REQUEST_STD ar=1 syn=1 "
        "pds.clear_psn_offset=-1 \\\n        ses.opcode=%s som=1 eom=1\n",
        has(writer, UETD_FEATURE_NO_OP) ? "NO_OP" : "WRITE");
    SAY(writer, "tamper  in any dpdcid=%u", batch->rounds[0].spdcid);
    for (size_t i = 1; i < batch->count; i++)
        SAY(writer, "|%u", batch->rounds[i].spdcid);
    SAY(writer, " drop\n");
    for (size_t i = 0; i < batch->count; i++) {
        say_opening(writer, &batch->rounds[i]);
        SAY(writer, " psn=%#" PRIx32 "\n", batch->rounds[i].start_psn);
    }
    /* All are open before the first is struck, so that no crash looks like a failure to open. */
    for (size_t i = 0; i < batch->count; i++) {
        const struct uetd_round *round = &batch->rounds[i];
        SAY(writer, "await   reply dpdcid=%u as opened\n", round->spdcid);
        SAY(writer, "let     first%zu = %#" PRIx32 "\n", i, round->start_psn);
        say_further_openings(writer, i);
        SAY(writer, "assume  opened.spdcid != 0 \"the DUT has no PDC to spare\"\n");
        SAY(writer, "let     id%zu = opened.spdcid\n", i);
    }
}

static void say_close(struct batch_writer *writer, const struct uetd_round *round, const char *psn,
                      uint32_t step)
{
    SAY(writer,
        "send    blank pds.type=CP ctl_type=CLOSE_COMMAND ar=1 isrod=%d psn=%s+%" PRIu32
        " dpdcid=id\n",
        round->ordered, psn, step);
}

static uint32_t closing_psn(const struct uetd_round *round)
{
    uint32_t highest = 0;
    for (size_t i = 0; i < round->step_count; i++)
        highest = UETD_MAX(highest, round->steps[i].packet.pds.psn);
    return highest + 1;
}

static void say_rounds(struct batch_writer *writer)
{
    say_openings(writer);
    for (size_t i = 0; i < writer->batch->count; i++) {
        const struct uetd_round *round = &writer->batch->rounds[i];
        SAY(writer, "\n# Round %" PRIu64 ".\npacket  blank blank spdcid=%u\n", round->number,
            round->spdcid);
        SAY(writer, "let     first = first%zu\nlet     id = id%zu\n", i, i);
        for (size_t step = 0; step < round->step_count; step++)
            say_step(writer, &round->steps[step]);
        say_close(writer, round, "first", closing_psn(round));
    }
    SAY(writer, "untamper\n");
}

/* The first Close Command whose PSN is new closes the PDC. */
static void say_leftovers(struct batch_writer *writer, const struct uetd_round *round)
{
    SAY(writer, "packet  blank blank spdcid=%u\n", round->spdcid);
    for (size_t i = 0; i < round->leftover_count; i++) {
        SAY(writer, "let     id = %u\nlet     acknowledged = %#" PRIx32 "\nrepeat  i %d\n",
            round->leftovers[i].id, round->leftovers[i].cack_psn, UETD_ROUND_STEPS + 1);
        say_close(writer, round, "acknowledged+i", 1);
        SAY(writer, "end\n");
    }
}

static unsigned next_line(struct batch_writer *writer)
{
    unsigned line = 1;
    fflush(writer->file);
    for (size_t i = 0; i < writer->length; i++)
        line += writer->text[i] == '\n';
    return line;
}

/* The model resends this one, so that one lost frame is not taken for a crash. */
static void say_proof_of_life(struct batch_writer *writer)
{
    SAY(writer, "\ntransfer ping no_op force=1 on=witness\n");
    SAY(writer, "maybe   finished ping within=timeout\n");
    SAY(writer, "if !ping.finished\n    expect alive for PDS-008 harm\nend\n");
}

static void say_witness_checks(struct batch_writer *writer, unsigned lines[UETD_SYMPTOM_COUNT])
{
    SAY(writer, "transfer after %s on=witness%s\n", valid_operation(writer),
        completion_option(writer));
    SAY(writer, "maybe   finished after within=timeout\n");
    lines[UETD_SYMPTOM_REBOOT] = next_line(writer);
    SAY(writer, "count   nack dpdcid=%u nack_code=INV_DPDCID|PDC_HDR_MISMATCH as lost\n",
        writer->witness);
    SAY(writer, "assert  lost = 0 \"the DUT has lost the witness PDC\" for PDS-008 harm\n");
    lines[UETD_SYMPTOM_STALLED] = next_line(writer);
    SAY(writer, "count   new reply dpdcid=%u as answers\n", writer->witness);
    SAY(writer,
        "assert  after.finished || answers \"the witness PDC is silent\" for PDS-008 harm\n");
}

/* Unexpected messages may have made the DUT disable its resource index, which is no fault. */
static void say_success_check(struct batch_writer *writer, const char *message,
                              const char *otherwise)
{
    SAY(writer,
        "assert  !%s.finished || !%s.failed || %s.status = RC_DISABLED|RC_DISABLED_GEN \\\n"
        "        \"%s\" for PDS-008 unproven\n",
        message, message, message, otherwise);
}

static void say_memory_check(struct batch_writer *writer, const char *message)
{
    SAY(writer, "if %s.finished && !%s.failed\n    verify memory %s\nend\n", message, message,
        message);
}

static void say_memory_checks(struct batch_writer *writer, unsigned lines[UETD_SYMPTOM_COUNT])
{
    const struct uetd_ban *ban = uetd_batch_ban(writer->batch);
    lines[UETD_SYMPTOM_GUARD] = next_line(writer);
    if (writer->rules->guarding == UETD_GUARD_NEIGHBOURS)
        SAY(writer, "verify  untouched below\nverify  untouched above\n");
    else
        SAY(writer, "verify  untouched r length=%d\n", UETD_GUARD_SIZE);
    lines[UETD_SYMPTOM_EXECUTED] = next_line(writer);
    SAY(writer, "verify  untouched %s offset=%" PRIu32 " length=%d for %s\n", bait_region(writer),
        bait_offset(writer), UETD_BAIT_SIZE, uetd_rules[ban ? ban->rule : RULE_PDS_008].id);
    lines[UETD_SYMPTOM_HARMED] = next_line(writer);
    if (has_spanning_message(writer)) {
        SAY(writer, "maybe   finished across within=timeout\n");
        say_memory_check(writer, "across");
        say_success_check(writer, "across", "a valid write that was under way has failed");
    }
    lines[UETD_SYMPTOM_MEMORY] = next_line(writer);
    say_memory_check(writer, "after");
    lines[UETD_SYMPTOM_REFUSAL] = next_line(writer);
    say_success_check(writer, "after", "a valid write now fails");
}

static void say_title(struct batch_writer *writer)
{
    const struct uetd_round_batch *batch = writer->batch;
    SAY(writer, "version 1\ntitle   The device survives round%s", batch->count > 1 ? "s" : "");
    for (size_t i = 0; i < batch->count; i++)
        SAY(writer, " %" PRIu64, batch->rounds[i].number);
    SAY(writer, " of fuzzing with seed %" PRIu64 "\ncovers  PDS-008\n\n", batch->rounds[0].seed);
}

static void say_sweep(struct batch_writer *writer)
{
    say_witness(writer, "no_op force=1");
    for (size_t i = 0; i < writer->batch->count; i++)
        say_leftovers(writer, &writer->batch->rounds[i]);
    say_proof_of_life(writer);
}

static void say_trial(struct batch_writer *writer, unsigned lines[UETD_SYMPTOM_COUNT])
{
    say_memory(writer);
    say_witness(writer, valid_operation(writer));
    if (writer->batch->rounds[0].step_count)
        say_rounds(writer);
    if (has_spanning_message(writer))
        SAY(writer, "send    across[1] ar=1\n");
    say_proof_of_life(writer);
    say_witness_checks(writer, lines);
    if (has_region(writer))
        say_memory_checks(writer, lines);
}

char *uetd_batch_script(const struct uetd_round_rules *rules, const struct uetd_round_batch *batch,
                        unsigned lines[UETD_SYMPTOM_COUNT])
{
    struct batch_writer writer = {.rules = rules,
                                  .batch = batch,
                                  .witness = batch->rounds[0].spdcid + 1U,
                                  .device = &rules->profile->device};
    writer.file = open_memstream(&writer.text, &writer.length);
    if (!writer.file)
        return NULL;
    for (size_t symptom = 0; symptom < UETD_SYMPTOM_COUNT; symptom++)
        lines[symptom] = UINT_MAX;
    say_title(&writer);
    if (batch->rounds[0].leftover_count)
        say_sweep(&writer);
    else
        say_trial(&writer, lines);
    bool whole = !ferror(writer.file);
    if (fclose(writer.file) == 0 && whole)
        return writer.text;
    free(writer.text);
    return NULL;
}
