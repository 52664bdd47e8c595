#!/bin/bash
# The udp attachment on loopback, and the habits of a DUT that is an application.
# shellcheck disable=SC2317,SC2016
# shellcheck source=tests/support/wire.sh
. "$(dirname "$0")/../support/wire.sh"

# Addresses of this run's own, since the UET port is the same for all.
network=127.$(($$ >> 8 & 127 | 128)).$(($$ & 255)).
sed "s/127\.0\.0\./$network/" "$examples/profiles/loopback.ini" >udp.ini
sample=(ses/write-order ses/write-from-dut ses/zero-length ses/datagram)

# passes PROFILE TEST...: none is skipped.
passes() {
    exits 0 uetdrill run --format tap --dut "$@"
    refute grep -E 'SKIP|^not ok' stdout
}

carries_dscp_and_ecn() {
    printf '[dscp]\ntrimmable=10\nno_trim=0\ncontrol=46\ntrimmed=12\n' | cat udp.ini - >dscp.ini
    cat >marked.uet <<'END'
title   Marks cross a socket
covers  PDS-081
message m write length=2*mtu
send    m[0] ar=1 ip.ecn=CE
expect  ack m=1 ip.dscp=46
send    m[1] ip.dscp=12
expect  nack nack_code=TRIMMED|TRIMMED_LASTHOP
END
    passes dscp.ini marked.uet
}

skips_what_it_cannot_see() {
    sed 's/PDS-081/WIRE-003/; s/^expect/await/' answer.uet >checksum.uet
    exits 3 uetdrill run --dut udp.ini checksum.uet
    has stdout 'SKIP.*a UDP socket does not show'
}

keeps_to_one_port() {
    printf '[tester]\nfixed_entropy=yes\n' | cat udp.ini - >fixed.ini
    passes fixed.ini write.uet --out fixed
    uetdrill decode --format tsv fixed/*.pcapng | awk '$2 == "udp.sport" { print $3 }' | sort -u >ports
    [ "$(cat ports)" = 0x12b9 ]
}

# with_serve EXAMPLE: that profile, with `serve` on loopback in place of the real program.
with_serve() {
    cp --no-preserve=mode "$examples"/profiles/*.uet .
    sed "s/^attachment.*/attachment = udp/; s/192\.0\.2\./$network/; /^native/d; /^stop/d
s|^start.*|start = exec \"\$UETDRILL\" serve --dut \"\$UETDRILL_PROFILE\" --ready ready|
s|^ready.*|ready = test -e ready|" "$examples/profiles/$1" >habits.ini
}

ping_pong() {
    with_serve uet-ref-prov.ini
    cat >echo.uet <<'END'
title   A message comes back
covers  SES-021
message m send
send    m[3]
send    m[0]
send    m[2]
send    m[1] ar=1
expect  complete m
expect  request opcode=SEND request_length=4096 eom=1 as back
assert  payload(back, 0, 2) = 0x0001
sync
END
    passes habits.ini echo.uet
    sed 's/^message m send/& length=8/' echo.uet >short.uet
    exits 0 uetdrill run --dut habits.ini echo.uet short.uet
    has stdout 'SKIP.*only messages of 4096 bytes'
}

exits_and_is_restarted() {
    with_serve uet-ref-prov.ini
    printf '[dut]\ntimeout=300ms\n' >>habits.ini
    printf '%s\n' 'title Wrong content' 'covers SES-021' 'message m send data_xor=1' 'send m' \
        'await complete m' 'wait 100ms' 'expect alive' >a-wrong.uet
    exits 3 uetdrill run --dut habits.ini a-wrong.uet echo.uet --out wrong --keep-commands
    has stdout 'INCONCLUSIVE.*a-wrong'
    has stdout 'PASS.*echo'
    grep -rq 'wrong content at byte 0' wrong
}

learns_the_key() {
    with_serve uet-ref-prov-rma.ini
    sed 's/ length=3\*mtu//; s/^send    m\[0\]/&\nsend m[3]/' write.uet >rma.uet
    passes habits.ini rma.uet
    refute grep 'not verified' stdout
    sed -i 's/key=.*/key=1/' uet-ref-prov-key.uet
    exits 3 uetdrill run --dut habits.ini rma.uet
    has stdout 'region cannot be read'
}

serve_ends_in_time() {
    exits 0 timeout 30 uetdrill serve --dut udp.ini --time 50ms --ready gone
    [ ! -e gone ]
    exits 2 uetdrill serve --dut udp.ini --time 50ms --ready udp.ini
    has udp.ini attachment
    exits 2 uetdrill serve --dut udp.ini --fault som-repeatd
    has stderr "nearest is 'som-repeated'"
}

check "tests pass over UDP sockets" passes udp.ini "${sample[@]}"
check "DSCP and ECN cross both ways" carries_dscp_and_ecn
check "a rule on fields that a socket hides is skipped" skips_what_it_cannot_see
check "fixed_entropy keeps to one source port" keeps_to_one_port
check "a ping-pong program is tested with the messages that it takes" ping_pong
check "one that exits on wrong content is restarted, and its last words kept" exits_and_is_restarted
check "a key sent in band is learned by the set-up script" learns_the_key
check "serve keeps to its time, and refuses bad options" serve_ends_in_time
finish
