#include "serve/switch_server.h"

#include "base/foreign.h"
#include "os/clock.h"

#include <stdio.h>

/* A signal that comes just before a wait is noticed after so long. */
#define LONGEST_WAIT (10 * UETD_MS)
#define BROADCAST UINT64_C(0xffffffffffff)

static void transmit(struct uetd_switch *model, const struct uetd_attachment *attachment,
                     void *link)
{
    uint8_t frame[UETD_MAX_FRAME];
    struct uetd_error problem;
    unsigned port;
    for (size_t length; (length = uetd_switch_next(model, uetd_clock_now(), &port, frame));)
        if (!attachment->send(link, port, frame, length, &problem))
            uetd_foreign_line(stderr, "uetdrill serve: %s", problem.text);
}

/* The attachment learns a neighbour's MAC address from its ARP or neighbour discovery. */
static void learn_neighbours(const struct uetd_profile *profile, const struct uetd_site *site,
                             struct uetd_switch *model)
{
    for (unsigned port = 0; port < profile->switch_ports; port++) {
        uint64_t mac = site->cables[port].tester.mac;
        uetd_switch_learn(model, port, mac ? mac : BROADCAST);
    }
}

bool uetd_switch_serve(const struct uetd_server_config *config, const struct uetd_site *site,
                       struct uetd_switch *model, const struct uetd_attachment *attachment,
                       void *link, struct uetd_error *error)
{
    uetd_time began = uetd_clock_now();
    bool blocked = false;
    for (uetd_time now = began; !*config->stopped && now - began < config->duration;
         now = uetd_clock_now()) {
        uetd_time due = uetd_switch_deadline(model);
        struct uetd_arrival frame;
        enum uetd_wait wait =
            attachment->receive(link, UETD_MIN(due, now + LONGEST_WAIT), -1, &frame, error);
        if (wait == UETD_WAIT_ERROR)
            return false;
        if (config->blocked && blocked != (*config->blocked != 0)) {
            blocked = !blocked;
            uetd_switch_block(model, uetd_clock_now(), UETD_SWITCH_CONGESTED, blocked);
        }
        if (wait == UETD_WAIT_FRAME) {
            learn_neighbours(config->profile, site, model);
            uetd_switch_receive(model, uetd_clock_now(), frame.port, frame.bytes, frame.length);
        }
        transmit(model, attachment, link);
    }
    return true;
}
