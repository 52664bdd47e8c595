/*
 * The tester's address in the provider's own format. Few providers can make one from an IP address,
 * so it is the endpoint's own name, with the IP address in it replaced.
 */
#ifndef UETD_TOOLS_AGENT_FI_PEER_H
#define UETD_TOOLS_AGENT_FI_PEER_H

#include "endpoint.h"

/* False, with the option that is lacking, if the open endpoint could never name the tester. */
UETD_MUST_USE bool uetd_fabric_can_name_peer(const struct uetd_fabric *fabric,
                                             struct uetd_error *error);

/* Makes fabric->peer the tester, whose IP address a request has given. */
UETD_MUST_USE bool uetd_fabric_find_peer(struct uetd_fabric *fabric, struct uetd_wide ip, bool ipv6,
                                         struct uetd_error *error);

#endif
