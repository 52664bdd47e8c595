#!/bin/bash
# Stateful replay against the model: it passes what is right, and catches what is not.
# shellcheck disable=SC2317,SC2016
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

rough=(--op mixed --size 3500 --mtu 1024 --pdcs 3 --loss 6% --reorder 10 --packets 200)
uetdrill gen "${rough[@]}" --out rud.pcap
uetdrill gen "${rough[@]}" --mode rod --vantage initiator --out rod.pcap
uetdrill gen "${rough[@]}" --mode rudi --out rudi.pcap
uetdrill gen --mode uud --size 100 --packets 20 --out uud.pcap
good=(rud.pcap rod.pcap rudi.pcap uud.pcap)
printf 'key0 = %064x\n' 12345 >domain.keys

# model FILE LINE...
model() { printf '%s\n' '[dut]' 'attachment = model' "${@:2}" >"$1"; }

# record NAME: runs the script on standard input, and leaves its packets in NAME.pcapng.
record() {
    cat >"$1.uet"
    exits 0 uetdrill run "$1.uet" --out "$1.out"
    mv "$(find "$1.out" -name '*.pcapng')" "$1.pcapng"
}

# holds FILTER: of the JSON in stdout.
holds() { jq -e "$1" stdout >/dev/null || { echo "does not hold: $1" && jq -c '.tests[] | del(.coverage)' stdout && false; }; }

# passes ARGUMENT...: every message is played on both sides, and none ends otherwise.
passes() {
    local side
    for side in initiator target; do
        exits 0 uetdrill replay --as "$side" --strict --format json "$@"
        holds 'all(.tests[]; .verdict == "pass" and
            (.measurements | .played > 0 and .different == 0 and .left_out == 0))'
    done
}

# live ARGUMENT...: replays one capture, and leaves what went over the cable in live.txt.
live() {
    rm -rf out
    exits 0 uetdrill replay --format json --out out "$@"
    uetdrill decode "out/$(jq -r '.tests[0].capture' stdout)" >live.txt 2>/dev/null
}

# requests FILE: the requests of a listing, without what a new connection changes.
requests() {
    grep -E ' 192\.0\.2\.1\.[0-9]+ > .*_REQ ' "$1" | grep -v NO_OP |
        sed -E 's/.* (R[A-Z]+_REQ)/\1/; s/ ([a-z_]*(psn|psn_offset|pdcid|message_id)=[0-9]+|syn|ar)\>//g'
}

every_variant_passes() {
    local variant
    for variant in $(uetdrill list variants --format json |
        jq -r '.[] | select(.suite | IN("pds", "ses", "wire")).id'); do
        echo "$variant"
        exits 0 uetdrill replay --strict --variant "$variant" rud.pcap rod.pcap
        exits 0 uetdrill replay --strict --variant "$variant" rod.pcap --as target
    done
}

keeps_the_recorded_order() {
    uetdrill decode "$1" >recorded.txt
    live "$1"
    requests recorded.txt >wanted
    has wanted retx
    requests live.txt | sed -n "1,$(wc -l <wanted)p" | diff wanted -
    refute grep -q "psn=$(sed -nE '1s/.* psn=([0-9]+) .*/\1/p' recorded.txt) " live.txt
}

waits_for_the_peer() {
    record ping <<'END'
repeat  i 3
    message m write length=8
    send    m ar=1
    await   complete m
    start   back send length=9
    await   complete back
end
END
    live ping.pcapng --variant slow-target
    holds '.tests[0].measurements.same == 6'
    [ "$(grep -oE '(REQ.*length=[89]|modified_length=8)' live.txt | sed -E 's/^(.).*(.)$/\1\2/' |
        tr '\n' ' ')" = "R8 m8 R9 R8 m8 R9 R8 m8 R9 " ]
}

fits() {
    model other.ini "$@"
    passes --dut other.ini "${good[@]}"
}

reads_sealed_recordings() {
    model secured.ini '[tss]' 'keys = domain.keys' "start_method = $1"
    uetdrill gen --dut secured.ini --op mixed --pdcs 2 --loss 5% --packets 100 --out sealed.pcap
    passes --dut secured.ini sealed.pcap rud.pcap
    passes --recorded-with secured.ini sealed.pcap
    holds '.tests[0].measurements.same > 20'
    exits 3 uetdrill replay sealed.pcap
    has stdout 'no key opens.*--recorded-with'
}

