// Drives frames onto an AXI4-Stream, and holds each beat until tready takes it. Byte 0 of a beat is
// in the lowest bits of tdata.
//
// It sends what `send` queues, and then what `peer` has, if you set that.
module uetdrill_axis_driver #(
    parameter int WIDTH = 64,  // bits of tdata
    parameter int IDLE_PERCENT = 0  // the chance that tvalid rests for a clock before a beat
) (
    input logic clk,
    input logic reset,  // while high; it drops the frame under way, and keeps those that are queued
    output logic tvalid,
    input logic tready,
    output logic [WIDTH-1:0] tdata,
    output logic [WIDTH/8-1:0] tkeep,
    output logic tlast
);
    timeunit 1ns; timeprecision 1ps;
    import uetdrill_pkg::*;

    uetdrill_peer peer;

    uetdrill_frame waiting[$];
    uetdrill_frame frame = new;
    int unsigned length = 0, sent = 0;

    // Queues a copy of the frame.
    function automatic void send(uetdrill_frame given);
        uetdrill_frame queued = new;
        if (given.length == 0) $fatal(1, "%m: a frame is empty");
        queued.take(given.words, given.length);
        waiting.push_back(queued);
    endfunction

    function automatic void drop_queued();
        waiting.delete();
    endfunction

    // Whether every queued frame has gone.
    function automatic bit is_idle();
        return waiting.size() == 0 && sent == length && !tvalid;
    endfunction

    function automatic void begin_frame();
        if (waiting.size() != 0) frame = waiting.pop_front();
        else if (peer == null) return;
        else if (!peer.next(frame)) return;
        length = frame.length;
        sent = 0;
    endfunction

    logic valid = 0;
    assign tvalid = valid;

    always @(posedge clk)
        if (reset !== 1'b0) begin
            valid <= 0;
            sent = length;
        end else if (!valid || tready) begin
            if (sent == length) begin_frame();
            if (sent == length || (IDLE_PERCENT != 0 && $urandom_range(99) + 1 <= IDLE_PERCENT)) begin
                valid <= 0;
            end else begin
                logic [WIDTH-1:0] data;
                logic [WIDTH/8-1:0] keep;
                data = '0;
                keep = '0;
                for (int lane = 0; lane < WIDTH / 8 && sent < length; lane++) begin
                    data[8*lane+:8] = frame.at(sent);
                    keep[lane] = 1;
                    sent++;
                end
                valid <= 1;
                tdata <= data;
                tkeep <= keep;
                tlast <= sent == length;
            end
        end
endmodule
