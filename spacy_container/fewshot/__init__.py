"""The few-shot tagger, `container_ner`."""