# Deferrals, rendezvous, atomics, compact headers, errors and closes. To stay quick, this leaves
# out the bulky generated families: wear-*, the long concurrent-* runs and the sweeps of atomics.
replays_what_the_suites_send() {
    local tests
    mapfile -t tests < <(uetdrill list tests --format json | jq -r '.[].id' |
        grep -E '^(ses/([a-d]|re)|pds/clos)' |
        grep -vE '^ses/(concurrent-(order|messages)|atomic-(elements|fetches))$')
    exits 0 uetdrill run "${tests[@]}" --out suite
    for side in initiator target; do
        exits 0 uetdrill replay --as "$side" --strict --format json suite/{ses,pds}/*.pcapng
        holds '.summary.pass > 25 and any(.tests[]; .completed_message)'
    done
}

# catches FAULT RULE ARGUMENT...
catches() {
    exits 0 uetdrill replay --strict "${@:3}"
    exits 1 uetdrill replay --fault "$1" --format json "${@:3}"
    holds "any(.findings[]; .rule == \"$2\" and .severity == \"fail\")"
}

names_the_recorded_message() {
    exits 1 uetdrill replay rud.pcap --fault needs-som-first --seed 7
    has stdout 'frame [0-9]+: the [A-Z_]+ of [0-9]+ bytes in frame [0-9]+ of the recording failed with RC_[A-Z_]+; there it had RC_OK'
    has stdout 'again: +uetdrill replay rud.pcap --fault needs-som-first --seed 7$'
}

repeats_recorded_errors() {
    exits 0 uetdrill run ses/bad-{key,address,index,pid,job} ses/initiator-error --out errors
    exits 0 uetdrill replay --strict --format json errors/ses/*.pcapng
    holds 'all(.tests[].measurements; .same > 0 and .different == 0)'
    catches ignores-key SES-228 errors/ses/bad-key.pcapng
    catches ignores-ie SES-110 errors/ses/initiator-error.pcapng
}

repeats_a_duplicate() {
    record duplicate <<'END'
message m write
send    m ar=1
await   complete m
send    m ar=1 retx=1
await   ack retx=1
END
    catches duplicate-not-acked PDS-071 duplicate.pcapng
}

repeats_an_unexpected_message() {
    record unexpected <<'END'
message m send unexpected=1
send    m ar=1
await   complete m
transfer n write length=1100*mtu
await   complete n
END
    catches window-sticks SES-030 unexpected.pcapng
    exits 0 uetdrill replay unexpected.pcapng --strict --variant other-buffers
    has stderr 'now have RC_NO_MATCH, and RC_OK in the recording'
}

repeats_trims() {
    exits 0 uetdrill run pds/trimmed-request --out trims
    live trims/pds/trimmed-request.pcapng
    has live.txt 'NACK TRIMMED'
}

a_mended_device_is_reported() {
    uetdrill gen --fault needs-som-first --reorder 8 --packets 60 --out incident.pcap
    exits 1 uetdrill replay incident.pcap --fault needs-som-first
    exits 0 uetdrill replay incident.pcap --strict
    has stdout 'PASS.* [0-9]+ otherwise'
    has stderr 'WRITE messages now have RC_OK, and RC_[A-Z_]+ in the recording'
}

works_without_an_agent() {
    model bare.ini '[agent]' 'enabled = no' '[region]' 'key = 0x77' 'length = 16KiB' \
        '[habits]' 'receives = yes'
    exits 0 uetdrill replay rud.pcap --dut bare.ini --strict
    has stdout 'PASS.* [0-9]+ left out'
    has stderr 'left out TAGGED_SEND messages: they need an agent'
    record send-first <<'END'
transfer m send
transfer n write
await   complete n
END
    exits 0 uetdrill replay send-first.pcapng --dut bare.ini --strict
    sed 's/^key.*/&\nno_read = yes/' bare.ini >write-only.ini
    exits 0 uetdrill replay rud.pcap --dut write-only.ini --strict
    has stderr "left out READ messages: .*unlike the profile's region"
    exits 3 uetdrill replay rudi.pcap --dut bare.ini
    has stdout 'SKIP.*no message of the recording can be played'
    exits 3 uetdrill replay rud.pcap --dut bare.ini --as target --wait 2s
    has stdout 'of the recording did not come from the DUT within 2s'
}

awaits_an_echo() {
    record echo <<'END'
repeat  i 3
    transfer m send length=16
    await   complete m
    start   back send length=16
    await   complete back
end
END
    model echo.ini '[agent]' 'enabled = no' '[habits]' 'receives = yes' 'echoes = yes' \
        'message_size = 16' 'pattern = 1' 'exits_on_wrong_content = yes'
    exits 0 uetdrill replay echo.pcapng --dut echo.ini --strict
    has stdout ': 6 messages ended as recorded$'
}

picks_the_side() {
    exits 0 uetdrill replay rud.pcap --as 192.0.2.2
    has stdout 'As 192.0.2.2:'
    model swapped.ini 'ip = 192.0.2.1' '[tester]' 'ip = 192.0.2.9'
    exits 0 uetdrill replay rud.pcap --dut swapped.ini
    has stdout 'As 192.0.2.2:'
    exits 3 uetdrill replay rud.pcap --as 192.0.2.7
    has stdout 'no request comes from the address of --as'
    uetdrill gen --size 8 --pdcs 1500 --packets 100 --out pairs.pcap
    exits 0 uetdrill replay pairs.pcap
    has stderr '[0-9]+ packets of other hosts are not played'
}

