#include "cli/triage.h"

#include "base/error.h"
#include "cli/options/capture.h"
#include "cli/options/session.h"
#include "os/progress.h"
#include "os/workers.h"
#include "triage/triage.h"

#define USUAL_TIMEOUT (10 * UETD_SECOND)

enum {
    MOST_JOBS = 256
};

bool uetd_arguments_harness(const struct uetd_arguments *arguments, struct uetd_harness *harness,
                            unsigned *jobs, struct uetd_error *error)
{
    *jobs = UETD_MIN(uetd_workers_cores(), MOST_JOBS);
    harness->timeout = USUAL_TIMEOUT;
    if (!uetd_argument_count(arguments, "jobs", 1, MOST_JOBS, jobs, error) ||
        !uetd_argument_time(arguments, "timeout", &harness->timeout, error))
        return false;
    return (harness->timeout >= 10 * UETD_MS && harness->timeout <= 3600 * UETD_SECOND) ||
           UETD_FAIL(error, "--timeout is from 10ms to 1h");
}

enum uetd_exit uetd_cli_triage(const struct uetd_arguments *arguments, const char *program,
                               char *const *paths, size_t count, const char *out,
                               struct uetd_error *error)
{
    struct uetd_triage_config config = {.harness.program = program,
                                        .paths = paths,
                                        .path_count = count,
                                        .out = out,
                                        .stream = stdout,
                                        .progress = uetd_progress_terminal(),
                                        .add_word = uetd_command_add_word};
    struct uetd_traffic_config traffic;
    const struct uetd_profile *profile;
    if (!uetd_arguments_traffic(arguments, "dut", &traffic, &profile, error) ||
        !uetd_arguments_harness(arguments, &config.harness, &config.jobs, error))
        return UETD_EXIT_ERROR;
    config.wire = traffic.wire;
    config.protect_given = traffic.protect_given;
    config.domain = traffic.domain;
    config.stop = traffic.frames.stop;
    return uetd_triage(&config, error);
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    const char *out = uetd_argument(arguments, "out");
    if (arguments->operand_count < 2)
        return UETD_REFUSE(error, "triage needs the harness, and a folder or files of crashes");
    return uetd_cli_triage(arguments, arguments->operands[0], arguments->operands + 1,
                           arguments->operand_count - 1, out ? out : "out/triage", error);
}

const struct uetd_command uetd_command_triage = {
    .name = "triage",
    .operands = "PROGRAM FILE|DIR...",
    .summary = "Turn the crashes of libFuzzer or AFL++ into bug reports",
    .details =
        "PROGRAM is the harness that the fuzzer ran. Its crashes are grouped by cause. One of "
        "each is minimised, compared with a valid packet, and saved with a capture and the "
        "command that repeats it. It exits with 1 if there is a cause, and with 3 if no "
        "input crashes again.",
    .example = "uetdrill triage ./libfuzzer crashes --out out/triage",
    .options =
        (const struct uetd_cli_option[]){
            {"out", "DIR", "where the minimised inputs go (default: out/triage)"},
            {"jobs", "N", "run so many inputs at once (default: one for each core)"},
            {"timeout", "TIME", "an input that takes longer is a hang (default: 10s)"},
            {"dut", "FILE.ini", "a profile with the harness's encapsulation and TSS key"},
            {"port", "N", "the UDP destination port of UET (default: 4793)"},
            {"ip-protocol", "N", "the IP protocol of UET without UDP"},
            {"protect", "auto|none|crc|tss",
             "whether packets end in a CRC, are encrypted, or neither (default: auto)"},
            {0}},
    .run = run,
};
