// What the parts of the write target share: UET's numbers, its headers and its CRC.
package uet_pkg;
    timeunit 1ns; timeprecision 1ps;

    localparam logic [15:0] UDP_PORT = 16'd4793;
    localparam int PAYLOAD_MTU = 4096;

    // Where things lie in an untagged frame of UDP over IPv4, in bytes.
    localparam int ETHERNET_BYTES = 14, CRC_FROM = 26, UDP_CHECKSUM_AT = 40, PDS_AT = 42;
    localparam int PAYLOAD_AT = 98, CRC_BYTES = 4;

    localparam logic [4:0] RUD_REQ = 2, ACK = 7, NACK = 10, CP = 11;
    localparam logic [3:0] HDR_NONE = 0, HDR_REQUEST_STD = 3, HDR_RESPONSE = 4;
    localparam logic [3:0] CP_NOOP = 0, CP_ACK_REQUEST = 1, CP_CLEAR_COMMAND = 2, CP_CLOSE_COMMAND = 4;
    localparam logic [5:0] OP_NO_OP = 0, OP_WRITE = 1, OP_MSG_ERROR = 15;
    localparam logic [5:0] DEFAULT_RESPONSE = 0, RESPONSE = 1;

    localparam logic [7:0] NO_PDC_AVAIL = 8'h04, NO_SES_MSG_AVAIL = 8'h09;
    localparam logic [7:0] INV_DPDCID = 8'h0e, PDC_HDR_MISMATCH = 8'h0f;
    localparam logic [7:0] PKT_NOT_RCVD = 8'h12, INVALID_SYN = 8'h15;

    localparam logic [5:0] RC_OK = 6'h01, RC_BAD_GENERATION = 6'h02, RC_UNSUPPORTED_OP = 6'h06;
    localparam logic [5:0] RC_BAD_INDEX = 6'h19, RC_BAD_PID = 6'h1a, RC_BAD_JOB_ID = 6'h1b;
    localparam logic [5:0] RC_BAD_MKEY = 6'h1c, RC_BAD_ADDR = 6'h1d, RC_INITIATOR_ERROR = 6'h23;

    typedef struct packed {
        logic [47:0] dst, src;
        logic [15:0] ethertype;
    } ethernet_t;

    typedef struct packed {
        logic [3:0]  version, ihl;
        logic [5:0]  dscp;
        logic [1:0]  ecn;
        logic [15:0] length, id, fragment;
        logic [7:0]  ttl, protocol;
        logic [15:0] checksum;
        logic [31:0] src, dst;
    } ipv4_t;

    typedef struct packed {logic [15:0] sport, dport, length, checksum;} udp_t;

    // A control packet has the same layout, with its ctl_type in place of next_hdr.
    typedef struct packed {
        logic [4:0]  kind;
        logic [3:0]  next_hdr;
        logic [1:0]  reserved;
        logic        retx, ar, syn;
        logic [1:0]  reserved2;
        logic [15:0] clear_psn_offset;
        logic [31:0] psn;
        logic [15:0] spdcid;
        logic [15:0] dpdcid;  // with syn: pdc_info, and then 12 bits of psn_offset
    } pds_request_t;

    typedef struct packed {
        logic [1:0]  reserved;
        logic [5:0]  opcode;
        logic [1:0]  ver;
        logic        dc, ie, rel, hd, eom, som;
        logic [15:0] message_id;
        logic [7:0]  ri_generation;
        logic [23:0] job_id;
        logic [3:0]  reserved2;
        logic [11:0] pid_on_fep;
        logic [3:0]  reserved3;
        logic [11:0] resource_index;
        logic [63:0] buffer_offset;
        logic [31:0] initiator;
        logic [63:0] memory_key;
        logic [63:0] header_data;  // without som: payload_length, and then message_offset
        logic [31:0] request_length;
    } ses_request_t;

    typedef struct packed {
        logic [1:0]  list_kind;
        logic [5:0]  opcode;
        logic [1:0]  ver;
        logic [5:0]  return_code;
        logic [15:0] message_id;
        logic [7:0]  ri_generation;
        logic [23:0] job_id;
        logic [31:0] modified_length;
    } ses_response_t;

    // The first PAYLOAD_AT bytes of a frame.
    typedef struct packed {
        ethernet_t eth;
        ipv4_t ip;
        udp_t udp;
        pds_request_t pds;
        ses_request_t ses;
    } request_t;

    // The PDS and SES headers of an ACK or a NACK, from the top bit down.
    typedef struct packed {
        logic [191:0] headers;
        logic [4:0]   bytes;
    } reply_t;

    // The four bugs that can be planted.
    typedef enum logic [2:0] {
        NO_BUG,
        COMPLETES_ON_EOM,
        PLACES_BY_ARRIVAL,
        EXECUTES_DUPLICATES,
        CACK_STEPS_OVER_GAP
    } bug_t;

    // One byte more of a CRC-32C, which begins as all ones and ends inverted.
    function automatic logic [31:0] crc32c(logic [31:0] crc, logic [7:0] data);
        logic [31:0] next = crc ^ {24'b0, data};
        for (int i = 0; i < 8; i++) next = {1'b0, next[31:1]} ^ ({32{next[0]}} & 32'h82f6_3b78);
        return next;
    endfunction

    // The sum in ones' complement, which is all ones over a sound header.
    function automatic logic [15:0] ip_sum(ipv4_t ip);
        logic [19:0] sum = 0;
        for (int i = 0; i < 10; i++) sum = sum + 20'(ip[16*i+:16]);
        sum = 20'(sum[15:0]) + 20'(sum[19:16]);
        return sum[15:0] + 16'(sum[16]);
    endfunction

    // PSNs wrap.
    function automatic logic is_after(logic [31:0] a, logic [31:0] b);
        return signed'(a - b) > 0;
    endfunction
endpackage
