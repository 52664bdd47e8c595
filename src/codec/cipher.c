#include "codec/cipher.h"

#include "base/array.h"
#include "base/random.h"
#include "codec/envelope.h"
#include "codec/kdf.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

enum {
    CACHE_SIZE = 256,
    SEARCH_LIMIT =
        64, /* fruitless searches for a seal error in a row; a wrong key would cost many */
    LOW_COUNTERS = 32, /* scripts choose these, so newer ones do not push them out */
    RECENT_COUNTERS = 256,
};

struct derived_key {
    struct uetd_kdf_input input;
    struct uetd_secret secret;
};

struct association {
    struct derived_key cache[CACHE_SIZE];
    bool proven;
};

/* A packet that was given a free counter. */
struct numbered_packet {
    uint8_t
        digest[SHA256_DIGEST_LENGTH]; /* of what the seal covers, with the counter it asked for */
    uint64_t tsc;
};

struct uetd_cipher {
    struct numbered_packet numbered[LOW_COUNTERS + RECENT_COUNTERS];
    struct uetd_domain domain;
    struct uetd_keys keys;
    struct association associations[UETD_ASSOCIATIONS];
    EVP_CIPHER_CTX *gcm;
    unsigned fruitless_searches;
    uint64_t last_tsc;
    bool repeats_counter;
};

/* One packet's bytes. The offsets count from `frame`. */
struct job {
    const struct uetd_packet *packet;
    enum uetd_seal_error seal_error;
    const uint8_t *frame;
    size_t body;     /* just past the TSS header */
    size_t end;      /* of the ciphertext */
    uint8_t *output; /* takes the bytes from body to end */
};

struct uetd_cipher *uetd_cipher_new(const struct uetd_domain *domain)
{
    struct uetd_cipher *cipher = OPENSSL_zalloc(sizeof *cipher);
    if (!cipher)
        return NULL;
    cipher->domain = *domain;
    cipher->domain.keys = &cipher->keys;
    if (domain->keys)
        cipher->keys = *domain->keys;
    cipher->gcm = EVP_CIPHER_CTX_new();
    if (cipher->gcm && EVP_CipherInit_ex2(cipher->gcm, EVP_aes_256_gcm(), NULL, NULL, 1, NULL))
        return cipher;
    uetd_cipher_free(cipher);
    return NULL;
}

void uetd_cipher_free(struct uetd_cipher *cipher)
{
    if (cipher)
        EVP_CIPHER_CTX_free(cipher->gcm);
    OPENSSL_clear_free(cipher, sizeof *cipher);
}

static unsigned association_of(const struct uetd_cipher *cipher, const struct uetd_packet *packet)
{
    unsigned an = packet->tss.an % UETD_ASSOCIATIONS;
    return cipher->keys.present[an] ? an : !an;
}

static const struct uetd_secret *secret_for(struct uetd_cipher *cipher, const struct job *job)
{
    unsigned an = association_of(cipher, job->packet);
    if (!cipher->keys.present[an])
        return NULL;
    struct uetd_kdf_input input = uetd_kdf_input(&cipher->domain, job->packet, job->seal_error);
    if (!input.length)
        return &cipher->keys.secrets[an];

    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof input.bytes; i += sizeof hash)
        hash = uetd_mix(hash ^ uetd_load(input.bytes + i, sizeof hash));
    struct derived_key *slot = &cipher->associations[an].cache[hash % CACHE_SIZE];
    if (memcmp(&slot->input, &input, sizeof input) != 0) {
        if (!uetd_kdf_derive(cipher->keys.secrets[an].key, input, &slot->secret))
            return NULL;
        slot->input = input;
    }
    return &slot->secret;
}

static uint32_t source_in_iv(const struct uetd_packet *packet, enum uetd_seal_error seal_error)
{
    if (seal_error == UETD_SEAL_ERROR_IV_WITHOUT_SOURCE)
        return 0;
    if (packet->tss.sp)
        return packet->tss.ssi;
    return packet->ipv6 ? packet->tss.sdi : (uint32_t)packet->ip.src.low;
}

/* TSS-010, TSS-011. */
static bool set_key_and_iv(struct uetd_cipher *cipher, const struct job *job, bool sealing)
{
    const struct uetd_packet *packet = job->packet;
    const struct uetd_secret *secret = secret_for(cipher, job);
    if (!secret)
        return false;
    uint8_t iv[UETD_IV_SIZE];
    uetd_store(iv, 4, source_in_iv(packet, job->seal_error));
    uetd_store(iv + 4, 8, packet->tss.tsc);
    for (size_t i = 0; i < sizeof iv && job->seal_error != UETD_SEAL_ERROR_NO_IV_MASK; i++)
        iv[i] ^= secret->iv_mask[i];
    bool done = EVP_CipherInit_ex2(cipher->gcm, NULL, secret->key, iv, sealing, NULL);
    OPENSSL_cleanse(iv, sizeof iv);
    return done;
}

