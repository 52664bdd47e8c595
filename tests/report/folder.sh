#!/bin/bash
# The folder of --out, and the report command that reads it.
# shellcheck source=tests/report/common.sh
. "$(dirname "$0")/common.sh"

contents() {
    exits 1 reporter --out=new/out "${passing[@]}" "${failing[@]}"
    has stdout '^  capture: new/out/a/fails.pcapng$'
    [ "$(cd new/out && find . -type f -name '*.pcapng' | sort | xargs)" = \
        './a/fails.pcapng ./a/passes.pcapng' ]
    refute compgen -G 'new/out/incomplete*'
    gives new/out/results.json '[.complete, .tests[1].capture]' '[true,"a/fails.pcapng"]'
    xmllint --noout new/out/junit.xml
    tshark -r new/out/a/fails.pcapng -Y frame.comment -T fields -e frame.number -e frame.comment |
        diff - <(printf '2\tfail WIRE-010: it is wrong\n')
}

names_stay_inside() {
    exits 0 reporter --out=names --format=json test=../../up pass= test=/top pass= \
        'test=x y' pass= 'test=x?y' pass=
    gives stdout '.tests | map(.capture)' \
        '["_./_./up.pcapng","_top.pcapng","x_y.pcapng","x_y-2.pcapng"]'
}

unfinished_runs() {
    exits 1 reporter --out=kept "${failing[@]}"
    cp -r kept before
    exits 137 reporter --out=kept test=a/fails pass= die=
    gives kept/incomplete.*/results.json '[.complete, .summary.pass]' '[false,1]'
    exits 3 uetdrill report kept/incomplete.*
    exits 3 reporter --out=kept test=a/fails pass= abandon=
    has stdout 'are in kept/incomplete\.'
    # A limit on the size of files stands in for a full disk.
    exits 2 bash -c "trap '' XFSZ; ulimit -f 1; reporter --out=kept test=a/fails pass= >/dev/null"
    has stderr 'File too large'
    diff -r -x 'incomplete.*' before kept
    touch file
    exits 2 reporter --out=file "${passing[@]}"
    has stderr "'file' is not a folder"
}

printed_again() {
    local format
    for format in text tap json junit; do
        exits 1 reporter --format="$format" --out=stored "${passing[@]}" "${failing[@]}" "${unsure[@]}"
        sed 's|stored/||' stdout >first
        exits 1 uetdrill report stored --format "$format"
        diff first stdout
    done
}

differences() {
    exits 1 reporter --out=old test=same pass= test=broke pass= test=gone pass= test=quiet pass= \
        test=mended failure=WIRE-010 pass= test=worse failure=WIRE-010 pass= \
        test=hidden failure=WIRE-010 pass=
    exits 1 reporter --out=now test=same pass= test=broke failure=WIRE-001 pass= test=added pass= \
        test=quiet warning=WIRE-004 pass= test=mended pass= test=hidden skip=why \
        test=worse failure=WIRE-010 failure=WIRE-002 pass=
    exits 1 uetdrill report --diff old now
    has stdout '^BROKE broke  pass -> fail$'
    has stdout '^  newly broken: WIRE-002$'
    has stdout '^MENDED mended  fail -> pass$'
    has stdout '^2 broke, 1 mended, 2 lost, 2 otherwise changed, 1 unchanged$'
    exits 1 uetdrill report --diff old now/results.json --format json
    gives stdout '[.broke, .lost | map(.id)]' '[["broke","worse"],["hidden","gone"]]'
    exits 0 uetdrill report --diff old old
    exits 0 reporter --out=less test=same pass=
    exits 3 uetdrill report --diff old less
}

bad_results() {
    exits 2 uetdrill report --diff old
    exits 2 uetdrill report nowhere
    has stderr 'nowhere: No such file'
    echo '{"schema": 2}' >bad.json
    exits 2 uetdrill report bad.json
    has stderr 'bad.json: schema 2 is newer'
    echo '{"schema": 1, "summary": {}, "tests": [{"id": "a", "verdict": "fine"}]}' >bad.json
    exits 2 uetdrill report bad.json
    has stderr 'test 1 lacks'
    printf '{\n"schema": 1, "tests": [' >bad.json
    exits 2 uetdrill report bad.json
    has stderr 'bad.json:2: not JSON'
}

check 'results, JUnit and a capture per test, with findings as comments' contents
check 'any id gives a file of its own inside the folder' names_stay_inside
check 'an unfinished run looks it, and spares an earlier report' unfinished_runs
check 'stored results print as their run did' printed_again
check '--diff names what broke, was mended or lost its verdict' differences
check 'bad results are refused with the cause' bad_results
finish
