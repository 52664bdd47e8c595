#!/bin/bash
# In text, a row of tests that are skipped for one reason shares a line.
# shellcheck disable=SC2317
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

folds() {
    local name
    mkdir -p suites/a suites/b
    for name in a/{1,2,3,4,6,7,8} b/{1,2,3,4,5}; do
        printf 'title t\nrequire 0 "one"\n' >"suites/$name.uet"
    done
    printf 'title t\nsync\n' >suites/a/5.uet
    printf 'title t\nrequire 0 "other"\n' >suites/b/1.uet
    UETDRILL_SUITES=suites exits 3 uetdrill run --out results
    diff - stdout <<'END'
SKIP a/1 and 3 more  one
PASS a/5  t
SKIP a/6  one
SKIP a/7  one
SKIP a/8  one
SKIP b/1  other
SKIP b/2 and 3 more  one
What would lift the skips, largest gain first:
   11  one
    1  other
No message was completed, so this run shows next to nothing. To test more: one.
1 passed, 0 failed, 12 skipped
END
    diff stdout <(uetdrill report results)
    [ "$(uetdrill report results --format tap | grep -c SKIP)" = 12 ]
}

no_noughts() {
    : >empty.pcap
    exits 2 uetdrill check empty.pcap
    refute grep passed stdout
}

check "skipped neighbours are folded, and none is lost" folds
check "an error before the first test comes without a tally" no_noughts
finish
