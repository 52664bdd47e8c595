// Connects llr_receiver to uetdrill: answers the cosim protocol on the standard streams, with the
// monitor looking on. For your own design, replace the instance and extend `set` and `offer`.
`timescale 1ps / 1ps

module bench;
    parameter BUG = 0;
    localparam STDIN = 32'h8000_0000, STDOUT = 32'h8000_0001;

    reg clk = 0, enable = 0;
    reg [63:0] rxd = {8{8'h07}};
    reg [7:0] rxc = 8'hff;
    wire [63:0] txd;
    wire [7:0] txc;
    wire passes;

    llr_receiver #(.BUG(BUG)) dut (clk, enable, rxd, rxc, txd, txc, passes);
    uetdrill_monitor #(.RATE("100G"), .ALLOWANCE("20ns")) monitor (clk, 1'b1, txd, txc, rxd, rxc);

    // The protocol puts lane 0 first; the xMII has it in the lowest bits.
    function [63:0] swapped(input [63:0] d);
        swapped = {d[7:0], d[15:8], d[23:16], d[31:24], d[39:32], d[47:40], d[55:48], d[63:56]};
    endfunction

    reg [7:0] frame[0:16383];
    reg [8*32-1:0] verb, name;
    reg [63:0] data, value, word_time;
    integer length, lines, count, lane, status;

    task run_word;
        begin
            $display("%0d tx %h %h", $time, txc, swapped(txd));
            if (rxc == 8'h01 && rxd[7:0] == 8'hfb) length = 0;
            else if (rxc != 8'h01 || rxd[7:0] != 8'h5c)
                for (lane = 0; lane < 8 && !rxc[lane]; lane = lane + 1) begin
                    frame[length] = rxd[8*lane+:8];
                    length = length + 1;
                end
            /* verilator lint_off ZERODLY */
            #(word_time / 2) clk = 1;
            #(word_time - word_time / 2) clk = 0;
            /* verilator lint_on ZERODLY */
            if (passes) begin
                $write("%0d deliver ", $time);
                for (lane = 0; lane < length - 4; lane = lane + 1) $write("%h", frame[lane]);
                $write("\n");
            end
        end
    endtask

    initial begin
        $display("uetdrill-cosim 1");
        $fflush(STDOUT);
        while ($fscanf(STDIN, "%s", verb) == 1) begin
            if (verb == "reset") begin
                status = $fscanf(STDIN, "%d", value);
                word_time = 64'd64_000_000_000_000 / value;
                #1 $display("ok");
            end else if (verb == "words") begin
                status = $fscanf(STDIN, "%d %d", value, lines);
                repeat (lines) begin
                    status = $fscanf(STDIN, "%h %h *%d", rxc, data, count);
                    rxd = swapped(data);
                    repeat (count) run_word;
                end
                $display("ok");
            end else if (verb == "set") begin
                status = $fscanf(STDIN, "%s %d", name, value);
                if (name == "llr_mode_local") begin
                    enable = value != 0;
                    monitor.set(name, value);
                    $display("ok");
                end else $display("unsupported");
            end else begin
                status = $fgetc(STDIN);
                while (status != "\n" && status != -1) status = $fgetc(STDIN);
                $display("unsupported");
            end
            $fflush(STDOUT);
        end
        monitor.close;
        $finish;
    end
endmodule
