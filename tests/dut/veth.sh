#!/bin/bash
# `serve` in one network namespace and `run --dut` in another, over veth.
# shellcheck disable=SC2317,SC2016
# shellcheck source=tests/support/wire.sh
. "$(dirname "$0")/../support/wire.sh"
need_namespaces "the raw attachment"

sample=(ses/write-order ses/write-from-dut ses/fetch ses/datagram)

# same_verdicts VERSION NATIVE VLAN PROTECT
same_verdicts() {
    local wire="native = $2\\nvlan = $3\\nprotect = $4" network=192.0.2.
    [ "$1" = 4 ] || network=2001:db8::
    sed "s/^protect = .*/$wire/; s/192\.0\.2\./$network/" "$examples/veth/dut.ini" >veth.ini
    sed 's/^attachment = .*/attachment = model/; /^command/d' veth.ini >model.ini
    exits 0 uetdrill run --dut model.ini --format tap "${sample[@]}"
    verdicts stdout >in-process
    exits 0 "$cable" uetdrill run --dut veth.ini --format tap "${sample[@]}"
    verdicts stdout | diff in-process -
    refute grep SKIP in-process
}

# libnet 1.3 takes such a name for an address.
name_starts_with_digit() {
    sed 's/tester0/100g0/' "$examples/veth/dut.ini" >digit.ini
    exits 0 "$cable" sh -ec 'ip link set tester0 down; ip link set tester0 name 100g0 up
        uetdrill run --dut digit.ini write.uet'
}

names_the_fault() {
    exits 1 "$examples/veth/run" --fault som-repeated ses/write-from-dut
    has stdout 'SES-012'
}

prove_accepts_it() {
    exits 0 "$examples/veth/run" --format tap write.uet answer.uet
    cp stdout run.tap
    exits 0 prove --exec cat run.tap
    has stdout 'Tests=2'
}

# bare NETWORK [LINES]: a profile with nothing at the far end.
bare() {
    printf '[dut]\nattachment=raw\nip=%s2\n[tester]\ninterface=tester0\nip=%s1\n%b\n' \
        "$1" "$1" "${2-}" >bare.ini
}

no_neighbour() {
    bare 192.0.2.
    exits 3 timeout 30 "$cable" uetdrill run --dut bare.ini answer.uet
    has stdout 'silent: 192.0.2.2 did not answer ARP.*check the cable'
}

no_answer() {
    bare 192.0.2. '[dut]\nmac=02:00:00:00:00:02\ntimeout=100ms'
    exits 3 timeout 30 "$cable" uetdrill run --dut bare.ini ses
    has stdout 'the DUT is silent: .*doctor'
}

# with_kernel NETWORK PREFIX: Linux owns the DUT's address. It must find the tester, and be found.
with_kernel() {
    local there='nsenter --net=$DUT_NAMESPACE'
    bare "$1" "[dut]\ntimeout=50ms\n[commands]
start = $there bash -c 'ip address add ${1}2/$2 dev dut0 nodad; echo >/dev/udp/${1}1/9'
ready = $there ip neighbour show ${1}1 | grep REACHABLE"
    exits 3 "$cable" uetdrill run --dut bare.ini answer.uet
    has stdout 'a valid request drew nothing'
}

refusals() {
    bare 192.0.2.
    exits 2 "$cable" setpriv --bounding-set=-net_raw --inh-caps=-net_raw \
        uetdrill run --dut bare.ini answer.uet
    has stderr 'raw socket on tester0 needs CAP_NET_RAW'
    [ "$(wc -l <stderr)" = 1 ]
    exits 2 unshare -rn uetdrill run --dut bare.ini answer.uet
    has stderr "there is no interface 'tester0'"
    [ "$(wc -l <stderr)" = 1 ]
    exits 2 "$cable" sh -c 'ip link set tester0 down; uetdrill run --dut bare.ini answer.uet'
    has stderr 'tester0 is down'
}

small_mtu() {
    exits 2 "$cable" sh -c 'ip link set tester0 mtu 1500; uetdrill run --dut "$0" write.uet' \
        "$examples/veth/dut.ini"
    cat stdout stderr >both
    has both 'does not fit the MTU of tester0, 1500'
}

# A shaper with a small bucket lets probes pass, and refuses the frames of a write.
own_drops() {
    sed 's/^\[dut\]/&\ntimeout = 200ms/; /^rto/d' "$examples/veth/dut.ini" >quick.ini
    sed 's/^send    m\[2\]/sync\n&/' write.uet >dropped.uet
    exits 3 "$cable" sh -ec 'tc qdisc add dev tester0 root tbf rate 1gbit burst 2000 limit 2000
        uetdrill run --dut quick.ini dropped.uet'
    has stdout "tester's own socket or NIC dropped frames"
}

udp_over_ipv6() {
    sed 's/^attachment = .*/attachment = udp/; s/192\.0\.2\./2001:db8::/' \
        "$examples/veth/dut.ini" >udp.ini
    exits 0 "$cable" sh -ec 'ip address add 2001:db8::1/64 dev tester0 nodad
        nsenter --net=$DUT_NAMESPACE ip address add 2001:db8::2/64 dev dut0 nodad
        uetdrill run --dut udp.ini "$@"' sh "${sample[@]}"
    has stdout "^${#sample[@]} passed"
}

for version in 4 6; do
    for native in no yes; do
        for vlan in 0 7; do
            for protect in none crc; do
                check "verdicts as in process: IPv$version native=$native vlan=$vlan $protect" \
                    same_verdicts $version $native $vlan $protect
            done
        done
    done
done
check "serve --fault som-repeated fails, and the rule is named" names_the_fault
check "the name of an interface may start with a digit" name_starts_with_digit
check "prove accepts the TAP" prove_accepts_it
check "no answer to ARP is inconclusive, with a hint" no_neighbour
check "a silent DUT makes a whole suite inconclusive soon, with a hint" no_answer
check "ARP works both ways with Linux" with_kernel 192.0.2. 24
check "neighbour discovery works both ways with Linux" with_kernel 2001:db8:: 64
check "no privilege, no interface, or one that is down: one line and status 2" refusals
check "what the tester's own drops could explain is inconclusive" own_drops
check "the udp attachment carries IPv6" udp_over_ipv6
check "a frame beyond the interface's MTU is explained" small_mtu
finish
