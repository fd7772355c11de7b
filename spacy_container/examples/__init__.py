"""Marked sentences: one checked type, and readers for the forms that users have them in."""
