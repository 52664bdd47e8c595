/* What the agent needs of a device. agent.c speaks the protocol; device.c is yours to fill in. */
#ifndef DEVICE_H
#define DEVICE_H

#include <stdbool.h>
#include <stdint.h>

/* Memory that agent.c has allocated and filled. It stays in place until device_reset returns. */
struct buffer {
    uint64_t id;
    uint8_t *bytes;
    uint64_t length;
    struct buffer *next;
    void *block; /* that holds the bytes and the guards around them */
};

/*
 * The value of a key of the present request: 0 or "" if it is absent. Read a key only if you carry
 * it out. A request with a key that nobody has read is answered "unsupported".
 */
uint64_t request_number(const char *key);
const char *request_text(const char *key);

/* Call it when you have read your keys, and before you act. False means: return "unsupported". */
bool request_is_understood(void);

/* Each of these returns its answer: "ok ...", "unsupported why" or "error why". */
const char *device_reset(void);
const char *device_register(struct buffer *buffer);
const char *device_post(struct buffer *buffer);
const char *device_start(struct buffer *buffer);
const char *device_poll(void);

/* Is called about once a millisecond while no request comes. */
void device_progress(void);

#endif
