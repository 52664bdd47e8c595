#!/bin/bash
# No command replaces an input or somebody else's file, and a folder holds one whole result.
# shellcheck source=tests/report/common.sh
. "$(dirname "$0")/common.sh"

# refused PATTERN FOLDER COMMAND...: it exits 2 with that message, and the folder is as it was.
refused() {
    rm -rf before
    cp -a "$2" before
    exits 2 "${@:3}"
    has stderr "$1"
    diff -r --no-dereference before "$2"
}

inputs_stay() {
    model nic
    exits 0 uetdrill run wire/crc-sent --dut nic.ini --out r
    refused 'is an input' r uetdrill check r/wire/crc-sent.pcapng --out r
    ln -s r/wire/crc-sent.pcapng other-name
    refused 'is an input' r uetdrill check other-name --out r/.
    refused 'is an input' r bash -c 'uetdrill check - --out r <r/wire/crc-sent.pcapng'
    refused 'is an input' r uetdrill run wire/crc-sent --dut r/inputs/profile.ini --out r
    refused 'is an input' r uetdrill run r/inputs/wire/crc-sent.uet --out r
    exits 0 uetdrill run wire/crc-sent --shard 1/1 --out shard
    refused 'is an input' shard uetdrill report --merge shard --out shard
    mkdir rig
    cp nic.ini rig
    refused 'is an input' rig uetdrill gen --dut rig/nic.ini --packets 2 --out rig/nic.ini
}

excerpt_gives_way() {
    mkdir c
    uetdrill gen --packets 100 --fault som-repeated --out c/findings.pcapng
    cp c/findings.pcapng copy
    exits 1 uetdrill check c/findings.pcapng --out c
    has stdout 'capture: c/findings-2.pcapng'
    cmp copy c/findings.pcapng
    test -s c/findings-2.pcapng
}

others_files_stay() {
    local name
    model started '[commands]\nstart = touch was-started'
    for name in index.html junit.xml results.json manifest.sha256 manifest.sig; do
        mkdir "with-$name"
        echo '{"tool": "another", "files": []}' >"with-$name/$name"
        refused 'did not write it' "with-$name" \
            uetdrill run wire/crc-sent --dut started.ini --out "with-$name"
    done
    refute test -e was-started
    mkdir mine
    echo mine | tee mine/{compare.html,fuzz-state.json,a.pcapng}
    # A capture with tcpdump's header, of 2023.
    printf '\xd4\xc3\xb2\xa1\2\0\4\0\0\0\0\0\0\0\0\0\0\0\4\0\1\0\0\0\0\0\0\x65' >mine/a.pcap
    refused 'did not write it' mine uetdrill gen --packets 2 --out mine/a.pcap
    refused 'did not write it' mine uetdrill gen --packets 2 --out mine/a.pcapng
    refused 'did not write it' mine uetdrill report --compare r r --out mine
    refused 'did not write it' mine uetdrill fuzz --dut nic.ini --rounds 1 --out mine
    refused 'did not write it' with-index.html uetdrill inline inline/mark --out with-index.html
    model traced '[link]\ntraces = traces'
    exits 0 uetdrill run link/llr-init --dut traced.ini
    exits 0 uetdrill run link/llr-init --dut traced.ini
    echo mine | tee traces/*.trace
    refused 'did not write it' traces uetdrill run link/llr-init --dut traced.ini
}

own_files_go() {
    local name
    for name in own.pcap own.pcapng; do
        uetdrill gen --incast 2 --size 5000 --out "$name"
        uetdrill gen --packets 2 --out "$name"
        uetdrill gen --packets 9 --out "$name"
        uetdrill gen --packets 9 --out fresh-"$name"
        cmp "$name" fresh-"$name"
    done
    exits 0 uetdrill report --compare r r --out r
    exits 0 uetdrill report --compare r r --out r
}

a_list_is_only_a_claim() {
    local name names=(data.csv src/main.c inputs/notes.md lab.pcapng wire/crc-sent.pcapng)
    exits 0 uetdrill run wire/crc-sent --out claimed
    mkdir claimed/src
    for name in "${names[@]}"; do echo mine >"claimed/$name"; done
    jq '.files += $ARGS.positional' claimed/results.json --args "${names[@]}" >edited
    mv edited claimed/results.json
    exits 0 uetdrill run wire/crc-sent --out claimed
    for name in "${names[@]}"; do has "claimed/$name" '^mine$'; done
    gives claimed/results.json '.tests[0].capture' '"wire/crc-sent-2.pcapng"'
}

# The profile's command starts a second run while the first has the folder.
one_run_at_a_time() {
    # shellcheck disable=SC2016
    model twice '[commands]\nper = test\nstart = true
stop = "$UETDRILL" run wire/crc-checked --out both 2>second; echo $? >status'
    exits 0 uetdrill run wire/crc-sent --dut twice.ini --out both
    has status '^2$'
    has second 'another uetdrill is writing there'
    gives both/results.json '.tests | map(.id)' '["wire/crc-sent"]'
}

# The last four renames are the swap.
killed_in_the_swap() {
    local count total
    exits 1 reporter --out=earlier "${failing[@]}" "${passing[@]}"
    cp -r earlier later
    strace -o calls -e '?rename,renameat,renameat2' reporter --out=later test=a/fails pass=
    total=$(grep -c ^rename calls)
    for ((count = total - 3; count <= total; count++)); do
        rm -rf swapped
        cp -r earlier swapped
        exits 137 strace -o /dev/null -e "inject=?rename,renameat,renameat2:signal=KILL:when=$count" \
            reporter --out=swapped test=a/fails pass=
        flock swapped true
        diff -r -x 'incomplete.*' -x 'earlier.*' later swapped
    done
}

check 'no output takes the place of an input, under any of its names' inputs_stay
check 'a capture that has the name of the excerpt stays' excerpt_gives_way
check "other programs' files are refused before a device is started" others_files_stay
check 'files that uetdrill wrote are replaced' own_files_go
check 'results.json cannot have a file removed by listing it' a_list_is_only_a_claim
check 'a second run into a folder is refused' one_run_at_a_time
if ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null true 2>/dev/null; then
    ASAN_OPTIONS=detect_leaks=0 check 'a swap that is killed is finished' killed_in_the_swap
else
    skip 'a swap that is killed' 'needs strace'
fi
finish
