/*
 * The tamper lines of a fault on the link bench: `tamper out KIND... set FIELD=VALUE...`. They
 * spoil fields of what the link model sends, so that the model needs no fault of its own for that.
 */
#ifndef UETD_STANDIN_LINK_TAMPER_H
#define UETD_STANDIN_LINK_TAMPER_H

#include "codec/link/control.h"
#include "script/tree.h"

enum uetd_link_tamper_kind {
    UETD_LINK_TAMPER_ACK,
    UETD_LINK_TAMPER_NACK,
    UETD_LINK_TAMPER_INIT,
    UETD_LINK_TAMPER_ECHO,
    UETD_LINK_TAMPER_CF,
    UETD_LINK_TAMPER_PREAMBLE, /* of a numbered frame */
    UETD_LINK_TAMPER_CC,
    UETD_LINK_TAMPER_PAUSE,
    UETD_LINK_TAMPER_PFC,
    UETD_LINK_TAMPER_LLDP,
    UETD_LINK_TAMPER_KINDS
};

enum uetd_link_tamper_field {
    UETD_LINK_TAMPER_O_CODE,
    UETD_LINK_TAMPER_FILLER,
    UETD_LINK_TAMPER_INIT_DATA,
    UETD_LINK_TAMPER_DELIMITER,
    UETD_LINK_TAMPER_TYPE,
    UETD_LINK_TAMPER_ENABLE_HIGH,
    UETD_LINK_TAMPER_TAGGED,
    UETD_LINK_TAMPER_DESTINATION,
    UETD_LINK_TAMPER_FIELDS
};

/* Zeroed changes nothing. */
struct uetd_link_tamper {
    struct {
        bool is_set;
        int64_t value;
    } fields[UETD_LINK_TAMPER_KINDS][UETD_LINK_TAMPER_FIELDS];
    uint8_t frame[UETD_LINK_MOST_FRAME]; /* the last that was changed */
};

/* Adds the tamper lines among these statements. False if one sets a field that its kind lacks. */
UETD_MUST_USE bool uetd_link_tamper_read(struct uetd_link_tamper *tamper,
                                         const struct uetd_statement *lines,
                                         struct uetd_error *error);

/* Changes a frame that is about to leave. Its bytes may then be the tamper's, until the next. */
void uetd_link_tamper_frame(struct uetd_link_tamper *tamper, struct uetd_link_frame *frame);

/* Returns a word that is leaving, changed if it is a CtlOS or a preamble that a line names. */
struct uetd_word uetd_link_tamper_word(const struct uetd_link_tamper *tamper,
                                       struct uetd_word word);

#endif
