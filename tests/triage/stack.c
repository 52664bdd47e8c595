/* A harness for triage.sh: a stack with state, under TSS, whose bug takes two packets. */
#include <uetdrill/fuzz.h>

#include <assert.h>

enum {
    CONTROL = 11,
    CLOSE_COMMAND = 4,
    HEADER = 12
};

static bool closed;

static void reset(void)
{
    closed = false;
}

static enum uetd_fuzz_answer parse(const uint8_t *bytes, size_t length, struct uetd_fuzz_call *call)
{
    (void)call;
    if (length < HEADER)
        return UETD_FUZZ_NO_OPINION;
    unsigned type = bytes[0] >> 3;
    unsigned second = (bytes[0] & 7U) << 1 | bytes[1] >> 7;
    assert(!closed || type != UETD_PDS_NACK);
    closed |= type == CONTROL && second == CLOSE_COMMAND;
    return UETD_FUZZ_NO_OPINION;
}

static const struct uetd_fuzz_key key = {.sdi = 1, .key = {7}};
static const struct uetd_fuzz_format format = {
    .layer = UETD_FUZZ_PDS, .sequences = true, .wire.protect = UETD_PROTECT_TSS, .key = &key};
static const struct uetd_fuzz_adapter adapter = {.format = &format, .parse = parse, .reset = reset};

UETD_FUZZ_TARGET(&adapter)
UETD_FUZZ_MUTATOR(&format)
