#!/bin/bash
# The rows of docs/reference/performance.md for `replay --blind`: top speed on a veth pair in a network
# namespace of its own, against `tcpreplay -t -K`. `make bench` runs it in the build folder.
# Each tool's own figure for the time spent sending counts, so tcpreplay's preloading is free,
# while our reading of the file is not. ROUNDS sets how often each runs; the best time counts.
set -euo pipefail
export LC_ALL=C

rounds=${ROUNDS:-7}
PATH=$PWD:$PATH:/usr/sbin
cable=$(dirname "$(realpath "$0")")/../examples/veth/cable

if [ "${1-}" != --cabled ]; then
    if ! command -v tcpreplay >/dev/null || ! "$cable" true 2>/dev/null; then
        echo "replay --blind: not measured; that needs tcpreplay and network namespaces"
        exit 0
    fi
    exec "$cable" "$0" --cabled
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# What the kernel has taken for the cable, whether or not the far end kept it.
frames_sent() {
    awk '$1 == "tester0:" { print $11 + $13 }' /proc/net/dev
}

# seconds PACKETS COMMAND...: the time that it reports, provided that it sent them all.
seconds() {
    local packets=$1 before
    shift
    before=$(frames_sent)
    "$@" >said 2>&1 || { cat said >&2; return 1; }
    sed -nE 's/.* in ([0-9.]+) s.*/\1/p' said
    [ $(($(frames_sent) - before)) -eq "$packets" ] && return
    echo "$1 did not send $packets frames" >&2
    return 1
}

# compare WORK SIZE PACKETS
compare() {
    uetdrill gen --out load.pcap --size "$2" --packets "$3" --pdcs 1000 --loss 1% --reorder 16
    for _ in $(seq "$rounds"); do
        seconds "$3" uetdrill replay --blind --rate top --interface tester0 load.pcap >>ours
        seconds "$3" tcpreplay -t -K -i tester0 load.pcap >>theirs
    done
    awk -v work="$1" -v ours="$(sort -g ours | head -n 1)" -v theirs="$(sort -g theirs | head -n 1)" 'BEGIN {
        printf "%-26s %7.2f x   at-least    1  %-6s  %s s; tcpreplay -t -K %s s\n", work,
            theirs / ours, (theirs >= ours ? "met" : "MISSED"), ours, theirs
    }'
    rm load.pcap ours theirs
}

compare "replay --blind, 4 KiB" 4096 100000
compare "replay --blind, 8 bytes" 8 300000