takes_partial_recordings() {
    editcap -r rod.pcap middle.pcap 40-150
    editcap -s 130 rud.pcap snapped.pcap
    uetdrill gen --size 64KiB --packets 700 --out long.pcap
    passes middle.pcap snapped.pcap
    passes long.pcap --filter 'src host 192.0.2.1'
    holds '.tests[0].measurements.same == 0'
    exits 0 uetdrill replay - --count 50 <rud.pcap
}

survives_damaged_recordings() {
    local seed status
    uetdrill gen --op mixed --pdcs 3 --loss 6% --reorder 10 --packets 200 --size 40 --protect none --out plain.pcap
    for seed in 1 2 3 4 5 6; do
        editcap -E 0.004 -o 42 --seed "$seed" plain.pcap "damaged$seed.pcap"
    done
    for side in initiator target; do
        status=0
        uetdrill replay --strict --as "$side" damaged?.pcap --format json >played || status=$?
        jq -e --argjson status "$status" '(.tests | length) == 6 and .summary.pass > 0
            and .summary.fail == 0 and $status == (if .summary.inconclusive > 0 then 3 else 0 end)' played
    done
}

# More datagrams than the model's cable holds, and no answer to wait for.
takes_a_long_flood() {
    uetdrill gen --mode uud --size 0 --packets 66000 --out flood.pcap
    model sink.ini '[agent]' 'enabled = no' '[habits]' 'receives = yes'
    exits 3 uetdrill replay flood.pcap --dut sink.ini
    has stdout 'no message had an outcome that could be judged'
}

states_its_limits() {
    record reads <<'END'
repeat  i 6
    message m read
    send    m ar=1 request_length=200MiB
    await   ack ack_psn=m[0].psn
end
END
    exits 2 uetdrill replay reads.pcapng
    has stderr 'reads.pcapng: .*at most 1024 MiB of messages; use --count'
}

refuses_bad_usage() {
    exits 2 uetdrill replay
    has stderr 'needs a capture'
    exits 2 uetdrill replay absent.pcap
    has stderr 'absent.pcap: No such file'
    exits 2 uetdrill replay rud.pcap --as nobody
    has stderr "IP address of the capture, initiator or target; not 'nobody'"
    exits 2 uetdrill replay rud.pcap --rate top
    has stderr 'goes with --blind'
    exits 2 uetdrill replay rud.pcap --fault roce-no-pad
    has stderr 'at a UET endpoint'
    exits 3 uetdrill replay rud.pcap --filter arp
    has stdout 'no UET found in 0 frames'
}

check "every mode, lost and reordered" passes "${good[@]}"
check "the good golden captures" passes "$source_dir"/pcaps/good-*.pcap
check "the bad ones' faults are not repeated" exits 0 uetdrill replay --strict "$source_dir"/pcaps/bad-*.pcap
check "every variant passes" every_variant_passes
check "what the suites send" replays_what_the_suites_send
check "RUD packets leave in the recorded order" keeps_the_recorded_order rud.pcap
check "so do ROD packets" keeps_the_recorded_order rod.pcap
check "it waits where the recording did" waits_for_the_peer
check "native IPv6 with a VLAN and no CRC" fits 'ip = 2001:db8::2' '[tester]' 'ip = 2001:db8::1' \
    '[wire]' 'native = yes' 'vlan = 7' 'protect = none'
check "another payload MTU" fits '[pds]' 'payload_mtu = 2048'
check "a narrow window and one PDC" fits '[pds]' 'mpr = 1' 'default_mpr = 1' 'max_pdcs = 1'
check "congestion control" fits '[cms]' 'mode = both'
check "TSS with 0-RTT" reads_sealed_recordings 0rtt
check "TSS with 1-RTT" reads_sealed_recordings 1rtt
check "a refused message" catches needs-som-first SES-201 rud.pcap
check "a message that never ends" catches read-id-unset SES-030 rud.pcap
check "a wrong ACK" catches sack-host-order PDS-075 rud.pcap
check "a send delivered twice" catches delivers-duplicates SES-050 rod.pcap
check "a wrong request" catches som-repeated SES-012 rud.pcap --as target
check "wrong memory" catches som-repeated SES-006 rud.pcap --as target
check "a wrong resend" catches resend-without-retx PDS-070 rud.pcap --as target
check "no resend" catches never-times-out SES-201 rud.pcap --as target
check "a finding names the recorded message" names_the_recorded_message
check "recorded errors" repeats_recorded_errors
check "a duplicate" repeats_a_duplicate
check "an unexpected message" repeats_an_unexpected_message
check "trimmed packets" repeats_trims
check "a mended device" a_mended_device_is_reported
check "no agent" works_without_an_agent
check "an application that echoes" awaits_an_echo
check "--as" picks_the_side
check "partial recordings" takes_partial_recordings
check "damaged recordings" survives_damaged_recordings
check "a long flood" takes_a_long_flood
check "too many bytes" states_its_limits
check "bad usage" refuses_bad_usage
if [ -d "$captures/public-uet" ]; then
    check "two real stacks" passes "$captures"/public-uet/*.pcap
else
    skip "two real stacks" "no captures"
fi
finish
