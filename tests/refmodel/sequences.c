/*
 * The specification's worked sequences (PDS-975 to PDS-984) and the derived ones (PDS-990 to
 * PDS-993), between two live models. The figures show no ar, so each delivery states it.
 */
#include "pair.h"
#include "refmodel/state.h"

enum {
    MTU = 4096,
    FIRST_RETURN_PSN = 47,
    LAST_FORWARD_PSN = 332,
    RESPONSE_ID = 9,
};

enum asking {
    PLAIN,
    ASKING
};

struct figure {
    struct pair pair;
    struct uetd_region region;
};

static struct uetd_pdc *only_pdc(struct pair *pair, enum side side)
{
    assert_int_equal(uetd_model_open_pdcs(pair->models[side]), 1);
    return TAILQ_FIRST(&pair->models[side]->pds.pdcs);
}

static struct uetd_operation operation_on(struct figure *figure, uint8_t opcode, uint32_t length)
{
    struct uetd_operation operation = pair_operation(&figure->pair, opcode, length);
    operation.match_bits = figure->region.key;
    return operation;
}

static uetd_id begin(struct figure *figure, uint8_t opcode, uint32_t length)
{
    struct uetd_operation operation = operation_on(figure, opcode, length);
    pair_begin(&figure->pair, &operation);
    return operation.id;
}

static void number_next_message(struct pair *pair, uint16_t message_id)
{
    only_pdc(pair, A)->source.last_message_id = (uint16_t)(message_id - 1);
}

static struct pair *start_at(struct figure *figure, enum uetd_mode mode, uint32_t start_psn)
{
    struct pair *pair = &figure->pair;
    pair_configure(pair, 1);
    pair->configs[B].options.choices.first_response_id = RESPONSE_ID - 1;
    pair_start(pair);
    figure->region = pair_region(pair, 4 * MTU, 5);
    struct uetd_error error;
    assert_true(uetd_model_open(
        pair->models[A], &(struct uetd_channel){pair->configs[B].self, mode, 0},
        &(struct uetd_channel_setup){.has_start_psn = true, .start_psn = start_psn, .spdcid = 7},
        &error));
    return pair;
}

/* An open, idle RUD PDC at PSN 332, and at 47 in the return direction. */
static struct pair *open_idle(struct figure *figure, uint16_t message_id)
{
    struct pair *pair = start_at(figure, UETD_MODE_RUD, FIRST_RETURN_PSN);
    begin(figure, UETD_OP_READ, MTU);
    for (unsigned psn = FIRST_RETURN_PSN + 1; psn <= LAST_FORWARD_PSN; psn++)
        begin(figure, UETD_OP_NO_OP, 0);
    pair_run(pair);
    number_next_message(pair, message_id);
    return pair;
}

static struct uetd_packet request(struct pair *pair, enum side from, uint32_t psn, uint32_t clear,
                                  int offset, unsigned message_id)
{
    struct uetd_packet packet = pair_next(pair, from);
    assert_true(uetd_packet_is_request(&packet));
    assert_int_equal(packet.pds.psn, psn);
    assert_int_equal(uetd_packet_clear_psn(&packet), clear);
    assert_int_equal(packet.pds.clear_psn_offset, offset);
    assert_int_equal(from == A ? packet.ses.message_id : packet.ses.response_message_id,
                     message_id);
    return packet;
}

static struct uetd_packet ack(struct pair *pair, enum side from, uint32_t psn, uint32_t cack,
                              int offset, enum uetd_ack_request req, unsigned message_id)
{
    struct uetd_packet packet = pair_next(pair, from);
    assert_true(uetd_packet_is_ack(&packet));
    assert_int_equal(uetd_packet_ack_psn(&packet), psn);
    assert_int_equal(packet.pds.cack_psn, cack);
    assert_int_equal(packet.pds.ack_psn_offset, offset);
    assert_int_equal(packet.pds.flags.req, req);
    assert_int_equal(packet.ses.message_id, message_id);
    return packet;
}

static struct uetd_packet nack(struct pair *pair, uint32_t psn, enum uetd_nack_code code)
{
    struct uetd_packet packet = pair_next(pair, B);
    assert_int_equal(packet.pds.type, UETD_PDS_NACK);
    assert_int_equal(packet.pds.nack_psn, psn);
    assert_int_equal(packet.pds.nack_code, code);
    return packet;
}

static void arrive(struct pair *pair, enum side from, struct uetd_packet packet, enum asking asking)
{
    packet.pds.flags.ar = asking == ASKING;
    pair_deliver(pair, from, &packet);
}

