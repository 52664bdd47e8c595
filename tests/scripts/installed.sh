#!/bin/bash
# installed.sh PREFIX [LIBDIR]: what `make install` or the Debian packages put there works by itself.
# scripts/package runs it; `make check` does not.
prefix=$1
libdir=${2:-$prefix/lib}
manual=$prefix/share/doc/uetdrill
UETDRILL_BUILD=$prefix/bin
unset UETDRILL_SUITES
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
# shellcheck source=tests/docs/page.sh
. "$source_dir/tests/docs/page.sh"

runs_every_test() {
    local tests
    [ "$(command -v uetdrill)" = "$prefix/bin/uetdrill" ]
    tests=$(find "$source_dir/suites" -name '*.uet' | wc -l)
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
    local page
    refute grep -v '^Only in .*: rule-table.md$' <(diff -rq "$source_dir/docs" "$manual/docs")
    [ "$(grep -Ec '^\| [A-Z]+-[0-9]+ ' "$manual/docs/rule-table.md")" = \
        "$(uetdrill list rules | wc -l)" ]
    for page in "$manual/README.md" "$manual"/docs/*.md; do
        split_page "$page" parts
        links_resolve parts "$page"
    done
}

everyone_can_read_it() {
    find "$manual" "$prefix/share/uetdrill" ! -perm -444 -o -perm /022 >odd
    refute grep . odd
}

# shellcheck disable=SC2046
library_links() {
    cat >user.c <<'END'
#include <uetdrill/codec.h>
#include <uetdrill/fuzz.h>
#include <uetdrill/oracle.h>
int main(void)
{
    struct uetd_error error;
    struct uetd_checker *checker = uetd_checker_new(&(struct uetd_checker_options){0}, &error);
    uetd_checker_free(checker);
    return !checker;
}
END
    export PKG_CONFIG_LIBDIR=$libdir/pkgconfig
    [ "uetdrill $(pkg-config --modversion uetdrill)" = "$(uetdrill --version)" ]
    cc -Wall -Werror -o user user.c $(pkg-config --cflags --libs uetdrill)
    LD_LIBRARY_PATH=$libdir ./user
    nm -D --defined-only "$libdir/libuetdrill.so" >symbols
    has symbols ' uetd_decode$'
    refute grep -v ' uetd_' symbols
}

check 'all tests run, and a fault is found' runs_every_test
check 'the suites are found through a symbolic link' runs_through_a_link
check 'the example profiles and captures work' examples_work
check 'the manual is whole, with the table of rules' manual_is_whole
check 'everyone can read the data, and only its owner write it' everyone_can_read_it
check 'a program links through pkg-config; only uetd_ symbols are exported' library_links
finish
