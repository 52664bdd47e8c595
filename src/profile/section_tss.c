/* [tss]: the secure domain that the device and the tester are members of. */
#include "profile/option.h"

#include "base/error.h"
#include "os/counter_store.h"
#include "os/output.h"
#include "profile/tss_key_file.h"

#include <string.h>
#include <unistd.h>

#define PSN_RANGE (UINT32_C(1) << 31)

enum {
    LAST_SDI = 0xffffff,
    KEY_LIKE_DIGITS = 32,
    LONGEST_OFFSET = 255,
};

/* For the model alone, whose packets never leave the process. They protect nothing. */
static const struct uetd_keys model_keys = {
    .present = {true, true},
    .secrets = {{"the model's key for AN 0", "its IV mask"},
                {"the model's key for AN 1", "another one"}},
};

static bool looks_like_a_key(const char *text)
{
    const char *slash = strrchr(text, '/');
    return strspn(slash ? slash + 1 : text, "0123456789abcdefABCDEFxX: ") >= KEY_LIKE_DIGITS;
}

static bool parse_keys(void *owner, void *member, const char *value, struct uetd_error *error)
{
    struct uetd_profile *profile = owner;
    *(const char **)member = value;
    if (looks_like_a_key(value) && access(value, F_OK) != 0)
        return UETD_FAIL(error, "names the file that holds the keys; never give a key itself");
    profile->device.tss.keys = &profile->keys;
    uetd_output_protect(value);
    if (!uetd_key_file_read(value, &profile->keys, error))
        return false;
    profile->keys.counters = uetd_counter_store_of(value);
    return profile->keys.counters || UETD_FAIL_MEMORY(error);
}

static const char *const modes[] = {"direct", "cluster", "client_server", NULL};
static const char *const roles[] = {"client", "server", NULL};
static const char *const start_methods[] = {"1rtt", "0rtt", NULL};

static const struct uetd_setting tss_keys[] = {
    {UETD_KEY("keys", PATH, key_file), .parse = parse_keys,
     .help = "The key file. It implies `wire.protect = tss`"},
    {UETD_KEY("sdi", NUMBER, device.tss.sdi), .most = LAST_SDI, .usual = "needed",
     .help = "The secure domain"},
    {UETD_KEY("mode", CHOICE, device.tss.mode), .choices = modes, .usual = "needed",
     .help = "How keys are derived"},
    {UETD_KEY("role", CHOICE, device.tss.is_server), .choices = roles,
     .usual = "needed for `client_server`",
     .help = "The DUT's role. The key file holds the server's key"},
    {UETD_KEY("use_ssi", FLAG, device.tss.has_ssi), .usual = "whether `ssi` is stated",
     .help = "Packets carry a source id"},
    {UETD_KEY("ssi", NUMBER, device.tss.ssi), .help = "The DUT's source id"},
    {UETD_KEY("tester_ssi", NUMBER, device.tss.peer_ssi), .help = "The tester's source id"},
    {UETD_KEY("rekey_mask", NUMBER, device.tss.rekey_mask), .usual = "`0`",
     .help = "The bits of the TSC that change the key, in cluster mode"},
    {UETD_KEY("rekey_shift", NUMBER, device.tss.rekey_shift), .most = 63,
     .usual = "the mask's lowest bit", .help = "How far those bits are shifted down"},
    {UETD_KEY("server_sends_own_ssi", FLAG, device.tss.server_sends_own_ssi), .usual = "`no`",
     .help = "Sources differ: the server sends its own SSI, not the client's"},
    {UETD_KEY("aad_before", NUMBER, device.tss.aad_before), .most = LONGEST_OFFSET,
     .usual = "from the IP source address",
     .help = "Sources differ: the AAD starts so many bytes before the TSS header"},
    {UETD_KEY("clear_after", NUMBER, device.tss.clear_after), .most = LONGEST_OFFSET,
     .usual = "`0`",
     .help =
         "Sources differ: so many bytes after the TSS header are authenticated but not encrypted"},
    {UETD_KEY("covers_udp_checksum", FLAG, device.tss.covers_udp_checksum), .usual = "`no`",
     .help = "Sources differ: the AAD has the UDP checksum as it was sent, not as 0"},
    {UETD_KEY("long_ssi_context", FLAG, device.tss.long_ssi_context), .usual = "`no`",
     .help = "Sources differ: with an SSI, IPv6 keys derive from the address, as in the reference "
             "provider"},
    {UETD_KEY("an", NUMBER, device.tss.an), .most = 1, .usual = "`0`",
     .help = "The association number that the members send"},
    {UETD_KEY("accepts_both", FLAG, device.tss.accepts_both), .no_default = true,
     .help = "Both association numbers are active, as during a rotation"},
    {UETD_KEY("drops_trimmed", FLAG, device.tss.drops_trimmed), .no_default = true,
     .help = "It is silent about a trimmed packet, and sends no NACK. Either is legal"},
    {UETD_KEY("epoch", NUMBER, device.tss.epoch), .usual = "`0`",
     .help = "The epoch that the members send"},
    {UETD_KEY("rejects_old_epochs", FLAG, device.tss.rejects_old_epochs),
     .usual = "whether `epoch_lifetime` is stated", .help = "It drops packets of old epochs"},
    {UETD_KEY("epoch_lifetime", NUMBER, device.tss.epoch_lifetime), .most = INT16_MAX - 1,
     .help = "Its `rxMaxEpochLifetime`"},
    {UETD_KEY("counter_limit", NUMBER, device.tss.counter_limit), .most = UETD_COUNTER_END - 1,
     .no_default = true, .help = "Its `invokeFatalThreshold`"},
    {UETD_KEY("bad_icv_limit", NUMBER, device.tss.bad_icv_limit), .least = 1, .no_default = true,
     .help = "How many bad ICVs the domain survives"},
    {UETD_KEY("psn_range", NUMBER, device.tss.psn_range_limit), .most = PSN_RANGE, .usual = "2^31",
     .help = "After how many PSNs it closes a PDC; `0` without `Limit_PSN_Range`"},
    {UETD_KEY("start_method", CHOICE, device.tss.start_method), .choices = start_methods,
     .no_default = true, .help = "How it approves a Start_PSN, as a target"},
    {UETD_KEY("new_pdc_time", TIME, device.tss.new_pdc_time), .no_default = true,
     .help = "How long a PDC stays pending"},
    {UETD_KEY("foreign_index", NUMBER, device.tss.foreign_index), .most = 0xfff, .no_default = true,
     .help = "A resource index of the DUT that does not admit this domain"},
    {0},
};

