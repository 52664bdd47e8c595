#include "capture/filter.h"

#include "base/error.h"
#include "capture/pcap_format.h"
#include "codec/unwrap.h"

#include <pcap/pcap.h>
#include <stdlib.h>

struct uetd_filter_program {
    uint16_t link_type;
    struct bpf_program code;
};

void uetd_filter_free(struct uetd_filter *filter)
{
    for (size_t i = 0; i < filter->programs.count; i++)
        pcap_freecode(&filter->programs.items[i].code);
    free(filter->programs.items);
}

static bool add_program(struct uetd_filter *filter, uint16_t link_type, struct uetd_error *error)
{
    struct uetd_filter_program program = {.link_type = link_type};
    pcap_t *handle =
        pcap_open_dead(link_type == UETD_LINK_RAW ? DLT_RAW : link_type, UETD_USUAL_SNAP_LENGTH);
    if (!handle)
        return UETD_FAIL_MEMORY(error);
    bool compiled =
        pcap_compile(handle, &program.code, filter->expression, 1, PCAP_NETMASK_UNKNOWN) == 0 ||
        UETD_FAIL(error, "filter '%.200s', for link type %u: %s", filter->expression, link_type,
                  pcap_geterr(handle));
    pcap_close(handle);
    if (!compiled || UETD_ADD(&filter->programs, program))
        return compiled;
    pcap_freecode(&program.code);
    return UETD_FAIL_MEMORY(error);
}

bool uetd_filter_apply(struct uetd_filter *filter, const struct uetd_frame *frame, bool *matches,
                       struct uetd_error *error)
{
    size_t index = 0;
    while (index < filter->programs.count &&
           filter->programs.items[index].link_type != frame->link_type)
        index++;
    if (index == filter->programs.count && !add_program(filter, frame->link_type, error))
        return false;
    struct pcap_pkthdr header = {.caplen = (uint32_t)frame->bytes.captured,
                                 .len = (uint32_t)frame->bytes.original};
    *matches = pcap_offline_filter(&filter->programs.items[index].code, &header, frame->bytes.data);
    return true;
}
