#!/bin/bash
# Basics, blocking and causes; half-built stacks; and stacks without an agent.
# shellcheck disable=SC2317,SC2016
# shellcheck source=tests/support/wire.sh
. "$(dirname "$0")/../support/wire.sh"

mkdir -p suites/pds
for name in gap-filled duplicate-acked timeout one-traffic-class; do
    cp "$source_dir/suites/pds/$name.uet" suites/pds/
done
cat "$source_dir/suites/pds/crude.faults" - >suites/pds/all.faults <<'END'
fault two-defects
    title  t
    breaks PDS-081
    tamper in request bytes>0 drop
    tamper out request set pds.rsvd=1
end
fault two-at-the-target
    title  t
    breaks SES-030
    tamper out ack set next_hdr=0 pds.rsvd=1
end
fault only-syn
    title  t
    breaks PDS-081
    tamper in request syn=0 drop
end
fault deaf
    title  t
    breaks PDS-081
    tamper in request drop
end
fault hears-nothing
    title  t
    breaks PDS-081
    tamper in any drop
end
fault mute
    title  t
    breaks PDS-081
    tamper out any drop
end
fault long-response
    title  t
    breaks WIRE-025
    tamper out ack next_hdr=RESPONSE set bytes=4
end
fault no-response
    title  t
    breaks SES-030
    tamper out ack set next_hdr=0
end
fault always-ordered
    title  t
    breaks SES-053
    tamper out request next_hdr=REQUEST_STD set pds.type=ROD_REQ
end
END

# few STATUS ARGUMENT...: runs those four tests.
few() {
    UETDRILL_SUITES=$PWD/suites exits "$1" uetdrill run "${@:2}"
}

blocks() {
    few 1 --fault crude-drops-data
    head -n 1 stdout >first
    has first '^Cause 1 of 1: SES-030 .*never finishes.* 2 blocked'
    has stdout '^SKIP pds/gap-filled +blocked by basics/'
    has stdout '^PASS pds/timeout'
    few 1 --fault crude-drops-data --no-blocking
    refute grep 'blocked by' stdout
}

stores_causes() {
    few 1 --fault crude-drops-data --out out
    /usr/bin/python3 -c 'import json
(cause,) = json.load(open("out/results.json"))["causes"]
assert cause["rule"] == "SES-030" and cause["message"] and "pds/gap-filled" in cause["tests"]'
    exits 1 uetdrill report out
    head -n 1 stdout | grep '^Cause 1 of 1'
    has out/index.html 'never finishes'
}

# causes STATUS FAULT PATTERN...
causes() {
    local pattern
    few "$1" --fault "$2"
    for pattern in "${@:3}"; do
        has stdout "^Cause .*$pattern"
    done
}

names_the_culprit() {
    exits 1 uetdrill run basics --fault som-repeated
    has stdout '^Cause 1 of 1: SES-012 .*som is set again.*; so the DUT'
}

tests_a_deaf_initiator() {
    causes 1 deaf 'sends messages of its own, but answers no request'
    has stdout '^PASS pds/timeout'
}

