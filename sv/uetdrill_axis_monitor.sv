// Gathers the frames of an AXI4-Stream, and hands each on at its last beat. Byte 0 of a beat is
// in the lowest bits of tdata, and tkeep may leave out any byte.
//
// Set `scoreboard`, `peer`, or both. For any other use, wait for `ended` and read `frame`.
module uetdrill_axis_monitor #(
    parameter int WIDTH = 64,  // bits of tdata
    parameter int FROM = uetdrill_pkg::DEVICE,  // the end that sends on this stream
    parameter int FCS_BYTES = 0  // 4 if frames end in their FCS
) (
    input logic clk,
    input logic reset,  // while high; it drops the frame under way
    input logic tvalid,
    input logic tready,
    input logic [WIDTH-1:0] tdata,
    input logic [WIDTH/8-1:0] tkeep,
    input logic tlast
);
    timeunit 1ns; timeprecision 1ps;
    import uetdrill_pkg::*;

    uetdrill_scoreboard scoreboard;
    uetdrill_peer peer;
    uetdrill_frame frame = new;  // the last whole one; each is a new object
    event ended;
    longint unsigned frames = 0;

    uetdrill_frame arriving = new;

    function automatic void take_beat();
        for (int lane = 0; lane < WIDTH / 8; lane++) begin
            if (!tkeep[lane]) continue;
            if (arriving.length == MAX_FRAME) $fatal(1, "%m: no tlast within %0d bytes", MAX_FRAME);
            if ($isunknown(tdata[8*lane+:8])) $fatal(1, "%m: byte %0d is X or Z", arriving.length);
            arriving.append(tdata[8*lane+:8]);
        end
    endfunction

    function automatic void end_frame();
        if (arriving.length <= FCS_BYTES) $fatal(1, "%m: a frame is empty");
        frame = arriving;
        frame.length = frame.length - FCS_BYTES;
        arriving = new;
        frames++;
        if (scoreboard != null) scoreboard.see(FROM, frame);
        if (peer != null) peer.receive(frame);
    endfunction

    always @(posedge clk)
        if (reset !== 1'b0) begin
            arriving.length = 0;
        end else if (tvalid && tready) begin
            if ($isunknown({tkeep, tlast})) $fatal(1, "%m: tkeep or tlast is X or Z");
            take_beat();
            if (tlast) begin
                end_frame();
                ->ended;
            end
        end
endmodule
