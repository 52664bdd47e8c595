/*
 * `doctor` is a list of sections. To add one, define uetd_doctor_NAME in a file of its own, and
 * name it in sections.def.
 */
#ifndef UETD_DOCTOR_DOCTOR_H
#define UETD_DOCTOR_DOCTOR_H

#include "report/certify.h"
#include "report/format/print.h"
#include "runner/session.h"

struct uetd_found_keys;

/* Set the first four, and zero the rest. */
struct uetd_doctor {
    struct uetd_profile *profile; /* sections correct it, so that later ones get further */
    struct uetd_printer printer;
    struct uetd_found_keys *found;  /* NULL unless a profile is to be written */
    const enum uetd_target *target; /* NULL unless a certification is to be rehearsed */

    unsigned problems;
    bool stuck;       /* the DUT cannot be reached, and a problem has said why */
    bool contacted;   /* it has answered under the profile's [wire], as that now stands */
    bool is_miswired; /* that is not the [wire] of the file */
    bool attached;
    uetd_time turnaround; /* 0 until it is measured */
    struct uetd_session session;
};

/* A section says nothing about a profile that it does not apply to. */
#define SECTION(name) void uetd_doctor_##name(struct uetd_doctor *doctor);
#include "doctor/sections.def"
#undef SECTION

/* One line each: something that is in order, advice, and what stands in the way of a verdict. */
enum uetd_doctor_line {
    UETD_DOCTOR_OK,
    UETD_DOCTOR_ADVICE,
    UETD_DOCTOR_PROBLEM,
    UETD_DOCTOR_STUCK /* a problem that keeps the DUT from being reached */
};
UETD_PRINTF(3, 4)
void uetd_doctor_say(struct uetd_doctor *doctor, enum uetd_doctor_line kind, const char *format,
                     ...);
#define uetd_doctor_ok(doctor, ...) uetd_doctor_say(doctor, UETD_DOCTOR_OK, __VA_ARGS__)
#define uetd_doctor_advise(doctor, ...) uetd_doctor_say(doctor, UETD_DOCTOR_ADVICE, __VA_ARGS__)
#define uetd_doctor_problem(doctor, ...) uetd_doctor_say(doctor, UETD_DOCTOR_PROBLEM, __VA_ARGS__)
#define uetd_doctor_stuck(doctor, ...) uetd_doctor_say(doctor, UETD_DOCTOR_STUCK, __VA_ARGS__)

/* Whether the profile describes an endpoint with an address, and not a switch or a bare link. */
bool uetd_doctor_has_endpoint(const struct uetd_profile *profile);

/* The tester's interface on a port of a raw attachment; NULL if there is none. */
const char *uetd_doctor_interface(const struct uetd_profile *profile, unsigned port);

/* The longest IP datagram that a test sends with this payload MTU. */
uint32_t uetd_doctor_longest(const struct uetd_device *device, uint32_t payload_mtu);

/* Opens doctor->session unless it is open. False, after a problem line, if the doctor is stuck. */
UETD_MUST_USE bool uetd_doctor_attach(struct uetd_doctor *doctor);
void uetd_doctor_detach(struct uetd_doctor *doctor);

/* Attaches the DUT and runs a script. Unless that fails, the caller frees the outcome. */
UETD_MUST_USE bool uetd_doctor_try(struct uetd_doctor *doctor, const char *script,
                                   struct uetd_outcome *outcome);

/* The same under a copy of the profile with these keys and values, which a NULL key ends. */
UETD_MUST_USE bool uetd_doctor_try_under(struct uetd_doctor *doctor, const char *const (*keys)[2],
                                         const char *script, struct uetd_outcome *outcome);

/* Runs a script, and says `success` if the script passes; else its reason. */
bool uetd_doctor_passes(struct uetd_doctor *doctor, const char *script, const char *success);

/* A measurement or `report` of the script, if there is one of that name. */
uint64_t uetd_doctor_figure(const struct uetd_outcome *outcome, const char *name,
                            uint64_t otherwise);

void uetd_doctor_run(struct uetd_doctor *doctor);

/* `doctor --path`, for a raw or udp profile of an endpoint. */
void uetd_doctor_path(struct uetd_doctor *doctor);

/* `doctor --agent`, for a profile with agent.command. */
void uetd_doctor_agent(struct uetd_doctor *doctor);

/* `doctor --peer`: starts both devices' commands, and forwards between them for two seconds. */
void uetd_doctor_in_line(struct uetd_doctor *doctor, const struct uetd_profile *peer);

/* The last part of uetd_doctor_run, under `doctor --certify`. */
void uetd_doctor_certify(struct uetd_doctor *doctor, enum uetd_target target);

#endif
