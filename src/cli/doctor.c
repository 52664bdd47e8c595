#include "doctor/doctor.h"
#include "cli/command.h"
#include "dut/attachment.h"

static bool has_path(const struct uetd_profile *profile, struct uetd_error *error)
{
    if (profile->attachment != UETD_ATTACH_RAW && profile->attachment != UETD_ATTACH_UDP)
        return UETD_FAIL(error, "%s: --path needs attachment = raw or udp", profile->path);
    return uetd_doctor_has_endpoint(profile) ||
           UETD_FAIL(error,
                     "%s: --path needs the profile of an endpoint, with dut.ip; give each cable of "
                     "a switch one of its own",
                     profile->path);
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    const char *file = uetd_argument(arguments, "dut");
    bool path = uetd_argument(arguments, "path") != NULL;
    struct uetd_doctor doctor = {.printer = uetd_printer_for(stdout, NULL)};
    if (!file)
        uetd_error_set(error, "doctor needs --dut FILE.ini");
    if (!file || !(doctor.profile = uetd_profile_load(file, error)))
        return UETD_EXIT_ERROR;
    enum uetd_exit status = UETD_EXIT_ERROR;
    if (uetd_attachment_of(doctor.profile, error) && (!path || has_path(doctor.profile, error))) {
        (path ? uetd_doctor_path : uetd_doctor_run)(&doctor);
        status = doctor.problems ? UETD_EXIT_FAILURE : UETD_EXIT_OK;
    }
    uetd_profile_free(doctor.profile);
    return status;
}

const struct uetd_command uetd_command_doctor = {
    .name = "doctor",
    .operands = "",
    .summary = "Find what stands between the tester and a first verdict",
    .details = "It checks privileges, link, MTU, offloads and neighbour resolution, tries each "
               "encapsulation and CRC setting at the profile's address and no other, and prints "
               "the profile lines that worked. It exits with 1 if it prints a PROBLEM.",
    .example = "uetdrill doctor --dut nic.ini\nuetdrill doctor --dut nic.ini --path",
    .options =
        (const struct uetd_cli_option[]){
            {"dut", "FILE.ini", "the device's profile"},
            {"path", NULL, "test the rig instead, with `serve` in the DUT's place"},
            {0}},
    .run = run,
};
