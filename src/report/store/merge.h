/* Makes the results of one run from those of its shards. */
#ifndef UETD_REPORT_STORE_MERGE_H
#define UETD_REPORT_STORE_MERGE_H

#include "report/report.h"

/* "I/N", with I from 1 to N. */
UETD_MUST_USE bool uetd_shard_parse(const char *text, size_t *index, size_t *count);

/* Of the config, `format`, `out`, `keep_commands` and `library` count. Exits as the one run would
 * have. */
UETD_MUST_USE enum uetd_exit uetd_merge(char *const *folders, size_t count,
                                        const struct uetd_report_config *config,
                                        struct uetd_error *error);

#endif
