#include "cli/command.h"

#include "base/error.h"
#include "dut/server.h"
#include "dut/simulate.h"
#include "io/clock.h"
#include "script/library.h"

#include <signal.h>
#include <stdio.h>

static volatile sig_atomic_t stopped, blocked;

static void on_signal(int number)
{
    if (number == SIGUSR1 || number == SIGUSR2)
        blocked = number == SIGUSR1;
    else
        stopped = 1;
}

static bool find_quirk(const struct uetd_arguments *arguments, struct uetd_library **library,
                       const struct uetd_quirk **quirk, struct uetd_error *error)
{
    const char *fault = uetd_argument(arguments, "fault");
    const char *variant = uetd_argument(arguments, "variant");
    if (fault && variant)
        return UETD_FAIL(error, "give --fault or --variant, not both");
    return (!fault && !variant) || uetd_mishap_find(fault) ||
           ((*library = uetd_library_load(error)) &&
            (*quirk = uetd_library_quirk(*library, fault ? fault : variant, fault != NULL, error)));
}

/* It ends with its input, and so needs no signals. */
static enum uetd_exit simulate(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    struct uetd_library *library = NULL;
    struct uetd_profile *profile = NULL;
    const struct uetd_quirk *quirk = NULL;
    uint64_t seed = 1;
    bool done = (!(uetd_argument(arguments, "agent") || uetd_argument(arguments, "time") ||
                   uetd_argument(arguments, "ready")) ||
                 UETD_FAIL(error, "--cosim goes with none of --agent, --time and --ready")) &&
                uetd_argument_number(arguments, "seed", 0, UINT64_MAX, &seed, error) &&
                find_quirk(arguments, &library, &quirk, error) &&
                (profile = uetd_profile_load(uetd_argument(arguments, "dut"), error)) &&
                uetd_simulate(profile, quirk, seed, error);
    uetd_profile_free(profile);
    if (library)
        uetd_library_free(library);
    return done ? UETD_EXIT_OK : UETD_EXIT_ERROR;
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    if (uetd_argument(arguments, "cosim"))
        return simulate(arguments, error);
    const char *path = uetd_argument(arguments, "dut");
    struct uetd_server_config config = {.seed = uetd_clock_now(),
                                        .duration = UETD_NEVER,
                                        .agent = uetd_argument(arguments, "agent") != NULL,
                                        .ready_file = uetd_argument(arguments, "ready"),
                                        .mishap =
                                            uetd_mishap_find(uetd_argument(arguments, "fault")),
                                        .stopped = &stopped,
                                        .blocked = &blocked};
    struct uetd_library *library = NULL;
    struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    enum uetd_exit status = UETD_EXIT_ERROR;
    if (!path)
        uetd_error_set(error, "serve needs --dut FILE.ini");
    else if (uetd_argument_time(arguments, "time", &config.duration, error) &&
             uetd_argument_number(arguments, "seed", 0, UINT64_MAX, &config.seed, error) &&
             find_quirk(arguments, &library, &config.quirk, error) &&
             (config.profile = uetd_profile_load(path, error))) {
        enum uetd_server_end end = uetd_serve(&config, error);
        if (end == UETD_SERVER_APPLICATION_ENDED)
            fprintf(stderr, "uetdrill serve: %s\n", error->text);
        if (end != UETD_SERVER_ERROR)
            status = end == UETD_SERVER_STOPPED ? UETD_EXIT_OK : UETD_EXIT_FAILURE;
    }
    uetd_profile_free(config.profile);
    if (library)
        uetd_library_free(library);
    return status;
}

const struct uetd_command uetd_command_serve = {
    .name = "serve",
    .operands = "",
    .summary = "Run the model as the device that a profile describes",
    .example = "uetdrill serve --dut nic.ini --fault som-repeated",
    .options =
        (const struct uetd_cli_option[]){
            {"dut", "FILE.ini", "the profile; the model takes the DUT's end of it"},
            {"fault", "NAME", "be wrong in this way"},
            {"variant", "NAME", "be differently right in this way"},
            {"agent", NULL, "speak the agent protocol on standard input and output"},
            {"cosim", NULL, "be a simulation: speak the cosim protocol there instead"},
            {"time", "TIME", "stop after so long, such as 30s"},
            {"seed", "N", "for the model's random choices; by default a new one"},
            {"ready", "FILE", "keep this file in being while listening"},
            {0}},
    .run = run,
};