static void to_a(struct pair *pair, struct uetd_packet packet)
{
    pair_deliver(pair, B, &packet);
}

static void assert_quiet_for_good(struct pair *pair)
{
    for (enum side side = A; side <= B; side++) {
        pair_assert_silent(pair, side);
        assert_true(uetd_model_deadline(pair->models[side]) == UETD_NEVER);
    }
    pair_end(pair);
}

static void pds_975_one_send(void **state)
{
    (void)state;
    struct figure figure;
    struct pair *pair = open_idle(&figure, 1);
    pair_post(pair, MTU, false, 0);
    uetd_id send = begin(&figure, UETD_OP_SEND, 100);
    arrive(pair, A, request(pair, A, 333, 332, -1, 1), ASKING);
    to_a(pair, ack(pair, B, 333, 333, 0, UETD_NO_REQUEST, 1));
    pair_assert_succeeded(pair, A, send);
    assert_quiet_for_good(pair);
}

static void pds_976_one_guaranteed_send(void **state)
{
    (void)state;
    struct figure figure;
    struct pair *pair = open_idle(&figure, 1);
    begin(&figure, UETD_OP_SEND, 100);
    arrive(pair, A, request(pair, A, 333, 332, -1, 1), ASKING);
    to_a(pair, ack(pair, B, 333, 332, 1, UETD_REQ_CLEAR, 1));
    pair->now += pair->configs[A].device.clear_time;
    struct uetd_packet clear = pair_next(pair, A);
    assert_int_equal(clear.pds.type, UETD_PDS_CP);
    assert_int_equal(clear.pds.ctl_type, UETD_CTL_CLEAR_COMMAND);
    assert_int_equal(clear.pds.payload, 333);
    /* The figure draws PSN 333 here; the implementations send 0 (PDS-152). */
    assert_int_equal(clear.pds.psn, 0);
    pair_deliver(pair, A, &clear);
    assert_int_equal(only_pdc(pair, B)->destination.cack_psn, 333);
    assert_quiet_for_good(pair);
}

/* The four packets of message 1, with the two of message 2 waiting behind them. */
static uetd_id send_two_messages(struct figure *figure, uint8_t first, struct uetd_packet sent[4])
{
    uetd_id id = begin(figure, first, 4 * MTU);
    begin(figure, UETD_OP_SEND, 2 * MTU);
    for (int i = 0; i < 4; i++)
        sent[i] = request(&figure->pair, A, 333 + (uint32_t)i, 332, -1 - i, 1);
    return id;
}

static void pds_977_reordering_coalesced(void **state)
{
    (void)state;
    struct figure figure;
    struct pair *pair = open_idle(&figure, 1);
    pair_post(pair, 4 * MTU, false, 0);
    pair_post(pair, 2 * MTU, false, 0);
    struct uetd_packet sent[4];
    uetd_id first = send_two_messages(&figure, UETD_OP_SEND, sent);
    arrive(pair, A, sent[1], PLAIN);
    to_a(pair, ack(pair, B, 334, 332, 2, UETD_NO_REQUEST, 1));
    struct uetd_packet fifth = request(pair, A, 337, 332, -5, 2);
    arrive(pair, A, sent[0], PLAIN);
    arrive(pair, A, sent[3], PLAIN);
    to_a(pair, ack(pair, B, 336, 334, 2, UETD_NO_REQUEST, 1));
    struct uetd_packet sixth = request(pair, A, 338, 334, -4, 2);
    arrive(pair, A, sent[2], PLAIN);
    arrive(pair, A, fifth, ASKING);
    assert_null(pair_completion(pair, A, first));
    to_a(pair, ack(pair, B, 337, 337, 0, UETD_NO_REQUEST, 2));
    pair_assert_succeeded(pair, A, first);
    arrive(pair, A, sixth, PLAIN);
    pair_assert_silent(pair, B);
    pair_end(pair);
}

