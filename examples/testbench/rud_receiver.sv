// Stores one frame, and offers it if it is UET for this address with a good CRC. The stream waits
// until the frame has been dealt with. Only a frame's last beat may have bytes missing.
module rud_receiver
    import uet_pkg::*;
#(
    parameter logic [31:0] IP = 0
) (
    input logic clk,
    input logic reset,

    input  logic        tvalid,
    output logic        tready,
    input  logic [63:0] tdata,
    input  logic [ 7:0] tkeep,
    input  logic        tlast,

    output logic     offered,
    output request_t request,
    input  logic     done,

    input  logic [ 8:0] payload_index,
    output logic [63:0] payload_word    // a clock after its index
);
    timeunit 1ns; timeprecision 1ps;

    localparam int PAYLOAD_WORDS = PAYLOAD_MTU / 8;
    // A word of payload straddles two beats, and the first is whole in this one.
    localparam int FIRST_PAYLOAD_BEAT = PAYLOAD_AT / 8 + 1;
    localparam int HEADER_BEATS = FIRST_PAYLOAD_BEAT;

    typedef enum logic [1:0] {
        RECEIVE,
        CHECK,
        OFFER
    } state_t;

    state_t state;
    logic [63:0] payload[PAYLOAD_WORDS];
    logic [47:0] carried;
    logic [64*HEADER_BEATS-1:0] headers;
    logic [12:0] beat;
    logic [31:0] crc, trailer, next_crc, next_trailer;
    logic [2:0] trailer_bytes, next_trailer_bytes;

    assign tready = state == RECEIVE;
    assign offered = state == OFFER;
    assign request = headers[$bits(headers)-1-:$bits(request_t)];

    // The trailer is found by the IP length, since padding may follow it (WIRE-007).
    always_comb begin
        int trailer_at, at;
        trailer_at = ETHERNET_BYTES + int'(request.ip.length) - CRC_BYTES;
        next_crc = crc;
        next_trailer = trailer;
        next_trailer_bytes = trailer_bytes;
        for (int lane = 0; lane < 8; lane++) begin
            at = 8 * int'(beat) + lane;
            if (tkeep[lane] && at >= CRC_FROM && at < trailer_at) begin
                next_crc = crc32c(next_crc, at / 2 == UDP_CHECKSUM_AT / 2 ? 8'h00 : tdata[8*lane+:8]);
            end else if (tkeep[lane] && at >= CRC_FROM && at < trailer_at + CRC_BYTES) begin
                next_trailer = {next_trailer[23:0], tdata[8*lane+:8]};
                next_trailer_bytes = next_trailer_bytes + 3'd1;
            end
        end
    end

    function automatic logic is_for_us();
        int least_length;
        least_length = (request.pds.kind == CP ? PDS_AT + 16 : PAYLOAD_AT) - ETHERNET_BYTES + CRC_BYTES;
        return request.eth.ethertype == 16'h0800 && request.ip.version == 4 && request.ip.ihl == 5 &&
            request.ip.fragment[13:0] == 0 && request.ip.protocol == 17 && request.ip.dst == IP &&
            request.udp.dport == UDP_PORT && int'(request.ip.length) >= least_length &&
            int'(request.ip.length) <= least_length + PAYLOAD_MTU && ip_sum(request.ip) == '1;
    endfunction

    // The beat that begins the last word of payload may be the frame's last, so CHECK writes too.
    always_ff @(posedge clk) begin
        if ((state == CHECK || (tvalid && tready)) && int'(beat) >= FIRST_PAYLOAD_BEAT &&
            int'(beat) < FIRST_PAYLOAD_BEAT + PAYLOAD_WORDS)
            payload[9'(int'(beat)-FIRST_PAYLOAD_BEAT)] <= {tdata[15:0], carried};
        payload_word <= payload[payload_index];
    end

    always_ff @(posedge clk) begin
        if (state == RECEIVE && tvalid) begin
            if (int'(beat) < HEADER_BEATS) headers[64*(HEADER_BEATS-1-int'(beat))+:64] <= {<<8{tdata}};
            if (beat != '1) beat <= beat + 1;
            carried <= tdata[63:16];
            crc <= next_crc;
            trailer <= next_trailer;
            trailer_bytes <= next_trailer_bytes;
            if (tlast) state <= CHECK;
        end
        if (state == CHECK) state <= is_for_us() && trailer_bytes == 4 && trailer == ~crc ? OFFER : RECEIVE;
        if (state == OFFER && done) state <= RECEIVE;
        if (reset || state == CHECK) begin
            beat <= 0;
            crc <= '1;
            trailer_bytes <= 0;
        end
        if (reset) state <= RECEIVE;
    end
endmodule
