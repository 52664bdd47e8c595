#include "triage/triage.h"

#include "base/error.h"
#include "base/foreign.h"
#include "base/random.h"
#include "codec/print.h"
#include "os/output.h"
#include "os/paths.h"
#include "os/progress.h"
#include "report/store/files.h"
#include "triage/inputs.h"
#include "triage/minimise.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    INPUT_LIMIT = 16 << 20,
    JOB_LIMIT = 256,
    NAME_BITS = 32,
};

/* Inputs with one fingerprint. Refusals all have the same, so they are kept apart by packet type.
 */
struct crash_group {
    uint64_t fingerprint;
    unsigned variety;
    const char *smallest;
    size_t inputs;
};

struct crash_cause {
    char key[2 * UETD_CRASH_TITLE]; /* the same for groups that are one bug */
    char title[2 * UETD_CRASH_TITLE];
    size_t inputs;
    char *details; /* the lines below its title */
};

struct triage {
    const struct uetd_triage_config *config;
    struct uetd_error *error;
    bool broken; /* the error is set */
    struct uetd_mutate_setup setup;
    struct uetd_progress progress;
    struct uetd_crash_files found;
    size_t harmless;
    UETD_ARRAY(struct crash_group) groups;
    UETD_ARRAY(struct crash_cause) causes;

    char scratch[PATH_MAX]; /* the file that candidates are run from */
    uint64_t sought;
    struct uetd_crash crash;
    struct uetd_specimen specimen;
    uint8_t bytes[UETD_SEQUENCE_ROOM];
};

static bool load(struct triage *triage, const char *path)
{
    size_t length;
    char *bytes = uetd_file_read(path, INPUT_LIMIT, &length, triage->error);
    if (!bytes)
        return false;
    uetd_specimen_read(&triage->setup, (struct uetd_bytes){(uint8_t *)bytes, length, length},
                       &triage->specimen);
    free(bytes);
    return true;
}

/* The mutator keeps most CRCs right, so one good CRC among the inputs tells the format. */
static bool guess_wire(struct triage *triage, struct uetd_wire *wire)
{
    const struct uetd_triage_config *config = triage->config;
    struct uetd_fuzz_sequence sequence = {0};
    *wire = config->wire;
    uetd_sequence_guess_wire(&sequence, config->protect_given, wire);
    for (size_t i = 0; i < triage->found.files.count && !wire->protect; i++) {
        size_t length;
        char *bytes =
            uetd_file_read(triage->found.files.items[i].path, INPUT_LIMIT, &length, triage->error);
        if (!bytes)
            return false;
        uetd_sequence_read((struct uetd_bytes){(uint8_t *)bytes, length, length}, &sequence);
        uetd_sequence_guess_wire(&sequence, config->protect_given, wire);
        free(bytes);
    }
    return true;
}

static bool set_up(struct triage *triage)
{
    const struct uetd_triage_config *config = triage->config;
    struct uetd_fuzz_format format = {0};
    struct uetd_fuzz_key key;
    if (!guess_wire(triage, &format.wire))
        return false;
    if (config->domain) {
        key.sdi = config->domain->sdi;
        memcpy(key.key, config->domain->keys->secrets[0].key, sizeof key.key);
        memcpy(key.iv_mask, config->domain->keys->secrets[0].iv_mask, sizeof key.iv_mask);
        format.key = &key;
    }
    if (!uetd_mutate_setup_read(&format, &triage->setup))
        return UETD_FAIL_MEMORY(triage->error);
    if (!uetd_make_directory(config->out, triage->error))
        return false;
    snprintf(triage->scratch, sizeof triage->scratch, "%s/.candidate-XXXXXX", config->out);
    int fd = mkstemp(triage->scratch);
    if (fd >= 0)
        return close(fd) == 0;
    *triage->scratch = '\0';
    return UETD_FAIL(triage->error, "%s: %s", config->out, strerror(errno));
}

static bool add_to_group(struct triage *triage, const char *path)
{
    struct crash_group fresh = {
        .fingerprint = triage->crash.fingerprint, .smallest = path, .inputs = 1};
    if (triage->crash.is_refusal && !load(triage, path))
        return false;
    if (triage->crash.is_refusal && triage->specimen.count) {
        const struct uetd_open_frame *frame = &triage->specimen.frames[0].frame;
        bool is_padded =
            frame->length > frame->packet.headers[UETD_LAYER_IP].offset + frame->packet.ip_size;
        fresh.variety = 2U * frame->packet.pds.type + is_padded;
    }
    UETD_EACH (group, triage->groups) {
        if (group->fingerprint == fresh.fingerprint && group->variety == fresh.variety) {
            group->inputs++;
            return true;
        }
    }
    return UETD_ADD(&triage->groups, fresh) || UETD_FAIL_MEMORY(triage->error);
}

