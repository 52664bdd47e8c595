#!/bin/bash
# The switch suite on real interfaces: against Linux as a router, and against `serve`.
# shellcheck disable=SC2317
# shellcheck source=tests/support/wire.sh
. "$(dirname "$0")/../support/wire.sh"
need_namespaces "the switch suite on a wire"
bench=$examples/switch
export SCRATCH=$scratch

# linux POLICY TEST...: leaves the verdicts in stdout.
linux() {
    local policy=$1
    shift
    exits 0 "$bench/linux-router" "$policy" uetdrill run --dut "$bench/linux.ini" "$@"
}

linux_forwards_and_does_not_mark() {
    linux 1 switch/unchanged switch/ecn-{idle,overload} switch/trim switch/ecmp-{udp,native}
    has stdout '^PASS +switch/unchanged'
    has stdout '^PASS +switch/ecn-idle'
    has stdout '^PASS +switch/ecmp-udp'
    has stdout '^WARN +switch/ecmp-native +SW-020'
    has stdout '^WARN +switch/ecn-overload +SW-001'
    has stdout '^SKIP +switch/trim .*switch.trimming'
}

linux_ignores_the_port_under_policy_0() {
    linux 0 switch/ecmp-udp
    has stdout '^WARN +switch/ecmp-udp +SW-020'
}

no_congestion_is_inconclusive() {
    sed 's/^queue_limit.*/queue_limit = 10000/' "$bench/linux.ini" >small.ini
    exits 3 "$bench/linux-router" 1 uetdrill run --dut small.ini switch/ecn-overload
    has stdout 'congestion was never reached'
}

served_model_passes() {
    exits 0 "$bench/cables" uetdrill run --strict --dut "$bench/served.ini" \
        switch/{unchanged,ecn-dequeue,trim-ip-header,classes-dscp,ecmp-native}
    has stdout '^5 passed'
}

served_fault_is_named() {
    SERVE_OPTIONS='--fault trim-stale-ip-header' exits 1 "$bench/cables" \
        uetdrill run --dut "$bench/served.ini" switch/trim-ip-header
    has stdout 'SW-014'
}

if "$bench/linux-router" 1 true 2>/dev/null; then
    check "Linux forwards UET, spreads only UDP, and marks nothing" linux_forwards_and_does_not_mark
    check "Linux does not spread under hash policy 0" linux_ignores_the_port_under_policy_0
    check "without congestion the verdict is inconclusive" no_congestion_is_inconclusive
else
    skip "Linux as a router" "this kernel lacks tbf or multipath routes, or refuses the settings"
fi
check "the model switch passes between real interfaces" served_model_passes
check "and its fault is found there" served_fault_is_named
finish
