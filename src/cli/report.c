#include "base/error.h"
#include "cli/command.h"
#include "report/diff.h"
#include "report/print.h"

static enum uetd_exit print_diff(const json_t *old_results, const json_t *new_results,
                                 enum uetd_format format, struct uetd_error *error)
{
    json_t *diff = uetd_diff_make(old_results, new_results);
    if (!diff) {
        uetd_error_set(error, "out of memory");
        return UETD_EXIT_ERROR;
    }
    enum uetd_exit status = uetd_diff_status(diff);
    if (format == UETD_FORMAT_TEXT) {
        uetd_diff_print(stdout, diff);
    } else if (!uetd_print_json(stdout, diff)) {
        uetd_error_set(error, "standard output could not be written");
        status = UETD_EXIT_ERROR;
    }
    json_decref(diff);
    return status;
}

static enum uetd_exit run_diff(const struct uetd_arguments *arguments, enum uetd_format format,
                               struct uetd_error *error)
{
    if (arguments->operand_count != 2 ||
        (format != UETD_FORMAT_TEXT && format != UETD_FORMAT_JSON)) {
        uetd_error_set(error, "--diff takes two results, OLD and NEW, and prints text or json");
        return UETD_EXIT_ERROR;
    }
    json_t *old_results = uetd_results_read(arguments->operands[0], error);
    json_t *new_results = old_results ? uetd_results_read(arguments->operands[1], error) : NULL;
    enum uetd_exit status =
        new_results ? print_diff(old_results, new_results, format, error) : UETD_EXIT_ERROR;
    json_decref(old_results);
    json_decref(new_results);
    return status;
}

/* Prints stored results again, and exits as their run did. */
static enum uetd_exit run_show(const struct uetd_arguments *arguments, enum uetd_format format,
                               struct uetd_error *error)
{
    if (arguments->operand_count != 1) {
        uetd_error_set(error, "name one folder of results, or two with --diff");
        return UETD_EXIT_ERROR;
    }
    json_t *results = uetd_results_read(arguments->operands[0], error);
    if (!results)
        return UETD_EXIT_ERROR;
    struct uetd_printer printer = uetd_printer_for(stdout, NULL);
    const json_t *test;
    UETD_JSON_EACH (test, json_object_get(results, "tests"))
        uetd_print_test(&printer, format, test, test_index + 1);
    enum uetd_exit status = uetd_results_status(results);
    if (!uetd_print_end(&printer, format, results)) {
        uetd_error_set(error, "standard output could not be written");
        status = UETD_EXIT_ERROR;
    }
    json_decref(results);
    return status;
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    struct uetd_report_config config;
    if (!uetd_arguments_report(arguments, &config, error))
        return UETD_EXIT_ERROR;
    if (uetd_argument(arguments, "diff"))
        return run_diff(arguments, config.format, error);
    return run_show(arguments, config.format, error);
}

static const struct uetd_cli_option options[] = {
    {"diff", NULL, "name what broke and what was mended from the first DIR to the second"},
    {"format", "text|tap|json|junit", "what to print on standard output"},
    {NULL, NULL, NULL},
};

const struct uetd_command uetd_command_report = {
    .name = "report",
    .operands = "DIR...",
    .summary = "Print or compare the results that --out wrote",
    .example = "uetdrill report --diff yesterday today",
    .options = options,
    .run = run,
};
