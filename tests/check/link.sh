#!/bin/bash
# `check` and `decode` on link traces and captures, and the PHY lines of `doctor`.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

printf '[dut]\nattachment = model\n[link]\ntraces = traces\n' >traced.ini
printf '[link]\nlldp_time = 5us\n[ue_tlv]\npractice = yes\n' >layout.ini

verdict() {
    jq -er --arg id "$1" '.tests[] | select(.id == $id) | .verdict' stdout
}

every_trace_is_clean() {
    exits 0 uetdrill run 'link/llr-*' link/cbfc-replay link/cbfc-return link/neg-cbfc --dut traced.ini
    exits 0 uetdrill check traces/*.trace --dut layout.ini --strict --format json
    jq -e '.summary.pass > 45' stdout
    [ "$(verdict LLR-013)" = skip ]
    cp traces/cbfc-replay-*.trace good.trace
}
check "the traces of a correct port pass" every_trace_is_clean

fault_in_trace() {
    rm -r traces
    exits 1 uetdrill run --strict link/cbfc-replay --fault cbfc-replay-costs-credits --dut traced.ini
    cp traces/*.trace bad.trace
    exits 1 uetdrill check --strict bad.trace
    has stdout 'CBFC-030'
    has stdout 'line [0-9]+, at [0-9.]+ ns: CC_Update gives'
    gzip <bad.trace | exits 1 uetdrill check --strict -
}
check "a fault is found in its trace, by line" fault_in_trace

without_settings() {
    grep -Ev '^(start|client)|^[0-9]+ (set|deliver)' good.trace | sed '200,700d' >gap.trace
    exits 2 uetdrill check gap.trace
    has stderr 'gap.trace:[0-9]+: this direction has no words since'
    { head -2 good.trace; grep -E '^[0-9]+ [tr]x' good.trace | tail -n +900; } >late.trace
    exits 0 uetdrill check late.trace --strict --format json
    [ "$(verdict CBFC-010)" = skip ]
    [ "$(verdict LLR-035)" = pass ]
}
check "a trace that starts late and has no settings passes what it can show" without_settings

to_66b() {
    perl -pe 'BEGIN { @end = qw(87 99 aa b4 cc d2 e1 ff); ($c, $d) = splice @ARGV, 0, 2; $form = shift }
        s/^(origin.*)/$1\nwords $form/;
        s/ ([tr]x) 00 / $1 $d / or s/ ([tr]x) 01 fb/ $1 ${c} 78/ or s/ ([tr]x) 01 5c/ $1 $c 4b/
        or s/ ([tr]x) ff (07){8}/ $1 $c 1e00000000000000/
        or s/ ([tr]x) (..) (\w{16})/$n = 8 - unpack("%32b*", chr hex $2);
            " $1 $c " . substr($end[$n] . substr($3, 0, 2 * $n) . "0" x 14, 0, 16)/e' "$@"
}

blocks() {
    uetdrill decode bad.trace | cut -d' ' -f2- >words
    has words 'tx LLR seq=[0-9]+ CC_Update type=1 vc.3='
    to_66b 10 01 66b bad.trace >blocks.trace
    uetdrill decode blocks.trace | cut -d' ' -f2- | cmp - words
    to_66b 01 10 66b-reversed bad.trace >blocks.trace
    exits 1 uetdrill check --strict blocks.trace
    has stdout CBFC-030
}
check "66b blocks give what their xMII words give" blocks

# refused MESSAGE LINE...
refused() {
    printf '%s\n' 'uetdrill-trace 1' 'rate 100G' "${@:2}" >t.trace
    exits 2 uetdrill check t.trace
    has stderr "t.trace:$1"
}

bad_lines() {
    refused '3: a word has 8 bytes, but this has 2' '0 tx 00 0102'
    refused '4: .*a signal was undefined' '# a comment' '0 tx xx 0707070707070707'
    refused '3: expected the time in ps' '1.5 tx ff 0707070707070707'
    refused '3: .*repeat count' '0 tx ff 0707070707070707 *0'
    refused '3: .*nearest is .replay_ct_max' 'set replay_ct_maxx 3'
    refused '4: the time goes back' '700 tx 01 5c01000006000000' '640 rx 01 5c01000006000000'
    refused ' has no rx words' '0 tx 01 5c01000006000000'
    echo 'uetdrill-trace 2' >t.trace
    exits 2 uetdrill check t.trace
    has stderr 't.trace:1: this is version 2'
    grep -v '^rate' good.trace >t.trace
    exits 2 uetdrill check t.trace
    has stderr 'give --link-rate'
    exits 0 uetdrill check t.trace --link-rate 100G
    sed 's/$/\r/' bad.trace | iconv -t UTF-16 >t.trace
    exits 1 uetdrill check --strict t.trace
}
check "a bad line is named by its number" bad_lines

# pcap LINK-TYPE: from lines of "MICROSECONDS HEX"; type 274 takes "PREAMBLE FCS-XOR" after them.
pcap() {
    perl -MCompress::Zlib -ane 'BEGIN { print pack "VvvV4", 0xa1b2c3d4, 2, 4, 0, 0, 65535, shift }
        $f = pack "a60", pack "H*", $F[1];
        $f = pack("H*", $F[2]) . $f . pack("V", crc32($f) ^ hex $F[3]) if $F[2];
        print pack("V4", $F[0] / 1e6, $F[0] % 1e6, (length $f) x 2), $f' "$1"
}
control=0180c20000010200000000018808
data=02000000000202000000000188b5

pause_times() {
    # 0xFFFF quanta last 83.884 us at 400G. Priority 3 is paused twice, and priority 5 ended early.
    pcap 1 >pfc.pcap <<END
0 ${control}01010028000000000000ffff0000ffff
10 ${control}01010020
500 ${control}01010008000000000000ffff
1000 $data
END
    exits 0 uetdrill check pfc.pcap --link-rate 400G --strict
    has stdout '02:00:00:00:00:01 pauses priority 3 for 16.78% of the time; the longest pause is 83.885 us'
    has stdout 'priority 5 for 1.00% of the time; the longest pause is 10.000 us'
    has stdout 'LLR-003.*not observable'
    seq -f "%g ${control}01010008000000000000ffff" 0 300 120000 | pcap 1 >storm.pcap
    exits 0 uetdrill check storm.pcap
    has stdout 'pause storm: it has kept priority 3 paused for 100.200 ms'
    has stdout 'assume 100 Gb/s'
    exits 0 uetdrill check storm.pcap --link-rate 400G --strict
    echo "0 ${control}0101ff08" | pcap 1 >vector.pcap
    exits 1 uetdrill check vector.pcap
    has stdout 'PFC-001'
}
check "pauses are measured, and a storm is a warning" pause_times

preambles() {
    pcap 274 >good.pcap <<END
0 $data 55d7d5d5555555d5 0
1 $data 55d7d5d6555555d5 aaaaaaaa
2 $data 55d7d5d5555555d5 0
3 $data 55555555555555d5 0
4 $data 55d7d5d7555555d5 0
END
    exits 0 uetdrill check good.pcap --strict --format json
    [ "$(verdict LLR-001) $(verdict LLR-004) $(verdict LLR-051)" = "pass pass pass" ]
    [ "$(verdict LLR-033)" = skip ]
    exits 0 uetdrill decode good.pcap
    has stdout '^2 .*LLR seq=906710 \(poisoned\)'
    pcap 274 >bad.pcap <<END
0 $data 55070001555555d5 55555555
1 ${control}01010008 55070005555555d5 0
2 $data 55070006555555dd 0
END
    exits 1 uetdrill check bad.pcap --format json
    jq -e '[.findings[] | "\(.frame) \(.rule)"] | sort ==
        ["1 LLR-051", "2 LLR-004", "2 LLR-005", "3 LLR-001"]' stdout
}
check "link type 274 shows numbers, replays and poison" preambles

# same_as_tshark OURS THEIRS
same_as_tshark() {
    awk -F'\t' -v name="$1" '$2 == name { print $1, $3 }' ours | while read -r frame value; do
        echo "$frame $((value))"
    done >left
    awk -F'\t' -v name="$2" 'NR == 1 { for (i = 2; i <= NF; i++) if ($i == name) column = i }
        NR > 1 && $column != "" { n = split($column, all, ","); for (i = 1; i <= n; i++) print $1, all[i] }' \
        theirs | while read -r frame value; do
        value=${value/True/1}
        echo "$frame $((${value/False/0}))"
    done >right
    diff left right
    wc -l <left >>compared
}

dcbx() {
    local file field i selector options=()
    # Wireshark 4.0 spells it iee.app.sf.
    selector=$(tshark -G fields | sed -nE 's/.*lldp\.dcbx\.(iee+\.app\.sf).*/\1/p')
    for field in ieee.{willing,ets.cbs,ets.maxtcs,pfc.mbc,pfc.numtcs,app.prio,ets.tsa{0..7}} "$selector" \
        feature.{app.proto,pg.pgid_prio{0..7},pg.per{0..7},pfc.prio{0..7}}; do
        options+=(-e "lldp.dcbx.$field")
    done
    for file in dcb_ets dcb_pfc lldp-app-priority; do
        uetdrill decode --format tsv "$captures/public/$file.pcap" | perl -ane '
            if ($F[1] eq "dcbx.pfc.enable") { print "$F[0]\tpfc$_\t", hex($F[2]) >> $_ & 1, "\n" for 0 .. 7 }
            else { s/dcbx\.(ets|recommendation)\.(class|bandwidth|algorithm)/$2/; s/dcbx\.\w+\.willing/willing/; print }' >ours
        tshark -r "$captures/public/$file.pcap" -T fields -E header=y -e frame.number "${options[@]}" >theirs
        for field in willing=ieee.willing dcbx.ets.cbs=ieee.ets.cbs dcbx.ets.max_classes=ieee.ets.maxtcs \
            dcbx.pfc.mbc=ieee.pfc.mbc dcbx.pfc.capability=ieee.pfc.numtcs \
            dcbx.application.{priority=ieee.app.prio,selector="$selector",protocol=feature.app.proto}; do
            same_as_tshark "${field%=*}" "lldp.dcbx.${field#*=}"
        done
        for i in {0..7}; do
            same_as_tshark "class.$i" "lldp.dcbx.feature.pg.pgid_prio$i"
            same_as_tshark "bandwidth.$i" "lldp.dcbx.feature.pg.per$i"
            same_as_tshark "algorithm.$i" "lldp.dcbx.ieee.ets.tsa$i"
            same_as_tshark "pfc$i" "lldp.dcbx.feature.pfc.prio$i"
        done
        exits 0 uetdrill check "$captures/public/$file.pcap" --strict --format json
        [ "$(verdict PFC-010)" = pass ]
    done
    [ "$(awk '{ sum += $1 } END { print sum }' compared)" -gt 1500 ]
}
if [ -r "$captures/public/dcb_ets.pcap" ] && command -v tshark >/dev/null; then
    check "DCBX decodes as tshark decodes it" dcbx
