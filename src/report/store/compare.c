#include "report/store/compare.h"

#include "base/text.h"
#include "os/output.h"
#include "report/certify.h"
#include "report/format/html.h"
#include "report/store/files.h"
#include "report/store/owned.h"

#include <inttypes.h>

static const char unchecked[] = "not-checked";

/* The verdict of the entry whose `key` is this name. */
static const char *verdict_in(const json_t *list, const char *key, const char *name)
{
    const json_t *entry;
    UETD_JSON_EACH (entry, list)
        if (uetd_json_is(entry, key, name))
            return uetd_json_text(entry, "verdict");
    return unchecked;
}

/* A row of "profiles" or "rules"; none if no device has a verdict. */
static bool add_row(json_t *comparison, const json_t *all, const char *list, const char *key,
                    const char *name)
{
    json_t *verdicts = json_array();
    json_t *row = json_pack("{ss so}", key, name, "verdicts", verdicts);
    bool whole = row != NULL;
    bool any = false;
    bool differ = false;
    const json_t *results;
    UETD_JSON_EACH (results, all) {
        const char *verdict = verdict_in(json_object_get(results, list), key, name);
        whole = whole && json_array_append_new(verdicts, json_string(verdict)) == 0;
        any |= verdict != unchecked;
        differ |= whole && strcmp(verdict, json_string_value(json_array_get(verdicts, 0))) != 0;
    }
    whole = whole && uetd_json_put(row, "differ", json_boolean(differ)) &&
            (!any || uetd_json_push(comparison, list, json_incref(row)));
    json_decref(row);
    return whole;
}

static json_t *describe_device(const json_t *results, const char *source)
{
    static const char *const keys[] = {"dut",    "complete",  "version", "seed",
                                       "strict", "overrides", "summary"};
    json_t *device = json_object();
    bool whole = uetd_json_put_text(device, "source", source);
    for (size_t i = 0; whole && i < UETD_COUNT(keys); i++) {
        json_t *value = json_object_get(results, keys[i]);
        whole = !value || json_object_set(device, keys[i], value) == 0;
    }
    return uetd_json_whole(device, whole);
}

json_t *uetd_compare_make(const json_t *all, char *const *sources)
{
    json_t *comparison = json_pack("{si s[] s[] s[]}", "schema", UETD_RESULTS_SCHEMA, "devices",
                                   "profiles", "rules");
    bool whole = true;
    const json_t *results;
    UETD_JSON_EACH (results, all)
        whole = whole && uetd_json_push(comparison, "devices",
                                        describe_device(results, sources[results_index]));
    for (size_t i = 0; whole && i < UETD_TARGET_COUNT; i++)
        whole = add_row(comparison, all, "profiles", "profile", uetd_target_names[i]);
    for (size_t i = 0; whole && i < UETD_RULE_COUNT; i++)
        whole = add_row(comparison, all, "rules", "rule", uetd_rules[i].id);
    return uetd_json_whole(comparison, whole);
}

enum {
    LINE_TEXT = 2 * PATH_MAX,
    COLUMN = sizeof "tests: inconclusive"
};

/* What keeps a device's verdicts from being read like the others. May be empty. */
static void describe_caveats(const json_t *device, char text[LINE_TEXT])
{
    const char *rule;
    json_t *value;
    *text = '\0';
    if (!uetd_results_complete(device))
        uetd_text_append(text, LINE_TEXT, "; the run did not finish");
    if (*uetd_json_text(device, "strict") && !uetd_json_is(device, "strict", "off"))
        uetd_text_append(text, LINE_TEXT, "; strict: %s", uetd_json_text(device, "strict"));
    json_object_foreach (json_object_get(device, "overrides"), rule, value)
        uetd_text_append(text, LINE_TEXT, "; %s = %s", rule, uetd_json_string(value));
}

static void add_cell(char line[LINE_TEXT], size_t column, const char *text)
{
    size_t used = column ? strlen(line) : 0;
    size_t start = column ? COLUMN + 1 + (column - 1) * sizeof "inconclusive " : 0;
    line[used] = '\0';
    uetd_text_append(line, LINE_TEXT, "%*s%s", (int)(start - UETD_MIN(start, used)), "", text);
}

static void print_row(const struct uetd_printer *printer, const json_t *row, const char *key)
{
    char line[LINE_TEXT];
    const json_t *verdict;
    add_cell(line, 0, uetd_json_text(row, key));
    UETD_JSON_EACH (verdict, json_object_get(row, "verdicts"))
        add_cell(line, verdict_index + 1, json_string_value(verdict));
    uetd_print_line(printer, "%s", line);
}

