#!/bin/bash
# The kit from C, and the examples under Debian's Verilator, the oldest that it supports.
# shellcheck source=tests/kit/outside.sh
. "$(dirname "$0")/../kit/outside.sh"

run=$scratch/testbench/run

# shellcheck disable=SC2046
from_c() {
    cc -std=c99 -Wall -Wextra -Werror testbench/reference.c $(pkg-config --cflags --libs uetdrill)
    exits 0 ./a.out minimal-acks
    exits 1 ./a.out cack-one-ahead
    has stdout '^FAIL PDS-064'
    c++ -fsyntax-only -Wall -Werror -x c++ "$prefix/include/uetdrill/kit.h" -I"$prefix/include"
}
check "a C program uses the installed library, and finds its variants" from_c

target_passes() {
    exits 0 "$run" --messages 60 --out 'some results'
    refute grep -E '^(WARN|note: unfinished)' stdout
    exits 0 uetdrill check 'some results/frames.pcapng'
    exits 0 "$run" --seed 2 --messages 20
    exits 2 "$run" --bug 5
}
check "the write target passes its testbench" target_passes

# bug NUMBER RULE
bug() {
    exits 1 "$run" --bug "$1" --messages 20
    has stdout "^FAIL $2"
}
check "completing on EOM fails" bug 1 SES-021
check "placing data by arrival fails" bug 2 SES-006
check "executing a duplicate fails" bug 3 SES-038
check "a CACK over a gap fails" bug 4 PDS-064

attached() {
    exits 0 "$run" --cosim wire/traffic-to-dut pds/{ack-request,close,gap-filled} ses/error-stays
    has stdout '^5 passed'
    has stdout '^Simulated time: [0-9.]+[um]s$'
    refute grep '^WARN' stdout
    exits 1 "$run" --bug 4 --cosim pds/gap-filled
    has stdout '^  again: +run --bug 4 --cosim pds/gap-filled '
    exits 2 "$run" --cosim no/such-test
}
check "uetdrill run attaches to the running simulation" attached

check "examples/rtl suits the oldest Verilator" \
    verilator --cc --timing --top bench rtl/{bench,llr_receiver,uetdrill_monitor}.v

finish
