# Tests of src/script.
