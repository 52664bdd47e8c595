<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="uetdrill" tests="3" failures="2" errors="0" skipped="0">
    <testcase classname="uetdrill.wire" name="wire/crc-sent">
      <system-out>PASS wire/crc-sent  ACKs and NACKs end in a correct CRC [WIRE-010 x5]
</system-out>
    </testcase>
    <testcase classname="uetdrill.ses" name="ses/profile-base-options">
      <failure message="SES-131: ses/profile-base-options.uet:8: `expect  complete m`, but it failed with RC_UNSUPPORTED_OP, length 0">FAIL ses/profile-base-options  SES-131 (MUST, grade B): Every profile supports NO_OP, WRITE with hd, both addressing modes, the JobID check and dc.
  frame 4: ses/profile-base-options.uet:8: `expect  complete m`, but it failed with RC_UNSUPPORTED_OP, length 0
  broken on 1 of 2 occasions
  again:   uetdrill run ses/profile-base-options --dut nic.ini --fault no-header-data --certify ai-base --seed 18446744073709551615
  capture: ses/profile-base-options.pcapng
</failure>
    </testcase>
    <testcase classname="uetdrill.certification" name="ai-base">
      <failure message="fails">override: PDS-064 = warn
In the way of ai-base:
  failed
    rules: SES-131
    tests: ses/profile-base-options
  downgraded to a warning by the profile
    rules: PDS-064
  not run
    rules: CMS-048 CMS-005 CMS-041 CMS-040 CMS-080 CMS-075 CMS-014 CMS-001 CMS-011 CMS-061 CMS-060 CMS-063 and 252 more
    tests: cms/both-gates cms/byte-clock cms/ccc-per-rod cms/ceiling cms/classes-apart cms/credit-before-ack cms/credit-carrier cms/credit-granted cms/credit-obeyed cms/credit-replayed cms/credit-request cms/credit-speculative and 284 more
MUST rules: 1 held, 1 failed, 264 open, 25 with no check of their own
</failure>
    </testcase>
    <system-out>XPASS wire/crc-sent  unexpected pass; line 1 expects failure: mended since
override: PDS-064 = warn
In the way of ai-base:
  failed
    rules: SES-131
    tests: ses/profile-base-options
  downgraded to a warning by the profile
    rules: PDS-064
  not run
    rules: CMS-048 CMS-005 CMS-041 CMS-040 CMS-080 CMS-075 CMS-014 CMS-001 CMS-011 CMS-061 CMS-060 CMS-063 and 252 more
    tests: cms/both-gates cms/byte-clock cms/ccc-per-rod cms/ceiling cms/classes-apart cms/credit-before-ack cms/credit-carrier cms/credit-granted cms/credit-obeyed cms/credit-replayed cms/credit-request cms/credit-speculative and 284 more
MUST rules: 1 held, 1 failed, 264 open, 25 with no check of their own
</system-out>
  </testsuite>
</testsuites>