else
    skip "DCBX decodes as tshark decodes it" "the public captures or tshark are absent"
fi

# phy SPEED LANES FEC MODE: what doctor makes of a port of which ethtool says this.
phy() {
    mkdir -p bin
    cat >bin/ethtool <<END
#!/bin/sh
case \$1 in
--driver) echo 'driver: some_nic' ;;
--show-fec) echo 'Active FEC encoding: $3' ;;
*) printf '\tSupported link modes:   25000baseCR/Full\n\t    $4\n\tSpeed: $1Mb/s\n\tLanes: $2\n' ;;
esac
END
    chmod +x bin/ethtool
    printf '[dut]\nattachment = raw\n[port 0]\ninterface = uetd-absent0\n' >phy.ini
    PATH=$PWD/bin:$PATH uetdrill doctor --dut phy.ini >stdout 2>&1 || true
}

doctor() {
    phy 400000 4 RS 400000baseCR4/Full
    [ "$(grep -c ': consistent with PHY-00[123]' stdout)" = 3 ]
    phy 400000 8 BaseR 400000baseCR8/Full
    [ "$(grep -c ': not consistent with PHY-00[123]' stdout)" = 3 ]
}
check "doctor says whether speed, lanes and FEC are consistent with the PHY rules" doctor

finish
