/* The readers of captures and link traces, and all that `check` does to a file, detection included.
 */
#include "capture/capture.h"
#include "capture/trace.h"
#include "check/check.h"
#include "harness.h"

#include <sys/mman.h>
#include <unistd.h>

/* A few packed bytes can stand for gigabytes. */
enum {
    UNPACKED_LIMIT = 1 << 18
};

static void read_trace(struct uetd_input *input)
{
    struct uetd_error error;
    struct uetd_link_event event;
    struct uetd_trace *trace = uetd_trace_open(input, &error);
    while (trace && uetd_trace_next(trace, &event))
        REQUIRE(event.kind != UETD_EVENT_WORD || event.repeat);
    REQUIRE((trace && uetd_trace_close(trace, &error)) || strstr(error.text, "input"));
    uetd_input_close(input);
}

static void read_capture(struct uetd_input *input)
{
    struct uetd_error error;
    struct uetd_frame frame;
    struct uetd_capture *capture = uetd_capture_from(input, &error);
    while (capture && uetd_capture_next(capture, &frame))
        free(harness_copy(frame.bytes.data, frame.bytes.captured));
    REQUIRE((capture && uetd_capture_close(capture, NULL, &error)) || strstr(error.text, "input"));
}

/* From memory, where a sanitizer sees a read past the end. False if it is too long to judge. */
static bool read_memory(const uint8_t *bytes, size_t length)
{
    struct uetd_error error;
    struct uetd_input *input = uetd_input_from_memory("input", bytes, length, &error);
    if (input && uetd_input_peek(input, UNPACKED_LIMIT)) {
        uetd_input_close(input);
        return false;
    }
    if (input && !uetd_capture_recognise(input) && uetd_trace_recognise(input))
        read_trace(input);
    else if (input)
        read_capture(input);
    return true;
}

static void check_file(const uint8_t *bytes, size_t length)
{
    static FILE *nowhere;
    REQUIRE(nowhere || (nowhere = fopen("/dev/null", "w")));
    int file = memfd_create("input", 0);
    REQUIRE(file >= 0 && write(file, bytes, length) == (ssize_t)length);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct uetd_check_config config = {
        .traffic.frames = {.paths = (char *[]){path}, .path_count = 1, .skew = UETD_USUAL_SKEW},
        .report = {.command = "check", .format = (enum uetd_format)(length % 4), .stream = nowhere},
        .grace = UETD_MS,
        .fold = UETD_US};
    struct uetd_error error = {""};
    /* Its notes would bury the engine's. */
    FILE *errors = stderr;
    stderr = nowhere;
    enum uetd_exit status = uetd_check(&config, &error);
    stderr = errors;
    REQUIRE(status != UETD_EXIT_ERROR || *error.text);
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    if (read_memory(input, length))
        check_file(input, length);
    return 0;
}
