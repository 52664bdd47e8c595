#include "base/error.h"
#include "cli/command.h"
#include "report/store/manifest.h"

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    const char *key = uetd_argument(arguments, "key");
    if (key && arguments->operand_count == 1)
        return uetd_manifest_verify(arguments->operands[0], key, stdout, error);
    return UETD_REFUSE(error, "verify takes one folder, and the signer's public key as --key");
}

const struct uetd_command uetd_command_verify = {
    .name = "verify",
    .operands = "DIR",
    .summary = "Check that a signed report is as it was signed",
    .details = "Names every file that was changed, added or removed since `report --sign`, and "
               "then exits with 1. So it does if the signature is bad or missing.",
    .example = "uetdrill verify out --key lab.pub.pem",
    .options =
        (const struct uetd_cli_option[]){{"key", "PUBLIC.pem", "the signer's Ed25519 public key"},
                                         {0}},
    .run = run,
};
