/* Writes mutated inputs to files, for a parser that cannot link the library. */
#ifndef UETD_BLACKBOX_CORPUS_H
#define UETD_BLACKBOX_CORPUS_H

#include "profile/profile.h"

#include <uetdrill/fuzz.h>

struct uetd_corpus_config {
    const struct uetd_profile *profile; /* for the encapsulation, addresses and keys */
    enum uetd_fuzz_layer layer;
    uint64_t count;
    uint64_t seed;
    const char *folder;
};

/* FOLDER/raw/N.bin is frame N of FOLDER/corpus.pcap, from the layer on. */
UETD_MUST_USE bool uetd_corpus_emit(const struct uetd_corpus_config *config,
                                    struct uetd_error *error);

#endif
