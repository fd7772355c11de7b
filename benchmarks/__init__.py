"""Measurements of the installed package. See docs/benchmarks.md."""
