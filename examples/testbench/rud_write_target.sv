// A small UET target for RUD writes, as something to verify. It tracks the PSNs of a few PDCs,
// writes one region of memory, answers every packet, and completes each message that has header
// data. It takes UDP over IPv4 with a CRC, and the standard SES header.
//
// It leaves out ROD, other opcodes, SACK, trimming, congestion control and probes.
// The input `bug` plants one of four mistakes; tie it to NO_BUG, and their logic falls away.
module rud_write_target
    import uet_pkg::*;
#(
    parameter logic [47:0] MAC = 48'h02_00_00_00_00_02,
    parameter logic [31:0] IP = {8'd192, 8'd0, 8'd2, 8'd2},
    parameter logic [23:0] JOB_ID = 1,
    parameter logic [11:0] PID_ON_FEP = 2,
    parameter logic [11:0] RESOURCE_INDEX = 3,
    parameter logic [63:0] MEMORY_KEY = 64'h5eed,
    parameter logic [31:0] REGION_BYTES = 1 << 20
) (
    input logic clk,
    input logic reset,
    input logic [2:0] bug,

    input  logic        rx_tvalid,
    output logic        rx_tready,
    input  logic [63:0] rx_tdata,
    input  logic [ 7:0] rx_tkeep,
    input  logic        rx_tlast,

    output logic        tx_tvalid,
    input  logic        tx_tready,
    output logic [63:0] tx_tdata,
    output logic [ 7:0] tx_tkeep,
    output logic        tx_tlast,

    output logic        store_valid,
    output logic [31:0] store_offset,  // of byte 0, in the region; it need not be aligned
    output logic [63:0] store_data,
    output logic [ 7:0] store_strobe,

    output logic        completion_valid,
    output logic [31:0] completion_length,
    output logic [63:0] completion_header_data
);
    timeunit 1ns; timeprecision 1ps;

    localparam int PDCS = 8, MESSAGES = 16;
    localparam int WINDOW = 128;  // MP_RANGE, in PSNs

    typedef logic [$clog2(PDCS)-1:0] pdc_t;

    typedef enum logic [3:0] {
        FIND_PDC,
        CLEAR,
        CLASSIFY,
        FIND_MESSAGE,
        STORE,
        COUNT,
        MARK,
        ADVANCE,
        REPLY,
        DONE
    } state_t;

    // A message that has begun to arrive. Its packets come in any order (SES-021).
    typedef struct packed {
        logic open;
        pdc_t pdc;
        logic [15:0] id;
        logic [31:0] arrived;  // bytes
        logic [31:0] packets, som_psn, eom_psn;
        logic [5:0] error;  // the first that was met, or 0 (SES-112)
        logic saw_som, saw_eom, hd;
        logic [63:0] header_data;
    } message_t;

    // The PDCs. PDCID n + 1 names entry n (PDS-003). A PSN's bit is its value modulo WINDOW.
    logic [PDCS-1:0] pdc_open;
    logic [31:0] peer_ip[PDCS], first_psn[PDCS], cack_psn[PDCS], clear_psn[PDCS];
    logic [15:0] peer_pdcid[PDCS];
    logic [WINDOW-1:0] received[PDCS], guaranteed[PDCS];
    ses_response_t held[PDCS*WINDOW];  // the guaranteed responses (PDS-101)

    message_t messages[MESSAGES];

    state_t state;
    pdc_t pdc;
    logic [3:0] slot;
    logic [7:0] nack_code;  // 0 for an ACK
    logic has_pdc, answers;
    logic [12:0] stored;  // bytes of this packet

    logic offered, sent;
    request_t request;
    ses_response_t response;
    reply_t reply;

    rud_receiver #(IP) receiver (
        .clk, .reset,
        .tvalid(rx_tvalid), .tready(rx_tready), .tdata(rx_tdata), .tkeep(rx_tkeep), .tlast(rx_tlast),
        .offered, .request, .done(state == DONE),
        .payload_index(stored[11:3]), .payload_word(store_data)
    );

    rud_replier #(MAC) replier (
        .clk, .reset,
        .start(state == REPLY), .request, .reply, .sent,
        .tvalid(tx_tvalid), .tready(tx_tready), .tdata(tx_tdata), .tkeep(tx_tkeep), .tlast(tx_tlast)
    );

    // What the packet says.
    pds_request_t pds;
    ses_request_t ses;
    logic is_request, is_ack_request, is_clear, is_close, is_known;
    logic [31:0] start_psn, said_clear, control_payload, message_offset, next_psn;
    logic [12:0] payload_bytes;
    logic [5:0] return_code;

    assign pds = request.pds;
    assign ses = request.ses;
    assign is_request = pds.kind == RUD_REQ && pds.next_hdr == HDR_REQUEST_STD;
    assign is_ack_request = pds.kind == CP && pds.next_hdr == CP_ACK_REQUEST && !pds.syn;
    assign is_clear = pds.kind == CP && pds.next_hdr == CP_CLEAR_COMMAND && !pds.syn;
    assign is_close = pds.kind == CP && pds.next_hdr == CP_CLOSE_COMMAND && !pds.syn;
    assign is_known = is_request || is_ack_request || is_clear || is_close ||
        (pds.kind == CP && pds.next_hdr == CP_NOOP);
    assign control_payload = ses[$bits(ses)-1-:32];
    assign start_psn = pds.psn - 32'(pds.dpdcid[11:0]);
    assign message_offset = ses.som ? 0 : ses.header_data[31:0];
    assign payload_bytes = 13'(int'(request.ip.length) + ETHERNET_BYTES - PAYLOAD_AT - CRC_BYTES);
    assign next_psn = cack_psn[pdc] + 1;

    always_comb
        if (is_request) said_clear = pds.psn + 32'(signed'(pds.clear_psn_offset));
        else if (is_clear) said_clear = control_payload;
        else if (is_close) said_clear = pds.psn - 1;  // PDS-042
        else said_clear = clear_psn[pdc];

    always_comb
        if (!is_request) return_code = RC_OK;
        else if (ses.ie || ses.opcode == OP_MSG_ERROR) return_code = RC_INITIATOR_ERROR;
        else if (ses.opcode != OP_WRITE && ses.opcode != OP_NO_OP) return_code = RC_UNSUPPORTED_OP;
        else if (ses.job_id != JOB_ID) return_code = RC_BAD_JOB_ID;
        else if (ses.pid_on_fep != PID_ON_FEP) return_code = RC_BAD_PID;
        else if (ses.resource_index != RESOURCE_INDEX) return_code = RC_BAD_INDEX;
        else if (ses.ri_generation != 0) return_code = RC_BAD_GENERATION;
        else if (ses.opcode == OP_NO_OP) return_code = RC_OK;
        else if (ses.memory_key != MEMORY_KEY) return_code = RC_BAD_MKEY;
        else if (65'(ses.buffer_offset) + 65'(ses.request_length) > 65'(REGION_BYTES))
            return_code = RC_BAD_ADDR;
        else if (33'(message_offset) + 33'(payload_bytes) > 33'(ses.request_length))
            return_code = RC_BAD_ADDR;
        else return_code = RC_OK;

    // An error is a guaranteed response, which asks for a clear (PDS-100, SES-034).
    always_comb begin
        logic marked, failed, responds;
        logic [15:0] own_pdcid;
        marked = request.ip.ecn == 2'b11;
        responds = is_request || is_ack_request;
        failed = responds && response.return_code != RC_OK;
        own_pdcid = has_pdc ? 16'(pdc) + 1 : 0;
        reply = '0;
        if (nack_code != 0) begin
            reply.bytes = 16;
            reply.headers[191:96] = {
                NACK, HDR_NONE, 1'b0, marked, pds.retx, 4'b0, nack_code, 8'b0, pds.psn, own_pdcid, pds.spdcid
            };
        end else begin
            reply.bytes = responds ? 24 : 12;
            reply.headers[191:96] = {
                ACK, responds ? HDR_RESPONSE : HDR_NONE, 1'b0, marked, pds.retx, 2'b0, failed, 1'b0,
                16'(pds.psn - cack_psn[pdc]), cack_psn[pdc], own_pdcid, pds.spdcid
            };
            if (responds) reply.headers[95:0] = response;
        end
    end

    task automatic refuse(logic [7:0] code);
        nack_code <= code;
        state <= is_clear ? DONE : REPLY;
    endtask

    // A syn packet is known by its sender's PDCID (PDS-023), and any may open the PDC (PDS-024).
    task automatic find_syn_pdc();
        logic found, free;
        pdc_t index;
        {found, free, index} = '0;
        for (int i = 0; i < PDCS; i++) if (!pdc_open[i]) {free, index} = {1'b1, pdc_t'(i)};
        for (int i = 0; i < PDCS; i++)
            if (pdc_open[i] && peer_ip[i] == request.ip.src && peer_pdcid[i] == pds.spdcid)
                {found, index} = {1'b1, pdc_t'(i)};
        pdc <= index;
        has_pdc <= found || free;
        state <= CLEAR;
        if (!found && !free) refuse(NO_PDC_AVAIL);
        if (found && (start_psn != first_psn[index] || is_after(pds.psn, start_psn + WINDOW)))
            refuse(INVALID_SYN);  // PDS-026
        if (!found && free) begin
            pdc_open[index] <= 1;
            peer_ip[index] <= request.ip.src;
            peer_pdcid[index] <= pds.spdcid;
            first_psn[index] <= start_psn;
            cack_psn[index] <= start_psn - 1;  // PDS-061
            clear_psn[index] <= start_psn - 1;
            received[index] <= '0;
        end
    endtask

    // PDS-027.
    task automatic find_named_pdc();
        pdc_t index;
        index = pdc_t'(pds.dpdcid - 16'd1);
        pdc <= index;
        if (pds.dpdcid == 0 || pds.dpdcid > 16'(PDCS) || !pdc_open[index]) refuse(INV_DPDCID);
        else if (peer_ip[index] != request.ip.src || peer_pdcid[index] != pds.spdcid)
            refuse(PDC_HDR_MISMATCH);
        else begin
            has_pdc <= 1;
            state <= CLEAR;
        end
    endtask

    function automatic ses_response_t response_with(logic [5:0] code);
        ses_response_t made;
        made = '0;
        made.opcode = code == RC_OK ? DEFAULT_RESPONSE : RESPONSE;
        made.return_code = code;
        made.message_id = is_request ? ses.message_id : control_payload[31:16] | control_payload[15:0];
        if (is_request) made.job_id = ses.job_id;
        if (is_request && code == RC_OK) made.modified_length = ses.request_length;
        return made;
    endfunction

    task automatic classify();
        logic is_above, is_beyond, is_duplicate, writes;
        is_above = is_after(pds.psn, cack_psn[pdc]);
        is_beyond = is_after(pds.psn, cack_psn[pdc] + WINDOW);
        is_duplicate = !is_beyond && (!is_above || received[pdc][pds.psn[6:0]]);
        writes = is_request && (ses.opcode == OP_WRITE || ses.opcode == OP_MSG_ERROR);
        answers <= !is_clear;
        response <= response_with(return_code);
        if (is_clear) state <= ADVANCE;
        else if (is_ack_request && !is_duplicate) refuse(PKT_NOT_RCVD);  // PDS-162
        else if (is_beyond) state <= DONE;  // PDS-069
        else if (!is_duplicate) state <= writes ? FIND_MESSAGE : MARK;
        else begin
            // Only a resend that is not yet cleared is answered (PDS-071, PDS-072, PDS-073).
            answers <= (pds.retx || is_ack_request) && is_after(pds.psn, clear_psn[pdc]);
            if (is_above && guaranteed[pdc][pds.psn[6:0]]) response <= held[{pdc, pds.psn[6:0]}];
            state <= ADVANCE;
            if (bug == EXECUTES_DUPLICATES && writes) state <= FIND_MESSAGE;
        end
    endtask

    task automatic find_message();
        logic found, free;
        logic [3:0] index;
        {found, free, index} = '0;
        for (int i = 0; i < MESSAGES; i++) if (!messages[i].open) {free, index} = {1'b1, 4'(i)};
        for (int i = 0; i < MESSAGES; i++)
            if (messages[i].open && messages[i].pdc == pdc && messages[i].id == ses.message_id &&
                !(ses.som && ses.eom))
                {found, index} = {1'b1, 4'(i)};
        slot <= index;
        state <= return_code == RC_OK ? STORE : COUNT;
        if (!found && free) messages[index] <= {1'b1, pdc, ses.message_id, 201'b0};
        if (!found && !free) refuse(NO_SES_MSG_AVAIL);  // SES-115
    endtask

    // SES-006. The receiver gives the word on the next clock, when these outputs stand.
    task automatic store_word();
        logic [31:0] offset;
        logic [12:0] left;
        offset = message_offset;
        if (bug == PLACES_BY_ARRIVAL) offset = messages[slot].arrived;
        left = payload_bytes - stored;
        store_valid <= left != 0;
        store_offset <= ses.buffer_offset[31:0] + offset + 32'(stored);
        store_strobe <= left >= 8 ? 8'hff : 8'hff >> (8 - left);
        stored <= stored + 8;
        if (left <= 8) state <= COUNT;
    endtask

    // Header data counts only with som (SES-016), and raises a completion (SES-040).
    task automatic count();
        message_t message;
        logic whole, completes;
        message = messages[slot];
        message.arrived = message.arrived + 32'(payload_bytes);
        message.packets = message.packets + 1;
        if (message.error == 0 && return_code != RC_OK) message.error = return_code;
        if (message.error != 0) response <= response_with(message.error);  // SES-035
        if (ses.som) {message.hd, message.header_data} = {ses.hd, ses.header_data};
        if (ses.som) {message.saw_som, message.som_psn} = {1'b1, pds.psn};
        if (ses.eom) {message.saw_eom, message.eom_psn} = {1'b1, pds.psn};
        // A message has consecutive PSNs (PDS-002).
        whole = message.saw_som && message.saw_eom &&
            message.packets > message.eom_psn - message.som_psn;
        completes = whole;
        if (bug == COMPLETES_ON_EOM) completes = ses.eom;
        message.open = !whole;
        messages[slot] <= message;
        completion_valid <= completes && message.hd && message.error == 0;
        completion_length <= ses.request_length;
        completion_header_data <= message.header_data;
        state <= MARK;
    endtask

    // CACK stops below a gap, and below a guaranteed response that is not cleared (PDS-064).
    task automatic advance();
        logic passes;
        passes = received[pdc][next_psn[6:0]] &&
            (!guaranteed[pdc][next_psn[6:0]] || !is_after(next_psn, clear_psn[pdc]));
        if (bug == CACK_STEPS_OVER_GAP && answers && is_after(pds.psn, cack_psn[pdc])) passes = 1;
        if (passes) begin
            received[pdc][next_psn[6:0]] <= 0;
            cack_psn[pdc] <= next_psn;
        end else state <= answers ? REPLY : DONE;
    endtask

    task automatic close_pdc();
        pdc_open[pdc] <= 0;
        for (int i = 0; i < MESSAGES; i++) if (messages[i].pdc == pdc) messages[i].open <= 0;
    endtask

    always @(posedge clk) begin
        store_valid <= 0;
        completion_valid <= 0;
        case (state)
            FIND_PDC:
            if (offered) begin
                {nack_code, has_pdc, stored} <= '0;
                if (!is_known) state <= DONE;
                else if (pds.syn) find_syn_pdc();
                else find_named_pdc();
            end
            CLEAR: begin
                if (is_after(said_clear, clear_psn[pdc])) clear_psn[pdc] <= said_clear;  // PDS-063
                state <= CLASSIFY;
            end
            CLASSIFY: classify();
            FIND_MESSAGE: find_message();
            STORE: store_word();
            COUNT: count();
            MARK: begin
                if (is_after(pds.psn, cack_psn[pdc])) begin
                    received[pdc][pds.psn[6:0]] <= 1;
                    guaranteed[pdc][pds.psn[6:0]] <= response.return_code != RC_OK;
                    held[{pdc, pds.psn[6:0]}] <= response;
                end
                state <= ADVANCE;
            end
            ADVANCE: advance();
            REPLY:
            if (sent) begin
                if (is_close && nack_code == 0) close_pdc();
                state <= DONE;
            end
            default: state <= FIND_PDC;
        endcase
        if (reset) begin
            state <= FIND_PDC;
            pdc_open <= '0;
            for (int i = 0; i < MESSAGES; i++) messages[i].open <= 0;
        end
    end
endmodule
