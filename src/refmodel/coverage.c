/*
 * The state machines of PDS as tables of legal transitions, and which of them a model has taken.
 */
#include "refmodel/coverage.h"

#include "refmodel/state.h"

enum phase {
    CLOSED,
    CREATING,
    ESTABLISHED,
    QUIESCE,
    ACK_WAIT,
    CLOSE_ACK_WAIT,
    IN_ERROR
};

#define EDGE(from, to) UETD_BIT((from)*UETD_STATE_LIMIT + (to))
#define REQUEST_EDGE(from, to) EDGE(UETD_REQUEST_##from, UETD_REQUEST_##to)

const struct uetd_machine_description uetd_machines[UETD_MACHINE_COUNT] = {
    [UETD_MACHINE_INITIATOR] = {"initiator",
                                {"CLOSED", "CREATING", "ESTABLISHED",
                                 "QUIESCE", [CLOSE_ACK_WAIT] = "CLOSE_ACK_WAIT"},
                                EDGE(CLOSED, CREATING) | EDGE(CREATING, ESTABLISHED) |
                                    EDGE(CREATING, QUIESCE) | EDGE(CREATING, CLOSED) |
                                    EDGE(ESTABLISHED, QUIESCE) | EDGE(ESTABLISHED, CLOSE_ACK_WAIT) |
                                    EDGE(ESTABLISHED, CLOSED) | EDGE(QUIESCE, CLOSE_ACK_WAIT) |
                                    EDGE(QUIESCE, CLOSED) | EDGE(CLOSE_ACK_WAIT, CLOSED)},
    [UETD_MACHINE_TARGET] =
        {"target",
         {"CLOSED", [ESTABLISHED] = "ESTABLISHED", "QUIESCE", "ACK_WAIT", [IN_ERROR] = "IN_ERROR"},
         EDGE(CLOSED, ESTABLISHED) | EDGE(ESTABLISHED, QUIESCE) | EDGE(ESTABLISHED, ACK_WAIT) |
             EDGE(ESTABLISHED, CLOSED) | EDGE(QUIESCE, ACK_WAIT) | EDGE(QUIESCE, IN_ERROR) |
             EDGE(QUIESCE, CLOSED) | EDGE(ACK_WAIT, CLOSED) | EDGE(IN_ERROR, CLOSED)},
    [UETD_MACHINE_REQUEST] = {"request",
                              /* A request is idle before it is sent, and once it is done with. */
                              {"IDLE", "IN_FLIGHT", "REFUSED", "QUEUED"},
                              REQUEST_EDGE(UNSENT, IN_FLIGHT) | REQUEST_EDGE(UNSENT, QUEUED) |
                                  REQUEST_EDGE(IN_FLIGHT, REFUSED) |
                                  REQUEST_EDGE(IN_FLIGHT, QUEUED) |
                                  REQUEST_EDGE(IN_FLIGHT, UNSENT) | REQUEST_EDGE(QUEUED, UNSENT) |
                                  REQUEST_EDGE(REFUSED, UNSENT) | REQUEST_EDGE(REFUSED, QUEUED) |
                                  REQUEST_EDGE(QUEUED, IN_FLIGHT)},
};

void uetd_coverage_note(struct uetd_model *model, enum uetd_machine machine, unsigned from,
                        unsigned to)
{
    if (from != to)
        model->coverage.taken[machine] |= EDGE(from, to);
}

void uetd_pdc_enter(struct uetd_model *model, struct uetd_pdc *pdc, enum uetd_pdc_state state)
{
    static const uint8_t phases[] = {
        [UETD_PDC_ESTABLISHED] = ESTABLISHED, [UETD_PDC_QUIESCE] = QUIESCE,
        [UETD_PDC_ACK_WAIT] = ACK_WAIT,       [UETD_PDC_CLOSE_ACK_WAIT] = CLOSE_ACK_WAIT,
        [UETD_PDC_IN_ERROR] = IN_ERROR,       [UETD_PDC_CLOSED] = CLOSED,
    };
    uint8_t phase = state == UETD_PDC_ESTABLISHED && !pdc->named ? CREATING : phases[state];
    uetd_coverage_note(model, pdc->initiator ? UETD_MACHINE_INITIATOR : UETD_MACHINE_TARGET,
                       pdc->phase, phase);
    pdc->state = state;
    pdc->phase = phase;
}

void uetd_model_coverage(const struct uetd_model *model, struct uetd_coverage *sum)
{
    for (size_t i = 0; i < UETD_MACHINE_COUNT; i++)
        sum->taken[i] |= model->coverage.taken[i];
}
