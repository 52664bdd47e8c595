# Sources of src/tamper.
