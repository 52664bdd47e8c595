/* Bits, serial numbers, random numbers, arrays, pools and the hash table. */
#include "base/array.h"
#include "base/bitmap.h"
#include "base/cursor.h"
#include "base/pool.h"
#include "base/random.h"
#include "base/serial.h"
#include "base/table.h"
#include "support/unit.h"

#include <stdlib.h>
#include <string.h>

static void the_cursor_stops_at_the_end(void **state)
{
    (void)state;
    struct uetd_cursor cursor = {(const uint8_t *)"\x01\x02\x03\x04\x05", 5, 0};
    uint64_t value = 0;
    assert_true(uetd_cursor_number(&cursor, 3, &value));
    assert_int_equal(value, 0x010203);
    assert_false(uetd_cursor_number(&cursor, 3, &value));
    assert_null(uetd_cursor_take(&cursor, SIZE_MAX));
    assert_int_equal(uetd_cursor_left(&cursor), 2);
}

static unsigned bit_at(const uint8_t *bytes, unsigned bit)
{
    return (unsigned)bytes[bit / 8] >> (7 - bit % 8) & 1;
}

static void bit_fields_agree_with_single_bits(void **state)
{
    (void)state;
    struct uetd_random random = {1};
    for (unsigned offset = 0; offset < 16; offset++) {
        for (unsigned width = 1; offset % 8 + width <= 64; width++) {
            uint8_t before[10];
            uint8_t after[10];
            uetd_random_fill(&random, before, sizeof before);
            memcpy(after, before, sizeof after);
            uint64_t value = uetd_random_next(&random);
            uetd_store_bits(after, offset, width, value);
            for (unsigned bit = 0; bit < 8 * sizeof after; bit++) {
                bool inside = bit >= offset && bit < offset + width;
                assert_int_equal(bit_at(after, bit), inside
                                                         ? value >> (offset + width - 1 - bit) & 1
                                                         : bit_at(before, bit));
            }
            assert_int_equal(uetd_load_bits(after, offset, width), value & uetd_bit_mask(width));
        }
    }
}

static void bitmaps_span_words(void **state)
{
    (void)state;
    uint64_t words[UETD_BITMAP_WORDS(65)] = {0};
    uetd_bitmap_set(words, 63);
    uetd_bitmap_set(words, 64);
    assert_true(words[0] == UINT64_C(1) << 63 && words[1] == 1);
    uetd_bitmap_clear(words, 63);
    assert_false(uetd_bitmap_test(words, 63));
    assert_true(uetd_bitmap_test(words, 64));
}

static void serial_numbers_wrap(void **state)
{
    (void)state;
    assert_int_equal(uetd_psn_distance(1, UINT32_MAX), 2);
    assert_true(uetd_psn_after(0, UINT32_MAX));
    assert_false(uetd_psn_after(UINT32_MAX, 0));
    assert_false(uetd_psn_after(5, 5));
    assert_int_equal(uetd_psn_add(1, -3), UINT32_MAX - 1);
    assert_int_equal(uetd_serial_distance(2, 0xffffff, 24), 3);
    assert_true(uetd_serial_distance(0xffffff, 2, 24) == -3);
    assert_true(uetd_serial_distance(0, 1, 32) == -1);
    assert_true(uetd_serial_distance(3, 0, 2) == -1);
}

/* A seed must give the same run in every version. */
static void random_numbers_are_splitmix64(void **state)
{
    (void)state;
    struct uetd_random random = {0};
    assert_int_equal(uetd_random_next(&random), 0xe220a8397b1dcdaf);
    assert_int_equal(uetd_random_next(&random), 0x6e789e6aa1b965f4);
    assert_int_not_equal(uetd_random_derive(1, "ab"), uetd_random_derive(1, "ba"));
    assert_int_not_equal(uetd_random_derive(1, "ab"), uetd_random_derive(2, "ab"));
    unsigned hits = 0;
    for (int i = 0; i < 10000; i++) {
        assert_false(uetd_random_chance(&random, 0));
        assert_true(uetd_random_chance(&random, 1));
        hits += uetd_random_chance(&random, 0.25);
    }
    assert_in_range(hits, 2300, 2700);
}

static void arrays_keep_their_items_as_they_grow(void **state)
{
    (void)state;
    UETD_ARRAY(size_t) array = {0};
    for (size_t i = 0; i < 100; i++) {
        size_t *item = UETD_PUSH(&array);
        assert_int_equal(*item, 0);
        *item = i;
    }
    assert_int_equal(array.count, 100);
    for (size_t i = 0; i < array.count; i++)
        assert_int_equal(array.items[i], i);
    free(array.items);
}

static void the_table_agrees_with_a_plain_array(void **state)
{
    (void)state;
    static char values[256];
    void *plain[300] = {0};
    struct uetd_table table = {0};
    struct uetd_random random = {1};
    for (int round = 0; round < 100000; round++) {
        uint64_t index = uetd_random_below(&random, UETD_COUNT(plain));
        struct uetd_wide key = {index % 7, index / 7};
        assert_ptr_equal(uetd_table_get(&table, key), plain[index]);
        if (uetd_random_chance(&random, 0.5)) {
            plain[index] = &values[uetd_random_below(&random, sizeof values)];
            assert_true(uetd_table_put(&table, key, plain[index]));
        } else {
            assert_ptr_equal(uetd_table_remove(&table, key), plain[index]);
            plain[index] = NULL;
        }
    }
    size_t held = 0;
    for (size_t i = 0; i < UETD_COUNT(plain); i++)
        held += plain[i] != NULL;
    assert_int_equal(table.count, held);
    for (size_t position = 0; uetd_table_next(&table, &position);)
        held--;
    assert_int_equal(held, 0);
    uetd_table_free(&table);
}

static void a_value_is_obtained_once(void **state)
{
    (void)state;
    struct uetd_table table = {0};
    uint64_t *value = uetd_table_obtain(&table, (struct uetd_wide){1, 2}, sizeof *value);
    assert_int_equal(*value, 0);
    assert_ptr_equal(uetd_table_obtain(&table, (struct uetd_wide){1, 2}, sizeof *value), value);
    assert_int_equal(table.count, 1);
    uetd_table_free_with_values(&table);
}

static void pieces_of_a_pool_do_not_overlap(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 1, 17, 9000, 9000, 0, 70000, 3, 16384, 5};
    struct uetd_pool pool = {0};
    uint8_t *pieces[UETD_COUNT(sizes)];
    for (size_t i = 0; i < UETD_COUNT(sizes); i++) {
        assert_non_null(pieces[i] = uetd_pool_take(&pool, sizes[i]));
        assert_int_equal((uintptr_t)pieces[i] % _Alignof(max_align_t), 0);
        memset(pieces[i], (int)i, sizes[i]);
    }
    for (size_t i = 0; i < UETD_COUNT(sizes); i++)
        for (size_t j = 0; j < sizes[i]; j++)
            assert_int_equal(pieces[i][j], i);
    uetd_pool_free(&pool);
}

UNIT_MAIN(cmocka_unit_test(the_cursor_stops_at_the_end),
          cmocka_unit_test(bit_fields_agree_with_single_bits), cmocka_unit_test(bitmaps_span_words),
          cmocka_unit_test(serial_numbers_wrap), cmocka_unit_test(random_numbers_are_splitmix64),
          cmocka_unit_test(arrays_keep_their_items_as_they_grow),
          cmocka_unit_test(a_value_is_obtained_once),
          cmocka_unit_test(pieces_of_a_pool_do_not_overlap),
          cmocka_unit_test(the_table_agrees_with_a_plain_array))