/* Runs so many inputs side by side. */
static bool sort_some(struct triage *triage, const struct uetd_crash_file *files, size_t count)
{
    const struct uetd_harness *harness = &triage->config->harness;
    struct uetd_child *children[JOB_LIMIT] = {0};
    bool sound = true;
    for (size_t i = 0; sound && i < count; i++) {
        children[i] = uetd_harness_start(harness, files[i].path, false, triage->error);
        sound = children[i] != NULL;
    }
    for (size_t i = 0; i < count; i++) {
        if (!sound) {
            uetd_child_end(children[i], 0);
            continue;
        }
        sound = uetd_harness_finish(harness, children[i], &triage->crash, triage->error) &&
                (!triage->crash.crashed || add_to_group(triage, files[i].path));
        triage->harmless += !triage->crash.crashed;
    }
    return sound;
}

static bool sort_inputs(struct triage *triage)
{
    size_t count = triage->found.files.count;
    size_t jobs = UETD_MIN(triage->config->jobs, (unsigned)JOB_LIMIT);
    triage->progress.unit = "inputs";
    for (size_t done = 0; done < count && !*triage->config->stop; done += jobs) {
        uetd_progress_show(&triage->progress, done, (double)done / (double)count);
        if (!sort_some(triage, triage->found.files.items + done, UETD_MIN(jobs, count - done)))
            return false;
    }
    return true;
}

static bool write_specimen(struct triage *triage, const struct uetd_specimen *specimen,
                           bool as_pcap, const char *path)
{
    size_t length = uetd_specimen_write(&triage->setup, specimen, as_pcap, triage->bytes);
    /* These names hold a digest of the cause, so no other program's file has them. */
    return uetd_output_write(path, "", triage->bytes, length, triage->error);
}

static bool run_specimen(struct triage *triage, const struct uetd_specimen *specimen,
                         bool with_symbols)
{
    return write_specimen(triage, specimen, specimen->is_sequence, triage->scratch) &&
           uetd_harness_run(&triage->config->harness, triage->scratch, with_symbols, &triage->crash,
                            triage->error);
}

static bool still_crashes(void *context, const struct uetd_specimen *candidate)
{
    struct triage *triage = context;
    if (triage->broken || *triage->config->stop)
        return false;
    triage->broken = !run_specimen(triage, candidate, false);
    return !triage->broken && triage->crash.crashed && triage->crash.fingerprint == triage->sought;
}

static void describe_frame(const struct triage *triage, size_t index, FILE *details)
{
    const struct uetd_specimen_frame *frame = &triage->specimen.frames[index];
    char summary[UETD_SUMMARY_TEXT];
    struct uetd_frame_differences differences = uetd_specimen_compare(&triage->setup, frame);
    struct uetd_open_frame closed;
    uetd_specimen_close(&triage->setup, frame, &closed);
    bool is_sealed = closed.packet.status == UETD_SEALED && frame->is_open;
    uetd_packet_summary(is_sealed ? &frame->frame.packet : &closed.packet, summary);
    fprintf(details, "  frame %zu: %s\n", index + 1, summary);
    for (size_t i = 0; i < differences.count; i++)
        fprintf(details, "  differs: %s\n", differences.items[i].text);
    if (!differences.count)
        fputs("  differs: in nothing from a valid packet\n", details);
}

/* Of a refusal only the packet can tell the reason. */
static void name_refused(const struct triage *triage, char *title, size_t size)
{
    const struct uetd_specimen_frame *frame = &triage->specimen.frames[triage->specimen.count - 1];
    struct uetd_frame_differences differences = uetd_specimen_compare(&triage->setup, frame);
    const char *type = uetd_name_of(UETD_KIND_PDS_TYPE, frame->frame.packet.pds.type);
    for (size_t i = 0; i < differences.count; i++)
        uetd_text_append(title, size, "%s %s", i ? "," : ", for", differences.items[i].name);
    if (!differences.count && type)
        uetd_text_append(title, size, " of type %s", type);
}

static bool save(struct triage *triage, const struct crash_cause *cause, FILE *details)
{
    const struct uetd_triage_config *config = triage->config;
    const struct uetd_specimen *specimen = &triage->specimen;
    char stem[PATH_MAX - sizeof ".pcap"];
    char path[PATH_MAX];
    char again[3 * PATH_MAX] = "";
    snprintf(stem, sizeof stem, "%s/cause-%08" PRIx64, config->out,
             uetd_random_derive(0, cause->key) >> NAME_BITS);
    snprintf(path, sizeof path, "%s%s", strchr(config->harness.program, '/') ? "" : "./",
             config->harness.program);
    config->add_word(again, sizeof again, path);
    snprintf(path, sizeof path, "%s.bin", stem);
    config->add_word(again, sizeof again, path);
    if (!write_specimen(triage, specimen, specimen->is_sequence, path))
        return false;
    uetd_foreign_line(details, "  again:  %s", again);
    snprintf(path, sizeof path, "%s.pcap", stem);
    if (!write_specimen(triage, specimen, true, path))
        return false;
    uetd_foreign_line(details, "  capture: %s", path);
    snprintf(path, sizeof path, "%s.log", stem);
    uetd_foreign_line(details, "  output:  %s", path);
    return uetd_output_write(path, "", triage->crash.log, strlen(triage->crash.log), triage->error);
}

