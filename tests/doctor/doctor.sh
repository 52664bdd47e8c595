#!/bin/bash
# `doctor --dut` against `serve` and Linux, each set up otherwise than the profile says.
# shellcheck disable=SC2317,SC2016
# shellcheck source=tests/support/wire.sh
. "$(dirname "$0")/../support/wire.sh"

refusals() {
    : >empty.ini
    exits 2 uetdrill doctor
    exits 2 uetdrill doctor --dut empty.ini
    exits 2 uetdrill doctor --dut "$examples/profiles/model.ini" --path
    has stderr 'needs attachment = raw or udp'
    exits 2 uetdrill doctor --dut "$examples/switch/served.ini" --path
    has stderr 'needs the profile of an endpoint'
}
check "a profile that cannot be examined is refused" refusals

simulation() {
    exits 0 uetdrill doctor --dut "$examples/rtl/model.ini"
    has stdout '^ok +the bench for suites/link starts'
    sed 's/^command.*/command = exit 7/' "$examples/rtl/model.ini" >broken.ini
    exits 1 uetdrill doctor --dut broken.ini
    has stdout '^PROBLEM .*status 7'
}
check "a simulation of a link is started" simulation

need_namespaces "doctor on a cable"
export there='nsenter --net=$DUT_NAMESPACE'

# profiles TESTERS_EDIT DUTS_EDIT: tester.ini starts `serve` on dut.ini. Both are the example, edited.
profiles() {
    local both='s/^\[dut\]/&\ntimeout = 250ms/; s/"$UETDRILL_PROFILE"/dut.ini/'
    sed "$both; $1" "$examples/veth/dut.ini" >tester.ini
    sed "$both; $2" "$examples/veth/dut.ini" >dut.ini
}

# examine STATUS [SET-UP]
examine() {
    exits "$1" "$cable" sh -ec "${2-}
        uetdrill doctor --dut tester.ini"
}

# only_problem PATTERN
only_problem() {
    has stdout "^PROBLEM $1"
    [ "$(grep -c '^PROBLEM' stdout)" = 1 ] || { cat stdout && false; }
}

healthy() {
    profiles '' ''
    examine 0 'ethtool -K tester0 tx off'
    has stdout '^ok +uetdrill may open raw sockets'
    has stdout '^ok +tester0 is up, and has a link'
    has stdout '^ok +tester0 has an MTU of 9000, and the longest packet needs 4212'
    has stdout '^ok +tester0 has its offloads off'
    has stdout '^ok +192.0.2.2 answers ARP'
    has stdout '^ok +it is silent on IP protocol 253, UDP port 49150, UDP port 2887'
    has stdout '^ok +a write of 8192 bytes completes'
    has stdout '^ok +a request and its answer take'
    [ "$(tail -n 4 stdout | xargs)" = '[wire] native = no udp_port = 4793 protect = crc' ]
}

# finds LINES [EDIT OF BOTH]: the DUT has these [wire] lines. With what doctor prints, a test passes.
finds() {
    profiles "${2-}" "${2-}; s/^protect = .*/$1/"
    examine 1
    only_problem 'the profile says UDP port 4793 with a CRC'
    diff <(printf '[wire]\n%b\n' "$1") <(sed -n '/^\[wire\]/,$p' stdout)
    { grep -v '^protect' tester.ini && sed -n '/^;/,$p' stdout; } >mended.ini
    exits 0 "$cable" uetdrill run --dut mended.ini write.uet
    has stdout '^1 passed'
}

over_udp_sockets() {
    local edit='s/"$UETDRILL_PROFILE"/dut.ini/; s/^\[dut\]/&\ntimeout = 250ms/'
    sed "$edit" "$examples/profiles/loopback.ini" >tester.ini
    sed 's/^protect = .*/udp_port = 49150/' tester.ini >dut.ini
    examine 1 'ip link set lo up'
    [ "$(tail -n 2 stdout | xargs)" = 'udp_port = 49150 protect = none' ]
    sed -i 's/127.0.0.1/192.0.2.1/' tester.ini
    examine 1 'ip link set lo up'
    only_problem 'tester.ip: .*does not have that address'
}

# bare [LINES]: nothing is started at the far end.
bare() {
    printf '[dut]\nattachment=raw\nip=192.0.2.2\ntimeout=100ms\n[tester]\ninterface=tester0\n%b\n' \
        "ip=192.0.2.1\\n${1-}" >tester.ini
}

