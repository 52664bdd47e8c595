#!/bin/bash
# Captures as people bring them: each form gets the verdict of the plain capture, or a message that
# names the cause.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

rewrap() { "$build_dir/tests/capture/rewrap" "$@"; }
gen() { uetdrill gen --packets 240 --size 2500 --mtu 1024 --pdcs 3 --reorder 4 --loss 2% "$@"; }

# verdict STATUS ARGUMENTS...: prints what was judged and found; the whole result is in `stdout`.
verdict() {
    exits "$1" uetdrill check --format json "${@:2}" >&2
    jq -c '[.packets, .messages, [.findings[] | [.rule, .severity, .frame]]]' stdout
}

# is_clean ARGUMENTS...: it was judged, and nothing was found.
is_clean() {
    verdict 0 "$@" | tee found
    has found '^\[[1-9][0-9]*,[0-9]+,\[\]\]$'
}

# judged_alike CONVERSION...: the good and the bad capture keep their verdicts, frame for frame.
judged_alike() {
    "$@" <good.pcap >converted
    verdict 0 converted | diff good.verdict -
    "$@" <bad.pcap >converted
    verdict 1 converted | diff bad.verdict -
}

set_up() {
    gen --out good.pcap
    gen --fault som-repeated --out faulty.pcap
    rewrap one-wrong-crc <faulty.pcap >bad.pcap
    verdict 0 good.pcap >good.verdict
    verdict 1 bad.pcap >bad.verdict
    has good.verdict '^\[240,[1-9][0-9]*,\[\]\]$'
    has bad.verdict '"SES-[0-9]+","fail"'
    has bad.verdict '\["WIRE-010","fail",7\]'
}

# Three sections; the second has two link types, snap lengths and time resolutions.
mixed_sections() {
    cat >whole.pcap
    editcap -r whole.pcap first.pcapng 1-50
    editcap -F pcap -r whole.pcap second.pcap 51-100
    editcap -r whole.pcap - 101-150 | rewrap sll2 >third.pcap
    mergecap -a -w merged.pcapng second.pcap third.pcap
    editcap whole.pcap last.pcapng 1-150
    cat first.pcapng merged.pcapng last.pcapng
}

padded_gzip() { gzip -1 && head -c 300000 /dev/zero; }

standard_input() {
    verdict 1 - <bad.pcap | diff bad.verdict -
    zstd -c bad.pcap | verdict 1 - | diff bad.verdict -
    dd if=bad.pcap bs=7 status=none | verdict 1 - | diff bad.verdict -
}

rotated_files() {
    editcap -c 7 bad.pcap part.pcapng
    gzip part_00003_*
    verdict 1 part_* | diff bad.verdict -
    has stdout 'frames 1 to 7 are those of part_00000'
}

unrelated_files() {
    gen --seed 2 --protect none --out other.pcap
    is_clean good.pcap other.pcap
    has found '^\[480,'
    has stdout 'other.pcap starts before .* no state carries over'
}

ipv6_extension_headers() {
    printf '[dut]\nattachment = model\n[wire]\nipv6 = yes\n' >ipv6.ini
    gen --dut ipv6.ini --out - | rewrap ipv6-extension >ipv6.pcap
    is_clean ipv6.pcap
    has found '^\[240,'
}

offload() {
    rewrap offload <good.pcap >offload.pcap
    verdict 0 offload.pcap | diff good.verdict -
    has stdout 'unfinished for offload'
    exits 0 uetdrill check good.pcap
    refute grep -q offload stdout stderr
}

snap_length() {
    local length
    for length in 54 60 70 97 128 600; do
        editcap -s "$length" good.pcap snapped.pcapng
        is_clean snapped.pcapng
        has stdout "snap length of $length bytes"
    done
    jq -e '.tests[] | select(.id == "WIRE-010") | .reason' stdout
    editcap -s 128 faulty.pcap snapped.pcapng
    verdict 1 snapped.pcapng
    editcap -s 30 good.pcap snapped.pcapng
    exits 3 uetdrill check snapped.pcapng
    has stdout '240 frames were cut by the snap length before any port'
}

