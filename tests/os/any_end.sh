#!/bin/bash
# However uetdrill ends, commands.stop runs and no child stays; and no output fills its memory.
# shellcheck source=tests/report/common.sh
. "$(dirname "$0")/../report/common.sh"

# soon COMMAND...: it succeeds within 20 s.
soon() {
    local try
    for ((try = 0; try < 400; try++)); do
        ! "$@" || return 0
        sleep 0.05
    done
    return 1
}

child_is_gone() {
    ! grep -qs '^State:.[^Z]' "/proc/$(cat child)/status"
}

# rig READY: a device that takes no SIGTERM. READY runs once it is up, and finds uetdrill in `pid`.
rig() {
    rm -f child stopped
    model rig "[commands]\nstart = trap '' TERM; echo \$\$ >child; exec sleep 60
ready = test -s child && $1\nstop = echo once >>stopped"
}

signalled() {
    rig "kill -$1 \$(cat pid)"
    # shellcheck disable=SC2016
    exits "$2" env --default-signal=HUP bash -c 'echo $$ >pid; exec uetdrill run wire --dut rig.ini'
    soon child_is_gone
    diff stopped - <<<once
}

both_sides_in_line() {
    rig "kill -HUP \$(cat pid)"
    model other '[commands]\nstop = echo other >>stopped'
    # shellcheck disable=SC2016
    exits 3 env --default-signal=HUP bash -c 'echo $$ >pid; exec uetdrill inline --dut other.ini --peer rig.ini'
    soon child_is_gone
    [ "$(sort -u stopped | xargs)" = 'once other' ]
}

closed_pipe() {
    rig 'test -e closed'
    { env --default-signal=PIPE uetdrill run wire/crc-sent --dut rig.ini 2>stderr || echo $? >status; } |
        { exec <&- && touch closed; }
    has status '^2$'
    diff stopped - <<<once
    soon child_is_gone
}

much_output() {
    # shellcheck disable=SC2016
    model loud '[commands]\nstart = head -c 50M /dev/zero; echo end; stat -L -c %b /dev/fd/3 3>&2 >held; touch up
ready = test -e up'
    exits 0 uetdrill run wire/crc-sent --dut loud.ini --format json --keep-commands
    gives stdout '.tests[0].output | [length, .[-4:]]' '[65535,"end\n"]'
    [ "$(cat held)" -lt 1000 ]
}

daemon_goes_on() {
    model daemon '[commands]\nready = test -e away
start = setsid timeout 60 sh -c "touch away; until test -e ended; do sleep 0.05; done; echo log; touch lives" &'
    exits 0 uetdrill run wire/crc-sent --dut daemon.ini
    touch ended
    soon test -e lives
}

endless_trace() {
    local status=0
    { printf 'uetdrill-trace 1\nrate 100G\n' && yes '0 set lldp on'; } |
        timeout --preserve-status --foreground -k 20 -s TERM 0.5 uetdrill check - >stdout ||
        status=${PIPESTATUS[1]}
    # On a slow machine the signal may come before its handler.
    [ "$status" = 3 ] || [ "$status" = 143 ]
}

check 'after SIGHUP' signalled HUP 3
check 'after SIGKILL' signalled KILL 137
check 'for both devices in line' both_sides_in_line
check 'after a closed pipe' closed_pipe
check 'only the end of much output is held' much_output
check 'a daemon that a command leaves behind can still print' daemon_goes_on
check 'a signal ends a trace that has no end' endless_trace
finish
