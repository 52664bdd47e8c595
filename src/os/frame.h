/* One frame of a capture file or of a live interface. */
#ifndef UETD_OS_FRAME_H
#define UETD_OS_FRAME_H

#include <uetdrill/codec.h>

struct uetd_frame {
    struct uetd_bytes bytes; /* borrowed, until the next frame is read */
    uint64_t number;         /* from 1, as in Wireshark */
    uetd_time time;
    uint32_t interface; /* from 0, within its pcapng section */
    uint16_t link_type; /* enum uetd_link_type, or any other number */
    uint8_t fcs_size;   /* as the file declares it; most files that hold an FCS declare none */
};

#endif
