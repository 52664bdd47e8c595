#include "blackbox/corpus.h"

#include "base/error.h"
#include "blackbox/state.h"
#include "capture/pcapng_writer.h"
#include "mutate/entry.h"
#include "mutate/mutate.h"
#include "mutate/stock.h"
#include "os/paths.h"

#include <inttypes.h>
#include <unistd.h>

static struct uetd_mutator *make_mutator(const struct uetd_corpus_config *config)
{
    const struct uetd_profile *profile = config->profile;
    const struct uetd_device *device = &profile->device;
    struct uetd_mutate_setup setup = {
        .layer = config->layer, .wire = uetd_device_wire(device), .sdi = device->tss.sdi};
    uetd_stock_sample(device, &profile->tester, &profile->dut, &setup.sample);
    setup.sample.ses.match_bits = profile->region.key;
    setup.sample.ses.buffer_offset = profile->region.base;
    return uetd_device_cipher(device, &setup.cipher) ? uetd_mutator_new(&setup, NULL, config->seed)
                                                     : NULL;
}

/* Each stock packet as it is; after those, any of them with one to four changes. */
static void draw(struct uetd_mutator *mutator, uint64_t number)
{
    struct uetd_random *random = &mutator->random;
    struct uetd_packet packet;
    size_t count = uetd_stock_count();
    mutator->setup.sample.tss.tsc++;
    uetd_stock_packet(&mutator->setup.sample, uetd_random_below(random, count), &packet);
    uetd_open_frame_encode(&mutator->setup, packet, &mutator->donor);
    uetd_stock_packet(&mutator->setup.sample,
                      number < count ? number : uetd_random_below(random, count), &packet);
    uetd_open_frame_encode(&mutator->setup, packet, &mutator->frame);
    uetd_mutate_frame(mutator, number < count ? 0 : 1 + (unsigned)uetd_random_below(random, 4));
}

static bool emit(const struct uetd_corpus_config *config, struct uetd_mutator *mutator,
                 struct uetd_pcapng *capture, const char *raw, struct uetd_error *error)
{
    for (uint64_t drawn = 0, written = 0; written < config->count; drawn++) {
        uint8_t plaintext[UETD_MAX_FRAME];
        struct uetd_packet packet;
        struct uetd_bytes entry;
        char name[64];
        draw(mutator, drawn);
        struct uetd_timed_frame frame = {0, mutator->frame.bytes, mutator->frame.length};
        /* Some do not reach the layer, as a NACK never reaches SES. */
        if (!uetd_fuzz_entry(&mutator->setup, &frame, plaintext, &packet, &entry))
            continue;
        written++;
        if (config->layer == UETD_FUZZ_SES)
            snprintf(name, sizeof name, "%06" PRIu64 "-next_hdr%u.bin", written,
                     packet.pds.next_hdr);
        else
            snprintf(name, sizeof name, "%06" PRIu64 ".bin", written);
        if (!uetd_campaign_write(raw, name, entry.data, entry.captured, error) ||
            !uetd_pcapng_write(capture, 0, written * UETD_MS,
                               (struct uetd_bytes){frame.bytes, frame.length, frame.length}, NULL,
                               error))
            return false;
    }
    return true;
}

bool uetd_corpus_emit(const struct uetd_corpus_config *config, struct uetd_error *error)
{
    const struct uetd_device *device = &config->profile->device;
    char raw[PATH_MAX];
    char path[PATH_MAX];
    snprintf(raw, sizeof raw, "%s/raw", config->folder);
    snprintf(path, sizeof path, "%s/corpus.pcap", config->folder);
    if (device->protect == UETD_PROTECT_TSS && !device->tss.keys)
        return UETD_FAIL(error, "%s: tss.keys is needed to seal the packets",
                         config->profile->path);
    if (access(raw, F_OK) == 0 || access(path, F_OK) == 0)
        return UETD_FAIL(error, "%s holds a corpus already", config->folder);
    struct uetd_pcapng *capture =
        uetd_make_directory(raw, error) ? uetd_pcapng_create_classic(path, error) : NULL;
    if (!capture)
        return false;
    struct uetd_mutator *mutator = make_mutator(config);
    bool emitted = mutator ? emit(config, mutator, capture, raw, error) : UETD_FAIL_MEMORY(error);
    uetd_mutator_free(mutator);
    if (emitted)
        return uetd_pcapng_close(capture, error);
    uetd_pcapng_discard(capture);
    return false;
}
