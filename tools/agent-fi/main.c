/* uetdrill-agent-fi: the agent protocol on standard input and output, carried out by libfabric. */
#include "peer.h"

#include "base/error.h"
#include "base/units.h"
#include "os/clock.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IDLE_POLL (200 * UETD_US)

enum {
    EXIT_USAGE = 2
};

static const char usage[] =
    "Usage: uetdrill-agent-fi --provider NAME --ses JOB:PID:INDEX [OPTION]...\n"
    "Speaks uetdrill's agent protocol on standard input and output, for a libfabric device.\n\n"
    "  --provider NAME           as fi_info names it\n"
    "  --domain NAME             which of the provider's devices\n"
    "  --node ADDRESS            the local IP address\n"
    "  --service NAME            the local service or port\n"
    "  --ses JOB:PID:INDEX       the SES address that the provider gives this endpoint\n"
    "  --absolute                it uses absolute addressing\n"
    "  --ordered                 ask for ordered messages, and take mode=rod in place of rud\n"
    "  --auth-key HEX            the endpoint's authorization key\n"
    "  --peer HEX                the tester's address in the provider's format; by default the\n"
    "                            agent's own, with the tester's IP address in it\n"
    "  --peer-service NAME       the tester's service or port, if it is not the agent's\n"
    "  --peer-ses JOB:PID:INDEX  the SES address that stands for; by default that of --ses\n"
    "  --help, --version\n";

static bool parse_ses(const char *text, struct uetd_ses_address *address, struct uetd_error *error)
{
    static const uint64_t most[] = {0xffffff, 0xfff, 0xfff};
    uint64_t values[UETD_COUNT(most)];
    char copy[64];
    snprintf(copy, sizeof copy, "%s", text);
    char *rest = copy;
    for (size_t i = 0; i < UETD_COUNT(most); i++)
        if (!rest || !uetd_parse_number(strsep(&rest, ":"), &values[i], error) ||
            values[i] > most[i] || (rest && i + 1 == UETD_COUNT(most)))
            return UETD_FAIL(error, "'%.60s' is not JOB:PID:INDEX, such as 1:0:15", text);
    address->job_id = (uint32_t)values[0];
    address->pid_on_fep = (uint16_t)values[1];
    address->resource_index = (uint16_t)values[2];
    return true;
}

