# Tests of src/io.
check_PROGRAMS += tests/io/text_file
tests_io_text_file_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/io/capture
tests_io_capture_LDADD = $(UNIT_LIBS)
TEST_HELPERS += tests/io/rewrap
check_PROGRAMS += tests/io/child
tests_io_child_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/io/ports
tests_io_ports_LDADD = $(UNIT_LIBS)
