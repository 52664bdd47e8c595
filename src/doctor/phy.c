/* PHY-001 to PHY-003, as far as ethtool shows the tester's end of the cable. */
#include "doctor/doctor.h"

#include "base/text.h"
#include "os/child.h"
#include "os/clock.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATIENCE (10 * UETD_SECOND)

enum {
    LANE_SPEED = 100000, /* Mb/s */
    MOST_LANES = 8,
    NAME = 64,
};

struct phy {
    bool answered, is_virtual, in_modes;
    unsigned long speed, lanes; /* 0: not reported */
    char mode[NAME];            /* the first supported one that has 100 Gb/s a lane */
    unsigned modes;
    char fec[NAME];
};

/* "400000baseCR4/Full" has four lanes, and "100000baseDR/Full" one. */
static void read_modes(struct phy *phy, char *text)
{
    char *rest;
    for (char *mode = strtok_r(text, " \t", &rest); mode; mode = strtok_r(NULL, " \t", &rest)) {
        char *type;
        unsigned long speed = strtoul(mode, &type, 10);
        if (!speed)
            continue;
        while (isalpha((unsigned char)*type))
            type++;
        unsigned long lanes = isdigit((unsigned char)*type) ? strtoul(type, NULL, 10) : 1;
        phy->modes++;
        if (speed == lanes * LANE_SPEED && !*phy->mode)
            snprintf(phy->mode, sizeof phy->mode, "%s", mode);
    }
}

static void read_line(struct phy *phy, char *line)
{
    char *value = strchr(line, ':');
    if (!value) {
        if (phy->in_modes)
            read_modes(phy, line);
        return;
    }
    *value = '\0';
    value = uetd_text_trim(value + 1);
    const char *key = uetd_text_trim(line);
    if ((phy->in_modes = uetd_text_same(key, "Supported link modes")))
        read_modes(phy, value);
    else if (uetd_text_same(key, "Speed"))
        phy->speed = strtoul(value, NULL, 10);
    else if (uetd_text_same(key, "Lanes"))
        phy->lanes = strtoul(value, NULL, 10);
    else if (uetd_text_same(key, "Active FEC encoding"))
        snprintf(phy->fec, sizeof phy->fec, "%s", value);
    else if (uetd_text_same(key, "driver"))
        phy->is_virtual = uetd_words_have("veth tun dummy bridge virtio_net", value);
    else
        return;
    phy->answered = true;
}

/* False if ethtool said nothing. The ioctl interface lacks the lanes, so the program is asked. */
static bool ask_ethtool(const char *interface, struct phy *phy)
{
    char command[8 * NAME];
    snprintf(command, sizeof command,
             "PATH=$PATH:/usr/sbin:/sbin; for option in --driver '' --show-fec; do "
             "ethtool $option '%s'; done",
             interface);
    int quiet = open("/dev/null", O_WRONLY | O_CLOEXEC);
    struct uetd_child_config config = {.command = command, .talks = true, .output = quiet};
    struct uetd_error ignored;
    struct uetd_child *child = quiet < 0 ? NULL : uetd_child_start(&config, &ignored);
    uetd_time deadline = uetd_clock_now() + PATIENCE;
    for (char *line;
         child && uetd_lines_next(uetd_child_lines(child), deadline, &line) == UETD_LINE_READ;)
        read_line(phy, line);
    uetd_child_end(child, 0);
    if (quiet >= 0)
        close(quiet);
    return phy->answered;
}

static void judge_lanes(struct uetd_doctor *doctor, const char *interface, const struct phy *phy)
{
    unsigned long lanes = phy->speed / LANE_SPEED;
    bool listed = phy->speed % LANE_SPEED == 0 && lanes <= MOST_LANES && !(lanes & (lanes - 1));
    if (!phy->speed)
        uetd_doctor_advise(doctor, "%s reports no speed, so PHY-001 is not observable", interface);
    else if (listed && !phy->lanes)
        uetd_doctor_advise(doctor,
                           "%s runs at %lu Mb/s but reports no lanes, so PHY-001 is not observable",
                           interface, phy->speed);
    else if (listed && phy->lanes == lanes)
        uetd_doctor_ok(doctor, "%s runs at %lu Mb/s on %lu lanes: consistent with PHY-001",
                       interface, phy->speed, lanes);
    else
        uetd_doctor_advise(doctor,
                           "%s runs at %lu Mb/s, and not on 1, 2, 4 or 8 lanes of 100 Gb/s: not "
                           "consistent with PHY-001",
                           interface, phy->speed);
}

static void judge_port(struct uetd_doctor *doctor, const char *interface)
{
    struct phy phy = {0};
    if (*interface == '-' || strchr(interface, '\'') || strlen(interface) >= NAME ||
        !ask_ethtool(interface, &phy)) {
        uetd_doctor_advise(doctor, "ethtool says nothing of %s, so its PHY is not observable",
                           interface);
        return;
    }
    if (phy.is_virtual) {
        uetd_doctor_ok(doctor, "%s is a virtual port: the PHY rules do not apply", interface);
        return;
    }
    judge_lanes(doctor, interface, &phy);
    if (*phy.mode)
        uetd_doctor_ok(doctor, "%s supports %s: consistent with PHY-002", interface, phy.mode);
    else
        uetd_doctor_advise(doctor,
                           phy.modes
                               ? "%s lists no mode of 100 Gb/s a lane: not consistent with PHY-002"
                               : "%s lists no link modes, so PHY-002 is not observable",
                           interface);
    if (uetd_text_same(phy.fec, "RS"))
        uetd_doctor_ok(doctor, "%s has RS FEC, which may be RS(544,514): consistent with PHY-003",
                       interface);
    else if (*phy.fec)
        uetd_doctor_advise(doctor, "%s has the FEC '%s': not consistent with PHY-003", interface,
                           phy.fec);
    else
        uetd_doctor_advise(doctor, "%s reports no FEC, so PHY-003 is not observable", interface);
}

void uetd_doctor_phy(struct uetd_doctor *doctor)
{
    for (unsigned i = 0; i < UETD_PORT_LIMIT; i++) {
        const char *interface = uetd_doctor_interface(doctor->profile, i);
        if (interface)
            judge_port(doctor, interface);
    }
}
