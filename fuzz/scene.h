/*
 * A scene is an endpoint in a known state: settings, buffers, and an operation under way. It is
 * the same in every run, so a seed that was recorded against it has the right PDCIDs and PSNs.
 */
#ifndef UETD_FUZZ_SCENE_H
#define UETD_FUZZ_SCENE_H

#include "mutate/input.h"
#include "refmodel/model.h"

enum {
    SCENE_COUNT = 32,
    SCENE_SDI = 1,
    SCENE_KEY = 0x77,
    SCENE_TRIMMED = 12,
    SCENE_TRIMMED_LASTHOP = 14,
};

/* The sender's MAC address in the first frame picks it. */
unsigned scene_of(const struct uetd_fuzz_sequence *sequence);

/* It borrows `keys`. */
void scene_device(unsigned scene, struct uetd_keys *keys, struct uetd_device *device);

/* The endpoint that is fuzzed, or its peer. */
struct uetd_model *scene_model(unsigned scene, bool peer);

/* Posts the receives, which some scenes begin without. Both ends do so at this time. */
#define SCENE_POSTING_TIME (500 * UETD_US)
void scene_post(struct uetd_model *model, uetd_time now);

#endif
