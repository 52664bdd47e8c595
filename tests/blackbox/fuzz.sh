#!/bin/bash
# uetdrill fuzz: against the model, and against `serve` on loopback with faults of its process.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# Addresses of this run's own, since the port is fixed.
net=127.$((64 + $$ / 256 % 64)).$(($$ % 256))
host=1

# profile FILE [LINE]...: the lines follow those that every profile here has.
profile() {
    printf '%s\n' '[dut]' 'attachment = udp' "ip = $net.$((host + 1))" 'profile = hpc' 'timeout = 200ms' \
        '[tester]' "ip = $net.$host" '[wire]' 'protect = crc' \
        '[ses]' 'job_id = 1' 'pid_on_fep = 2' 'resource_index = 3' "${@:2}" >"$1"
}

# shellcheck disable=SC2016
serve='"$UETDRILL" serve --dut "$UETDRILL_PROFILE" $FAULT'
agent=('[agent]' "command = exec $serve --agent" 'timeout = 1s')
printf '%s\n' '[dut]' 'attachment = model' >model.ini

# begin NAME COMMAND...: a silent DUT is mostly waited for, so these run side by side, each in a
# folder and on addresses of its own.
declare -A begun=()
begin() {
    local host=$((2 * ${#begun[@]} + 3))
    mkdir "$1"
    (
        set -eo pipefail
        cd "$1"
        profile agent.ini "${agent[@]}"
        "${@:2}"
    ) >"$1.log" 2>&1 &
    begun[$1]=$!
}

# ended NAME TITLE
ended() {
    wait "${begun[$1]}"
    check "$2" report "$1.log" $?
}

report() {
    cat "$1"
    return "$2"
}

field() {
    jq -r "$1" stdout
}

the_model_survives() {
    # With few PDCs to spare, any that stayed open would soon leave rounds undecided.
    printf '%s\n' '[pds]' 'max_pdcs = 8' | cat model.ini - >scarce.ini
    exits 0 uetdrill fuzz --dut scarce.ini --seed 1 --rounds 300 --out plain
    has stdout 'Seed 1: 300 rounds, [0-9]+ packets, 0 restarts$'
}

a_variant_reaches_the_model() {
    exits 0 uetdrill fuzz --dut model.ini --seed 1 --rounds 40 --out usual --format json
    local usual
    usual=$(field .sent)
    exits 0 uetdrill fuzz --dut model.ini --seed 1 --rounds 40 --out varied --format json \
        --variant guarantees-everything
    [ "$(field .sent)" -ne "$usual" ]
}

# The start command leaves the DUT running behind it, so only the restart command brings it back.
start="$serve --ready ready --time 5min >/dev/null 2>&1 & echo \$! >pid"
# shellcheck disable=SC2016
stop='kill $(cat pid); while [ -e ready ] && [ -e /proc/$(cat pid)/fd/0 ]; do sleep 0.01; done'
bare=('[region]' 'length = 64KiB' 'key = 0x77' '[commands]' "start = $start" 'ready = test -e ready'
    "stop = $stop")

without_an_agent() {
    profile bare.ini "${bare[@]}" "restart = echo >>restarts; $stop; $start"
    FAULT='--fault writes-out-of-bounds' \
        exits 1 uetdrill fuzz --dut bare.ini --seed 1 --rounds 4 --time 10min --out bare
    has stdout 'wrote to guard bytes; narrowed to 1 packet'
    has stdout " $(wc -l <restarts) restarts"
}

bad_icvs_are_budgeted() {
    printf '%s\n' '[wire]' 'protect = tss' '[tss]' 'bad_icv_limit = 3' | cat model.ini - >tss.ini
    exits 0 uetdrill fuzz --dut tss.ini --seed 1 --rounds 60 --bad-icvs 3 --out tss --format json
    [ "$(field .bad_icvs)" -eq 3 ]
    exits 2 uetdrill fuzz --dut tss.ini --bad-icvs 4 --out tss
    has stderr 'would lock the domain'
}

resumes() {
    exits 0 uetdrill fuzz --dut model.ini --seed 5 --rounds 10 --out parts
    exits 0 uetdrill fuzz --dut model.ini --resume --rounds 10 --out parts
    has stdout 'Seed 5: 20 rounds'
    exits 2 uetdrill fuzz --dut model.ini --resume --seed 6 --out parts
    has stderr 'has seed 5'
    sed -i 's/"version": 1/"version": 2/' parts/fuzz-state.json
    exits 2 uetdrill fuzz --dut model.ini --resume --out parts
    has stderr 'fuzz-state.json: it has version 2'
}

# finds FAULT ROUND KIND PACKETS: the saved script fails with the fault, and passes without.
finds() {
    export FAULT="--fault $1"
    mkdir "$1"
    echo "{\"version\": 1, \"seed\": 1, \"rounds\": $2, \"packets\": 0, \"bad_icvs\": 0, \"groups\": []}" \
        >"$1/fuzz-state.json"
    exits 1 uetdrill fuzz --dut agent.ini --resume --rounds 1 --time 10min --out "$1"
    has stdout "narrowed to $4 packets? \\($3; 1 time"
    uetdrill decode "$1"/*-1-"$2".pcapng >decoded
    has decoded 'RUD_REQ'
    exits 1 uetdrill run "$1"/*.uet --dut agent.ini
    has stdout PDS-008
    FAULT='' exits 0 uetdrill run "$1"/*.uet --dut agent.ini
}

# The agent hangs with its DUT.
restart_brings_back_the_agent() {
    profile agent.ini "${agent[@]}" '[commands]' 'stop = true' 'restart = echo >>restarts'
    finds hangs-on-close-request 6 'silent after CLOSE_REQUEST' 2
    [ -s restarts ]
}

a_failed_restart_keeps_the_finding() {
    profile bare.ini "${bare[@]}" 'restart = echo no power >&2; exit 7'
    FAULT='--fault crashes-on-short-header' \
        exits 1 uetdrill fuzz --dut bare.ini --seed 1 --out kept
    has stdout "commands.restart: .* status 7; the last output was 'no power'"
    has kept/silent-1-*.uet 'cut='
    uetdrill decode kept/silent-1-*.pcapng >decoded
    has decoded 'ends inside it'
}

like_findings_are_grouped() {
    FAULT='--fault reboots-on-ses-version' \
        exits 1 uetdrill fuzz --dut agent.ini --seed 1 --rounds 12 --time 10min --out grouped
    has stdout 'reboot after ses.ver; [2-9] times'
    [ "$(find grouped -name 'reboot-*.uet' | wc -l)" -eq 1 ]
}

silence_is_no_finding() {
    profile absent.ini
    exits 3 uetdrill fuzz --dut absent.ini --out absent
    has stdout 'does not complete a valid exchange'
}

emits_a_corpus() {
    exits 0 uetdrill fuzz --emit-corpus corpus --layer pds --count 300
    [ "$(find corpus/raw -name '*.bin' | wc -l)" -eq 300 ]
    uetdrill decode corpus/corpus.pcap --protect crc >decoded
    [ "$(wc -l <decoded)" -eq 300 ]
    refute grep 'bad CRC' decoded
    has decoded 'ends inside it'
    # The first is a request with no payload: 12 bytes of PDS and 44 of SES.
    [ "$(wc -c <corpus/raw/000001.bin)" -eq 56 ]
    uetdrill fuzz --emit-corpus again --layer pds --count 300
    diff -r corpus again
    exits 2 uetdrill fuzz --emit-corpus corpus
    has stderr 'holds a corpus already'
}

refuses_bad_usage() {
    exits 2 uetdrill fuzz
    has stderr 'needs --dut'
    exits 2 uetdrill fuzz --dut model.ini --layer pds
    has stderr 'layer needs --emit-corpus'
    exits 2 uetdrill run --fault crashes-on-short-header
    has stderr 'unknown fault'
}

# judges FAULT RULE KIND: the saved script breaks that rule with the fault, and passes without.
judges() {
    exits 1 uetdrill fuzz --dut model.ini --fault "$1" --seed 2 --rounds 48 --strict \
        --out "$1"
    has stdout "^FAIL fuzz/${3%% *}-2-[0-9]+  $2"
    has stdout "narrowed to 1 packet \\($3"
    local script
    script=$(grep -m1 -A3 "^FAIL fuzz/${3%% *}-2-[0-9]*  $2" stdout | grep -o "$1/.*\.uet")
    exits 1 uetdrill run "$script" --fault "$1" --strict
    has stdout "$2"
    exits 0 uetdrill run "$script"
}

harm_is_noticed() {
    cp -r "$source_dir/suites" .
    printf '%s\n' 'fault spoils-tails' 'breaks PDS-008' \
        'tamper in request som=0 eom=1 ses.dc=1 set data_xor=1' end >suites/pds/own.faults
    UETDRILL_SUITES=suites judges spoils-tails PDS-008 harmed
}

variants_answer_rightly() {
    local variant
    for variant in $(uetdrill list variants --format json | jq -r '.[] | select(.suite == "pds") | .id'); do
        exits 0 uetdrill fuzz --dut model.ini --variant "$variant" --seed 3 --rounds 32 --rate 100000 \
            --strict --out variant
    done
    [ -n "$variant" ]
}

# Sixteen rounds share one proof of life; at the default rate, four do.
a_batch_is_bisected() {
    FAULT='--fault reboots-on-ses-version' exits 1 uetdrill fuzz --dut agent.ini --seed 1 --rounds 16 \
        --rate 1000000 --time 10min --out batch
    has stdout 'narrowed to 1 packet \(reboot after ses.ver; 1 time'
}

begin batch a_batch_is_bisected
begin bare without_an_agent
begin crash finds crashes-on-short-header 1 'silent after cut' 1
begin reboot finds reboots-on-ses-version 3 'reboot after ses.ver' 1
begin guard finds writes-out-of-bounds 3 'guard after ses.request_length' 1
begin hang restart_brings_back_the_agent
begin unpowered a_failed_restart_keeps_the_finding
begin groups like_findings_are_grouped
check "the model survives, and its PDCs are closed" the_model_survives
check "a legal variant survives too" a_variant_reaches_the_model
check "no variant's answers draw a finding" variants_answer_rightly
check "a write with a wrong CRC must not land" judges crc-unchecked WIRE-011 'executed after a wrong CRC'
check "nor one that its initiator calls bad" judges ignores-ie SES-110 'executed after an initiator'
check "an answer must be well formed" judges nack-code-reserved WIRE-029 malformed
check "a write under way beside it must end well" harm_is_noticed
check "bad ICVs keep to their budget" bad_icvs_are_budgeted
check "a run goes on where it stopped" resumes
check "a device that was never there has not crashed" silence_is_no_finding
check "--emit-corpus writes the same files each time" emits_a_corpus
check "bad usage is refused" refuses_bad_usage
ended batch "a batch is bisected"
ended bare "without an agent, guard bytes are read over the wire"
ended crash "a crash is narrowed to one packet"
ended reboot "a quick reboot is noticed"
ended guard "a stray write is noticed"
ended hang "a hang is narrowed to the two packets that it takes"
ended unpowered "a restart that fails is reported, and the finding kept"
ended groups "like findings are grouped"
finish
