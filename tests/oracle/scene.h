/* Hand-built packets between two ends, A and B, which go through the codec to an oracle. */
#ifndef UETD_TESTS_ORACLE_SCENE_H
#define UETD_TESTS_ORACLE_SCENE_H

#include "oracle/endpoint/oracle.h"
#include "support/unit.h"

enum {
    ADDRESS_A = 1,
    ADDRESS_B = 2,
    ID_A = 7,
    ID_B = 9,
    JOB = 5,
    MTU = 4096,
};

struct scene {
    struct uetd_oracle_config config;
    struct uetd_ledger *ledger;
    struct uetd_oracle *oracle;
    uint32_t start; /* Start_PSN; packets are built by their distance from it */
    uint64_t frame;
    uetd_time now;
    size_t snap; /* 0: whole frames */
};

/* A capture with nothing declared, or a live run against a declared device at `dut`. */
void scene_capture(struct scene *scene, uint32_t start);
void scene_live(struct scene *scene, uint32_t start, unsigned dut);

/* Packet `index` of a write of `length` bytes from A; the message begins at PSN start + first. */
struct uetd_packet scene_write(const struct scene *scene, uint32_t first, uint16_t id,
                               uint32_t length, uint32_t index);
struct uetd_packet scene_read(const struct scene *scene, uint32_t at, uint16_t id, uint32_t length);
struct uetd_packet scene_data(const struct scene *scene, uint32_t at, uint16_t read_id,
                              uint32_t length);
struct uetd_packet scene_control(const struct scene *scene, uint32_t at, unsigned type);

/* The packet once the target's id is known, with all before `cleared` cleared. */
struct uetd_packet scene_established(const struct scene *scene, struct uetd_packet packet,
                                     uint32_t cleared);
struct uetd_packet scene_resent(struct uetd_packet packet);

/* The right ACK, with `done` PSNs under its CACK. */
struct uetd_packet scene_ack(const struct scene *scene, const struct uetd_packet *request,
                             uint32_t done);
struct uetd_packet scene_nack(const struct scene *scene, const struct uetd_packet *request,
                              unsigned code);

/* Shows it to the oracle, a microsecond after the one before. */
void scene_show(struct scene *scene, struct uetd_packet packet);

/* Ends the scene. Its findings must be just these: "PDS-064@3 SES-014@5", with ? for a warning. */
#define scene_expect(scene, findings) scene_expect_at(scene, findings, __FILE__, __LINE__)
void scene_expect_at(struct scene *scene, const char *findings, const char *file, int line);

#endif
