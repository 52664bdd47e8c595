#include "rules/sources.h"
#include "support/unit.h"

#include <string.h>

static unsigned count_meanings(enum uetd_rule_id rule, const char *key, size_t length)
{
    unsigned count = 0;
    for (const struct uetd_rule_source *source = uetd_sources; source->key; source++)
        count += strlen(source->key) == length && memcmp(source->key, key, length) == 0 &&
                 uetd_rule_cites(rule, source);
    return count;
}

static bool is_key(const char *word, size_t length)
{
    for (const struct uetd_rule_source *source = uetd_sources; source->key; source++)
        if (strlen(source->key) == length && memcmp(source->key, word, length) == 0)
            return true;
    return false;
}

/* A remark in brackets may follow the keys. */
static void every_key_has_one_meaning(void **state)
{
    (void)state;
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++) {
        const char *key = uetd_rules[rule].sources;
        while (*(key += strspn(key, ", ")) && *key != '(') {
            size_t length = strcspn(key, ", ");
            if (count_meanings(rule, key, length) != 1)
                fail_msg("%s: src/rules/sources.def needs one line for %.*s", uetd_rules[rule].id,
                         (int)length, key);
            key += length;
        }
    }
}

static void only_an_inference_has_no_source(void **state)
{
    (void)state;
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++)
        if (!*uetd_rules[rule].sources && uetd_rules[rule].grade != UETD_GRADE_C)
            fail_msg("%s has no source", uetd_rules[rule].id);
}

static void a_key_is_a_whole_word_of_its_family(void **state)
{
    (void)state;
    assert_true(uetd_rule_cites(RULE_WIRE_001, &(struct uetd_rule_source){"SW WIRE", "REF", ""}));
    assert_false(uetd_rule_cites(RULE_WIRE_001, &(struct uetd_rule_source){"PDS", "REF", ""}));
    assert_false(uetd_rule_cites(RULE_WIRE_001, &(struct uetd_rule_source){"WIRE", "RE", ""}));
    assert_false(uetd_rule_cites(RULE_WIRE_001, &(struct uetd_rule_source){"WIRE", "Dest", ""}));
}

static void a_key_in_the_notes_is_cited(void **state)
{
    (void)state;
    assert_null(strstr(uetd_rules[RULE_PDS_073].sources, "REF"));
    assert_true(uetd_rule_cites(RULE_PDS_073, &(struct uetd_rule_source){"PDS", "REF", ""}));
}

/* Findings quote the text, and a vendor does not know our keys. */
static void no_requirement_names_a_source(void **state)
{
    (void)state;
    for (enum uetd_rule_id rule = 0; rule < UETD_RULE_COUNT; rule++) {
        const char *word = uetd_rules[rule].text;
        while (*(word += strspn(word, " (),.:;'"))) {
            size_t length = strcspn(word, " (),.:;'");
            if (is_key(word, length))
                fail_msg("%s: move what %.*s says to .notes", uetd_rules[rule].id, (int)length,
                         word);
            word += length;
        }
    }
}

UNIT_MAIN(cmocka_unit_test(no_requirement_names_a_source),
          cmocka_unit_test(every_key_has_one_meaning),
          cmocka_unit_test(only_an_inference_has_no_source),
          cmocka_unit_test(a_key_is_a_whole_word_of_its_family),
          cmocka_unit_test(a_key_in_the_notes_is_cited))
