#!/bin/bash
# Two uetdrill-agent-fi processes talk over libfabric's tcp provider on loopback.
# shellcheck disable=SC2317
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

agent=${UETDRILL_AGENT_FI:-$build_dir/uetdrill-agent-fi}
if [ ! -x "$agent" ]; then
    skip "the libfabric agent" "built without libfabric"
    finish
fi
ses='job_id=1 resource_index=15 relative=1'
declare -A to from

strict=$build_dir/tests/agent/strict-agent-fi

# launch_command NAME COMMAND...: starts an agent, and leaves its greeting in $answer.
launch_command() {
    local name=$1 fd
    shift
    mkfifo "$name.in" "$name.out"
    timeout 60 "$@" <"$name.in" >"$name.out" 2>"$name.err" &
    exec {fd}>"$name.in"
    to[$name]=$fd
    exec {fd}<"$name.out"
    from[$name]=$fd
    read -r -t 30 answer <&"$fd"
}

# launch NAME OPTION...
launch() {
    launch_command "$1" "$agent" --provider 'tcp;ofi_rxm' --node 127.0.0.1 --ses 1:0:15 "${@:2}"
}

ask() {
    echo "$2" >&"${to[$1]}"
    read -r -t 30 answer <&"${from[$1]}"
}

# expect NAME REQUEST PATTERN
expect() {
    ask "$1" "$2"
    [[ $answer =~ ^$3$ ]] && return
    echo "$1: '$2' drew '$answer', not '$3'"
    return 1
}

# completes NAME PATTERN
completes() {
    for _ in {1..2000}; do
        ask "$1" poll
        [ "$answer" = ok ] || break
        sleep 0.01
    done
    [[ $answer =~ ^ok\ $2$ ]] && return
    echo "$1: the completion is '$answer', not '$2'"
    return 1
}

# operate ID KEYS...: starts an operation at the initiator and awaits its success.
operate() {
    expect initiator "start id=$1 mode=rud $ses ${*:2}" ok
    completes initiator "id=$1 length=[0-9]+"
}

launch target
launch initiator --peer "${answer#*address=}"
greeting=$answer

greets() {
    [[ $greeting =~ ^uetdrill-agent\ version=1\ address=[0-9a-f]+$ ]]
}

sends() {
    expect target "post id=1 length=100000 $ses" ok
    operate 1 opcode=send length=70000 pattern=1 hd=1 header_data=0xcaa
    completes target "id=1 kind=receive length=70000 hd=1 header_data=0xcaa"
    expect target "read id=1 offset=69998 length=4" "ok data=6e6f0000"
}

matches_tags() {
    expect target "post id=2 length=8 tagged=1 tag=0x99 $ses" ok
    expect target "post id=3 length=8 tagged=1 tag=0x10 ignore=0xf $ses" ok
    operate 2 opcode=tagged_send length=2 data=beef match_bits=0x17
    completes target "id=3 kind=receive length=2 tag=0x17"
    expect target "read id=3 offset=0 length=3" "ok data=beef00"
}

reaches_across_4_gib() {
    expect target "register id=90 length=0 sparse_length=0x100001000 key=0x90 $ses" \
        "ok key=0x90 .* sparse_length=4294971392"
    operate 90 opcode=write length=4 data=0a0b0c0d match_bits=0x90 buffer_offset=0xfffffffe dc=1
    expect target "read id=90 offset=0xfffffffd length=6" "ok data=000a0b0c0d00"
    expect target guards ok
    expect initiator guards ok
}

writes_and_reads() {
    expect target "register id=4 length=4096 key=0x77 $ses" "ok key=0x77 base=0x0 .*"
    operate 3 opcode=write length=4 data=01020304 match_bits=0x77 buffer_offset=8 dc=1
    expect target "read id=4 offset=7 length=6" "ok data=000102030400"
    expect target "write id=4 offset=100 data=c0ffee" ok
    operate 4 opcode=read length=3 match_bits=0x77 buffer_offset=100
    expect initiator "read id=4 offset=0 length=3" "ok data=c0ffee"
    operate 5 opcode=write length=1 match_bits=0x77 hd=1 header_data=5
    completes target "id=4 kind=remote_write (length=1 )?hd=1 header_data=0x5"
}

does_atomics() {
    local at='match_bits=0x77 buffer_offset=200 atomic_datatype=uint8 length=1'
    operate 6 opcode=atomic atomic_opcode=amo_sum data=05 dc=1 "$at"
    operate 7 opcode=fetching_atomic atomic_opcode=amo_prod data=03 "$at"
    expect initiator "read id=7 offset=0 length=1" "ok data=05"
    operate 8 opcode=fetching_atomic atomic_opcode=amo_cswap compare_value=15 swap_value=0x2a "$at"
    expect initiator "read id=8 offset=0 length=1" "ok data=0f"
    expect target "read id=4 offset=200 length=1" "ok data=2a"
}

declines() {
    expect initiator "start id=9 opcode=send mode=rudi length=1 $ses" "unsupported .*"
    expect initiator "start id=9 opcode=no_op mode=rud length=0 $ses" "unsupported .*"
    expect target "register id=9 length=1 job_id=2" "unsupported .*--ses"
    expect target "control action=close" "unsupported .*"
    expect target "post id=4 length=1 $ses" "error id 4 is in use"
    expect target "read id=4 offset=4096 length=1" "error that is beyond buffer 4"
}

