#!/bin/bash
# What a vendor is handed: [report], the conditions, the checklist, and findings that stand alone.
# shellcheck source=tests/report/common.sh
. "$(dirname "$0")/common.sh"

identity() {
    model nic '[report]\nvendor = Äcme <b>\nmodel = "X #1; B"\nfirmware = 1.10\nserial = 007\nlab = L\noperator = O'
    exits 0 uetdrill run wire/crc-sent --dut nic.ini --out out
    gives out/results.json .report \
        '{"vendor":"Äcme <b>","model":"X #1; B","firmware":"1.10","serial":"007","lab":"L","operator":"O"}'
    has out/index.html '<title>uetdrill: Äcme .* X #1; B \(uetdrill.* own model, not a device'
    openssl genpkey -algorithm ed25519 -out lab.pem
    openssl pkey -in lab.pem -pubout -out lab.pub.pem
    exits 0 uetdrill report out --sign lab.pem
    sed -i 's/"1.10"/"1.11"/' out/results.json
    exits 1 uetdrill verify out --key lab.pub.pem
    exits 0 uetdrill check "$source_dir/pcaps/good-writes.pcap" --dut nic.ini --format json
    gives stdout .report.serial '"007"'
}

conditions() {
    model slow '[pds]\nrto = 3ms'
    exits 0 uetdrill run wire/crc-sent --dut slow.ini --format json
    gives stdout '.conditions | [.attachment, .is_model, .timers_ns.rto]' '["model",true,3000000]'
}

# shard NUMBER LINES
shard() {
    model "rig$1" "name = nic\n$2"
    uetdrill run 'wire/crc-[cs]*' --dut "rig$1.ini" --shard "$1/2" --out "shard$1" >/dev/null
}

shards() {
    shard 1 '[report]\nfirmware = 1\nserial = A'
    shard 2 '[report]\nfirmware = 1\nserial = B\n[pds]\nrto = 3ms'
    exits 0 uetdrill report --merge shard1 shard2 --format json
    gives stdout '[.report.serial, (.notes[0] | test("shard 2 had .* other timers"))]' '["A, B",true]'
    shard 2 '[report]\nfirmware = 2'
    exits 2 uetdrill report --merge shard1 shard2
    has stderr 'differ in report.firmware'
}

# failing_rows FAULT: of the rules that several rows share.
failing_rows() {
    exits 1 uetdrill run --certify ai-base --fault "$1" --format json SES-130 SES-131 SES-001
    jq -r '.checklist[] | select(.verdict == "fail").id' stdout | xargs
}

checklist() {
    exits 3 uetdrill run --certify ai-base wire/crc-sent
    [ "$(grep -cE '^  UEC-(SES|PDS|CMS)-[0-9]+ +skip ' stdout)" = 20 ]
    [ "$(failing_rows no-atomics)" = UEC-SES-9 ]
    [ "$(failing_rows rod-not-declared)" = UEC-PDS-2 ]
    [ "$(failing_rows absolute-needs-job)" = UEC-SES-16 ]
    [ "$(failing_rows no-header-data)" = UEC-SES-7 ]
}

findings_stand_alone() {
    local whole='all(.expected != "" and .message != "" and .frame + (.after_frame // 0) > 0) and length > 0'
    exits 1 uetdrill run ses/atomic-unsigned --fault atomics-all-signed --format json
    gives stdout ".findings | $whole" true
    exits 1 sh -c "$(jq -r '.findings[0].again' stdout)"
    exits 1 uetdrill check "$source_dir/pcaps/bad-som-repeated.pcap" --format json
    gives stdout ".findings | $whole" true
    exits 1 sh -c "$(jq -r '.findings[0].again' stdout)"
}

check '[report] stays text, and is signed' identity
check 'the conditions are kept' conditions
check 'shards may differ in the unit and the rig, but not in the firmware' shards
check 'the checklist has 20 rows, and a defect fails its own' checklist
check 'a finding has what was expected and seen, a frame and a command' findings_stand_alone
finish
