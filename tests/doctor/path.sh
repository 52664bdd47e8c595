#!/bin/bash
# `doctor --path` through a Linux bridge or router that really drops, re-marks and reorders.
# shellcheck disable=SC2317,SC2016
# shellcheck source=tests/support/wire.sh
. "$(dirname "$0")/../support/wire.sh"
need_namespaces "doctor --path"

enter=("$cable")

# rig.sh SET-UP, in the cable: tester0 - dut0 [the rig] out0 - far0, where `serve` listens.
cat >rig.sh <<'END'
set -e
nsenter --net=$DUT_NAMESPACE sh -ec '
    ip link add out0 mtu 9000 type veth peer name far0 mtu 9000
    for port in out0 far0; do ip link set $port addrgenmode none; ip link set $port up; done
    bridge() {
        ip link add br0 type bridge
        ip link set br0 addrgenmode none
        for port in dut0 out0; do ip link set $port master br0; done
        ip link set br0 up
        for knob in /proc/sys/net/bridge/bridge-nf-call-ip*tables; do
            [ ! -e $knob ] || echo 0 >$knob
        done
        nft "table bridge t { chain c { type filter hook forward priority 0; $1
        }; }"
    }
    # Packets of class 1:2 leave slowly.
    slow_lane() {
        tc qdisc add dev $1 root handle 1: htb
        tc class add dev $1 parent 1: classid 1:2 htb rate 4mbit burst 1 cburst 1 quantum 9000
    }
    eval "$0"' "$1" || exit 99
exec uetdrill doctor --path --dut rig.ini
END

# through STATUS SET-UP [EDIT OF THE PROFILE]: leaves the problems in the file `problems`.
through() {
    sed "s/dut0/far0/; s/^\\[dut\\]/&\\ntimeout = 300ms/; ${3-}" "$examples/veth/dut.ini" >rig.ini
    exits "$1" "${enter[@]}" sh rig.sh "$2"
    sed -n 's/^PROBLEM //p' stdout >problems
}

# cabled STATUS [EDIT]
cabled() {
    sed "s/^\\[dut\\]/&\\ntimeout = 300ms/; ${2-}" "$examples/veth/dut.ini" >cabled.ini
    exits "$1" "$cable" uetdrill doctor --path --dut cabled.ini
}

plain_cable() {
    cabled 0 "$1"
    [ "$(grep -Ec '^ok .*(unchanged|in order)' stdout)" = 6 ]
    refute grep 'the rig' stdout
}

no_serve() {
    cabled 1 '/^command/d; s/^\[dut\]/&\nmac = 02:00:00:00:00:02/'
    has stdout '^PROBLEM no `serve` answers at 192.0.2.2'
}

other_profile() {
    sed 's/^protect = .*/udp_port = 49150/' "$examples/veth/dut.ini" >other.ini
    cabled 1 's/"$UETDRILL_PROFILE"/other.ini/'
    has stdout '^PROBLEM .*`serve` has another tester.ip, encapsulation or VLAN'
    refute grep 'the rig rewrites' stdout
}

# The profile's commands belong to the real DUT.
served_by_hand() {
    sed 's/^command = .*/command = touch started/' "$examples/profiles/loopback.ini" >hand.ini
    exits 0 "$cable" sh -ec 'ip link set lo up
        uetdrill serve --dut hand.ini --time 60s --ready ready &
        trap "kill $!" EXIT
        until [ -e ready ]; do kill -0 $!; sleep 0.05; done
        uetdrill doctor --path --dut hand.ini'
    has stdout '^ok +bursts arrive whole and in order'
    [ ! -e started ]
}

drops() {
    through 1 'bridge "iifname dut0 ip dscp 12 drop
        iifname out0 ip ecn ce drop
        iifname dut0 udp sport 61007 drop
        iifname dut0 udp checksum != 0 drop"
        ip link set out0 mtu 2500'
    diff - problems <<'END'
to the DUT, the rig drops 4 of 4 packets with DSCP 12
from the DUT, the rig drops 4 of 4 packets with ECN CE
to the DUT, the rig drops 4 of 4 packets of 4212 bytes, as pds.payload_mtu = 4096 needs
from the DUT, the rig drops 4 of 4 packets of 4212 bytes, as pds.payload_mtu = 4096 needs
to the DUT, the rig drops 4 of 4 packets with a wrong UDP checksum
to the DUT, the rig drops 1 of 64 packets in a burst over as many entropy values
END
    has stdout '^advice +to the DUT, the rig drops 4 of 4 packets of LLDP'
}

