#include "os/raw_socket.h"

#include "base/error.h"
#include "os/clock.h"

#include <uetdrill/wire.h>

#include <ctype.h>
#include <errno.h>
#include <libnet.h>
#include <linux/if_packet.h>
#include <net/ethernet.h>
#include <pcap/pcap.h>

enum {
    SNAP_LENGTH = 9300,
    RING_SIZE = 16 << 20, /* libpcap's default keeps 32 frames of a jumbo burst */
};

struct uetd_raw_socket {
    struct uetd_interface interface;
    libnet_t *sender;
    pcap_t *receiver;
    uint64_t lost; /* not sent, or not received whole */
};

static bool open_receiver(struct uetd_raw_socket *raw, struct uetd_error *error)
{
    const char *name = raw->interface.name;
    char problem[PCAP_ERRBUF_SIZE];
    pcap_t *pcap = raw->receiver = pcap_create(name, problem);
    if (!pcap)
        return UETD_FAIL(error, "%s: %s", name, problem);
    pcap_set_snaplen(pcap, SNAP_LENGTH);
    pcap_set_buffer_size(pcap, RING_SIZE);
    pcap_set_immediate_mode(pcap, 1);
    pcap_set_promisc(pcap, 1);
    pcap_set_tstamp_precision(pcap, PCAP_TSTAMP_PRECISION_NANO);
    int status = pcap_activate(pcap);
    if (status == PCAP_ERROR_PERM_DENIED || status == PCAP_ERROR_PROMISC_PERM_DENIED)
        return UETD_FAIL(error,
                         "a raw socket on %s needs CAP_NET_RAW: run as root, give uetdrill "
                         "`setcap cap_net_raw+ep`, or use attachment = udp",
                         name);
    if (status < 0)
        return UETD_FAIL(error, "%s: %s", name,
                         *pcap_geterr(pcap) ? pcap_geterr(pcap) : pcap_statustostr(status));
    if (pcap_datalink(pcap) != DLT_EN10MB)
        return UETD_FAIL(error, "%s is not an Ethernet interface", name);
    if (pcap_setnonblock(pcap, 1, problem) != 0 || pcap_setdirection(pcap, PCAP_D_IN) != 0)
        return UETD_FAIL(error, "%s: %s", name, pcap_geterr(pcap));
    /* PCAP_D_IN alone lets our own frames fill the ring. Kernels before 4.20 have no better. */
    setsockopt(pcap_fileno(pcap), SOL_PACKET, PACKET_IGNORE_OUTGOING, &(int){1}, sizeof(int));
    fcntl(pcap_fileno(pcap), F_SETFD, FD_CLOEXEC);
    return true;
}

static bool open_sender(struct uetd_raw_socket *raw, struct uetd_error *error)
{
    const char *name = raw->interface.name;
    /* libnet 1.3 takes a name such as 100g0 for an address. libpcap then sends in its place. */
    if (isdigit((unsigned char)*name))
        return true;
    char problem[LIBNET_ERRBUF_SIZE] = "";
    raw->sender = libnet_init(LIBNET_LINK_ADV, name, problem);
    if (!raw->sender)
        return UETD_FAIL(error, "%s: %.*s", name, (int)strcspn(problem, "\n"), problem);
    fcntl(libnet_getfd(raw->sender), F_SETFD, FD_CLOEXEC);
    return true;
}

struct uetd_raw_socket *uetd_raw_socket_open(const char *interface, struct uetd_error *error)
{
    struct uetd_raw_socket *raw = uetd_allocate(sizeof *raw, error);
    if (!raw)
        return NULL;
    if (uetd_interface_find(interface, &raw->interface, error) && open_receiver(raw, error) &&
        open_sender(raw, error))
        return raw;
    uetd_raw_socket_close(raw);
    return NULL;
}

void uetd_raw_socket_close(struct uetd_raw_socket *raw)
{
    if (raw && raw->sender)
        libnet_destroy(raw->sender);
    if (raw && raw->receiver)
        pcap_close(raw->receiver);
    free(raw);
}

const struct uetd_interface *uetd_raw_socket_interface(const struct uetd_raw_socket *raw)
{
    return &raw->interface;
}

int uetd_raw_socket_fd(const struct uetd_raw_socket *raw)
{
    return pcap_get_selectable_fd(raw->receiver);
}

bool uetd_raw_socket_send(struct uetd_raw_socket *raw, const uint8_t *frame, size_t length,
                          struct uetd_error *error)
{
    const char *name = raw->interface.name;
    uint8_t padded[UETD_MIN_FRAME] = {0};
    if (length < sizeof padded) {
        frame = memcpy(padded, frame, length);
        length = sizeof padded;
    }
    int sent = raw->sender ? libnet_adv_write_link(raw->sender, frame, (uint32_t)length)
                           : pcap_inject(raw->receiver, frame, length);
    if (sent == (int)length)
        return true;
    if (errno == EMSGSIZE)
        return UETD_FAIL(error,
                         "a frame of %zu bytes does not fit the MTU of %s, %d: raise that "
                         "(`ip link set %s mtu 9000`), or lower pds.payload_mtu",
                         length, name, raw->interface.mtu, name);
    if (errno != ENOBUFS && errno != EAGAIN && errno != EINTR)
        return UETD_FAIL(error, "cannot send on %s: %s", name, strerror(errno));
    raw->lost++;
    return true;
}

bool uetd_raw_socket_receive(struct uetd_raw_socket *raw, const uint8_t **frame, size_t *length,
                             uetd_time *time, struct uetd_error *error)
{
    struct pcap_pkthdr *header;
    int status;
    while ((status = pcap_next_ex(raw->receiver, &header, frame)) == 1) {
        if (header->caplen == header->len && header->len >= ETH_HLEN) {
            *length = header->len;
            *time = uetd_clock_from_wall((uetd_time)header->ts.tv_sec * UETD_SECOND +
                                         (uetd_time)header->ts.tv_usec);
            return true;
        }
        /* Receive offload has merged frames past what any link carries. */
        raw->lost++;
    }
    *frame = NULL;
    return status == 0 || UETD_FAIL(error, "cannot receive on %s: %s", raw->interface.name,
                                    pcap_geterr(raw->receiver));
}

uint64_t uetd_raw_socket_drops(struct uetd_raw_socket *raw)
{
    struct pcap_stat counts = {0};
    pcap_stats(raw->receiver, &counts);
    return raw->lost + counts.ps_drop + counts.ps_ifdrop;
}
