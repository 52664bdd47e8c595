#!/bin/bash
# How well `explore` does, for docs/reference/performance.md. Run it in the build folder, with:
#   variants  1,000,000 sequences, shared between the model and its PDS and SES variants, and their
#             rate on one core, start-up included
#   faults    how many PDS and SES faults a search of 10 s finds, with the suites switched off
set -euo pipefail
export LC_ALL=C
PATH=$PWD:$PWD/bench:$PATH

# ids faults|variants
ids() {
    uetdrill list "$1" --format json | jq -r '.[] | select(.suite == "pds" or .suite == "ses") | .id'
}

# The plain model takes every exhaustive sequence; each variant takes a share under its own seed.
variants() {
    local -a names
    local plain=400000 share seed=1 total=0 name result start
    mapfile -t names < <(ids variants)
    share=$(((1000000 - plain + ${#names[@]} - 1) / ${#names[@]}))
    start=$EPOCHREALTIME
    for name in "" "${names[@]}"; do
        result=$(uetdrill explore ${name:+--variant "$name"} --seed $((seed++)) --strict --format json \
            --sequences "$([ "$name" ] && echo "$share" || echo "$plain")") || {
            echo "a finding against ${name:-the model}" >&2
            return 1
        }
        total=$((total + $(jq .sequences <<<"$result")))
    done
    echo "$total sequences against the model and ${#names[@]} variants, no finding"
    awk "BEGIN { printf \"%.0f sequences a second\\n\", $total / ($EPOCHREALTIME - $start) }"
}

faults() {
    local name status all=0 missed=()
    for name in $(ids faults); do
        all=$((all + 1)) status=0
        uetdrill explore --fault "$name" --time 10s --strict >/dev/null 2>&1 || status=$?
        [ "$status" -eq 1 ] || missed+=("$name")
    done
    echo "$((all - ${#missed[@]})) of $all faults found; missed: ${missed[*]}"
}

for part in "${@:-}"; do
    case $part in
    variants) variants ;;
    faults) faults ;;
    *) echo "usage: bench/explore.sh variants|faults..." >&2 && exit 2 ;;
    esac
done
