#!/bin/bash
# A wrong header layout is one cause, and is named from the lengths.
# shellcheck disable=SC2317
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

uetdrill gen --protect none --packets 60 --size 10000 --out writes.pcap >/dev/null
uetdrill gen --protect none --packets 60 --size 9000 --op mixed --out mixed.pcap >/dev/null

# diagnoses CHANGES PATTERN...: those, and no others, are the causes.
diagnoses() {
    local capture pattern
    for capture in writes.pcap mixed.pcap; do
        # shellcheck disable=SC2086
        /usr/bin/python3 -B "$source_dir/tests/oracle/relayout.py" $1 <"$capture" >wrong.pcap
        exits 1 uetdrill check wrong.pcap
        head -n $(($# - 1)) stdout >causes
        for pattern in "${@:2}"; do
            has causes "^Cause . of $(($# - 1)): .*$pattern"
        done
    done
}

one_wrong_field() {
    local fault
    for fault in datagram-without-eom ses-version-one payload-length-short; do
        exits 1 uetdrill run basics --fault "$fault"
        refute grep -E '^Cause.*(lengths fit|byte order|flags)' stdout
    done
}

a_public_stack() {
    exits 1 uetdrill check "$captures/uet-ns3/rud-write-multi.pcap" --format json
    has stdout '"message": "the SES request with som=0 is 12 bytes short'
}

check "a long response" diagnoses response=16 'SES response is 4 bytes too long'
check "a short response" diagnoses response=8 'SES response is 4 bytes short'
check "a long ACK" diagnoses ack=4 'ACK_CC header is 4 bytes too long'
check "a long PDS request" diagnoses pds=4 'PDS request header is 4 bytes too long'
check "a short PDS request" diagnoses pds=-2 'PDS request header is 2 bytes short'
check "a short SES request" diagnoses request=36 'SES standard request is 8 bytes short'
check "a padded SES request" diagnoses padded=48 'SES standard request is 4 bytes too long'
check "short later packets" diagnoses later=32 'request with som=0 is 12 bytes short'
check "one swapped field" diagnoses length-order 'ses.request_length is in little-endian'
check "all numbers swapped" diagnoses ses-order 'numbers in the SES header are in little-endian'
check "som for eom" diagnoses bounds 'som and eom have changed places'
check "mirrored flags" diagnoses mirrored 'flags lie in reverse order'
check "two wrong layouts are two causes" diagnoses 'response=16 later=32' \
    'response is 4 bytes too long' 'som=0 is 12 bytes short'
check "one wrong field is not taken for a layout" one_wrong_field
if [ -d "$captures/uet-ns3" ]; then
    check "the ns-3 engine's short request" a_public_stack
else
    skip "the ns-3 engine's short request" "no captures"
fi
finish
