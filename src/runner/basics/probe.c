/* The script of each basic. It asks for nothing that a device is free to do otherwise. */
#include "runner/basics/probe.h"

#include <stdio.h>

static const char *const modes[UETD_BASIC_MODES] = {"rud", "rod", "rudi", "uud"};
static const char *const operations[] = {"write", "send", "read", "usual"};

#define ADD(...) uetd_text_append(script, UETD_BASIC_SCRIPT_TEXT, __VA_ARGS__)

void uetd_basic_name(const struct uetd_basic_plan *plan, char *id, size_t size)
{
    static const char *const sizes[] = {"empty-", "", "long-"};
    const char *way = plan->from_dut ? "from" : "to";
    if (plan->kind == UETD_BASIC_ANSWERS)
        snprintf(id, size, UETD_BASICS_SUITE "/answers");
    else if (plan->kind == UETD_BASIC_RESPONDS)
        snprintf(id, size, UETD_BASICS_SUITE "/responds");
    else if (plan->kind == UETD_BASIC_PROBED)
        snprintf(id, size, UETD_BASICS_SUITE "/shows-life");
    else if (plan->kind == UETD_BASIC_ESTABLISHED)
        snprintf(id, size, UETD_BASICS_SUITE "/pdc-to-dut-opens");
    else if (plan->kind == UETD_BASIC_CLOSES)
        snprintf(id, size, UETD_BASICS_SUITE "/pdc-%s-dut-closes", way);
    else
        snprintf(id, size, UETD_BASICS_SUITE "/%s-%s%s-%s-dut", modes[plan->mode],
                 sizes[plan->kind], operations[plan->operation], way);
}

static void add_step(char *script, enum uetd_basic_step step, const char *statement)
{
    ADD("report  \"" UETD_BASIC_STEP "\" %d\n%s\n", step, statement);
}

/* Under [habits] `usual` takes the size that the device wants, whatever is asked. */
static void add_message(const struct uetd_basic_plan *plan, const char *verb, char *script)
{
    static const char *const lengths[] = {"0", "200", "2*mtu+200"};
    ADD("%-7s m %s mode=%s length=%s\n", verb,
        plan->mode == UETD_MODE_UUD ? "datagram_send" : operations[plan->operation],
        modes[plan->mode], lengths[plan->kind <= UETD_BASIC_LONG ? plan->kind : UETD_BASIC_SHORT]);
}

static void add_transfer(const struct uetd_basic_plan *plan, char *script)
{
    ADD("title   A message %s the DUT arrives whole\n", plan->from_dut ? "from" : "to");
    add_message(plan, plan->from_dut ? "start" : "transfer", script);
    if (plan->mode == UETD_MODE_UUD) {
        add_step(script, UETD_STEP_BEGINS, "await   uud");
        return;
    }
    if (plan->from_dut)
        add_step(script, UETD_STEP_BEGINS, "expect  request or rudi_request for SES-130");
    add_step(script, UETD_STEP_ENDS,
             plan->from_dut ? "expect  finished m for SES-130" : "expect  finished m for SES-030");
    add_step(script, UETD_STEP_SUCCEEDS, "expect  complete m for SES-130");
    add_step(script, UETD_STEP_ARRIVES,
             plan->operation == UETD_BASIC_SEND ? "verify  memory m for SES-050"
                                                : "verify  memory m for SES-006");
}

static void add_closing(const struct uetd_basic_plan *plan, char *script)
{
    ADD("title   A PDC %s the DUT closes\n", plan->from_dut ? "from" : "to");
    add_message(plan, plan->from_dut ? "start" : "transfer", script);
    ADD("await   finished m\n");
    if (plan->from_dut) {
        ADD("control close tester\n");
        add_step(script, UETD_STEP_ENDS, "await   control ctl_type=CLOSE_COMMAND");
        return;
    }
    ADD("send    control CLOSE_COMMAND as close\n");
    add_step(script, UETD_STEP_ENDS, "expect  ack ack_psn=close.psn for PDS-042");
}

void uetd_basic_script(const struct uetd_basic_plan *plan, char script[UETD_BASIC_SCRIPT_TEXT])
{
    *script = '\0';
    if (plan->kind == UETD_BASIC_ANSWERS) {
        ADD("title   The DUT answers\n");
        add_message(plan, "transfer", script);
        add_step(script, UETD_STEP_BEGINS, "maybe   any within=timeout as answer");
        ADD("if !answer.seen\n    sync\nend\n");
    } else if (plan->kind == UETD_BASIC_RESPONDS) {
        ADD("title   An ACK that was asked for carries the SES response\n");
        add_message(plan, "message", script);
        ADD("send    m ar=1\n");
        add_step(script, UETD_STEP_ENDS,
                 "expect  ack ack_psn=m[-1].psn opcode=DEFAULT_RESPONSE|RESPONSE for SES-030");
    } else if (plan->kind == UETD_BASIC_ESTABLISHED) {
        ADD("title   A PDC to the DUT opens, and takes requests without syn\n");
        add_message(plan, "transfer", script);
        ADD("await   finished m\n");
        add_message(plan, "transfer", script);
        add_step(script, UETD_STEP_ENDS, "expect  complete m for SES-030");
    } else if (plan->kind == UETD_BASIC_PROBED) {
        ADD("title   The DUT shows that it is alive\nsync\n");
    } else if (plan->kind == UETD_BASIC_CLOSES) {
        add_closing(plan, script);
    } else {
        add_transfer(plan, script);
    }
    add_step(script, UETD_STEP_DONE, "");
}