# Linux lets nftables rewrite packets for real root alone.
re_marks() {
    enter=(unshare --net "$cable" --inside)
    through 1 'bridge "iifname dut0 ip dscp 46 ip dscp set 0
        iifname out0 ip ecn ect0 ip ecn set ce
        iifname dut0 ip length 2164 @th,8000,8 set 0xff"'
    diff - problems <<'END'
to the DUT, the rig re-marks ip.dscp from 46 to 0 in packets with DSCP 46
from the DUT, the rig re-marks ip.ecn from ECT0 to CE in packets with ECN ECT0
to the DUT, the rig damages 4 of 4 packets of 2164 bytes, as pds.payload_mtu = 2048 needs
END
}

# reorders MATCH PORT WAY BURST: what matches takes the slow lane out of that port.
reorders() {
    through 1 "bridge 'oifname $2 $1 meta priority set 1:2'; slow_lane $2"
    has problems "^$3 the DUT, the rig reorders [0-9]+ of 64 packets in a burst $4"
    [ "$(wc -l <problems)" = 1 ]
}

repeats() {
    through 1 'bridge
        nft "table netdev t { chain c { type filter hook ingress device dut0 priority 0
            ip dscp 14 dup to out0
        }; }"'
    diff - problems <<<'to the DUT, the rig repeats 4 of 4 packets with DSCP 14'
}

# Requests and replies of the doctor's own are lost too, and asked for again.
lossy() {
    through 1 'bridge "ether type ip numgen inc mod 7 0 drop"'
    has problems '^to the DUT, the rig drops (9|10) of 64 packets in a burst on one'
    refute grep -v 'the rig drops' problems
}

# routed [MORE SET-UP]
routed() {
    through 1 "ip link set dut0 address 02:00:00:00:00:09
        ip address add 192.0.2.9/24 dev dut0
        ip address add 198.51.100.9/24 dev out0
        ip neighbour add 198.51.100.2 lladdr 02:00:00:00:00:09 dev out0
        echo 1 >/proc/sys/net/ipv4/ip_forward
        ${1-}" 's/192.0.2.2/198.51.100.2\nmac = 02:00:00:00:00:09/'
}

router() {
    routed
    diff - problems <<'END'
to the DUT, the rig drops 4 of 4 packets with a wrong IP checksum
to the DUT, the rig cuts the padding off in packets with padding
END
    has stdout 'the rig routes: it lowers the TTL by 1'
    routed "nft 'table ip t { chain c { type nat hook postrouting priority 100
        oifname out0 snat to 198.51.100.9; }; }'"
    [ "$(grep -c 'to the DUT, the rig rewrites ip.src from 192.0.2.1 to 198.51.100.9' problems)" = 1 ]
}

check "a plain cable is in order" plain_cable ''
check "so it is with native IP, IPv6 and a VLAN" plain_cable \
    's/192\.0\.2\./2001:db8::/; s/^protect = .*/native = yes\nvlan = 7/'
check "without serve, it says so" no_serve
check "a difference between the profiles is not blamed on the rig" other_profile
check "with serve already there, on UDP sockets, no command is run" served_by_hand
if ! unshare -rn sh -ec 'ip link add br0 type bridge; nft add table bridge t
    tc qdisc add dev br0 root htb' 2>/dev/null; then
    skip "rigs" "the kernel has no bridge, nftables or htb"
    finish
fi
check "drops by DSCP, ECN, size, checksum and entropy are named, each way" drops
if unshare --net nft 'table ip t { chain c { ip dscp set 0; }; }' 2>/dev/null; then
    check "so are re-marking and damage" re_marks
else
    skip "re-marking and damage" "it needs root"
fi
check "reordering between entropy values" reorders 'udp sport > 60000 udp sport & 1 == 0' out0 to over
check "reordering between classes" reorders 'ip dscp 46' dut0 from 'of DSCP 46 and 10'
check "reordering within one flow" reorders \
    'ip dscp 0 ip ecn ect0 ip length > 4000 udp sport 4793 numgen inc mod 2 0' out0 to 'on one'
check "repeated frames" repeats
check "steady loss" lossy
check "a router, and one that translates addresses" router
finish
