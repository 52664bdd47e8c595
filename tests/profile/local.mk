# Tests of src/profile.
check_PROGRAMS += tests/profile/profile
tests_profile_profile_LDADD = $(UNIT_LIBS)
