#!/bin/bash
# bench/inline.sh [MESSAGES]: `uetdrill inline` against a bare forwarding loop on the same sockets,
# over veth. The bridge has a tamper line that never matches, and judges every packet. Run it in the
# build folder, after `make bench/forward`.
set -eu
PATH=$PATH:/usr/sbin:/sbin
messages=${1:-200000}

if [ -z "${UETDRILL_BENCH_INSIDE-}" ]; then
    unshare -rn true 2>/dev/null || {
        echo "inline: skipped, since network namespaces are refused here"
        exit 0
    }
    UETDRILL_BENCH_INSIDE=1 exec unshare -rn "$0" "$@"
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

number=1
for side in dut peer; do
    ip link add "to-$side" mtu 9000 type veth peer name "$side" mtu 9000
    for end in "to-$side" "$side"; do
        ip link set "$end" addrgenmode none
        ip link set "$end" up
    done
    printf '[dut]\nattachment = raw\nip = 192.0.2.%s\n[tester]\ninterface = to-%s\n' \
        $((number++)) "$side" >"$scratch/$side.ini"
    printf '[wire]\nprotect = crc\n' >>"$scratch/$side.ini"
done
cat >"$scratch/watch.uet" <<'END'
bench   inline
title   No event is due
tamper  out request som=0 eom=1 count=1 drop
wait    10min
END

# through FORWARDER BYTES WINDOW MESSAGES: prints what `forward load` does, the peak KiB, and the
# forwarder's CPU time in nanoseconds.
through() {
    local pid figures
    if [ "$1" = bare ]; then
        bench/forward loop to-dut to-peer &
    else
        ./uetdrill inline --dut "$scratch/dut.ini" --peer "$scratch/peer.ini" \
            "$scratch/watch.uet" >"$scratch/verdict" 2>&1 &
    fi
    pid=$!
    sleep 1
    figures=$(bench/forward load dut peer "$2" "$3" "$4") || figures=
    echo "$figures $(awk '/^VmHWM/ { print $2 }' "/proc/$pid/status") $(cut -d' ' -f1 "/proc/$pid/schedstat")"
    kill "$pid"
    wait "$pid" || true
    # A PDC that has drawn a finding is judged no further, which would flatter the figure.
    [ -n "$figures" ] && { [ "$1" = bare ] || [ "$(grep -c 'no finding' "$scratch/verdict")" = 2 ]; } && return
    cat "$scratch/verdict" >&2
    return 1
}

for bytes in 8 4096; do
    bare=$(through bare $bytes 64 "$messages")
    bridge=$(through inline $bytes 64 "$messages")
    echo "$bytes $bare $bridge" | awk '{
        printf "inline, %d-byte writes: %d frames/s, %.2f of the bare loop (%d);", $1, $7, $7 / $2, $2
        printf " by CPU time %.2f\n", $6 / $11 }'
done
bare=$(through bare 4096 1 $((messages / 10)))
brief=$(through inline 4096 1 $((messages / 10)))
echo "$bare $brief $bridge" | awk -v messages="$messages" '{
    printf "inline, one request at a time: %s us (median) and %s us (99th percentile) from end to end;", $7, $8
    printf " the bare loop %s and %s\n", $2, $3
    printf "inline, peak memory: %d KiB after %d frames, %d KiB after %d\n", $9, messages / 5, $14, 2 * messages }'
