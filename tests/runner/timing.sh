#!/usr/bin/env bash
# A device whose profile does not state its time-out.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# device RTO [OPTION]...: unstated.ini, for a simulated model that has this time-out.
device() {
    printf '%s\n' '[dut]' 'attachment = cosim' 'profile = hpc' '[wire]' 'protect = crc' '[ses]' \
        'job_id = 1' 'pid_on_fep = 2' 'resource_index = 3' '[agent]' 'enabled = yes' '[cosim]' \
        "command = exec uetdrill serve --cosim --dut true.ini ${*:2}" >unstated.ini
    printf '%s\n' '[pds]' "rto = $1" | cat unstated.ini - >true.ini
}

it_is_measured() {
    device 300ms
    printf '%s\n' 'covers PDS-170' 'assert rto >= 300ms && rto < 301ms' >measured.uet
    exits 0 uetdrill run measured.uet pds/timeout pds/back-off --dut unstated.ini
    has stdout '^PASS .*measured'
    has stdout '^PASS pds/timeout'
    has stdout '^SKIP pds/back-off .*does not state pds.rto'
}

what_is_wrong_still_fails() {
    device 100ms --fault believes-any-ack
    exits 1 uetdrill run pds/initiator-near-miss --dut unstated.ini
    has stdout '^FAIL pds/initiator-near-miss .*PDS-074'
}

a_wait_that_runs_out_proves_nothing() {
    device 100ms --fault asks-only-once
    exits 3 uetdrill run pds/initiator-recovers --dut unstated.ini
    has stdout 'may be longer than was measured'
}

one_too_short_is_not_used() {
    device 1ms
    uetdrill run pds/timeout --dut unstated.ini >stdout || true
    has stdout '^SKIP pds/timeout .*set rto under'
}

check "it is measured for the tests that do not judge the timer" it_is_measured
check "what is wrong at any time-out still fails" what_is_wrong_still_fails
check "a wait that runs out is inconclusive" a_wait_that_runs_out_proves_nothing
check "one that is too short to measure leaves the test skipped" one_too_short_is_not_used
finish
