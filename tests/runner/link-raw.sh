#!/bin/bash
# The link suite on a raw socket, between namespaces: against the model, and against lldpd.
# shellcheck source=tests/support/wire.sh
. "$(dirname "$0")/../support/wire.sh"
need_namespaces "the link suite on a raw socket"
profile=$examples/veth/link.ini

model() {
    exits 0 "$cable" uetdrill run link/{cbfc-accounting,pfc-pause,pfc-frames,llr-gap} \
        --opt-in --dut "$profile" --format json
    jq -e '[.tests[] | select(.verdict != "pass") | .id] == ["link/llr-gap"]' stdout
    has stdout 'not observable: a raw socket'
    has stdout '"wire"'
}
check "the model passes what a raw socket can show, and the rest is skipped" model

faults() {
    SERVE_OPTIONS="--fault cbfc-cc-forgets-overhead" \
        exits 1 "$cable" uetdrill run link/cbfc-accounting --strict=must --dut "$profile"
    has stdout 'CBFC-023'
    SERVE_OPTIONS="--fault pfc-ignores-pause" \
        exits 1 "$cable" uetdrill run link/pfc-pause --opt-in --strict --dut "$profile"
    has stdout 'a frame starts although the whole link has been paused'
}
check "faults in CC_Update and PAUSE are caught on the wire" faults

stalling() {
    exits 3 "$cable" uetdrill run link/neg-longer-options --dut "$profile"
    has stdout 'runs only with --opt-in'
    exits 0 "$cable" uetdrill run link/neg-longer-options --opt-in --dut "$profile" --out out
    uetdrill decode "$(find out -name '*.pcapng')" | tail -n 1 | grep 'LLDP ttl=0$'
}
check "a test that could stall the port is opt-in, and ends with TTL 0" stalling

# Runs in the tester's namespace: with_lldpd DCBX-PFC-BYTES COMMAND...
cat >with_lldpd <<'END'
#!/bin/bash
set -eu
coproc maker { exec unshare --net sh -c 'echo made; read -r line'; }
pid=$!
read -r _ <&"${maker[0]}"
ip link add tester0 type veth peer name dut0 netns "$pid"
ip link set tester0 up
nsenter -t "$pid" -n ip link set dut0 up
cat >lldpd.conf <<CONF
configure lldp tx-interval 1
configure lldp custom-tlv oui fa,7a,cb subtype 0 oui-info c0
configure lldp custom-tlv add oui 00,80,c2 subtype 11 oui-info $1
configure lldp custom-tlv add oui 00,80,c2 subtype 9 oui-info 00,00,00,00,00,64,00,00,00,00,00,00,00,02,00,00,00,00,00,00,00
CONF
nsenter -t "$pid" -n lldpd -d -I dut0 -O "$PWD/lldpd.conf" -u "$PWD/lldpd.socket" 2>lldpd.log &
# Now and then lldpd answers the signal with a failure, which must not replace the command's status.
trap 'kill $!; wait $! || true' EXIT
# Its first frames go out before it has read its configuration.
for _ in $(seq 200); do
    grep -q 'should resume operations' lldpd.log && break
    sleep 0.1
done
"${@:2}"
END
chmod +x with_lldpd
cat >lldpd.ini <<'END'
[dut]
attachment = raw
[port 0]
interface = tester0
[link]
rate = 10G
allowance = 10ms
lldp_time = 10s
lldp = on
dcbx = on
negotiate = on
END

real_agent() {
    chmod go+rx "$scratch" # lldpd gives up root
    exits 0 unshare --net ./with_lldpd 08,28 uetdrill run link --dut lldpd.ini --format json
    jq -e '[.tests[] | select(.verdict != "skip") | "\(.id) \(.verdict)"] ==
        ["link/dcbx-ets pass", "link/dcbx-tlvs pass", "link/neg-lldp pass"]' stdout
    exits 1 unshare --net ./with_lldpd 08,28,00 uetdrill run link/dcbx-tlvs --dut lldpd.ini
    has stdout 'the DCBX TLV of subtype 11 cannot be 7 bytes long'
}
if [ "$(id -u)" = 0 ] && command -v lldpd >/dev/null && unshare --net true 2>/dev/null; then
    check "lldpd passes the tests of LLDP and DCBX, and fails with a TLV of a wrong length" real_agent
else
    skip "lldpd" "it needs root, and lldpd"
fi

finish
