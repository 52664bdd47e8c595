/*
 * libFuzzer forks its own jobs, and prints a line after each. AFL++ is one process a core, which
 * share a folder and each keep a table of their progress in it. Paths reach the commands through
 * the environment.
 */
#include "triage/engine.h"

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/output.h"
#include "os/paths.h"
#include "report/store/files.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define LOOK_INTERVAL (200 * UETD_MS)
#define FIRST_REPORT (5 * UETD_SECOND)
#define LONGEST_SILENCE (60 * UETD_SECOND)
#define TIME_TO_END (120 * UETD_SECOND) /* after its own time is up */

enum {
    PROGRAM_LIMIT = 1 << 30,
    TABLE_LIMIT = 256 << 20,
    COMMAND_TEXT = 1024,
};

struct engine_progress {
    uint64_t runs, edges, all_edges, kept, crashes;
};

struct engine {
    const struct uetd_engine_config *config;
    bool is_afl;
    UETD_ARRAY(struct uetd_child *) children; /* NULL once one has ended */
    struct engine_progress progress;
    char complaint[256]; /* the last line of its output that may say why it stopped */
    uetd_time start;
};

static bool detect(struct engine *engine, struct uetd_error *error)
{
    static const char afl[] = "__AFL_SHM_ID";
    static const char libfuzzer[] = "ERROR: libFuzzer";
    const struct uetd_engine_config *config = engine->config;
    const char *program = config->harness.program;
    size_t length;
    char *bytes = uetd_file_read(program, PROGRAM_LIMIT, &length, error);
    if (!bytes)
        return false;
    engine->is_afl = memmem(bytes, length, afl, strlen(afl)) != NULL;
    bool is_libfuzzer = memmem(bytes, length, libfuzzer, strlen(libfuzzer)) != NULL;
    free(bytes);
    if (!engine->is_afl && !is_libfuzzer)
        return UETD_FAIL(error,
                         "%s was built for neither libFuzzer nor AFL++; link it by clang or "
                         "afl-clang-fast, with -fsanitize=fuzzer,address",
                         program);
    if (engine->is_afl && !config->mutator)
        return UETD_FAIL(error,
                         "%s is for AFL++, which needs --mutator: the harness once more, built "
                         "with cc -shared -fPIC",
                         program);
    if (!engine->is_afl && config->mutator)
        return UETD_FAIL(error, "%s is for libFuzzer, which finds the mutator in it", program);
    return true;
}

static bool start(struct engine *engine, const char *command, struct uetd_error *error)
{
    struct uetd_child **slot = UETD_PUSH(&engine->children);
    if (!slot)
        return UETD_FAIL_MEMORY(error);
    struct uetd_child_config config = {.command = command, .talks = true, .output = STDERR_FILENO};
    *slot = uetd_child_start(&config, error);
    return *slot != NULL;
}

static uint64_t whole_seconds(uetd_time time)
{
    return UETD_MAX((time + UETD_SECOND - 1) / UETD_SECOND, 1U);
}

static bool start_libfuzzer(struct engine *engine, struct uetd_error *error)
{
    const struct uetd_engine_config *config = engine->config;
    char command[COMMAND_TEXT];
    snprintf(command, sizeof command,
             "ulimit -c 0; cd \"$UETDRILL_FOLDER\" && mkdir -p corpus crashes && "
             "TMPDIR=$PWD ASAN_OPTIONS=$ASAN_OPTIONS:symbolize=0 exec \"$UETDRILL_HARNESS\" "
             "-fork=%u -ignore_crashes=1 -ignore_timeouts=1 -ignore_ooms=1 -timeout=%" PRIu64
             " -max_total_time=%" PRIu64 " -seed=%" PRIu32
             " -artifact_prefix=crashes/ corpus 2>&1 </dev/null",
             config->jobs, whole_seconds(config->harness.timeout), whole_seconds(config->duration),
             config->has_seed ? (uint32_t)config->seed : 0);
    return start(engine, command, error);
}

