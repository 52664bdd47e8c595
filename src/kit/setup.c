#include "kit/setup.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Thirteen days, which still fit in 64 bits as picoseconds. */
#define LATEST_TIME (UINT64_C(1) << 50)
#define USUAL_STORE_GRACE (50 * UETD_US)
#define USUAL_MAC UINT64_C(0x020000000001)

/* Without a file, a device is held only to what the model's profile says of the wire. */
static const char plain_device[] = "[dut]\nname = testbench\nattachment = cosim\nfeatures = all\n"
                                   "[wire]\nprotect = crc\n"
                                   "[ses]\njob_id = 1\npid_on_fep = 2\nresource_index = 3\n";

struct uetd_error *uetd_error_new(void)
{
    return calloc(1, sizeof(struct uetd_error));
}

void uetd_error_free(struct uetd_error *error)
{
    free(error);
}

const char *uetd_error_text(const struct uetd_error *error)
{
    return error ? error->text : "";
}

static bool load_file(struct uetd_setup *setup, const char *path, struct uetd_error *error)
{
    setup->declared = uetd_profile_load(path, error);
    if (!setup->declared)
        return false;
    setup->runnable = uetd_profile_copy(setup->declared);
    return setup->runnable || UETD_FAIL_MEMORY(error);
}

static bool load_plain(struct uetd_setup *setup, struct uetd_error *error)
{
    setup->declared =
        uetd_profile_parse("setup", (const uint8_t *)plain_device, strlen(plain_device), error);
    if (!setup->declared)
        return false;
    free(setup->declared->path);
    setup->declared->path = NULL;
    setup->runnable = uetd_profile_load(NULL, error);
    return setup->runnable != NULL;
}

struct uetd_setup *uetd_setup_new(const char *profile, struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    struct uetd_setup *setup = uetd_allocate(sizeof *setup, error);
    if (!setup)
        return NULL;
    bool loaded = profile && *profile ? load_file(setup, profile, error) : load_plain(setup, error);
    if (loaded)
        return setup;
    uetd_setup_free(setup);
    return NULL;
}

void uetd_setup_free(struct uetd_setup *setup)
{
    if (!setup)
        return;
    uetd_profile_free(setup->declared);
    uetd_profile_free(setup->runnable);
    free(setup->decoded);
    free(setup);
}

/* NULL on an error. */
static struct uetd_profile *copy_with(const struct uetd_profile *profile, const char *key,
                                      const char *value, struct uetd_error *error)
{
    struct uetd_profile *copy = uetd_profile_copy(profile);
    if (!copy) {
        (void)UETD_FAIL_MEMORY(error);
        return NULL;
    }
    if (uetd_profile_set(copy, key, value, error))
        return copy;
    uetd_profile_free(copy);
    return NULL;
}

bool uetd_setup_set(struct uetd_setup *setup, const char *key, const char *value,
                    struct uetd_error *error)
{
    error = UETD_KIT_ERROR(error);
    if (!UETD_KIT_GIVEN(setup, error) || !UETD_KIT_GIVEN(key, error) ||
        !UETD_KIT_GIVEN(value, error))
        return false;
    struct uetd_profile *declared = copy_with(setup->declared, key, value, error);
    if (!declared)
        return false;
    struct uetd_profile *runnable = copy_with(setup->runnable, key, value, error);
    if (!runnable) {
        uetd_profile_free(declared);
        return false;
    }
    uetd_profile_free(setup->declared);
    uetd_profile_free(setup->runnable);
    setup->declared = declared;
    setup->runnable = runnable;
    return true;
}

bool uetd_kit_is_end(enum uetd_end end, struct uetd_error *error)
{
    return end == UETD_END_DEVICE || end == UETD_END_TESTER ||
           UETD_FAIL(error, "%d is neither UETD_END_DEVICE nor UETD_END_TESTER", (int)end);
}

bool uetd_kit_advance(uetd_time *clock, uetd_time now, struct uetd_error *error)
{
    if (now < *clock)
        return UETD_FAIL(error, "the time goes back from %" PRIu64 " to %" PRIu64 " ns", *clock,
                         now);
    if (now > LATEST_TIME)
        return UETD_FAIL(error,
                         "%" PRIu64 " ns is more than 13 days; count from the start of the "
                         "simulation",
                         now);
    *clock = now;
    return true;
}

bool uetd_setup_has_addresses(const struct uetd_setup *setup, struct uetd_error *error)
{
    const struct uetd_profile *profile = setup->runnable;
    if (profile->attachment == UETD_ATTACH_MODEL)
        return true;
    return uetd_profile_demand(profile, "dut.ip", "frames need both addresses", error) &&
           uetd_profile_demand(profile, "tester.ip", "frames need both addresses", error);
}

/* The grace of a real host is longer than most simulations. */
uetd_time uetd_kit_store_grace(const struct uetd_profile *profile)
{
    if (uetd_profile_stated(profile, "dut.grace"))
        return profile->waits.grace;
    return UETD_MIN(profile->waits.grace, USUAL_STORE_GRACE);
}

struct uetd_station uetd_kit_station(const struct uetd_profile *profile, enum uetd_end end)
{
    bool is_device = end == UETD_END_DEVICE;
    struct uetd_station station = is_device ? profile->dut : profile->tester;
    if (!station.mac)
        station.mac = USUAL_MAC + is_device;
    return station;
}
