#include "explore/sequence.h"

#include "base/array.h"
#include "base/decimal.h"

#include <string.h>

void uetd_sequence_put(struct uetd_sequence *sequence, const char *text, size_t length)
{
    length = UETD_MIN(length, sizeof sequence->text - 1 - sequence->length);
    memcpy(sequence->text + sequence->length, text, length);
    sequence->text[sequence->length += length] = '\0';
}

void uetd_sequence_put_number(struct uetd_sequence *sequence, uint64_t number)
{
    char digits[UETD_DECIMAL_DIGITS];
    uetd_sequence_put(sequence, digits, (size_t)(uetd_put_decimal(digits, number) - digits));
}

void uetd_sequence_put_all(struct uetd_sequence *sequence, const char *const *texts)
{
    for (; *texts; texts++)
        uetd_sequence_put(sequence, *texts, strlen(*texts));
}

void uetd_sequence_start(struct uetd_sequence *sequence, struct uetd_random *random,
                         uint32_t payload_mtu)
{
    enum {
        USUAL_MTU = 4096
    };
    static const char *const near_the_wrap[] = {"0xffffffff", "0xfffffffe", "0xfffffffd",
                                                "0xfffffffc", "0xfffffffb", "0xfffffffa"};
    sequence->length = 0;
    UETD_SEQUENCE_ADD(sequence, "seed ");
    uetd_sequence_put_number(sequence, (uint32_t)uetd_random_next(random));
    if (payload_mtu != USUAL_MTU) {
        UETD_SEQUENCE_ADD(sequence, "\nprefer pds.payload_mtu ");
        uetd_sequence_put_number(sequence, payload_mtu);
    }
    if (uetd_random_below(random, 4) == 0)
        UETD_SEQUENCE_ADD(sequence, "\nlet start_psn = ",
                          near_the_wrap[uetd_random_below(random, UETD_COUNT(near_the_wrap))]);
    UETD_SEQUENCE_ADD(sequence, "\n");
}