static void pds_978_reordering_guaranteed(void **state)
{
    (void)state;
    struct figure figure;
    struct pair *pair = open_idle(&figure, 1);
    pair_post(pair, 2 * MTU, false, 0);
    struct uetd_packet sent[4];
    uetd_id first = send_two_messages(&figure, UETD_OP_TAGGED_SEND, sent);
    arrive(pair, A, sent[1], PLAIN);
    arrive(pair, A, sent[0], PLAIN);
    arrive(pair, A, sent[3], PLAIN);
    arrive(pair, A, sent[2], PLAIN);
    to_a(pair, ack(pair, B, 334, 332, 2, UETD_REQ_CLEAR, 1));
    to_a(pair, ack(pair, B, 333, 332, 1, UETD_REQ_CLEAR, 1));
    arrive(pair, A, request(pair, A, 337, 334, -3, 2), PLAIN);
    assert_int_equal(only_pdc(pair, B)->destination.cack_psn, 334);
    to_a(pair, ack(pair, B, 336, 332, 4, UETD_REQ_CLEAR, 1));
    assert_null(pair_completion(pair, A, first));
    to_a(pair, ack(pair, B, 335, 332, 3, UETD_REQ_CLEAR, 1));
    pair_assert_succeeded(pair, A, first);
    arrive(pair, A, request(pair, A, 338, 336, -2, 2), ASKING);
    to_a(pair, ack(pair, B, 338, 338, 0, UETD_NO_REQUEST, 2));
    assert_quiet_for_good(pair);
}

static void read_one_packet(enum uetd_form form)
{
    bool standard = form == UETD_FORM_STANDARD;
    struct figure figure;
    struct pair *pair = open_idle(&figure, 1);
    struct uetd_operation read = operation_on(&figure, UETD_OP_READ, 100);
    read.form = form;
    pair_begin(pair, &read);
    arrive(pair, A, request(pair, A, 333, 332, -1, standard), ASKING);
    struct uetd_packet answer = ack(pair, B, 333, 333, 0, UETD_NO_REQUEST, standard);
    assert_int_equal(answer.pds.next_hdr, UETD_HDR_RESPONSE);
    assert_int_equal(answer.ses.return_code, UETD_RC_OK);
    to_a(pair, answer);
    struct uetd_packet data = request(pair, B, 48, 47, -1, standard ? RESPONSE_ID : 0);
    assert_int_equal(data.payload_size, 100);
    assert_int_equal(data.ses.read_request_message_id, standard);
    assert_int_equal(data.ses.original_request_psn, standard ? 0 : 333);
    arrive(pair, B, data, ASKING);
    answer = ack(pair, A, 48, 48, 0, UETD_NO_REQUEST, standard ? RESPONSE_ID : 0);
    pair_deliver(pair, A, &answer);
    assert_int_equal(only_pdc(pair, B)->source.clear_psn, 48);
    pair_assert_succeeded(pair, A, read.id);
    assert_quiet_for_good(pair);
}

static void pds_979_read_standard_header(void **state)
{
    (void)state;
    read_one_packet(UETD_FORM_STANDARD);
}

static void pds_980_read_compact_header(void **state)
{
    (void)state;
    read_one_packet(UETD_FORM_MEDIUM);
    read_one_packet(UETD_FORM_SMALL);
}

static void pds_981_read_then_write(void **state)
{
    (void)state;
    struct figure figure;
    struct pair *pair = open_idle(&figure, 88);
    uetd_id read = begin(&figure, UETD_OP_READ, 2 * MTU + 10);
    arrive(pair, A, request(pair, A, 333, 332, -1, 88), PLAIN);
    arrive(pair, A, request(pair, A, 334, 332, -2, 88), ASKING);
    struct uetd_packet early = ack(pair, B, 334, 334, 0, UETD_NO_REQUEST, 88);
    assert_int_equal(early.ses.opcode, UETD_OP_DEFAULT_RESPONSE);
    arrive(pair, A, request(pair, A, 335, 332, -3, 88), ASKING);
    struct uetd_packet last = ack(pair, B, 335, 335, 0, UETD_NO_REQUEST, 88);
    assert_int_equal(last.ses.opcode, UETD_OP_RESPONSE);
    assert_int_equal(last.ses.return_code, UETD_RC_OK);
    struct uetd_packet data[3];
    data[0] = request(pair, B, 48, 47, -1, RESPONSE_ID);
    data[1] = request(pair, B, 49, 47, -2, RESPONSE_ID);
    to_a(pair, early);
    to_a(pair, last);
    number_next_message(pair, 879);
    begin(&figure, UETD_OP_WRITE, 100);
    arrive(pair, A, request(pair, A, 336, 335, -1, 879), ASKING);
    to_a(pair, ack(pair, B, 336, 336, 0, UETD_NO_REQUEST, 879));
    data[2] = request(pair, B, 50, 47, -3, RESPONSE_ID);
    for (unsigned i = 0; i < 3; i++) {
        assert_int_equal(data[i].ses.read_request_message_id, 88);
        assert_int_equal(data[i].payload_size, i < 2 ? MTU : 10);
        arrive(pair, B, data[i], i ? ASKING : PLAIN);
    }
    for (uint32_t psn = 49; psn <= 50; psn++) {
        struct uetd_packet answer = ack(pair, A, psn, psn, 0, UETD_NO_REQUEST, RESPONSE_ID);
        pair_deliver(pair, A, &answer);
    }
    pair_assert_succeeded(pair, A, read);
    assert_quiet_for_good(pair);
}

