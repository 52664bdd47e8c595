/*
 * What the scoreboard gives up on. The rules about it are marked in the ledger with the reason, so
 * that they count as skipped, or as checked in part if they had other occasions.
 */
#include "scoreboard/board.h"

static const struct {
    enum uetd_rule_id rule;
    unsigned subjects;
} rules[] = {
    {RULE_SES_006, UETD_SUBJECT_REGIONS},
    {RULE_SES_021, UETD_SUBJECT_RECEIVES},
    {RULE_SES_030, UETD_SUBJECT_OPERATIONS},
    {RULE_SES_038, UETD_SUBJECT_REGIONS | UETD_SUBJECT_RECEIVES | UETD_SUBJECT_OPERATIONS},
    {RULE_SES_039, UETD_SUBJECT_REGIONS | UETD_SUBJECT_OPERATIONS},
    {RULE_SES_040, UETD_SUBJECT_REGIONS | UETD_SUBJECT_NOTICES},
    {RULE_SES_044, UETD_SUBJECT_REGIONS | UETD_SUBJECT_OPERATIONS},
    {RULE_SES_050, UETD_SUBJECT_RECEIVES},
    {RULE_SES_098, UETD_SUBJECT_REGIONS | UETD_SUBJECT_ATOMICS},
};

const char uetd_board_malformed[] = "a message to the device was malformed, so its effect is open";
const char uetd_board_open_result[] = "the exact result of an atomic is not known";

static bool is_left_to_caller(const struct uetd_scoreboard *board, enum uetd_rule_id rule,
                              const char *why)
{
    if (why != uetd_board_malformed && why != uetd_board_open_result)
        return false;
    return UETD_AMONG(rule, board->config.aims, board->config.aim_count);
}

void uetd_board_give_up(struct uetd_scoreboard *board, unsigned subjects, const char *why)
{
    for (size_t i = 0; i < UETD_COUNT(rules); i++) {
        enum uetd_rule_id rule = rules[i].rule;
        if ((rules[i].subjects & subjects) && !board->ledger->skipped[rule] &&
            !is_left_to_caller(board, rule, why))
            uetd_ledger_skip(board->ledger, rule, why);
    }
    if (why != board->last_gap)
        uetd_ledger_note(board->ledger, "not all data and completions were judged: %s", why);
    board->last_gap = why;
}

void uetd_board_give_up_buffer(struct uetd_scoreboard *board, struct uetd_board_buffer *buffer,
                               const char *why)
{
    if (!buffer->unjudged)
        uetd_board_give_up(board, uetd_board_subject_of(buffer), why);
    buffer->unjudged = true;
}

void uetd_board_doubt_operation(struct uetd_scoreboard *board, struct uetd_board_buffer *operation,
                                const char *why)
{
    if (!operation->progress.uncertain)
        uetd_board_give_up(board, UETD_SUBJECT_OPERATIONS, why);
    operation->progress.uncertain = true;
}

void uetd_board_confuse(struct uetd_scoreboard *board, const char *why)
{
    if (board->confused)
        return;
    board->confused = why;
    struct uetd_board_buffer *buffer;
    for (size_t i = 0; (buffer = uetd_table_next(&board->buffers, &i));)
        uetd_board_give_up(board, uetd_board_subject_of(buffer), why);
}

void uetd_board_confuse_sends(struct uetd_scoreboard *board, const char *why)
{
    if (!board->sends_confused)
        board->sends_confused = why;
    if (!TAILQ_EMPTY(&board->receives))
        uetd_board_give_up(board, UETD_SUBJECT_RECEIVES, why);
}

void uetd_board_inherit_gaps(struct uetd_scoreboard *board, const struct uetd_board_buffer *buffer)
{
    if (board->confused)
        uetd_board_give_up(board, uetd_board_subject_of(buffer), board->confused);
    else if (board->sends_confused && buffer->kind == UETD_COMPLETION_RECEIVE)
        uetd_board_give_up(board, UETD_SUBJECT_RECEIVES, board->sends_confused);
}

bool uetd_scoreboard_gave_up(const struct uetd_scoreboard *board)
{
    return board->last_gap != NULL;
}
