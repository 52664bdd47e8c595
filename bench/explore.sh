#!/bin/bash
# bench/explore.sh variants|faults [SEQUENCES]: how well `explore` does against the PDS and SES
# variants, which must draw no finding, or against those faults. Each gets so many sequences, 3,000
# by default. Run it in the build folder.
set -euo pipefail
export LC_ALL=C
sequences=${2:-3000}

# ids faults|variants
ids() {
    ./uetdrill list "$1" --format json | jq -r '.[] | select(.suite == "pds" or .suite == "ses") | .id'
}

variants() {
    local name seed=0 upset=()
    for name in "" $(ids variants); do
        seed=$((seed + 1))
        ./uetdrill explore ${name:+--variant "$name"} --seed $seed --sequences "$sequences" --strict \
            >/dev/null 2>&1 || upset+=("${name:-the model} (--seed $seed)")
    done
    echo "$((seed * sequences)) sequences against the model and $((seed - 1)) variants;" \
        "not clean: ${upset[*]:-none}"
    [ ${#upset[@]} -eq 0 ]
}

faults() {
    local name status all=0 missed=()
    for name in $(ids faults); do
        all=$((all + 1)) status=0
        ./uetdrill explore --fault "$name" --sequences "$sequences" --strict >/dev/null 2>&1 || status=$?
        [ "$status" -eq 1 ] || missed+=("$name")
    done
    echo "$((all - ${#missed[@]})) of $all faults found; missed: ${missed[*]}"
}

case ${1-} in
variants | faults) "$1" ;;
*) echo "usage: bench/explore.sh variants|faults [SEQUENCES]" >&2 && exit 2 ;;
esac
