#!/bin/bash
# Known failures.
# shellcheck source=tests/report/common.sh
. "$(dirname "$0")/common.sh"

# expecting STATUS LINE ITEM...
expecting() {
    local status=$1
    printf 'version 1\n%s\n' "$2" >known
    shift 2
    exits "$status" reporter --expect=known "$@"
}

what_a_line_covers() {
    local line
    for line in a/fails 'a/*' a WIRE-010 'wire-01?' a/fails:WIRE-010 'a/*:WIRE-*'; do
        expecting 0 "$line  erratum 12" "${failing[@]}"
        has stdout '^XFAIL a/fails'
        has stdout '^  known:   erratum 12$'
    done
    for line in a/fail 'b/*' WIRE-001 b/fails:WIRE-010 a/fails:WIRE-001; do
        expecting 1 "$line  erratum 12" "${failing[@]}"
    done
    expecting 0 'WIRE-010 erratum' failure=WIRE-010 rules=
}

nothing_else_is_hidden() {
    expecting 1 'WIRE-010 erratum' test=a failure=WIRE-010 failure=WIRE-001 pass=
    expecting 1 'WIRE-010 erratum' test=a failure=WIRE-010 'fail=memory differs'
    expecting 3 'b/unsure erratum' "${passing[@]}" "${unsure[@]}"
    expecting 0 'a/fails erratum' --format=json "${failing[@]}"
    gives stdout '[.summary.fail, .expected_failures, .tests[0].verdict]' '[1,1,"fail"]'
}

unexpected_passes() {
    expecting 0 'a/passes erratum' "${passing[@]}"
    has stdout '^XPASS a/passes  unexpected pass; line 2 expects failure: erratum$'
    expecting 0 'WIRE-010 erratum' "${passing[@]}"
    has stdout '^XPASS WIRE-010'
    expecting 0 $'WIRE-010 erratum\na/* erratum\nb/skipped erratum' "${passing[@]}" \
        "${failing[@]}" "${skipped[@]}"
    refute grep XPASS stdout
}

tap_and_junit() {
    expecting 0 $'a/passes one\na/fails two' --format=tap "${passing[@]}" "${failing[@]}"
    has stdout '^ok 1 - a/passes # TODO one$'
    has stdout '^not ok 2 - a/fails # TODO two$'
    prove --exec cat stdout
    expecting 0 'a/fails two' --format=junit "${failing[@]}"
    has stdout 'failures="0"'
    has stdout '<skipped message="expected failure: two"'
}

as_people_type_it() {
    printf '\xef\xbb\xbf# Known\r\nVersion = 1 # so far\r\n\r\n\t A/Fails:\t erratum #12 \r\n' >typed
    exits 0 reporter --expect=typed "${failing[@]}"
    has stdout '^  known:   erratum #12$'
}

mistakes() {
    expecting 2 a/fails "${failing[@]}"
    has stderr "^known:2: 'a/fails' needs a reason"
    expecting 2 'WIRE-0100 erratum' "${failing[@]}"
    has stderr "^known:2: unknown rule 'WIRE-0100'; the nearest is 'WIRE-010'"
    expecting 2 $'\033[31ma/fails erratum' "${failing[@]}"
    has stderr '^known:2: .* control character'
    expecting 2 'version 2' "${failing[@]}"
    has stderr '^known:2: this program reads version 1'
}

check 'a line names a test, a suite, a rule, a glob or a rule in a test' what_a_line_covers
check 'a known failure hides no other verdict' nothing_else_is_hidden
check 'an unexpected pass is reported' unexpected_passes
check 'TAP and JUnit' tap_and_junit
check 'the file as people type it' as_people_type_it
check 'mistakes are refused with their line' mistakes
finish
