#!/bin/bash
# Results that version 0.1.0 wrote and signed still open, verify and can be compared.
# release/signed is such a folder, without its index.html. Never make it anew.
# shellcheck source=tests/report/common.sh
. "$(dirname "$0")/common.sh"
old=$source_dir/tests/report/release

verifies() {
    exits 0 uetdrill verify "$old/signed" --key "$old/lab.pub.pem"
    cp -r --no-preserve=mode "$old/signed" changed
    echo >>changed/results.json
    exits 1 uetdrill verify changed --key "$old/lab.pub.pem"
}

# Every value that was stored comes back. The sums by rule quote the present catalogue.
opens_whole() {
    exits 1 uetdrill report "$old/signed" --format json
    jq -n --slurpfile old "$old/signed/results.json" --slurpfile new stdout '
        $old[0] | del(.rules[] | .text, .level, .grade) | [paths(type != "object" and type != "array")
            as $path | select(getpath($path) != ($new[0] | getpath($path))) | $path]' >lost
    gives lost . '[]'
    exits 1 uetdrill report "$old/signed"
    has stdout '^FAIL ses/profile-base-options  SES-131 '
    has stdout '^XPASS wire/crc-sent'
    has stdout '^Certification for ai-base: fails$'
    exits 1 uetdrill report "$old/signed" --format junit
    valid_junit stdout
}

goes_with_new_results() {
    cp -r --no-preserve=mode "$old/signed" folder
    exits 0 uetdrill run wire/crc-sent ses/profile-base-options --out folder
    refute test -e folder/manifest.sig
    exits 0 uetdrill report --diff "$old/signed" folder
    has stdout '^MENDED ses/profile-base-options'
    exits 0 uetdrill report --compare "$old/signed" folder
    has stdout '^SES-131 +fail +pass$'
}

damage_is_named() {
    jq '.tests[1].findings[0].frame = []' "$old/signed/results.json" >damaged.json
    exits 2 uetdrill report damaged.json
    has stderr 'tests: item 2: findings: item 1: frame: not a count$'
}

check 'a signed folder of 0.1.0 verifies' verifies
check 'its results open whole' opens_whole
check 'they can be replaced by, and compared with, new ones' goes_with_new_results
check 'a value of the wrong type is named' damage_is_named
finish
