#include "mutate/value.h"

#include "base/cursor.h"

uint64_t uetd_mutate_assigned(struct uetd_random *random, const struct uetd_field *field)
{
    const struct uetd_name *names = uetd_names(field->kind);
    size_t count = 0;
    while (names[count].name)
        count++;
    return count ? names[uetd_random_below(random, count)].value
                 : uetd_random_next(random) & uetd_bit_mask(field->width);
}

int64_t uetd_mutate_step(struct uetd_random *random)
{
    static const int64_t near[] = {1, 1, 1, 2, 3, 4, 8};
    static const int64_t far[] = {64, UETD_MPR_UNIT, 1024, 4096, 1 << 15, 1 << 16, 1LL << 31};
    int64_t step = UETD_PICK(random, near);
    if (uetd_one_in(random, 3))
        step = UETD_PICK(random, far) + (int64_t)uetd_random_below(random, 3) - 1;
    return uetd_one_in(random, 3) ? -step : step;
}

static uint64_t boundary(struct uetd_random *random, unsigned width)
{
    uint64_t most = uetd_bit_mask(width);
    uint64_t power = UINT64_C(1) << uetd_random_below(random, UETD_MIN(width, 64U));
    const uint64_t values[] = {0,        0,     1,         most,      most,         most - 1,
                               most / 2, power, power - 1, power + 1, most / 2 + 1, -power};
    return UETD_PICK(random, values);
}

uint64_t uetd_mutate_value(struct uetd_random *random, const struct uetd_field *field,
                           uint64_t present)
{
    uint64_t value = uetd_random_next(random);
    if (field->width == 1)
        value = ~present;
    else if (field->kind >= UETD_KIND_ECN)
        value = uetd_one_in(random, 4) ? value : uetd_mutate_assigned(random, field);
    else if (uetd_one_in(random, 3))
        value = boundary(random, field->width);
    else if (!uetd_one_in(random, 4))
        value = present + (uint64_t)uetd_mutate_step(random);
    else if (uetd_one_in(random, 2))
        value = present ^ UINT64_C(1) << value % UETD_MIN(field->width, 64U);
    return value & uetd_bit_mask(field->width);
}

bool uetd_field_is_length(const struct uetd_field *field)
{
    return strstr(field->name, "length") || strcmp(field->name, "ses.message_offset") == 0;
}

const struct uetd_field *uetd_mutate_field(struct uetd_random *random,
                                           const struct uetd_packet *packet, unsigned first,
                                           unsigned last, bool (*wanted)(const struct uetd_field *),
                                           unsigned *layer)
{
    struct uetd_field_walk walk = {.layer = first};
    const struct uetd_field *chosen = NULL;
    uint64_t seen = 0;
    for (const struct uetd_field *field;
         (field = uetd_field_next(packet, &walk)) && walk.layer <= last;) {
        if ((!wanted || wanted(field)) && uetd_one_in(random, ++seen)) {
            chosen = field;
            *layer = walk.layer;
        }
    }
    return chosen;
}
