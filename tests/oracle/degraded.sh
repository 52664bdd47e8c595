#!/bin/bash
# A correct device fails in no capture, however poor: started late, with frames missing, one-way,
# repeated, merged from two taps or several queues, or cut; in one way or in several at once. SEEDS
# sets how many forms each capture takes.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

seeds=${SEEDS:-60}

# degrade GEN-ARGUMENTS...: leaves the forms in 1001.pcapng and so on, and their stories in `forms`.
degrade() {
    uetdrill gen --mtu 1024 --packets 400 --out whole.pcap "$@"
    "$build_dir/tests/oracle/degrade" whole.pcap 1001 $((1000 + seeds)) >forms
}

# never_fails VANTAGE GEN-ARGUMENTS...
never_fails() {
    local vantage
    degrade --vantage "$@"
    for vantage in unknown "$1"; do
        exits 0 uetdrill check --vantage "$vantage" ./*.pcapng
        has stdout '^UET packets: [1-9][0-9]{3,}'
    done
}

# A Credit CP names its PDC by ids alone, and here those are used again.
with_credit() {
    printf '[dut]\nattachment = model\n[cms]\nmode = rccc\n' >rccc.ini
    degrade --dut rccc.ini --op mixed --variant closes-often --loss 2% --reorder 3
    exits 0 uetdrill check ./*.pcapng
    local shift
    tcpdump -r whole.pcap -w answers.cap 'src host 192.0.2.2'
    for shift in 0.0000{2,4,6,8} 0.0001{0,2,4,6,8}; do
        tcpdump -r whole.pcap -w - 'src host 192.0.2.1' | editcap -t "$shift" - requests.cap
        mergecap -w - requests.cap answers.cap | exits 0 uetdrill check -
    done
}

with_trimming() {
    uetdrill gen --incast 6 --size 40000 --out whole.pcap
    "$build_dir/tests/oracle/degrade" whole.pcap 1001 $((1000 + seeds)) >forms
    exits 0 uetdrill check ./*.pcapng
    has stdout 'the mark of trimmed packets'
    tcpdump -r whole.pcap -w - 'greater 1000 or ip[2:2] < 60' | editcap -s 95 - one-way.cap
    exits 0 uetdrill check one-way.cap
    has stdout 'the mark of trimmed packets'
}

# Otherwise an oracle that gave up at the first flaw would pass. A fault that shows in the headers
# survives nearly any form. One that shows only in their order survives those that keep it.
# still_shows RULE PERCENT GEN-ARGUMENTS...
still_shows() {
    local form caught=0
    degrade "${@:3}"
    for form in *.pcapng; do
        uetdrill check "$form" >stdout 2>&1 || true
        if grep -Eq "^(FAIL|WARN) $1" stdout; then caught=$((caught + 1)); fi
    done
    echo "$caught of $seeds"
    [ "$caught" -ge $((seeds * $2 / 100)) ]
}

while read -ra arguments; do
    check "${arguments[*]}" never_fails "${arguments[@]}"
done <<'END'
target --size 8
target --op mixed --pdcs 5 --loss 5% --reorder 16
initiator --op mixed --pdcs 2 --loss 20% --reorder 3 --protect none
target --op read --size 2500 --loss 5% --reorder 100
initiator --op read --size 100 --pdcs 30 --loss 1%
target --op fetch --size 8 --loss 5% --reorder 3
target --mode rod --op mixed --loss 5% --reorder 3
initiator --mode rod --op tagged --size 9000 --pdcs 2 --loss 1%
target --mode rudi --op read --size 1024 --loss 5% --reorder 16
target --op mixed --size 2500 --loss 5% --reorder 16 --variant closes-often
initiator --op read --size 100 --pdcs 2 --loss 1% --variant closes-often
target --op mixed --pdcs 2 --loss 5% --reorder 3 --variant talkative
initiator --mode rod --op tagged --size 9000 --pdcs 5 --variant closes-often
target --op mixed --loss 5% --reorder 16 --variant near-the-wrap
initiator --op write --size 5000
target --op send --size 3000 --pdcs 2000 --loss 2% --reorder 8
END
check "credit, on PDCs that close often" with_credit
check "a switch that trims" with_trimming
while read -ra arguments; do
    check "${arguments[3]} still shows" still_shows "${arguments[@]}"
done <<'END'
SES-012 85 --fault som-repeated --size 2500 --reorder 3
PDS-070 85 --fault resend-without-retx --size 8 --loss 10% --vantage initiator
PDS-064 30 --fault cack-one-ahead --size 2500
PDS-062 30 --fault clears-unanswered --size 2500 --reorder 8
END
finish
