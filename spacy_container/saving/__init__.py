"""Writing what users keep: versioned, and whole or not at all."""