/* Our mutator makes packets of its own, so the seed that AFL++ demands need not be one. */
static bool start_afl(struct engine *engine, struct uetd_error *error)
{
    const struct uetd_engine_config *config = engine->config;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/corpus", config->folder);
    if (!uetd_harness_export("AFL_CUSTOM_MUTATOR_LIBRARY", config->mutator, error) ||
        !uetd_make_directory(path, error))
        return false;
    uetd_text_append(path, sizeof path, "/no-packet");
    if (!uetd_output_write(path, "none", "none\n", strlen("none\n"), error))
        return false;
    for (unsigned job = 0; job < config->jobs; job++) {
        char command[COMMAND_TEXT];
        snprintf(command, sizeof command,
                 "ulimit -c 0; cd \"$UETDRILL_FOLDER\" && AFL_NO_UI=1 AFL_NO_COLOR=1 "
                 "AFL_AUTORESUME=1 AFL_SKIP_CPUFREQ=1 AFL_TRY_AFFINITY=1 "
                 "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 exec afl-fuzz -i corpus -o afl "
                 "-%c job%u -t %" PRIu64 " -V %" PRIu64,
                 job ? 'S' : 'M', job, config->harness.timeout / UETD_MS,
                 whole_seconds(config->duration));
        if (config->has_seed)
            uetd_text_append(command, sizeof command, " -s %" PRIu64, config->seed + job);
        uetd_text_append(command, sizeof command, " -- \"$UETDRILL_HARNESS\" 2>&1 </dev/null");
        if (!start(engine, command, error))
            return false;
    }
    return true;
}

/* The number after the lead; 0 if the text has none. */
static uint64_t number_after(const char *text, const char *lead)
{
    const char *found = strstr(text, lead);
    return found ? strtoull(found + strlen(lead), NULL, 10) : 0;
}

/* "#5120: cov: 55 ft: 80 corp: 20 exec/s 900 oom/timeout/crash: 0/0/3 time: 2s job: 3". */
static void read_line(struct engine *engine, const char *line)
{
    static const char findings[] = "oom/timeout/crash: ";
    struct engine_progress *progress = &engine->progress;
    const char *counts = strstr(line, findings);
    if (strstr(line, "inline 8-bit counters"))
        progress->all_edges = number_after(line, "(");
    if (*line && !strstr(engine->complaint, "PROGRAM ABORT"))
        snprintf(engine->complaint, sizeof engine->complaint, "%s", line);
    if (*line != '#' || !counts)
        return;
    progress->runs = number_after(line, "#");
    progress->edges = number_after(line, " cov: ");
    progress->kept = number_after(line, " corp: ");
    char *next = (char *)counts + strlen(findings);
    progress->crashes = strtoull(next, &next, 10);
    while (*next == '/')
        progress->crashes += strtoull(next + 1, &next, 10);
}

/* The last row's value in the column that the first row names so; 0 if there is none. */
static uint64_t last_value(const char *table, const char *column)
{
    const char *name = strstr(table, column);
    const char *end = strrchr(table, '\n');
    const char *row = end ? memrchr(table, '\n', (size_t)(end - table)) : NULL;
    if (!name || !row)
        return 0;
    for (const char *letter = table; row && letter < name; letter++)
        if (*letter == ',')
            row = strchr(row + 1, ',');
    return row ? strtoull(row + 1, NULL, 10) : 0;
}

/* The file's text, for the caller to free; NULL before the job has written it. */
static char *read_afl_file(const struct engine *engine, unsigned job, const char *name)
{
    char path[PATH_MAX];
    struct uetd_error ignored;
    size_t length;
    snprintf(path, sizeof path, "%s/afl/job%u/%s", engine->config->folder, job, name);
    return uetd_file_read(path, TABLE_LIMIT, &length, &ignored);
}

static uint64_t count_afl_inputs(const struct engine *engine, unsigned job, const char *name)
{
    char path[PATH_MAX];
    uint64_t count = 0;
    snprintf(path, sizeof path, "%s/afl/job%u/%s", engine->config->folder, job, name);
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += uetd_text_starts(entry->d_name, "id");
    closedir(folder);
    return count;
}

