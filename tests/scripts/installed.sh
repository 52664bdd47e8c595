#!/bin/bash
# installed.sh PREFIX [LIBDIR]: what `make install` or the Debian packages put there works by itself.
# scripts/package runs it; `make check` does not.
prefix=$1
libdir=${2:-$prefix/lib}
manual=$prefix/share/doc/uetdrill
UETDRILL_BUILD=$prefix/bin
unset UETDRILL_SUITES
export PKG_CONFIG_PATH=$libdir/pkgconfig LD_LIBRARY_PATH=$libdir
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
# shellcheck source=tests/docs/page.sh
. "$source_dir/tests/docs/page.sh"

runs_every_test() {
    local tests
    [ "$(command -v uetdrill)" = "$prefix/bin/uetdrill" ]
    # The scenarios of `inline` run only when they are named.
    tests=$(find "$source_dir/suites" -name '*.uet' -not -path '*/suites/inline/*' | wc -l)
    exits 0 uetdrill run
    has stdout "^$tests passed, 0 failed, 0 skipped"
    exits 1 uetdrill run ses --fault som-repeated --out results
    [ -s results/results.json ]
}

runs_through_a_link() {
    ln -s "$prefix/bin/uetdrill" alias
    ./alias run wire/udp-header
}

examples_work() {
    uetdrill run wire/udp-header --dut "$manual/examples/profiles/model.ini"
    uetdrill check "$manual/pcaps/good-writes.pcap"
    [ -x "$manual/examples/veth/run" ]
}

manual_is_whole() {
    local part
    for part in README.md CHANGELOG.md docs examples pcaps reports; do
        [ ! -e "$source_dir/$part" ] || diff -rq -x rule-table.md {"$source_dir","$manual"}/"$part"
    done
    [ "$(grep -Ec '^\| [A-Z]+-[0-9]+ ' "$manual/docs/reference/rule-table.md")" = \
        "$(uetdrill list rules | wc -l)" ]
}

everyone_can_read_it() {
    find "$manual" "$prefix/share/uetdrill" -mindepth 1 \( ! -perm -444 -o -perm /022 \) >odd
    refute grep . odd
}

only_ours_is_exported() {
    [ "uetdrill $(pkg-config --modversion uetdrill)" = "$(uetdrill --version)" ]
    nm -D --defined-only "$libdir/libuetdrill.so" >symbols
    has symbols ' uetd_decode$'
    refute grep -v ' uetd_' symbols
}

# Each header alone, in C and C++; and each function that it declares is in the library.
# shellcheck disable=SC2046
headers_link() {
    local header compiler
    for header in "$prefix"/include/uetdrill/*.h; do
        {
            echo "#include <uetdrill/${header##*/}>"
            echo 'void (*functions[])(void) = {0,'
            sed -En '/^(static|typedef)/d; s/^[a-zA-Z].*[ *](uetd_[a-z0-9_]+)\(.*/(void (*)(void))\1,/p' \
                "$header"
            echo '}; int main(void) { return 0; }'
        } >user.c
        for compiler in 'cc -std=c11' 'c++ -x c++'; do
            $compiler -Wall -Werror -o user user.c $(pkg-config --cflags --libs uetdrill)
        done
    done
}

help_is_there() {
    [ -s "$(echo "$prefix"/share/man/man1/uetdrill-run.1*)" ]
    bash -n "$prefix/share/bash-completion/completions/uetdrill"
}

check 'all tests run, and a fault is found' runs_every_test
check 'the suites are found through a symbolic link' runs_through_a_link
check 'the example profiles and captures work' examples_work
check 'the manual is whole, with the table of rules' manual_is_whole
check 'everyone can read the data, and only its owner write it' everyone_can_read_it
check 'man pages and completion are there' help_is_there
check 'the SystemVerilog is where pkg-config says' \
    diff -r "$source_dir/sv" "$(pkg-config --variable=svdir uetdrill)"
check 'only uetd_ symbols are exported' only_ours_is_exported
check 'every header compiles and links through pkg-config' headers_link
# shellcheck disable=SC2034 # page.sh reads it
installed=yes
while read -r page; do
    run_page "$page"
done < <(grep -l '^```.*needs=.*installed' -r "$source_dir/docs" --include '*.md')
finish
