/* The arithmetic of atomics, against values worked out from the IEEE 754 and integer encodings. */
#include "../support/unit.h"
#include "base/array.h"
#include "codec/names.h"
#include "refmodel/ses/atomic.h"

#include <string.h>
#include <uetdrill/wire.h>

enum {
    LARGEST = 16
};

/* Big-endian, at the low-order end. */
struct example {
    uint8_t opcode, datatype;
    struct uetd_wide target, operand, compare, result;
};

#define NARROW(opcode, type, target, operand, compare, result)                        \
    {                                                                                 \
        UETD_AMO_##opcode, UETD_TYPE_##type, {0, target}, {0, operand}, {0, compare}, \
        {                                                                             \
            0, result                                                                 \
        }                                                                             \
    }

/* clang-format off */
static const struct example examples[] = {
    NARROW(MIN, INT8, 0x01, 0xff, 0, 0xff),
    NARROW(MIN, UINT8, 0x01, 0xff, 0, 0x01),
    NARROW(MAX, INT16, 0x8000, 0x7fff, 0, 0x7fff),
    NARROW(MAX, UINT16, 0x8000, 0x7fff, 0, 0x8000),
    NARROW(SUM, UINT32, 0xffffffff, 2, 0, 1),
    NARROW(DIFF, INT32, 3, 5, 0, 0xfffffffe),
    NARROW(PROD, INT64, UINT64_MAX, 7, 0, 0xfffffffffffffff9),
    NARROW(LOR, UINT16, 0, 0x0100, 0, 1),
    NARROW(LAND, UINT16, 2, 1, 0, 1),
    NARROW(LAND, UINT16, 2, 0, 0, 0),
    NARROW(LXOR, UINT16, 2, 1, 0, 0),
    NARROW(BOR, UINT8, 0x0c, 0x0a, 0, 0x0e),
    NARROW(BAND, UINT8, 0x0c, 0x0a, 0, 0x08),
    NARROW(BXOR, UINT8, 0x0c, 0x0a, 0, 0x06),
    NARROW(READ, UINT8, 5, 9, 0, 5),
    NARROW(WRITE, UINT8, 5, 9, 0, 9),
    NARROW(INVAL, UINT8, 5, 9, 0, 5),
    NARROW(MSWAP, UINT8, 0xff, 0x35, 0x0f, 0x3a), /* SES-096 */
    NARROW(CSWAP_LT, INT8, 1, 9, 0xff, 9),        /* SES-097: -1 < 1 */
    NARROW(CSWAP_LT, UINT8, 1, 9, 0xff, 1),
    NARROW(SUM, FLOAT, 0x3fc00000, 0x40100000, 0, 0x40700000), /* 1.5 + 2.25 */
    NARROW(MIN, FLOAT, 0xbf800000, 0xc0000000, 0, 0xc0000000), /* -1, -2 */
    NARROW(LOR, FLOAT, 0x80000000, 0, 0, 0),                   /* -0 is false */
    NARROW(CSWAP, FLOAT, 0x7fc00000, 1, 0x7fc00000, 0x7fc00000), /* NaN equals nothing */
    NARROW(PROD, DOUBLE, 0x4008000000000000, 0xbfe0000000000000, 0, 0xbff8000000000000),
    NARROW(SUM, FP16, 0x3c00, 0x4000, 0, 0x4200),  /* 1 + 2 */
    NARROW(SUM, FP16, 0x6800, 0x3c00, 0, 0x6800),  /* 2048 + 1 ties to even */
    NARROW(SUM, FP16, 0x6801, 0x3c00, 0, 0x6802),
    NARROW(SUM, FP16, 0x7bff, 0x4c00, 0, 0x7c00),  /* 65504 + 16 overflows */
    NARROW(SUM, FP16, 0x03ff, 0x0001, 0, 0x0400),  /* out of the subnormals */
    NARROW(PROD, BF16, 0x4040, 0xc000, 0, 0xc0c0), /* 3 * -2 */
    /* (1 + 2i)(3 + 4i) = -5 + 10i */
    NARROW(PROD, FLOAT_COMPLEX, 0x3f80000040000000, 0x4040000040800000, 0, 0xc0a0000041200000),
    {UETD_AMO_DIFF, UETD_TYPE_DOUBLE_COMPLEX, {0x4008000000000000, 0x3ff0000000000000},
     {0x3ff0000000000000, 0x4000000000000000}, {0, 0}, {0x4000000000000000, 0xbff0000000000000}},
    {UETD_AMO_SUM, UETD_TYPE_UINT128, {1, UINT64_MAX}, {0, 1}, {0, 0}, {2, 0}},
    {UETD_AMO_MAX, UETD_TYPE_INT128, {UINT64_MAX, 5}, {0, 1}, {0, 0}, {0, 1}},
};
/* clang-format on */

