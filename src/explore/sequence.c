#include "explore/sequence.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void uetd_sequence_add(struct uetd_sequence *sequence, const char *format, ...)
{
    char *end = sequence->text + sequence->length;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(end, sizeof sequence->text - sequence->length, format, arguments);
    va_end(arguments);
    sequence->length += strlen(end);
}

void uetd_sequence_set(struct uetd_sequence *sequence, const char *text)
{
    sequence->length = 0;
    uetd_sequence_add(sequence, "%s", text);
}

void uetd_sequence_start(struct uetd_sequence *sequence, struct uetd_random *random,
                         uint32_t payload_mtu)
{
    enum {
        USUAL_MTU = 4096,
        NEAR_THE_WRAP = 6
    };
    sequence->length = 0;
    uetd_sequence_add(sequence, "seed %" PRIu32 "\n", (uint32_t)uetd_random_next(random));
    if (payload_mtu != USUAL_MTU)
        uetd_sequence_add(sequence, "prefer pds.payload_mtu %" PRIu32 "\n", payload_mtu);
    if (uetd_random_below(random, 4) == 0)
        uetd_sequence_add(sequence, "let start_psn = %#" PRIx64 "\n",
                          UINT32_MAX - uetd_random_below(random, NEAR_THE_WRAP));
}