the_testers_side() {
    bare
    exits 1 "$cable" setpriv --bounding-set=-net_raw --inh-caps=-net_raw \
        uetdrill doctor --dut tester.ini
    only_problem 'uetdrill may not open raw sockets.*setcap'
    examine 1 'ip link del tester0'
    only_problem "there is no interface 'tester0'"
    examine 1 'ip link set tester0 down; ethtool -K tester0 gro on
        ip address add 192.0.2.1 dev tester0'
    only_problem 'tester0 is down'
    has stdout '^advice .*ethtool -K tester0 tx off gro off'
    has stdout "^advice +tester0 has the tester's address"
    examine 1 "$there ip link set dut0 down; ip link set tester0 mtu 2500"
    has stdout '^PROBLEM tester0 has no link'
    has stdout '^PROBLEM tester0 has an MTU of 2500, .* needs 4208.*payload_mtu = 2048'
}

neighbours() {
    local linux="$there ip link set dut0 address 02:00:00:00:00:02
        $there ip address add 192.0.2.2/24 dev dut0"
    bare
    examine 1
    only_problem '.*192.0.2.2 did not answer ARP'
    bare '[dut]\nmac = 02:00:00:00:00:07'
    examine 1 "$linux"
    has stdout '^PROBLEM .*MAC address 02:00:00:00:00:07, not 02:00:00:00:00:02'
    has stdout '^PROBLEM no UET answer on UDP port 4793, IP protocol 253.*refused with ICMP errors'
    refute grep 'lines worked' stdout
    bare '[wire]\nvlan = 7'
    examine 1 "$linux"
    has stdout '^PROBLEM 192.0.2.2 answers ARP untagged, but not on VLAN 7'
}

# Whatever it tries, it names no other address.
one_address() {
    bare '[dut]\nmac = 02:00:00:00:00:02'
    examine 1 "$there nft 'table netdev t { chain c { type filter hook ingress device dut0 priority 0
            arp daddr ip 192.0.2.2 accept
            ip daddr 192.0.2.2 counter accept
            counter
        }; }'
        trap '$there nft list ruleset >counted' EXIT"
    has counted 'ip daddr 192.0.2.2 counter packets [1-9]'
    has counted '^\s*counter packets 0 '
}

upper_side() {
    profiles '' 's/^\[pds\]/&\npayload_mtu = 1024/'
    examine 1
    only_problem 'a write of 8192 bytes .*pds.payload_mtu'
    profiles '' ''
    examine 1 "$there ip link set dut0 mtu 1500"
    only_problem 'a write of 8192 bytes .*MTU of the DUT'
    profiles 's/^command = exec\(.*\) --agent.*/command = echo no such provider; exit 1\n[commands]\nstart = exec\1/' ''
    examine 1
    only_problem '.*agent.*no such provider'
    has stdout '^protect = crc'
}

secured() {
    printf 'key0 = %064d\n' 1 >right.keys
    printf 'key0 = %064d\n' 2 >wrong.keys
    local tss='s/^protect = .*/[tss]\nsdi = 5\nmode = cluster\nkeys = '
    profiles "${tss}right.keys/" "${tss}right.keys/"
    examine 0
    has stdout '^protect = tss'
    profiles "${tss}wrong.keys/" "${tss}right.keys/"
    examine 1
    only_problem 'no UET answer .*TSS keys'
}

check "a sound bench: every check is in order, and the lines are printed" healthy
check "it finds a DUT without a CRC" finds 'native = no\nudp_port = 4793\nprotect = none'
check "it finds native IP, over IPv6" finds 'native = yes\nip_protocol = 253\nprotect = crc' \
    's/192\.0\.2\./2001:db8::/'
check "it finds another port, and the VLAN of the answer" \
    finds 'native = no\nudp_port = 49150\nprotect = crc\nvlan = 7'
check "a secured DUT answers to the right key alone" secured
check "it finds the port over UDP sockets" over_udp_sockets
check "privilege, interface, link, MTU, offloads and address of the tester" the_testers_side
check "no neighbour, a stale MAC address, a wrong VLAN, and no UET stack" neighbours
if unshare -rn nft add table netdev t 2>/dev/null; then
    check "it sends to the profile's address alone" one_address
else
    skip "it sends to the profile's address alone" "nftables is missing"
fi
check "a wrong payload MTU, a small MTU at the DUT, and a broken agent" upper_side
finish
