/*
 * One row for each family, and their sum. Two kinds of rule stay out of that sum, since their tests
 * say nothing about a UEC device: those of RoCE, and those proved only on the practice layout.
 */
#include "report/rule_counts.h"

#include "report/catalogue.h"
#include "report/store/shape.h"
#include "rules/clauses.h"

enum column {
    RULES,
    CHECKED,
    IN_PART,
    CAN_FAIL,
    ONLY_FOR_HARM,
    UNTESTED,
    OTHER_REASON,
    COLUMN_COUNT
};

enum {
    ROW_LIMIT = 32,
    NAME_WIDTH = 15
};

static const struct {
    const char *heading, *key;
} columns[COLUMN_COUNT] = {
    [RULES] = {"Rules", "rules"},
    [CHECKED] = {"Checked", "checked"},
    [IN_PART] = {"Only in part", "checked_in_part"},
    [CAN_FAIL] = {"Can fail", "can_fail"},
    [ONLY_FOR_HARM] = {"Only for harm", "fail_only_for_harm"},
    [UNTESTED] = {"Untested", "untested"},
    [OTHER_REASON] = {"Other reason", "other_reason"},
};

struct row {
    char name[NAME_WIDTH + 1];
    unsigned counts[COLUMN_COUNT];
};

struct rows {
    struct row items[ROW_LIMIT];
    size_t count;
};

static void count_rule(struct row *row, const struct uetd_library *library, enum uetd_rule_id id)
{
    const struct uetd_rule *rule = &uetd_rules[id];
    const char *why_not = uetd_catalogue_why_not(library, id);
    row->counts[RULES]++;
    if (why_not) {
        row->counts[uetd_reason_of(why_not) == UETD_REASON_UNTESTED ? UNTESTED : OTHER_REASON]++;
        return;
    }
    bool fails = uetd_rule_severity(id) == UETD_SEVERITY_FAIL;
    row->counts[CHECKED]++;
    row->counts[IN_PART] += uetd_rule_is_checked_in_part(id);
    row->counts[CAN_FAIL] += fails || rule->harm;
    row->counts[ONLY_FOR_HARM] += !fails && rule->harm;
}

static struct row *row_of_family(struct rows *rows, const char *id)
{
    struct row fresh = {0};
    snprintf(fresh.name, sizeof fresh.name, "%.*s", (int)strcspn(id, "-"), id);
    for (size_t i = 0; i < rows->count; i++)
        if (strcmp(rows->items[i].name, fresh.name) == 0)
            return &rows->items[i];
    rows->items[rows->count] = fresh;
    return &rows->items[rows->count++];
}

static void count_rules(const struct uetd_library *library, struct rows *rows)
{
    struct row sum = {.name = "UEC"};
    struct row practice = {.name = "Practice layout"};
    struct row roce = {.name = "RoCE"};
    rows->count = 0;
    for (enum uetd_rule_id id = 0; id < UETD_RULE_COUNT; id++) {
        if (strncmp(uetd_rules[id].id, "ROCE-", strlen("ROCE-")) == 0) {
            count_rule(&roce, library, id);
        } else if (uetd_rules[id].practice) {
            count_rule(&practice, library, id);
        } else {
            count_rule(row_of_family(rows, uetd_rules[id].id), library, id);
            count_rule(&sum, library, id);
        }
    }
    rows->items[rows->count++] = sum;
    rows->items[rows->count++] = practice;
    rows->items[rows->count++] = roce;
}

void uetd_rule_counts_print(const struct uetd_library *library, FILE *stream)
{
    static const char dashes[] = "--------------------";
    struct rows rows;
    count_rules(library, &rows);
    fprintf(stream, "| %-*s |", NAME_WIDTH, "Family");
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        fprintf(stream, " %s |", columns[column].heading);
    fprintf(stream, "\n|%.*s|", NAME_WIDTH + 2, dashes);
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        fprintf(stream, "%.*s:|", (int)strlen(columns[column].heading) + 1, dashes);
    for (size_t i = 0; i < rows.count; i++) {
        fprintf(stream, "\n| %-*s |", NAME_WIDTH, rows.items[i].name);
        for (enum column column = 0; column < COLUMN_COUNT; column++)
            fprintf(stream, " %*u |", (int)strlen(columns[column].heading),
                    rows.items[i].counts[column]);
    }
    fputc('\n', stream);
}

json_t *uetd_rule_counts_json(const struct uetd_library *library)
{
    struct rows rows;
    count_rules(library, &rows);
    json_t *list = json_array();
    for (size_t i = 0; i < rows.count; i++) {
        json_t *row = json_pack("{ss}", "family", rows.items[i].name);
        for (enum column column = 0; column < COLUMN_COUNT; column++)
            row = uetd_json_with(row, columns[column].key,
                                 json_integer(rows.items[i].counts[column]));
        list = uetd_json_with(list, NULL, row);
    }
    return list;
}