no_variant_breaks_a_basic() {
    local variant
    while read -r variant; do
        exits 0 uetdrill run basics --variant "$variant"
    done < <(sed -n 's/^variant //p' "$source_dir"/suites/{wire,pds,ses}/*.faults)
}

a_target_of_writes() {
    printf '[dut]\nattachment = model\nprofile = none\nfeatures = none
        target_features = rud write relative\n' >target.ini
    few 0 --dut target.ini
    has stdout '^PASS pds/gap-filled'
    has stdout "^SKIP pds/timeout .*'rud' of an initiator is not declared"
}

# The profile of the consortium's test program, with the model in its place.
habits() {
    sed 's/^attachment = .*/attachment = model/; /^interface/d; /^\[commands\]/,$d' \
        "$examples/profiles/uet-ref-prov.ini" >habits.ini
    printf '[agent]\nenabled = no\n' >>habits.ini
}

runs_on_habits() {
    habits
    exits 0 uetdrill run wire pds ses --dut habits.ini --strict
    [ "$(grep -c ^PASS stdout)" -ge 60 ]
    grep -A 1 '^What would lift the skips' stdout | grep -E '^ +[0-9]+  add an \[agent\]$'
}

# Each line: a fault, the rule, and a test that must catch it without an agent.
habits_catch_faults() {
    local fault rule test
    habits
    while read -r fault rule test; do
        uetdrill run "$test" --dut habits.ini --fault "$fault" >stdout || true
        has stdout "^(FAIL|WARN) $test +$rule"
    done <<'END'
delivers-duplicates PDS-071 pds/resend-not-echoed
duplicate-not-acked PDS-071 pds/duplicate-acked
cack-ignored        PDS-090 pds/cack-implies-success
closes-on-nack-04   PDS-123 pds/nack-resend
no-psn-wrap         PDS-060 pds/psn-wrap
mode-ignored        PDS-001 pds/mode-mismatch
close-ignored       PDS-042 pds/close-idle
syn-key-short-id    PDS-023 pds/width-syn-id
END
}

an_echo_shows_memory() {
    habits
    sed -i '/^exits_on_wrong_content/d' habits.ini
    printf 'title t\ncovers SES-050\ntransfer m usual\nawait complete m\nverify memory m\n' >echo.uet
    exits 0 uetdrill run echo.uet --dut habits.ini
    exits 1 uetdrill run echo.uet --dut habits.ini --fault crude-corrupts-data --no-blocking
    has stdout 'bytes of its echo are wrong'
    printf 'title t\ncovers PDS-027\nmessage m usual\nsend m ar=1\nverify untouched m\n' >taken.uet
    exits 1 uetdrill run taken.uet --dut habits.ini
    has stdout 'took the message, and sent it back'
    # Its echo of one case comes so late that it would fall into the next.
    exits 0 uetdrill run wire/unknown-type --dut habits.ini --variant slow-start
}

counts_starts() {
    printf '[dut]\nattachment = model\n[commands]\nper = test\nstart = true\n%s\n' "$1" >counted.ini
    : >starts
}

a_skip_costs_no_restart() {
    counts_starts 'ready = echo >>starts'
    printf 'title t\nvary n = 1..9\nrequire n > 8 "no"\nsync\n' >skips.uet
    uetdrill run skips.uet --dut counted.ini || true
    [ "$(wc -l <starts)" = 1 ]
}

never_ready() {
    counts_starts $'ready = false\nstop = echo >>starts\ntimeout = 50ms'
    few 3 --dut counted.ini
    has stdout '^Cause 1 of 1: .*not ready.* 4 blocked'
    [ "$(wc -l <starts)" = 1 ]
}

check "a case that is skipped costs no restart" a_skip_costs_no_restart
check "a device that does not come up is waited for once" never_ready
check "a broken basic blocks what depends on it, and nothing else" blocks
check "the JSON and the reports have the causes" stores_causes
check "independent defects are separate causes" causes 1 two-defects 'never finishes' 'WIRE-020'
check "a PDC that never leaves its syn phase" causes 1 only-syn 'none that follows with syn=0'
check "a wrong layout, live" causes 1 long-response '1 of 1: .*SES response is 4 bytes too long'
check "ACKs without a response" causes 1 no-response 'ACKs carry no SES response'
check "a simulated device that hears nothing" causes 1 hears-nothing 'takes neither an ACK nor'
check "a simulated device that sends nothing" causes 1 mute 'sends nothing for an operation'
check "another mode than was asked for" causes 3 always-ordered 'asked for RUD, but the DUT sends ROD'
check "the breach that stops a message is its cause" names_the_culprit
check "a device that answers nothing is still tested as an initiator" tests_a_deaf_initiator
check "no legal variant breaks a basic" no_variant_breaks_a_basic
check "features by role" a_target_of_writes
check "a ping-pong program gets at least 60 verdicts, and the skips are grouped" runs_on_habits
check "those tests catch faults" habits_catch_faults
check "an echo stands in for a look at memory" an_echo_shows_memory
need_namespaces "a dead device on a real clock"

# Were each test to wait for its time-out, this would take a quarter of an hour.
dead() {
    sed '/^\[agent\]/,$d' "$examples/profiles/loopback.ini" >dead.ini
    printf '[habits]\nreceives = yes\n' >>dead.ini
    exits 3 "$cable" sh -c 'ip link set lo up && timeout 120 uetdrill run --dut dead.ini'
    has stdout '^Cause 1 of 1: .*the DUT is silent'
    has stdout '^0 passed, 0 failed'
}

# A test that is not blocked, and would wait for an hour.
cuts_short() {
    mkdir -p slow/pds
    cp suites/pds/all.faults slow/pds/
    printf 'title t\ncovers PDS-081\nwait 1h\n' >slow/pds/slow.uet
    sed 's/--agent/& --fault no-response/; s/^profile = .*/profile = none\nfeatures = rud write relative/' \
        "$examples/profiles/loopback.ini" >broken.ini
    UETDRILL_SUITES=$PWD/slow exits 1 "$cable" \
        sh -c 'ip link set lo up && timeout 120 uetdrill run --dut broken.ini'
    has stdout '^SKIP pds/slow +cut short'
}

# One that is certain at once must not hide one that has to recur.
both_on_a_path() {
    sed 's/--agent/& --fault two-at-the-target/; s/^profile = .*/profile = none\nfeatures = none\
target_features = rud write relative/' "$examples/profiles/loopback.ini" >both.ini
    UETDRILL_SUITES=$PWD/suites exits 1 "$cable" \
        sh -c 'ip link set lo up && timeout 120 uetdrill run basics --dut both.ini'
    has stdout '^Cause .*ACKs carry no SES response'
    has stdout '^Cause .*WIRE-020'
}

check "on a real path too, independent defects are separate causes" both_on_a_path
check "a dead device is one cause, and nothing waits for it" dead
check "beside broken basics, a long test is cut short" cuts_short
finish
