/* A bare loop that sends a datagram on loopback and receives it. Prints datagrams a second. */
#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>
#include <time.h>

enum {
    DATAGRAMS = 200000,
    SIZE = 68, /* as a small write with its headers and CRC */
};

static double seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(void)
{
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *address = (struct sockaddr *)&own;
    socklen_t size = sizeof own;
    char datagram[SIZE] = {0};
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, address, size) != 0 || getsockname(fd, address, &size) != 0) {
        perror("echo");
        return 1;
    }
    double start = seconds();
    for (int i = 0; i < DATAGRAMS; i++) {
        if (sendto(fd, datagram, SIZE, 0, address, size) < 0 || recv(fd, datagram, SIZE, 0) < 0) {
            perror("echo");
            return 1;
        }
    }
    printf("%.0f\n", DATAGRAMS / (seconds() - start));
    return 0;
}
