#include "support/unit.h"

#include "script/pattern.h"
#include "script/test.h"

#include <stdio.h>
#include <string.h>

static int64_t value_of(const char *expression)
{
    char text[256];
    struct uetd_error error = {""};
    snprintf(text, sizeof text, "let x = %s\n", expression);
    struct uetd_tree *tree = uetd_tree_parse("t.uet", text, &error);
    int64_t value = 0;
    struct uetd_scope scope = {.error = &error};
    if (!tree || !uetd_eval(&scope, tree->statements->arguments, &value))
        fail_msg("%s: %s", expression, error.text);
    uetd_tree_free(tree);
    return value;
}

static void expressions_have_their_values(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t value;
    } cases[] = {
        {"1+2*3", 7},
        {"(1+2)*3", 9},
        {"10-3-2", 5},
        {"-7/2", -3},
        {"1<<4+1", 32},
        {"4KiB", 4096},
        {"1.5ms", 1500000},
        {"010", 10},
        {"0xff & ~0xf", 0xf0},
        {"3 = 1|2|3", 1},
        {"3 != 1|3", 0},
        {"5 == 1..5", 1},
        {"0 = 1..5", 0},
        {"6 = 1..5 | 7", 0},
        {"!0 && 2", 1},
        {"1 || 1/0", 1},
        {"distance(0, 0xffffffff)", 1},
        {"swap16(0x1234)", 0x3412},
        {"rod_ooo", 0x0d},
        {"RESPONSE", 1},
        {"0x8000000000000000 / -1", INT64_MIN},
        {"1 << 64", 0},
        {"1 + \\\n 2", 3},
    };
    for (size_t i = 0; i < UETD_COUNT(cases); i++)
        assert_int_equal(value_of(cases[i].text), cases[i].value);
}

static void permute_gives_every_order_once(void **state)
{
    (void)state;
    bool seen[4 * 4 * 4 * 4] = {false};
    for (int nth = 0; nth < 24; nth++) {
        int64_t order = 0;
        unsigned used = 0;
        for (int place = 0; place < 4; place++) {
            char text[64];
            snprintf(text, sizeof text, "permute(%d, 4, %d)", nth, place);
            order = order * 4 + value_of(text);
            used |= 1U << value_of(text);
        }
        assert_int_equal(used, 0xf);
        assert_false(seen[order]);
        seen[order] = true;
    }
}

static void mistakes_name_their_place_and_the_nearest_name(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\n  sned m", "t.uet:2:3: unknown statement 'sned'; the nearest is 'send'"},
        {"message m wrte", "t.uet:1:11: unknown name 'wrte'; the nearest is 'WRITE'"},
        {"message m write lenght=1", "t.uet:1:17: unknown field 'lenght'; the nearest is 'length'"},
        {"await ack pds.flags.rtx=1",
         "t.uet:1:11: unknown field 'pds.flags.rtx'; the nearest is 'pds.flags.retx'"},
        {"message m write\nlet x = m[0].pns", "t.uet:2:9: unknown field 'pns'; the nearest is"},
        {"covers SES-21", "t.uet:1:8: unknown rule 'SES-21'; the nearest is 'SES-"},
        {"needs agnet", "t.uet:1:7: unknown feature 'agnet'; the nearest is 'agent'"},
        {"expect ack", "t.uet:1:1: say which rule this judges"},
        {"repeat i 3\nflush", "t.uet:1:1: this `repeat` has no `end`"},
        {"end", "t.uet:1:4: no block is open here"},
        {"wait (1", "t.uet:1:8: expected ')' before the end of the line"},
        {"wait 5 parsecs", "t.uet:1:8: unknown name 'parsecs'"},
        {"wait 5x", "t.uet:1:6: '5x' is not a number"},
        {"wait", "t.uet:1:1: `wait` needs 1 argument"},
        {"version 2", "t.uet:1:9: this uetdrill reads scripts of version 1, not 2"},
        {"message m write length=1 length=2", "t.uet:1:26: length is given twice"},
        {"message m write LENGTH=1 Length=2", "t.uet:1:26: Length is given twice"},
        {"await ack invert[fields(ar)]=0", "t.uet:1:11: invert[f]=BIT stands only where a field"},
        {"tamper in ack invert[fields(ar)]=0 drop", "t.uet:1:15: invert[f]=BIT stands only where"},
        {"vary f = fields(pdc_ids)", "t.uet:1:17: unknown header or field 'pdc_ids'; the nearest"},
        {"await ack cut=3", "t.uet:1:11: cut can be set, but not matched"},
        {"if 1\ntitle x\nend", "t.uet:2:1: `title` cannot stand inside a block"},
    };
    for (size_t i = 0; i < UETD_COUNT(cases); i++) {
        struct uetd_error error = {""};
        assert_null(uetd_test_parse("t", "t.uet", cases[i][0], &error));
        if (strncmp(error.text, cases[i][1], strlen(cases[i][1])) != 0)
            fail_msg("wanted: %s; got: %s", cases[i][1], error.text);
    }
}

