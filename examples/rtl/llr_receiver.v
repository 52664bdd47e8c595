// A small LLR receiver, as something to test: it echoes, ACKs and NACKs, and sends no frames.
// With BUG = 1 its NACK names the missing frame instead of the last good one.
`timescale 1ps / 1ps

module llr_receiver #(
    parameter BUG = 0
) (
    input wire clk,
    input wire enable,  // llr_mode_local
    input wire [63:0] rxd,
    input wire [7:0] rxc,
    output reg [63:0] txd = {8{8'h07}},
    output reg [7:0] txc = 8'hff,
    output reg passes = 0  // the frame that has just ended is for the client
);
    localparam [7:0] CTLOS = 8'h5c, START = 8'hfb, ACK = 1, NACK = 2, INIT = 3, ECHO = 4;
    localparam OFF = 0, SEND_ACKS = 1, SEND_NACK = 2, NACK_SENT = 3;
    localparam LEAST_SPACING = 400 / 8, ACK_SPACING = 2048 / 8;
    localparam [31:0] GOOD_RESIDUE = 32'hdebb20e3;

    reg [1:0] state = OFF;
    reg initialised = 0, echo_owed = 0, in_frame = 0, eligible = 0;
    reg [19:0] next_seq = 0, seq = 0, behind;
    reg [15:0] init_data = 0;
    reg [31:0] crc = 0;
    integer quiet = 0, lane, step;

    task send(input [7:0] kind, input [19:0] value, input [15:0] data);
        begin
            txd <= {8'h00, data, value[3:0], 4'h6, value[11:4], value[19:12], kind, CTLOS};
            txc <= 8'h01;
            quiet = 0;
        end
    endtask

    task end_frame(input good);
        begin
            in_frame = 0;
            behind = next_seq - seq;
            if (!eligible || !enable) passes <= good;
            else if (initialised && behind == 0 && good) begin
                passes <= 1;
                next_seq = next_seq + 1;
                if (state == NACK_SENT) state = SEND_ACKS;
            end else if (state == SEND_ACKS && (behind == 0 || behind > 20'h80000)) state = SEND_NACK;
        end
    endtask

    always @(posedge clk) begin
        passes <= 0;
        if (rxc == 8'h01 && rxd[7:0] == CTLOS) begin
            if (enable && rxd[15:8] == INIT) begin
                next_seq = {rxd[23:16], rxd[31:24], rxd[39:36]};
                init_data = rxd[55:40];
                {initialised, echo_owed} = 2'b11;
            end
        end else if (rxc == 8'h01 && rxd[7:0] == START) begin
            {in_frame, crc} = {1'b1, 32'hffffffff};
            eligible = rxd[11:8] == 7;
            seq = {rxd[15:12], rxd[23:16], rxd[31:24]};
        end else if (in_frame) begin
            for (lane = 0; lane < 8 && !rxc[lane]; lane = lane + 1)
                for (step = 0; step < 8; step = step + 1)
                    crc = (crc >> 1) ^ (crc[0] ^ rxd[8*lane+step] ? 32'hedb88320 : 0);
            if (rxc != 0) end_frame(crc == GOOD_RESIDUE);
        end

        {txd, txc} <= {{8{8'h07}}, 8'hff};
        quiet = quiet + 1;
        if (!enable) {state, initialised, echo_owed} = 0;
        else if (quiet >= LEAST_SPACING && echo_owed) begin
            send(ECHO, next_seq, init_data);
            echo_owed = 0;
            if (state == OFF) state = SEND_ACKS;
        end else if (quiet >= LEAST_SPACING && state == SEND_NACK) begin
            send(NACK, next_seq - (BUG ? 0 : 1), 0);
            state = NACK_SENT;
        end else if (quiet >= ACK_SPACING && state == SEND_ACKS) send(ACK, next_seq - 1, 0);
    end
endmodule
