"""Spans as arrays, and the searches over them. Nothing here knows of `Doc`."""
