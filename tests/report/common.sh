# shellcheck shell=bash
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
PATH=$build_dir/tests/report:$PATH

# WIRE-010 is a MUST of grade A, WIRE-004 a MUST of grade B; WIRE-032 has no level.
# shellcheck disable=SC2034
{
    passing=(test=a/passes covers=WIRE-010 held=WIRE-010 pass=)
    failing=(test=a/fails covers=WIRE-010 failure=WIRE-010 pass=)
    warning=(test=a/warns warning=WIRE-004 pass=)
    skipped=(test=b/skipped covers=WIRE-001 'skip=no agent')
    unsure=(test=b/unsure 'inconclusive=the DUT is silent')
}

# gives FILE FILTER JSON: what jq makes of the file, on one line.
gives() {
    jq -c "$2" "$1" | diff - <(echo "$3")
}

# model NAME LINES: NAME.ini, a profile of the model.
model() {
    printf '[dut]\nattachment = model\n%b\n' "${2-}" >"$1.ini"
}

# valid_junit FILE: it has the form, and its totals are those of its cases.
valid_junit() {
    xmllint --noout --schema "$source_dir/tests/report/junit.xsd" "$1"
    [ "$(xmllint --xpath 'count(//testsuite[@tests = count(testcase) and @errors = count(*/error)
        and @failures = count(*/failure) and @skipped = count(*/skipped)])' "$1")" = 1 ]
}
