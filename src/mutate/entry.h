/* The part of a frame that a parser gets, by the layer at which it enters. */
#ifndef UETD_MUTATE_ENTRY_H
#define UETD_MUTATE_ENTRY_H

#include "mutate/frame.h"

/*
 * Decodes and opens the frame. The entry lies in the frame or in `plaintext`. False if the layers
 * below would not hand it up.
 */
UETD_MUST_USE bool uetd_fuzz_entry(const struct uetd_mutate_setup *setup,
                                   const struct uetd_timed_frame *frame,
                                   uint8_t plaintext[UETD_MAX_FRAME], struct uetd_packet *packet,
                                   struct uetd_bytes *entry);

#endif
