#!/bin/bash
# The findings of `check`, their order and its exit status are the same for any number of threads.
# SEEDS sets how many sets of captures are drawn.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

faults=(som-repeated cack-one-ahead sack-host-order read-id-unset clears-unanswered)

# result JOBS FILTER ARGUMENTS...: all that `check` gives, with FILTER's output as standard input.
result() {
    local status=0
    rm -rf results
    "$2" <whole.pcap | uetdrill check --jobs "$1" --out results "${@:3}" || status=$?
    echo "exit status $status"
    [ "$status" -le 1 ] || return
    jq 'del(.started, .date)' results/results.json
    [ ! -e results/findings.pcapng ] || cksum results/findings.pcapng
}

# same FILTER ARGUMENTS...
same() {
    local jobs
    result 1 "$@" | sed 's/--jobs 1/--jobs N/' >alone
    for jobs in 2 3 16; do
        result "$jobs" "$@" | sed "s/--jobs $jobs/--jobs N/" | diff alone -
    done
}

# Each 1,024 PDCs have a pair of hosts.
drawn() {
    local seed=$1
    uetdrill gen --seed "$seed" --packets 12000 --pdcs $((seed * 2500)) --op mixed --size 1500 \
        --mtu 1024 --loss 2% --reorder 8 --fault "${faults[seed % ${#faults[@]}]}" --out whole.pcap
    same true whole.pcap
    has alone '^(FAIL|WARN) '
    "$build_dir/tests/oracle/degrade" whole.pcap "$seed" $((seed + 1))
    same true "$seed.pcapng" $((seed + 1)).pcapng
}

streams() {
    same cat -
    same gzip -
    has alone '^exit status 1'
    editcap -c 2500 whole.pcap part.pcapng
    zstd -q --rm part_00001_*
    same true part_*
}

for seed in $(seq "${SEEDS:-3}"); do
    check "seed $seed" drawn "$seed"
done
check "pipes, compressed files and rotated ones" streams
check "--jobs 0 is refused" exits 2 uetdrill check whole.pcap --jobs 0
finish
