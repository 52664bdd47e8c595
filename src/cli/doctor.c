#include "doctor/doctor.h"
#include "cli/command.h"
#include "doctor/in_line.h"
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

/* False on a mistake in the command or a profile. */
static bool examine(struct uetd_doctor *doctor, const struct uetd_arguments *arguments,
                    struct uetd_error *error)
{
    const char *peer_file = uetd_argument(arguments, "peer");
    bool path = uetd_argument(arguments, "path") != NULL;
    if (peer_file && path)
        return UETD_FAIL(error, "give --peer or --path, not both");
    if (!uetd_attachment_of(doctor->profile, error) || (path && !has_path(doctor->profile, error)))
        return false;
    if (!peer_file) {
        (path ? uetd_doctor_path : uetd_doctor_run)(doctor);
        return true;
    }
    struct uetd_profile *peer = uetd_profile_load(peer_file, error);
    if (!peer)
        return false;
    uetd_doctor_in_line(doctor, peer);
    uetd_profile_free(peer);
    return true;
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    const char *file = uetd_argument(arguments, "dut");
    struct uetd_doctor doctor = {.printer = uetd_printer_for(stdout, NULL)};
    if (!file)
        uetd_error_set(error, "doctor needs --dut FILE.ini");
    if (!file || !(doctor.profile = uetd_profile_load(file, error)))
        return UETD_EXIT_ERROR;
    enum uetd_exit status = UETD_EXIT_ERROR;
    if (examine(&doctor, arguments, error))
        status = doctor.problems ? UETD_EXIT_FAILURE : UETD_EXIT_OK;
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
            {"peer", "FILE.ini", "stand between the DUT and this device, as `inline` does"},
            {0}},
    .run = run,
};
