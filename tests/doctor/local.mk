# Tests of src/doctor.
SHELL_TESTS += tests/doctor/doctor.sh
SHELL_TESTS += tests/doctor/path.sh
SHELL_TESTS += tests/doctor/profile.sh
