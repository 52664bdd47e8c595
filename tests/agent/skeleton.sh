#!/bin/bash
# The skeleton agent, as shipped and filled in, and `doctor --agent` on agents with one mistake each.
# shellcheck disable=SC2317,SC2016
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

cp -r "$source_dir/examples/agent/." .
chmod u+w ./*
cp agent.c agent.shipped
cp device.c device.shipped

# build [EDIT OF agent.c]: with a device that takes everything, and sends nothing.
build() {
    sed -e 's/"unsupported register is not written yet"/"ok key=0x77"/' \
        -e 's/"unsupported [a-z]* is not written yet"/"ok"/' device.shipped >device.c
    sed "${1-}" agent.shipped >agent.c
    make -sB CFLAGS=-O0
}

as_shipped() {
    make -sB CFLAGS='-std=c99 -Wall -Wextra -Werror'
    exits 0 uetdrill doctor --dut agent.ini --agent
    has stdout '^advice .*will be skipped.*register is not written yet'
}

filled_in() {
    build
    exits 0 uetdrill doctor --dut agent.ini --agent
    has stdout '^ok +new buffers hold their patterns'
    has stdout '^ok +after `reset` an id can be used again'
}

# The tester's own lines: a plain write is taken, and so found not to leave; one with dc=1 is not.
takes_what_the_tester_asks() {
    build
    { printf '[dut]\nattachment = model\n' && grep -v '^version' agent.ini; } >dut.ini
    printf 'title t\nvary mode = rud | rod\nstart m write dc=%d\nexpect request for SES-130\n' 0 >plain.uet
    sed 's/dc=0/dc=1/' plain.uet >dc.uet
    exits 1 uetdrill run --dut dut.ini --no-blocking plain.uet dc.uet
    has stdout '^FAIL plain.uet'
    has stdout '^SKIP dc.uet .*only plain messages'
}

reports_an_overrun() {
    build 's/^    return store_data(buffer, 0)/    bytes[length] ^= pattern == 7;\n&/'
    printf '%s\n' 'post id=1 length=5' guards 'post id=2 length=5 pattern=7' guards | ./agent >stdout
    [ "$(grep '^ok' stdout | xargs)" = "ok ok id=2 before=0" ]
}

# finds EDIT PATTERN
finds() {
    build "$1"
    exits 1 uetdrill doctor --dut agent.ini --agent
    has stdout "^PROBLEM .*$2"
}

the_models() {
    printf '[agent]\ncommand = exec "$UETDRILL" serve --agent --dut %s\n' \
        "'$source_dir/examples/profiles/model.ini'" >served.ini
    exits 0 uetdrill doctor --dut served.ini --agent
    has stdout '^ok +`write` changes the bytes'
    exits 2 uetdrill doctor --dut "$source_dir/examples/profiles/model.ini" --agent
    has stderr 'needs agent.command'
}

check "as shipped it builds, and declines what is not written" as_shipped
check "filled in, it passes doctor" filled_in
check "it takes the tester's plain requests, and declines the rest" takes_what_the_tester_asks
check "the model's agent passes doctor" the_models
check "it tells which buffer was overrun" reports_an_overrun
check "a wrong pattern" finds 's/>> 24/>> 16/' 'pattern=2: `read` gives .* at offset 0'
check "an offset that is ignored" finds 's/bytes\[offset + i\]);/bytes[i]);/' 'at offset 16384'
check "a write to the wrong place" finds 's/bytes\[offset + i\] =/bytes[i] =/' 'after `write`'
check "a key that is passed over" finds 's/if (!keys\[i\].was_read/& \&\& 0/' 'given an unknown key'
check "a verb that is passed over" finds 's/"unsupported unknown verb"/"ok"/' 'an unknown verb'
check "no greeting" finds 's/uetdrill-agent version=1/hello/' "sent 'hello'"
finish
