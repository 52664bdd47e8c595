/*
 * The two tools of bench/inline.sh, on the sockets that the bridge has.
 *
 * forward loop A B                         copies frames between two interfaces until it is killed
 * forward load A B BYTES WINDOW MESSAGES   plays an initiator on A and its target on B, and prints
 *                                          frames a second, and the median and 99th percentile of
 *                                          a request's way from A to B in microseconds
 */
#include "base/array.h"
#include "device/device.h"
#include "os/clock.h"
#include "os/raw_socket.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FRAMES_IN_A_TURN = 32, /* as in the bridge */
    START_PSN = 1000,
    INITIATOR_ID = 5,
    TARGET_ID = 6,
    MESSAGE_IDS = 60000,
    LOAD_ARGUMENTS = 7,
};

struct forward_load {
    struct uetd_raw_socket *initiator, *target;
    struct uetd_packet request, ack;
    uint32_t sent, arrived, acked;
    uetd_time *delays; /* a request's time of sending, until it arrives */
};

static struct uetd_error problem;

static void must(bool done)
{
    if (done)
        return;
    fprintf(stderr, "forward: %s\n", problem.text);
    exit(EXIT_FAILURE);
}

/* NULL if none has come. */
static const uint8_t *receive(struct uetd_raw_socket *socket, size_t *length, uetd_time *time)
{
    const uint8_t *frame;
    must(uetd_raw_socket_receive(socket, &frame, length, time, &problem));
    return frame;
}

static bool wait_for_either(struct uetd_raw_socket *a, struct uetd_raw_socket *b,
                            uetd_time deadline)
{
    struct pollfd waits[] = {{uetd_raw_socket_fd(a), POLLIN, 0},
                             {uetd_raw_socket_fd(b), POLLIN, 0}};
    return uetd_clock_poll(waits, UETD_COUNT(waits), deadline) != 0;
}

static size_t copy_turn(struct uetd_raw_socket *from, struct uetd_raw_socket *to)
{
    size_t count = 0;
    for (; count < FRAMES_IN_A_TURN; count++) {
        size_t length;
        uetd_time time;
        const uint8_t *frame = receive(from, &length, &time);
        if (!frame)
            break;
        must(uetd_raw_socket_send(to, frame, length, &problem));
    }
    return count;
}

static void loop(struct uetd_raw_socket *a, struct uetd_raw_socket *b)
{
    for (;;) {
        size_t copied = copy_turn(a, b);
        copied += copy_turn(b, a);
        if (!copied)
            wait_for_either(a, b, UETD_NEVER);
    }
}

static void send_packet(struct uetd_raw_socket *socket, const struct uetd_packet *packet)
{
    uint8_t frame[UETD_MAX_FRAME];
    must(uetd_raw_socket_send(socket, frame, uetd_encode(packet, frame, sizeof frame), &problem));
}

static void describe_packets(struct forward_load *load, uint32_t bytes)
{
    const struct uetd_station dut = {1, {0, 0xc0000201}};
    const struct uetd_station peer = {2, {0, 0xc0000202}};
    struct uetd_device device;
    uetd_device_defaults(&device);
    uetd_device_envelope(&device, &dut, &peer, &load->request);
    uetd_device_envelope(&device, &peer, &dut, &load->ack);
    uetd_packet_set_entropy(&load->request, UETD_UDP_PORT);
    uetd_packet_set_entropy(&load->ack, UETD_UDP_PORT);
    load->request.pds = (struct uetd_pds){.type = UETD_PDS_RUD_REQ,
                                          .next_hdr = UETD_HDR_REQUEST_STD,
                                          .flags.ar = 1,
                                          .spdcid = INITIATOR_ID,
                                          .dpdcid = TARGET_ID};
    load->request.ses = (struct uetd_ses){
        .opcode = UETD_OP_WRITE, .som = 1, .eom = 1, .rel = 1, .request_length = bytes};
    load->request.payload_size = bytes;
    load->ack.pds = (struct uetd_pds){.type = UETD_PDS_ACK,
                                      .next_hdr = UETD_HDR_RESPONSE,
                                      .spdcid = TARGET_ID,
                                      .dpdcid = INITIATOR_ID};
    load->ack.ses = (struct uetd_ses){
        .opcode = UETD_OP_DEFAULT_RESPONSE, .return_code = UETD_RC_OK, .modified_length = bytes};
}

