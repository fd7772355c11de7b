"""Named-entity recognition for spaCy. spaCy finds it through entry points."""
