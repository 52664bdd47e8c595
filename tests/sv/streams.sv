// The driver and the monitor at several widths, under back-pressure, and the rest of the package.

// Frames of every length up to three beats must come out as they went in.
module loop #(
    parameter int WIDTH = 8
) (
    input logic clk
);
    timeunit 1ns; timeprecision 1ps;
    import uetdrill_pkg::*;

    localparam int FRAMES = 3 * WIDTH / 8;

    logic tvalid, tready = 0, tlast, held = 0;
    logic [WIDTH-1:0] tdata, held_data;
    logic [WIDTH/8-1:0] tkeep;
    int checked = 0;

    uetdrill_axis_driver #(WIDTH, 30) driver (.reset(1'b0), .*);
    uetdrill_axis_monitor #(WIDTH) monitor (.reset(1'b0), .*);

    initial begin
        uetdrill_frame frame;
        frame = new;
        #1;
        for (int i = 0; i < FRAMES; i++) begin
            frame.append(8'(3 * i));
            driver.send(frame);
        end
    end

    always @(posedge clk) begin
        if (held && (!tvalid || tdata != held_data)) $fatal(1, "%m: a beat did not wait");
        held <= tvalid && !tready;
        held_data <= tdata;
        tready <= $urandom_range(1) == 1;
    end

    always @(negedge clk)
        if (monitor.frames != 64'(checked)) begin
            bytes_t bytes;
            bytes = monitor.frame.pack();
            checked++;
            if (bytes.size() != checked) $fatal(1, "%m: frame %0d has %0d bytes", checked, bytes.size());
            for (int i = 0; i < checked; i++) if (bytes[i] != 8'(3 * i)) $fatal(1, "%m: byte %0d", i);
        end

    final if (checked != FRAMES) $fatal(1, "%m: %0d frames of %0d", checked, FRAMES);
endmodule

// Its unit differs from the package's on purpose.
module streams;
    timeunit 1ps; timeprecision 1ps;
    import uetdrill_pkg::*;

    logic clk = 0;
    always #500 clk = !clk;

    loop #(8) narrow (clk);
    loop #(72) odd (clk);
    loop #(512) wide (clk);

    initial begin
        uetdrill_setup setup;
        uetdrill_scoreboard scoreboard;
        uetdrill_peer device;
        uetdrill_frame frame;
        string rule, message;
        longint unsigned number, occasions, breaches;
        bit fails;
        int status;

        #5_000_000;
        if (now_ns() != 5000 || now_ps() != 5_000_000) $fatal(1, "the time is %0d ns", now_ns());
        setup = new;
        setup.set("pds.rto", "10us");
        scoreboard = new(setup);
        device = new(setup, DEVICE);
        frame = new;

        scoreboard.post("start id=1 opcode=send length=5000");
        if (device.request("start id=1 opcode=send length=5000") != "") $fatal(1, "start");
        if (!device.next(frame)) $fatal(1, "the model is silent");
        scoreboard.see(DEVICE, frame);
        if (scoreboard.next_finding(rule, fails, number, message)) $fatal(1, "%s", message);

        frame.length = 0;
        setup.build(DEVICE, "type=ACK spdcid=1 crc=0", frame);
        scoreboard.see(DEVICE, frame);
        if (!scoreboard.next_finding(rule, fails, number, message)) $fatal(1, "no finding");
        if (rule != "WIRE-010" || !fails || number != 2) $fatal(1, "%s: %s", rule, message);
        if (!scoreboard.exercised(0, rule, occasions, breaches)) $fatal(1, "no rule");

        status = scoreboard.finish();
        if (status != 1 || scoreboard.unfinished(0) == "") $fatal(1, "%s", scoreboard.report());
        scoreboard.free();
        device.free();
        setup.free();
        $display("streams: done");
        $finish;
    end
endmodule
