#!/bin/bash
# The Python package as pip installs it, cocotb, and the manual's pages on the kit.
# shellcheck source=tests/kit/outside.sh
. "$(dirname "$0")/../kit/outside.sh"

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
