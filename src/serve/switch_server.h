/* `serve` for a profile that describes a switch: the model between real interfaces. */
#ifndef UETD_SERVE_SWITCH_SERVER_H
#define UETD_SERVE_SWITCH_SERVER_H

#include "dut/attachment.h"
#include "serve/server.h"
#include "standin/model_switch.h"

/* Forwards between the ports of an open attachment until it is told to stop. */
UETD_MUST_USE bool uetd_switch_serve(const struct uetd_server_config *config,
                                     const struct uetd_site *site, struct uetd_switch *model,
                                     const struct uetd_attachment *attachment, void *link,
                                     struct uetd_error *error);

#endif
