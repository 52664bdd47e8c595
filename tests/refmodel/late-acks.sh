#!/bin/bash
# Coalesced packets behind a guaranteed response: the ACK that a Clear Command sets free is legal.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

cat >turn.uet <<'END'
message f fetching_atomic mode=rod
message m write length=3*mtu mode=rod
send    f ar=1
send    m[0]
send    m[1]
send    m[2] ar=1
expect  complete m for PDS-196
sync
END

cat >echo.uet <<'END'
pdc     p hold_clears=1
message f fetching_atomic on=p
message m write length=2*mtu on=p
send    f ar=1
send    m[0]
send    m[0] retx=1
await   ack ack_psn=m[0].psn
send    control CLEAR_COMMAND on=p payload=f[0].psn
expect  no ack ack_psn=m[0].psn retx=0 for PDS-088
END

check "on ROD it does not follow the ACK of a later packet" exits 0 uetdrill run turn.uet --strict
check "it does not answer a first copy after its resend" exits 0 uetdrill run echo.uet --strict
finish
