#include "runner/doctor/doctor.h"
#include "cli/command.h"

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    const char *path = uetd_argument(arguments, "dut");
    struct uetd_doctor doctor = {.out = stdout};
    if (!path)
        uetd_error_set(error, "doctor needs --dut FILE.ini");
    if (!path || !(doctor.profile = uetd_profile_load(path, error)))
        return UETD_EXIT_ERROR;
    uetd_doctor_run(&doctor);
    uetd_profile_free(doctor.profile);
    return doctor.problems ? UETD_EXIT_FAILURE : UETD_EXIT_OK;
}

const struct uetd_command uetd_command_doctor = {
    .name = "doctor",
    .operands = "",
    .summary = "Find what stands between the tester and a first verdict",
    .example = "uetdrill doctor --dut nic.ini",
    .options = (const struct uetd_cli_option[]){{"dut", "FILE.ini", "the device's profile"}, {0}},
    .run = run,
};
