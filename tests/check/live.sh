#!/bin/bash
# `check --interface`, on a veth pair in a network namespace of its own.
if [ -z "${UETDRILL_OWN_NAMESPACE:-}" ] && unshare -rn true 2>/dev/null; then
    UETDRILL_OWN_NAMESPACE=1 exec unshare -rn "$0"
fi
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

set_up() {
    ip link add near mtu 9000 type veth peer name far mtu 9000
    ip link set near up
    ip link set far up
    uetdrill gen --packets 200 --reorder 4 --out good.pcap
    uetdrill gen --packets 200 --fault som-repeated --out bad.pcap
}

# start_watching ARGUMENTS...: sets $watcher once it listens.
start_watching() {
    : >stderr
    uetdrill check --interface far --filter 'udp port 4793' --format json --time 60s "$@" \
        >stdout 2>stderr &
    watcher=$!
    until grep -q watching stderr; do
        kill -0 "$watcher"
        sleep 0.02
    done
}

send() { tcpreplay -q -t -i near "$@" >/dev/null; }

ends_at_the_count() {
    local status=0
    start_watching --count 200
    send bad.pcap
    wait "$watcher" || status=$?
    [ "$status" -eq 1 ]
    jq -e '.packets == 200 and .dropped == 0 and .summary.fail > 0' stdout
}

ends_at_an_interrupt() {
    start_watching
    send good.pcap
    # timeout(1) repeats the signal, and the repeat may come during the last wait for frames.
    kill -INT "$watcher"
    for _ in {1..200}; do
        kill -INT "$watcher" 2>/dev/null || break
    done
    wait "$watcher"
    jq -e '.packets == 200 and .findings == []' stdout
    has stdout 'far: 200 frames captured, 0 dropped by the kernel'
}

ends_in_time() {
    exits 3 uetdrill check --interface far --time 50ms --filter 'udp port 4793'
    has stderr 'no UET found in 0 frames'
}

# A stopped watcher lets its 64 MiB ring overflow.
reports_drops() {
    uetdrill gen --packets 14000 --size 1MiB --mtu 8192 --out flood.pcap
    start_watching
    kill -STOP "$watcher"
    send flood.pcap || true
    kill -CONT "$watcher"
    kill -INT "$watcher"
    wait "$watcher"
    jq -e '.dropped > 0 and .frames + .dropped == 14000' stdout
}

refuses_bad_usage() {
    exits 2 uetdrill check --interface absent0 --time 1s
    has stderr 'absent0: '
    exits 2 uetdrill check --interface far --time 1s --filter 'udp prot'
    exits 2 uetdrill check --interface far good.pcap
    exits 2 uetdrill check good.pcap --time 1s
}

if [ -z "${UETDRILL_OWN_NAMESPACE:-}" ] || ! command -v tcpreplay >/dev/null; then
    skip "watching an interface" "needs unshare -rn and tcpreplay"
    finish
fi
check "a veth pair" set_up
check "--count ends it" ends_at_the_count
check "Ctrl-C ends it, and loses no frame" ends_at_an_interrupt
check "--time ends it" ends_in_time
check "the kernel's drops are reported" reports_drops
check "bad usage" refuses_bad_usage
finish
