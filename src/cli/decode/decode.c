#include "base/cursor.h"
#include "base/error.h"
#include "base/foreign.h"
#include "cli/decode/link.h"
#include "cli/decode/listing.h"
#include "cli/decode/wireshark.h"
#include "cli/options/capture.h"
#include "codec/roce.h"
#include "mutate/input.h"
#include "os/output.h"
#include "report/store/files.h"

#include <stdlib.h>

enum decode_format {
    FORMAT_TEXT,
    FORMAT_TSV
};

struct decoder {
    unsigned format;
    const struct uetd_profile *profile;
    struct uetd_ledger *ledger;
    uint64_t good_icvs, bad_icvs;
    struct uetd_listing listing;
    struct uetd_link_listing link;
};

static void print_roce(struct decoder *decoder, const struct uetd_seen *seen,
                       const struct uetd_roce *roce)
{
    char text[UETD_SUMMARY_TEXT];
    if (decoder->format == FORMAT_TEXT) {
        uetd_roce_summary(roce, text);
        uetd_listing_line(&decoder->listing, seen, text);
        return;
    }
    uetd_listing_fields(&decoder->listing, seen);
    for (const struct uetd_roce_field *field = uetd_roce_fields; field->name; field++)
        if (UETD_IN(field->header, roce->headers))
            uetd_listing_value(&decoder->listing, seen->frame.number, field->name,
                               uetd_roce_get(field, roce));
}

/* Every frame comes here. A protocol beside UET prints its own frames, and returns. */
static void print_frame(struct decoder *decoder, struct uetd_seen *seen)
{
    struct uetd_roce roce;
    decoder->good_icvs += seen->packet.icv_state == UETD_ICV_GOOD;
    decoder->bad_icvs += seen->packet.icv_state == UETD_ICV_BAD;
    if (uetd_link_list_frame(&decoder->link, seen))
        return;
    if (!seen->is_stray && uetd_roce_decode(&seen->packet, &roce))
        print_roce(decoder, seen, &roce);
    else if (decoder->format == FORMAT_TSV)
        uetd_listing_fields(&decoder->listing, seen);
    else
        uetd_listing_line(&decoder->listing, seen, NULL);
}

static enum uetd_exit print_all(struct decoder *decoder, struct uetd_traffic_config *config,
                                struct uetd_error *error)
{
    decoder->link = (struct uetd_link_listing){
        .listing = &decoder->listing,
        .as_fields = decoder->format == FORMAT_TSV,
        .layout = decoder->profile ? &decoder->profile->link.layout : NULL};
    config->frames.other_file = uetd_link_list_trace;
    config->frames.context = &decoder->link;
    struct uetd_traffic *traffic = uetd_traffic_open(config, decoder->ledger, error);
    if (!traffic)
        return UETD_EXIT_ERROR;
    decoder->listing.stream = stdout;
    if (decoder->format == FORMAT_TSV)
        puts("frame\tfield\tvalue");
    for (struct uetd_seen *seen; !ferror_unlocked(stdout) && (seen = uetd_traffic_next(traffic));)
        print_frame(decoder, seen);
    uetd_listing_flush(&decoder->listing);
    fflush(stdout);

    if (decoder->bad_icvs && !decoder->good_icvs)
        uetd_ledger_note(decoder->ledger, "likely a wrong key: it fits no packet");
    struct uetd_traffic_totals totals;
    bool sound = uetd_traffic_close(traffic, &totals, error);
    for (size_t i = 0; i < decoder->ledger->notes.count; i++)
        uetd_foreign_line(stderr, "note: %s", decoder->ledger->notes.items[i].text);
    if (sound && totals.frames.interrupted)
        sound = UETD_FAIL(error, "interrupted");
    return uetd_exit_unless(sound);
}

/* Whether a file has a fuzzer's name, or starts as an Ethernet frame with IP or a VLAN tag does. */
static bool is_raw_input(const char *path)
{
    enum {
        TYPE_OFFSET = 12
    };
    static const uint64_t starts[] = {0x08004, 0x86dd6, 0x81000, 0x88a80};
    const char *slash = strrchr(path, '/');
    char start[TYPE_OFFSET + 4];
    if (uetd_is_fuzzers_name(slash ? slash + 1 : path))
        return true;
    if (uetd_output_peek(path, start, sizeof start) < sizeof start - 1)
        return false;
    uint64_t type_and_version = uetd_load((uint8_t *)start + TYPE_OFFSET, 3) >> 4;
    return UETD_AMONG(type_and_version, starts, UETD_COUNT(starts));
}

