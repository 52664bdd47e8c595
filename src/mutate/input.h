/* A fuzzer's input: one Ethernet frame, or a classic pcap file of several. Any bytes are one. */
#ifndef UETD_MUTATE_INPUT_H
#define UETD_MUTATE_INPUT_H

#include <uetdrill/codec.h>

#define UETD_LONGEST_PAUSE (10 * UETD_SECOND)

enum {
    UETD_SEQUENCE_LIMIT = 64,
    UETD_SEQUENCE_ROOM = 24 + UETD_SEQUENCE_LIMIT * (16 + UETD_MAX_FRAME),
};

struct uetd_timed_frame {
    uetd_time pause; /* since the frame before */
    const uint8_t *bytes;
    size_t length;
};

struct uetd_fuzz_sequence {
    size_t count;
    struct uetd_timed_frame frames[UETD_SEQUENCE_LIMIT];
};

/* The frames borrow from the input. Whatever exceeds a limit is cut off. */
void uetd_sequence_read(struct uetd_bytes input, struct uetd_fuzz_sequence *sequence);

/* Writes as much as fits, as a pcap file, and returns its length. */
size_t uetd_sequence_write(const struct uetd_fuzz_sequence *sequence, uint8_t *output, size_t room);

/*
 * Fills in what the wire leaves open: the usual UDP port and, unless `protect_given`, a CRC if a
 * frame has a good one.
 */
void uetd_sequence_guess_wire(const struct uetd_fuzz_sequence *sequence, bool protect_given,
                              struct uetd_wire *wire);

/* Whether libFuzzer or AFL++ gives a file this name: "crash-da39...", "id:000000,sig:06,...". */
bool uetd_is_fuzzers_name(const char *name);

#endif
