#!/usr/bin/env bash
# explore finds nothing in a correct model, and hands back short scripts for a faulty one.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

plain_model_is_clean() {
    exits 0 uetdrill explore --sequences 3000 --strict --format json
    jq -e '.sequences == 3000 and .findings == [] and .summary.pass > 100' stdout
    exits 0 uetdrill explore --sequences 50 --kind exhaustive
    has stdout '50 of 310242 exhaustive sequences'
    has stdout 'initiator, transitions reached: CLOSED>CREATING'
    has stdout 'target, states reached: none; not reached: CLOSED'
}

variants_are_clean() {
    local variant
    for variant in $(uetdrill list variants --format json | jq -r '.[] | select(.suite == "pds") | .id'); do
        exits 0 uetdrill explore --variant "$variant" --sequences 150 --steps 6 --strict
    done
    [ -n "$variant" ]
}

same_seed_same_search() {
    uetdrill explore --sequences 100 --seed 5 >first
    uetdrill explore --sequences 100 --seed 5 | cmp - first
    uetdrill explore --sequences 100 --seed 6 >other
    refute cmp -s first other
}

# shrinks FAULT RULE
shrinks() {
    exits 1 uetdrill explore --fault "$1" --sequences 5000 --out "$1"
    local scripts=("$1"/*.uet)
    [ "${#scripts[@]}" -eq 1 ]
    [ "$(wc -l <"${scripts[0]}")" -lt 15 ]
    has stdout "again: +uetdrill run ${scripts[0]} --fault $1"
    exits 1 uetdrill run "${scripts[0]}" --fault "$1" --seed 99
    has stdout "$2"
    exits 0 uetdrill run "${scripts[0]}"
}

prints_script_without_out() {
    exits 1 uetdrill explore --fault needs-som-first --kind exhaustive
    has stderr '^expect complete'
}

# live STATUS SERVE-OPTIONS ARGUMENTS...: on addresses of this run's own, since the port is fixed.
# The agent's requests first pass the sed script in $requests, if there is one.
live() {
    local net=127.$((192 + $$ / 256 % 60)).$(($$ % 256))
    # shellcheck disable=SC2016 # the single quotes are within double ones
    sed "s/127\.0\.0\./$net./; s/--agent/& $2/; ${requests:+s,= exec,= sed -uE '$requests' |,}" \
        "$source_dir/examples/profiles/loopback.ini" >live.ini
    sed -i "s/^attachment.*/&\ntimeout = ${timeout:-500ms}/" live.ini
    exits "$1" uetdrill explore --dut live.ini --strict "${@:3}"
}

in_company() {
    sed -n 's/^note: \([0-9]*\) ran in company.*/\1/p' stdout
}

brief_waits_blame_nobody() {
    live 0 '' --sequences 100 --steps 2
    has stdout '^note: [0-9]+ showed nothing with waits shorter than dut.grace'
    live 0 '--variant slow-target' --sequences 50 --steps 2
}

brief_waits_find_a_fault() {
    live 1 '--fault needs-som-first' --kind exhaustive --sequences 500 --out live
    has stdout '^FAIL explore/SES-021'
    has stdout 'ran in company'
    exits 1 uetdrill run live/SES-021-*.uet --dut live.ini
}

walks_keep_company() {
    live 0 '' --kind random --sequences 400 --steps 3 --seed 1
    has stdout '^note: 0 of [0-9]+ exhaustive sequences and 400 random walks'
    [ "$(in_company)" -gt 300 ]
    live 0 '' --sequences 20 --steps 1 --in-flight 1
    [ -z "$(in_company)" ]
}

# An agent that takes no channel can start operations only for a walk that runs alone.
declined_walks_run_alone() {
    requests='s/ channel=/ unknown=/' live 1 '--fault header-data-on-rudi' \
        --kind random --steps 1 --seed 1 --time 60s
    has stdout '^FAIL explore/SES-121'
}

# The device ends as it is asked for the buffer of a write of 2 * mtu + 333 bytes.
a_death_is_bisected() {
    timeout=100ms requests='/ length=8653 /Q' live 1 '' --kind exhaustive --sequences 3000 --seed 1 --out dead
    has stdout '^FAIL explore/PDS-081'
    has dead/PDS-081-*.uet '^message . write length=2\*mtu\+333$'
    [ "$(wc -l <dead/PDS-081-*.uet)" -le 4 ]
}

check "at a live device, brief waits draw no finding" brief_waits_blame_nobody
check "and hide none" brief_waits_find_a_fault
check "walks in company draw no finding either" walks_keep_company
check "what the agent declines in company is tried alone" declined_walks_run_alone
check "a batch that kills the device is bisected" a_death_is_bisected
check "the plain model draws no finding, and coverage is reported" plain_model_is_clean
check "no variant draws a finding" variants_are_clean
check "a seed repeats the search" same_seed_same_search
check "a fault of order is shrunk to a script that run repeats" shrinks needs-som-first SES-021
check "a fault of the initiator too" shrinks som-repeated SES-012
check "wrong memory too" shrinks dc-answers-early SES-006
check "without --out the script is printed" prints_script_without_out
finish
