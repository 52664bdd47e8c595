# Sources of src/kit.
