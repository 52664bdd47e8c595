/* Runs a harness, and reads what the adapter, the sanitizers and the C library print of a crash. */
#include "triage/harness.h"

#include "base/array.h"
#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "os/clock.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define ADAPTER_LEAD "uetdrill: frame "
#define REFUSAL "refused a well-formed packet"
#define SYMBOL_TIME (60 * UETD_SECOND)

enum {
    FRAMES_THAT_COUNT = 12,
    CANNOT_RUN = 126, /* and 127, from the shell or the loader */
    SIGNALLED = 128,
};

struct crash_reader {
    struct uetd_crash *crash;
    bool is_disagreement; /* its stack is always that of our abort() */
    unsigned frames;
    bool past_first_stack;
    uint64_t stack;
};

bool uetd_harness_check(const struct uetd_harness *harness, struct uetd_error *error)
{
    struct stat status;
    if (stat(harness->program, &status) != 0)
        return UETD_FAIL(error, "%s: %s", harness->program, strerror(errno));
    if (!S_ISREG(status.st_mode) || access(harness->program, X_OK) != 0)
        return UETD_FAIL(error, "%s is no program; give the harness that the fuzzer runs",
                         harness->program);
    return true;
}

bool uetd_harness_export(const char *name, const char *path, struct uetd_error *error)
{
    char whole[PATH_MAX];
    if (!realpath(path, whole) || setenv(name, whole, 1) != 0)
        return UETD_FAIL(error, "%s: %s", path, strerror(errno));
    return true;
}

struct uetd_child *uetd_harness_start(const struct uetd_harness *harness, const char *input,
                                      bool with_symbols, struct uetd_error *error)
{
    if (!uetd_harness_export("UETDRILL_INPUT", input, error) ||
        !uetd_harness_export("UETDRILL_HARNESS", harness->program, error))
        return NULL;
    /* The fast unwinder loses the caller of a function of the C library that allocates. */
    char command[512];
    snprintf(command, sizeof command,
             "ulimit -c 0; "
             "export ASAN_OPTIONS=\"$ASAN_OPTIONS:handle_abort=1:color=never:symbolize=%d:"
             "fast_unwind_on_malloc=%d\" "
             "UBSAN_OPTIONS=\"$UBSAN_OPTIONS:halt_on_error=1:print_stacktrace=1:color=never:"
             "symbolize=%d\"; exec \"$UETDRILL_HARNESS\" \"$UETDRILL_INPUT\" 2>&1 </dev/null",
             with_symbols, !with_symbols, with_symbols);
    struct uetd_child_config config = {.command = command, .talks = true, .output = STDERR_FILENO};
    return uetd_child_start(&config, error);
}

/* Values differ from input to input, so each number becomes an N. */
static void append_without_numbers(char title[UETD_CRASH_TITLE], const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        bool begins_word =
            !i || (!isalnum((unsigned char)text[i - 1]) && !strchr("-_", text[i - 1]));
        if (!begins_word || !isdigit((unsigned char)text[i])) {
            uetd_text_append(title, UETD_CRASH_TITLE, "%c", text[i]);
            continue;
        }
        while (i + 1 < length && isalnum((unsigned char)text[i + 1]))
            i++;
        uetd_text_append(title, UETD_CRASH_TITLE, "N");
    }
}

/* What follows the lead in the line; NULL if it has none. */
static const char *after(const char *line, const char *lead)
{
    const char *found = strstr(line, lead);
    return found ? found + strlen(lead) : NULL;
}

static void read_disagreement(struct crash_reader *reader, const char *text)
{
    struct uetd_crash *crash = reader->crash;
    const char *refusal_end = after(text, REFUSAL);
    const char *values = strstr(text, " as 0");
    size_t length = strlen(text);
    if (refusal_end)
        length = (size_t)(refusal_end - text);
    else if (values)
        length = (size_t)(values - text);
    reader->is_disagreement = true;
    crash->is_refusal = refusal_end != NULL;
    append_without_numbers(crash->title, text, length);
    if (!values)
        return;
    uetd_text_append(crash->title, sizeof crash->title, " wrongly");
    uetd_text_append(crash->reading, sizeof crash->reading, "%s", values + strlen(" as "));
}

/* "heap-buffer-overflow on address 0x...", "deadly signal", "timeout after 25 seconds". */
static void read_sanitizer_error(struct uetd_crash *crash, const char *text)
{
    static const char *const ends[] = {" on ", " after ", " (", ": "};
    size_t length = strlen(text);
    for (size_t i = 0; i < UETD_COUNT(ends); i++) {
        const char *end = strstr(text, ends[i]);
        if (end)
            length = UETD_MIN(length, (size_t)(end - text));
    }
    append_without_numbers(crash->title, text, length);
}

static void read_headline(struct crash_reader *reader, const char *line)
{
    struct uetd_crash *crash = reader->crash;
    const char *adapter = after(line, ADAPTER_LEAD);
    const char *error = after(line, "ERROR: ");
    const char *undefined = after(line, "runtime error: ");
    const char *assertion = strstr(line, "Assertion `");
    const char *assertion_end = assertion ? after(assertion, "' failed") : NULL;
    if (adapter && after(adapter, ": "))
        read_disagreement(reader, after(adapter, ": "));
    else if (undefined)
        append_without_numbers(crash->title, undefined, strlen(undefined));
    else if (assertion_end)
        uetd_text_append(crash->title, sizeof crash->title, "%.*s",
                         (int)(assertion_end - assertion), assertion);
    else if (error && after(error, "Sanitizer: "))
        read_sanitizer_error(crash, after(error, "Sanitizer: "));
    else if (error && after(error, "libFuzzer: "))
        read_sanitizer_error(crash, after(error, "libFuzzer: "));
}

