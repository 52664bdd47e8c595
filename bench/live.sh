#!/bin/bash
# bench/live.sh [SECONDS]: `fuzz` and `explore` against `serve` on loopback, for so long each. Run it
# in the build folder, after `make bench/echo`.
set -euo pipefail
export LC_ALL=C
profile=$(dirname "$(realpath "$0")")/../examples/profiles/loopback.ini
seconds=${1:-10}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# rate KEY ARGUMENTS of uetdrill: that count of its results a second, start-up included.
rate() {
    local start=$EPOCHREALTIME count
    count=$(./uetdrill "${@:2}" --time "${seconds}s" --seed 1 --format json | jq ".$1")
    awk "BEGIN { printf \"%.0f\", $count / ($EPOCHREALTIME - $start) }"
}

# row WORK RATE BASELINE-RATE BASELINE
row() {
    awk "BEGIN { printf \"%-32s %6d a second, %5.1f%% of %s (%d)\\n\", \"$1\", $2, 100 * $2 / $3, \"$4\", $3 }"
}

bare=$(bench/echo)
live=$(rate sent fuzz --dut "$profile" --rate 1000000000 --out "$scratch")
row "fuzz --dut, packets" "$live" "$bare" "a bare UDP loop"
for kind in both exhaustive random; do
    inside=$(rate sequences explore --kind $kind)
    live=$(rate sequences explore --kind $kind --dut "$profile")
    row "explore --dut --kind $kind" "$live" "$inside" "the same in process"
done
