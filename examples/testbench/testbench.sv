// Verifies rud_write_target: seeded writes go in over a bad link, and the scoreboard sees the
// frames, the stores and the completions.
//
//   +profile=FILE  +bug=N  +seed=N  +messages=N  +out=FOLDER  +unchecked
module testbench;
    timeunit 1ns; timeprecision 1ps;
    import uetdrill_pkg::*;

    localparam string TRAFFIC = "length=0..20000 hd=1 open=8 pdcs=2 reorder=8 duplicate=5% loss=2%";
    localparam int PATIENCE_US = 2000;  // for the next message to end

    logic clk = 0, reset = 1;
    logic [2:0] bug = 0;
    logic rx_tvalid, rx_tready, rx_tlast, tx_tvalid, tx_tready = 0, tx_tlast;
    logic [63:0] rx_tdata, tx_tdata, store_data, completion_header_data;
    logic [7:0] rx_tkeep, tx_tkeep, store_strobe;
    logic store_valid, completion_valid;
    logic [31:0] store_offset, completion_length;

    uetdrill_scoreboard scoreboard;
    uetdrill_peer peer;

    always #0.5 clk = !clk;
    always @(posedge clk) tx_tready <= $urandom_range(3) != 0;

    rud_write_target target (.*);

    uetdrill_axis_driver #(.WIDTH(64), .IDLE_PERCENT(5))
        driver (clk, reset, rx_tvalid, rx_tready, rx_tdata, rx_tkeep, rx_tlast);
    uetdrill_axis_monitor #(.WIDTH(64), .FROM(TESTER))
        rx_monitor (clk, reset, rx_tvalid, rx_tready, rx_tdata, rx_tkeep, rx_tlast);
    uetdrill_axis_monitor #(.WIDTH(64), .FROM(DEVICE))
        tx_monitor (clk, reset, tx_tvalid, tx_tready, tx_tdata, tx_tkeep, tx_tlast);

    always @(posedge clk)
        if (!reset && scoreboard != null) begin
            if (store_valid)
                scoreboard.store_word(PROFILE_REGION, 64'(store_offset), store_data, store_strobe);
            if (completion_valid)
                scoreboard.complete($sformatf(
                    "id=%0d kind=remote_write length=%0d hd=1 header_data=%0d",
                    PROFILE_REGION, completion_length, completion_header_data));
        end

    task automatic await_messages();
        longint unsigned pending = peer.pending();
        int idle_us = 0;
        while (pending != 0 && idle_us < PATIENCE_US) begin
            #1000;
            idle_us = peer.pending() == pending ? idle_us + 1 : 0;
            pending = peer.pending();
        end
        // Let the last duplicates through, and then hold the stimulus back.
        #20_000 driver.peer = null;
        #5000;
    endtask

    initial begin
        string profile, out;
        longint unsigned seed, messages;
        uetdrill_setup setup;
        int status;
        if (!$value$plusargs("profile=%s", profile)) profile = "target.ini";
        if (!$value$plusargs("out=%s", out)) out = "";
        if (!$value$plusargs("seed=%d", seed)) seed = 1;
        if (!$value$plusargs("messages=%d", messages)) messages = 200;
        if (!$value$plusargs("bug=%d", bug)) bug = 0;

        setup = new(profile);
        peer = new(setup, TESTER, seed);
        peer.stimulate($sformatf("messages=%0d %s", messages, TRAFFIC));
        if (!$test$plusargs("unchecked")) scoreboard = new(setup, SEES_STORES | SEES_COMPLETIONS, out);
        driver.peer = peer;
        tx_monitor.peer = peer;
        rx_monitor.scoreboard = scoreboard;
        tx_monitor.scoreboard = scoreboard;

        repeat (4) @(negedge clk);
        reset = 0;
        await_messages();

        status = 0;
        if (scoreboard != null) begin
            scoreboard.settle();
            status = scoreboard.finish();
            $write("%s", scoreboard.report());
        end
        if (peer.pending() + peer.failed() != 0) begin
            $display("%0d messages failed, and %0d never ended", peer.failed(), peer.pending());
            status = 1;
        end
        $display("testbench: status %0d after %0d frames in %0d us", status,
                 rx_monitor.frames + tx_monitor.frames, now_ns() / 1000);
        $finish;
    end
endmodule