/* With no output, the bytes are AAD. */
static bool feed(struct uetd_cipher *cipher, uint8_t *output, const uint8_t *bytes, size_t length)
{
    int written;
    return !length || EVP_CipherUpdate(cipher->gcm, output, &written, bytes, (int)length);
}

static size_t aad_start(const struct uetd_cipher *cipher, const struct uetd_packet *packet)
{
    size_t tss = packet->headers[UETD_LAYER_TSS].offset;
    size_t ip = packet->headers[UETD_LAYER_IP].offset;
    if (cipher->domain.aad_before)
        return tss - UETD_MIN(tss, cipher->domain.aad_before);
    return ip + (packet->ipv6 ? UETD_IPV6_SOURCE : UETD_IPV4_SOURCE);
}

/* TSS-006, TSS-008, TSS-009. */
static bool feed_aad(struct uetd_cipher *cipher, const struct job *job, size_t end)
{
    static const uint8_t masked[UETD_CHECKSUM_SIZE];
    const struct uetd_packet *packet = job->packet;
    size_t carrier = packet->headers[UETD_LAYER_CARRIER].offset;
    size_t start = aad_start(cipher, packet);
    if (job->seal_error == UETD_SEAL_ERROR_AAD_WITHOUT_ADDRESSES)
        start = carrier;
    if (job->seal_error == UETD_SEAL_ERROR_NO_AAD)
        return true;

    size_t checksum = carrier + UETD_UDP_CHECKSUM;
    if (!packet->native && !cipher->domain.covers_udp_checksum && start <= checksum) {
        if (!feed(cipher, NULL, job->frame + start, checksum - start) ||
            !feed(cipher, NULL, masked, sizeof masked))
            return false;
        start = checksum + sizeof masked;
    }
    return feed(cipher, NULL, job->frame + start, end - start);
}

/* All but the ICV. */
static bool transform(struct uetd_cipher *cipher, const struct job *job, bool sealing)
{
    size_t length = job->end - job->body;
    size_t clear = job->seal_error == UETD_SEAL_ERROR_NOT_ENCRYPTED
                       ? length
                       : UETD_MIN(length, cipher->domain.clear_after);
    if (clear)
        memmove(job->output, job->frame + job->body, clear);
    return set_key_and_iv(cipher, job, sealing) && feed_aad(cipher, job, job->body + clear) &&
           feed(cipher, job->output + clear, job->frame + job->body + clear, length - clear);
}

static bool finish(struct uetd_cipher *cipher)
{
    uint8_t nothing[EVP_MAX_BLOCK_LENGTH];
    int written;
    return EVP_CipherFinal_ex(cipher->gcm, nothing, &written);
}

static size_t body_offset(const struct uetd_packet *packet)
{
    const struct uetd_header *tss = &packet->headers[UETD_LAYER_TSS];
    return (size_t)tss->offset + tss->length;
}

/* Gives a packet, which `frame` holds unsealed up to `end`, a counter that is its alone. */
static bool renumber(struct uetd_cipher *cipher, struct uetd_packet *packet,
                     enum uetd_seal_error seal_error, const uint8_t *frame, size_t end)
{
    if (cipher->repeats_counter) {
        cipher->repeats_counter = false;
        packet->tss.tsc = cipher->last_tsc;
        return true;
    }
    uint64_t wanted = uetd_tsc_counter(packet->tss.tsc);
    struct numbered_packet *earlier =
        &cipher->numbered[wanted < LOW_COUNTERS ? wanted : LOW_COUNTERS + wanted % RECENT_COUNTERS];
    struct numbered_packet this = {.tsc = packet->tss.tsc};
    size_t start = aad_start(cipher, packet);
    if (!SHA256(frame + start, end - start, this.digest))
        return false;
    this.digest[0] ^= (uint8_t)seal_error;
    if (memcmp(this.digest, earlier->digest, sizeof this.digest) != 0) {
        struct uetd_counter_source *counters = cipher->keys.counters;
        if (!counters->take(counters, cipher->keys.secrets[association_of(cipher, packet)].key,
                            source_in_iv(packet, seal_error), &this.tsc))
            return false;
        *earlier = this;
    }
    packet->tss.tsc = cipher->last_tsc = earlier->tsc;
    return true;
}

void uetd_cipher_repeat_counter(struct uetd_cipher *cipher)
{
    if (cipher)
        cipher->repeats_counter = true;
}

size_t uetd_cipher_encode(struct uetd_cipher *cipher, const struct uetd_packet *packet,
                          enum uetd_seal_error seal_error, uint8_t *frame, size_t size)
{
    bool sealed =
        packet->status == UETD_SEALED && (packet->icv.high || packet->icv.low || packet->trimmed);
    if (!cipher || packet->protect != UETD_PROTECT_TSS || sealed)
        return uetd_encode(packet, frame, size);

