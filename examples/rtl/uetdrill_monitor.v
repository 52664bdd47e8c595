// Writes what passes one port's xMII as a trace for `uetdrill check`. Simulation only.
// Put it beside the port under test: txd is what that port sends. Call `close` before $finish.
`timescale 1ps / 1ps

module uetdrill_monitor #(
    parameter FILE = "link.trace",
    parameter RATE = "400G",
    parameter ALLOWANCE = "200ns",  // the longest from a word on rxd to the reaction on txd
    parameter START = "reset",      // or "running", if `valid` rises later than the reset ends
    parameter WORDS = 1             // 64-bit words a clock; the first sent is in the lowest bits
) (
    input wire clk,
    input wire valid,
    input wire [64*WORDS-1:0] txd,
    input wire [8*WORDS-1:0] txc,
    input wire [64*WORDS-1:0] rxd,
    input wire [8*WORDS-1:0] rxc
);
    localparam [63:0] IDLE = {8{8'h07}};
    localparam LONGEST_RUN = 4096;  // so that little is lost if `close` is never called

    integer file, i;
    integer idles[0:1];
    time idle_since[0:1];

    initial begin
        idles[0] = 0;
        idles[1] = 0;
        file = $fopen(FILE, "w");
        if (file == 0) $display("uetdrill_monitor: cannot write %0s", FILE);
        $fdisplay(file, "uetdrill-trace 1");
        $fdisplay(file, "rate %0s\nallowance %0s\nstart %0s", RATE, ALLOWANCE, START);
    end

    task end_run(input rx);
        if (idles[rx] != 0) begin
            $fdisplay(file, "%0d %s ff %h *%0d", idle_since[rx], rx ? "rx" : "tx", IDLE, idles[rx]);
            idles[rx] = 0;
        end
    endtask

    task word(input rx, input [7:0] control, input [63:0] d);
        if (control === 8'hff && d === IDLE) begin
            if (idles[rx] == 0) idle_since[rx] = $time;
            idles[rx] = idles[rx] + 1;
            if (idles[rx] == LONGEST_RUN) end_run(rx);
        end else begin
            end_run(rx);
            $fdisplay(file, "%0d %s %h %h", $time, rx ? "rx" : "tx", control, {
                      d[7:0], d[15:8], d[23:16], d[31:24], d[39:32], d[47:40], d[55:48], d[63:56]});
        end
    endtask

    // Records a setting when it changes: monitor.set("replay_ct_max", 3).
    task set(input [8*32-1:0] name, input signed [63:0] value);
        $fdisplay(file, "%0d set %0s %0d", $time, name, value);
    endtask

    task close;
        begin
            end_run(0);
            end_run(1);
            $fclose(file);
        end
    endtask

    always @(posedge clk)
        if (valid)
            for (i = 0; i < WORDS; i = i + 1) begin
                word(1, rxc[8*i+:8], rxd[64*i+:64]);
                word(0, txc[8*i+:8], txd[64*i+:64]);
            end
endmodule
