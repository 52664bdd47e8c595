#include "report/catalogue.h"

#include "report/rule_counts.h"
#include "report/store/shape.h"
#include "rules/clauses.h"
#include "rules/sources.h"

#include <string.h>

enum {
    LINE_WIDTH = 88
};

const char *uetd_catalogue_why_not(const struct uetd_library *library, enum uetd_rule_id rule)
{
    if (uetd_rules[rule].why_not)
        return uetd_rules[rule].why_not;
    return uetd_library_checks(library, rule)
               ? NULL
               : "untested: the suites have no test and fault for it";
}

static json_t *rule_ids(const enum uetd_rule_id *rules, size_t count)
{
    json_t *ids = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(ids, json_string(uetd_rules[rules[i]].id));
    return ids;
}

static json_t *clause_entries(enum uetd_rule_id id)
{
    size_t count;
    const struct uetd_clause *clauses = uetd_rule_clauses(id, &count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_pack("{si ss ss* ss*}", "number", (int)clauses[i].number,
                                              "text", clauses[i].text, "fault", clauses[i].fault,
                                              "why_not", clauses[i].why_not));
    return list;
}

static json_t *rule_entry(const struct uetd_library *library, enum uetd_rule_id id)
{
    const struct uetd_rule *rule = &uetd_rules[id];
    const char *why_not = uetd_catalogue_why_not(library, id);
    bool fails = uetd_rule_severity(id) == UETD_SEVERITY_FAIL;
    return json_pack("{ss ss ss ss ss* ss* sb sb sb ss* so ss ss ss ss*}", "id", rule->id, "level",
                     uetd_level_name(rule->level), "grade", uetd_grade_name(rule->grade),
                     "severity", fails ? "fail" : "warn", "harm", rule->harm, "unproven",
                     rule->unproven, "checked", !why_not, "checked_in_part",
                     !why_not && uetd_rule_is_checked_in_part(id), "practice_layout",
                     rule->practice, "why_not", why_not, "clauses", clause_entries(id), "section",
                     rule->section, "sources", rule->sources, "title", rule->text, "notes",
                     rule->notes);
}

/* NULL if it cannot be made. */
static json_t *entries(const struct uetd_library *library, enum uetd_catalogue_listing listing)
{
    if (listing == UETD_LISTING_COUNTS)
        return uetd_rule_counts_json(library);
    json_t *list = json_array();
    for (enum uetd_rule_id rule = 0; listing == UETD_LISTING_RULES && rule < UETD_RULE_COUNT;
         rule++)
        list = uetd_json_with(list, NULL, rule_entry(library, rule));
    for (size_t i = 0; listing == UETD_LISTING_TESTS && i < library->tests.count; i++) {
        const struct uetd_test *test = library->tests.items[i];
        json_t *rules = rule_ids(test->covers, test->cover_count);
        list = uetd_json_with(
            list, NULL,
            json_pack("{ss so ss}", "id", test->id, "rules", rules, "title", test->title));
    }
    UETD_EACH (each, library->deviations) {
        if (listing != (each->is_fault ? UETD_LISTING_FAULTS : UETD_LISTING_VARIANTS))
            continue;
        json_t *rules = each->is_fault ? rule_ids(each->breaks, each->break_count) : NULL;
        list = uetd_json_with(list, NULL,
                              json_pack("{ss ss so* ss}", "id", each->name, "suite", each->suite,
                                        "rules", rules, "title", each->title));
    }
    return list;
}

static const char *text_of(const json_t *entry, const char *key)
{
    return json_string_value(json_object_get(entry, key));
}

static void print_entry(const json_t *entry, FILE *stream)
{
    const char *title = text_of(entry, "title");
    const char *grade = text_of(entry, "grade");
    if (grade) {
        const char *why_not = text_of(entry, "why_not");
        const char *state = why_not ? why_not : "checked";
        if (json_is_true(json_object_get(entry, "checked_in_part")))
            state = "in-part";
        fprintf(stream, "%-9s %-6s %s%s %-14.*s %s\n", text_of(entry, "id"),
                text_of(entry, "level"), grade, grade[1] ? "" : " ", (int)strcspn(state, ": "),
                state, title);
        return;
    }
    const json_t *rules = json_object_get(entry, "rules");
    fprintf(stream, "%-36s %s", text_of(entry, "id"), title);
    for (size_t i = 0; i < json_array_size(rules); i++)
        fprintf(stream, "%s%s", i ? " " : " (", json_string_value(json_array_get(rules, i)));
    fputs(json_array_size(rules) ? ")\n" : "\n", stream);
}

bool uetd_catalogue_list(const struct uetd_library *library, enum uetd_catalogue_listing listing,
                         bool json, FILE *stream, struct uetd_error *error)
{
    json_t *list = entries(library, listing);
    if (!list)
        return UETD_FAIL(error,
                         "cannot make the list: out of memory, or a title that is not UTF-8");
    if (json) {
        json_dumpf(list, stream, JSON_INDENT(1));
        fputc('\n', stream);
    }
    for (size_t i = 0; !json && i < json_array_size(list); i++)
        print_entry(json_array_get(list, i), stream);
    json_decref(list);
    return true;
}

/* Words after a label, folded under each other. Start with the label set. */
struct paragraph {
    FILE *stream;
    const char *label;
    size_t column;
};

