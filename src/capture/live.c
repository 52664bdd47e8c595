#include "capture/live.h"

#include "base/error.h"
#include "capture/pcap_format.h"

#include <errno.h>
#include <pcap/pcap.h>
#include <poll.h>
#include <stdlib.h>

enum {
    RING_SIZE = 64 << 20,
    BATCH_MS = 10, /* the kernel hands over a batch of frames this often, */
    WAIT_MS = 100, /* so a wait this long that brings none shows that none is pending */
};

struct uetd_live_capture {
    pcap_t *handle;
    const char *interface;
    uint64_t frames;
    uetd_time tick;
    uint16_t link_type;
};

static bool activate(struct uetd_live_capture *watch, struct uetd_error *error)
{
    pcap_t *handle = watch->handle;
    pcap_set_snaplen(handle, UETD_USUAL_SNAP_LENGTH);
    pcap_set_promisc(handle, 1);
    pcap_set_timeout(handle, BATCH_MS);
    pcap_set_buffer_size(handle, RING_SIZE);
    watch->tick = pcap_set_tstamp_precision(handle, PCAP_TSTAMP_PRECISION_NANO) == 0 ? 1 : UETD_US;
    int status = pcap_activate(handle);
    if (status == PCAP_ERROR_PERM_DENIED)
        return UETD_FAIL(error, "watching an interface needs root or CAP_NET_RAW");
    if (status < 0)
        return UETD_FAIL(error, "%s",
                         status == PCAP_ERROR ? pcap_geterr(handle) : pcap_statustostr(status));
    watch->link_type = (uint16_t)pcap_datalink(handle);
    char problem[PCAP_ERRBUF_SIZE];
    return pcap_setnonblock(handle, 1, problem) == 0 || UETD_FAIL(error, "%s", problem);
}

static bool set_filter(pcap_t *handle, const char *filter, struct uetd_error *error)
{
    struct bpf_program code;
    bool set = pcap_compile(handle, &code, filter, 1, PCAP_NETMASK_UNKNOWN) == 0;
    if (set) {
        set = pcap_setfilter(handle, &code) == 0;
        pcap_freecode(&code);
    }
    return set || UETD_FAIL(error, "filter '%.200s': %s", filter, pcap_geterr(handle));
}

struct uetd_live_capture *uetd_live_capture_open(const char *interface, const char *filter,
                                                 struct uetd_error *error)
{
    char problem[PCAP_ERRBUF_SIZE] = "out of memory";
    /* To libpcap an empty name means every interface. */
    if (!*interface) {
        uetd_error_set(error, "the interface's name is empty");
        return NULL;
    }
    struct uetd_live_capture *watch = calloc(1, sizeof *watch);
    if (!watch || !(watch->handle = pcap_create(interface, problem))) {
        uetd_error_set(error, "%s: %s", interface, problem);
        free(watch);
        return NULL;
    }
    watch->interface = interface;
    if (activate(watch, error) && (!filter || set_filter(watch->handle, filter, error)))
        return watch;
    uetd_error_prefix(error, "%s: ", interface);
    pcap_close(watch->handle);
    free(watch);
    return NULL;
}

bool uetd_live_capture_next(struct uetd_live_capture *watch, struct uetd_frame *frame,
                            struct uetd_error *error)
{
    struct pcap_pkthdr *header;
    const uint8_t *data;
    int status = pcap_next_ex(watch->handle, &header, &data);
    if (status == 0) {
        struct pollfd wait = {.fd = pcap_get_selectable_fd(watch->handle), .events = POLLIN};
        /* A wait that a signal cuts short would pass for proof that nothing is pending. */
        while (poll(&wait, 1, WAIT_MS) < 0 && errno == EINTR)
            continue;
        status = pcap_next_ex(watch->handle, &header, &data);
    }
    *frame = (struct uetd_frame){.link_type = watch->link_type};
    if (status <= 0)
        return status == 0 ||
               UETD_FAIL(error, "%s: %s", watch->interface, pcap_geterr(watch->handle));
    frame->bytes = (struct uetd_bytes){data, header->caplen, header->len};
    frame->number = ++watch->frames;
    frame->time =
        (uetd_time)header->ts.tv_sec * UETD_SECOND + (uetd_time)header->ts.tv_usec * watch->tick;
    return true;
}

uint64_t uetd_live_capture_close(struct uetd_live_capture *watch)
{
    struct pcap_stat counts = {0};
    pcap_stats(watch->handle, &counts);
    pcap_close(watch->handle);
    free(watch);
    return (uint64_t)counts.ps_drop + counts.ps_ifdrop;
}
