#!/bin/bash
# uetdrill inline as a relay between two `serve` on loopback, whose agents make the traffic.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# Addresses of this run's own, since the port is fixed.
net=127.$((128 + $$ / 256 % 64)).$(($$ % 256))

# profile FILE HOST [OPTIONS of serve]
profile() {
    printf '%s\n' '[dut]' "name = $1" 'attachment = udp' "ip = $net.$2" 'profile = hpc' \
        '[tester]' "ip = $net.9" '[wire]' 'protect = crc' '[pds]' 'rto = 100ms' \
        '[ses]' 'job_id = 1' 'pid_on_fep = 2' 'resource_index = 3' \
        '[agent]' "command = exec \"\$UETDRILL\" serve --dut \"\$UETDRILL_PROFILE\" --agent ${*:3}" >"$1"
}

profile a.ini 1
profile b.ini 2
profile faulty.ini 2 --fault resend-without-retx

scenarios_pass() {
    exits 0 uetdrill inline --dut a.ini --peer b.ini lose-first bad-crc som-last mark
    has stdout '^4 passed'
}

the_peer_is_named() {
    exits 1 uetdrill inline --dut a.ini --peer faulty.ini lose-first
    has stdout "^note: dut 'a.ini': no finding"
    has stdout "^note: peer 'faulty.ini': findings under PDS-070"
}

tss_needs_a_bridge() {
    sed 's/= crc/= tss/' a.ini >a-tss.ini
    sed 's/= crc/= tss/' b.ini >b-tss.ini
    exits 2 uetdrill inline --dut a-tss.ini --peer b-tss.ini
    has stderr 'under TSS, use a bridge'
}

check "scenarios pass, with CRCs made right for the new addresses" scenarios_pass
check "a fault of the peer's is held against the peer" the_peer_is_named
check "a relay does not take TSS" tss_needs_a_bridge
finish
