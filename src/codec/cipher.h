/* Seals and opens the TSS packets of one secure domain: AES-256-GCM, through OpenSSL. */
#ifndef UETD_CODEC_CIPHER_H
#define UETD_CODEC_CIPHER_H

#include "codec/domain.h"
#include "codec/seal_error.h"

#include <uetdrill/codec.h>

/* NULL is a cipher too: it seals and opens nothing. */
struct uetd_cipher;

/* Copies the settings and keys; freeing wipes them. NULL if memory runs out or OpenSSL fails. */
UETD_MUST_USE struct uetd_cipher *uetd_cipher_new(const struct uetd_domain *domain);
void uetd_cipher_free(struct uetd_cipher *cipher);

/*
 * uetd_encode, then sealing if the packet has TSS, unless it is UETD_SEALED and has its ICV. The
 * TSS header goes out as given; an AN with no key gets the other one's. 0 if the packet does not
 * fit or there is no key.
 *
 * Under keys with a counter source, the counter is first raised to one that is free, so no caller
 * can repeat an IV; 0 if none is. The same packet with the same counter gives the same bytes again.
 */
UETD_MUST_USE size_t uetd_cipher_encode(struct uetd_cipher *cipher,
                                        const struct uetd_packet *packet,
                                        enum uetd_seal_error seal_error, uint8_t *frame,
                                        size_t size);

/* For the model's fault of a repeated IV alone: the next packet gets the counter of the last one.
 */
void uetd_cipher_repeat_counter(struct uetd_cipher *cipher);

/*
 * Both take a packet fresh from the decoder, and leave alone one that is not UETD_SEALED. They set
 * icv_state; if they open the packet they decode the rest, whose payload then lies in `plaintext`
 * (room for payload_captured bytes). Both return packet->status.
 *
 * A member opens what verifies, and a trimmed packet without proof (TSS-050).
 */
enum uetd_status uetd_cipher_open(struct uetd_cipher *cipher, enum uetd_seal_error seal_error,
                                  struct uetd_packet *packet, uint8_t *plaintext);

/*
 * An observer also opens what verifies with a seal error. A wrong key must not make it judge noise,
 * so it opens trimmed and snapped packets only under a key that has verified or sealed another.
 */
enum uetd_status uetd_cipher_observe(struct uetd_cipher *cipher, struct uetd_packet *packet,
                                     uint8_t *plaintext);

#endif
