#!/bin/bash
# The dissector of `decode --emit-wireshark`, under tshark, against `decode`.
# shellcheck disable=SC2317
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

takes_no_capture() {
    exits 2 uetdrill decode --emit-wireshark uet.lua
    has stderr 'prints to standard output'
    exits 2 uetdrill decode --emit-wireshark --port 0
    [ ! -s stdout ]
}
check "--emit-wireshark refuses what it would ignore" takes_no_capture

if ! tshark --version 2>/dev/null | tr '\n' ' ' | grep -q 'with Lua'; then
    skip "the dissector" "there is no tshark with Lua"
    finish
fi

# shark CAPTURE ARGUMENTS...
shark() {
    HOME=$PWD XDG_CONFIG_HOME=$PWD tshark -n -X lua_script:uet.lua -r "$@" 2>shark.errors
    refute grep -i lua shark.errors >&2
}

# agrees CAPTURE [OPTIONS]: on every field of every frame; the file `theirs` keeps them.
agrees() {
    uetdrill decode --emit-wireshark "${@:2}" >uet.lua
    uetdrill decode --format tsv "$@" | tail -n +2 | sort >ours
    shark "$1" -T pdml | perl "$source_dir/tests/cli/pdml.pl" | sort >theirs
    has ours '(pds|tss)\.type'
    diff ours theirs | head -n 20
}

# Every field in the dissector's tables is compared somewhere.
all_forms() {
    "$build_dir/tests/codec/samples" >forms.pcapng
    agrees forms.pcapng --port 4793 --ip-protocol 253 --protect crc
    sed -n 's/^ *{ "\([a-zA-Z_.0-9]*\)", [0-9].*/\1/p' uet.lua | sort -u >declared
    [ "$(wc -l <declared)" -gt 100 ]
    cut -f 2 theirs | sort -u | comm -23 declared - | diff /dev/null -
}

# With no options it finds trimmed packets and wrong CRCs as `decode` does.
detects() {
    exits 0 uetdrill run pds/trimmed-request 'wire/crc-*' --out run
    mergecap -a -w run.pcapng run/pds/*.pcapng
    agrees run.pcapng
    shark run.pcapng >lines
    has lines 'UET .* RUD_REQ psn=[0-9]+ WRITE .*\[trimmed\]'
    mergecap -a -w crc.pcapng run/wire/*.pcapng
    # Without the DSCP of trims, a packet whose length field was damaged would look like one.
    shark crc.pcapng -o uetdrill.trimmed:12 -Y uetdrill.bad_crc -T fields -e frame.number >flagged
    has flagged .
    uetdrill decode crc.pcapng | awk '/\[bad CRC|\[CRC bytes/ { print $1 }' | diff - flagged
}

other_port() {
    uetdrill gen --port 40000 --size 100 --packets 10 --out other.pcap
    agrees other.pcap
}

snapped() {
    editcap -s 70 "$source_dir/pcaps/good-mixed-operations.pcap" snapped.pcap
    agrees snapped.pcap
}

filters() {
    local capture=$source_dir/pcaps/good-mixed-operations.pcap
    uetdrill decode --emit-wireshark >uet.lua
    shark "$capture" -2 -Y 'uetdrill.operation == "READ"' -T fields -e frame.number >reads
    has reads .
    uetdrill decode "$capture" | awk '/ READ / { print $1 }' | diff - reads
    shark "$capture" -o uetdrill.ports:1 --disable-heuristic uetdrill_udp -Y uetdrill |
        diff /dev/null -
}

for capture in "$source_dir"/pcaps/*.pcap*; do
    check "its fields equal decode's on ${capture##*/}" agrees "$capture"
done
check "and on random packets of every form, whole and cut short" all_forms
check "and on trimmed packets and wrong CRCs" detects
check "and on a port that nobody named" other_port
check "and with a short snap length" snapped
check "filters take names, and preferences take effect" filters
if [ -d "$captures" ]; then
    check "and on two real stacks" agrees "$captures/public-uet/refprov-suet-fix1-close.pcap"
fi
finish
