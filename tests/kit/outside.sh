# shellcheck shell=bash
# Sourced by the tests that scripts/testbench runs, and `make check` does not. They use the kit as it
# is installed under $prefix, from a scratch folder with copies of the examples.
# shellcheck source=tests/support/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/tap.sh"

prefix=${UETDRILL_PREFIX:?run scripts/testbench}
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib
export XDG_CACHE_HOME=$scratch/cache PYTHONDONTWRITEBYTECODE=1
# These simulations are short, so the compiler's time is what counts.
export MAKEFLAGS='OPT_FAST=-O0 OPT_GLOBAL=-O0'
cp -R "$prefix"/share/doc/uetdrill/examples/{testbench,rtl} .