mirror_port() {
    rewrap mirror <good.pcap >mirrored.pcap
    verdict 0 mirrored.pcap | diff good.verdict -
    has stdout '240 duplicate frames were folded'
    mergecap -w twice.pcapng good.pcap good.pcap
    verdict 0 twice.pcapng | diff good.verdict -
    # Go-back-N resends the very same bytes; here the copies also lag by hundreds of frames.
    uetdrill gen --mode rod --size 8 --reorder 200 --out rod.pcap
    editcap -t 0.0003 rod.pcap late.pcapng
    mergecap -w - rod.pcap late.pcapng | is_clean -
    has found '^\[1000,'
    verdict 0 twice.pcapng --fold 0 >found
    has found '^\[480,'
}

one_direction() { tcpdump -r "$1" -w - "src host $2" 2>/dev/null; }

merged_taps() {
    local shift
    one_direction good.pcap 192.0.2.1 >requests.pcap
    for shift in -0.000004 -0.0003 0.0003; do
        one_direction good.pcap 192.0.2.2 | editcap -t "$shift" - answers.pcapng
        mergecap -w taps.pcapng requests.pcap answers.pcapng
        is_clean taps.pcapng
    done
    one_direction good.pcap 192.0.2.2 | editcap -t -0.005 - answers.pcapng
    mergecap -w taps.pcapng requests.pcap answers.pcapng
    is_clean taps.pcapng --skew 6ms
}

missing_evidence() {
    local range host
    for range in 1-3 1-77 100-240 2 "$(seq 2 7 240)" "$(seq 1 2 240)" "20-60 90-170"; do
        # shellcheck disable=SC2086 # each word is a range
        editcap good.pcap partial.pcapng $range
        is_clean partial.pcapng
    done
    for host in 192.0.2.1 192.0.2.2; do
        one_direction good.pcap "$host" >half.pcap
        is_clean half.pcap
    done
}

cut_off() {
    head -c -10 good.pcap >cut.pcap
    is_clean cut.pcap
    has found '^\[239,'
    has stdout 'cut.pcap is cut off: .* after frame 239'
    gzip <good.pcap | head -c -500 >cut.gz
    is_clean cut.gz
    has stdout 'cut.gz is cut off'
}

# detects PATTERN GEN-ARGUMENTS...
detects() {
    uetdrill gen --packets 100 --reorder 3 --out detect.pcap "${@:2}"
    is_clean detect.pcap
    has found '^\[100,'
    has stdout "$1"
}

detection() {
    detects 'UDP port 49150' --port 49150
    detects 'UDP port 2887' --port 2887 --protect none
    detects 'detected no CRC' --protect none --size 4
    detects 'detected a CRC trailer"' --size 0
    detects 'MTU.* 2048' --mtu 2048
    printf '[dut]\nattachment = model\n[wire]\nnative = yes\n' >native.ini
    detects 'IP protocol 253' --dut native.ini
    detects 'IP protocol 253' --dut native.ini --protect none
}

spoilt_crcs() {
    local form
    for form in wrong-crcs swapped-crcs; do
        rewrap "$form" <good.pcap >spoilt.pcap
        verdict 1 spoilt.pcap >found
        has found '\["WIRE-010","fail",1\]'
    done
    has stdout 'byte'
    uetdrill gen --port 2887 --packets 50 --out - | rewrap wrong-crcs | verdict 1 -
}

# One pair of hosts sends a CRC and the other does not.
crc_by_hosts() {
    printf '[dut]\nattachment = model\nip = 192.0.2.9\n' >elsewhere.ini
    gen --dut elsewhere.ini --protect none --out elsewhere.pcap
    mergecap -w - good.pcap elsewhere.pcap | is_clean -
    has found '^\[480,'
    has stdout 'no CRC trailer between 192.0.2.1 and 192.0.2.9'
}

a_profile_names_the_device() {
    printf '[dut]\nip = 192.0.2.2\n' >target.ini
    verdict 0 faulty.pcap --dut target.ini
    printf '[dut]\nip = 192.0.2.1\n' >initiator.ini
    verdict 1 faulty.pcap --dut initiator.ini
    printf '[dut]\nip = 192.0.2.77\n' >absent.ini
    exits 3 uetdrill check good.pcap --dut absent.ini
    has stderr 'no UET packet comes from'
}

given_settings_win() {
    gen --protect none --out bare.pcap
    verdict 1 bare.pcap --protect crc
    verdict 1 good.pcap --protect none
    exits 3 uetdrill check good.pcap --port 49150
    has stdout 'UDP port 4793 seems to carry UET'
    exits 2 uetdrill check good.pcap --mtu 1500
}

trimmed_packets() {
    rewrap trimmed <good.pcap >trimmed.pcap
    exits 0 uetdrill decode trimmed.pcap
    has stderr 'DSCP 12 as the mark of trimmed'
    has stdout '\[trimmed\]'
    refute grep 'bad CRC' stdout
}

