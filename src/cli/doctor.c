#include "doctor/doctor.h"
#include "cli/command.h"
#include "cli/options/inputs.h"
#include "doctor/findings.h"
#include "dut/attachment.h"
#include "os/output.h"
#include "os/text_file.h"

#include <stdlib.h>

static bool has_path(const struct uetd_profile *profile, const char *option,
                     struct uetd_error *error)
{
    if (profile->attachment != UETD_ATTACH_RAW && profile->attachment != UETD_ATTACH_UDP)
        return UETD_FAIL(error, "%s: %s needs attachment = raw or udp", profile->path, option);
    return uetd_doctor_has_endpoint(profile) ||
           UETD_FAIL(error,
                     "%s: %s needs the profile of an endpoint, with dut.ip; give each cable of "
                     "a switch one of its own",
                     profile->path, option);
}

static bool check_options(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    static const char *const modes[] = {"path", "peer", "agent", "write", "certify"};
    size_t given = 0;
    for (size_t i = 0; i < UETD_COUNT(modes); i++)
        given += uetd_argument(arguments, modes[i]) != NULL;
    if (given > 1)
        return UETD_FAIL(error, "give one of --path, --peer, --agent, --write and --certify");
    return uetd_argument(arguments, "dut") || UETD_FAIL(error, "doctor needs --dut FILE.ini");
}

static bool write_profile(struct uetd_doctor *doctor, const char *source, const char *path,
                          struct uetd_error *error)
{
    struct uetd_found_keys found = {0};
    if (!has_path(doctor->profile, "--write", error) || !uetd_output_check(path, NULL, error))
        return false;
    doctor->found = &found;
    uetd_doctor_run(doctor);
    doctor->found = NULL;
    if (!doctor->contacted) {
        uetd_doctor_problem(doctor, "%s is not written, since the DUT was not reached", path);
        return true;
    }
    if (!uetd_found_write(&found, source, path, error))
        return false;
    uetd_doctor_ok(doctor, "%s is written; fill in what it marks NOT LEARNED", path);
    return true;
}

static bool stand_in_line(const struct uetd_arguments *arguments, struct uetd_doctor *doctor,
                          struct uetd_error *error)
{
    const struct uetd_profile *peer = uetd_cli_profile(arguments, "peer", error);
    if (peer)
        uetd_doctor_in_line(doctor, peer);
    return peer != NULL;
}

/* False on a mistake in the command or a profile. */
static bool examine(const struct uetd_arguments *arguments, struct uetd_doctor *doctor,
                    const char *source, struct uetd_error *error)
{
    const struct uetd_profile *profile = doctor->profile;
    enum uetd_target target = 0;
    if (uetd_argument(arguments, "agent")) {
        if (!profile->agent.enabled || !profile->agent.command)
            return UETD_FAIL(error, "%s: --agent needs agent.command", profile->path);
        uetd_doctor_agent(doctor);
        return true;
    }
    if (!uetd_attachment_of(profile, error) ||
        !uetd_argument_choice(arguments, "certify", uetd_target_names, &target, error))
        return false;
    if (uetd_argument(arguments, "peer"))
        return stand_in_line(arguments, doctor, error);
    if (uetd_argument(arguments, "write"))
        return write_profile(doctor, source, uetd_argument(arguments, "write"), error);
    if (uetd_argument(arguments, "path")) {
        if (!has_path(profile, "--path", error))
            return false;
        uetd_doctor_path(doctor);
        return true;
    }
    doctor->target = uetd_argument(arguments, "certify") ? &target : NULL;
    uetd_doctor_run(doctor);
    doctor->target = NULL;
    return true;
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    const char *file = uetd_argument(arguments, "dut");
    struct uetd_doctor doctor = {.printer = uetd_printer_for(stdout, NULL)};
    /* It is read once, since it may come from a pipe. */
    char *source = check_options(arguments, error) ? uetd_text_file_read(file, error) : NULL;
    if (source)
        doctor.profile = uetd_profile_parse(file, (const uint8_t *)source, strlen(source), error);
    bool examined = doctor.profile && examine(arguments, &doctor, source, error);
    uetd_profile_free(doctor.profile);
    free(source);
    if (!examined)
        return UETD_EXIT_ERROR;
    return doctor.problems ? UETD_EXIT_FAILURE : UETD_EXIT_OK;
}

const struct uetd_command uetd_command_doctor = {
    .name = "doctor",
    .operands = "",
    .summary = "Find what stands between the tester and a first verdict",
    .details = "It checks privileges, link, MTU, offloads and neighbour resolution, tries each "
               "encapsulation and CRC setting at the profile's address and no other, and prints "
               "the profile lines that worked. It exits with 1 if it prints a PROBLEM.",
    .example = "uetdrill doctor --dut addresses.ini --write nic.ini\n"
               "uetdrill doctor --dut nic.ini --agent\n"
               "uetdrill doctor --dut nic.ini --certify ai-base\n"
               "uetdrill doctor --dut nic.ini --path",
    .options =
        (const struct uetd_cli_option[]){
            {"dut", "FILE.ini", "the device's profile"},
            {"write", "FILE.ini", "write a new profile: that one, and what the device shows"},
            {"certify", "ai-base|ai-full|hpc|switch", "say what would keep a run from conforming"},
            {"agent", NULL, "test the agent by itself; no packet is sent"},
            {"path", NULL, "test the rig instead, with `serve` in the DUT's place"},
            {"peer", "FILE.ini", "stand between the DUT and this device, as `inline` does"},
            {0}},
    .run = run,
};
