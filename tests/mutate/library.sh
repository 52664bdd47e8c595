#!/bin/bash
# The installed library, as a program outside the tree sees it.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

library=$scratch/prefix/lib/libuetdrill.so
export PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig

installs() {
    MAKEFLAGS='' make -s -C "$build_dir" prefix="$scratch/prefix" install-libLTLIBRARIES \
        install-pkgincludeHEADERS install-pkgconfig
    [ "$(pkg-config --libs uetdrill | xargs)" = "-L$scratch/prefix/lib -luetdrill" ]
}

exports_what_the_headers_declare() {
    grep -hv '\\$' prefix/include/uetdrill/{codec,fuzz,kit,oracle}.h | grep -oE '\buetd_[a-z0-9_]+\(' |
        tr -d '(' | grep -vx uetd_fuzz_engine | sort -u >declared
    nm -D --defined-only "$library" | awk '{ print $3 }' | sort | diff declared -
    nm -D --undefined-only "$library" >needed
    refute grep -E 'uetd_|pcap|libnet' needed
}

# With the compiler and flags of this build, since its library may need a sanitizer's runtime.
# shellcheck disable=SC2046
build_example() {
    cat >replay.c <<'END'
#include <uetdrill/fuzz.h>
#include <uetdrill/oracle.h>
int main(int argc, char **argv)
{
    static uint8_t input[UETD_MAX_FRAME];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        LLVMFuzzerTestOneInput(input, fread(input, 1, sizeof input, file));
        fclose(file);
    }
    return 0;
}
END
    $(sed -n 's/^CC = //p' "$build_dir/Makefile") $(sed -n 's/^CFLAGS = //p' "$build_dir/Makefile") \
        -std=c99 -Wall -Wextra -Werror -o example replay.c \
        "$source_dir"/examples/fuzz-parser/*.c $(pkg-config --cflags --libs uetdrill) \
        -Wl,-rpath,"$scratch/prefix/lib"
}

example_runs_on_a_corpus() {
    uetdrill fuzz --emit-corpus corpus --count 2000
    build_example
    BUGS=0 ./example corpus/raw/*
    ulimit -c 0
    BUGS=1 exits 134 ./example corpus/raw/*
    has stderr '^uetdrill: frame 1: the parser refused a well-formed packet'
}

check "the library installs with its headers and uetdrill.pc" installs
check "it exports what its headers declare, and nothing else" exports_what_the_headers_declare
check "the example agrees with the codec when mended, and not with a bug" example_runs_on_a_corpus
finish