static void print_sequence(struct decoder *decoder, const struct uetd_fuzz_sequence *sequence,
                           const struct uetd_wire *wire, struct uetd_cipher *cipher)
{
    struct uetd_seen seen = {.frame.link_type = UETD_LINK_ETHERNET};
    for (size_t i = 0; i < sequence->count; i++) {
        const struct uetd_timed_frame *frame = &sequence->frames[i];
        uint8_t plaintext[UETD_MAX_FRAME];
        seen.frame.number = i + 1;
        seen.frame.time += frame->pause;
        seen.frame.bytes = (struct uetd_bytes){frame->bytes, frame->length, frame->length};
        seen.is_uet = uetd_decode(wire, seen.frame.bytes, &seen.packet) != UETD_NOT_UET;
        uetd_cipher_open(cipher, UETD_SEAL_ERROR_NONE, &seen.packet, plaintext);
        if (decoder->format == FORMAT_TSV)
            uetd_listing_fields(&decoder->listing, &seen);
        else
            uetd_listing_line(&decoder->listing, &seen, NULL);
    }
    uetd_listing_flush(&decoder->listing);
}

/* Reads each file as a harness does. */
static enum uetd_exit print_raw(struct decoder *decoder, const struct uetd_traffic_config *config,
                                struct uetd_error *error)
{
    enum {
        INPUT_LIMIT = 16 << 20
    };
    struct uetd_cipher *cipher = config->domain ? uetd_cipher_new(config->domain) : NULL;
    decoder->listing.stream = stdout;
    if (decoder->format == FORMAT_TSV)
        puts("frame\tfield\tvalue");
    size_t done = 0;
    for (; done < config->frames.path_count; done++) {
        struct uetd_fuzz_sequence sequence;
        struct uetd_wire wire = config->wire;
        size_t length;
        char *bytes = uetd_file_read(config->frames.paths[done], INPUT_LIMIT, &length, error);
        if (!bytes)
            break;
        uetd_sequence_read((struct uetd_bytes){(uint8_t *)bytes, length, length}, &sequence);
        uetd_sequence_guess_wire(&sequence, config->protect_given, &wire);
        print_sequence(decoder, &sequence, &wire, cipher);
        free(bytes);
    }
    uetd_cipher_free(cipher);
    return done == config->frames.path_count ? UETD_EXIT_OK : UETD_EXIT_ERROR;
}

static enum uetd_exit print_files(struct decoder *decoder, const struct uetd_arguments *arguments,
                                  struct uetd_traffic_config *config, struct uetd_error *error)
{
    bool are_raw = true;
    for (size_t i = 0; i < arguments->operand_count; i++)
        are_raw &= is_raw_input(arguments->operands[i]);
    if (!are_raw && !uetd_argument(arguments, "raw"))
        return print_all(decoder, config, error);
    if (!config->frames.filter && !config->frames.count)
        return print_raw(decoder, config, error);
    return UETD_REFUSE(error, "--filter and --count are for captures, not for a fuzzer's input");
}

static enum uetd_exit emit_wireshark(const struct uetd_arguments *arguments,
                                     struct uetd_error *error)
{
    if (arguments->operand_count || uetd_argument_first(arguments, true, "format filter count"))
        return UETD_REFUSE(error,
                           "--emit-wireshark reads no capture, and prints to standard output: "
                           "`uetdrill decode --emit-wireshark >uetdrill.lua`");
    struct uetd_traffic_config config;
    const struct uetd_profile *profile;
    bool read = uetd_arguments_traffic(arguments, "dut", &config, &profile, error);
    if (read)
        uetd_wireshark_print(&config.wire, config.protect_given, stdout);
    return uetd_exit_unless(read);
}

static enum uetd_exit run(const struct uetd_arguments *arguments, struct uetd_error *error)
{
    static const char *const formats[] = {"text", "tsv", NULL};
    if (uetd_argument(arguments, "emit-wireshark"))
        return emit_wireshark(arguments, error);
    enum uetd_exit status = UETD_EXIT_ERROR;
    struct uetd_traffic_config config;
    struct decoder decoder = {.ledger = uetd_ledger_new()};
    if (!decoder.ledger)
        (void)UETD_FAIL_MEMORY(error);
    else if (!arguments->operand_count)
        uetd_error_set(error, "decode needs a capture file, or - for standard input");
    else if (uetd_argument_choice(arguments, "format", formats, &decoder.format, error) &&
             uetd_arguments_traffic(arguments, "dut", &config, &decoder.profile, error))
        status = print_files(&decoder, arguments, &config, error);
    uetd_ledger_free(decoder.ledger);
    return status;
}

const struct uetd_command uetd_command_decode = {
    .name = "decode",
    .operands = "CAPTURE...",
    .summary = "Print the packets of a capture",
    .details = "With `--emit-wireshark` it prints a Lua dissector that has the same fields. "
               "`--dut`, `--port`, `--ip-protocol` and `--protect` then set the defaults of its "
               "preferences.",
    .example = "uetdrill decode --format tsv port1.pcapng\n"
               "uetdrill decode --emit-wireshark >uetdrill.lua",
    .options =
        (const struct uetd_cli_option[]){
            {"format", "text|tsv", "one line a packet, or frame, field and value"},
            UETD_CAPTURE_OPTIONS,
            {"raw", NULL, "read each file as a fuzzer's input, even if it does not look like one"},
            {"emit-wireshark", NULL, "print a dissector for Wireshark instead"},
            {0}},
    .run = run,
};
