/* Files of this folder as strings. The build generates their definitions. */
#ifndef UETD_CLI_EMBEDDED_H
#define UETD_CLI_EMBEDDED_H

extern const char uetd_completion_sh[];
extern const char uetd_dissector_lua[];

#endif
