/* What the parts of the TSS oracle share. */
#ifndef UETD_ORACLE_ENDPOINT_TSS_CHECKS_H
#define UETD_ORACLE_ENDPOINT_TSS_CHECKS_H

#include "oracle/endpoint/tss/tss.h"

/* The packet in hand, whose sender may be blamed. */
struct sighting {
    struct uetd_tss_oracle *oracle;
    const struct uetd_domain *domain;
    const struct uetd_packet *packet;
    uint64_t frame;
    uetd_time time;
    bool live;      /* at the tester's port, where nobody forges or replays the DUT's packets */
    bool authentic; /* its ICV is good */
};

/* The table's item; a new one is zeros, and may displace all others. NULL when memory runs out. */
void *uetd_tss_item(const struct sighting *seen, struct uetd_table *table, struct uetd_wide key,
                    size_t size);

void uetd_tss_check_sealing(const struct sighting *seen);
void uetd_tss_finish_sealing(struct uetd_tss_oracle *oracle);
void uetd_tss_check_counter(const struct sighting *seen);
void uetd_tss_check_psn_range(const struct sighting *seen);

#endif