static void tss_defaults(struct uetd_profile *profile, bool real)
{
    struct uetd_domain *domain = &profile->device.tss;
    *domain = (struct uetd_domain){.is_server = true, .psn_range_limit = PSN_RANGE};
    if (real)
        return;
    domain->keys = &model_keys;
    domain->sdi = 1;
    domain->mode = UETD_TSS_CLUSTER;
    domain->ssi = 2;
    domain->peer_ssi = 1;
    domain->epoch = 7;
    domain->bad_icv_limit = 1000;
    domain->new_pdc_time = 100 * UETD_MS;
}

static bool check_keys(const struct uetd_profile *profile, struct uetd_error *error)
{
    const struct uetd_domain *domain = &profile->device.tss;
    bool real = profile->attachment != UETD_ATTACH_MODEL;
    bool has_roles = domain->mode == UETD_TSS_CLIENT_SERVER;
    const char *const needed[] = {"tss.sdi", "tss.mode", has_roles ? "tss.role" : NULL,
                                  has_roles ? "dut.ip" : NULL, NULL};
    for (const char *const *key = needed; real && *key; key++)
        if (!uetd_profile_stated(profile, *key))
            return UETD_FAIL(error, "%s is missing: the keys cannot be used without it", *key);
    for (unsigned an = 0; an < UETD_ASSOCIATIONS; an++)
        if (!domain->keys->present[an] && (an == domain->an || domain->accepts_both))
            return UETD_FAIL(error, "%s has no key%u, which %s needs", profile->key_file, an,
                             an == domain->an ? "tss.an" : "tss.accepts_both");
    return true;
}

/* A key that is stated switches on what it is the value of. */
static void imply(const struct uetd_profile *profile, const char *value, const char *flag,
                  bool *set)
{
    if (uetd_profile_stated(profile, value) && !uetd_profile_stated(profile, flag))
        *set = true;
}

/* A test that gives the model a limit of its own counts from 0, which a user's key allows once. */
static void take_counter_limit(struct uetd_profile *profile)
{
    UETD_EACH (setting, profile->settings) {
        if (strcmp(setting->name, "tss.counter_limit") != 0)
            continue;
        if (setting->line)
            uetd_counter_store_limit(profile->keys.counters, profile->device.tss.counter_limit);
        else if (profile->attachment == UETD_ATTACH_MODEL)
            profile->device.tss.keys = &model_keys;
    }
}

static bool tss_finish(struct uetd_profile *profile, struct uetd_error *error)
{
    struct uetd_domain *domain = &profile->device.tss;
    domain->member =
        uetd_profile_stated(profile, "port0.dut_ip") ? profile->ports[0].dut.ip : profile->dut.ip;
    imply(profile, "tss.ssi", "tss.use_ssi", &domain->has_ssi);
    imply(profile, "tss.epoch_lifetime", "tss.rejects_old_epochs", &domain->rejects_old_epochs);
    domain->has_foreign_index |= uetd_profile_stated(profile, "tss.foreign_index") != NULL;
    if (domain->rekey_mask && !uetd_profile_stated(profile, "tss.rekey_shift"))
        domain->rekey_shift = (uint8_t)__builtin_ctzll(domain->rekey_mask);
    if (domain->rekey_mask >> domain->rekey_shift > UINT32_MAX)
        return UETD_FAIL(error, "tss.rekey_mask is wider than 32 bits after tss.rekey_shift");
    if (domain->has_ssi && domain->ssi == domain->peer_ssi)
        return UETD_FAIL(error, "tss.ssi and tss.tester_ssi must differ, or the two share IVs");
    if (!profile->key_file)
        return true;
    take_counter_limit(profile);
    if (!uetd_profile_stated(profile, "wire.protect"))
        profile->device.protect = UETD_PROTECT_TSS;
    return check_keys(profile, error);
}

const struct uetd_section uetd_section_tss = {
    .name = "tss", .keys = tss_keys, .defaults = tss_defaults, .finish = tss_finish};

bool uetd_profile_can_seal(const struct uetd_profile *profile, struct uetd_error *error)
{
    return profile->device.protect != UETD_PROTECT_TSS || profile->device.tss.keys ||
           uetd_profile_demand(profile, "tss.keys", "wire.protect = tss needs them", error);
}
