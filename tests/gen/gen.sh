#!/bin/bash
# `gen`, and with it the model against the oracle over long runs.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# passes GEN-ARGUMENTS...: 3,000 packets draw no finding, with or without knowing the vantage.
passes() {
    local vantage
    for vantage in target initiator; do
        uetdrill gen --packets 3000 --mtu 1024 --vantage "$vantage" --out made.pcapng "$@"
        exits 0 uetdrill check made.pcapng --strict --vantage "$vantage"
        exits 0 uetdrill check made.pcapng --strict
        has stdout '^UET packets: 3000;'
    done
}

same_seed_same_bytes() {
    local flags=(--op mixed --pdcs 4 --loss 3% --reorder 9)
    uetdrill gen "${flags[@]}" --seed 5 --out one.pcapng
    uetdrill gen "${flags[@]}" --seed 5 --out - >two.pcapng
    uetdrill gen "${flags[@]}" --seed 6 --out three.pcapng
    cmp one.pcapng two.pcapng
    refute cmp -s one.pcapng three.pcapng
}

# field FILE NAME: its values, one a line.
field() { uetdrill decode --format tsv "$1" | awk -v name="$2" '$2 == name {print $3}'; }

does_as_asked() {
    uetdrill gen --packets 500 --size 5000 --pdcs 7 --out made.pcap
    [ "$(tcpdump -nr made.pcap udp dst port 4793 | wc -l)" -eq 500 ]
    [ "$(field made.pcap ses.request_length | sort -u)" = 0x1388 ]
    [ "$(field made.pcap pds.flags.retx | sort -u)" = 0x0 ]
    [ "$(uetdrill decode made.pcap | grep -o 'RUD_REQ.* spdcid=[0-9]*' | sed 's/.*=//' |
        sort -u | wc -l)" -eq 7 ]
    uetdrill gen --packets 500 --loss 5% --out lossy.pcap
    field lossy.pcap pds.flags.retx >flags
    has flags 0x1
}

# deepest DEPTH: prints the most packets that overtook one.
deepest() {
    uetdrill gen --packets 3000 --reorder "$1" --out - | uetdrill decode - |
        sed -n 's/.*RUD_REQ psn=\([0-9]*\) .*/\1/p' |
        awk '{ seen[NR] = $1; ahead = 0
               for (i = NR - 1; i > 0 && i > NR - 50; i--) ahead += seen[i] > $1
               if (ahead > most) most = ahead }
             END { print most + 0 }'
}

reorders_as_deep_as_asked() {
    [ "$(deepest 0)" -eq 0 ]
    [ "$(deepest 1)" -eq 1 ]
    [ "$(deepest 4)" -eq 4 ]
}

refuses_bad_usage() {
    exits 2 uetdrill gen
    has stderr 'needs --out'
    exits 2 uetdrill gen --out x.pcap --fault som-repeat
    has stderr "nearest is 'som-repeated'"
    exits 2 uetdrill gen --out x.pcap --fault roce-no-pad
    has stderr 'only UET endpoints'
    exits 2 uetdrill gen --out x.pcap --loss 100%
    exits 2 uetdrill gen --out x.pcap --size 1GiB
    exits 2 uetdrill gen --out x.pcap --size 64MiB --pdcs 100000
    exits 2 uetdrill gen --out x.pcap --mode uud --op write
    exits 2 uetdrill gen --out absent/x.pcap
    has stderr 'absent/x.pcap: No such file'
    [ -z "$(find . -name 'x.pcap*')" ]
}

rough=(--pdcs 5 --loss 5% --reorder 20)
check "plain writes" passes
check "empty writes, many PDCs" passes --size 0 --pdcs 1500 --loss 1%
check "long writes" passes --size 1MiB --loss 1% --reorder 200
check "heavy loss" passes --loss 40% --reorder 8
for operation in write read send tagged atomic fetch mixed; do
    check "RUD $operation, lost and reordered" passes --op $operation "${rough[@]}"
done
for mode in rod rudi; do
    check "$mode, lost and reordered" passes --mode $mode --op mixed "${rough[@]}"
done
check "uud, lost and reordered" passes --mode uud "${rough[@]}"
check "the same seed gives the same bytes" same_seed_same_bytes
check "count, size, PDCs and loss" does_as_asked
check "the depth of reordering" reorders_as_deep_as_asked
check "bad usage" refuses_bad_usage
finish
