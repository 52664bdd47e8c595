#include "report/causes/skips.h"

enum {
    LEAST_SUMMED_UP = 4,
    GROUPS_SHOWN = 8
};

static const char add_agent[] = "add an [agent]";

/* The first whose words occur in the reason counts. The rest of the reason may follow it. */
static const struct {
    const char *words, *remedy;
    bool quotes;
} remedies[] = {
    {"needs an agent, or a [region]", "add an [agent], or a [region] for writes and reads", false},
    {"needs an agent, or a larger [region]", "add an [agent], or enlarge the [region]", false},
    {"needs an agent", add_agent, false},
    {"only through an agent", add_agent, false},
    {"the agent cannot ", "teach the agent to ", true},
    {"the feature ", "build and declare the feature ", true},
    {"the DUT takes only", "run a program that takes any message, and drop [habits]", false},
    {"the DUT keeps a receive posted", "add an [agent], and drop habits.receives", false},
    {"needs a [dscp] map", "state a [dscp] map", false},
    {"set rto under [pds]", "state pds.rto", false},
    {"atomic operation and type", "declare more in ses.atomic_opcodes and ses.atomic_datatypes",
     false},
    {"whole Ethernet frames", "use attachment = raw", false},
    {"a UDP socket does not show", "use attachment = raw", false},
    {"--opt-in", "run with --opt-in", false},
    {"needs a device whose profile has ", "set the device and its profile to ", true},
};

static json_t *remedy_for(const char *reason)
{
    static const char unobserved[] = " was not put to the test: ";
    for (size_t i = 0; i < UETD_COUNT(remedies); i++) {
        const char *found = strstr(reason, remedies[i].words);
        if (!found)
            continue;
        const char *rest = remedies[i].quotes ? found + strlen(remedies[i].words) : "";
        const char *end = strstr(rest, " is not declared");
        size_t length = end ? (size_t)(end - rest) : strcspn(rest, ":");
        return json_sprintf("%s%.*s", remedies[i].remedy, (int)length, rest);
    }
    const char *detail = strstr(reason, unobserved);
    return json_string(detail ? detail + strlen(unobserved) : reason);
}

/* The tests of switches and of the link layer are of no gain to an endpoint, nor the reverse. */
static bool is_for_other_device(const char *reason)
{
    static const char *const words[] = {"needs a switch", "needs an endpoint", "has no link layer"};
    for (size_t i = 0; i < UETD_COUNT(words); i++)
        if (strstr(reason, words[i]))
            return true;
    return false;
}

static size_t gain(const json_t *group)
{
    return json_array_size(json_object_get(group, "tests"));
}

/* Keeps the groups in order, by moving the one that grew ahead of those that are now smaller. */
static bool add_skip(json_t *groups, const json_t *test)
{
    json_t *remedy = remedy_for(uetd_json_text(test, "reason"));
    size_t place = 0;
    while (place < json_array_size(groups) &&
           !json_equal(json_object_get(json_array_get(groups, place), "remedy"), remedy))
        place++;
    json_t *group = json_incref(json_array_get(groups, place));
    if (group)
        json_array_remove(groups, place);
    else
        group = json_pack("{sO s[]}", "remedy", remedy, "tests");
    json_decref(remedy);
    bool whole =
        json_array_append(json_object_get(group, "tests"), json_object_get(test, "id")) == 0;
    while (place && gain(json_array_get(groups, place - 1)) < gain(group))
        place--;
    return json_array_insert_new(groups, place, group) == 0 && whole;
}

json_t *uetd_skips_of(const json_t *tests)
{
    json_t *groups = json_array();
    bool whole = groups != NULL;
    const json_t *test;
    UETD_JSON_EACH (test, tests) {
        const json_t *rule = json_array_get(json_object_get(test, "rules"), 0);
        bool is_of_capture = json_equal(json_object_get(test, "id"), rule);
        if (uetd_json_is(test, "verdict", "skip") && !is_of_capture &&
            !json_object_get(test, "blocked_by") &&
            !is_for_other_device(uetd_json_text(test, "reason")))
            whole = whole && add_skip(groups, test);
    }
    return uetd_json_whole(groups, whole);
}

void uetd_print_skips(const struct uetd_printer *printer, const json_t *results)
{
    const json_t *groups = json_object_get(results, "skips");
    const json_t *group;
    size_t total = 0;
    UETD_JSON_EACH (group, groups)
        total += gain(group);
    if (total < LEAST_SUMMED_UP)
        return;
    uetd_print_line(printer, "What would lift the skips, largest gain first:");
    UETD_JSON_EACH (group, groups) {
        if (group_index == GROUPS_SHOWN)
            break;
        uetd_print_line(printer, "%5zu  %s", gain(group), uetd_json_text(group, "remedy"));
        total -= gain(group);
    }
    if (total)
        uetd_print_line(printer, "%5zu  for other reasons", total);
}

const char *uetd_first_remedy(const json_t *results)
{
    const json_t *group = json_array_get(json_object_get(results, "skips"), 0);
    return group ? uetd_json_text(group, "remedy") : "see why the tests were skipped";
}
