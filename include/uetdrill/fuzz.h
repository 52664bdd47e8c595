/*
 * Fuzzes your own parser or stack under libFuzzer or AFL++, and compares it with our codec.
 *
 * An input is one Ethernet frame, or a classic pcap file of several, whatever layer the parser
 * enters at. So any capture is a seed, and `uetdrill decode` explains a failing sequence.
 */
#ifndef UETDRILL_FUZZ_H
#define UETDRILL_FUZZ_H

#include <uetdrill/codec.h>

#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where the parser enters. PDS and SES get plaintext, without the CRC or ICV. */
enum uetd_fuzz_layer {
    UETD_FUZZ_ETHERNET,
    UETD_FUZZ_IP,
    UETD_FUZZ_PDS,
    UETD_FUZZ_SES,
};

/* A secure domain in direct mode, with one key under AN 0. */
struct uetd_fuzz_key {
    uint32_t sdi;
    uint8_t key[32];
    uint8_t iv_mask[12];
};

/* What the mutator must know. */
struct uetd_fuzz_format {
    enum uetd_fuzz_layer layer;
    bool sequences;                  /* the stack keeps state from packet to packet */
    struct uetd_wire wire;           /* with neither a port nor a protocol: UDP port 4793 */
    const struct uetd_fuzz_key *key; /* for UETD_PROTECT_TSS */
    /* Optional: sets the addresses, JobID and memory key that new packets start from. */
    void (*address)(struct uetd_packet *packet);
};

enum uetd_fuzz_answer {
    UETD_FUZZ_NO_OPINION, /* also for a packet that is not for it, or of a feature that it lacks */
    UETD_FUZZ_ACCEPTED,
    UETD_FUZZ_REFUSED, /* as malformed or corrupt */
};

/* One packet's way through the parser. */
struct uetd_fuzz_call;

struct uetd_fuzz_adapter {
    const struct uetd_fuzz_format *format;
    /* The bytes are an allocation of just that length, so a sanitizer sees any read past them. */
    enum uetd_fuzz_answer (*parse)(const uint8_t *bytes, size_t length,
                                   struct uetd_fuzz_call *call);

    /* The rest is optional. */
    void (*init)(void);           /* once */
    void (*reset)(void);          /* before each sequence, or each packet if there are none */
    void (*clock)(uetd_time now); /* before each packet; counts from 0 at the reset */
    bool stops_after_pds;         /* the parser leaves the SES header to someone else */
};

/*
 * Reports a field by the name that `uetdrill decode --format tsv` prints, or the payload's size as
 * "bytes". The values count if the packet is then accepted.
 */
void uetd_fuzz_saw(struct uetd_fuzz_call *call, const char *field, uint64_t value);

/* pds.next_hdr, which a parser that enters at SES cannot see. */
unsigned uetd_fuzz_next_hdr(const struct uetd_fuzz_call *call);

/* The macros below call the rest. A constructor gives NULL if memory runs out. */

struct uetd_fuzz_target;
UETD_MUST_USE struct uetd_fuzz_target *
uetd_fuzz_target_new(const struct uetd_fuzz_adapter *adapter);
void uetd_fuzz_target_free(struct uetd_fuzz_target *target);

/* Runs one input. False if the parser and our codec disagree; the error says how. */
UETD_MUST_USE bool uetd_fuzz_run(struct uetd_fuzz_target *target, const uint8_t *input,
                                 size_t length, struct uetd_error *error);

/* The engine's own mutator, which knows the values that the target compared its input with. */
typedef size_t uetd_fuzz_engine(uint8_t *bytes, size_t length, size_t room);

struct uetd_mutator;
UETD_MUST_USE struct uetd_mutator *uetd_fuzz_mutator_new(const struct uetd_fuzz_format *format,
                                                         uetd_fuzz_engine *engine /* or NULL */,
                                                         uint64_t seed);
