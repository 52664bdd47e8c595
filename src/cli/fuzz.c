#include "base/error.h"
#include "base/foreign.h"
#include "base/random.h"
#include "blackbox/blackbox.h"
#include "blackbox/corpus.h"
#include "cli/interrupt.h"
#include "cli/options/session.h"
#include "cli/triage.h"
#include "os/clock.h"
#include "os/progress.h"
#include "os/stop.h"
#include "triage/engine.h"

#include <inttypes.h>

enum {
    USUAL_SECONDS = 60,
    USUAL_RATE = 2000,
    USUAL_COUNT = 1000,
    COUNT_LIMIT = 999999,
    SEED_LIMIT = 1000000, /* of one that is drawn: it goes into file names */
};

static bool refuse_options(const struct uetd_arguments *arguments, const char *names,
                           const char *why, struct uetd_error *error)
{
    const char *given = uetd_argument_first(arguments, true, names);
    return !given || UETD_FAIL(error, "--%s %s", given, why);
}

static enum uetd_exit emit_corpus(const struct uetd_arguments *arguments,
                                  const struct uetd_profile *profile, struct uetd_error *error)
{
    static const char *const layers[] = {"ethernet", "ip", "pds", "ses", NULL};
    static const char live[] =
        "time rounds rate bad-icvs resume format strict expect out fault variant";
    struct uetd_corpus_config config = {.profile = profile,
                                        .count = USUAL_COUNT,
                                        .seed = 1,
                                        .folder = uetd_argument(arguments, "emit-corpus")};
    if (!refuse_options(arguments, live, "does not go with --emit-corpus", error) ||
        !uetd_argument_choice(arguments, "layer", layers, &config.layer, error) ||
        !uetd_argument_number(arguments, "count", 1, COUNT_LIMIT, &config.count, error) ||
        !uetd_argument_number(arguments, "seed", 0, INT64_MAX, &config.seed, error))
        return UETD_EXIT_ERROR;
    if (!uetd_corpus_emit(&config, error))
        return UETD_EXIT_ERROR;
    uetd_foreign_line(stdout, "%" PRIu64 " inputs are in %s/raw and %s/corpus.pcap", config.count,
                      config.folder, config.folder);
    return UETD_EXIT_OK;
}

static void write_command(const void *arguments, const char *path, char *command, size_t size)
{
    uetd_session_command(arguments, &(struct uetd_session){.seed = 1}, path, command, size);
}

static enum uetd_exit fuzz_device(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    static const char offline[] = "layer count";
    const char *out = uetd_argument(arguments, "out");
    struct uetd_blackbox_config config = {.command = write_command,
                                          .context = arguments,
                                          .folder = out ? out : "out/fuzz",
                                          .resume = uetd_argument(arguments, "resume") != NULL,
                                          .has_seed = uetd_argument(arguments, "seed") != NULL,
                                          .seed = uetd_mix(uetd_clock_now()) % SEED_LIMIT,
                                          .duration = USUAL_SECONDS * UETD_SECOND,
                                          .rate = USUAL_RATE,
                                          .progress = uetd_progress_terminal(),
                                          .stop = uetd_catch_interrupt(true)};
    struct uetd_session session = {0};
    if (!refuse_options(arguments, offline, "needs --emit-corpus", error) ||
        !uetd_arguments_session(arguments, &session, &config.report, error) ||
        !uetd_argument_number(arguments, "seed", 0, INT64_MAX, &config.seed, error) ||
        !uetd_argument_time(arguments, "time", &config.duration, error) ||
        !uetd_argument_number(arguments, "rounds", 1, INT64_MAX, &config.rounds, error) ||
        !uetd_argument_number(arguments, "rate", 10, UINT32_MAX, &config.rate, error) ||
        !uetd_argument_number(arguments, "bad-icvs", 0, UINT32_MAX, &config.bad_icvs, error))
        return UETD_EXIT_ERROR;
    config.profile = session.profile;
    config.deviation = session.deviation;
    return uetd_blackbox(&config, error);
}

