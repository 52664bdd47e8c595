#!/bin/bash
# The oracle on other people's traffic, whose faults are known from their own READMEs.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# verdicts CAPTURE STATUS: prints "RULE severity frame,frame..." a line.
verdicts() {
    exits "$2" uetdrill check "$captures/$1.pcap" --format json >&2
    jq -r '.findings | group_by(.rule)[] |
        "\(.[0].rule) \(.[0].severity) \(map(.frame) | sort | join(","))"' stdout
}

# finds CAPTURE LINE...
finds() {
    local capture=$1
    shift
    verdicts "$capture" 1 >found
    printf '%s\n' "$@" | diff - found
}

clean() {
    verdicts "$1" 0 >found
    diff /dev/null found
}

if [ ! -d "$captures/public-uet" ] || [ ! -d "$captures/uet-ns3" ]; then
    skip "other stacks' traffic" "their captures are not here"
    finish
fi

check "the reference provider and SUET: three faults, and no look-alike" \
    finds public-uet/refprov-suet-fix1-close \
    "PDS-088 fail 7,16,23,30,37,44,51,58,65,69" \
    "PDS-100 fail 10,17,24,31,38,45,52,59,66" \
    "PDS-154 fail 70"
check "their short exchange: one ACK that does not echo retx" \
    finds public-uet/refprov-suet-base-null-ack "PDS-088 fail 12"

check "ns-3: the file whose layouts are right passes" clean uet-ns3/rod-write
check "ns-3: a short standard header, once a message" \
    finds uet-ns3/rud-write-multi "WIRE-050 fail 2,10"
check "ns-3: it does not hide resends without retx" \
    finds uet-ns3/rud-request-loss "PDS-070 warn 32,33,34" "WIRE-050 fail 4"
check "ns-3: a last packet shorter than that header" \
    finds uet-ns3/rod-send-multi "WIRE-022 fail 10" "WIRE-050 fail 2"
check "ns-3: a short medium header" finds uet-ns3/rud-send "SES-012 fail 1,3,5,7"
check "ns-3: its resend is reported only for its retx" \
    finds uet-ns3/rud-ack-loss "PDS-070 warn 7" "SES-012 fail 1,3,5"
check "ns-3: reads that carry payload" finds uet-ns3/rud-read "SES-041 fail 1,3"
check "ns-3: tagged sends under the rendezvous opcode" \
    finds uet-ns3/rud-tagged "SES-080 warn 1,3" "WIRE-044 warn 1" "WIRE-050 fail 4"
check "ns-3: NACKs with psn_offset as their id and 0 as Expected_PSN" \
    finds uet-ns3/rod-first-syn-lost "PDS-023 fail 7" "PDS-193 fail 4,7" "WIRE-050 fail 2"
check "ns-3: short RUDI headers" finds uet-ns3/rudi-uud \
    "SES-012 fail 5,6" "WIRE-022 fail 2,4" "WIRE-042 warn 1" "WIRE-046 fail 1,3"
finish
