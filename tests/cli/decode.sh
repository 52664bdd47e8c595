#!/bin/bash
# `decode` against other people's packets.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

reproduces_xdp2() {
    local file
    for file in uet_pds.pcap uet_ses.pcap uet_more.pcap; do
        uetdrill decode --format tsv "$captures/xdp2/$file" | sed "s/^/$file\t/"
    done | sort -u >decoded
    tail -n +2 "$captures/xdp2/expected.tsv" | sort >expected
    [ "$(wc -l <expected)" -eq 1340 ]
    comm -23 expected decoded | tee missing
    [ ! -s missing ]
}

prints_a_line_a_packet() {
    exits 0 uetdrill decode "$captures/public-uet/refprov-suet-fix1-close.pcap"
    [ "$(wc -l <stdout)" -eq 91 ]
    has stdout '^70 0\.069000000 192\.0\.2\.2\.4793 > 192\.0\.2\.1\.4793 CP CLOSE_COMMAND '
    has stderr 'detected no CRC trailer'
}

if [ -d "$captures" ]; then
    check "all 1,340 values of XDP2's samples" reproduces_xdp2
    check "one line a packet" prints_a_line_a_packet
else
    skip "other people's captures" "not in $captures"
fi
finish
