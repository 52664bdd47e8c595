#include "base/error.h"
#include "base/foreign.h"
#include "cli/interrupt.h"
#include "cli/options/session.h"
#include "os/clock.h"
#include "serve/server.h"
#include "serve/simulate.h"

#include <stdio.h>

/* It ends with its input, and so needs no signals. */
static enum uetd_exit simulate(const struct uetd_server_config *config, struct uetd_error *error)
{
    bool done = (!config->process_fault ||
                 UETD_FAIL(error, "this fault befalls a served process, not --cosim")) &&
                uetd_simulate(config->profile, config->deviation, config->seed, error);
    return uetd_exit_unless(done);
}

static enum uetd_exit serve(const struct uetd_server_config *config, struct uetd_error *error)
{
    enum uetd_server_end end = uetd_serve(config, error);
    if (end == UETD_SERVER_ERROR)
        return UETD_EXIT_ERROR;
    if (end == UETD_SERVER_STOPPED)
        return UETD_EXIT_OK;
    uetd_foreign_line(stderr, "uetdrill serve: %s", error->text);
    return UETD_EXIT_FAILURE;
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    bool cosim = uetd_argument(arguments, "cosim") != NULL;
    struct uetd_server_config config = {.seed = cosim ? 1 : uetd_clock_now(),
                                        .duration = UETD_NEVER,
                                        .agent = uetd_argument(arguments, "agent") != NULL,
                                        .ready_file = uetd_argument(arguments, "ready")};
    if (!cosim) {
        config.stopped = uetd_catch_interrupt(false);
        config.blocked = uetd_catch_toggle();
    }
    if (cosim && uetd_argument_first(arguments, true, "agent time ready"))
        return UETD_REFUSE(error, "--cosim goes with none of --agent, --time and --ready");
    if (!cosim && !uetd_argument(arguments, "dut"))
        return UETD_REFUSE(error, "serve needs --dut FILE.ini");
    config.process_fault = uetd_process_fault_find(uetd_argument(arguments, "fault"));
    bool may_deviate = !config.process_fault || uetd_argument(arguments, "variant");
    if (!uetd_argument_time(arguments, "time", &config.duration, error) ||
        !uetd_argument_number(arguments, "seed", 0, UINT64_MAX, &config.seed, error) ||
        (may_deviate && !uetd_argument_deviation(arguments, &config.deviation, error)))
        return UETD_EXIT_ERROR;
    config.profile = uetd_cli_profile(arguments, "dut", error);
    if (!config.profile)
        return UETD_EXIT_ERROR;
    return cosim ? simulate(&config, error) : serve(&config, error);
}

const struct uetd_command uetd_command_serve = {
    .name = "serve",
    .operands = "",
    .summary = "Run the model as the device that a profile describes",
    .details =
        "Use it to try a profile, to check a test rig with `doctor --path`, or as a peer for "
        "your own stack. It runs until SIGINT or SIGTERM. As a switch, it blocks port 1 on "
        "SIGUSR1 and releases it on SIGUSR2.",
    .example = "uetdrill serve --dut nic.ini --fault som-repeated",
    .options =
        (const struct uetd_cli_option[]){
            {"dut", "FILE.ini", "the profile; the model takes the DUT's end of it"},
            {"fault", "NAME", "have this fault, from `list faults`"},
            {"variant", "NAME", "take this legal choice, from `list variants`"},
            {"agent", NULL, "speak the agent protocol on standard input and output"},
            {"cosim", NULL, "be a simulation: speak the cosim protocol there instead"},
            {"time", "TIME", "stop after so long, such as 30s"},
            {"seed", "N", "the seed for the model's random choices (default: a new one)"},
            {"ready", "FILE", "create this file once it listens, and remove it at the end"},
            {0}},
    .run = run,
};
