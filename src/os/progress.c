#include "os/progress.h"

#include "os/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define INTERVAL (250 * UETD_MS)
#define ERASE_LINE "\r\033[K"

bool uetd_is_capable_terminal(FILE *stream)
{
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

FILE *uetd_progress_terminal(void)
{
    return uetd_is_capable_terminal(stderr) ? stderr : NULL;
}

void uetd_progress_show(struct uetd_progress *progress, uint64_t frames, double share)
{
    if (!progress->stream)
        return;
    uetd_time now = uetd_clock_now();
    if (now < progress->next)
        return;
    if (progress->next) {
        fprintf(progress->stream, ERASE_LINE "%" PRIu64 " %s", frames,
                progress->unit ? progress->unit : "frames");
        if (share >= 0)
            fprintf(progress->stream, ", %.0f%%", share * 100);
        progress->shown = true;
    }
    progress->next = now + INTERVAL;
}

void uetd_progress_erase(struct uetd_progress *progress)
{
    if (progress->shown)
        fputs(ERASE_LINE, progress->stream);
    progress->shown = false;
}