static enum uetd_exit fuzz_parser(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    static const char others[] =
        "rounds rate bad-icvs resume format strict expect emit-corpus layer count fault variant";
    const char *out = uetd_argument(arguments, "out");
    struct uetd_engine_config config = {.harness.program = uetd_argument(arguments, "parser"),
                                        .mutator = uetd_argument(arguments, "mutator"),
                                        .folder = out ? out : "out/parser",
                                        .duration = USUAL_SECONDS * UETD_SECOND,
                                        .has_seed = uetd_argument(arguments, "seed") != NULL,
                                        .stream = stdout,
                                        .stop = uetd_catch_interrupt(false)};
    if (!refuse_options(arguments, others, "does not go with --parser", error) ||
        !uetd_arguments_harness(arguments, &config.harness, &config.jobs, error) ||
        !uetd_argument_number(arguments, "seed", 0, INT32_MAX, &config.seed, error) ||
        !uetd_argument_time(arguments, "time", &config.duration, error))
        return UETD_EXIT_ERROR;
    config.duration = UETD_MIN(config.duration, INT32_MAX * UETD_SECOND);
    if (!uetd_engine_run(&config, error))
        return UETD_EXIT_ERROR;
    /* Ctrl-C ends the fuzzing; a second one ends the triage. */
    uetd_stop_requested = 0;
    return uetd_cli_triage(arguments, config.harness.program, (char *[]){(char *)config.folder}, 1,
                           config.folder, error);
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    const char *path = uetd_argument(arguments, "dut");
    bool emits = uetd_argument(arguments, "emit-corpus") != NULL;
    static const char parsers[] = "mutator jobs timeout";
    if (uetd_argument(arguments, "parser"))
        return fuzz_parser(arguments, error);
    if (!refuse_options(arguments, parsers, "needs --parser", error))
        return UETD_EXIT_ERROR;
    if (!path && !emits)
        return UETD_REFUSE(error,
                           "fuzz needs --dut FILE.ini, --parser PROGRAM or --emit-corpus DIR");
    if (!emits)
        return fuzz_device(arguments, error);
    const struct uetd_profile *profile = uetd_cli_profile(arguments, "dut", error);
    return profile ? emit_corpus(arguments, profile, error) : UETD_EXIT_ERROR;
}

const struct uetd_command uetd_command_fuzz = {
    .name = "fuzz",
    .operands = "",
    .summary = "Fuzz a live device or a parser, or write mutated packets to files",
    .example = "uetdrill fuzz --dut nic.ini --time 10min --out out/fuzz\n"
               "uetdrill fuzz --parser ./libfuzzer --time 10min",
    .options =
        (const struct uetd_cli_option[]){
            {"dut", "FILE.ini", "the device's profile"},
            {"fault", "NAME", "give the model this fault, from `list faults`"},
            {"variant", "NAME", "make the model take a legal choice, from `list variants`"},
            {"time", "TIME", "stop after so long (default: 60s)"},
            {"rounds", "N", "stop after so many rounds"},
            {"rate", "N", "packets a second, on average (default: 2000)"},
            {"seed", "N", "the seed (default: a new one, or 1 for a corpus)"},
            {"resume", NULL, "go on from the state in the folder of --out (default: out/fuzz)"},
            {"bad-icvs", "N", "how many packets may fail their ICV (default: 0)"},
            UETD_VERDICT_OPTIONS,
            {"parser", "PROGRAM", "run this harness under libFuzzer or AFL++, then triage"},
            {"mutator", "FILE", "for AFL++: the harness as a shared object"},
            {"jobs", "N", "how many fuzzers to run (default: one for each core)"},
            {"timeout", "TIME", "an input that takes the parser longer is a hang (default: 10s)"},
            {"emit-corpus", "DIR", "send nothing; write mutated inputs as raw files and as pcap"},
            {"layer", "ethernet|ip|pds|ses", "where the raw files start"},
            {"count", "N", "how many inputs (default: 1000)"},
            {0}},
    .run = run,
};