/* Nothing leaves until the time is up, and then the request does, with retx. */
static void resend_after(struct pair *pair, uetd_time delay, unsigned message_id)
{
    pair->now += delay - 1;
    pair_assert_silent(pair, A);
    pair->now++;
    struct uetd_packet again = request(pair, A, 333, 332, -1, message_id);
    assert_true(again.pds.flags.retx);
    pair_deliver(pair, A, &again);
    struct uetd_packet answer = ack(pair, B, 333, 333, 0, UETD_NO_REQUEST, message_id);
    assert_int_equal(answer.ses.opcode, UETD_OP_DEFAULT_RESPONSE);
    to_a(pair, answer);
}

static void pds_982_nack(void **state)
{
    (void)state;
    struct figure figure;
    struct pair *pair = open_idle(&figure, 14);
    uetd_id receive = pair_post(pair, MTU, false, 0);
    pair->models[B]->configured.choices.shortage_every = 1;
    begin(&figure, UETD_OP_SEND, 100);
    arrive(pair, A, request(pair, A, 333, 332, -1, 14), ASKING);
    to_a(pair, nack(pair, 333, UETD_NACK_NO_PKT_BUFFER));
    assert_null(pair_completion(pair, B, receive));
    resend_after(pair, pair->configs[A].device.nack_retx_time, 14);
    pair_assert_succeeded(pair, B, receive);
    assert_quiet_for_good(pair);
}

static void pds_983_request_lost(void **state)
{
    (void)state;
    struct figure figure;
    struct pair *pair = open_idle(&figure, 24);
    pair_post(pair, MTU, false, 0);
    begin(&figure, UETD_OP_SEND, 100);
    request(pair, A, 333, 332, -1, 24);
    resend_after(pair, pair->configs[A].device.rto, 24);
    assert_quiet_for_good(pair);
}

static void pds_984_ack_lost(void **state)
{
    (void)state;
    struct figure figure;
    struct pair *pair = open_idle(&figure, 85);
    pair_post(pair, MTU, false, 0);
    uetd_id second = pair_post(pair, MTU, false, 0);
    begin(&figure, UETD_OP_SEND, 100);
    arrive(pair, A, request(pair, A, 333, 332, -1, 85), ASKING);
    ack(pair, B, 333, 333, 0, UETD_NO_REQUEST, 85);
    resend_after(pair, pair->configs[A].device.rto, 85);
    assert_null(pair_completion(pair, B, second));
    assert_quiet_for_good(pair);
}

static void pds_990_open_across_the_wrap(void **state)
{
    (void)state;
    struct figure figure;
    struct pair *pair = start_at(&figure, UETD_MODE_RUD, 0xfffffffe);
    pair->models[B]->pds.last_id = 8;
    begin(&figure, UETD_OP_WRITE, 4 * MTU);
    struct uetd_packet packet;
    for (int i = 0; i < 3; i++) {
        packet = request(pair, A, 0xfffffffe + (uint32_t)i, 0xfffffffd, -1 - i, 1);
        assert_true(packet.pds.flags.syn);
        assert_int_equal(packet.pds.psn_offset, i);
        assert_int_equal(packet.pds.spdcid, 7);
    }
    arrive(pair, A, packet, PLAIN);
    packet = ack(pair, B, 0, 0xfffffffd, 3, UETD_NO_REQUEST, 1);
    assert_int_equal(packet.pds.spdcid, 9);
    assert_int_equal(packet.pds.dpdcid, 7);
    to_a(pair, packet);
    packet = request(pair, A, 1, 0xfffffffd, -4, 1);
    assert_false(packet.pds.flags.syn);
    assert_int_equal(packet.pds.dpdcid, 9);
    pair_end(pair);
}

