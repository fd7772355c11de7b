"""Changing the encoder: source training, fine-tuning, and exporting the result."""
