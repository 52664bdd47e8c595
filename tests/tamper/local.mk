# Tests of src/tamper.
