#include "capture/pcapng_writer.h"

#include "base/array.h"
#include "base/error.h"
#include "capture/pcap_format.h"
#include "codec/unwrap.h"
#include "os/output.h"

#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_SIZE = 2 << 20, /* Linux caches what is written in such pieces as huge pages */
};

struct interface {
    uint32_t port;
    uint16_t link_type;
};

struct uetd_pcapng {
    struct uetd_output output;
    bool classic;
    int failure; /* the errno of the first write that failed */
    UETD_ARRAY(struct interface) interfaces;
    char buffer[BUFFER_SIZE];
};

static void put(struct uetd_pcapng *file, const void *bytes, size_t length)
{
    if (length && fwrite_unlocked(bytes, length, 1, file->output.stream) != 1 && !file->failure)
        file->failure = errno ? errno : EIO;
}

/* Always little-endian, so that the same frames give the same file on every machine. */
static void put_words(struct uetd_pcapng *file, uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        words[i] = htole32(words[i]);
    put(file, words, count * sizeof *words);
}

#define PUT_WORDS(file, ...) \
    put_words(file, (uint32_t[]){__VA_ARGS__}, UETD_COUNT(((uint32_t[]){__VA_ARGS__})))

static uint32_t halves(uint32_t first, uint32_t second)
{
    return first | second << 16;
}

static void put_padded(struct uetd_pcapng *file, const void *bytes, size_t length)
{
    put(file, bytes, length);
    put(file, "\0\0\0", UETD_PCAPNG_PADDED(length) - length);
}

static bool is_sound(const struct uetd_pcapng *file, struct uetd_error *error)
{
    return !file->failure || UETD_FAIL(error, "%s: %s", file->output.path, strerror(file->failure));
}

/* Other writers name themselves in the section header. This one has no options there. */
static bool starts_as_our_pcapng(const uint32_t *words)
{
    return words[0] == UETD_BLOCK_SECTION && words[1] == UETD_BLOCK_OVERHEAD + 16 &&
           words[7] == UETD_BLOCK_INTERFACE && words[8] == UETD_BLOCK_OVERHEAD + 20 &&
           words[10] == UETD_USUAL_SNAP_LENGTH && words[11] == halves(UETD_PCAPNG_RESOLUTION, 1);
}

/* The header is the same as tcpdump's. Only the time of the first frame is not. */
static bool starts_as_our_pcap(const uint32_t *words)
{
    return words[0] == UETD_PCAP_MICROSECONDS && words[4] == UETD_USUAL_SNAP_LENGTH &&
           (words[6] == 0 || words[6] == UETD_PCAP_MADE_UP_SECOND);
}

bool uetd_pcapng_is_ours(const char *path)
{
    uint32_t words[16] = {0};
    uetd_output_peek(path, (char *)words, sizeof words);
    for (size_t i = 0; i < UETD_COUNT(words); i++)
        words[i] = le32toh(words[i]);
    return starts_as_our_pcapng(words) || starts_as_our_pcap(words);
}

static struct uetd_pcapng *create(const char *path, struct uetd_error *error)
{
    struct uetd_pcapng *file = uetd_allocate(sizeof *file, error);
    if (!file)
        return NULL;
    if (!uetd_output_open(&file->output, path, uetd_pcapng_is_ours(path) ? "" : NULL, error)) {
        free(file);
        return NULL;
    }
    if (file->output.stream != stdout)
        setvbuf(file->output.stream, file->buffer, _IOFBF, sizeof file->buffer);
    return file;
}

struct uetd_pcapng *uetd_pcapng_create(const char *path, struct uetd_error *error)
{
    const uint32_t length = UETD_BLOCK_OVERHEAD + 16;
    const uint32_t size_unknown = UINT32_MAX;
    struct uetd_pcapng *file = create(path, error);
    if (file)
        PUT_WORDS(file, UETD_BLOCK_SECTION, length, UETD_PCAPNG_BYTE_ORDER,
                  halves(UETD_PCAPNG_MAJOR, 0), size_unknown, size_unknown, length);
    return file;
}

