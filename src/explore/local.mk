# Sources of src/explore.
