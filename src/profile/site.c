#include "profile/site.h"

static void fill_in(struct uetd_station *station, const struct uetd_station *from)
{
    if (!station->mac)
        station->mac = from->mac;
    if (!station->ip.high && !station->ip.low)
        station->ip = from->ip;
}

struct uetd_site uetd_site_of(const struct uetd_profile *profile)
{
    struct uetd_site site = {0};
    for (size_t i = 0; i < UETD_PORT_LIMIT; i++)
        site.cables[i] = (struct uetd_cable){profile->ports[i].tester, profile->ports[i].dut};
    fill_in(&site.cables[0].tester, &profile->tester);
    fill_in(&site.cables[0].dut, &profile->dut);
    return site;
}

struct uetd_profile uetd_profile_at(const struct uetd_profile *profile,
                                    const struct uetd_site *site)
{
    struct uetd_profile found = *profile;
    for (size_t i = 0; i < UETD_PORT_LIMIT; i++) {
        found.ports[i].tester = site->cables[i].tester;
        found.ports[i].dut = site->cables[i].dut;
    }
    found.tester = site->cables[0].tester;
    found.dut = site->cables[0].dut;
    if (site->region.length)
        found.region = site->region;
    return found;
}
