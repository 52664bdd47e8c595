#include "gen/gen.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/options/capture.h"
#include "gen/incast.h"
#include "profile/declare.h"
#include "script/dialect.h"

#include <inttypes.h>
#include <string.h>

enum {
    USUAL_SIZE = 10000, /* three packets, the last one short */
    USUAL_PACKETS = 1000,
};

static bool read_load(const struct uetd_arguments *arguments, struct uetd_gen_config *config,
                      struct uetd_error *error)
{
    static const char *const operations[] = {"write",  "read",  "send",  "tagged",
                                             "atomic", "fetch", "mixed", NULL};
    static const char *const modes[] = {"rud", "rod", "rudi", "uud", NULL};
    if (!uetd_argument_choice(arguments, "mode", modes, &config->mode, error))
        return false;
    config->operation = config->mode == UETD_MODE_UUD ? UETD_GEN_SEND : UETD_GEN_WRITE;
    config->size = config->mode == UETD_MODE_UUD ? config->device.payload_mtu : USUAL_SIZE;
    config->pdcs = 1;
    return uetd_argument_choice(arguments, "op", operations, &config->operation, error) &&
           uetd_argument_count(arguments, "size", 0, UETD_GEN_SIZE_LIMIT, &config->size, error) &&
           uetd_argument_count(arguments, "pdcs", 1, UETD_GEN_PDC_LIMIT, &config->pdcs, error) &&
           uetd_argument_number(arguments, "packets", 1, UINT64_MAX, &config->packets, error) &&
           uetd_argument_number(arguments, "seed", 0, UINT64_MAX, &config->seed, error);
}

static bool read_network(const struct uetd_arguments *arguments, struct uetd_gen_config *config,
                         struct uetd_error *error)
{
    static const char *const vantages[] = {"target", "initiator", NULL};
    const char *loss = uetd_argument(arguments, "loss");
    if (loss && !uetd_parse_share(loss, &config->loss, error))
        return UETD_FAIL_PREFIX(error, "--loss: ");
    if (config->loss >= 1)
        return UETD_FAIL(error, "--loss: %s would lose every packet; one in a hundred is 1%%",
                         loss);
    unsigned at_initiator = 0;
    if (!uetd_argument_count(arguments, "reorder", 0, UETD_GEN_REORDER_LIMIT, &config->reorder,
                             error) ||
        !uetd_argument_choice(arguments, "vantage", vantages, &at_initiator, error))
        return false;
    config->at_initiator = at_initiator;
    return true;
}

static bool read_device(const struct uetd_arguments *arguments, struct uetd_gen_config *config,
                        struct uetd_error *error)
{
    static const char *const protections[] = {"none", "crc", NULL};
    struct uetd_profile *profile = uetd_cli_profile(arguments, "dut", error);
    if (!profile || !uetd_profile_can_seal(profile, error))
        return false;
    bool sound = !config->deviation ||
                 uetd_declare(profile, config->deviation->definition->body, "declare", error);
    config->device = uetd_profile_runnable(profile);
    config->initiator = profile->tester;
    config->target = profile->dut;
    if (sound && uetd_wide_equal(config->initiator.ip, config->target.ip))
        return UETD_FAIL(error, "--dut: the profile needs a dut.ip and another tester.ip");
    uint64_t port = config->device.udp_port;
    sound =
        sound &&
        uetd_argument_choice(arguments, "protect", protections, &config->device.protect, error) &&
        uetd_argument_number(arguments, "port", 1, UINT16_MAX, &port, error) &&
        uetd_argument_mtu(arguments, &config->device.payload_mtu, error);
    config->device.udp_port = (uint16_t)port;
    return sound;
}

static struct uetd_pcapng *create_capture(const char *path, struct uetd_error *error)
{
    const char *suffix = strrchr(path, '.');
    return suffix && strcmp(suffix, ".pcap") == 0 ? uetd_pcapng_create_classic(path, error)
                                                  : uetd_pcapng_create(path, error);
}

static bool read_incast(const struct uetd_arguments *arguments, struct uetd_incast_config *config,
                        struct uetd_error *error)
{
    static const char *const modes[] = {"nscc", "rccc", "both", NULL};
    const char *other =
        uetd_argument_first(arguments, false, "incast cc size seed fault variant out");
    if (other)
        return UETD_FAIL(error, "--%s does not go with --incast", other);
    unsigned mode = 0;
    config->size = UETD_INCAST_SIZE;
    if (!uetd_argument_count(arguments, "incast", 1, UETD_INCAST_SENDERS, &config->senders,
                             error) ||
        !uetd_argument_count(arguments, "size", 1, UETD_INCAST_BYTES / config->senders,
                             &config->size, error) ||
        !uetd_argument_choice(arguments, "cc", modes, &mode, error))
        return false;
    config->mode = UETD_CC_MODE_NSCC + mode;
    return uetd_argument_number(arguments, "seed", 0, UINT64_MAX, &config->seed, error);
}

