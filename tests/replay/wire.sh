#!/bin/bash
# Replay on real attachments, stateful and blind, and the CI recipe.
# shellcheck disable=SC2317,SC2016
# shellcheck source=tests/support/wire.sh
. "$(dirname "$0")/../support/wire.sh"

# An address of loopback that no other test uses.
net=127.$(($$ >> 8 & 63 | 64)).$(($$ & 255))
sed "s/127\.0\.0\./$net./; s/--agent\$/& \$SERVE_OPTIONS/" "$examples/profiles/loopback.ini" >loopback.ini
model=$examples/profiles/model.ini
uetdrill gen --op mixed --size 6000 --pdcs 2 --loss 3% --reorder 6 --packets 80 --out mixed.pcap
uetdrill gen --size 100 --packets 400 --out small.pcap

# plays_and_catches COMMAND...
plays_and_catches() {
    exits 0 "$@" mixed.pcap --as initiator
    has stdout 'PASS.* [0-9]{2} messages ended as recorded'
    exits 0 "$@" mixed.pcap --as target
    has stdout 'PASS.* [0-9]{2} messages ended as recorded'
    SERVE_OPTIONS='--fault needs-som-first' exits 1 "$@" mixed.pcap
    has stdout 'SES-201'
}

simulated() {
    sed '/^\[link\]/,$d' "$examples/rtl/model.ini" >cosim.ini
    printf '%s\n' '[agent]' 'enabled = yes' >>cosim.ini
    sed -n '/^\[ses\]/,/^$/p' "$examples/veth/dut.ini" >>cosim.ini
    sed -i 's/^attachment.*/&\nprofile = hpc/' cosim.ini
    plays_and_catches uetdrill replay --dut cosim.ini
}

silent_dut_is_inconclusive() {
    sed 's/^attachment.*/&\ntimeout = 20ms/; /^\[agent\]/,$d' loopback.ini >silent.ini
    printf '%s\n' '[region]' 'key = 1' 'length = 1MiB' >>silent.ini
    exits 3 uetdrill replay small.pcap --dut silent.ini
    has stdout 'INCONCLUSIVE.*the DUT is silent'
}

# On virtual time the pace is exact.
blind_keeps_the_pace() {
    local span
    span=$(uetdrill decode small.pcap | awk 'END { printf "%.6f", $2 }')
    exits 0 uetdrill replay --blind small.pcap --dut "$model"
    has stdout "^sent 400 frames, 58400 bytes, in $span s.*; 200 frames came back"
    exits 0 uetdrill replay --blind small.pcap --dut "$model" --rate 1000pps
    has stdout ' in 0.399000 s'
    exits 0 uetdrill replay --blind small.pcap --dut "$model" --rate 1M --as 192.0.2.1 --count 21
    has stdout '^sent 1[01] frames, .* in 0.01(4544|6160) s'
}

blind_over_udp() {
    uetdrill gen --dut loopback.ini --size 100 --packets 20 --out udp.pcap
    exits 0 uetdrill replay --blind udp.pcap --dut loopback.ini --as "$net.1"
    has stdout '^sent 10 frames'
    exits 2 uetdrill replay --blind small.pcap --dut loopback.ini
    has stderr 'frame 1: .*only UDP between tester.ip and dut.ip'
}

blind_refuses() {
    exits 2 uetdrill replay --blind small.pcap
    has stderr 'either --dut or --interface'
    exits 2 uetdrill replay --blind small.pcap --dut "$model" --rate fast
    has stderr "--rate takes .* not 'fast'"
    exits 2 uetdrill replay --blind small.pcap --dut "$model" --out results
    has stderr '--out does not go with --blind'
    editcap -T rawip -C 14 small.pcap ip.pcap
    exits 2 uetdrill replay --blind ip.pcap --dut "$model"
    has stderr 'frame 1 has link type 101'
    exits 3 uetdrill replay --blind small.pcap --dut "$model" --as 192.0.2.7
    has stderr 'no frame to send'
}

# The command of the example's YAML, with the model in process.
ci() { DUT=$model RECORDINGS=recordings sh -c "$(sed -n 's/^ *- //p' examples/ci/gitlab-ci.yml)"; }

recipe_passes_as_shipped() {
    DUT=loopback.ini exits 0 "$examples/ci/run"
    has results/replay-as-target/junit.xml 'good-writes.pcap'
}

recipe_finds_and_excuses() {
    mkdir -p job/{examples,recordings,fresh}
    cp -r "$examples/ci" job/examples
    chmod -R u+w job
    chmod -R u+w job
    cp mixed.pcap job/recordings
    cp small.pcap job/fresh
    cd job
    exits 0 ci
    mv results baseline

    cp "$source_dir/pcaps/bad-som-repeated.pcap" fresh/small.pcap
    model=../loopback.ini SERVE_OPTIONS='--fault needs-som-first' exits 1 ci
    has stdout '^BROKE +recordings/mixed.pcap'
    has stdout '^BROKE +SES-012'
    has results/check/junit.xml '<failure'

    printf '%s\n' 'recordings/mixed.pcap erratum 1' 'SES-012 erratum 2' >>examples/ci/known-failures.txt
    model=../loopback.ini SERVE_OPTIONS='--fault needs-som-first' exits 0 ci
    has stdout '^XFAIL recordings/mixed.pcap'

    rm -r baseline
    mv results baseline
    cp -f ../small.pcap fresh
    exits 0 ci
    has stdout '^XPASS SES-012 .*erratum 2'
    has stdout '^MENDED +recordings/mixed.pcap'
}

cat >send-and-capture <<'END'
#!/bin/bash
set -e
mkfifo ready
nsenter --net=$DUT_NAMESPACE timeout 60 dumpcap -q -i dut0 -B 16 -P -c 400 -w arrived.pcap 2>ready &
exec 8<ready
while read -r word _ <&8 && [ "$word" != File: ]; do :; done
uetdrill replay --blind small.pcap "$@"
wait $!
rm ready
END
chmod +x send-and-capture

blind_frames_arrive_unchanged() {
    exits 0 "$cable" ./send-and-capture "$@"
    diff <(tcpdump -txxnr small.pcap) <(tcpdump -txxnr arrived.pcap)
}

blind_names_what_stops_it() {
    exits 2 "$cable" sh -c 'ip link set tester0 mtu 1500; uetdrill replay --blind mixed.pcap --interface tester0'
    has stderr 'frame [0-9]+ has [0-9]+ bytes, too many for the MTU of tester0, 1500'
    exits 2 "$cable" uetdrill replay --blind small.pcap --interface absent0
    has stderr "no interface 'absent0'"
}

check "over UDP" plays_and_catches uetdrill replay --dut loopback.ini
check "at a simulation" simulated
check "a silent DUT" silent_dut_is_inconclusive
check "--blind keeps the pace" blind_keeps_the_pace
check "--blind over UDP" blind_over_udp
check "--blind refuses bad usage" blind_refuses
check "the CI recipe passes" recipe_passes_as_shipped
check "the CI recipe finds, excuses and compares" recipe_finds_and_excuses
need_namespaces "replay over veth"
check "over veth" plays_and_catches "$cable" uetdrill replay --dut "$examples/veth/dut.ini"
check "--blind at top speed" blind_frames_arrive_unchanged --interface tester0 --rate top
check "--blind through a queue that overflows" "$cable" sh -ec '
    tc qdisc add dev tester0 root tbf rate 20mbit burst 10k limit 10k
    ./send-and-capture --interface tester0 --rate top'
check "--blind names what stops it" blind_names_what_stops_it
finish
