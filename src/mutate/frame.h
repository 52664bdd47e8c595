/* A frame while it is being mutated: TSS is opened in place, and trailers are stale. */
#ifndef UETD_MUTATE_FRAME_H
#define UETD_MUTATE_FRAME_H

#include "codec/cipher.h"
#include "codec/envelope.h"
#include "mutate/input.h"

#include <uetdrill/fuzz.h>

/* How packets are carried, and who reads them. */
struct uetd_mutate_setup {
    enum uetd_fuzz_layer layer;
    bool sequences;
    struct uetd_wire wire;
    struct uetd_cipher *cipher; /* may be NULL */
    uint32_t sdi;
    struct uetd_packet sample; /* see uetd_stock_sample */
};

struct uetd_open_frame {
    uint8_t bytes[UETD_MAX_FRAME];
    size_t length;
    struct uetd_packet packet; /* as uetd_open_frame_look left it */
};

/* Free setup->cipher afterwards. False if memory or OpenSSL fails. */
UETD_MUST_USE bool uetd_mutate_setup_read(const struct uetd_fuzz_format *format,
                                          struct uetd_mutate_setup *setup);

/* Copies a frame, without its padding, and decrypts it whatever its ICV. */
void uetd_open_frame_load(const struct uetd_mutate_setup *setup,
                          const struct uetd_timed_frame *from, struct uetd_open_frame *frame);

/* Encodes a packet, which may borrow from the frame. One that does not fit changes nothing. */
void uetd_open_frame_encode(const struct uetd_mutate_setup *setup, struct uetd_packet packet,
                            struct uetd_open_frame *frame);

/* Decodes it anew. */
void uetd_open_frame_look(const struct uetd_mutate_setup *setup, struct uetd_open_frame *frame);

/* Replaces `removed` bytes with others (NULL: zeros), which lie outside the frame. */
void uetd_open_frame_replace(struct uetd_open_frame *frame, size_t offset, size_t removed,
                             const uint8_t *bytes, size_t added);

/* Where the PDS header starts, and the trailer. False if the frame is no UET packet. */
UETD_MUST_USE bool uetd_open_frame_body(const struct uetd_open_frame *frame, size_t *start,
                                        size_t *end);

/* Makes the IP and UDP lengths fit the frame, and decodes it anew. */
void uetd_open_frame_measure(const struct uetd_mutate_setup *setup, struct uetd_open_frame *frame);

/* Writes the IP checksum, and the CRC or ICV where the IP length puts it. */
void uetd_open_frame_close(const struct uetd_mutate_setup *setup, struct uetd_open_frame *frame);

#endif
