# Tests of src/os.
check_PROGRAMS += tests/os/text_file
tests_os_text_file_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/os/child
tests_os_child_LDADD = $(UNIT_LIBS)
SHELL_TESTS += tests/os/any_end.sh