static void keywords_and_options_are_found_in_any_case(void **state)
{
    (void)state;
    struct uetd_error error;
    struct uetd_test *test = uetd_test_parse("t", "t.uet", "Await NEW Ack WithIn=7", &error);
    assert_non_null(test);
    const struct uetd_statement *line = test->tree->statements;
    assert_true(uetd_statement_has(line, "new") && uetd_statement_has(line, "ack"));
    assert_int_equal(uetd_statement_option(line, "within")->number, 7);
    assert_false(uetd_statement_has(line, "within") || uetd_statement_has(line, "newer"));
    assert_null(uetd_statement_option(line, "ack"));
    uetd_test_free(test);
}

static void too_many_names_are_refused(void **state)
{
    (void)state;
    static char text[100000];
    struct uetd_error error;
    size_t length = 0;
    for (int i = 0; i <= 4096; i++)
        length += (size_t)snprintf(text + length, sizeof text - length, "let v%d = 0\n", i);
    assert_null(uetd_tree_parse("t.uet", text, &error));
    assert_non_null(strstr(error.text, "t.uet:4097:1: the script defines more than 4096 names"));
}

static void deep_nesting_is_refused(void **state)
{
    (void)state;
    static const char *const pieces[] = {"(", "-", "1+", "min("};
    for (size_t i = 0; i < UETD_COUNT(pieces); i++) {
        static char text[50000];
        struct uetd_error error;
        size_t length = (size_t)snprintf(text, sizeof text, "let x = ");
        while (length + 8 < sizeof text)
            length += (size_t)snprintf(text + length, sizeof text - length, "%s", pieces[i]);
        assert_null(uetd_tree_parse("t.uet", text, &error));
        assert_non_null(strstr(error.text, "more than 256 terms"));
    }
}

static bool matches(const char *pattern, const struct uetd_packet *packet)
{
    char text[256];
    struct uetd_error error = {""};
    snprintf(text, sizeof text, "await %s", pattern);
    struct uetd_tree *tree = uetd_tree_parse("t.uet", text, &error);
    bool result = false;
    if (!tree || !uetd_pattern_match(&(struct uetd_scope){.error = &error}, tree->statements,
                                     packet, &result))
        fail_msg("%s", error.text);
    uetd_tree_free(tree);
    return result;
}

static void patterns_match_across_the_wrap_and_not_on_absent_fields(void **state)
{
    (void)state;
    struct uetd_packet ack = {
        .pds = {.type = UETD_PDS_ACK, .cack_psn = 0xffffffff, .ack_psn_offset = 2}};
    uetd_packet_plan(&ack);
    assert_true(matches("ack ack_psn=1", &ack));
    assert_true(matches("reply ack_psn=0xffffffff+2 cack_psn<ack_psn", &ack));
    assert_true(matches("nack or ack cack_psn=-1", &ack));
    assert_true(matches("ack next_hdr=NONE or nack", &ack));
    assert_false(matches("nack or request", &ack));
    assert_false(matches("ack return_code=0", &ack));
    assert_false(matches("ack return_code!=0", &ack));
    assert_false(matches("ack sack_psn=-1", &ack));
    ack.pds.next_hdr = UETD_HDR_RESPONSE;
    ack.ses.opcode = UETD_OP_RESPONSE;
    uetd_packet_plan(&ack);
    assert_true(matches("next_hdr=RESPONSE opcode=RESPONSE", &ack));
}

UNIT_MAIN(cmocka_unit_test(expressions_have_their_values),
          cmocka_unit_test(permute_gives_every_order_once),
          cmocka_unit_test(mistakes_name_their_place_and_the_nearest_name),
          cmocka_unit_test(keywords_and_options_are_found_in_any_case),
          cmocka_unit_test(too_many_names_are_refused), cmocka_unit_test(deep_nesting_is_refused),
          cmocka_unit_test(patterns_match_across_the_wrap_and_not_on_absent_fields))
