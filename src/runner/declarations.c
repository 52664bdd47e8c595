#include "runner/declarations.h"

#include "profile/declare.h"

bool uetd_test_declares(const struct uetd_test *test)
{
    return uetd_statement_find(test->tree->statements, "declare") ||
           uetd_statement_find(test->tree->statements, "prefer");
}

/*
 * Declarations that the plain model takes are no mistake of the script's: they clash with the
 * user's profile, as IPv6 does with its IPv4 addresses.
 */
static bool only_clashes(const struct uetd_case *run)
{
    const struct uetd_statement *lines = run->test->tree->statements;
    struct uetd_error ignored;
    struct uetd_profile *plain = uetd_profile_load(NULL, &ignored);
    bool taken = plain && uetd_declare(plain, lines, "prefer", &ignored) &&
                 uetd_declare(plain, lines, "declare", &ignored);
    uetd_profile_free(plain);
    return taken;
}

static bool check_line(struct uetd_case *run, struct uetd_profile *wanted,
                       const struct uetd_statement *line)
{
    const char *key = line->arguments->name;
    struct uetd_error ignored;
    uint64_t value;
    uint64_t declared;
    if (!uetd_declare_line(wanted, line, run->scope.error)) {
        if (!only_clashes(run))
            return false;
        return uetd_case_exempt(run, "needs a device whose profile has %s", line->rest);
    }
    bool stated = uetd_profile_number(wanted, key, &value, &ignored) &&
                  uetd_profile_number(run->profile, key, &declared, &ignored);
    if (stated && value == declared)
        return true;
    /* The rules for atomics hold in either byte order; it is our tests that know only one. */
    if (stated && !uetd_text_same(key, "ses.atomics_little_endian"))
        return uetd_case_exempt(run, "needs a device whose profile has %s", line->rest);
    return uetd_case_skip(run, "needs a device whose profile has %s", line->rest);
}

/* A real device cannot be set up from here: it must already declare what the test does. */
static bool check_device(struct uetd_case *run, struct uetd_profile *wanted)
{
    const struct uetd_statement *line = run->test->tree->statements;
    /* The bench has the plainer reason. */
    bool wrong_kind = run->test->tree->dialect == &uetd_dialect_switch && !run->profile->is_switch;
    for (; !wrong_kind && (line = uetd_statement_find(line, "declare")); line = line->next)
        if (!check_line(run, wanted, line))
            return false;
    if (run->test->optin && !run->session->opt_in)
        return uetd_case_skip(run, "runs only with --opt-in: %s", run->test->optin);
    return true;
}

static bool set_up_model(struct uetd_case *run, struct uetd_profile *copy)
{
    const struct uetd_statement *lines = run->test->tree->statements;
    struct uetd_error *error = run->scope.error;
    run->profile = copy;
    if (!uetd_declare(copy, lines, "prefer", error))
        return false;
    if (run->deviation && !uetd_declare(copy, run->deviation->definition->body, "declare", error))
        return false;
    if (!uetd_declare(copy, lines, "declare", error))
        return false;
    /* Without a profile file, the model plays whatever part a test has for it. */
    if (run->test->tree->dialect == &uetd_dialect_switch && !copy->is_switch && !copy->path)
        return uetd_profile_set(copy, "switch.forwarding", "route", error);
    return true;
}

bool uetd_case_declare(struct uetd_case *run, struct uetd_profile *copy)
{
    if (!uetd_session_is_model(run->session))
        return check_device(run, copy);
    if (set_up_model(run, copy))
        return true;
    if (!only_clashes(run))
        return false;
    return uetd_case_exempt(run, "needs another kind of device: %s", run->scope.error->text);
}
