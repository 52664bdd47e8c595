# Tests of src/io.
check_PROGRAMS += tests/io/text_file
tests_io_text_file_LDADD = $(UNIT_LIBS)