static void lay_out(struct uetd_atomic atomic, struct uetd_wide value, uint8_t *bytes)
{
    unsigned size = uetd_atomic_size(atomic.datatype);
    bool complex =
        atomic.datatype == UETD_TYPE_FLOAT_COMPLEX || atomic.datatype == UETD_TYPE_DOUBLE_COMPLEX;
    /* The real part comes first in either byte order. */
    unsigned swap = !atomic.little_endian ? 0 : complex ? size / 2 - 1 : size - 1;
    for (unsigned i = 0; i < size; i++) {
        unsigned shift = 8 * (size - 1 - i);
        bytes[i ^ swap] = (uint8_t)(shift < 64 ? value.low >> shift : value.high >> (shift - 64));
    }
}

static void check(const struct example *example)
{
    for (int little_endian = 0; little_endian <= 1; little_endian++) {
        struct uetd_atomic atomic = {example->opcode, example->datatype, little_endian};
        uint8_t target[LARGEST + 1] = {0}, result[LARGEST + 1] = {0};
        uint8_t operand[LARGEST], compare[LARGEST];
        lay_out(atomic, example->target, target);
        lay_out(atomic, example->operand, operand);
        lay_out(atomic, example->compare, compare);
        lay_out(atomic, example->result, result);
        uetd_atomic_apply(atomic, target, operand, compare);
        if (memcmp(target, result, sizeof target) != 0)
            fail_msg("opcode %#x on type %#x, target %#llx", example->opcode, example->datatype,
                     (unsigned long long)example->target.low);
    }
}

static void worked_examples_hold_in_both_byte_orders(void **state)
{
    (void)state;
    for (size_t i = 0; i < UETD_COUNT(examples); i++)
        check(&examples[i]);
}

/* Small bit patterns order alike in every type that has an order: as integers, or as subnormals. */
static void every_swap_compares_on_every_type(void **state)
{
    (void)state;
    static const char *const swaps_when[] = {"-=-", "<->", "<=-", "<--", "-=>", "-->"};
    for (uint8_t type = 0; type <= (uint8_t)UETD_TYPE_FP16; type++) {
        for (uint8_t opcode = UETD_AMO_CSWAP; opcode <= (uint8_t)UETD_AMO_CSWAP_GT; opcode++) {
            for (uint64_t compare = 4; compare <= 6 && uetd_atomic_defined(opcode, type);
                 compare++) {
                bool swaps = swaps_when[opcode - UETD_AMO_CSWAP][compare - 4] != '-';
                check(&(struct example){
                    opcode, type, {0, 5}, {0, 9}, {0, compare}, {0, swaps ? 9 : 5}});
            }
        }
    }
}

static void only_orderings_of_complex_numbers_and_long_doubles_are_undefined(void **state)
{
    (void)state;
    unsigned defined = 0;
    for (unsigned type = 0; type <= UINT8_MAX; type++)
        for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++)
            defined += uetd_atomic_defined(opcode, type);
    assert_int_equal(defined, 21 * 16 - 6 * 2);
}

static void adding_zero_keeps_every_16_bit_number(void **state)
{
    (void)state;
    for (uint64_t magnitude = 1; magnitude <= 0x7f80; magnitude++) {
        for (uint64_t bits = magnitude; bits <= UINT16_MAX; bits += 0x8000) {
            check(&(struct example)NARROW(SUM, BF16, bits, 0, 0, bits));
            if (magnitude <= 0x7c00)
                check(&(struct example)NARROW(SUM, FP16, bits, 0, 0, bits));
        }
    }
}

UNIT_MAIN(cmocka_unit_test(worked_examples_hold_in_both_byte_orders),
          cmocka_unit_test(every_swap_compares_on_every_type),
          cmocka_unit_test(only_orderings_of_complex_numbers_and_long_doubles_are_undefined),
          cmocka_unit_test(adding_zero_keeps_every_16_bit_number))