static void pds_991_sack(void **state)
{
    (void)state;
    for (uint32_t below_cack = 0; below_cack <= 1; below_cack++) {
        struct figure figure;
        struct pair *pair = start_at(&figure, UETD_MODE_RUD, 1000);
        pair->models[B]->configured.choices.sack_below_cack = below_cack;
        begin(&figure, UETD_OP_WRITE, 3 * MTU);
        pair_run(pair);
        begin(&figure, UETD_OP_WRITE, 3 * MTU);
        request(pair, A, 1003, 1002, -1, 2);
        arrive(pair, A, request(pair, A, 1004, 1002, -2, 2), ASKING);
        ack(pair, B, 1004, 1002, 2, UETD_NO_REQUEST, 2);
        arrive(pair, A, request(pair, A, 1005, 1002, -3, 2), ASKING);
        struct uetd_packet answer = ack(pair, B, 1005, 1002, 3, UETD_NO_REQUEST, 2);
        assert_int_equal(answer.pds.sack_psn_offset, -2);
        assert_int_equal(answer.pds.sack_bitmap, below_cack ? 0x37 : 0x30);
        pair_end(pair);
    }
}

static void pds_992_go_back_n(void **state)
{
    (void)state;
    struct figure figure;
    struct pair *pair = start_at(&figure, UETD_MODE_ROD, 10);
    struct uetd_operation write = operation_on(&figure, UETD_OP_WRITE, 4 * MTU);
    write.mode = UETD_MODE_ROD;
    pair_begin(pair, &write);
    for (uint32_t psn = 10; psn <= 13; psn++) {
        struct uetd_packet packet = request(pair, A, psn, 9, 9 - (int)psn, 1);
        if (psn != 11)
            pair_deliver(pair, A, &packet);
    }
    to_a(pair, ack(pair, B, 10, 10, 0, UETD_NO_REQUEST, 1));
    struct uetd_packet first = nack(pair, 12, UETD_NACK_ROD_OOO);
    struct uetd_packet second = nack(pair, 13, UETD_NACK_ROD_OOO);
    assert_int_equal(first.pds.payload, 11);
    assert_int_equal(second.pds.payload, 11);
    to_a(pair, first);
    for (uint32_t psn = 11; psn <= 13; psn++)
        assert_true(request(pair, A, psn, 10, 10 - (int)psn, 1).pds.flags.retx);
    to_a(pair, second);
    pair_assert_silent(pair, A);
    pair_end(pair);
}

static void pds_993_close(void **state)
{
    (void)state;
    struct figure figure;
    struct pair *pair = start_at(&figure, UETD_MODE_RUD, 39);
    begin(&figure, UETD_OP_NO_OP, 0);
    pair_run(pair);
    begin(&figure, UETD_OP_NO_OP, 0);
    struct uetd_packet last = request(pair, A, 40, 39, -1, 2);
    pair_deliver(pair, A, &last);
    pair_run(pair);
    struct uetd_error error;
    assert_int_equal(
        uetd_model_control(pair->models[A], pair->now, UETD_CONTROL_CLOSE, NULL, &error),
        UETD_ANSWER_OK);
    struct uetd_packet close = pair_next(pair, A);
    assert_int_equal(close.pds.ctl_type, UETD_CTL_CLOSE_COMMAND);
    assert_int_equal(close.pds.psn, 41);
    assert_true(close.pds.flags.ar);
    pair_deliver(pair, A, &close);
    struct uetd_packet answer = ack(pair, B, 41, 41, 0, UETD_NO_REQUEST, 0);
    assert_int_equal(answer.pds.next_hdr, UETD_HDR_NONE);
    to_a(pair, answer);
    pair_deliver(pair, A, &close);
    assert_int_equal(nack(pair, 41, UETD_NACK_INV_DPDCID).pds.spdcid, 0);
    last.pds.psn = 42;
    pair_deliver(pair, A, &last);
    assert_int_equal(nack(pair, 42, UETD_NACK_INV_DPDCID).pds.spdcid, 0);
    assert_int_equal(uetd_model_open_pdcs(pair->models[A]), 0);
    assert_quiet_for_good(pair);
}

UNIT_MAIN(cmocka_unit_test(pds_975_one_send), cmocka_unit_test(pds_976_one_guaranteed_send),
          cmocka_unit_test(pds_977_reordering_coalesced),
          cmocka_unit_test(pds_978_reordering_guaranteed),
          cmocka_unit_test(pds_979_read_standard_header),
          cmocka_unit_test(pds_980_read_compact_header), cmocka_unit_test(pds_981_read_then_write),
          cmocka_unit_test(pds_982_nack), cmocka_unit_test(pds_983_request_lost),
          cmocka_unit_test(pds_984_ack_lost), cmocka_unit_test(pds_990_open_across_the_wrap),
          cmocka_unit_test(pds_991_sack), cmocka_unit_test(pds_992_go_back_n),
          cmocka_unit_test(pds_993_close))
