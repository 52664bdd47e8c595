#include "runner/selftest/selftest.h"
#include "cli/command.h"
#include "cli/options/inputs.h"

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    struct uetd_report_config config;
    if (!uetd_arguments_report(arguments, &config, error))
        return UETD_EXIT_ERROR;
    config.dut = "model";
    config.seed = 1;
    if (!uetd_argument_number(arguments, "seed", 0, UINT64_MAX, &config.seed, error))
        return UETD_EXIT_ERROR;
    const struct uetd_library *library = uetd_cli_library(arguments, error);
    struct uetd_report *report = library ? uetd_report_open(&config, error) : NULL;
    if (!report)
        return UETD_EXIT_ERROR;
    bool done = uetd_selftest(library, arguments->operands, arguments->operand_count, config.seed,
                              report, error);
    return uetd_cli_close_report(report, done, true, error);
}

const struct uetd_command uetd_command_selftest = {
    .name = "selftest",
    .operands = "[SUITE]...",
    .summary = "Show that the tests catch every fault and pass every legal variant",
    .example = "uetdrill selftest pds ses wire",
    .options =
        (const struct uetd_cli_option[]){
            {"seed", "N", "the seed for PSNs, ids and payloads (default: 1)"},
            UETD_VERDICT_OPTIONS,
            {0}},
    .run = run,
};