static bool parse_name(const char *option, const char *text, struct uetd_fabric_name *name,
                       struct uetd_error *error)
{
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    name->length = digits / 2;
    if (text[digits] || digits % 2 || !digits || name->length > sizeof name->bytes)
        return UETD_FAIL(error, "%s takes pairs of hex digits, not '%.60s'", option, text);
    for (size_t i = 0; i < name->length; i++)
        name->bytes[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    return true;
}

enum option_id {
    PROVIDER,
    DOMAIN,
    NODE,
    SERVICE,
    SES,
    AUTH_KEY,
    PEER,
    PEER_SERVICE,
    PEER_SES,
    ABSOLUTE,
    ORDERED,
    HELP,
    SHOW_VERSION,
    OPTION_COUNT
};

static bool collect(int argc, char **argv, const char *values[OPTION_COUNT],
                    struct uetd_error *error)
{
    static const struct option known[] = {{"provider", required_argument, NULL, PROVIDER},
                                          {"domain", required_argument, NULL, DOMAIN},
                                          {"node", required_argument, NULL, NODE},
                                          {"service", required_argument, NULL, SERVICE},
                                          {"ses", required_argument, NULL, SES},
                                          {"auth-key", required_argument, NULL, AUTH_KEY},
                                          {"peer", required_argument, NULL, PEER},
                                          {"peer-service", required_argument, NULL, PEER_SERVICE},
                                          {"peer-ses", required_argument, NULL, PEER_SES},
                                          {"absolute", no_argument, NULL, ABSOLUTE},
                                          {"ordered", no_argument, NULL, ORDERED},
                                          {"help", no_argument, NULL, HELP},
                                          {"version", no_argument, NULL, SHOW_VERSION},
                                          {0}};
    opterr = 0;
    for (int id; (id = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (id >= OPTION_COUNT)
            return UETD_FAIL(error, "'%.60s' is unknown or lacks its value; see --help",
                             argv[optind - 1]);
        values[id] = optarg ? optarg : "";
    }
    return optind == argc || UETD_FAIL(error, "'%.60s' is no option; see --help", argv[optind]);
}

static bool configure(const char *const values[OPTION_COUNT], struct uetd_fabric_options *options,
                      struct uetd_error *error)
{
    if (!values[PROVIDER] || !values[SES])
        return UETD_FAIL(error, "--provider and --ses are needed; see --help");
    *options = (struct uetd_fabric_options){.provider = values[PROVIDER],
                                            .domain = values[DOMAIN],
                                            .node = values[NODE],
                                            .service = values[SERVICE],
                                            .peer_service = values[PEER_SERVICE],
                                            .ordered = values[ORDERED] != NULL,
                                            .address.relative = !values[ABSOLUTE],
                                            .peer_address.relative = !values[ABSOLUTE]};
    return parse_ses(values[SES], &options->address, error) &&
           parse_ses(values[values[PEER_SES] ? PEER_SES : SES], &options->peer_address, error) &&
           (!values[AUTH_KEY] ||
            parse_name("--auth-key", values[AUTH_KEY], &options->auth_key, error)) &&
           (!values[PEER] || parse_name("--peer", values[PEER], &options->peer, error));
}

/* Providers print, and would be taken for the agent. What they print goes to standard error. */
static FILE *take_output(struct uetd_error *error)
{
    FILE *output = fdopen(dup(STDOUT_FILENO), "w");
    if (output && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
        return output;
    uetd_error_set(error, "standard output: %s", strerror(errno));
    return NULL;
}

static bool converse(struct uetd_fabric *fabric, FILE *output, struct uetd_error *error)
{
    static struct uetd_lines input = {.fd = STDIN_FILENO};
    static char answer[UETD_LINE_LIMIT];
    struct uetd_error lack;
    if (!uetd_fabric_can_name_peer(fabric, &lack))
        fprintf(stderr, "uetdrill-agent-fi: it can only be a target, since %s\n", lack.text);
    fprintf(output, "%s version=%d address=", UETD_AGENT_GREETING, UETD_AGENT_VERSION);
    for (size_t i = 0; i < fabric->name.length; i++)
        fprintf(output, "%02x", fabric->name.bytes[i]);
    fputc('\n', output);
    while (fflush(output) == 0) {
        char *request;
        enum uetd_line_status status =
            uetd_lines_next(&input, uetd_clock_now() + IDLE_POLL, &request);
        if (status == UETD_LINE_END)
            return true;
        if (status == UETD_LINE_TOO_LONG)
            return UETD_FAIL(error, "a request is longer than %d bytes", UETD_LINE_LIMIT);
        uetd_fabric_progress(fabric);
        if (status == UETD_LINE_READ) {
            uetd_call_answer(request, uetd_fabric_handle, fabric, answer);
            fprintf(output, "%s\n", answer);
        }
    }
    return UETD_FAIL(error, "cannot write to standard output");
}

int main(int argc, char **argv)
{
    const char *values[OPTION_COUNT] = {0};
    static struct uetd_fabric_options options;
    static struct uetd_fabric fabric = {.options = &options};
    struct uetd_error error;
    bool done = collect(argc, argv, values, &error);
    if (done && (values[HELP] || values[SHOW_VERSION])) {
        fputs(values[HELP] ? usage : "uetdrill-agent-fi " PACKAGE_VERSION "\n", stdout);
        return EXIT_SUCCESS;
    }
    FILE *output = done && configure(values, &options, &error) ? take_output(&error) : NULL;
    done = output && uetd_fabric_open(&fabric, &error) && converse(&fabric, output, &error);
    if (!done)
        fprintf(stderr, "uetdrill-agent-fi: %s\n", error.text);
    if (!uetd_fabric_close(&fabric, &error))
        fprintf(stderr, "uetdrill-agent-fi: the endpoint is left open: %s\n", error.text);
    return done ? EXIT_SUCCESS : EXIT_USAGE;
}
