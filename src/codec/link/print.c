#include "codec/link/print.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    NAME = 64,
    UE_SUBTYPE_AT = 3,
    UE_BODY_AT = 4,
};

static void word(struct uetd_link_printer *printer, const char *text)
{
    if (!printer->field)
        uetd_text_append(printer->text, sizeof printer->text, "%s%s", *printer->text ? " " : "",
                         text);
}

/* The text leaves out the first part of the name, which its heading shows. */
UETD_PRINTF(3, 4)
static void put(struct uetd_link_printer *printer, uint64_t value, const char *format, ...)
{
    char name[NAME];
    UETD_FORMAT(name, sizeof name, format);
    if (printer->field)
        printer->field(printer->context, name, (struct uetd_wide){0, value});
    else
        uetd_text_append(printer->text, sizeof printer->text, "%s%s=%" PRIu64,
                         *printer->text ? " " : "", strchr(name, '.') + 1, value);
}

static void put_table(struct uetd_link_printer *printer, const char *head, const char *name,
                      const uint8_t *values)
{
    for (unsigned i = 0; i < UETD_PRIORITIES; i++) {
        if (printer->field || !i)
            put(printer, values[i], printer->field ? "%s.%s.%u" : "%s.%s", head, name, i);
        else
            uetd_text_append(printer->text, sizeof printer->text, ",%u", values[i]);
    }
}

void uetd_link_print_ctlos(struct uetd_link_printer *printer, const struct uetd_ctlos *ctlos)
{
    const char *name = uetd_ctlos_name(ctlos->type);
    word(printer, name ? name : "CtlOS");
    if (printer->field || !name)
        put(printer, ctlos->type, "ctlos.type");
    if (printer->field || ctlos->o_code != UETD_CTLOS_O_CODE)
        put(printer, ctlos->o_code, "ctlos.o_code");
    for (unsigned slot = 0; slot < 2 && ctlos->type == UETD_CF_UPDATE; slot++) {
        put(printer, ctlos->freed[slot].vc, "ctlos.vc");
        put(printer, ctlos->freed[slot].count, "ctlos.count");
    }
    if (ctlos->type != UETD_CF_UPDATE)
        put(printer, ctlos->seq, "ctlos.seq");
    if (ctlos->type == UETD_LLR_INIT || ctlos->type == UETD_LLR_INIT_ECHO)
        put(printer, ctlos->init_data, "ctlos.init_data");
}

void uetd_link_print_framing(struct uetd_link_printer *printer, const struct uetd_link_frame *frame)
{
    word(printer, frame->preamble.eligible ? "LLR" : "ineligible");
    if (printer->field)
        put(printer, frame->preamble.eligible, "llr.eligible");
    if (frame->preamble.eligible)
        put(printer, frame->preamble.seq, "llr.seq");
    if (printer->field && !frame->broken)
        put(printer, frame->fcs_error, "llr.fcs_xor");
    if (frame->broken)
        word(printer, "(incomplete)");
    else if (frame->fcs_error == UETD_POISON_USUAL || frame->fcs_error == UETD_POISON_REVERSED)
        word(printer, "(poisoned)");
    else if (frame->fcs_error)
        word(printer, "(bad FCS)");
}

static void print_control(struct uetd_link_printer *printer, const struct uetd_link_header *header)
{
    static const char *const names[] = {"MAC control", "PAUSE", "PFC", "CC_Update"};
    struct uetd_mac_control control;
    uetd_mac_control_decode(header, &control);
    bool foreign = control.kind == UETD_MAC_CC_UPDATE && control.cid != UETD_UEC_CID;
    word(printer, names[foreign ? UETD_MAC_OTHER : control.kind]);
    if (printer->field || foreign || control.kind == UETD_MAC_OTHER)
        put(printer, control.opcode, "control.opcode");
    if (control.cut) {
        word(printer, "(cut short)");
    } else if (control.kind == UETD_MAC_PAUSE) {
        put(printer, control.quanta[0], "pause.time");
    } else if (control.kind == UETD_MAC_PFC) {
        put(printer, control.enable, "pfc.enable");
        for (unsigned i = 0; i < UETD_PRIORITIES; i++)
            if (printer->field || control.enable >> i & 1)
                put(printer, control.quanta[i], "pfc.time.%u", i);
    } else if (control.kind == UETD_MAC_CC_UPDATE) {
        if (printer->field || foreign)
            put(printer, control.cid, "cc_update.cid");
        put(printer, control.type, "cc_update.type");
        for (unsigned i = 0; i < UETD_CC_UPDATE_VCS && !foreign; i++)
            if (printer->field || control.consumed[i])
                put(printer, control.consumed[i], "cc_update.vc.%u",
                    uetd_cc_update_first_vc(&control) + i);
    }
}

