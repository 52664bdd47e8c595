#include "report/causes/skips.h"

#include <string.h>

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
    {"cut short, since", "mend the causes, or run with --no-blocking", false},
    {"the profile does not state ", "state ", true},
    {"--opt-in", "run with --opt-in", false},
    {"needs a device whose profile has ", "set the device and its profile to ", true},
};

const char *uetd_skip_detail(const char *reason)
{
    static const char unobserved[] = " was not put to the test: ";
    const char *detail = strstr(reason, unobserved);
    return detail ? detail + strlen(unobserved) : reason;
}

static const char *remedy_for(struct uetd_arena *arena, const char *reason)
{
    for (size_t i = 0; i < UETD_COUNT(remedies); i++) {
        const char *found = strstr(reason, remedies[i].words);
        if (!found)
            continue;
        const char *rest = remedies[i].quotes ? found + strlen(remedies[i].words) : "";
        const char *end = strstr(rest, " is not declared");
        size_t length = end ? (size_t)(end - rest) : strcspn(rest, ":");
        return uetd_arena_format(arena, "%s%.*s", remedies[i].remedy, (int)length, rest);
    }
    return uetd_skip_detail(reason);
}

/* The tests of switches and of the link layer are of no gain to an endpoint, nor the reverse. */
static bool is_for_other_device(const char *reason)
{
    static const char *const words[] = {"needs a switch", "needs an endpoint", "has no link layer",
                                        "is judged passively"};
    for (size_t i = 0; i < UETD_COUNT(words); i++)
        if (strstr(reason, words[i]))
            return true;
    return false;
}

/* Keeps the groups in order, by moving the one that grew ahead of those that are now smaller. */
static void add_skip(struct uetd_results *results, const struct uetd_test_record *test)
{
    struct uetd_skip_group group = {.remedy = remedy_for(&results->sums, test->reason)};
    size_t place = 0;
    while (place < results->skips.count &&
           strcmp(results->skips.items[place].remedy, group.remedy) != 0)
        place++;
    if (place == results->skips.count)
        UETD_APPEND(&results->sums, &results->skips, group);
    if (results->sums.out_of_memory)
        return;
    struct uetd_skip_group *groups = results->skips.items;
    group = groups[place];
    UETD_APPEND(&results->sums, &group.tests, test->id);
    for (; place && groups[place - 1].tests.count < group.tests.count; place--)
        groups[place] = groups[place - 1];
    groups[place] = group;
}

void uetd_skips_group(struct uetd_results *results)
{
    UETD_EACH (test, results->tests)
        if (test->verdict == UETD_VERDICT_SKIP && test->reason && !test->blocked_by &&
            !uetd_test_record_is_rule(test) && !is_for_other_device(test->reason))
            add_skip(results, test);
}

void uetd_print_skips(const struct uetd_printer *printer, const struct uetd_results *results)
{
    size_t total = 0;
    UETD_EACH (group, results->skips)
        total += group->tests.count;
    if (total < LEAST_SUMMED_UP)
        return;
    uetd_print_line(printer, "What would lift the skips, largest gain first:");
    for (size_t i = 0; i < UETD_MIN(results->skips.count, (size_t)GROUPS_SHOWN); i++) {
        const struct uetd_skip_group *group = &results->skips.items[i];
        uetd_print_line(printer, "%5zu  %s", group->tests.count, group->remedy);
        total -= group->tests.count;
    }
    if (total)
        uetd_print_line(printer, "%5zu  for other reasons", total);
}
