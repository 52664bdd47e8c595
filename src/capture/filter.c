#include "capture/filter.h"

#include "base/array.h"
#include "base/error.h"
#include "capture/pcap_format.h"
#include "codec/unwrap.h"

#include <pcap/pcap.h>
#include <stdlib.h>

struct program {
    uint16_t link_type;
    struct bpf_program code;
};

struct uetd_filter {
    const char *expression;
    UETD_ARRAY(struct program) programs;
};

struct uetd_filter *uetd_filter_new(const char *expression, struct uetd_error *error)
{
    struct uetd_filter *filter = calloc(1, sizeof *filter);
    if (filter)
        filter->expression = expression;
    else
        (void)UETD_FAIL_MEMORY(error);
    return filter;
}

void uetd_filter_free(struct uetd_filter *filter)
{
    if (!filter)
        return;
    for (size_t i = 0; i < filter->programs.count; i++)
        pcap_freecode(&filter->programs.items[i].code);
    free(filter->programs.items);
    free(filter);
}

static bool compile(const char *expression, struct program *program, struct uetd_error *error)
{
    pcap_t *handle = pcap_open_dead(
        program->link_type == UETD_LINK_RAW ? DLT_RAW : program->link_type, UETD_USUAL_SNAP_LENGTH);
    if (!handle)
        return UETD_FAIL_MEMORY(error);
    bool compiled =
        pcap_compile(handle, &program->code, expression, 1, PCAP_NETMASK_UNKNOWN) == 0 ||
        UETD_FAIL(error, "filter '%.200s', for link type %u: %s", expression, program->link_type,
                  pcap_geterr(handle));
    pcap_close(handle);
    return compiled;
}

static const struct program *program_for(struct uetd_filter *filter, uint16_t link_type,
                                         struct uetd_error *error)
{
    for (size_t i = 0; i < filter->programs.count; i++)
        if (filter->programs.items[i].link_type == link_type)
            return &filter->programs.items[i];
    struct program *program = UETD_PUSH(&filter->programs);
    if (!program) {
        (void)UETD_FAIL_MEMORY(error);
        return NULL;
    }
    program->link_type = link_type;
    if (compile(filter->expression, program, error))
        return program;
    filter->programs.count--;
    return NULL;
}

bool uetd_filter_apply(struct uetd_filter *filter, const struct uetd_frame *frame, bool *matches,
                       struct uetd_error *error)
{
    const struct program *program = program_for(filter, frame->link_type, error);
    struct pcap_pkthdr header = {.caplen = (uint32_t)frame->bytes.captured,
                                 .len = (uint32_t)frame->bytes.original};
    *matches = program && pcap_offline_filter(&program->code, &header, frame->bytes.data);
    return program != NULL;
}