resets() {
    expect initiator reset ok
    expect target reset ok
    expect target "read id=4 offset=0 length=1" "error no buffer has id 4"
    sends
}

refuses_bad_usage() {
    exits 2 "$agent" --provider none-such --ses 1:0:15
    has stderr "provider 'none-such' offers no"
    exits 2 "$agent" --provider tcp --ses 1:0
    has stderr "not JOB:PID:INDEX"
}

# port_in GREETING: both address formats have the port in their third and fourth byte.
port_in() {
    local name=${1#*address=}
    echo $((16#${name:4:4}))
}

# sends_to SENDER RECEIVER IP MODE SES
sends_to() {
    expect "$2" "post id=1 length=8 $5" ok
    expect "$1" "start id=1 opcode=send mode=$4 length=2 data=beef peer_ip=$3 $5 ${6-}" ok
    completes "$2" "id=1 kind=receive length=2.*"
    completes "$1" "id=1 length=2"
}

# profile_line FILE PROVIDER: the profile's own agent line, on this host and a software provider.
# The DUT's address becomes 127.16.0.2, and the tester's 127.16.0.1.
profile_line() {
    local line name=${1##*/}-$2 mode=rud address
    line=$(sed -n 's/^command = //p' "$1" | sed -E "s/^ssh .* nic-host //
        s/--provider [^ ]+/--provider '$2'/; s/(192\.0\.2|127\.0\.0)\./127.16.0./")
    [[ $line = *--ordered* ]] && mode=rod
    IFS=: read -ra address < <(grep -oP -- '--ses \K\S+' <<<"$line")
    sed "s/^command = .*/command = $line/" "$1" >profile.ini
    exits 0 uetdrill doctor --dut profile.ini --agent
    has stdout '^ok +new buffers hold their patterns'
    launch_command "$name" sh -c "$line"
    launch_command "$name-peer" "$agent" --provider "$2" --node 127.16.0.1 \
        --service "$(port_in "$answer")" --ses "${address[0]}:${address[1]}:${address[2]}"
    sends_to "$name" "$name-peer" 127.16.0.1 "$mode" \
        "job_id=${address[0]} pid_on_fep=${address[1]} resource_index=${address[2]} relative=1"
    ask "$name" reset
    ask "$name-peer" reset
}

another_port() {
    launch receiver
    launch sender --peer-service "$(port_in "$answer")"
    sends_to sender receiver 127.0.0.1 rud "$ses"
}

strict_provider() {
    local options=(--provider 'tcp;ofi_rxm' --ses 1:0:15) id
    launch_command far "$strict" "${options[@]}" --node 127.16.1.1 --ordered
    launch_command near "$strict" "${options[@]}" --node 127.16.1.2 \
        --service "$(port_in "$answer")" --auth-key 000001
    sends_to near far 127.16.1.1 rud "$ses" 'hd=1 header_data=5'
    has near.err 'Next-Hop Address Resolution'
    has near.err 'opened unordered, auth_key_size=3'
    has far.err 'opened ordered, auth_key_size=0'
    for id in 2 3 4; do
        expect far "post id=$id length=8 $ses" ok
    done
    expect far "register id=5 length=8 $ses" "ok key=.*"
}

nameless_peer() {
    launch_command lost "$strict" --provider 'tcp;ofi_rxm' --ses 1:0:15 --node localhost
    has lost.err "only be a target, since the tester's address is unknown"
    expect lost "start id=1 opcode=send length=1 peer_ip=127.0.0.1 $ses" "error .*give --peer"
    expect lost "post id=2 length=1 $ses" ok
}

busy_endpoint() {
    STRICT_BUSY=1 launch_command busy "$strict" --provider 'tcp;ofi_rxm' --ses 1:0:15 --node 127.0.0.1
    expect busy "post id=1 length=8 $ses" ok
    expect busy reset "unsupported fi_close: .*"
}

check "it greets with its version and address" greets
check "a send with header data" sends
check "tags match, with a wildcard" matches_tags
check "write with delivery complete, read, and a remote completion" writes_and_reads
check "plain, fetching and comparing atomics" does_atomics
check "a sparse region, and guard bytes that stay intact" reaches_across_4_gib
check "what it cannot do is unsupported, and what is wrong is an error" declines
check "a reset forgets the buffers and keeps the address" resets
check "bad usage gets one line" refuses_bad_usage
while read -r profile; do
    for provider in 'tcp;ofi_rxm' 'udp;ofi_rxd'; do
        check "the agent line of ${profile##*/} sends, on $provider" profile_line "$profile" "$provider"
    done
done < <(grep -rl '^command = .*uetdrill-agent-fi' "$source_dir/examples" --include '*.ini')
check "--peer-service gives the tester another port" another_port
check "a provider that prints, wants two queues, has few regions and names of its own" strict_provider
check "a peer that cannot be named is said at the start, and is no crash" nameless_peer
check "an endpoint that will not close asks for a restart" busy_endpoint
for fd in "${to[@]}"; do
    exec {fd}>&-
done
wait
finish
