#include "support/unit.h"

#include "os/child.h"
#include "os/clock.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static struct uetd_error error;

static uetd_time soon(void)
{
    return uetd_clock_now() + 20 * UETD_SECOND;
}

static struct uetd_child *start(const char *command, bool talks, int output)
{
    return uetd_child_start(&(struct uetd_child_config){command, NULL, talks, output}, &error);
}

static void it_trades_lines(void **state)
{
    (void)state;
    struct uetd_child *child = start("read a; printf '%s\\r\\nx\\000y\\nrest' $a; exit 3", true, 2);
    char *line;
    int status;
    assert_int_equal(uetd_lines_next(uetd_child_lines(child), 0, &line), UETD_LINE_TIMEOUT);
    assert_true(uetd_child_write(child, "hello\n", 6, soon()));
    assert_int_equal(uetd_lines_next(uetd_child_lines(child), soon(), &line), UETD_LINE_READ);
    assert_string_equal(line, "hello");
    assert_int_equal(uetd_lines_next(uetd_child_lines(child), soon(), &line), UETD_LINE_READ);
    assert_string_equal(line, "x?y");
    assert_int_equal(uetd_lines_next(uetd_child_lines(child), soon(), &line), UETD_LINE_END);
    assert_string_equal(line, "rest");
    assert_true(uetd_child_wait(child, soon(), &status));
    assert_int_equal(status, 3);
    assert_false(uetd_child_write(child, "more\n", 5, soon()));
    uetd_child_end(child, 0);
}

static void an_endless_line_is_refused(void **state)
{
    (void)state;
    struct uetd_child *child = start("cat /dev/zero", true, 2);
    char *line;
    assert_int_equal(uetd_lines_next(uetd_child_lines(child), soon(), &line), UETD_LINE_TOO_LONG);
    uetd_child_end(child, 0);
}

/* The pipe reaches its end only when every process that holds it has gone. */
static void leaves_nothing_behind(bool killed)
{
    static struct uetd_lines lines;
    int ends[2];
    char *line;
    assert_int_equal(pipe(ends), 0);
    lines = (struct uetd_lines){.fd = ends[0]};
    static const char command[] = "sleep 60 & echo up; sleep 60";
    struct uetd_child *child = NULL;
    pid_t parent = killed ? fork() : 0;
    if (!parent)
        child = start(command, false, ends[1]);
    if (killed && !parent) {
        close(ends[1]);
        sleep(60);
        _exit(0);
    }
    close(ends[1]);
    assert_int_equal(uetd_lines_next(&lines, soon(), &line), UETD_LINE_READ);
    if (parent > 0) {
        kill(parent, SIGKILL);
        waitpid(parent, NULL, 0);
    }
    uetd_child_end(child, 0);
    assert_int_equal(uetd_lines_next(&lines, soon(), &line), UETD_LINE_END);
    close(ends[0]);
}

static void ending_it_ends_what_it_started(void **state)
{
    (void)state;
    leaves_nothing_behind(false);
}

static void it_does_not_outlive_a_killed_parent(void **state)
{
    (void)state;
    leaves_nothing_behind(true);
}

UNIT_MAIN(cmocka_unit_test(it_trades_lines), cmocka_unit_test(an_endless_line_is_refused),
          cmocka_unit_test(ending_it_ends_what_it_started),
          cmocka_unit_test(it_does_not_outlive_a_killed_parent))
