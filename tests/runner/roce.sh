#!/bin/bash
# RoCE in decode and check, on the captures that suites/roce spells out.
# shellcheck disable=SC2317,SC2016
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

uetdrill run roce --out built >/dev/null 2>&1

# figure CAPTURE NAME [OPTION]...
figure() {
    uetdrill check --format json "${@:3}" "$1" | jq ".measurements[\"$2\"]"
}

correct_conversations_pass() {
    exits 0 uetdrill selftest roce
    for capture in built/roce/*.pcapng; do
        exits 0 uetdrill check --strict "$capture"
        has stdout 'UET packets: 0;'
    done
}

a_bad_icrc_fails() {
    exits 1 uetdrill run roce/formats --fault roce-bad-icrc --out bad
    exits 1 uetdrill check bad/roce/formats.pcapng
    has stdout 'FAIL.*ROCE-003'
    uetdrill decode bad/roce/formats.pcapng >lines
    has lines '^16 .*RoCEv2 RC WRITE_ONLY destqp=34 psn=16 .*\[bad ICRC\]'
}

public_icrcs_verify() {
    exits 0 uetdrill check --strict --format json "$captures"/public/roce_scapy_frames.pcap
    [ "$(jq '.rules[] | select(.rule == "ROCE-003") | .occasions' stdout)" = 3 ]
    exits 0 uetdrill check --strict --format json "$captures"/public/roce_icrc_kat.pcap
    [ "$(jq '.rules[] | select(.rule == "ROCE-003") | .occasions' stdout)" = 1 ]
}

# Ours, then tshark's. It shows the AtomicETH's address and key as the RETH's.
fields='bth.opcode bth.opcode bth.se bth.se bth.migreq bth.m bth.padcnt bth.padcnt bth.tver bth.tver
    bth.pkey bth.p_key bth.destqp bth.destqp bth.ackreq bth.a bth.psn bth.psn deth.qkey deth.q_key
    deth.srcqp deth.srcqp reth.address reth.va reth.rkey reth.r_key reth.length reth.dmalen
    atomiceth.address reth.va atomiceth.rkey reth.r_key atomiceth.swap_add atomiceth.swapdt
    atomiceth.compare atomiceth.cmpdt aeth.syndrome aeth.syndrome aeth.msn aeth.msn
    atomicacketh.result atomicacketh.origremdt immdt immdt ieth.rkey ieth icrc invariant.crc
    grh.version grh.ipver grh.length grh.paylen grh.next_header grh.nxthdr grh.hop_limit grh.hoplmt'

agrees_with_tshark() {
    local -A name_of=()
    local ours theirs frame field value columns options=()
    while read -r ours theirs; do
        name_of[$ours]=$theirs
    done < <(xargs -n2 <<<"$fields")
    mapfile -t columns < <(printf '%s\n' "${name_of[@]}" | sort -u)
    for field in "${columns[@]}"; do
        options+=(-e "infiniband.$field")
    done
    mergecap -a -w all.pcapng built/roce/{formats,go-back-n,receiver-not-ready}.pcapng
    uetdrill decode --format tsv all.pcapng | while read -r frame field value; do
        [ -z "${name_of[$field]-}" ] || printf '%s %s %u\n' "$frame" "${name_of[$field]}" "$value"
    done | sort >ours
    tshark -r all.pcapng -T fields -E separator=, -E occurrence=l -e frame.number "${options[@]}" |
        while IFS=, read -ra values; do
            for i in "${!columns[@]}"; do
                value=${values[i + 1]-}
                value=${value/True/1}
                [[ -z $value || ! ${columns[i]} =~ ^(immdt|ieth)$ ]] || value=0x${value//:/}
                [ -z "$value" ] || printf '%s %s %u\n' "${values[0]}" "${columns[i]}" "${value/False/0}"
            done
        done | sort >theirs
    # tshark shows no ICRC where it hands a SEND's payload to another dissector.
    comm -3 ours theirs >differences
    refute grep -v '^[0-9]* invariant.crc' differences
    [ "$(grep -c invariant.crc theirs)" -gt 100 ]
    [ "$(cut -d' ' -f2 ours | sort -u | wc -l)" = "${#columns[@]}" ]
}

dcqcn_is_measured() {
    local capture=built/roce/congestion.pcapng
    [ "$(figure "$capture" roce.ce_marks) $(figure "$capture" roce.cnps)" = "21 2" ]
    [ "$(figure "$capture" roce.mark_to_cnp_us)" = 26 ]
    [ "$(figure "$capture" roce.least_cnp_interval_us)" = 50 ]
    [ "$(figure "$capture" roce.rate_after_cnp)" = 0.5 ]
}

the_mtu_trap_is_named() {
    exits 0 uetdrill check built/roce/mtu-trap.pcapng
    has stdout 'MTU trap.*PSN 801.*4096 bytes.*resent 7 times.*smaller packets arrived'
    [ "$(figure built/roce/go-back-n.pcapng roce.mtu_traps)" = 0 ]
    echo '0 45 00 00 38 00 00 00 00 40 01 00 00 c0 00 02 09 c0 00 02 01 03 04 00 00 00 00 05 dc' \
        '45 00 10 3c 00 00 40 00 40 11 00 00 c0 00 02 01 c0 00 02 02 c0 01 12 b7 10 28 00 00' |
        text2pcap -q -l 101 - icmp.pcap
    exits 3 uetdrill check icmp.pcap
    has stdout 'MTU trap: ICMP reports a hop with an MTU of 1500.* 4156 bytes'
}

awkward_captures_pass() {
    local capture=built/roce/go-back-n.pcapng
    mergecap -w mirrored.pcapng "$capture" "$capture"
    exits 0 uetdrill check --strict mirrored.pcapng
    has stdout '13 RoCE packets were judged, and 13 copies folded'
    [ "$(figure mirrored.pcapng roce.resent_packets)" = 3 ]
    editcap -s 60 built/roce/formats.pcapng snapped.pcapng
    exits 0 uetdrill check --strict snapped.pcapng
    has stdout 'ROCE-003: the capture lacks'
    for frame in 1 2 3 4 5 6 7 8 11 12 13; do
        editcap "$capture" short.pcapng "$frame"
        exits 0 uetdrill check --strict short.pcapng
    done
}

beside_uet() {
    uetdrill gen --packets 50 --out uet.pcapng
    mergecap -w both.pcapng uet.pcapng built/roce/formats.pcapng
    exits 0 uetdrill check --strict --format json both.pcapng
    [ "$(jq -c '[.packets, .measurements["roce.packets"]]' stdout)" = '[50,93]' ]
}

infiniband_is_out_of_scope() {
    # A pcap file of link type 247, with one frame of 8 bytes.
    printf '\xa1\xb2\xc3\xd4\0\2\0\4\0\0\0\0\0\0\0\0\0\0\xff\xff\0\0\0\xf7' >ib.pcap
    printf '\0\0\0\0\0\0\0\0\0\0\0\x08\0\0\0\x08\0\2\0\1\0\x08\0\2' >>ib.pcap
    exits 3 uetdrill check ib.pcap
    has stdout 'native InfiniBand, which is out of scope'
}

the_in_order_habit_fails_correct_uet() {
    uetdrill gen --packets 400 --pdcs 3 --out orderly.pcap
    [ "$(figure orderly.pcap in_order.would_fail --assume-in-order)" = 0 ]
    uetdrill gen --packets 400 --pdcs 3 --reorder 8 --out sprayed.pcap
    exits 0 uetdrill check --strict --assume-in-order sprayed.pcap
    local expected
    expected=$(uetdrill decode sprayed.pcap | awk '/RUD_REQ/ && !/ retx/ {
        for (i = 1; i <= NF; i++) { split($i, pair, "="); field[pair[1]] = pair[2] }
        id = field["spdcid"]; all++
        failed += id in last && field["psn"] != last[id] + 1
        last[id] = field["psn"]
    } END { print failed " of " all }')
    has stdout "would have failed $expected UET request packets"
    refute grep 'failed 0 of' stdout
}

# with TOOL NAME COMMAND...
with() {
    if command -v "$1" >/dev/null; then check "${@:2}"; else skip "$2" "$1 is not installed"; fi
}

check "correct conversations pass, and every rule catches a fault" correct_conversations_pass
check "a bad ICRC fails" a_bad_icrc_fails
if [ -d "$captures/public" ]; then
    check "the ICRCs of real hardware verify" public_icrcs_verify
else
    skip "the ICRCs of real hardware verify" "the public captures are not here"
fi
with tshark "every field agrees with tshark's" agrees_with_tshark
check "DCQCN is measured" dcqcn_is_measured
with text2pcap "the MTU trap is named" the_mtu_trap_is_named
with editcap "mirrored, snapped and lossy captures draw no finding" awkward_captures_pass
with mergecap "RoCE and UET are judged in one capture" beside_uet
check "InfiniBand is named as out of scope" infiniband_is_out_of_scope
check "--assume-in-order counts, and leaves the verdict alone" the_in_order_habit_fails_correct_uet
finish
