<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="uetdrill" tests="5" failures="1" errors="0" skipped="1">
    <testcase classname="uetdrill.wire" name="wire/crc-sent">
      <system-out>PASS wire/crc-sent  ACKs and NACKs end in a correct CRC [WIRE-010 x5]
</system-out>
    </testcase>
    <testcase classname="uetdrill.ses" name="ses/atomic-size">
      <failure message="SES-033: PDC 0x36f3, ACK of PSN 2444032379: modified_length is 8, but request_length was 12 in frame 1">FAIL ses/atomic-size  SES-033 (MUST, grade A): modified_length is the accepted length of the whole message, not of the packet.
  frame 2: PDC 0x36f3, ACK of PSN 2444032379: modified_length is 8, but request_length was 12 in frame 1
FAIL ses/atomic-size  SES-091 (MUST, grade A): If request_length is not a multiple of the type size, nothing is changed.
  frame 2: PDC 0x36f3, ACK of PSN 2444032379: an atomic of 12 bytes succeeds, though its type has 8
  frame 2: ses/atomic-size.uet:6: expected `ack ack_psn=m[0].psn opcode=RESPONSE return_code!=RC_OK` (m[0].psn is 2444032379) within 500ms, but saw only other packets, the last of them ACK_CC ack_psn=2444032379 cack_psn=2444032379 spdcid=24801 dpdcid=14067 DEFAULT_RESPONSE RC_OK message_id=1 modified_length=8
  broken on 2 of 2 occasions
  again:   uetdrill run ses/atomic-size --dut sample.ini --fault atomic-rounds-length --seed 1
  capture: ses/atomic-size.pcapng
</failure>
    </testcase>
    <testcase classname="uetdrill.ses" name="ses/bad-key">
      <system-out>PASS ses/bad-key  A key that selects no buffer is refused [SES-005 x4, SES-228 x2]
</system-out>
    </testcase>
    <testcase classname="uetdrill.ses" name="ses/disabled-generation">
      <skipped message="the feature &#39;generations&#39; is not declared">SKIP ses/disabled-generation  the feature &#39;generations&#39; is not declared
</skipped>
    </testcase>
    <testcase classname="uetdrill.cms" name="cms/credit-obeyed">
      <system-out>PASS cms/credit-obeyed  A source sends no more than its credit, resends included [CMS-041 x4, CMS-040 x78]
</system-out>
    </testcase>
    <system-out></system-out>
  </testsuite>
</testsuites>
