#!/bin/bash
# The installed kit, from outside the checkout. scripts/testbench runs this, and `make check` does
# not. The Verilator on the PATH is the oldest that we support, and the one in $tools a current one.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

tools=${UETDRILL_TOOLS:?run scripts/testbench}
export PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig LD_LIBRARY_PATH=$scratch/prefix/lib
export XDG_CACHE_HOME=$scratch/cache PYTHONDONTWRITEBYTECODE=1
# These simulations are short, so the compiler's time is what counts.
export MAKEFLAGS='OPT_FAST=-O0 OPT_GLOBAL=-O0'
run=$scratch/prefix/share/doc/uetdrill/examples/testbench/run

installs() {
    MAKEFLAGS='' make -s -C "$build_dir" prefix="$scratch/prefix" install
    cp -R prefix/share/doc/uetdrill/examples/{testbench,rtl} .
}
check "the kit installs" installs

# shellcheck disable=SC2046
from_c() {
    cc -std=c99 -Wall -Wextra -Werror testbench/reference.c $(pkg-config --cflags --libs uetdrill)
    exits 0 ./a.out minimal-acks
    exits 1 ./a.out cack-one-ahead
    has stdout '^FAIL PDS-064'
    c++ -fsyntax-only -Wall -Werror -x c++ prefix/include/uetdrill/kit.h -Iprefix/include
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

PATH=$tools/bin:$PATH

sv=$(pkg-config --variable=svdir uetdrill)

plain_systemverilog() {
    slang --std 1800-2017 -Werror "$sv"/uetdrill_{pkg,axis_*,cosim}.sv \
        testbench/{uet_pkg,rud_*,testbench,cosim_bench}.sv
    verilator --lint-only --timing --top cosim_bench "$sv"/uetdrill_{pkg,axis_*,cosim}.sv \
        testbench/{uet_pkg,rud_*,cosim_bench}.sv
}
check "a second front end takes the SystemVerilog as IEEE 1800" plain_systemverilog

streams() {
    verilator --binary --output-split 0 -j 2 --top streams "$sv"/uetdrill_{pkg,axis_*}.sv \
        "$source_dir/tests/sv/streams.sv" \
        -LDFLAGS "$(pkg-config --libs uetdrill) -Wl,--allow-shlib-undefined"
    exits 0 obj_dir/Vstreams
    has stdout '^streams: done'
}
check "the SystemVerilog works at other widths, under a current Verilator" streams

link_example() {
    cd rtl
    verilator --binary --output-split 0 -j 2 --top bench bench.v llr_receiver.v uetdrill_monitor.v
    exits 0 uetdrill run link/llr-gap link/llr-echo --dut verilator.ini
    has stdout '^2 passed'
    exits 0 uetdrill check link.trace
}
check "examples/rtl works under a current Verilator" link_example

# The package brings its own library.
unset LD_LIBRARY_PATH
export PYTHONPATH=$scratch/site

python_module() {
    MAKEFLAGS='' UETDRILL_BUILD=$build_dir pip install -q --no-index --no-build-isolation \
        --target site "$source_dir"
    [ -e site/uetdrill/py.typed ]
    pytest -q -p no:cacheprovider "$source_dir/tests/python"
}
check "pip installs the Python module, and its tests pass" python_module

manual() {
    UETDRILL_BUILD=$build_dir installed=yes "$source_dir/tests/docs/manual.sh" \
        "$source_dir"/docs/{guide/testbench,reference/kit}.md | tee tap
    refute grep '# SKIP' tap
}
check "the manual's examples work, under a current Verilator and cocotb" manual

cocotb_finds_a_bug() {
    exits 1 python3 testbench/test_target.py 2
    has stdout 'FAIL SES-006'
}
check "the cocotb example fails a bug" cocotb_finds_a_bug

finish
