#include "report/store/compare.h"

#include "base/error.h"
#include "base/text.h"
#include "os/output.h"
#include "report/format/html.h"
#include "report/store/files.h"
#include "report/store/owned.h"
#include "report/store/shape.h"
#include "report/store/stored.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    COLUMN = sizeof "tests: inconclusive"
};

struct compared_device {
    const char *source;
    struct uetd_results *read; /* owns what the copy points at */
    struct uetd_results results;
};

/* A UEC profile or a rule, with the verdict of each device. */
struct compared_row {
    const char *name;
    const struct uetd_rule *rule; /* NULL for a UEC profile */
    struct uetd_texts verdicts;
    bool differ;
};

struct compared_rows {
    struct compared_row *items;
    size_t count, capacity;
};

struct side_by_side {
    struct uetd_arena arena;
    uint64_t schema;
    UETD_ARRAY(struct compared_device) devices;
    struct compared_rows profiles, rules;
};

/* clang-format off */
#define SHAPED struct compared_device
UETD_SHAPE(device_shape,
    {UETD_MEMBER("source", TEXT, source)},
    {UETD_MEMBER("dut", TEXT, results.dut)},
    {UETD_MEMBER("complete", FLAG, results.complete)},
    {UETD_MEMBER("version", TEXT, results.version)},
    {UETD_MEMBER("seed", COUNT, results.seed)},
    {UETD_MEMBER("strict", CHOICE, results.strict), .names = uetd_strict_names},
    {UETD_MEMBER("overrides", OTHER, results.overrides), .write = uetd_overrides_write},
    {UETD_MEMBER("summary", OTHER, results.summary), .write = uetd_summary_write});
#undef SHAPED

#define SHAPED struct compared_row
#define VERDICTS {UETD_MEMBER("verdicts", LIST, verdicts), .item = &uetd_text_item}, {UETD_MEMBER("differ", FLAG, differ)}
UETD_SHAPE(profile_shape, {UETD_MEMBER("profile", TEXT, name)}, VERDICTS);
UETD_SHAPE(rule_shape, {UETD_MEMBER("rule", TEXT, name)}, VERDICTS);
#undef SHAPED

#define SHAPED struct side_by_side
UETD_SHAPE(document,
    {UETD_MEMBER("schema", COUNT, schema)},
    {UETD_MEMBER("devices", LIST, devices), .item = &device_shape_item},
    {UETD_MEMBER("profiles", LIST, profiles), .item = &profile_shape_item},
    {UETD_MEMBER("rules", LIST, rules), .item = &rule_shape_item});
#undef SHAPED
/* clang-format on */

/* NULL if the results have none for that UEC profile or rule. */
static const char *verdict_on(const struct uetd_results *results, const char *name)
{
    UETD_EACH (record, results->profiles)
        if (strcmp(uetd_target_names[record->target], name) == 0)
            return uetd_conformance_names[record->verdict];
    UETD_EACH (sum, results->rules)
        if (strcmp(sum->rule, name) == 0)
            return uetd_verdict_names[sum->verdict];
    return NULL;
}

/* It is left out if no device has a verdict. */
static void add_row(struct side_by_side *comparison, struct compared_rows *rows,
                    struct compared_row row)
{
    bool any = false;
    UETD_EACH (device, comparison->devices) {
        const char *verdict = verdict_on(&device->results, row.name);
        any |= verdict != NULL;
        UETD_APPEND(&comparison->arena, &row.verdicts, verdict ? verdict : "not-checked");
    }
    UETD_EACH (verdict, row.verdicts)
        row.differ |= strcmp(*verdict, row.verdicts.items[0]) != 0;
    if (any)
        UETD_APPEND(&comparison->arena, rows, row);
}

