#!/bin/bash
# What real rigs do to captures blames no device and hides no fault; and UET that was not judged
# never passes.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

rewrap() { "$build_dir/tests/capture/rewrap" "$@"; }
gen() { uetdrill gen --packets 240 --size 2500 --mtu 1024 --pdcs 3 --reorder 4 --loss 2% "$@"; }

# judged STATUS ARGUMENTS...: prints the counts and the broken rules; the result is in `stdout`.
judged() {
    exits "$1" uetdrill check --format json "${@:2}" >&2
    jq -c '[.packets, .messages, ([.findings[].rule] | unique)]' stdout
}

set_up() {
    gen --out good.pcap
    gen --fault som-repeated --out bad.pcap
    judged 0 good.pcap >good.verdict
    judged 1 bad.pcap >bad.verdict
    has bad.verdict SES-012
}

# editcap -L shortens the recorded length too.
silent_cuts() {
    local size
    for size in 64 96 128 256 1000; do
        editcap -s "$size" -L good.pcap cut.pcapng
        judged 0 cut.pcapng | has - '^\[240,[0-9]+,\[\]\]$'
        has stdout "long frames end at $size bytes"
    done
    editcap -F pcap -s 128 -L bad.pcap - | rewrap erspan1 | judged 1 - | diff bad.verdict -
    rewrap gre <bad.pcap | editcap -s 200 -L - - | judged 1 - | diff bad.verdict -
    gen --port 2887 --protect none --fault som-repeated --out - | editcap -s 128 -L - - | judged 1 -
    has stdout 'UDP port 2887'
}

wrong_lengths_are_no_cut() {
    rewrap overstated <good.pcap | judged 1 - | has - WIRE-007
    uetdrill gen --size 8 --packets 20 --out - | tcpdump -r - -w - 'src host 192.0.2.1' |
        rewrap overstated | judged 1 - | has - WIRE-007
    editcap -r -s 200 -L good.pcap one.pcapng 1
    editcap good.pcap rest.pcapng 1
    mergecap -a -w - one.pcapng rest.pcapng | judged 1 - | has - WIRE-007
}

# joined STATUS GEN-ARGUMENTS...
joined() {
    uetdrill gen --packets 240 --mtu 1024 --reorder 8 --out - "${@:2}" | rewrap one-entropy >apart.pcap
    rewrap joined <apart.pcap >joined.pcap
    judged "$1" apart.pcap >apart.verdict
    judged "$1" joined.pcap | diff apart.verdict -
    has stdout 'GSO or GRO'
}

offload() {
    joined 0
    editcap -s 128 joined.pcap - | judged 0 - | has - '\[\]\]$'
    has stdout 'GSO or GRO'
    joined 0 --protect none --op mixed
    joined 0 --protect none --port 2887 --size 8
    joined 0 --op fetch --size 8
    joined 1 --fault som-repeated
    joined 1 --fault crc-byte-swapped
}

other_traffic() {
    rewrap dns-replies <good.pcap >mixed.pcap
    judged 0 mixed.pcap | diff good.verdict -
    refute grep -q ROCE stdout
    rewrap dns-replies <bad.pcap | judged 1 - | diff bad.verdict -
    tcpdump -r mixed.pcap -w - 'port 53' | exits 3 uetdrill check -
    has stderr 'no UET found'
    rewrap dccp <good.pcap | exits 3 uetdrill check -
    has stderr 'no UET found .* IP protocol 33'
}

# unopened FORM PATTERN
unopened() {
    rewrap "$1" <bad.pcap >wrapped.pcap
    exits 3 uetdrill check wrapped.pcap
    has stderr "$2"
    mergecap -w - good.pcap wrapped.pcap | exits 3 uetdrill check -
    has stdout "^INCONCLUSIVE .*not opened: $2"
}

unjudged_uet() {
    editcap -s 42 good.pcap - | exits 3 uetdrill check -
    has stderr 'snap length of 42 bytes left no PDS header'
    gen --port 43040 --seed 2 --fault som-repeated --out - | editcap -t 10 - elsewhere.pcapng
    judged 1 good.pcap elsewhere.pcapng | has - '^\[480,'
    exits 3 uetdrill check good.pcap elsewhere.pcapng --port 4793
    has stdout '^INCONCLUSIVE elsewhere.pcapng .*43040'
    editcap -r elsewhere.pcapng few.pcapng 1-20
    mergecap -w both.pcapng good.pcap few.pcapng
    exits 3 uetdrill check both.pcapng --out results
    has stderr 'UDP port 43040 seems to carry UET'
    exits 3 uetdrill report results
    exits 0 uetdrill check both.pcapng --port 4793
}

