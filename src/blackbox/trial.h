/* Runs rounds against the DUT, and gets it going again. False always means an error of ours. */
#ifndef UETD_BLACKBOX_TRIAL_H
#define UETD_BLACKBOX_TRIAL_H

#include "blackbox/blackbox.h"
#include "blackbox/round.h"
#include "blackbox/state.h"
#include "runner/session.h"

#define UETD_ERASE_LINE "\r\033[K"

struct uetd_campaign {
    const struct uetd_blackbox_config *config;
    struct uetd_campaign_state state;
    struct uetd_round_rules rules;
    struct uetd_session session;
    struct uetd_error *error;
    uetd_time began, deadline, next_progress;
    uetd_time sendable; /* when the rate allows the next round */
    uint64_t calls;     /* rounds without packets so far, each on PDCs of its own */
    uint64_t restarts;
    bool known_misfits[UETD_RULE_COUNT]; /* rules of layout whose breach is no news */
    bool narrowing;
    bool mute; /* when it was last found not to be up, it sent nothing at all */
    bool down; /* it does not answer, and could not be restarted */
    struct uetd_error why_down;
};

enum uetd_trial_end {
    UETD_TRIAL_SURVIVED,
    UETD_TRIAL_SYMPTOM,
    UETD_TRIAL_UNDECIDED, /* it did not get as far as its checks; outcome.reason says why */
};

/* Zeroed is empty. */
struct uetd_trial {
    enum uetd_trial_end end;
    enum uetd_symptom symptom;
    enum uetd_severity severity;
    enum uetd_rule_id rule;
    char *script;
    struct uetd_outcome outcome;
};

void uetd_trial_free(struct uetd_trial *trial);

/* For a round after whose checks the DUT fell silent. */
static inline void uetd_trial_blame(struct uetd_trial *trial)
{
    trial->end = UETD_TRIAL_SYMPTOM;
    trial->symptom = UETD_SYMPTOM_SILENT;
    trial->severity = UETD_SEVERITY_FAIL;
    trial->rule = RULE_PDS_008;
}

/* Replaces what the trial held, and closes the PDCs that the batch left open. */
UETD_MUST_USE bool uetd_trial_run(struct uetd_campaign *campaign,
                                  const struct uetd_round_batch *batch, struct uetd_trial *trial);

/* A round of valid traffic alone. */
UETD_MUST_USE bool uetd_trial_call(struct uetd_campaign *campaign, struct uetd_trial *trial);

/* Whether that succeeds, in one of two tries. If not, campaign->why_down is set. */
UETD_MUST_USE bool uetd_campaign_is_up(struct uetd_campaign *campaign, bool *up);

/* Ends its session, if it has one, and opens another: the profile's commands and agent start anew.
 */
UETD_MUST_USE bool uetd_campaign_open(struct uetd_campaign *campaign, uint64_t seed);

/* Restarts the DUT in whatever way the profile has, and sets campaign->down. */
UETD_MUST_USE bool uetd_campaign_restart(struct uetd_campaign *campaign);

bool uetd_campaign_is_over(const struct uetd_campaign *campaign);

/* finding.c: confirms, narrows, groups and saves what the batch did. */
UETD_MUST_USE bool uetd_campaign_examine(struct uetd_campaign *campaign,
                                         const struct uetd_round_batch *batch,
                                         struct uetd_trial *trial, bool was_down);

#endif