/* What keeps a device's verdicts from being read like the others. May be empty. */
static void describe_caveats(const struct uetd_results *results, char text[UETD_LINE_TEXT])
{
    *text = '\0';
    if (results->identity.firmware)
        uetd_text_append(text, UETD_LINE_TEXT, "; firmware %s", results->identity.firmware);
    if (!results->complete)
        uetd_text_append(text, UETD_LINE_TEXT, "; the run did not finish");
    if (results->strict != UETD_STRICT_OFF)
        uetd_text_append(text, UETD_LINE_TEXT, "; strict: %s", uetd_strict_names[results->strict]);
    for (size_t rule = 0; rule < UETD_RULE_COUNT; rule++)
        if (results->overrides[rule])
            uetd_text_append(text, UETD_LINE_TEXT, "; %s = %s", uetd_rules[rule].id,
                             uetd_override_names[results->overrides[rule]]);
}

static void add_cell(char line[UETD_LINE_TEXT], size_t column, const char *text)
{
    size_t used = column ? strlen(line) : 0;
    size_t start = column ? COLUMN + 1 + (column - 1) * sizeof "inconclusive " : 0;
    line[used] = '\0';
    uetd_text_append(line, UETD_LINE_TEXT, "%*s%s", (int)(start - UETD_MIN(start, used)), "", text);
}

static void print_row(const struct uetd_printer *printer, const struct compared_row *row)
{
    char line[UETD_LINE_TEXT];
    add_cell(line, 0, row->name);
    for (size_t i = 0; i < row->verdicts.count; i++)
        add_cell(line, i + 1, row->verdicts.items[i]);
    uetd_print_line(printer, "%s", line);
}

static void print_devices(const struct uetd_printer *printer, const struct compared_device *devices,
                          size_t count)
{
    char line[UETD_LINE_TEXT];
    char cell[32];
    for (size_t i = 0; i < count; i++) {
        const char *name = devices[i].results.dut;
        describe_caveats(&devices[i].results, line);
        uetd_print_line(printer, "[%zu] %s (%s%s)", i + 1, name ? name : "", devices[i].source,
                        line);
    }
    add_cell(line, 0, "");
    for (size_t i = 0; i < count; i++) {
        snprintf(cell, sizeof cell, "[%zu]", i + 1);
        add_cell(line, i + 1, cell);
    }
    uetd_print_line(printer, "%s", line);
    for (size_t verdict = 0; verdict < UETD_VERDICT_COUNT; verdict++) {
        snprintf(line, sizeof line, "tests: %s", uetd_verdict_names[verdict]);
        for (size_t i = 0; i < count; i++) {
            snprintf(cell, sizeof cell, "%" PRIu64, devices[i].results.summary.tests[verdict]);
            add_cell(line, i + 1, cell);
        }
        uetd_print_line(printer, "%s", line);
    }
}

static void print_text(FILE *stream, const struct side_by_side *comparison)
{
    struct uetd_printer printer = uetd_printer_for(stream, NULL);
    size_t differing = 0;
    print_devices(&printer, comparison->devices.items, comparison->devices.count);
    UETD_EACH (row, comparison->profiles)
        print_row(&printer, row);
    UETD_EACH (row, comparison->rules) {
        if (row->differ)
            print_row(&printer, row);
        differing += row->differ;
    }
    uetd_print_line(&printer, "Rules that differ: %zu; that are alike: %zu", differing,
                    comparison->rules.count - differing);
}

static void begin_table(FILE *page, const char *title, const struct side_by_side *comparison,
                        bool of_rules)
{
    uetd_html(page, "<section><h2>%s</h2>\n<table class=compare><thead><tr><th>", title);
    UETD_EACH (device, comparison->devices) {
        char subject[UETD_LINE_TEXT];
        char caveats[UETD_LINE_TEXT];
        uetd_html_subject(&device->results, subject, sizeof subject);
        describe_caveats(&device->results, caveats);
        uetd_html(page, "<th%s>%s<div class=dim>%s%s</div>", of_rules ? " style=min-width:9em" : "",
                  subject, device->source, of_rules ? "" : caveats);
    }
    fputs(of_rules ? "<th>Requirement<tbody>\n" : "<tbody>\n", page);
}

static void print_badges(FILE *page, const struct compared_row *row)
{
    uetd_html(page, "<tr><th>%s", row->name);
    UETD_EACH (verdict, row->verdicts) {
        uetd_html(page, "<td>");
        uetd_html_badge(page, *verdict);
    }
    if (row->rule)
        uetd_html(page, "<td><span class=dim>(%s, grade %s)</span> %s\n",
                  uetd_level_name(row->rule->level), uetd_grade_name(row->rule->grade),
                  row->rule->text);
}

