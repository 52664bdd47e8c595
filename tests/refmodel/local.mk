# Tests of src/refmodel.
