/*
 * rewrap FORM <IN >OUT: the forms of a capture that editcap cannot make. The input is untagged
 * Ethernet with UDP and a CRC; the output is a big-endian pcap file with nanosecond times.
 */
#include "base/array.h"
#include "capture/capture.h"
#include "codec/unwrap.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MACS = 12,
    IP = 14,
    UDP = 34, /* over IPv4 */
    UET = 42,
    IPV6_END = 54,
};

struct work {
    uint8_t bytes[UETD_MAX_FRAME + 256];
    size_t length;
    uint64_t number;
    uetd_time time;
};

static void put_word(uint64_t value)
{
    uint8_t bytes[4];
    uetd_store(bytes, sizeof bytes, value);
    fwrite(bytes, sizeof bytes, 1, stdout);
}

static void emit(const struct work *work)
{
    put_word(work->time / UETD_SECOND);
    put_word(work->time % UETD_SECOND);
    put_word(work->length);
    put_word(work->length);
    fwrite(work->bytes, work->length, 1, stdout);
}

/* Replaces `removed` bytes at `offset` by those that the hex digits spell. */
static void replace(struct work *work, size_t offset, size_t removed, const char *hex)
{
    size_t added = strlen(hex) / 2;
    memmove(work->bytes + offset + added, work->bytes + offset + removed,
            work->length - offset - removed);
    work->length = work->length - removed + added;
    for (size_t i = 0; i < added; i++)
        work->bytes[offset + i] =
            (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
}

static size_t ipv4_end(const struct work *work)
{
    return IP + uetd_load(work->bytes + IP + 2, 2);
}

static void finish_ipv4(struct work *work, size_t end)
{
    uint8_t *ip = work->bytes + IP;
    uetd_store(ip + 2, 2, end - IP);
    uetd_store(ip + 10, 2, 0);
    uetd_store(ip + 10, 2, uetd_ip_checksum(ip, (size_t)(*ip & 15) * 4));
}

static void finish_crc(struct work *work, bool ipv6, size_t carrier, size_t end)
{
    end -= UETD_CRC_SIZE;
    uetd_store(work->bytes + end, UETD_CRC_SIZE,
               uetd_crc_trailer(work->bytes + IP, ipv6, true, carrier - IP, end - IP));
}

static void tunnel(struct work *work, uint8_t protocol, const char *headers)
{
    replace(work, 0, 0, headers);
    replace(work, 0, 0, "0200000000aa0200000000bb08004500000000000000400000000a0000010a000002");
    work->bytes[IP + 9] = protocol;
    finish_ipv4(work, work->length);
    if (protocol == UETD_PROTOCOL_UDP)
        uetd_store(work->bytes + UDP + 4, 2, work->length - UDP);
}

static void add_ipv4_options(struct work *work)
{
    size_t end = ipv4_end(work) + 4;
    replace(work, UDP, 0, "01010100");
    work->bytes[IP]++;
    finish_ipv4(work, end);
    finish_crc(work, false, UDP + 4, end);
}

static void add_ipv6_extension(struct work *work)
{
    size_t length = uetd_load(work->bytes + IP + 4, 2) + 16;
    replace(work, IPV6_END, 0, "3c000104000000001100010400000000");
    work->bytes[IP + 6] = 0;
    uetd_store(work->bytes + IP + 4, 2, length);
    finish_crc(work, true, IPV6_END + 16, IPV6_END + length);
}

/* What Linux leaves for the NIC to finish: the sum of the pseudo-header alone. */
static void leave_checksums(struct work *work)
{
    uint8_t pseudo[12] = {[9] = UETD_PROTOCOL_UDP};
    memcpy(pseudo, work->bytes + IP + 12, 8);
    memcpy(pseudo + 10, work->bytes + UDP + 4, 2);
    uetd_store(work->bytes + UDP + 6, 2, (uint16_t)~uetd_ip_checksum(pseudo, sizeof pseudo));
    uetd_store(work->bytes + IP + 10, 2, 0);
}

static void mirror(struct work *work)
{
    emit(work);
    work->time += 300;
    work->bytes[IP + 8]--;
    finish_ipv4(work, ipv4_end(work));
    replace(work, MACS, 0, "81000064");
}

static void spoil_crc(struct work *work)
{
    work->bytes[ipv4_end(work) - 1] ^= 0x5a;
}

static void spoil_seventh_crc(struct work *work)
{
    if (work->number == 7)
        spoil_crc(work);
}

static void swap_crc(struct work *work)
{
    uint8_t *crc = work->bytes + ipv4_end(work) - UETD_CRC_SIZE;
    uetd_store(crc, UETD_CRC_SIZE, __builtin_bswap32((uint32_t)uetd_load(crc, UETD_CRC_SIZE)));
}

/* Every tenth frame, if it is large, first arrives trimmed under DSCP 12. */
static void trim(struct work *work)
{
    if (work->number % 10 || work->length < 1000)
        return;
    struct work trimmed = *work;
    trimmed.length = UET + 24;
    trimmed.bytes[IP + 1] = (uint8_t)(12 << 2 | (trimmed.bytes[IP + 1] & 3));
    finish_ipv4(&trimmed, trimmed.length);
    emit(&trimmed);
}

/* In place of each frame: a DNS query of that size. */
static void other_traffic(struct work *work)
{
    uetd_store(work->bytes + UDP + 2, 2, 53);
    uetd_store(work->bytes + UET, 4, work->number * 40503 << 16 | 0x0100);
}

static void add_trailers(struct work *work)
{
    replace(work, work->length, 0, "c704dd7b00000000684ee18000bc614e12345678");
}

static void wrap_in_mpls_ethernet(struct work *work)
{
    replace(work, 0, 0, "0200000000aa0200000000bb8847003e8040003e914000000000");
}

/* A tunnel of a kind that nobody knows. */
static void wrap_in_unknown(struct work *work)
{
    replace(work, 0, 0, "0200000000aa0200000000bb88b6010203040506");
}

/* Every frame again, as DNS replies to a client on UET's port and on RoCE's. */
static void add_dns_replies(struct work *work)
{
    struct work reply = *work;
    if (work->length < UET + 48)
        return;
    uetd_store(reply.bytes + UDP, 2, work->number % 3 ? 53 : 33333);
    uetd_store(reply.bytes + UDP + 2, 2, work->number % 2 ? 4793 : 4791);
    uetd_store(reply.bytes + UET, 8, work->number * 40503 << 48 | UINT64_C(0x818000010001));
    /* Only its query tells that the other port is a server's. */
    struct work query = reply;
    memcpy(query.bytes + IP + 12, reply.bytes + IP + 16, 4);
    memcpy(query.bytes + IP + 16, reply.bytes + IP + 12, 4);
    memcpy(query.bytes + UDP, reply.bytes + UDP + 2, 2);
    memcpy(query.bytes + UDP + 2, reply.bytes + UDP, 2);
    uetd_store(query.bytes + UET, 4, 0);
    memset(reply.bytes + UET + 8, 'w', 40);
    if (work->number % 3 == 0)
        emit(&query);
    emit(&reply);
}

/* DCCP-Ack: its data offset reads as a TSS header, and its sequence number as the counter. */
static void make_dccp(struct work *work)
{
    work->bytes[IP + 9] = 33;
    uetd_store(work->bytes + UDP + 4, 8, UINT64_C(0x0906000007000000));
    uetd_store(work->bytes + UDP + 12, 4, work->number);
    finish_ipv4(work, ipv4_end(work));
}

/* Both lengths count the Ethernet header too. */
static void overstate_lengths(struct work *work)
{
    uetd_store(work->bytes + UDP + 4, 2, ipv4_end(work) - UDP + IP);
    finish_ipv4(work, ipv4_end(work) + IP);
}

/* Gives all packets one entropy, as a socket has. */
static void fix_entropy(struct work *work)
{
    size_t end = ipv4_end(work) - UETD_CRC_SIZE;
    bool has_crc = uetd_load(work->bytes + end, UETD_CRC_SIZE) ==
                   uetd_crc_trailer(work->bytes + IP, false, true, UDP - IP, end - IP);
    uetd_store(work->bytes + UDP, 2, 50000);
    if (has_crc)
        finish_crc(work, false, UDP, ipv4_end(work));
}

/* As GRO does: datagrams of one sender and size, and at the end at most one that is shorter. */
static void join(struct work *work)
{
    static struct work joined;
    static size_t stride;
    size_t size = work->length ? ipv4_end(work) - UET : 0;
    bool fits = joined.length && size && size <= stride && (joined.length - UET) % stride == 0 &&
                joined.length + size <= UETD_MAX_FRAME &&
                memcmp(joined.bytes + IP + 12, work->bytes + IP + 12, 12) == 0;
    if (fits) {
        memcpy(joined.bytes + joined.length, work->bytes + UET, size);
        joined.length += size;
        uetd_store(joined.bytes + UDP + 4, 2, joined.length - UDP);
        finish_ipv4(&joined, joined.length);
    } else {
        if (joined.length)
            emit(&joined);
        joined = *work;
        joined.length = size ? UET + size : 0;
        stride = size;
    }
    work->length = 0;
}

static const struct form {
    const char *name;
    void (*change)(struct work *work);
    enum uetd_link_type link_type;
    uint8_t protocol; /* of a tunnel, whose headers are `hex` */
    size_t offset, removed;
    const char *hex;
} forms[] = {
    {"big-endian", NULL, UETD_LINK_ETHERNET, 0, 0, 0, ""},
    {"sll", NULL, UETD_LINK_SLL, 0, 0, MACS, "0004000100060200000000010000"},
    {"sll-vlan", NULL, UETD_LINK_SLL, 0, 0, MACS, "000400010006020000000001000081000064"},
    {"sll2", NULL, UETD_LINK_SLL2, 0, 0, IP, "0800000000000002000104060200000000010000"},
    {"null", NULL, UETD_LINK_NULL, 0, 0, IP, "02000000"},
    {"loop", NULL, UETD_LINK_LOOP, 0, 0, IP, "00000002"},
    {"raw", NULL, UETD_LINK_RAW, 0, 0, IP, ""},
    {"vlan", NULL, UETD_LINK_ETHERNET, 0, MACS, 0, "81000064"},
    {"qinq", NULL, UETD_LINK_ETHERNET, 0, MACS, 0, "88a800c881000064"},
    {"three-tags", NULL, UETD_LINK_ETHERNET, 0, MACS, 0, "9100012c88a800c881000064"},
    {"vxlan", NULL, UETD_LINK_ETHERNET, 17, 0, 0, "c00012b5000000000800000000002a00"},
    {"erspan1", NULL, UETD_LINK_ETHERNET, 47, 0, 0, "000088be"},
    {"erspan2", NULL, UETD_LINK_ETHERNET, 47, 0, 0, "100088be000000011000000100000000"},
    {"erspan3", NULL, UETD_LINK_ETHERNET, 47, 0, 0, "100022eb00000001200000010000000000000006"},
    {"erspan3-subheader", NULL, UETD_LINK_ETHERNET, 47, 0, 0,
     "000022eb2000000100000000000000070c00000000000000"},
    {"gre", NULL, UETD_LINK_ETHERNET, 47, 0, 0, "200065580000002a"},
    {"gre-nvidia", NULL, UETD_LINK_ETHERNET, 47, 0, 0,
     "000089490102030405060708090a0b0c0d0e0f10111213141516"},
    {"gre-unknown", NULL, UETD_LINK_ETHERNET, 47, 0, 0, "0000abcd0102"},
    {"vxlan-elsewhere", NULL, UETD_LINK_ETHERNET, 17, 0, 0, "c0002710000000000800000000002a00"},
    {"geneve", NULL, UETD_LINK_ETHERNET, 17, 0, 0, "c00017c1000000000000655800002a00"},
    {"geneve-options", NULL, UETD_LINK_ETHERNET, 17, 0, 0,
     "c0002711000000000200655800002a000102800100000007"},
    {"gtp", NULL, UETD_LINK_ETHERNET, 17, 0, 0, "c00008680000000030ff000000000001"},
    {"arista-64", NULL, UETD_LINK_ETHERNET, 0, MACS, 0, "d28b000100106553f10000000005"},
    {"arista-48-vlan", NULL, UETD_LINK_ETHERNET, 0, MACS, 0, "d28b00010120f1000000000581000064"},
    {"vn-tag", NULL, UETD_LINK_ETHERNET, 0, MACS, 0, "892680010000"},
    {"e-tag", NULL, UETD_LINK_ETHERNET, 0, MACS, 0, "893f00000005000081000064"},
    {"mpls", NULL, UETD_LINK_ETHERNET, 0, MACS, 2, "8847003e8040003e9140"},
    {.name = "mpls-ethernet", wrap_in_mpls_ethernet, UETD_LINK_ETHERNET},
    {.name = "unknown", wrap_in_unknown, UETD_LINK_ETHERNET},
    {.name = "dns-replies", add_dns_replies, UETD_LINK_ETHERNET},
    {.name = "dccp", make_dccp, UETD_LINK_ETHERNET},
    {.name = "overstated", overstate_lengths, UETD_LINK_ETHERNET},
    {.name = "one-entropy", fix_entropy, UETD_LINK_ETHERNET},
    {.name = "joined", join, UETD_LINK_ETHERNET},
    {.name = "ipv4-options", add_ipv4_options, UETD_LINK_ETHERNET},
    {.name = "ipv6-extension", add_ipv6_extension, UETD_LINK_ETHERNET},
    {.name = "trailers", add_trailers, UETD_LINK_ETHERNET},
    {.name = "offload", leave_checksums, UETD_LINK_ETHERNET},
    {.name = "mirror", mirror, UETD_LINK_ETHERNET},
    {.name = "wrong-crcs", spoil_crc, UETD_LINK_ETHERNET},
    {.name = "one-wrong-crc", spoil_seventh_crc, UETD_LINK_ETHERNET},
    {.name = "swapped-crcs", swap_crc, UETD_LINK_ETHERNET},
    {.name = "trimmed", trim, UETD_LINK_ETHERNET},
    {.name = "dns", other_traffic, UETD_LINK_ETHERNET},
};

static void rewrap(const struct form *form, struct uetd_capture *capture)
{
    const uint32_t header[] = {0xa1b23c4d, 0x00020004, 0, 0, 65535, form->link_type};
    for (size_t i = 0; i < UETD_COUNT(header); i++)
        put_word(header[i]);
    for (struct uetd_frame frame; uetd_capture_next(capture, &frame);) {
        struct work work = {.length = UETD_MIN(frame.bytes.captured, UETD_MAX_FRAME),
                            .number = frame.number,
                            .time = frame.time};
        memcpy(work.bytes, frame.bytes.data, work.length);
        if (form->change)
            form->change(&work);
        else if (form->protocol)
            tunnel(&work, form->protocol, form->hex);
        else
            replace(&work, form->offset, form->removed, form->hex);
        if (work.length)
            emit(&work);
    }
    if (form->change == join)
        join(&(struct work){0});
}

int main(int argc, char **argv)
{
    struct uetd_error error = {"usage: rewrap FORM <IN >OUT"};
    for (size_t i = 0; argc == 2 && i < UETD_COUNT(forms); i++) {
        struct uetd_capture *capture = strcmp(argv[1], forms[i].name) == 0
                                           ? uetd_capture_from(uetd_input_open("-", &error), &error)
                                           : NULL;
        if (!capture)
            continue;
        rewrap(&forms[i], capture);
        if (uetd_capture_close(capture, NULL, &error))
            return fflush(stdout) != 0;
    }
    fprintf(stderr, "%s\n", error.text);
    return 1;
}