void uetd_mutator_free(struct uetd_mutator *mutator);

/*
 * Mutates an input, perhaps with parts of another (which may be empty). The result has at most
 * `room` bytes, and lasts until the next call.
 */
const uint8_t *uetd_mutate(struct uetd_mutator *mutator, struct uetd_bytes input,
                           struct uetd_bytes other, size_t room, size_t *length);

/* The same in libFuzzer's terms: the result goes to `output`, which may be the input. */
size_t uetd_mutate_into(struct uetd_mutator *mutator, uint64_t seed, struct uetd_bytes input,
                        struct uetd_bytes other, uint8_t *output, size_t room);

/* What the engines call, and offer. */
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length);
size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t length, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *input, size_t length, const uint8_t *other,
                                 size_t other_length, uint8_t *output, size_t room, unsigned seed);
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);
void *afl_custom_init(void *afl, unsigned seed);
size_t afl_custom_fuzz(void *mutator, uint8_t *input, size_t length, const uint8_t **output,
                       uint8_t *other, size_t other_length, size_t room);
void afl_custom_deinit(void *mutator);

#ifdef __cplusplus
}
#endif

/* Defines the entry point of both engines. A disagreement aborts, as a crash does. */
#define UETD_FUZZ_TARGET(adapter)                                   \
    int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length) \
    {                                                               \
        static struct uetd_fuzz_target *target;                     \
        struct uetd_error error = {"out of memory"};                \
        if (!target)                                                \
            target = uetd_fuzz_target_new(adapter);                 \
        if (target && uetd_fuzz_run(target, input, length, &error)) \
            return 0;                                               \
        fprintf(stderr, "uetdrill: %s\n", error.text);              \
        abort();                                                    \
    }

/*
 * Defines the mutator of both engines. libFuzzer finds it in the program. AFL++ wants it as a
 * shared object, in AFL_CUSTOM_MUTATOR_LIBRARY.
 */
#define UETD_FUZZ_MUTATOR(format)                                                                \
    size_t LLVMFuzzerCustomCrossOver(const uint8_t *input, size_t length, const uint8_t *other,  \
                                     size_t other_length, uint8_t *output, size_t room,          \
                                     unsigned seed)                                              \
    {                                                                                            \
        static struct uetd_mutator *mutator;                                                     \
        struct uetd_bytes first = {input, length, length};                                       \
        struct uetd_bytes second = {other, other_length, other_length};                          \
        if (!mutator && !(mutator = uetd_fuzz_mutator_new(format, LLVMFuzzerMutate, 0)))         \
            abort();                                                                             \
        return uetd_mutate_into(mutator, seed, first, second, output, room);                     \
    }                                                                                            \
    size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t length, size_t room, unsigned seed)    \
    {                                                                                            \
        return LLVMFuzzerCustomCrossOver(input, length, NULL, 0, input, room, seed);             \
    }                                                                                            \
    void *afl_custom_init(void *afl, unsigned seed)                                              \
    {                                                                                            \
        struct uetd_mutator *mutator = uetd_fuzz_mutator_new(format, NULL, seed);                \
        (void)afl;                                                                               \
        if (!mutator)                                                                            \
            abort();                                                                             \
        return mutator;                                                                          \
    }                                                                                            \
    size_t afl_custom_fuzz(void *mutator, uint8_t *input, size_t length, const uint8_t **output, \
                           uint8_t *other, size_t other_length, size_t room)                     \
    {                                                                                            \
        struct uetd_bytes first = {input, length, length};                                       \
        struct uetd_bytes second = {other, other_length, other_length};                          \
        *output = uetd_mutate((struct uetd_mutator *)mutator, first, second, room, &length);     \
        return length;                                                                           \
    }                                                                                            \
    void afl_custom_deinit(void *mutator)                                                        \
    {                                                                                            \
        uetd_mutator_free((struct uetd_mutator *)mutator);                                       \
    }

#endif
