/* `serve` for a profile that describes a switch: the model between real interfaces. */
#ifndef UETD_DUT_SWITCH_SERVER_H
#define UETD_DUT_SWITCH_SERVER_H

#include "dut/server.h"
#include "dut/switch_standin.h"

/* Forwards between the ports of an open attachment until it is told to stop. */
UETD_MUST_USE bool uetd_switch_serve(const struct uetd_server_config *config,
                                     struct uetd_switch *model,
                                     const struct uetd_attachment *attachment, void *link,
                                     struct uetd_error *error);

#endif