static void add_words(struct paragraph *paragraph, const char *text)
{
    while (*(text += strspn(text, " "))) {
        size_t length = strcspn(text, " ");
        if (!paragraph->column || paragraph->column + length >= LINE_WIDTH)
            paragraph->column = (size_t)fprintf(paragraph->stream, "\n  %-12s",
                                                paragraph->column ? "" : paragraph->label);
        paragraph->column += (size_t)fprintf(paragraph->stream, " %.*s", (int)length, text);
        text += length;
    }
}

static void print_paragraph(FILE *stream, const char *label, const char *text)
{
    add_words(&(struct paragraph){stream, label, 0}, text);
}

static void print_sources(FILE *stream, enum uetd_rule_id rule)
{
    print_paragraph(stream, "sources:", uetd_rules[rule].sources);
    for (const struct uetd_rule_source *source = uetd_sources; source->key; source++) {
        char label[16];
        snprintf(label, sizeof label, "  %s", source->key);
        if (uetd_rule_cites(rule, source))
            print_paragraph(stream, label, source->where);
    }
}

static void print_breach(FILE *stream, const struct uetd_rule *rule,
                         const struct uetd_catalogue_device *device)
{
    static const char *const overridden[] = {[UETD_OVERRIDE_FAIL] = "fails, as the profile says",
                                             [UETD_OVERRIDE_WARN] = "warns, as the profile says",
                                             [UETD_OVERRIDE_OFF] =
                                                 "is not reported, as the profile says"};
    if (device && device->override != UETD_OVERRIDE_NONE) {
        print_paragraph(stream, "a breach:", overridden[device->override]);
        return;
    }
    const char *why = uetd_rule_why_it_warns(rule, device ? device->edition : UETD_EDITION_1_0);
    if (!why) {
        print_paragraph(stream, "a breach:", "fails");
        return;
    }
    char text[LINE_WIDTH * 4] = "";
    uetd_text_append(text, sizeof text, "warns, since %s", why);
    if (!uetd_rule_why_it_warns(rule, UETD_EDITION_1_0_3))
        uetd_text_append(text, sizeof text, "; it fails from dut.edition = %s on",
                         uetd_edition_name(uetd_rule_edition(rule)));
    if (uetd_rule_may_bind(rule))
        uetd_text_append(text, sizeof text, ". The warning leaves a certification incomplete");
    print_paragraph(stream, "a breach:", text);
    print_paragraph(stream,
                    "fails if:", rule->harm ? rule->harm : "it does harm, such as wrong data");
}

static void print_clauses(FILE *stream, enum uetd_rule_id id)
{
    size_t count;
    const struct uetd_clause *clauses = uetd_rule_clauses(id, &count);
    if (count)
        print_paragraph(stream,
                        "checked:", uetd_rule_is_checked_in_part(id) ? "in part" : "in full");
    for (size_t i = 0; i < count; i++) {
        char label[sizeof "  WIRE-000.4294967295"];
        char proof[LINE_WIDTH * 4];
        snprintf(label, sizeof label, "  %s.%u", uetd_rules[id].id, clauses[i].number);
        if (clauses[i].fault)
            snprintf(proof, sizeof proof, "(fault: %s)", clauses[i].fault);
        else
            snprintf(proof, sizeof proof, "(%s)", clauses[i].why_not);
        struct paragraph paragraph = {stream, label, 0};
        add_words(&paragraph, clauses[i].text);
        add_words(&paragraph, proof);
    }
}

void uetd_catalogue_explain(const struct uetd_library *library, enum uetd_rule_id id,
                            const struct uetd_catalogue_device *device, FILE *stream)
{
    static const char *const grades[] = {
        [UETD_GRADE_A] =
            ("the specification's text or figure was seen in quotation or translation, "
             "or two independent sources agree"),
        [UETD_GRADE_A_LATER] = "two sources agree, but both describe UEC 1.0.3 or 1.1",
        [UETD_GRADE_B] = "one credible source",
        [UETD_GRADE_B_LATER] = "one credible source, which describes UEC 1.0.3 or 1.1",
        [UETD_GRADE_C] = "inference",
    };
    const struct uetd_rule *rule = &uetd_rules[id];
    const char *why_not = uetd_catalogue_why_not(library, id);
    fprintf(stream, "%s (%s, grade %s)", rule->id,
            rule->level == UETD_LEVEL_UNSTATED ? "no level known" : uetd_level_name(rule->level),
            uetd_grade_name(rule->grade));
    print_paragraph(stream, "rule:", rule->text);
    print_paragraph(stream, "section:", rule->section);
    print_paragraph(stream, "evidence:", grades[rule->grade]);
    print_sources(stream, id);
    if (rule->notes)
        print_paragraph(stream, "notes:", rule->notes);
    if (why_not)
        print_paragraph(stream, "not checked:", why_not);
    else
        print_breach(stream, rule, device);
    if (rule->unproven && (!device || device->override == UETD_OVERRIDE_NONE))
        print_paragraph(stream, "warns if:", rule->unproven);
    if (rule->practice)
        print_paragraph(stream, "proved:",
                        "only on the practice layout of the UE TLVs, which is no real device's");
    print_clauses(stream, id);
    struct paragraph tests = {stream, "tests:", 0};
    for (size_t i = 0; i < library->tests.count; i++)
        if (uetd_test_covers(library->tests.items[i], id))
            add_words(&tests, library->tests.items[i]->id);
    struct paragraph faults = {stream, "faults:", 0};
    for (size_t i = 0; i < library->deviations.count; i++)
        if (uetd_deviation_breaks(&library->deviations.items[i], id))
            add_words(&faults, library->deviations.items[i].name);
    fputc('\n', stream);
}
