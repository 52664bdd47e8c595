/* The readers of capture files, and all that `check` does to a file, detection included. */
#include "io/capture.h"
#include "harness.h"
#include "runner/check.h"

#include <sys/mman.h>
#include <unistd.h>

/* A few packed bytes can stand for gigabytes. */
enum {
    UNPACKED_LIMIT = 1 << 18
};

/* From memory, where a sanitizer sees a read past the end. False if it is too long to judge. */
static bool read_frames(const uint8_t *bytes, size_t length)
{
    struct uetd_error error;
    struct uetd_input *input = uetd_input_from_memory("input", bytes, length, &error);
    bool is_short = !input || !uetd_input_peek(input, UNPACKED_LIMIT);
    uetd_input_close(input);
    struct uetd_capture *capture =
        is_short ? uetd_capture_from(uetd_input_from_memory("input", bytes, length, &error), &error)
                 : NULL;
    if (!capture)
        return is_short;
    struct uetd_frame frame;
    while (uetd_capture_next(capture, &frame))
        free(harness_copy(frame.bytes.data, frame.bytes.captured));
    REQUIRE(uetd_capture_close(capture, NULL, &error) || *error.text);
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
    if (read_frames(input, length))
        check_file(input, length);
    return 0;
}
