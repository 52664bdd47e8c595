#!/bin/bash
# The speed table of docs/reference/performance.md. `make bench` runs it in the build folder.
# ROUNDS sets how often each command runs; the captures take about 700 MB under TMPDIR.
set -euo pipefail
export LC_ALL=C

rounds=${ROUNDS:-7}
PATH=$PWD:$PWD/bench:$PATH:/usr/sbin
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# row WORK VALUE UNIT at-most|at-least TARGET DETAIL; VALUE is an awk expression.
row() {
    awk -v work="$1" -v unit="$3" -v sense="$4" -v target="$5" -v detail="$6" "BEGIN {
        value = $2
        met = sense == \"at-most\" ? value <= target : value >= target
        printf \"%-26s %7.2f %-2s  %-8s %4s  %-6s  %s\\n\", work, value, unit, sense, target,
            met ? \"met\" : \"MISSED\", detail
    }"
}

# capture FILE SIZE PACKETS PDCS
capture() {
    uetdrill gen --out "$1" --size "$2" --packets "$3" --pdcs "$4" --loss 1% --reorder 16
}

# against_reading PAYLOADS FILE TARGET
against_reading() {
    local figures ours alone two baseline floor
    figures=$(measure "$rounds" uetdrill check "$2" -- uetdrill check --jobs 1 "$2" -- \
        uetdrill check --jobs 2 "$2" -- baseline "$2" -- floor "$2")
    read -r ours _ alone _ two _ baseline _ floor _ <<<"$figures"
    row "check, $1 payloads" "$ours / $baseline" x at-most "$3" \
        "$ours s; pcap_next_ex $baseline s; mmap and CRC $floor s"
    row "check, $1, two cores" "$alone / $two" x at-least 1.5 "--jobs 1 $alone s; --jobs 2 $two s"
}

capture large.pcap 4096 200000 1000
against_reading "4 KiB" large.pcap 0.8
rm large.pcap

capture small.pcap 8 2000000 1000
against_reading "8-byte" small.pcap 2.0

capture tenth.pcap 8 200000 1000
figures=$(measure "$rounds" uetdrill decode tenth.pcap -- tcpdump -nr tenth.pcap)
read -r ours _ theirs _ <<<"$figures"
row "decode, times as fast" "$theirs / $ours" x at-least 3 "$ours s; tcpdump -nr $theirs s"

figures=$(measure "$rounds" uetdrill check tenth.pcap -- uetdrill check small.pcap)
read -r short short_memory long long_memory <<<"$figures"
row "10 x the packets: time" "$long / $short" x at-most 11 "$short s, then $long s"
row "10 x the packets: memory" "$long_memory / $short_memory" x at-most 1.1 \
    "$short_memory MB, then $long_memory MB"
rm tenth.pcap small.pcap

capture many.pcap 8 1000000 100000
figures=$(measure 1 uetdrill check many.pcap)
read -r _ memory <<<"$figures"
pdcs=$(uetdrill check many.pcap --format json | jq .measurements.pdcs)
row "100,000 open PDCs" "$memory" MB at-most 256 "$pdcs PDCs seen; mapped pages included"
