/* `decode --emit-wireshark`: the codec's tables in Lua, and dissector.lua, which reads them. */
#ifndef UETD_CLI_DECODE_WIRESHARK_H
#define UETD_CLI_DECODE_WIRESHARK_H

#include <uetdrill/codec.h>

#include <stdio.h>

/* The wire gives the defaults of the preferences; with no port and no protocol, the usual ones. */
void uetd_wireshark_print(const struct uetd_wire *wire, bool protect_given, FILE *stream);

#endif
