/* The least that any checker must do: map a pcap file of `gen`, and compute each frame's CRC. */
#include <fcntl.h>
#include <isa-l/crc.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    FILE_HEADER = 24,
    RECORD_HEADER = 16,
    CAPTURED_LENGTH = 8,
};

int main(int argc, char **argv)
{
    struct stat status;
    int file = argc == 2 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1;
    size_t size = file >= 0 && fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    uint8_t *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    if (bytes == MAP_FAILED) {
        fputs("usage: floor CAPTURE\n", stderr);
        return 2;
    }
    uint32_t length, sum = 0;
    for (size_t at = FILE_HEADER + RECORD_HEADER; at <= size; at += length + RECORD_HEADER) {
        memcpy(&length, bytes + at - RECORD_HEADER + CAPTURED_LENGTH, sizeof length);
        if (length > size - at)
            break;
        sum ^= crc32_iscsi(bytes + at, (int)length, UINT32_MAX);
    }
    printf("%08x\n", sum);
    return 0;
}
