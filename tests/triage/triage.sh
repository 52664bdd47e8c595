#!/bin/bash
# uetdrill triage and fuzz --parser, with real engines and sanitizers; and what helps to read a crash.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

example=$source_dir/examples/fuzz-parser
parser=("$example/harness.c" "$example/parser.c")
library=(-I"$source_dir/include" "$build_dir/libcore.a" -lisal -lcrypto -lm)
# The library itself may have been built with both sanitizers.
flags=(-g -O1 '-fsanitize=fuzzer,address,undefined')

fields_are_listed() {
    exits 0 uetdrill list fields
    has stdout '^pds.flags.ar +ar +1 bit +in: PDS request'
    has stdout '^crc_xor +set only'
    # Every name that is listed is one that a script can set.
    uetdrill list fields --format json | jq -r '.[] | select(.set) | .name, .short // empty' >names
    [ "$(wc -l <names)" -gt 150 ]
    { echo 'message m no_op' && echo 'if 0' && sed 's/.*/send m &=0/' names && echo end; } >all.uet
    uetdrill run all.uet >stdout || [ $? -eq 3 ]
}

raw_inputs_are_decoded() {
    uetdrill fuzz --emit-corpus corpus --count 60
    exits 0 uetdrill decode corpus/raw/000002.bin
    has stdout '^1 .* RUD_REQ psn=1000 .* WRITE .* bytes=8$'
    head -c 70 corpus/raw/000002.bin >crash-0123
    exits 0 uetdrill decode crash-0123
    has stdout 'its length is more than the frame holds'
    echo 'no packet' >other
    exits 2 uetdrill decode other
    exits 0 uetdrill decode --raw other
}

bad_usage_is_refused() {
    exits 2 uetdrill triage /bin/true
    has stderr 'needs the harness, and a folder'
    exits 2 uetdrill triage /bin/true absent
    has stderr 'absent: No such file'
    touch other
    exits 2 uetdrill triage other .
    has stderr 'other is no program'
    exits 2 uetdrill fuzz --parser /bin/true
    has stderr 'neither libFuzzer nor AFL'
    exits 2 uetdrill fuzz --emit-corpus x --jobs 2
    has stderr 'needs --parser'
}

# shellcheck disable=SC2016
# A script stands for a harness without a sanitizer, whose name and input a shell must not read.
plain_deaths_and_hangs() {
    mkdir 'odd $(false) name'
    printf '%s\n' '#!/bin/sh' 'case $(cat "$1") in die*) kill -SEGV $$ ;; hang) exec sleep 60 ;; esac' >"it's"
    chmod +x "it's"
    for word in die die2 hang fine; do printf %s "$word" >"odd \$(false) name/$word"; done
    exits 1 uetdrill triage "./it's" 'odd $(false) name' --timeout 2s --out plain
    has stdout '^CAUSE .: Segmentation fault \(2 inputs\)'
    has stdout '^CAUSE .: a hang \(1 input\)'
    has stdout '^4 inputs, 2 causes; 1 did not crash again'
    exits 3 uetdrill triage "./it's" 'odd $(false) name/fine' --out plain
}

# shellcheck disable=SC2016
# The script stands for a parser that leaks in the C library, on a request that ends early.
a_cut_request_stays_a_request() {
    printf '%s\n' '#!/bin/sh' '[ $(wc -c <"$1") = 49 ] && [ $(($(od -An -j42 -N1 -tu1 "$1") / 8)) = 2 ] || exit 0' \
        'echo "==1==ERROR: LeakSanitizer: detected memory leaks"' \
        'echo "    #0 0x7f01 in __vasprintf_internal libio/./libio/vasprintf.c:71:30"' \
        'echo "    #1 0x5502 in describe /src/stack.c:9:3"' 'exit 1' >leaky
    chmod +x leaky
    uetdrill fuzz --emit-corpus whole --count 2
    head -c 49 whole/raw/000002.bin >crash-cut
    exits 1 uetdrill triage ./leaky crash-cut --protect none --out cut
    has stdout '^CAUSE 1: detected memory leaks in describe \(stack.c:9\)'
    has stdout '^  differs: PDS request header .*, after 7 of 12 bytes$'
    refute grep 'differs: pds.type' stdout
}

# find_bug BUG SEED: libFuzzer stops at its first crash. An input that also trips the other of the
# bugs 1 and 8 has two causes, so the search goes on from another seed.
find_bug() {
    local seed
    for seed in $(seq "$2" 10 200); do
        BUGS=$1 ASAN_OPTIONS=symbolize=0 refute ./libfuzzer -seed="$seed" -runs=2000000 \
            -exact_artifact_path=candidate 2>/dev/null
        BUGS=$((9 - $1)) ASAN_OPTIONS=symbolize=0 ./libfuzzer candidate 2>/dev/null || continue
        mv candidate "crashes/crash-$1-$2"
        return
    done
    return 1
}