static void send_request(struct forward_load *load)
{
    struct uetd_pds *pds = &load->request.pds;
    pds->psn = START_PSN + load->sent;
    pds->flags.syn = !load->acked;
    pds->psn_offset = (uint16_t)load->sent;
    pds->clear_psn_offset = (int16_t)(load->acked - load->sent - 1);
    load->request.ses.message_id = (uint16_t)(1 + load->sent % MESSAGE_IDS);
    load->delays[load->sent++] = uetd_clock_now();
    send_packet(load->initiator, &load->request);
}

/* Frames keep their order, so the nth that is UET is the nth request or ACK. */
static bool is_ip(const uint8_t *frame)
{
    return frame[12] == 0x08 && frame[13] == 0x00;
}

static bool take_frames(struct forward_load *load)
{
    size_t length;
    uetd_time time;
    const uint8_t *frame;
    bool any = false;
    for (; (frame = receive(load->target, &length, &time)); any = true) {
        if (!is_ip(frame))
            continue;
        load->delays[load->arrived] = time - UETD_MIN(time, load->delays[load->arrived]);
        load->ack.pds.cack_psn = START_PSN + load->arrived;
        load->ack.ses.message_id = (uint16_t)(1 + load->arrived++ % MESSAGE_IDS);
        send_packet(load->target, &load->ack);
    }
    for (; (frame = receive(load->initiator, &length, &time)); any = true)
        load->acked += is_ip(frame);
    return any;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const uetd_time *)a > *(const uetd_time *)b) -
           (*(const uetd_time *)a < *(const uetd_time *)b);
}

static void play(struct forward_load *load, uint32_t window, uint32_t messages)
{
    snprintf(problem.text, sizeof problem.text, "a frame was lost, or memory ran out");
    load->delays = calloc(messages, sizeof *load->delays);
    must(load->delays != NULL);
    uetd_time start = uetd_clock_now();
    while (load->acked < messages) {
        while (load->sent < messages && load->sent - load->acked < window)
            send_request(load);
        if (!take_frames(load))
            must(
                wait_for_either(load->initiator, load->target, uetd_clock_now() + 5 * UETD_SECOND));
    }
    double seconds = (double)(uetd_clock_now() - start) / UETD_SECOND;
    qsort(load->delays, messages, sizeof *load->delays, compare_times);
    size_t median = messages / 2;
    size_t tail = (size_t)messages * 99 / 100;
    printf("%.0f %.1f %.1f\n", 2 * messages / seconds, (double)load->delays[median] / UETD_US,
           (double)load->delays[tail] / UETD_US);
    free(load->delays);
}

int main(int argc, char **argv)
{
    bool loads = argc == LOAD_ARGUMENTS && strcmp(argv[1], "load") == 0;
    if (!loads && (argc != 4 || strcmp(argv[1], "loop") != 0)) {
        fputs("usage: forward loop A B, or forward load A B BYTES WINDOW MESSAGES\n", stderr);
        return 2;
    }
    struct forward_load load = {.initiator = uetd_raw_socket_open(argv[2], &problem)};
    must(load.initiator != NULL);
    load.target = uetd_raw_socket_open(argv[3], &problem);
    must(load.target != NULL);
    if (!loads)
        loop(load.initiator, load.target);
    describe_packets(&load, (uint32_t)strtoul(argv[4], NULL, 10));
    play(&load, (uint32_t)strtoul(argv[5], NULL, 10), (uint32_t)strtoul(argv[6], NULL, 10));
    return 0;
}
