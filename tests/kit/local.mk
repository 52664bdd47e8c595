# Tests of src/kit.
