/* seeds FOLDER: writes seeds and dictionaries for the harnesses, from the tables and the model. */
#include "seeds.h"

#include "agent/protocol_keys.h"
#include "os/paths.h"

#include <unistd.h>

void seed_write(const char *harness, const void *bytes, size_t length)
{
    static unsigned count;
    struct uetd_error error;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%04u", harness, count++);
    REQUIRE(uetd_make_directory(harness, &error));
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
}

static void seed_agent(void)
{
    static const char *const answers[] = {"ok key=0x77 base=0x0", "ok data=00c0ffee",
                                          "ok id=1 kind=receive length=8", "unsupported why",
                                          "error why"};
    static char line[UETD_LINE_LIMIT];
    for (enum uetd_verb verb = 0; verb < UETD_VERB_COUNT; verb++) {
        struct uetd_call call = {.verb = verb,
                                 .region = {.id = 1, .length = 64},
                                 .receive = {.id = 2, .length = 64},
                                 .operation = {.id = 3, .peer = {1, {0, 1}}, .length = 4},
                                 .id = 1,
                                 .length = 4,
                                 .data = (const uint8_t *)"data",
                                 .data_length = 4};
        uetd_call_print(&call, line);
        seed_write("agent", line, strlen(line));
    }
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++)
        seed_write("agent", answers[i], strlen(answers[i]));
}

int main(int argc, char **argv)
{
    struct uetd_error error;
    if (argc != 2 || !uetd_make_directory(argv[1], &error) || chdir(argv[1]) != 0) {
        fprintf(stderr, "usage: seeds FOLDER, where FOLDER can be made and entered\n");
        return 2;
    }
    seed_packets();
    seed_link();
    seed_agent();
    seed_dictionaries();
    return 0;
}
