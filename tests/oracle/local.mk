# Tests of src/oracle.