static void print_ets(struct uetd_link_printer *printer, const char *head,
                      const struct uetd_ets *ets)
{
    if (!ets->present)
        return;
    put_table(printer, head, "class", ets->class_of);
    put_table(printer, head, "bandwidth", ets->bandwidth);
    put_table(printer, head, "algorithm", ets->algorithm);
}

static void print_dcbx(struct uetd_link_printer *printer, const struct uetd_lldp *lldp)
{
    if (lldp->ets.present) {
        put(printer, lldp->ets.willing, "dcbx.ets.willing");
        put(printer, lldp->ets.cbs, "dcbx.ets.cbs");
        put(printer, lldp->ets.max_classes, "dcbx.ets.max_classes");
    }
    print_ets(printer, "dcbx.ets", &lldp->ets);
    print_ets(printer, "dcbx.recommendation", &lldp->recommendation);
    if (lldp->pfc.present) {
        put(printer, lldp->pfc.willing, "dcbx.pfc.willing");
        put(printer, lldp->pfc.mbc, "dcbx.pfc.mbc");
        put(printer, lldp->pfc.capability, "dcbx.pfc.capability");
        put(printer, lldp->pfc.enable, "dcbx.pfc.enable");
    }
    for (size_t i = 0; i < lldp->application_count; i++) {
        struct uetd_application entry = uetd_lldp_application(lldp, i);
        put(printer, entry.priority, "dcbx.application.priority");
        put(printer, entry.selector, "dcbx.application.selector");
        put(printer, entry.protocol, "dcbx.application.protocol");
    }
    if (lldp->has_cee)
        word(printer, "(CEE)");
    if (lldp->misfit)
        word(printer, "(a DCBX TLV has a wrong length)");
}

static void print_ue_bytes(struct uetd_link_printer *printer, struct uetd_tlv tlv)
{
    put(printer, tlv.length, "lldp.ue.length");
    put(printer, tlv.value[UE_SUBTYPE_AT], "lldp.ue.subtype_byte");
    word(printer, "ue.data=");
    for (size_t at = UE_BODY_AT; at < tlv.length; at++) {
        if (printer->field)
            put(printer, tlv.value[at], "lldp.ue.byte.%zu", at);
        else
            uetd_text_append(printer->text, sizeof printer->text, "%02x", tlv.value[at]);
    }
}

static void print_ue(struct uetd_link_printer *printer, const struct uetd_lldp *lldp)
{
    struct uetd_ue ue = {0};
    for (size_t i = 0; i < lldp->ue_count; i++)
        print_ue_bytes(printer, lldp->ue[i]);
    if (printer->layout)
        uetd_ue_decode(printer->layout, lldp, &ue);
    for (unsigned field = UETD_UE_LLR_W; field < UETD_UE_WANT; field++)
        if (field <= UETD_UE_LLR_E ? ue.has_options : ue.has_cbfc)
            put(printer, ue.value[field], "lldp.ue.%s", uetd_ue_field_name(field));
    for (unsigned vc = 0; vc < UETD_VC_COUNT; vc++) {
        if (!(ue.listed >> vc & 1))
            continue;
        put(printer, ue.want >> vc & 1, "lldp.ue.vc.%u.want", vc);
        put(printer, ue.rtr >> vc & 1, "lldp.ue.vc.%u.rtr", vc);
        put(printer, ue.credit_limit[vc], "lldp.ue.vc.%u.credit_limit", vc);
    }
}

bool uetd_link_print_frame(struct uetd_link_printer *printer, const uint8_t *bytes, size_t length)
{
    struct uetd_link_header header;
    struct uetd_lldp lldp;
    if (!uetd_link_header_decode(bytes, length, &header))
        return false;
    if (header.type == UETD_TYPE_MAC_CONTROL)
        print_control(printer, &header);
    if (header.type != UETD_TYPE_LLDP)
        return header.type == UETD_TYPE_MAC_CONTROL;
    word(printer, "LLDP");
    bool whole = uetd_lldp_decode(&header, &lldp);
    if (whole || lldp.ttl)
        put(printer, lldp.ttl, "lldp.ttl");
    print_dcbx(printer, &lldp);
    print_ue(printer, &lldp);
    if (!whole && !printer->field)
        uetd_text_append(printer->text, sizeof printer->text, " (%s)", lldp.problem);
    return true;
}