static void print_rule_table(FILE *page, const struct side_by_side *comparison, bool differing)
{
    begin_table(page, differing ? "Rules that differ" : "Rules that are alike", comparison, true);
    UETD_EACH (row, comparison->rules)
        if (row->differ == differing)
            print_badges(page, row);
    uetd_html(page, "</table></section>\n");
}

static void print_page(FILE *page, const struct side_by_side *comparison)
{
    uetd_html_begin(page, "comparison");
    uetd_html(page, "<p class=over>Ultra Ethernet conformance report\n<h1>Side by side</h1>\n");
    begin_table(page, "Verdicts", comparison, false);
    UETD_EACH (row, comparison->profiles)
        print_badges(page, row);
    for (size_t verdict = 0; verdict < UETD_VERDICT_COUNT; verdict++) {
        uetd_html(page, "\n<tr><th>tests: %s", uetd_verdict_names[verdict]);
        UETD_EACH (device, comparison->devices)
            uetd_html(page, "<td>%zu", (size_t)device->results.summary.tests[verdict]);
    }
    uetd_html(page, "\n</table></section>\n");
    print_rule_table(page, comparison, true);
    print_rule_table(page, comparison, false);
    uetd_html_end(page);
}

static bool save_page(const char *folder, const struct side_by_side *comparison,
                      struct uetd_error *error)
{
    char path[PATH_MAX];
    struct uetd_output page;
    if (!uetd_file_prepare(folder, UETD_COMPARE_FILE, path, error) ||
        !uetd_output_open(&page, path, UETD_PAGE_MARK, error))
        return false;
    print_page(page.stream, comparison);
    return uetd_output_close(&page, error);
}

static bool gather(struct side_by_side *comparison, char *const *sources, size_t count,
                   struct uetd_error *error)
{
    for (size_t i = 0; i < count; i++) {
        struct uetd_results *read = uetd_results_read(sources[i], error);
        if (!read)
            return false;
        struct compared_device device = {uetd_arena_text(&comparison->arena, sources[i]), read,
                                         *read};
        if (!UETD_ADD(&comparison->devices, device)) {
            uetd_results_free(read);
            return UETD_FAIL_MEMORY(error);
        }
    }
    for (size_t i = 0; i < UETD_TARGET_COUNT; i++)
        add_row(comparison, &comparison->profiles,
                (struct compared_row){.name = uetd_target_names[i]});
    for (size_t i = 0; i < UETD_RULE_COUNT; i++)
        add_row(comparison, &comparison->rules,
                (struct compared_row){.name = uetd_rules[i].id, .rule = &uetd_rules[i]});
    return !comparison->arena.out_of_memory || UETD_FAIL_MEMORY(error);
}

static bool show(const struct side_by_side *comparison, const struct uetd_report_config *config,
                 struct uetd_error *error)
{
    if (config->out && !save_page(config->out, comparison, error))
        return false;
    if (config->format == UETD_FORMAT_JSON)
        return uetd_json_print(stdout, uetd_shape_write(&document, comparison, false)) ||
               UETD_FAIL(error, "standard output could not be written");
    print_text(stdout, comparison);
    return true;
}

enum uetd_exit uetd_compare(char *const *sources, size_t count,
                            const struct uetd_report_config *config, struct uetd_error *error)
{
    struct side_by_side comparison = {.schema = UETD_RESULTS_SCHEMA};
    bool shown = gather(&comparison, sources, count, error) && show(&comparison, config, error);
    bool complete = true;
    UETD_EACH (device, comparison.devices) {
        complete &= device->results.complete;
        uetd_results_free(device->read);
    }
    free(comparison.devices.items);
    uetd_pool_free(&comparison.arena.pool);
    if (!shown)
        return UETD_EXIT_ERROR;
    return complete ? UETD_EXIT_OK : UETD_EXIT_UNDECIDED;
}
