#!/bin/bash
# Agents and commands that misbehave, and profiles that cannot be run.
# shellcheck disable=SC2317,SC2016
# shellcheck source=tests/support/wire.sh
. "$(dirname "$0")/../support/wire.sh"

hello='echo uetdrill-agent version=1'
reset='read -r line; echo ok'

# model_with LINES
model_with() {
    printf '[dut]\nattachment = model\n%s\n' "$1" >dut.ini
}

# bad_agent COMMAND PATTERN [TIMEOUT]
bad_agent() {
    model_with "[agent]
timeout = ${3-20s}
command = $1"
    exits 3 uetdrill run --dut dut.ini write.uet
    has stdout "$2"
}

unsupported_skips() {
    bad_agent "$hello; $reset; while read -r line; do echo unsupported no RMA; done" \
        "(skip|SKIP).*unsupported no RMA"
}

restarts_a_broken_agent() {
    model_with "[agent]
command = echo >>starts; $hello; $reset; read -r line; echo what; sleep 60"
    cp write.uet again.uet
    exits 3 uetdrill run --dut dut.ini write.uet again.uet
    [ "$(wc -l <starts)" = 2 ]
}

keeps_output() {
    model_with "[commands]
per = test
start = echo booted; touch up; exec sleep 60
ready = test -e up
stop = rm up; echo halted"
    exits 0 uetdrill run --dut dut.ini answer.uet --out out --keep-commands
    grep -rq 'booted' out
    grep -rq 'halted' out
    [ ! -e up ]
}

failed_start() {
    model_with "[commands]
start = echo no firmware >&2; exit 7
ready = false"
    exits 3 uetdrill run --dut dut.ini answer.uet
    has stdout "commands.start ended with status 7.*no firmware"
}

never_ready() {
    model_with "[commands]
ready = false
timeout = 100ms"
    exits 3 uetdrill run --dut dut.ini answer.uet
    has stdout "not ready within 100ms"
}

# refused PROFILE PATTERN
refused() {
    printf '%b\n' "$1" >dut.ini
    exits 2 uetdrill run --dut dut.ini answer.uet
    has stderr "$2"
    [ "$(wc -l <stderr)" = 1 ]
}

incomplete_profiles() {
    local udp='[dut]\nattachment=udp\nip=127.0.0.2\n[tester]\nip=127.0.0.1'
    refused '[dut]\natachment = raw' "dut.ini:2: .*the nearest is 'attachment'"
    refused '[dut]\nname = x' 'dut.attachment is missing'
    refused '[dut]\nattachment = raw' 'dut.ip is missing'
    refused "${udp/udp/raw}" 'tester.interface is missing'
    refused "$udp\n[agent]\ncommand=true" 'ses.job_id is missing'
    refused "$udp\n[wire]\nvlan=2" 'need attachment = raw'
}

clash_is_skipped() {
    model_with 'ip = 192.0.2.9'
    printf 'declare wire.ipv6 yes\n' | cat - answer.uet >ipv6.uet
    exits 0 uetdrill run --dut dut.ini answer.uet ipv6.uet
    has stdout 'SKIP.*dut.ip is an IPv4 address'
    sed -i s/ipv6/ivp6/ ipv6.uet
    exits 2 uetdrill run --dut dut.ini ipv6.uet
}

examples_are_read() {
    uetdrill gen --packets 4 --out some.pcapng
    for profile in "$examples"/*/*.ini; do
        uetdrill decode --dut "$profile" some.pcapng >/dev/null
    done
}

serve_is_an_agent() {
    printf '%s\n' 'register id=1 length=16 pattern=2 key=0x77' 'write id=1 offset=4 data=c0ffee' \
        'read id=1 offset=0 length=7' poll >requests
    exits 0 uetdrill serve --dut "$examples/profiles/model.ini" --agent <requests
    has stdout '^uetdrill-agent version=1$'
    has stdout '^ok key=0x77 '
    has stdout '^ok data=23c1e685c0ffee$'
    [ "$(tail -n 1 stdout)" = ok ]
}

check "an agent that is not there" bad_agent no-such-agent 'status 127.*no-such-agent.*not found'
check "an agent with no greeting" bad_agent 'echo Welcome; cat' "sent 'Welcome' in place of"
check "an agent of a later version" bad_agent 'echo uetdrill-agent version=2; cat' 'speaks version 1'
check "an agent that hangs" bad_agent "$hello; $reset; sleep 60" 'no answer within 300ms' 300ms
check "an agent that dies" bad_agent "$hello; $reset; read -r line; echo oops >&2; exit 9" \
    "asked to register, the agent ended with status 9.*oops"
check "an agent that talks nonsense" bad_agent "$hello; $reset; read -r line; echo fine; cat" \
    "asked to register, the agent sent 'fine'"
check "an agent that refuses" bad_agent "$hello; $reset; read -r line; echo error no memory; cat" \
    "answered 'error no memory'"
check "what an agent does not support is skipped" unsupported_skips
check "a broken agent is started again for the next test" restarts_a_broken_agent
check "the output of start and stop commands is kept" keeps_output
check "a start command that fails is quoted" failed_start
check "a DUT that never gets ready" never_ready
check "a profile that cannot be run gets one line" incomplete_profiles
check "a test that clashes with the profile is skipped" clash_is_skipped
check "every example profile is read" examples_are_read
check "serve --agent answers the protocol" serve_is_an_agent
finish
