# Tests of src/runner.
