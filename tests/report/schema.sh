#!/bin/bash
# results.json against its published schema, and junit.xml against the form that CI servers read.
# shellcheck source=tests/report/common.sh
. "$(dirname "$0")/common.sh"

# The published schema lets later versions add keys. This version must write none that it lacks.
jq 'walk(if type == "object" and has("properties") then .additionalProperties //= false else . end)' \
    "$source_dir/reports/results.schema.json" >closed.json

validate() {
    /usr/bin/python3 -c '
import json, sys, jsonschema
schema = json.load(open("closed.json"))
jsonschema.Draft202012Validator.check_schema(schema)
for path in sys.argv[1:]:
    jsonschema.Draft202012Validator(schema).validate(json.load(open(path)))' "$@"
}

every_command() {
    local folder
    model odd '[rules]\nSES-014 = off\nPDS-064 = warn'
    printf 'wire/crc-sent mended since\nses known\n' >known
    exits 1 uetdrill run --dut odd.ini --fault som-repeated --certify hpc --expect known --strict=must \
        --seed 0xffffffffffffffff --out out/run wire/crc-sent wire/traffic-from-dut switch/ecn-dequeue
    exits 0 uetdrill run cms/first-window cms/first-window link/pfc-pause --shard 1/2 --out out/shard
    exits 1 uetdrill check "$source_dir/pcaps/bad-som-repeated.pcap" --out out/check
    exits 1 uetdrill explore --fault som-repeated --out out/explore
    model plain
    exits 0 uetdrill replay "$source_dir/pcaps/good-writes.pcap" --dut plain.ini --out out/replay
    exits 0 uetdrill selftest roce --out out/selftest
    exits 1 reporter --out=out/mixed lower=WIRE-001 "${passing[@]}" "${failing[@]}" "${warning[@]}" \
        "${skipped[@]}" "${unsure[@]}" test=c failure=WIRE-001 fail=missed
    exits 3 reporter --out=out/nothing rules=
    exits 3 reporter --out=cut "${passing[@]}" abandon=
    for folder in out/* cut/incomplete.*; do
        valid_junit "$folder/junit.xml"
    done
    validate out/*/results.json cut/incomplete.*/results.json "$source_dir/reports/sample/results.json"
}

refuses() {
    jq "$1" out/mixed/results.json >spoilt.json
    refute validate spoilt.json
}

it_can_refuse() {
    refuses '.tests[0].verdict = "fine"'
    refuses 'del(.tests[3].reason)'
    refuses '.findings[0].novel = 1'
    sed 's/failures="2"/failures="1"/' out/mixed/junit.xml >spoilt.xml
    refute valid_junit spoilt.xml
}

if /usr/bin/python3 -c 'import jsonschema' 2>/dev/null; then
    check 'what every command writes is valid' every_command
    check 'what is wrong is not' it_can_refuse
else
    skip 'the schema' 'needs python3-jsonschema'
fi
finish
