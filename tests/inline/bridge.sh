#!/bin/bash
# uetdrill inline as a bridge between two models, each in a network namespace of its own.
# shellcheck source=tests/support/wire.sh
. "$(dirname "$0")/../support/wire.sh"
need_namespaces "inline as a bridge"

example=$examples/inline
cables=$example/cables

# The devices keep real timers and are mostly waited for, so the cases run side by side.
declare -A begun=()
begin() {
    mkdir "$1"
    (
        set -eo pipefail
        cd "$1"
        "${@:2}"
    ) >"$1.log" 2>&1 &
    begun[$1]=$!
}

report() {
    cat "$1"
    return "$2"
}

# ended NAME TITLE
ended() {
    wait "${begun[$1]}"
    check "$2" report "$1.log" $?
}

the_example_passes() {
    exits 0 until_conclusive "$example/run" --out out
    has stdout '^2[0-9] passed, 0 failed'
    jq -e '.measurements["bridge.packets"] > 1000 and .measurements["bridge.lost"] == 0' out/results.json
}

# finds FAULT RULE SCENARIO
finds() {
    exits 1 until_conclusive "$example/run" --fault "$1" "$3"
    has stdout "^note: dut 'model 1': findings under.* $2"
    has stdout "^note: peer 'model 2': no finding"
}

# ends_by COMMAND: runs it once the first scenario is over, with the bridge's pid in $bridge.
ends_by() {
    printf '%s\n' 'bench inline' 'title It waits' 'wait 1min' >wait.uet
    cat >inside <<END
uetdrill inline --dut '$example/dut.ini' --peer '$example/peer.ini' lose-first wait.uet \\
    --format tap --out out >tap &
bridge=\$!
until grep -qs '^ok' tap || ! kill -0 \$bridge; do sleep 0.05; done
$1
wait \$bridge
END
    exits 3 "$cables" bash inside
    has tap '^ok 1 .*lose-first'
}

sigint_keeps_the_results() {
    # shellcheck disable=SC2016
    ends_by 'kill -INT $bridge'
    has stderr 'the run was interrupted'
    has tap 'the results so far'
}

a_link_goes_down() {
    ends_by 'ip link set to-peer down'
    has stderr 'the link to the peer went down \(to-peer\)'
}

a_device_dies() {
    printf '%s\n' 'bench inline' 'title It waits' 'wait 1min' >wait.uet
    cp "$example"/{peer.ini,program} .
    sed -i 's/^start = exec/start = timeout -s KILL 2/' peer.ini
    exits 3 "$cables" uetdrill inline --dut "$example/dut.ini" --peer peer.ini wait.uet
    has stderr "the peer 'model 2' died: its commands.start ended with status 137"
}

# The peer resends into the void until the DUT listens.
a_device_starts_late() {
    cp "$example"/{dut.ini,program} .
    sed -i 's/^start = /&sleep 0.6; /' dut.ini
    exits 0 "$cables" uetdrill inline --dut dut.ini --peer "$example/peer.ini" bad-crc
    refute grep 'run again, since a cable' stdout
}

# The two kernels find each other by ARP and neighbour discovery, and talk, only through the bridge.
other_traffic_passes() {
    printf '%s\n' 'bench inline' 'title It drops all UET' 'tamper in any drop' 'tamper out any drop' \
        'wait 1min' >wait.uet
    sed '/^\[commands/,$d' "$example/dut.ini" >dut.ini
    sed '/^\[commands/,$d' "$example/peer.ini" >peer.ini
    cat >inside <<'END'
uetdrill inline --dut dut.ini --peer peer.ini wait.uet >/dev/null 2>&1 &
trap "kill $!" EXIT
on() { nsenter --net="$1" "${@:2}"; }
on "$DUT_NAMESPACE" sh -ec 'ip address add 198.51.100.1/24 dev nic; ip address add 2001:db8::1/64 dev nic nodad'
on "$PEER_NAMESPACE" sh -ec 'ip address add 198.51.100.2/24 dev nic; ip address add 2001:db8::2/64 dev nic nodad'
for address in 198.51.100.2 2001:db8::2; do
    for _ in $(seq 100); do
        on "$DUT_NAMESPACE" bash -c "echo >/dev/udp/$address/9"
        on "$DUT_NAMESPACE" ip neighbour show "$address" | grep REACHABLE && break
        sleep 0.1
    done
done
END
    exits 0 "$cables" bash inside
    has stdout '^198.51.100.2 .*REACHABLE'
    has stdout '^2001:db8::2 .*REACHABLE'
}

a_loop_is_refused() {
    sed '/^\[commands/,$d; s/to-dut/left/' "$example/dut.ini" >dut.ini
    sed '/^\[commands/,$d; s/to-peer/right/' "$example/peer.ini" >peer.ini
    exits 3 unshare -rn sh -ec 'ip link add left type veth peer name right
        ip link set left up
        ip link set right up
        uetdrill inline --dut dut.ini --peer peer.ini lose-first'
    has stderr 'would make a loop'
}

doctor_gives_the_delay() {
    "$cables" uetdrill doctor --dut "$example/dut.ini" --peer "$example/peer.ini" >said || [ $? = 1 ]
    has said 'UET packets passed between the devices'
    has said 'this host adds .* \(median\), .* \(99th percentile\)'
    has said "half the RTO of the peer 'model 2'"
}

begin suite the_example_passes
begin retx finds resend-without-retx PDS-070 lose-first
begin duplicate finds duplicate-not-acked PDS-071 duplicate-resent
begin som finds needs-som-first SES-021 som-last
ended retx "a resend without retx is found"
ended duplicate "a duplicate that draws no ACK is found"
ended som "a target that needs SOM first is found"
begin sigint sigint_keeps_the_results
begin link a_link_goes_down
begin death a_device_dies
ended sigint "SIGINT ends the run, with the results so far"
ended link "so does a link that goes down"
ended death "and a device that dies"
check "a device that starts late is not blamed for what it missed" a_device_starts_late
check "ARP and neighbour discovery pass" other_traffic_passes
check "a cable that would make a loop is refused" a_loop_is_refused
check "doctor says what delay the host adds" doctor_gives_the_delay
ended suite "the example passes the whole suite"
finish