    struct uetd_packet planned = *packet;
    size_t surplus = seal_error == UETD_SEAL_ERROR_CRC_AFTER_ICV ? UETD_CRC_SIZE : 0;
    size_t end = uetd_packet_plan(&planned) + planned.payload_size;
    if (surplus) {
        /* Only the lengths are to grow: a snapped payload is filled up with zeros. */
        planned.payload_captured =
            packet->snapped ? packet->payload_captured : packet->payload_size;
        planned.snapped = true;
        planned.payload_size += UETD_CRC_SIZE;
    }
    size_t length = uetd_encode(&planned, frame, size);
    if (!length)
        return 0;
    if (cipher->keys.counters && (!renumber(cipher, &planned, seal_error, frame, end) ||
                                  !uetd_encode(&planned, frame, size)))
        return 0;
    size_t body = body_offset(&planned);
    struct job job = {&planned, seal_error, frame, body, end, frame + body};
    if (!transform(cipher, &job, true) || !finish(cipher) ||
        !EVP_CIPHER_CTX_ctrl(cipher->gcm, EVP_CTRL_AEAD_GET_TAG, UETD_ICV_SIZE, frame + end))
        return 0;
    if (surplus)
        uetd_store(frame + length - surplus, surplus,
                   uetd_packet_crc(&planned, frame, length - surplus));
    cipher->associations[association_of(cipher, packet)].proven = true;
    return length;
}

static struct job opening(const struct uetd_packet *packet, enum uetd_seal_error seal_error,
                          uint8_t *plaintext)
{
    size_t body = body_offset(packet);
    return (struct job){
        packet,   seal_error, packet->payload - body, body, body + packet->payload_captured,
        plaintext};
}

static bool open_verified(struct uetd_cipher *cipher, enum uetd_seal_error seal_error,
                          struct uetd_packet *packet, uint8_t *plaintext)
{
    struct job job = opening(packet, seal_error, plaintext);
    if (seal_error == UETD_SEAL_ERROR_CRC_AFTER_ICV)
        job.end -= UETD_MIN(packet->payload_captured, (size_t)UETD_CRC_SIZE);
    uint8_t icv[UETD_ICV_SIZE];
    memcpy(icv, job.frame + job.end, sizeof icv);
    if (!transform(cipher, &job, false) ||
        !EVP_CIPHER_CTX_ctrl(cipher->gcm, EVP_CTRL_AEAD_SET_TAG, sizeof icv, icv) ||
        !finish(cipher)) {
        packet->icv_state = UETD_ICV_BAD;
        return false;
    }
    cipher->associations[association_of(cipher, packet)].proven |=
        seal_error == UETD_SEAL_ERROR_NONE;
    packet->icv_state = UETD_ICV_GOOD;
    packet->icv_seal_error = (uint8_t)seal_error;
    size_t length = job.end - job.body;
    uetd_decode_opened((struct uetd_bytes){plaintext, length, length}, packet);
    return true;
}

static void open_unverified(struct uetd_cipher *cipher, enum uetd_seal_error seal_error,
                            struct uetd_packet *packet, uint8_t *plaintext)
{
    struct job job = opening(packet, seal_error, plaintext);
    if (transform(cipher, &job, false))
        uetd_decode_opened(
            (struct uetd_bytes){plaintext, packet->payload_captured, packet->payload_size}, packet);
}

static bool has_key(const struct uetd_cipher *cipher, struct uetd_packet *packet)
{
    if (!cipher || packet->status != UETD_SEALED)
        return false;
    if (packet->tss.sdi == cipher->domain.sdi && cipher->keys.present[packet->tss.an])
        return true;
    packet->icv_state = UETD_ICV_NO_KEY;
    return false;
}

enum uetd_status uetd_cipher_open(struct uetd_cipher *cipher, enum uetd_seal_error seal_error,
                                  struct uetd_packet *packet, uint8_t *plaintext)
{
    if (!has_key(cipher, packet))
        return (enum uetd_status)packet->status;
    if (packet->trimmed)
        open_unverified(cipher, seal_error, packet, plaintext);
    else if (!packet->snapped)
        open_verified(cipher, seal_error, packet, plaintext);
    return (enum uetd_status)packet->status;
}

static void search_seal_errors(struct uetd_cipher *cipher, struct uetd_packet *packet,
                               uint8_t *plaintext)
{
    for (enum uetd_seal_error seal_error = UETD_SEAL_ERROR_NONE + 1;
         seal_error < UETD_SEAL_ERROR_COUNT; seal_error++)
        if (open_verified(cipher, seal_error, packet, plaintext)) {
            cipher->fruitless_searches = 0;
            return;
        }
    cipher->fruitless_searches++;
}

enum uetd_status uetd_cipher_observe(struct uetd_cipher *cipher, struct uetd_packet *packet,
                                     uint8_t *plaintext)
{
    if (!has_key(cipher, packet))
        return (enum uetd_status)packet->status;
    if (packet->trimmed || packet->snapped) {
        if (cipher->associations[packet->tss.an].proven)
            open_unverified(cipher, UETD_SEAL_ERROR_NONE, packet, plaintext);
    } else if (!open_verified(cipher, UETD_SEAL_ERROR_NONE, packet, plaintext) &&
               cipher->fruitless_searches < SEARCH_LIMIT) {
        search_seal_errors(cipher, packet, plaintext);
    }
    return (enum uetd_status)packet->status;
}
