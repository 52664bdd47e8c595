/*
 * The arithmetic of the rules, written from the catalogue and not shared with the model. An error
 * in a formula that both used would make them agree, and pass unseen.
 */
#ifndef UETD_ORACLE_FORMULAS_H
#define UETD_ORACLE_FORMULAS_H

#include "codec/link/control.h"
#include "codec/link/settings.h"

#include <uetdrill/packet.h>

/* CMS-002: a decoded packet from its UDP or entropy header through its trailer, plus 40 bytes. */
uint32_t uetd_oracle_nominal_size(const struct uetd_packet *packet);

/* The bytes that a link of so many bits a second carries in that time. */
double uetd_oracle_link_bytes(uint64_t bits_per_second, uetd_time time);

/* What a frame costs under CBFC. Its length is without the FCS. */
uint32_t uetd_oracle_credits(size_t length, int64_t credit_size, int64_t packet_overhead);

/* CBFC-002: the first VC whose value the masked field has, or else the default one. */
unsigned uetd_oracle_vc(const struct uetd_link_settings *settings,
                        const struct uetd_link_header *header);

#endif