causes_are_told_apart() {
    mkdir crashes
    find_bug 1 1
    find_bug 8 1
    find_bug 8 2
    BUGS=9 exits 1 uetdrill triage ./libfuzzer crashes --out found
    has stdout '^3 inputs, 2 causes$'
    has stdout '^CAUSE .: the parser refused a well-formed packet, for padding \(1 input\)'
    has stdout '^CAUSE .: .* in write_memory \(parser.c:[0-9]+\) \(2 inputs\)'
    [ "$(sed -n 's/^  differs: \(ses.buffer_offset\|it has padding\).*/x/p' stdout | wc -l)" -eq 2 ]
    [ "$(grep -c differs: stdout)" -le 3 ]
    local command
    while read -r _ command; do
        BUGS=9 ASAN_OPTIONS=symbolize=0 refute sh -c "$command"
        BUGS=0 sh -c "$command"
    done < <(grep again: stdout)
    uetdrill decode found/*.pcap >decoded
    [ "$(wc -l <decoded)" -eq 2 ]
    refute grep 'bad CRC' decoded
}

a_sealed_sequence_is_minimised() {
    clang "${flags[@]}" -o stack "$source_dir/tests/triage/stack.c" "${library[@]}"
    mkdir sealed
    ASAN_OPTIONS=symbolize=0 refute ./stack -seed=1 -runs=2000000 -artifact_prefix=sealed/ 2>/dev/null
    printf 'key0 = 07%062d\n' 0 >stack.keys
    chmod 600 stack.keys
    printf '%s\n' '[tss]' 'keys = stack.keys' 'sdi = 1' 'mode = direct' >stack.ini
    exits 1 uetdrill triage ./stack sealed --dut stack.ini --out sequence
    has stdout '^CAUSE 1: Assertion .* in parse \(stack.c:'
    has stdout '^  frame 1: .*CLOSE_COMMAND'
    has stdout '^  frame 2: .*NACK'
    refute grep 'frame 3' stdout
}

libfuzzer_is_run() {
    BUGS=2 exits 1 uetdrill fuzz --parser ./libfuzzer --jobs 2 --time 4s --seed 1 --out forked
    has stdout '^libFuzzer with 2 jobs'
    has stdout 's: inputs kept [0-9]+, crashes [1-9][0-9]*, runs [0-9]+, edges covered [0-9]+ of [0-9]+$'
    has stdout '^CAUSE 1: the parser read pds.sack_bitmap wrongly'
    has stdout '^  read as: 0x?[0-9a-f]*, but it is 0x[0-9a-f]+$'
    has stdout ' inputs?, 1 cause$'
}

afl_is_run() {
    exits 2 uetdrill fuzz --parser ./afl
    has stderr 'needs --mutator'
    BUGS=3 exits 1 uetdrill fuzz --parser ./afl --mutator mutator.so --jobs 2 --time 4s --out shared
    has stdout 's: inputs kept [0-9]+, crashes [1-9][0-9]*, runs [0-9]+, edges covered [0-9]+'
    has stdout '^CAUSE 1: the parser '
    [ -d shared/afl/job1/queue ]
}

check "list fields names what scripts can set" fields_are_listed
check "decode reads a fuzzer's raw input" raw_inputs_are_decoded
check "bad usage is refused" bad_usage_is_refused
check "a death and a hang without any report are causes too" plain_deaths_and_hangs
check "a packet that is cut is compared with its own kind" a_cut_request_stays_a_request
if clang "${flags[@]}" -o libfuzzer "${parser[@]}" "${library[@]}" 2>/dev/null; then
    check "crashes are grouped by cause, and each is minimised" causes_are_told_apart
    check "so is a sequence under TSS" a_sealed_sequence_is_minimised
    check "fuzz --parser runs libFuzzer on two cores" libfuzzer_is_run
else
    skip "libFuzzer's crashes" "needs clang with libFuzzer"
fi
# afl-fuzz cannot load a mutator that needs a sanitizer.
if cc -shared -fPIC -Wl,--no-undefined -o mutator.so "${parser[@]}" "${library[@]}" 2>/dev/null &&
    AFL_QUIET=1 afl-clang-fast "${flags[@]}" -o afl "${parser[@]}" "${library[@]}" 2>/dev/null; then
    check "and AFL++" afl_is_run
elif command -v afl-clang-fast >/dev/null && grep -qa __asan_init "$build_dir/uetdrill"; then
    skip "AFL++" "it cannot load a build with sanitizers"
else
    skip "AFL++" "needs afl-clang-fast"
fi
finish