static bool write_incast(const struct uetd_arguments *arguments,
                         const struct uetd_deviation *deviation, const char *path,
                         struct uetd_error *error)
{
    struct uetd_incast_config config = {.deviation = deviation, .seed = 1};
    struct uetd_incast_figures figures;
    if (!read_incast(arguments, &config, error) || !(config.capture = create_capture(path, error)))
        return false;
    if (!uetd_incast_run(&config, &figures, error)) {
        uetd_pcapng_discard(config.capture);
        return false;
    }
    double last = (double)figures.last_done;
    fprintf(stderr,
            "last done %.1f us, over ideal %.3f, first/last %.2f, Jain %.3f, trims %" PRIu64
            ", marks %" PRIu64 ", drops %" PRIu64 "\n",
            last / UETD_US, last / (double)figures.ideal, (double)figures.first_done / last,
            figures.fairness, figures.trims, figures.marks, figures.drops);
    return uetd_pcapng_close(config.capture, error);
}

static bool write_capture(const struct uetd_gen_config *config, const char *path,
                          struct uetd_error *error)
{
    struct uetd_pcapng *file = create_capture(path, error);
    uint64_t written;
    if (!file || !uetd_gen(config, file, &written, error)) {
        uetd_pcapng_discard(file);
        return false;
    }
    if (written < config->packets)
        fprintf(stderr, "note: the endpoints fell silent after %" PRIu64 " packets\n", written);
    return uetd_pcapng_close(file, error);
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    struct uetd_gen_config config = {.packets = USUAL_PACKETS,
                                     .seed = 1,
                                     .progress = uetd_progress_terminal(),
                                     .stop = uetd_catch_interrupt(false)};
    const char *path = uetd_argument(arguments, "out");
    if (!path || !*path)
        return UETD_REFUSE(error, "gen needs --out FILE");
    if (!uetd_argument_deviation(arguments, &config.deviation, error))
        return UETD_EXIT_ERROR;
    if (config.deviation && config.deviation->dialect != &uetd_dialect_endpoint)
        return UETD_REFUSE(error, "%s is for the %s bench, but gen runs only UET endpoints",
                           config.deviation->name, config.deviation->dialect->name);
    if (uetd_argument(arguments, "incast"))
        return uetd_exit_unless(write_incast(arguments, config.deviation, path, error));
    if (uetd_argument(arguments, "cc"))
        return UETD_REFUSE(error, "--cc goes with --incast; a profile's cms.mode serves otherwise");
    return uetd_exit_unless(
        read_device(arguments, &config, error) && read_load(arguments, &config, error) &&
        read_network(arguments, &config, error) && write_capture(&config, path, error));
}

const struct uetd_command uetd_command_gen = {
    .name = "gen",
    .operands = "",
    .summary = "Write a capture of the model's traffic",
    .example = "uetdrill gen --packets 5000 --pdcs 8 --loss 1% --reorder 16 --out sprayed.pcap",
    .options =
        (const struct uetd_cli_option[]){
            {"out", "FILE", "pcap if it ends in .pcap, else pcapng; - is standard output"},
            {"packets", "N", "how many packets, in both directions together (default: 1000)"},
            {"size", "BYTES", "the size of each message (default: 10000)"},
            {"op", "NAME", "write, read, send, tagged, atomic, fetch or mixed (default: write)"},
            {"mode", "rud|rod|rudi|uud", "the delivery mode (default: rud)"},
            {"pdcs", "N", "how many PDCs share the messages (default: 1)"},
            {"loss", "P%", "the share of packets that the network loses"},
            {"reorder", "DEPTH", "how many later packets may overtake one"},
            {"vantage", "target|initiator", "at whose port to capture (default: target)"},
            {"fault", "NAME", "give both ends this fault, from `list faults`"},
            {"variant", "NAME", "make both ends take a legal choice, from `list variants`"},
            {"dut", "FILE.ini", "take addresses, encapsulation and parameters from a profile"},
            {"protect", "none|crc",
             "whether packets end in a CRC, are encrypted, or neither (default: crc)"},
            {"port", "N", "the UDP destination port (default: 4793)"},
            {"mtu", "N", "the payload MTU (default: 4096)"},
            {"incast", "N",
             "instead: N senders write --size bytes (default: 2000000) through one switch"},
            {"cc", "nscc|rccc|both", "the congestion control of the incast (default: nscc)"},
            {"seed", "N", "the same seed gives the same bytes (default: 1)"},
            {0}},
    .run = run,
};
