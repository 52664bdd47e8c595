#!/bin/bash
# The SystemVerilog under slang and a current Verilator.
# shellcheck source=tests/kit/outside.sh
. "$(dirname "$0")/../kit/outside.sh"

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

finish