static bool add_cause(struct triage *triage, const struct crash_cause *found, const char *source)
{
    struct crash_cause *cause = UETD_PUSH(&triage->causes);
    size_t length;
    if (!cause)
        return UETD_FAIL_MEMORY(triage->error);
    *cause = *found;
    FILE *details = open_memstream(&cause->details, &length);
    if (!details)
        return UETD_FAIL_MEMORY(triage->error);
    for (size_t i = 0; i < triage->specimen.count; i++)
        describe_frame(triage, i, details);
    if (*triage->crash.reading)
        uetd_foreign_line(details, "  read as: %s", triage->crash.reading);
    uetd_foreign_line(details, "  from:    %s", source);
    bool saved = save(triage, cause, details);
    return (fclose(details) == 0 || UETD_FAIL_MEMORY(triage->error)) && saved;
}

/* Names the cause of the latest run. Overflows of several kinds at one line are one bug. */
static void name_cause(const struct triage *triage, struct crash_cause *cause)
{
    const struct uetd_crash *crash = &triage->crash;
    snprintf(cause->title, sizeof cause->title, "%s", crash->title);
    if (crash->is_refusal && triage->specimen.count)
        name_refused(triage, cause->title, sizeof cause->title);
    snprintf(cause->key, sizeof cause->key, "%s", *crash->place ? crash->place : cause->title);
}

static bool join_known(struct triage *triage, const struct crash_cause *cause)
{
    for (size_t i = 0; i < triage->causes.count; i++) {
        if (strcmp(triage->causes.items[i].key, cause->key) == 0) {
            triage->causes.items[i].inputs += cause->inputs;
            return true;
        }
    }
    return false;
}

static bool examine(struct triage *triage, const struct crash_group *group)
{
    struct crash_cause cause = {.inputs = group->inputs};
    if (!load(triage, group->smallest) ||
        !uetd_harness_run(&triage->config->harness, group->smallest, true, &triage->crash,
                          triage->error))
        return false;
    if (!triage->crash.crashed) {
        triage->harmless += group->inputs;
        return true;
    }
    name_cause(triage, &cause);
    if (!triage->crash.is_refusal && join_known(triage, &cause))
        return true;
    struct uetd_crash first = triage->crash;
    triage->sought = group->fingerprint;
    uetd_minimise(&triage->setup, &triage->specimen, still_crashes, triage);
    if (triage->broken || !run_specimen(triage, &triage->specimen, true))
        return false;
    if (!triage->crash.crashed)
        triage->crash = first;
    name_cause(triage, &cause);
    return join_known(triage, &cause) || add_cause(triage, &cause, group->smallest);
}

static bool examine_groups(struct triage *triage)
{
    triage->progress.unit = "groups minimised";
    for (size_t i = 0; i < triage->groups.count; i++) {
        uetd_progress_show(&triage->progress, i, (double)i / (double)triage->groups.count);
        if (!examine(triage, &triage->groups.items[i]))
            return false;
    }
    return true;
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static enum uetd_exit print_causes(struct triage *triage)
{
    FILE *stream = triage->config->stream;
    size_t inputs = triage->found.files.count;
    for (size_t i = 0; i < triage->causes.count; i++) {
        const struct crash_cause *cause = &triage->causes.items[i];
        uetd_foreign_line(stream, "CAUSE %zu: %s (%zu input%s)", i + 1, cause->title, cause->inputs,
                          plural(cause->inputs));
        fputs(cause->details, stream);
    }
    fprintf(stream, "%zu input%s, %zu cause%s", inputs, plural(inputs), triage->causes.count,
            plural(triage->causes.count));
    if (triage->harmless)
        fprintf(stream, "; %zu did not crash again", triage->harmless);
    fputs(*triage->config->stop ? "; interrupted before all were run and minimised\n" : "\n",
          stream);
    *triage->error->text = '\0';
    if (triage->causes.count)
        return UETD_EXIT_FAILURE;
    return inputs ? UETD_EXIT_UNDECIDED : UETD_EXIT_OK;
}

static bool find_inputs(struct triage *triage)
{
    for (size_t i = 0; i < triage->config->path_count; i++)
        if (!uetd_crash_files_add(&triage->found, triage->config->paths[i], triage->error))
            return false;
    return true;
}

enum uetd_exit uetd_triage(const struct uetd_triage_config *config, struct uetd_error *error)
{
    struct triage *triage = uetd_allocate(sizeof *triage, error);
    if (!triage)
        return UETD_EXIT_ERROR;
    triage->config = config;
    triage->error = error;
    triage->progress.stream = config->progress;
    bool done = uetd_harness_check(&config->harness, error) && find_inputs(triage) &&
                set_up(triage) && sort_inputs(triage) && examine_groups(triage);
    uetd_progress_erase(&triage->progress);
    enum uetd_exit status = done ? print_causes(triage) : UETD_EXIT_ERROR;
    if (*triage->scratch)
        unlink(triage->scratch);
    for (size_t i = 0; i < triage->causes.count; i++)
        free(triage->causes.items[i].details);
    free(triage->causes.items);
    free(triage->groups.items);
    uetd_crash_files_free(&triage->found);
    uetd_cipher_free(triage->setup.cipher);
    free(triage);
    return status;
}
