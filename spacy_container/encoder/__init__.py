"""The transformer that turns words into vectors, whether a tagger owns it or shares it."""
