# Tests of src/dut.
SHELL_TESTS += tests/dut/loopback.sh
SHELL_TESTS += tests/dut/veth.sh
check_PROGRAMS += tests/dut/path_probe
tests_dut_path_probe_LDADD = $(UNIT_LIBS)
SHELL_TESTS += tests/dut/cosim.sh