link_frames_vouch_for_nothing() {
    echo '0 01 80 c2 00 00 01 02 00 00 00 00 09 88 08 01 01 00 08 00 00 00 00 00 00 00 10' \
        "$(printf '00 %.0s' {1..34})" | text2pcap -q - pause.pcapng
    exits 0 uetdrill check pause.pcapng
    exits 3 uetdrill check pause.pcapng --port 4793
    printf '[dut]\nip = 192.0.2.2\n' >nic.ini
    exits 3 uetdrill check pause.pcapng --dut nic.ini
    rewrap unknown <good.pcap | editcap -s 30 - unread.pcapng
    mergecap -w - pause.pcapng unread.pcapng | exits 3 uetdrill check -
    has stderr 'reading stopped at EtherType 0x88b6'
}

# The golden captures use the same addresses, ids and PSNs.
independent_captures() {
    local pause file count packets
    for pause in 0.0009 0.5 100; do
        count=0 packets=0
        for file in "$source_dir"/pcaps/good-*; do
            count=$((count + 1))
            editcap -t "$(awk "BEGIN { print $count * $pause }")" "$file" "apart-$((100 + count))"
            packets=$((packets + $(judged 0 "$file" | jq '.[0]')))
        done
        judged 0 apart-* | has - "^\[$packets,[0-9]+,\[\]\]$"
    done
    judged 1 "$source_dir"/pcaps/*.pcap
    jq -e '.captures | all(.files | length == 1) and
        all((.verdict == "pass") == (.id | contains("/good-")))' stdout
    editcap -t 5 good.pcap late.pcapng 1-100
    judged 0 good.pcap late.pcapng | has - '\[\]\]$'
    has stdout 'late.pcapng does not go on with the PDCs'
}

# A fault that lies across two parts is found, even after a pause.
rotated_parts() {
    uetdrill gen --packets 60 --size 20000 --mtu 1024 --fault som-repeated --out long.pcap
    editcap -r long.pcap first.pcapng 1
    editcap -r -t 30 long.pcap second.pcapng 2-60
    uetdrill check long.pcap --format json | jq '[.findings[].frame]' >whole || true
    judged 1 first.pcapng second.pcapng
    jq '[.findings[].frame]' stdout | diff whole -
    refute grep -q 'no state carries over' stdout
}

known_failures() {
    mkdir old new
    cp good.pcap old/a.pcap
    cp bad.pcap old/b.pcap
    printf '*/b.pcap:SES-012  erratum 3\n' >known.txt
    exits 0 uetdrill check old/b.pcap --expect known.txt
    exits 0 uetdrill check old/*.pcap --expect known.txt --out before
    has stdout '^old/b.pcap fails: SES-012 from frame [0-9]+; known: erratum 3'
    exits 0 uetdrill report before
    cp bad.pcap new/a.pcap
    cp good.pcap new/b.pcap
    exits 1 uetdrill check new/*.pcap --expect known.txt --out after
    has stdout '^XPASS \*/b.pcap:SES-012'
    exits 1 uetdrill report --diff before after
    has stdout '^BROKE new/a.pcap  pass -> fail'
    has stdout '^MENDED new/b.pcap  fail -> pass'
    exits 1 uetdrill check old/b.pcap new/a.pcap --expect known.txt
    refute grep -q XPASS stdout
    printf 'old/b.pcap:SES-014  another rule\n' >known.txt
    exits 1 uetdrill check old/*.pcap --expect known.txt
    printf 'old/b.pcap  any rule\n' >known.txt
    exits 0 uetdrill check old/*.pcap --expect known.txt
    editcap -c 50 bad.pcap ring.pcapng
    printf 'ring_00002*:SES-012  any part names the recording\n' >known.txt
    exits 0 uetdrill check ring_* --expect known.txt
}

check "the plain captures" set_up
check "a mirror that cuts frames without saying so" silent_cuts
check "a sender's wrong length is not taken for that" wrong_lengths_are_no_cut
check "datagrams that GSO or GRO joined" offload
check "DNS replies and DCCP are other traffic" other_traffic
check "an unknown EtherType is named" unopened unknown 'EtherType 0x88b6 \(240, likely a tunnel'
check "an unknown type of GRE is named" unopened gre-unknown 'GRE type 0xabcd'
check "a known tunnel is named" unopened gtp 'UDP port 2152 \(240, likely GTP-U'
check "UET that was not judged" unjudged_uet
check "a link frame that passes does not vouch for UET" link_frames_vouch_for_nothing
check "independent captures do not spoil each other" independent_captures
check "rotated parts are one recording" rotated_parts
check "--expect and --diff go by capture" known_failures
finish