/* "store /src/parser.c:80:5", or "memcpy (/bin/x+0x4c)" for what has no line. */
static bool is_vendors(const char *frame)
{
    static const char *const others[] = {
        "compiler-rt/", "sanitizer_common", "/libc.so",        "/libc-",  "nptl/",
        "sysdeps/",     "stdlib/",          "assert/assert.c", "signal/", "string/",
        "fuzzer::",     "/libstdc++",       "malloc/malloc.c", "libio/",  "stdio-common/"};
    static const char *const wrapped[] = {"__",    "mem",  "str",   "malloc", "calloc",   "realloc",
                                          "free ", "bcmp", "abort", "raise",  "operator "};
    for (size_t i = 0; i < UETD_COUNT(others); i++)
        if (strstr(frame, others[i]))
            return false;
    for (size_t i = 0; strstr(frame, "+0x") && i < UETD_COUNT(wrapped); i++)
        if (uetd_text_starts(frame, wrapped[i]))
            return false;
    return true;
}

static void read_place(struct uetd_crash *crash, const char *frame)
{
    const char *module = strstr(frame, " (/");
    const char *source = strrchr(frame, ' ');
    if (module || !source) {
        int length = module ? (int)(module - frame) : (int)strlen(frame);
        uetd_text_append(crash->place, sizeof crash->place, "%.*s", length, frame);
        return;
    }
    const char *file = strrchr(source, '/') ? strrchr(source, '/') + 1 : source + 1;
    const char *line = file + strcspn(file, ":");
    const char *end = *line ? line + 1 + strcspn(line + 1, ":") : line;
    uetd_text_append(crash->place, sizeof crash->place, "%.*s (%.*s)", (int)(source - frame), frame,
                     (int)(end - file), file);
}

/* "    #3 0x55d0c1 in store /src/parser.c:80:5", or "    #3 0x55d0c1  (/bin/x+0x10c1)". */
static void read_frame(struct crash_reader *reader, const char *line)
{
    enum {
        PAGE_MASK = 0xfff /* these bits of an address stay when the program is moved */
    };
    line += strspn(line, " ");
    const char *address = *line == '#' ? after(line, " 0x") : NULL;
    if (!address) {
        reader->past_first_stack |= reader->frames != 0;
        return;
    }
    if (reader->past_first_stack)
        return;
    if (reader->frames++ < FRAMES_THAT_COUNT)
        reader->stack = uetd_mix(reader->stack + (strtoull(address, NULL, 16) & PAGE_MASK));
    const char *named = after(address, " in ");
    if (named && !*reader->crash->place && is_vendors(named))
        read_place(reader->crash, named);
}

static void read_line(struct crash_reader *reader, const char *line)
{
    struct uetd_crash *crash = reader->crash;
    uetd_text_append(crash->log, sizeof crash->log, "%s\n", line);
    if (!*crash->title)
        read_headline(reader, line);
    else if (!reader->is_disagreement)
        read_frame(reader, line);
}

/* False if the time ran out first. */
static bool read_output(struct crash_reader *reader, struct uetd_child *child, uetd_time timeout,
                        int *status)
{
    uetd_time start = uetd_clock_now();
    for (;;) {
        /* Once it has begun a report, it is the sanitizer that takes its time. */
        uetd_time deadline = start + timeout + (*reader->crash->title ? SYMBOL_TIME : 0);
        char *line;
        enum uetd_line_status read = uetd_lines_next(uetd_child_lines(child), deadline, &line);
        if (read == UETD_LINE_END || read == UETD_LINE_TOO_LONG)
            return uetd_child_wait(child, deadline, status);
        if (read == UETD_LINE_READ)
            read_line(reader, line);
        if (uetd_clock_now() > deadline && (read == UETD_LINE_TIMEOUT || !*reader->crash->title))
            return false;
    }
}

bool uetd_harness_finish(const struct uetd_harness *harness, struct uetd_child *child,
                         struct uetd_crash *crash, struct uetd_error *error)
{
    struct crash_reader reader = {.crash = crash};
    int status = 0;
    *crash = (struct uetd_crash){0};
    bool ended = read_output(&reader, child, harness->timeout, &status);
    uetd_child_end(child, 0);
    crash->crashed = !ended || status != 0;
    if (!*crash->title && (status == CANNOT_RUN || status == CANNOT_RUN + 1))
        return UETD_FAIL(error, "%s cannot be run: %.*s", harness->program,
                         (int)strcspn(crash->log, "\n"), crash->log);
    if (!*crash->title && !ended)
        snprintf(crash->title, sizeof crash->title, "a hang");
    else if (!*crash->title && status > SIGNALLED)
        snprintf(crash->title, sizeof crash->title, "%s", strsignal(status - SIGNALLED));
    else if (!*crash->title)
        snprintf(crash->title, sizeof crash->title, "exit status %d", status);
    crash->fingerprint = uetd_random_derive(reader.stack, crash->title);
    if (*crash->place)
        uetd_text_append(crash->title, sizeof crash->title, " in %s", crash->place);
    return true;
}

bool uetd_harness_run(const struct uetd_harness *harness, const char *input, bool with_symbols,
                      struct uetd_crash *crash, struct uetd_error *error)
{
    struct uetd_child *child = uetd_harness_start(harness, input, with_symbols, error);
    return child && uetd_harness_finish(harness, child, crash, error);
}
