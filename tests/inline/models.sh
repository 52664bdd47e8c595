#!/bin/bash
# uetdrill inline between two models on virtual time: verdicts, blame, figures and results.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# scenario FILE LINE...
scenario() {
    printf '%s\n' 'bench inline' 'title A scenario' "${@:2}" >"$1"
}

the_suite_passes_and_repeats() {
    exits 0 uetdrill inline --strict --seed 3 --format json
    jq -e '.summary.pass == (.tests | length) and .summary.pass >= 20' stdout
    uetdrill inline --strict --seed 3 --format json | cmp - stdout
    uetdrill inline --strict --seed 4 --format json >other
    refute cmp -s other stdout
}

# blames FAULT RULE: the faulty model is the DUT, so no finding may name the peer.
blames() {
    exits 1 uetdrill inline --fault "$1" --format json
    jq -e --arg rule "$2" '[.tests[].findings[]] | any(.rule == $rule)' stdout
    jq -e '[.tests[].findings[].message] | all(startswith("dut "))' stdout
}

# Only PDS-070 is about the flag.
a_resend_without_retx_is_a_resend() {
    scenario copy.uet 'covers PDS-170' 'await out request (!resent) needs="a request" as first' \
        'tamper out request count=1 drop' 'await out request tampered as lost' \
        'expect out request resent within=4*rto as again' 'assert again.psn = lost.psn'
    exits 0 uetdrill inline copy.uet
    exits 1 uetdrill inline copy.uet black-hole lose-ack lose-ack-of-resend lose-read-data \
        --fault resend-without-retx --format json
    jq -e '[.findings[].rule] | unique == ["PDS-070"]' stdout
}

# The peer's NACK retries run out, and it rightly gives its PDCs up.
a_source_may_give_up() {
    cp -r "$source_dir/suites" .
    printf '%s\n' 'variant long-refusal' 'option pdc_set_up_us 30000' end >suites/pds/own.faults
    UETDRILL_SUITES=suites uetdrill inline --variant long-refusal >stdout || [ $? -eq 3 ]
    has stdout "^note: dut 'model': no finding"
    has stdout "^note: peer 'model': no finding"
}

a_mistaken_fault_blames_no_device() {
    mkdir -p own/pds
    printf '%s\n' 'fault bogus' 'breaks PDS-170' 'tamper out request set ip.ttl=1/(psn-psn)' end >own/pds/own.faults
    cp -r "$source_dir/suites/inline" own
    UETDRILL_SUITES=own exits 3 uetdrill inline lose-first --fault bogus
    has stdout 'own.faults:3'
}

a_missing_trigger_skips() {
    scenario rare.uet 'covers PDS-170' 'await out uud needs="a datagram"'
    exits 3 uetdrill inline rare.uet
    has stdout 'needs traffic from the dut: a datagram'
}

# The model's first time-out is its RTO, and it doubles that.
figures_are_measured_and_plotted() {
    printf '%s\n' '[dut]' 'attachment = model' '[pds]' 'rto = 40ms' >slow.ini
    exits 0 uetdrill inline --dut slow.ini lose-resend --format json
    jq -e '.measurements["dut.resend_after_timeout"] | . > 39e6 and . < 42e6' stdout
    jq -e '.measurements["dut.back_off_percent"] | . > 190 and . < 210' stdout
    printf '%s\n' '[dut]' 'attachment = model' '[cms]' 'mode = nscc' >nscc.ini
    exits 0 uetdrill inline --dut nscc.ini --out out
    local name
    for name in resend_after_nack resend_after_timeout back_off_percent needless_resends ack_delay \
        requests_per_ack window_after_mark_percent window_after_trim_percent entropies; do
        jq -e --arg name "$name" '.measurements | has("dut." + $name) and has("peer." + $name)' \
            out/results.json
    done
    has out/index.html 'peer: time to resend after a NACK'
    uetdrill decode out/inline/lose-first.pcapng >decoded
    has decoded ' retx '
    grep -aq 'dropped by the bridge' out/inline/lose-first.pcapng
}

known_failures_are_expected() {
    echo 'inline/lose-first it does not set retx' >known.txt
    exits 0 uetdrill inline lose-first --fault resend-without-retx --expect known.txt
    exits 1 uetdrill inline lose-last --fault resend-without-retx --expect known.txt
}

tss_says_what_it_cannot_do() {
    printf '%s\n' '[dut]' 'attachment = model' '[wire]' 'protect = tss' >tss.ini
    exits 0 uetdrill inline --dut tss.ini
    has stdout '^19 passed, 0 failed, 2 skipped'
    scenario sealed.uet 'covers PDS-170' 'tamper out request set retx=1'
    exits 3 uetdrill inline --dut tss.ini sealed.uet
    has stdout 'sets retx, which TSS seals'
}

run_leaves_scenarios_out() {
    exits 0 uetdrill run PDS-174
    refute grep inline/ stdout
    exits 2 uetdrill inline "$source_dir/suites/pds/$(cd "$source_dir/suites/pds" && set -- *.uet && echo "$1")"
    has stderr 'is a test for .uetdrill run'
}

nothing_has_a_default() {
    printf '%s\n' '[dut]' 'attachment = raw' 'ip = 192.0.2.1' >a.ini
    printf '%s\n' '[dut]' 'attachment = raw' 'ip = 192.0.2.2' >b.ini
    exits 2 uetdrill inline --dut a.ini
    has stderr 'with --peer'
    exits 2 uetdrill inline --dut a.ini --peer b.ini
    has stderr 'tester.interface'
    exits 2 uetdrill inline --dut a.ini --peer a.ini
    has stderr 'same dut.ip'
}

check "the suite passes, and a seed repeats it" the_suite_passes_and_repeats
check "a resend without retx is held against its sender" blames resend-without-retx PDS-070
check "it still counts as a resend" a_resend_without_retx_is_a_resend
check "a duplicate that draws no ACK too" blames duplicate-not-acked PDS-071
check "a target that needs SOM first too" blames needs-som-first SES-021
check "a correct peer is not blamed for what it was fed" blames delivers-duplicates PDS-072
check "a source that has spent its retries is not blamed" a_source_may_give_up
check "a fault line that cannot be evaluated is named" a_mistaken_fault_blames_no_device
check "a scenario whose trigger never comes is skipped" a_missing_trigger_skips
check "figures are measured for each device, and plotted" figures_are_measured_and_plotted
check "--expect takes known failures" known_failures_are_expected
check "under TSS it works with keys, and seals nothing anew" tss_says_what_it_cannot_do
check "run and inline keep to their own scripts" run_leaves_scenarios_out
check "no interface or address has a default" nothing_has_a_default
finish
