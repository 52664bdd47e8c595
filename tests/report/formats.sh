#!/bin/bash
# Verdicts, exit statuses and the four formats.
# shellcheck source=tests/report/common.sh
. "$(dirname "$0")/common.sh"

all=("${passing[@]}" "${failing[@]}" "${warning[@]}" "${skipped[@]}" "${unsure[@]}")

exit_statuses() {
    exits 0 reporter "${passing[@]}" "${warning[@]}" "${skipped[@]}"
    exits 1 reporter "${all[@]}"
    exits 3 reporter "${passing[@]}" "${unsure[@]}"
    exits 3 reporter "${skipped[@]}"
    exits 3 reporter rules=
    exits 3 reporter "${passing[@]}" abandon=
    exits 3 reporter test=a warning=WIRE-004 inconclusive=late
    exits 1 reporter test=a 'fail=the fault was missed'
    exits 2 sh -c 'reporter test=a pass= >/dev/full'
}

strictness_and_overrides() {
    exits 1 reporter --strict=all test=a warning=WIRE-032 pass=
    exits 0 reporter --strict=must test=a warning=WIRE-032 pass=
    exits 1 reporter --strict=must "${warning[@]}"
    exits 1 reporter raise=WIRE-004 "${warning[@]}"
    exits 0 reporter --format=json lower=WIRE-010 "${failing[@]}"
    gives stdout '[.findings[0].severity, .overrides]' '["warn",{"WIRE-010":"warn"}]'
    exits 3 reporter --format=json off=WIRE-010 "${failing[@]}"
    gives stdout '[.tests[0].verdict, .findings, .rules[0].breaches]' '["skip",[],1]'
    exits 0 reporter --strict=all off=WIRE-004 "${warning[@]}"
}

text() {
    exits 1 reporter "${all[@]}"
    has stdout '^PASS a/passes  \[WIRE-010 x1\]$'
    has stdout '^FAIL a/fails  WIRE-010 \(MUST, grade A\): .+'
    has stdout '^  frame 2: it is wrong$'
    has stdout '^  again:   uetdrill run --seed 41$'
    has stdout '^INCONCLUSIVE b/unsure  the DUT is silent$'
    tail -n 2 stdout | diff - <(printf '%s\n' '1 passed, 1 failed, 1 skipped' \
        '1 with warnings, 1 inconclusive')
    exits 0 reporter "${passing[@]}"
    [ "$(tail -n 1 stdout)" = '1 passed, 0 failed, 0 skipped' ]
}

text_of_a_capture() {
    local repeats
    mapfile -t repeats < <(yes failure=WIRE-010 | head -n 30)
    exits 1 reporter held=WIRE-001 held=WIRE-010 lacks=WIRE-050 lacks=WIRE-051 "${repeats[@]}" \
        'note=port 49150' rules=
    has stdout '^FAIL WIRE-010 \(MUST'
    has stdout '^  and 25 more$'
    has stdout '^  broken on 30 of 31 occasions$'
    has stdout '^SKIP WIRE-050 WIRE-051: the snap length is short$'
    has stdout '^note: port 49150$'
    has stdout '^1 passed, 1 failed, 2 skipped$'
    refute grep WIRE-001 stdout
}

colour() {
    local on_terminal=(script -qec 'reporter test=a pass=' /dev/null)
    env -u NO_COLOR TERM=xterm "${on_terminal[@]}" >coloured </dev/null
    env NO_COLOR=1 TERM=xterm "${on_terminal[@]}" >plain </dev/null
    env -u NO_COLOR TERM=xterm reporter test=a pass= >>plain
    has coloured $'\033'
    refute grep $'\033' plain
}

json() {
    exits 1 reporter --format=json --seed=0xffffffffffffffff "${all[@]}" \
        test=c covers=WIRE-002 held=WIRE-001 pass=
    gives stdout '[.schema, .complete, .seed]' '[1,true,"18446744073709551615"]'
    gives stdout .summary '{"pass":2,"fail":1,"warn":1,"skip":1,"inconclusive":1}'
    gives stdout '.tests[1] | [.id, .verdict, .rules]' '["a/fails","fail",["WIRE-010"]]'
    gives stdout '.findings | map([.rule, .severity, .frame, .message])' \
        '[["WIRE-010","fail",2,"it is wrong"],["WIRE-004","warn",2,"it is wrong"]]'
    gives stdout '.rules | map([.rule, .verdict, .occasions])' \
        '[["WIRE-001","pass",1],["WIRE-002","skip",0],["WIRE-004","warn",1],["WIRE-010","fail",2]]'
    gives stdout '.tests[1].ladder | map([.from, .summary[:3]])' '[["tester","RUD"],["dut","ACK"]]'
}

# read_as_tap STATUS WORDS ITEM...: prove and automake's driver both agree with the verdicts.
read_as_tap() {
    local status=$1 words=$2
    shift 2
    reporter --format=tap "$@" >run.tap || true
    exits "$status" prove --exec cat run.tap
    refute grep -i 'parse errors' stdout
    sh "$source_dir/build-aux/tap-driver.sh" --test-name t --log-file t.log --trs-file t.trs \
        -- cat run.tap
    [ "$(sed -n 's/^:test-result: //p' t.trs | xargs)" = "$words" ]
}

tap() {
    read_as_tap 0 'PASS PASS SKIP' "${passing[@]}" "${warning[@]}" "${skipped[@]}"
    read_as_tap 1 FAIL "${failing[@]}"
    read_as_tap 1 FAIL "${unsure[@]}"
    read_as_tap 1 FAIL $'test=a # TODO\nok 2' $'inconclusive=\\# SKIP\nok 3'
    exits 3 reporter --format=tap rules=
    has stdout '^Bail out!'
    exits 3 reporter --format=tap "${passing[@]}" abandon=
    has stdout '^Bail out!'
}

junit() {
    exits 1 reporter --format=junit "${all[@]}"
    has stdout 'tests="5" failures="1" errors="1" skipped="1"'
    [ "$(xmllint --xpath 'string(//*[@name="a/fails"]/failure/@message)' stdout)" = \
        'WIRE-010: it is wrong' ]
    exits 3 reporter --format=junit "${passing[@]}" abandon=
    [ "$(xmllint --xpath 'count(//error)' stdout)" = 1 ]
}

foreign_text() {
    local format text=$'<b>&"]]>\033[2J\xff\xc0\x80\xed\xa0\x80\xef\xbf\xbf\xc2\x9b\xc2\xb5\xe2\x82'
    for format in text tap json junit; do
        exits 1 reporter --format="$format" "test=$text" "says=$text" "note=$text" failure=WIRE-010 \
            "fail=$text"
        iconv -f UTF-8 -t UTF-16 stdout >/dev/null
        refute grep $'\033' stdout
        has stdout 'xff'
        has stdout $'\xc2\xb5'
        cp stdout "$format"
    done
    gives json '.findings[0].message[:8]' '"<b>&\"]]>"'
    xmllint --xpath 'string(//testcase/@name)' junit >name
    has name '^<b>&"]]>'
}

check 'exit statuses' exit_statuses
check '--strict and overrides' strictness_and_overrides
check 'text shows a failure and ends in the totals' text
check 'text of a capture counts repeats and is quiet about passes' text_of_a_capture
check 'colour only on a terminal, and never with NO_COLOR' colour
check 'JSON' json
check 'prove and automake read the TAP alike' tap
check 'JUnit' junit
check 'foreign text stays text in every format' foreign_text
finish
