#!/bin/bash
# run --shard, report --merge and report --compare
# shellcheck source=tests/report/common.sh
. "$(dirname "$0")/common.sh"

# as_one_run N ARGUMENT...: N shards, merged, leave the same bytes and exit status as one run.
as_one_run() {
    local count=$1 index status=0
    shift
    rm -rf one whole part*
    uetdrill run "$@" --out one >printed || status=$?
    for ((index = 1; index <= count; index++)); do
        uetdrill run "$@" --shard "$index/$count" --out "part$((count - index))" >/dev/null || true
    done
    exits "$status" uetdrill report --merge part* --out whole
    diff -r one whole
    sed 's|whole/|one/|' stdout | diff printed -
}

merged() {
    model lenient '[rules]\nSES-014 = warn'
    # Within one shard, the line for `wire` would seem to be an unexpected pass.
    printf 'wire known\ncms/first-window mended\n' >known
    as_one_run 3 'wire/traffic-*' cms/first-window --dut lenient.ini --fault som-repeated --shuffle \
        --seed 7 --expect known
    gives whole/results.json '[.summary.fail > 0, (.unexpected_passes | length <= 1)]' '[true,true]'
    as_one_run 3 wire/crc-sent
}

certified() {
    as_one_run 2 --certify switch
    gives part0/results.json .certification.verdict '"incomplete"'
    gives whole/results.json .certification.verdict '"conforms"'
}

shard() {
    uetdrill run --out "$1" --shard "${@:2}" 'wire/crc-*' >/dev/null || true
}

# refused MESSAGE FOLDER...
refused() {
    exits 2 uetdrill report --merge --out never "${@:2}"
    has stderr "$1"
    refute test -e never/results.json
}

only_a_whole_set() {
    shard a 1/3
    shard b 2/3
    shard c 3/3
    exits 0 uetdrill report --merge a b c
    refused 'missing shard: 2/3$' a c
    refused 'missing shards: 1/3, 3/3$' b
    refused 'are both shard 2/3' a b b c
    shard x 3/4
    refused 'differ in the number of shards' a b x
    shard x 3/3 --seed 2
    refused 'differ in --seed' a b x
    shard x 3/3 --variant talkative
    refused 'differ in --variant' a b x
    shard x 3/3 --certify hpc
    refused 'differ in --certify' a b x
    shard x 3/3 wire/native-ip
    refused 'differ in their tests' a b x
    echo 'wire known' >known
    shard x 3/3 --expect known
    refused 'differ in --expect' a b x
    exits 0 uetdrill run wire/crc-sent --out x
    refused 'not the results of' a b x
    jq '.complete = false' c/results.json >x/results.json
    refused 'shard 3/3 did not finish' a b x
    rm -r x && cp -r c x
    jq '.tests[0].capture = "../known"' c/results.json >x/results.json
    refused 'lies outside' a b x
    rm c/wire/*.pcapng
    refused 'c/wire/.*: No such file' a b c
    exits 2 uetdrill run --shard 4/3
    exits 2 uetdrill run --shard -1/3
}

several_rigs() {
    model left 'name = nic'
    model right 'name = nic\nlink_delay = 2us'
    shard a 1/2 --dut left.ini
    shard b 2/2 --dut right.ini
    exits 0 uetdrill report --merge a b --out rigs
    cmp left.ini rigs/inputs/profile.ini
    cmp right.ini rigs/inputs/profile-of-shard-2.ini
    model right 'name = another'
    shard b 2/2 --dut right.ini
    refused "differ in the device's name" a b
}

side_by_side() {
    model lenient 'name = lenient\n[rules]\nWIRE-010 = warn'
    exits 0 uetdrill run wire/crc-sent --out good
    exits 1 uetdrill run wire/crc-sent --fault crc-byte-swapped --out bad
    exits 0 uetdrill run link/pfc-pause --dut lenient.ini --out other
    exits 0 uetdrill report --compare good bad other
    has stdout '^\[3\] lenient \(other; WIRE-010 = warn\)$'
    has stdout '^hpc +incomplete +fails +incomplete$'
    has stdout '^WIRE-010 +pass +fail +not-checked$'
    exits 0 uetdrill report --compare good bad --format json --out both
    gives stdout '.rules | map(select(.rule | IN("WIRE-001", "WIRE-010")) | [.verdicts, .differ])' \
        '[[["pass","pass"],false],[["pass","fail"],true]]'
    has both/compare.html WIRE-010
    exits 3 reporter --out=cut "${passing[@]}" abandon=
    exits 3 uetdrill report --compare good cut/incomplete.*
    has stdout 'did not finish'
    exits 2 uetdrill report --compare good
    exits 2 uetdrill report --compare --merge good bad
}

check 'merged shards are one run, byte for byte' merged
check 'they certify what no shard can' certified
check 'a shard that is missing, repeated, foreign or damaged is an error' only_a_whole_set
check 'shards may reach one kind of device in different ways' several_rigs
check '--compare sets devices side by side' side_by_side
finish