static void print_devices(const struct uetd_printer *printer, const json_t *devices)
{
    char line[LINE_TEXT];
    char cell[32];
    const json_t *device;
    UETD_JSON_EACH (device, devices) {
        describe_caveats(device, line);
        uetd_print_line(printer, "[%zu] %s (%s%s)", device_index + 1, uetd_json_text(device, "dut"),
                        uetd_json_text(device, "source"), line);
    }
    add_cell(line, 0, "");
    UETD_JSON_EACH (device, devices) {
        snprintf(cell, sizeof cell, "[%zu]", device_index + 1);
        add_cell(line, device_index + 1, cell);
    }
    uetd_print_line(printer, "%s", line);
    for (enum uetd_verdict verdict = 0; uetd_verdict_names[verdict]; verdict++) {
        snprintf(line, sizeof line, "tests: %s", uetd_verdict_names[verdict]);
        UETD_JSON_EACH (device, devices) {
            snprintf(cell, sizeof cell, "%" PRIu64, uetd_results_count(device, verdict));
            add_cell(line, device_index + 1, cell);
        }
        uetd_print_line(printer, "%s", line);
    }
}

static bool differs(const json_t *row)
{
    return json_is_true(json_object_get(row, "differ"));
}

void uetd_compare_print(FILE *stream, const json_t *comparison)
{
    struct uetd_printer printer = uetd_printer_for(stream, NULL);
    const json_t *rules = json_object_get(comparison, "rules");
    const json_t *row;
    size_t differing = 0;
    print_devices(&printer, json_object_get(comparison, "devices"));
    UETD_JSON_EACH (row, json_object_get(comparison, "profiles"))
        print_row(&printer, row, "profile");
    UETD_JSON_EACH (row, rules) {
        if (differs(row))
            print_row(&printer, row, "rule");
        differing += differs(row);
    }
    uetd_print_line(&printer, "Rules that differ: %zu; that are alike: %zu", differing,
                    json_array_size(rules) - differing);
}

static void begin_table(FILE *page, const char *title, const json_t *devices, bool of_rules)
{
    const json_t *device;
    uetd_html(page, "<section><h2>%s</h2>\n<table class=compare><thead><tr><th>", title);
    UETD_JSON_EACH (device, devices) {
        char caveats[LINE_TEXT];
        describe_caveats(device, caveats);
        uetd_html(page, "<th%s>%s<div class=dim>%s%s</div>", of_rules ? " style=min-width:9em" : "",
                  uetd_json_text(device, "dut"), uetd_json_text(device, "source"),
                  of_rules ? "" : caveats);
    }
    fputs(of_rules ? "<th>Requirement<tbody>\n" : "<tbody>\n", page);
}

static void print_badges(FILE *page, const json_t *row, const char *key)
{
    const json_t *verdict;
    uetd_html(page, "<tr><th>%s", uetd_json_text(row, key));
    UETD_JSON_EACH (verdict, json_object_get(row, "verdicts")) {
        uetd_html(page, "<td>");
        uetd_html_badge(page, json_string_value(verdict));
    }
}

static void print_rule_table(FILE *page, const json_t *comparison, bool differing)
{
    const json_t *row;
    begin_table(page, differing ? "Rules that differ" : "Rules that are alike",
                json_object_get(comparison, "devices"), true);
    UETD_JSON_EACH (row, json_object_get(comparison, "rules")) {
        enum uetd_rule_id id;
        struct uetd_error unknown;
        if (differs(row) != differing ||
            !uetd_rule_find(uetd_json_text(row, "rule"), &id, &unknown))
            continue;
        print_badges(page, row, "rule");
        uetd_html(page, "<td><span class=dim>(%s, grade %s)</span> %s\n",
                  uetd_level_name(uetd_rules[id].level), uetd_grade_name(uetd_rules[id].grade),
                  uetd_rules[id].text);
    }
    uetd_html(page, "</table></section>\n");
}

static void print_page(FILE *page, const json_t *comparison)
{
    const json_t *devices = json_object_get(comparison, "devices");
    const json_t *item;
    uetd_html_begin(page, "comparison");
    uetd_html(page, "<p class=over>Ultra Ethernet conformance report\n<h1>Side by side</h1>\n");
    begin_table(page, "Verdicts", devices, false);
    UETD_JSON_EACH (item, json_object_get(comparison, "profiles"))
        print_badges(page, item, "profile");
    for (enum uetd_verdict verdict = 0; uetd_verdict_names[verdict]; verdict++) {
        uetd_html(page, "\n<tr><th>tests: %s", uetd_verdict_names[verdict]);
        UETD_JSON_EACH (item, devices)
            uetd_html(page, "<td>%zu", (size_t)uetd_results_count(item, verdict));
    }
    uetd_html(page, "\n</table></section>\n");
    print_rule_table(page, comparison, true);
    print_rule_table(page, comparison, false);
    uetd_html_end(page);
}

bool uetd_compare_save(const char *folder, const json_t *comparison, struct uetd_error *error)
{
    char path[PATH_MAX];
    struct uetd_output page;
    if (!uetd_file_prepare(folder, UETD_COMPARE_FILE, path, error) ||
        !uetd_output_open(&page, path, UETD_PAGE_MARK, error))
        return false;
    print_page(page.stream, comparison);
    return uetd_output_close(&page, error);
}
