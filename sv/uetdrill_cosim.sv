// Lets `uetdrill run` drive a design through two FIFOs, PATH.in and PATH.out, as cosim.fifo names
// them. It answers `frame` and `until` of the cosim protocol for one port on AXI4-Stream. The
// simulation stands still while it waits for a request.
module uetdrill_cosim #(
    parameter int WIDTH = 64
) (
    input logic clk,
    input logic reset,
    output logic rx_tvalid,  // to the device
    input logic rx_tready,
    output logic [WIDTH-1:0] rx_tdata,
    output logic [WIDTH/8-1:0] rx_tkeep,
    output logic rx_tlast,
    input logic tx_tvalid,  // from the device
    input logic tx_tready,
    input logic [WIDTH-1:0] tx_tdata,
    input logic [WIDTH/8-1:0] tx_tkeep,
    input logic tx_tlast
);
    timeunit 1ns; timeprecision 1ps;
    import uetdrill_pkg::*;

    localparam int END_OF_FILE = -1;

    uetdrill_axis_driver #(WIDTH) driver (clk, reset, rx_tvalid, rx_tready, rx_tdata, rx_tkeep, rx_tlast);
    uetdrill_axis_monitor #(WIDTH) monitor (clk, reset, tx_tvalid, tx_tready, tx_tdata, tx_tkeep, tx_tlast);

    int requests, answers;
    longint unsigned origin;  // the simulation's time when the session began
    longint unsigned told;  // the session's time, as uetdrill knows it
    longint unsigned frames_told;

    function automatic void skip_line();
        int letter;
        letter = $fgetc(requests);
        while (letter != "\n" && letter != END_OF_FILE) letter = $fgetc(requests);
    endfunction

    // The value of a hex digit: its low bits count from 0, or from 1 for `a`.
    function automatic bit [3:0] value_of(bit [7:0] digit);
        return digit[3:0] + (digit > "9" ? 4'd9 : 4'd0);
    endfunction

    function automatic void take_frame();
        uetdrill_frame frame = new;
        longint unsigned at;
        int port, letter;
        if ($fscanf(requests, "%d %d", at, port) != 2) $fatal(1, "%m: a bad `frame` request");
        letter = $fgetc(requests);
        while (letter == " ") letter = $fgetc(requests);
        while (letter != "\n" && letter != END_OF_FILE) begin
            int second = $fgetc(requests);
            frame.append({value_of(letter[7:0]), value_of(second[7:0])});
            letter = $fgetc(requests);
        end
        driver.send(frame);
    endfunction

    // Frames end on rising edges, so this looks at the falling ones. The session's time lags the
    // simulation's by less than a clock.
    task automatic run_until();
        longint unsigned deadline;
        if ($fscanf(requests, "%d", deadline) != 1) $fatal(1, "%m: a bad `until` request");
        while (monitor.frames == frames_told && now_ns() - origin < deadline) @(negedge clk);
        told = now_ns() - origin < deadline ? now_ns() - origin : deadline;
        if (monitor.frames == frames_told) return;
        frames_told = monitor.frames;
        $fwrite(answers, "frame %0d 0 ", told);
        for (int i = 0; i < monitor.frame.length; i++) $fwrite(answers, "%h", monitor.frame.at(i));
        $fwrite(answers, "\n");
    endtask

    // Waits for uetdrill, and returns when it hangs up. Call it again for a further session.
    task automatic serve(string path);
        string verb;
        @(negedge clk);
        requests = $fopen({path, ".in"}, "r");
        if (requests == 0) $fatal(1, "%m: cannot read %s.in; make both FIFOs with mkfifo", path);
        answers = $fopen({path, ".out"}, "w");
        if (answers == 0) $fatal(1, "%m: cannot write %s.out", path);
        origin = now_ns();
        frames_told = monitor.frames;
        $fdisplay(answers, "uetdrill-cosim 1");
        $fflush(answers);
        while ($fscanf(requests, "%s", verb) == 1) begin
            if (verb == "frame") take_frame();
            else if (verb == "until") run_until();
            else skip_line();
            if (verb == "frame" || verb == "until") $fdisplay(answers, "ok");
            else $fdisplay(answers, "unsupported");
            $fflush(answers);
        end
        driver.drop_queued();
        $fclose(requests);
        $fclose(answers);
    endtask
endmodule
