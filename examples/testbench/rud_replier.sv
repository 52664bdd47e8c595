// Sends an ACK or a NACK back to the sender of a request, which must stand until `sent`.
module rud_replier
    import uet_pkg::*;
#(
    parameter logic [47:0] MAC = 0,
    parameter logic [5:0] DSCP = 46
) (
    input logic clk,
    input logic reset,

    input  logic     start,
    input  request_t request,
    input  reply_t   reply,
    output logic     sent,

    output logic        tvalid,
    input  logic        tready,
    output logic [63:0] tdata,
    output logic [ 7:0] tkeep,
    output logic        tlast
);
    timeunit 1ns; timeprecision 1ps;

    localparam int BYTES = 72;  // whole beats that hold the longest reply
    localparam int LEAST_FRAME = 60;

    typedef enum logic [1:0] {
        IDLE,
        SUM,
        SEND
    } state_t;

    state_t state;
    logic [8*BYTES-1:0] frame;  // its first byte is on top
    logic [6:0] at, trailer_at, left;
    logic [31:0] crc;

    function automatic ipv4_t ip_header();
        ipv4_t ip;
        ip = '0;
        ip.version = 4;
        ip.ihl = 5;
        ip.dscp = DSCP;
        ip.length = 16'(PDS_AT - ETHERNET_BYTES + CRC_BYTES) + 16'(reply.bytes);
        ip.fragment = 16'h4000;  // WIRE-005
        ip.ttl = 64;
        ip.protocol = 17;
        ip.src = request.ip.dst;
        ip.dst = request.ip.src;
        ip.checksum = ~ip_sum(ip);
        return ip;
    endfunction

    // The reply takes the request's entropy (PDS-089), and has no UDP checksum (WIRE-003).
    function automatic udp_t udp_header();
        return {request.udp.sport, UDP_PORT, 16'(8 + CRC_BYTES) + 16'(reply.bytes), 16'b0};
    endfunction

    assign tvalid = state == SEND;
    assign tdata = {<<8{frame[8*BYTES-1-:64]}};
    assign tlast = left <= 8;
    assign tkeep = tlast ? 8'hff >> (8 - left) : 8'hff;
    assign sent = tvalid && tready && tlast;

    always_ff @(posedge clk) begin
        if (state == IDLE && start) begin
            frame <= {request.eth.src, MAC, 16'h0800, ip_header(), udp_header(), reply.headers, 48'b0};
            at <= 7'(CRC_FROM);
            trailer_at <= 7'(PDS_AT) + 7'(reply.bytes);
            crc <= '1;
            state <= SUM;
        end
        if (state == SUM && at != trailer_at) begin
            crc <= crc32c(crc, frame[8*(BYTES-1-int'(at))+:8]);
            at <= at + 1;
        end
        if (state == SUM && at == trailer_at) begin
            frame[8*(BYTES-CRC_BYTES-int'(at))+:32] <= ~crc;
            left <= int'(at) + CRC_BYTES < LEAST_FRAME ? 7'(LEAST_FRAME) : at + 7'(CRC_BYTES);
            state <= SEND;
        end
        if (state == SEND && tready) begin
            frame <= frame << 64;
            left <= left - 8;
            if (tlast) state <= IDLE;
        end
        if (reset) state <= IDLE;
    end
endmodule
