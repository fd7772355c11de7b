"""Time and memory, beside other taggers in the same run."""
