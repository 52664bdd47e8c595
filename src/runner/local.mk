# Sources of src/runner.
