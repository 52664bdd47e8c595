/* Valid packets of every shape, to start mutating from. */
#ifndef UETD_MUTATE_STOCK_H
#define UETD_MUTATE_STOCK_H

#include "device/device.h"

/* Addresses from the ranges for documentation. */
extern const struct uetd_station uetd_stock_source, uetd_stock_destination;

/* A one-packet write that opens a PDC: the addresses and numbers that stock packets share. */
void uetd_stock_sample(const struct uetd_device *device, const struct uetd_station *from,
                       const struct uetd_station *to, struct uetd_packet *sample);

size_t uetd_stock_count(void);
void uetd_stock_packet(const struct uetd_packet *sample, size_t index, struct uetd_packet *packet);

/* Makes the SES header state the payload's size. */
void uetd_stock_state_size(struct uetd_packet *packet);

#endif
