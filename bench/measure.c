/*
 * measure ROUNDS COMMAND... [-- COMMAND...]...: runs the commands in turn, with their output thrown
 * away, and prints for each its least time by the clock in seconds and its largest resident size in
 * MB. Taking turns gives all of them the same share of whatever else loads the machine.
 */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    COMMAND_LIMIT = 8
};

struct command {
    char **words;
    double seconds;
    long kilobytes;
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool run(struct command *command)
{
    double start = now();
    pid_t child = fork();
    if (child == 0) {
        int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
        dup2(nowhere, STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
        execvp(command->words[0], command->words);
        _exit(EXIT_FAILURE);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0)
        return false;
    double seconds = now() - start;
    if (command->seconds <= 0 || seconds < command->seconds)
        command->seconds = seconds;
    if (usage.ru_maxrss > command->kilobytes)
        command->kilobytes = usage.ru_maxrss;
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: measure ROUNDS COMMAND... [-- COMMAND...]...\n", stderr);
        return 2;
    }
    struct command commands[COMMAND_LIMIT] = {{.words = argv + 2}};
    size_t count = 1;
    for (int i = 3; i + 1 < argc && count < COMMAND_LIMIT; i++) {
        if (strcmp(argv[i], "--") == 0) {
            argv[i] = NULL;
            commands[count++].words = argv + i + 1;
        }
    }
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        for (size_t i = 0; i < count; i++) {
            if (!run(&commands[i])) {
                fprintf(stderr, "measure: command %zu, %s, failed\n", i + 1, commands[i].words[0]);
                return 1;
            }
        }
    }
    for (size_t i = 0; i < count; i++)
        printf("%.4f %.1f%c", commands[i].seconds, (double)commands[i].kilobytes * 1024 / 1e6,
               i + 1 < count ? ' ' : '\n');
    return 0;
}
