# Tests of src/capture.
check_PROGRAMS += tests/capture/capture
tests_capture_capture_LDADD = $(UNIT_LIBS)
TEST_HELPERS += tests/capture/rewrap
check_PROGRAMS += tests/capture/ports
tests_capture_ports_LDADD = $(UNIT_LIBS)
