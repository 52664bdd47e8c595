#!/bin/bash
# Every capture of pcaps/ gets the verdict that pcaps/expected.json gives.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

expected=$source_dir/pcaps/expected.json

all_are_listed() {
    jq -e '.schema == 1' "$expected"
    diff <(jq -r '.captures[].file' "$expected" | sort) \
        <(cd "$source_dir/pcaps" && printf '%s\n' *.pcap* | sort)
}

is_judged_as_expected() {
    jq -S --arg file "$1" '.captures[] | select(.file == $file).expected' "$expected" >wanted
    exits "$(jq .status wanted)" uetdrill check --format json "$source_dir/pcaps/$1"
    jq -S '{packets, messages, findings: .findings | group_by(.rule) |
        map({key: .[0].rule, value: {severity: .[0].severity, first_frame: .[0].frame}}) |
        from_entries}' stdout | diff <(jq -S 'del(.status)' wanted) -
}

check "every capture has an expected verdict" all_are_listed
for file in $(jq -r '.captures[].file' "$expected"); do
    check "$file" is_judged_as_expected "$file"
done
finish
