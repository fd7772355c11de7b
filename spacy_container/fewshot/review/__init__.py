"""Looking at a tagger: its scores, its reasons, and what to mark next."""
