/* Makes a sequence that draws a finding as short as it can. */
#ifndef UETD_EXPLORE_SHRINK_H
#define UETD_EXPLORE_SHRINK_H

#include "explore/sequence.h"

/* Whether the candidate still shows the same thing. */
typedef bool uetd_still_shows(void *context, const struct uetd_sequence *candidate);

/* Removes runs of lines, then single options, for as long as that holds. */
void uetd_shrink(struct uetd_sequence *sequence, uetd_still_shows *still_shows, void *context);

#endif
