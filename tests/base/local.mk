# Tests of src/base.
check_PROGRAMS += tests/base/containers
tests_base_containers_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/base/typed
tests_base_typed_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/base/decimal
tests_base_decimal_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/base/frame_queue
tests_base_frame_queue_LDADD = $(UNIT_LIBS)