static void read_afl_progress(struct engine *engine)
{
    struct engine_progress sum = {0};
    for (unsigned job = 0; job < engine->config->jobs; job++) {
        char *table = read_afl_file(engine, job, "plot_data");
        char *facts = read_afl_file(engine, job, "fuzzer_stats");
        const char *total = facts ? strstr(facts, "total_edges") : NULL;
        uint64_t kept = count_afl_inputs(engine, job, "queue");
        sum.kept = UETD_MAX(sum.kept, kept);
        sum.crashes +=
            count_afl_inputs(engine, job, "crashes") + count_afl_inputs(engine, job, "hangs");
        if (table) {
            sum.runs += last_value(table, "total_execs");
            sum.edges = UETD_MAX(sum.edges, last_value(table, "edges_found"));
        }
        if (total)
            sum.all_edges = number_after(total, ": ");
        free(table);
        free(facts);
    }
    engine->progress = sum;
}

static void print_progress(struct engine *engine)
{
    const struct engine_progress *progress = &engine->progress;
    FILE *stream = engine->config->stream;
    if (engine->is_afl)
        read_afl_progress(engine);
    fprintf(stream, "%" PRIu64 " s: inputs kept %" PRIu64 ", crashes %" PRIu64,
            (uetd_clock_now() - engine->start) / UETD_SECOND, progress->kept, progress->crashes);
    /* AFL++ counts these from its second minute on. */
    if (progress->runs)
        fprintf(stream, ", runs %" PRIu64 ", edges covered %" PRIu64, progress->runs,
                progress->edges);
    if (progress->runs && progress->all_edges)
        fprintf(stream, " of %" PRIu64, progress->all_edges);
    fputc('\n', stream);
    fflush(stream);
}

/* Takes what a job has printed. False once it has ended. */
static bool hear(struct engine *engine, struct uetd_child *child, uetd_time deadline)
{
    for (;;) {
        char *line;
        enum uetd_line_status status = uetd_lines_next(uetd_child_lines(child), deadline, &line);
        if (status != UETD_LINE_READ)
            return status == UETD_LINE_TIMEOUT;
        read_line(engine, line);
        if (uetd_clock_now() > deadline + LOOK_INTERVAL)
            return true;
    }
}

/* False if a job ends long before its time. */
static bool watch(struct engine *engine, struct uetd_error *error)
{
    const struct uetd_engine_config *config = engine->config;
    uetd_time pause = FIRST_REPORT;
    uetd_time next_report = engine->start + pause;
    uetd_time end = engine->start + config->duration;
    size_t running = engine->children.count;
    while (running && !*config->stop && uetd_clock_now() < end + TIME_TO_END) {
        uetd_time deadline = uetd_clock_now() + LOOK_INTERVAL;
        for (size_t i = 0; i < engine->children.count; i++) {
            struct uetd_child **child = &engine->children.items[i];
            if (!*child || hear(engine, *child, deadline))
                continue;
            uetd_child_end(*child, UETD_SECOND);
            *child = NULL;
            running--;
            if (uetd_clock_now() + UETD_SECOND < end && !*config->stop)
                return UETD_FAIL(error, "the fuzzer stopped early; it said '%s'",
                                 engine->complaint);
        }
        if (running && uetd_clock_now() >= next_report) {
            print_progress(engine);
            pause = UETD_MIN(2 * pause, LONGEST_SILENCE);
            next_report += pause;
        }
    }
    return true;
}

bool uetd_engine_run(const struct uetd_engine_config *config, struct uetd_error *error)
{
    struct engine engine = {.config = config, .start = uetd_clock_now()};
    if (!uetd_harness_check(&config->harness, error) || !detect(&engine, error) ||
        !uetd_harness_export("UETDRILL_HARNESS", config->harness.program, error) ||
        !uetd_make_directory(config->folder, error) ||
        !uetd_harness_export("UETDRILL_FOLDER", config->folder, error))
        return false;
    fprintf(config->stream, "%s with %u job%s, for %" PRIu64 " s\n",
            engine.is_afl ? "AFL++" : "libFuzzer", config->jobs, config->jobs == 1 ? "" : "s",
            whole_seconds(config->duration));
    fflush(config->stream);
    bool ran =
        (engine.is_afl ? start_afl : start_libfuzzer)(&engine, error) && watch(&engine, error);
    for (size_t i = 0; i < engine.children.count; i++)
        uetd_child_end(engine.children.items[i], 0);
    free((void *)engine.children.items);
    if (ran)
        print_progress(&engine);
    return ran;
}
