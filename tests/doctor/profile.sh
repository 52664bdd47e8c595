#!/bin/bash
# `doctor --write` and `doctor --certify`, against `serve` with settings that the profile lacks.
# shellcheck disable=SC2317,SC2016
# shellcheck source=tests/support/wire.sh
. "$(dirname "$0")/../support/wire.sh"

refusals() {
    exits 2 uetdrill doctor --dut "$examples/profiles/model.ini" --write new.ini
    has stderr 'needs attachment = raw or udp'
    exits 2 uetdrill doctor --dut "$examples/profiles/model.ini" --certify ai-best
    exits 2 uetdrill doctor --dut "$examples/profiles/model.ini" --certify hpc --agent
    echo precious >old.ini
    exits 2 uetdrill doctor --dut "$examples/profiles/loopback.ini" --write old.ini
    has old.ini precious
}

the_model() {
    printf '[dut]\nattachment = model\nfeatures = all -dc\n[rules]\nPDS-081 = off\n' >lacking.ini
    exits 1 uetdrill doctor --dut lacking.ini --certify ai-base
    has stdout "^PROBLEM the required feature 'dc' is not declared"
    has stdout '^PROBLEM waived .*PDS-081'
    exits 0 uetdrill doctor --dut "$examples/profiles/model.ini" --certify ai-base
    has stdout '^ok .*would conform to ai-base'
}

check "what cannot be done is refused, and no file is replaced" refusals
check "a rehearsal names what the profile lacks, or that nothing does" the_model
need_namespaces "doctor on loopback"

addresses='[dut]\nattachment = udp\nip = 127.0.0.2\ntimeout = 250ms\n[tester]\nip = 127.0.0.1\n'
ses='[ses]\njob_id = 1\npid_on_fep = 2\nresource_index = 3\n'
serve='exec "$UETDRILL" serve --dut truth.ini'

# on_loopback STATUS ARGUMENT...
on_loopback() {
    exits "$1" "$cable" sh -c 'ip link set lo up && uetdrill "$@"' sh "${@:2}"
}

# truth LINES
truth() {
    printf '%b' "$addresses$ses$1\n" >truth.ini
    rm -f found.ini
}

with_an_agent() {
    truth '[dut]\nprofile = none\nfeatures = rod write send long_send no_op relative dc
        [wire]\nudp_port = 49150\nprotect = crc\n[pds]\npayload_mtu = 2048\nmpr = 4\nrto = 200ms'
    printf '%b' "; mine\n$addresses${ses}[pds]\npayload_mtu = 1024\n[agent]\ncommand = $serve --agent\n" >start.ini
    on_loopback 0 doctor --dut start.ini --write found.ini
    local line
    for line in '; mine' '; replaced below: payload_mtu = 1024' 'udp_port = 49150 ' 'protect = crc ' \
        'payload_mtu = 2048 ' 'mpr = 4 ' 'rto = (19|2.)0ms ' '; max_pdcs = +; NOT LEARNED' \
        'features = rod send write no_op relative dc long_send '; do
        has found.ini "^$line"
    done
    on_loopback 0 run --dut found.ini basics
    has stdout '^PASS basics/rod-long-write-from-dut'
}

a_program_that_echoes() {
    truth '[pds]\npayload_mtu = 1024\n[habits]\nreceives = yes\nechoes = yes\necho_mode = rud'
    printf '%b' "$addresses${ses}[commands]\nstart = $serve --ready up\nready = test -e up\n" >start.ini
    on_loopback 0 doctor --dut start.ini --write found.ini
    has found.ini '^receives = yes '
    has found.ini '^echo_mode = rud '
    has found.ini '^payload_mtu = 1024 '
    has found.ini '^; command = +; NOT LEARNED'
    on_loopback 0 run --dut found.ini pds/gap-filled pds/resend-not-echoed
    has stdout '^2 passed'
}

nobody_there() {
    truth ''
    sed 's/250ms/20ms/' truth.ini >start.ini
    on_loopback 1 doctor --dut start.ini --write found.ini
    [ ! -e found.ini ]
}

# The agent's refusals, the socket's limits and the DUT's defect are all foreseen.
foresees() {
    truth '[pds]\nrto = 200ms'
    cat >agent <<END
#!/bin/sh
sed -u 's/^post /no_post /' | { $serve --agent --fault crude-corrupts-data; }
END
    printf '[agent]\ncommand = sh agent\n' | cat truth.ini - >dut.ini
    on_loopback 1 doctor --dut dut.ini --certify ai-base
    has stdout '^PROBLEM SES-006 +data that is sent to the DUT is wrong'
    has stdout '^PROBLEM skipped: the agent cannot post a receive'
    has stdout '^PROBLEM skipped: .*\[dscp\] map'
    has stdout '^PROBLEM skipped: .*whole Ethernet frames'
}

check "it writes framing, MTU, modes, window and timer, and that profile works" with_an_agent
check "it finds the habits of a program without an agent" a_program_that_echoes
check "nothing is written for a DUT that is not reached" nobody_there
check "a rehearsal knows the real agent, attachment and basics" foresees
finish
