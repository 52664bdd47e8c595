/* A test assembled from kept lines is the test that parsing its text gives. */
#include "support/unit.h"

#include "explore/assemble.h"

#include <string.h>

enum {
    SEQUENCES = 3000,
    STEPS = 24
};

static void same_text(const char *a, const char *b)
{
    assert_string_equal(a ? a : "(none)", b ? b : "(none)");
}

static void same_nodes(const struct uetd_node *a, const struct uetd_node *b)
{
    for (; a && b; a = a->next, b = b->next) {
        same_text(a->name, b->name);
        same_text(a->member, b->member);
        assert_int_equal(a->kind, b->kind);
        assert_int_equal(a->operation, b->operation);
        assert_int_equal(a->number, b->number);
        assert_int_equal(a->has_selector, b->has_selector);
        assert_ptr_equal(a->selector.field, b->selector.field);
        assert_int_equal(a->selector.derived, b->selector.derived);
        same_nodes(a->left, b->left);
        same_nodes(a->right, b->right);
    }
    assert_ptr_equal(a, b);
}

static void same_as_parsed(struct uetd_assembler *assembler, const struct uetd_sequence *sequence)
{
    struct uetd_error error;
    const struct uetd_test *assembled = uetd_assemble(assembler, sequence, &error);
    struct uetd_test *parsed = uetd_test_parse("sequence", "sequence", sequence->text, &error);
    assert_non_null(assembled);
    assert_non_null(parsed);
    assert_int_equal(assembled->seed, parsed->seed);
    assert_string_equal(assembled->tree->text, sequence->text);
    const struct uetd_statement *a = assembled->tree->statements;
    const struct uetd_statement *b = parsed->tree->statements->next;
    for (; a && b; a = a->next, b = b->next) {
        same_text(a->text, b->text);
        same_text(a->defines, b->defines);
        same_text(a->rest, b->rest);
        assert_ptr_equal(a->syntax, b->syntax);
        assert_int_equal(a->line, b->line);
        assert_int_equal(a->marks, b->marks);
        assert_int_equal(a->has_rule, b->has_rule);
        assert_int_equal(a->rule, b->rule);
        same_nodes(a->arguments, b->arguments);
    }
    assert_ptr_equal(a, b);
    uetd_test_free(parsed);
}

static void orders_and_walks_come_out_as_parsed(void **state)
{
    (void)state;
    static struct uetd_assembler assembler;
    static struct uetd_sequence sequence;
    struct uetd_random random = {1};
    unsigned restocks = 0;
    for (unsigned i = 0; i < SEQUENCES; i++) {
        size_t kept = assembler.lines.count;
        uetd_orders_write(&sequence, uetd_random_below(&random, uetd_orders_count()), &random);
        same_as_parsed(&assembler, &sequence);
        uetd_sequence_start(&sequence, &random, i % 2 ? 1024 : 4096);
        for (unsigned place = 1; place <= STEPS; place++)
            uetd_walk_write_step(&sequence, uetd_random_below(&random, uetd_walk_step_kinds()),
                                 place, &random);
        same_as_parsed(&assembler, &sequence);
        restocks += assembler.lines.count < kept;
    }
    assert_true(restocks > 0);
    uetd_assembler_free(&assembler);
}

static void a_bad_line_is_an_error(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"seed 1\nflush\nsned m\n", "unknown statement 'sned'"},
        {"seed 1\n\nflush\n", "a line is empty"},
        {"seed 1\nflush\nflu", "too long"},
        {"seed 1\nbench link\n", "belongs at the top"},
    };
    static struct uetd_assembler assembler;
    static struct uetd_sequence sequence;
    for (size_t i = 0; i < UETD_COUNT(cases); i++) {
        struct uetd_error error;
        sequence.length = 0;
        UETD_SEQUENCE_ADD(&sequence, cases[i][0]);
        assert_null(uetd_assemble(&assembler, &sequence, &error));
        assert_non_null(strstr(error.text, cases[i][1]));
    }
    uetd_assembler_free(&assembler);
}

static void text_that_does_not_fit_is_cut(void **state)
{
    (void)state;
    static struct uetd_sequence sequence;
    for (unsigned i = 0; i < UETD_SEQUENCE_TEXT; i++) {
        UETD_SEQUENCE_ADD(&sequence, "a", "bc");
        uetd_sequence_put_number(&sequence, 1234);
    }
    assert_int_equal(sequence.length, UETD_SEQUENCE_TEXT - 1);
    assert_int_equal(strlen(sequence.text), sequence.length);
    assert_memory_equal(sequence.text, "abc1234abc1234", 14);
}

UNIT_MAIN(cmocka_unit_test(orders_and_walks_come_out_as_parsed),
          cmocka_unit_test(a_bad_line_is_an_error), cmocka_unit_test(text_that_does_not_fit_is_cut))
