/*
 * The protocol's half of an agent: lines, keys, buffers and their patterns. It needs only POSIX,
 * and no change; device.c does the rest.
 */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier): POSIX names it */
#include "device.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINE_LIMIT = 65536,
    DATA_LIMIT = 16384,
    KEY_LIMIT = 64,
    ALIGNMENT = 4096,
    GUARD_SIZE = 64,
    GUARD_PATTERN = 0x6a7d
};

static struct {
    const char *name, *value;
    bool was_read;
} keys[KEY_LIMIT];
static size_t key_count;
static struct buffer *buffers;

const char *request_text(const char *key)
{
    for (size_t i = 0; i < key_count; i++) {
        if (strcmp(keys[i].name, key) == 0) {
            keys[i].was_read = true;
            return keys[i].value;
        }
    }
    return "";
}

uint64_t request_number(const char *key)
{
    const char *text = request_text(key);
    return strtoull(text, NULL, strncmp(text, "0x", 2) == 0 ? 16 : 10);
}

bool request_is_understood(void)
{
    for (size_t i = 0; i < key_count; i++)
        if (!keys[i].was_read && strcmp(keys[i].value, "0") != 0 &&
            strcmp(keys[i].value, "0x0") != 0)
            return false;
    return true;
}

static uint8_t pattern_byte(uint32_t pattern, uint64_t offset)
{
    if (pattern < 2)
        return (uint8_t)(pattern * offset);
    return (uint8_t)((((uint32_t)offset ^ pattern * 0x85ebca6bU) * 0x9e3779b1U) >> 24);
}

/* Stores the request's `data`, if it has any. False if that does not fit. */
static bool store_data(struct buffer *buffer, uint64_t offset)
{
    const char *digits = request_text("data");
    size_t count = strlen(digits) / 2;
    if (offset > buffer->length || count > buffer->length - offset)
        return false;
    for (size_t i = 0; i < count; i++) {
        const char pair[] = {digits[2 * i], digits[2 * i + 1], '\0'};
        buffer->bytes[offset + i] = (uint8_t)strtoul(pair, NULL, 16);
    }
    return true;
}

/* It does not count as read, so only a device that reads the key itself takes such a region. */
static uint64_t sparse_length(void)
{
    for (size_t i = 0; i < key_count; i++)
        if (strcmp(keys[i].name, "sparse_length") == 0)
            return strtoull(keys[i].value, NULL, 0);
    return 0;
}

static const char *with_new_buffer(const char *(*act)(struct buffer *buffer))
{
    uint64_t length = request_number("length") + sparse_length();
    uint32_t pattern = (uint32_t)request_number("pattern");
    struct buffer *buffer = malloc(sizeof *buffer);
    uint8_t *block = buffer && length < SIZE_MAX / 2
                         ? calloc(1, GUARD_SIZE + ALIGNMENT + length + GUARD_SIZE)
                         : NULL;
    if (!block) {
        free(buffer);
        return "error out of memory";
    }
    uint8_t *bytes = block + GUARD_SIZE + -(uintptr_t)(block + GUARD_SIZE) % ALIGNMENT;
    *buffer = (struct buffer){request_number("id"), bytes, length, buffers, block};
    buffers = buffer;
    for (int i = 0; i < GUARD_SIZE; i++)
        bytes[-1 - i] = bytes[length + i] = pattern_byte(GUARD_PATTERN, i);
    for (uint64_t i = 0; pattern && i < length; i++)
        buffer->bytes[i] = pattern_byte(pattern, i);
    return store_data(buffer, 0) ? act(buffer) : "error data is longer than length";
}

static const char *read_or_write(bool writes)
{
    static char answer[LINE_LIMIT];
    uint64_t offset = request_number("offset");
    uint64_t length = request_number("length");
    struct buffer *buffer = buffers;
    while (buffer && buffer->id != request_number("id"))
        buffer = buffer->next;
    if (!buffer)
        return "error no buffer has that id";
    if (writes)
        return store_data(buffer, offset) ? "ok" : "error that is beyond the buffer";
    if (offset > buffer->length || length > buffer->length - offset || length > DATA_LIMIT)
        return "error that is beyond the buffer";
    size_t used = (size_t)snprintf(answer, sizeof answer, "ok data=");
    for (uint64_t i = 0; i < length; i++, used += 2)
        snprintf(answer + used, sizeof answer - used, "%02x", buffer->bytes[offset + i]);
    return answer;
}

static const char *check_guards(void)
{
    static char answer[64];
    for (const struct buffer *buffer = buffers; buffer; buffer = buffer->next) {
        for (int i = 0; i < GUARD_SIZE; i++) {
            bool before = buffer->bytes[-1 - i] != pattern_byte(GUARD_PATTERN, i);
            if (!before && buffer->bytes[buffer->length + i] == pattern_byte(GUARD_PATTERN, i))
                continue;
            snprintf(answer, sizeof answer, "ok id=%llu before=%d", (unsigned long long)buffer->id,
                     before);
            return answer;
        }
    }
    return "ok";
}

static const char *reset(void)
{
    const char *answer = device_reset();
    while (buffers && strcmp(answer, "ok") == 0) {
        struct buffer *next = buffers->next;
        free(buffers->block);
        free(buffers);
        buffers = next;
    }
    return answer;
}

static const char *carry_out(char *line)
{
    const char *verb = strtok(line, " \r\n");
    key_count = 0;
    for (char *word = strtok(NULL, " \r\n"); word; word = strtok(NULL, " \r\n")) {
        char *equals = strchr(word, '=');
        if (!equals || key_count == KEY_LIMIT)
            return "error expected key=value";
        *equals = '\0';
        keys[key_count].name = word;
        keys[key_count].value = equals + 1;
        keys[key_count++].was_read = false;
    }
    if (!verb)
        return "error expected a verb";
    if (strcmp(verb, "reset") == 0)
        return reset();
    if (strcmp(verb, "register") == 0)
        return with_new_buffer(device_register);
    if (strcmp(verb, "post") == 0)
        return with_new_buffer(device_post);
    if (strcmp(verb, "start") == 0)
        return with_new_buffer(device_start);
    if (strcmp(verb, "read") == 0 || strcmp(verb, "write") == 0)
        return read_or_write(strcmp(verb, "write") == 0);
    if (strcmp(verb, "guards") == 0)
        return check_guards();
    return strcmp(verb, "poll") == 0 ? device_poll() : "unsupported unknown verb";
}

int main(void)
{
    static char line[LINE_LIMIT];
    /* What the device's library prints goes to standard error, and is not taken for an answer. */
    FILE *answers = fdopen(dup(STDOUT_FILENO), "w");
    if (!answers || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return EXIT_FAILURE;
    setvbuf(stdin, NULL, _IONBF, 0); /* so that poll() sees all that is waiting */
    fputs("uetdrill-agent version=1\n", answers);
    while (fflush(answers) == 0) {
        while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 1) == 0)
            device_progress();
        if (!fgets(line, sizeof line, stdin))
            break;
        fprintf(answers, "%s\n", carry_out(line));
    }
    reset();
    return EXIT_SUCCESS;
}
