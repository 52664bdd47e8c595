#include "base/error.h"
#include "cli/command.h"
#include "cli/options/inputs.h"
#include "report/format/print.h"
#include "report/store/compare.h"
#include "report/store/diff.h"
#include "report/store/manifest.h"
#include "report/store/merge.h"
#include "report/store/stored.h"

static enum uetd_exit run_diff(const struct uetd_arguments *arguments, enum uetd_format format,
                               struct uetd_error *error)
{
    if (arguments->operand_count != 2 || (format != UETD_FORMAT_TEXT && format != UETD_FORMAT_JSON))
        return UETD_REFUSE(error, "--diff takes two results, OLD and NEW, and prints text or json");
    struct uetd_results *before = uetd_results_read(arguments->operands[0], error);
    struct uetd_results *after = before ? uetd_results_read(arguments->operands[1], error) : NULL;
    enum uetd_exit status =
        after ? uetd_diff_print(stdout, format, before, after, error) : UETD_EXIT_ERROR;
    uetd_results_free(before);
    uetd_results_free(after);
    return status;
}

/* Prints stored results again, and exits as their run did. */
static enum uetd_exit run_show(const struct uetd_arguments *arguments, enum uetd_format format,
                               struct uetd_error *error)
{
    if (arguments->operand_count != 1)
        return UETD_REFUSE(
            error, "name one folder of results, or several with --diff, --compare or --merge");
    struct uetd_results *results = uetd_results_read(arguments->operands[0], error);
    if (!results)
        return UETD_EXIT_ERROR;
    struct uetd_printer printer = uetd_printer_for(stdout, NULL);
    bool opens = uetd_print_waits_for_causes(format, results);
    if (opens)
        uetd_print_opening(&printer, results);
    for (size_t i = 0; !opens && i < results->tests.count; i++)
        uetd_print_test(&printer, format, results, i);
    enum uetd_exit status = uetd_results_status(results);
    if (!uetd_print_end(&printer, format, results)) {
        uetd_error_set(error, "standard output could not be written");
        status = UETD_EXIT_ERROR;
    }
    uetd_results_free(results);
    return status;
}

static enum uetd_exit run_compare(const struct uetd_arguments *arguments,
                                  const struct uetd_report_config *config, struct uetd_error *error)
{
    if (arguments->operand_count < 2 ||
        (config->format != UETD_FORMAT_TEXT && config->format != UETD_FORMAT_JSON))
        return UETD_REFUSE(error, "--compare takes two or more results, and prints text or json");
    return uetd_compare(arguments->operands, arguments->operand_count, config, error);
}

static enum uetd_exit run_merge(const struct uetd_arguments *arguments,
                                struct uetd_report_config config, struct uetd_error *error)
{
    config.library = uetd_cli_library(arguments, error);
    if (!config.library)
        return UETD_EXIT_ERROR;
    enum uetd_exit status =
        uetd_merge(arguments->operands, arguments->operand_count, &config, error);
    const char *key = uetd_argument(arguments, "sign");
    if (key && status != UETD_EXIT_ERROR && !uetd_manifest_sign(config.out, key, stderr, error))
        return UETD_EXIT_ERROR;
    return status;
}

static enum uetd_exit run_sign(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!uetd_manifest_sign(arguments->operands[i], uetd_argument(arguments, "sign"), stdout,
                                error))
            return UETD_EXIT_ERROR;
    return UETD_EXIT_OK;
}

static bool check_usage(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    bool diff = uetd_argument(arguments, "diff");
    bool compare = uetd_argument(arguments, "compare");
    bool merge = uetd_argument(arguments, "merge");
    bool sign = uetd_argument(arguments, "sign");
    bool out = uetd_argument(arguments, "out");
    if (!arguments->operand_count)
        return UETD_FAIL(error, "name a folder of results, as --out wrote it");
    if (diff + compare + (merge || sign) > 1)
        return UETD_FAIL(error, "--diff and --compare each go alone");
    if (out && !merge && !compare)
        return UETD_FAIL(error, "--out goes with --merge or --compare");
    return !(merge && sign) || out || UETD_FAIL(error, "--merge with --sign needs --out");
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    struct uetd_report_config config;
    if (!uetd_arguments_report(arguments, &config, error) || !check_usage(arguments, error))
        return UETD_EXIT_ERROR;
    if (uetd_argument(arguments, "diff"))
        return run_diff(arguments, config.format, error);
    if (uetd_argument(arguments, "compare"))
        return run_compare(arguments, &config, error);
    if (uetd_argument(arguments, "merge"))
        return run_merge(arguments, config, error);
    if (uetd_argument(arguments, "sign"))
        return run_sign(arguments, error);
    return run_show(arguments, config.format, error);
}

static const struct uetd_cli_option options[] = {
    {"sign", "KEY.pem", "sign the SHA-256 of the report's files with this Ed25519 key"},
    {"merge", NULL, "make the results of one run from those of all its shards"},
    {"diff", NULL, "name what broke and what was mended from the first DIR to the second"},
    {"compare", NULL, "set the results of several devices side by side"},
    {"format", "text|tap|json|junit", "what to print on standard output"},
    {"keep-commands", NULL, "let a merge keep the commands and their output that the shards hold"},
    {"out", "DIR", "write the merged report there, or compare.html"},
    {NULL, NULL, NULL},
};

const struct uetd_command uetd_command_report = {
    .name = "report",
    .operands = "DIR...",
    .summary = "Print, sign, merge or compare the results that --out wrote",
    .details =
        "With no option it prints one run again, and exits as that run did. So does --merge.",
    .example = "uetdrill report out --sign lab.pem\n"
               "uetdrill report --merge shard1 shard2 --out whole\n"
               "uetdrill report --diff yesterday today\n"
               "uetdrill report --compare nic-a nic-b nic-c",
    .options = options,
    .run = run,
};
