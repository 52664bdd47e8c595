#include "base/error.h"
#include "base/foreign.h"
#include "cli/interrupt.h"
#include "cli/session_options.h"
#include "os/clock.h"
#include "serve/server.h"
#include "serve/simulate.h"

#include <stdio.h>

/* A process fault is no deviation, and the plain model needs no suites. The caller frees the
 * library. */
static bool read_fault(const struct uetd_arguments *arguments, struct uetd_library **library,
                       struct uetd_server_config *config, struct uetd_error *error)
{
    const char *fault = uetd_argument(arguments, "fault");
    config->process_fault = uetd_process_fault_find(fault);
    if (!uetd_argument(arguments, "variant") && (!fault || config->process_fault))
        return true;
    return (*library = uetd_library_load(error)) &&
           uetd_argument_deviation(arguments, *library, &config->deviation, error);
}

/* It ends with its input, and so needs no signals. */
static enum uetd_exit simulate(const struct uetd_server_config *config, struct uetd_error *error)
{
    bool done = (!config->process_fault ||
                 UETD_FAIL(error, "this fault befalls a served process, not --cosim")) &&
                uetd_simulate(config->profile, config->deviation, config->seed, error);
    return done ? UETD_EXIT_OK : UETD_EXIT_ERROR;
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
    const char *path = uetd_argument(arguments, "dut");
    bool cosim = uetd_argument(arguments, "cosim") != NULL;
    struct uetd_server_config config = {.seed = cosim ? 1 : uetd_clock_now(),
                                        .duration = UETD_NEVER,
                                        .agent = uetd_argument(arguments, "agent") != NULL,
                                        .ready_file = uetd_argument(arguments, "ready")};
    if (!cosim) {
        config.stopped = uetd_catch_interrupt(false);
        config.blocked = uetd_catch_toggle();
    }
    struct uetd_library *library = NULL;
    enum uetd_exit status = UETD_EXIT_ERROR;
    if (cosim && (config.agent || config.ready_file || uetd_argument(arguments, "time")))
        uetd_error_set(error, "--cosim goes with none of --agent, --time and --ready");
    else if (!cosim && !path)
        uetd_error_set(error, "serve needs --dut FILE.ini");
    else if (uetd_argument_time(arguments, "time", &config.duration, error) &&
             uetd_argument_number(arguments, "seed", 0, UINT64_MAX, &config.seed, error) &&
             read_fault(arguments, &library, &config, error) &&
             (config.profile = uetd_profile_load(path, error)))
        status = (cosim ? simulate : serve)(&config, error);
    uetd_profile_free(config.profile);
    uetd_library_free(library);
    return status;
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