other_traffic() {
    rewrap dns <good.pcap >dns.pcap
    exits 3 uetdrill check dns.pcap
    has stderr 'no UET found in 240 frames; the busiest ports: UDP port 53 \(240\)'
    mergecap -w mixed.pcapng dns.pcap good.pcap
    verdict 0 mixed.pcapng | diff good.verdict -
    has stdout '240 frames of other traffic'
    editcap -T ieee-802-11 good.pcap wireless.pcapng
    exits 3 uetdrill check wireless.pcapng
    has stdout 'link type that is not read, such as 105'
}

filter() {
    rewrap raw <bad.pcap >raw.pcap
    verdict 1 raw.pcap --filter 'udp port 4793' | diff bad.verdict -
    exits 0 uetdrill decode good.pcap --filter 'src host 192.0.2.2'
    uetdrill decode good.pcap | awk '$3 ~ /^192.0.2.2/ {print $1}' | diff - <(cut -d' ' -f1 stdout)
    exits 2 uetdrill check good.pcap --filter 'udp prot 1'
    has stderr "filter 'udp prot 1'.*syntax"
}

unreadable_input() {
    exits 2 uetdrill check good.pcap absent.pcap
    has stderr 'absent.pcap: No such file'
    exits 2 uetdrill check .
    has stderr 'Is a directory'
    : >empty.pcap
    exits 2 uetdrill check empty.pcap
    has stderr 'empty.pcap: .*empty'
    diff /dev/null stdout
    echo '000000 02 00 00 00 00 02' >dump.txt
    exits 2 uetdrill check dump.txt
    has stderr 'editcap .* text2pcap'
    printf '\3757zXZ\0' >packed
    exits 2 uetdrill decode packed
    has stderr 'xz -dc'
    head -c 24 good.pcap >header.pcap
    exits 3 uetdrill check header.pcap
    { cat bad.pcap && printf '%032d' 0; } >damaged.pcap
    verdict 2 damaged.pcap | diff bad.verdict -
    has stderr 'after frame 240: a frame claims [0-9]+ bytes; the limit is 1048576'
}

frames_around_findings() {
    rewrap one-wrong-crc <good.pcap | rewrap sll | exits 1 uetdrill check - --out results
    tshark -r results/findings.pcapng -T fields -e udp.dstport -e frame.comment >comments
    [ "$(grep -c ^4793 comments)" -eq 11 ]
    has comments 'frame 2$'
    has comments 'frame 7: WIRE-010: '
    has comments 'frame 12$'
}

check "the plain captures" set_up
for format in nsecpcap modpcap pcapng; do
    check "file format $format" judged_alike editcap -F "$format" - -
done
check "sections and interfaces that differ" judged_alike mixed_sections
check "gzip" judged_alike gzip -1
check "gzip with zeros after it" judged_alike padded_gzip
check "zstd" judged_alike zstd -c
check "standard input" standard_input
check "rotated files" rotated_files
check "unrelated files" unrelated_files
for form in big-endian sll sll-vlan sll2 null loop raw vlan qinq three-tags vxlan erspan1 erspan2 \
    erspan3 erspan3-subheader gre trailers gre-nvidia vxlan-elsewhere geneve geneve-options \
    arista-64 arista-48-vlan vn-tag e-tag mpls mpls-ethernet; do
    check "$form" judged_alike rewrap "$form"
done
check "IPv4 link type" judged_alike editcap -C 14 -L -T rawip4 - -
ipv4_options() { rewrap ipv4-options <good.pcap | verdict 0 - | diff good.verdict -; }
check "IPv4 options" ipv4_options
check "IPv6 extension headers" ipv6_extension_headers
check "checksum offload" offload
check "short snap length" snap_length
check "mirror port" mirror_port
check "merged taps" merged_taps
check "missing evidence" missing_evidence
check "cut off" cut_off
check "port, protocol, CRC and MTU are detected" detection
check "wrong CRCs are not taken for none" spoilt_crcs
check "what is given is not detected" given_settings_win
check "a CRC between some hosts only" crc_by_hosts
check "a profile names the device to judge" a_profile_names_the_device
check "trimmed packets" trimmed_packets
check "other traffic" other_traffic
check "--filter" filter
check "unreadable input" unreadable_input
check "--out has the frames around a finding" frames_around_findings
finish
