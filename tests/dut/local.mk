# Tests of src/dut.