struct uetd_pcapng *uetd_pcapng_create_classic(const char *path, struct uetd_error *error)
{
    struct uetd_pcapng *file = create(path, error);
    if (!file)
        return NULL;
    file->classic = true;
    PUT_WORDS(file, UETD_PCAP_MICROSECONDS, halves(UETD_PCAP_MAJOR, UETD_PCAP_MINOR), 0, 0,
              UETD_USUAL_SNAP_LENGTH, UETD_LINK_ETHERNET);
    return file;
}

/* Describes the interface first, if it is new. */
static uint32_t interface_id(struct uetd_pcapng *file, uint32_t port, uint16_t link_type)
{
    uint32_t id = 0;
    for (; id < file->interfaces.count; id++)
        if (file->interfaces.items[id].port == port &&
            file->interfaces.items[id].link_type == link_type)
            return id;
    if (!UETD_ADD(&file->interfaces, ((struct interface){port, link_type}))) {
        file->failure = ENOMEM;
        return 0;
    }
    const uint32_t length = UETD_BLOCK_OVERHEAD + 20;
    PUT_WORDS(file, UETD_BLOCK_INTERFACE, length, link_type, UETD_USUAL_SNAP_LENGTH,
              halves(UETD_PCAPNG_RESOLUTION, 1), UETD_NANOSECOND_DIGITS, UETD_PCAPNG_END, length);
    return id;
}

bool uetd_pcapng_write_frame(struct uetd_pcapng *file, const struct uetd_frame *frame,
                             const char *comment, struct uetd_error *error)
{
    uint32_t captured = (uint32_t)UETD_MIN(frame->bytes.captured, UETD_USUAL_SNAP_LENGTH);
    uint32_t original = (uint32_t)UETD_MAX(frame->bytes.original, frame->bytes.captured);
    if (file->classic) {
        PUT_WORDS(file, (uint32_t)(frame->time / UETD_SECOND),
                  (uint32_t)(frame->time % UETD_SECOND / UETD_US), captured, original);
        put(file, frame->bytes.data, captured);
        return is_sound(file, error);
    }
    uint32_t id = interface_id(file, frame->interface, frame->link_type);
    uint32_t text = comment ? (uint32_t)strnlen(comment, UINT16_MAX) : 0;
    uint32_t length = UETD_BLOCK_OVERHEAD + UETD_PACKET_BLOCK_FIELDS + UETD_PCAPNG_PADDED(captured);
    if (text)
        length += 2 * UETD_PCAPNG_OPTION_HEADER + UETD_PCAPNG_PADDED(text);
    PUT_WORDS(file, UETD_BLOCK_PACKET, length, id, (uint32_t)(frame->time >> 32),
              (uint32_t)frame->time, captured, original);
    put_padded(file, frame->bytes.data, captured);
    if (text) {
        PUT_WORDS(file, halves(UETD_PCAPNG_COMMENT, text));
        put_padded(file, comment, text);
        PUT_WORDS(file, UETD_PCAPNG_END);
    }
    PUT_WORDS(file, length);
    return is_sound(file, error);
}

bool uetd_pcapng_write(struct uetd_pcapng *file, unsigned port, uetd_time time,
                       struct uetd_bytes frame, const char *comment, struct uetd_error *error)
{
    /* Lower ports come first, so that an interface's id is its port. */
    for (size_t lower = file->interfaces.count; lower < port && !file->classic; lower++)
        interface_id(file, (uint32_t)lower, UETD_LINK_ETHERNET);
    struct uetd_frame whole = {
        .bytes = frame, .time = time, .interface = port, .link_type = UETD_LINK_ETHERNET};
    return uetd_pcapng_write_frame(file, &whole, comment, error);
}

void uetd_pcapng_discard(struct uetd_pcapng *file)
{
    if (!file)
        return;
    uetd_output_discard(&file->output);
    free(file->interfaces.items);
    free(file);
}

bool uetd_pcapng_close(struct uetd_pcapng *file, struct uetd_error *error)
{
    /* libpcap refuses a file that describes no interface. */
    if (!file->classic && !file->interfaces.count)
        interface_id(file, 0, UETD_LINK_ETHERNET);
    bool closed = is_sound(file, error) && uetd_output_close(&file->output, error);
    uetd_pcapng_discard(file);
    return closed;
}
