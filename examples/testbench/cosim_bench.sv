// Hands rud_write_target to `uetdrill run`, over the FIFOs that +fifo=PATH names. Each test is
// a session of its own, and finds the target just out of reset.
module cosim_bench;
    timeunit 1ns; timeprecision 1ps;

    logic clk = 0, reset = 1;
    logic [2:0] bug = 0;
    logic rx_tvalid, rx_tready, rx_tlast, tx_tvalid, tx_tready = 1, tx_tlast;
    logic [63:0] rx_tdata, tx_tdata, store_data, completion_header_data;
    logic [7:0] rx_tkeep, tx_tkeep, store_strobe;
    logic store_valid, completion_valid;
    logic [31:0] store_offset, completion_length;

    always #0.5 clk = !clk;

    rud_write_target target (.*);
    uetdrill_cosim #(.WIDTH(64)) cosim (.*);

    initial begin
        string fifo;
        if (!$value$plusargs("fifo=%s", fifo)) fifo = "target";
        if (!$value$plusargs("bug=%d", bug)) bug = 0;
        forever begin
            reset = 1;
            repeat (4) @(negedge clk);
            reset = 0;
            cosim.serve(fifo);
        end
    end
endmodule
