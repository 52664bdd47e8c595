#!/bin/bash
# run --certify
# shellcheck source=tests/report/common.sh
. "$(dirname "$0")/common.sh"

# certify STATUS PROFILE ARGUMENT...: leaves that profile's entry in the file `entry`.
certify() {
    local verdicts=(conforms fails '' incomplete)
    exits "$1" uetdrill run --format json --certify "${@:2}"
    gives stdout .certification "{\"profile\":\"$2\",\"verdict\":\"${verdicts[$1]}\"}"
    jq --arg name "$2" '.profiles[] | select(.profile == $name)' stdout >entry
}
causes='[.obstacles[].cause] | unique'

the_model_conforms() {
    certify 0 hpc --variant ack-per-packet
    gives stdout '.profiles | map(.verdict)' '["conforms","conforms","conforms","incomplete"]'
    gives entry '.must_rules | [.warned, .failed, .open, .not_applicable]' '[0,0,0,0]'
    uetdrill list rules --format json >catalogue
    gives catalogue 'map(select(.level == "MUST" and .checked and (.id | test("^(WIRE|PDS|SES|CMS|TSS)"))))
        | length' "$(jq .must_rules.held entry)"
    exits 0 uetdrill run --certify switch
    [ "$(tail -n 1 stdout)" = 'Certification for switch: conforms' ]
}

options_may_be_left_out() {
    model base 'profile = ai_base'
    certify 0 ai-base --dut base.ini
    gives stdout '.profiles | map(.verdict)' '["conforms","not-claimed","not-claimed","not-claimed"]'
    gives entry '.must_rules.not_applicable > 0' true
    # These bind an AI Base device, though their tests also know optional features.
    gives stdout '[.rules[] | select(.rule | IN("PDS-120", "SES-003", "SES-076", "WIRE-048")).verdict]
        | unique' '["pass"]'
}

a_required_feature_may_not() {
    model base 'profile = ai_base'
    certify 1 ai-full --dut base.ini wire/crc-sent
    gives entry '[.obstacles[] | select(.cause == "undeclared").reason]' \
        '["read","fetching_atomic","tagged","deferrable","long_send"]'
    # What HPC misses is no failure of AI Base.
    certify 1 hpc --dut base.ini SES-135
    gives stdout '.profiles[0].verdict' '"incomplete"'
    exits 1 sh -c "$(jq -r '.tests[0].again' stdout)"
    has stdout '^FAIL '
}

a_failure_fails() {
    echo 'WIRE-010 known' >known
    certify 1 ai-base wire/crc-sent --fault crc-byte-swapped --expect known
    gives entry '.obstacles[0] | [.cause, .rules, .tests]' '["failed",["WIRE-010"],["wire/crc-sent"]]'
}

a_gap_is_incomplete() {
    model alone '[agent]\nenabled = no\n[region]\nlength = 1MiB\nkey = 1'
    certify 3 hpc --dut alone.ini
    gives entry "$causes" '["skipped"]'
    gives entry '[.obstacles[] | select(.reason == "needs an agent").rules[]] | index("SES-014") != null' true
    certify 3 switch switch/ecn-dequeue
    gives entry "$causes" '["not-run"]'
    certify 3 switch --dut alone.ini
    printf 'bench switch\ntitle t\ncovers SW-020\nassume 0 "it was dark"\n' >unsure.uet
    certify 3 switch switch unsure.uet
    gives entry '.obstacles | map([.cause, .tests])' '[["inconclusive",["unsure.uet"]]]'
}

atomics_must_be_declared() {
    model vague '[ses]\natomic_opcodes = bor\natomic_datatypes = uint32'
    certify 3 hpc --dut vague.ini SES-130
    gives entry '[.obstacles[] | select(.reason | test("atomic")).rules[]]' '["SES-130"]'
}

overrides_are_listed() {
    model lenient '[rules]\nSES-014 = warn\nPDS-064 = off\nCMS-021 = fail\nSW-020 = off'
    exits 3 uetdrill run --certify ai-full --dut lenient.ini
    [ "$(grep -c '^override: ' stdout)" = 4 ]
    sed -n '/^In the way/,/^MUST/p' stdout | head -n -1 | diff - <(printf '%s\n' \
        'In the way of ai-full:' '  waived by the profile' '    rules: PDS-064' \
        '  downgraded to a warning by the profile' '    rules: SES-014')
}

# WIRE-022 is no MUST, but a wrong layout fails all the same.
a_waived_failure_counts() {
    model lenient '[rules]\nWIRE-022 = off'
    local fault
    fault=$(uetdrill list faults --format json | jq -r 'map(select(.rules == ["WIRE-022"]))[0].id')
    uetdrill run --certify hpc --format json --dut lenient.ini --fault "$fault" WIRE-022 >stdout || true
    gives stdout '[.profiles[2].obstacles[] | select(.cause == "waived").rules]' '[["WIRE-022"]]'
}

ci_sees_it() {
    exits 3 uetdrill run --certify switch switch/ecn-dequeue --format tap --out part
    mv stdout run.tap
    has run.tap '^not ok 2 - certification for switch: incomplete$'
    exits 1 prove --exec cat run.tap
    valid_junit part/junit.xml
    [ "$(xmllint --xpath 'string(//*[@name="switch"]/error/@message)' part/junit.xml)" = incomplete ]
    exits 3 uetdrill report part
    exits 2 uetdrill run --certify ai
    has stderr 'ai-base'
}

check 'the model conforms, on every checkable MUST rule' the_model_conforms
check 'a device without the optional features conforms' options_may_be_left_out
check 'one without a required feature fails' a_required_feature_may_not
check 'a failure fails, even if it is expected' a_failure_fails
check 'what was skipped, left out or inconclusive makes it incomplete' a_gap_is_incomplete
check 'so do atomics that could not be tried' atomics_must_be_declared
check 'so does a MUST that is waived or downgraded, and every override is listed' overrides_are_listed
check 'so does any failure that is waived' a_waived_failure_counts
check 'TAP, JUnit and stored results carry the verdict' ci_sees_it
finish
