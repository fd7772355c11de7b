"""Learn two unlike sets of labels from a few marked sentences each, and tag unseen text."""

from pathlib import Path

import spacy

nlp = spacy.blank("en")
ner = nlp.add_pipe("container_ner")

for unseen in sorted(Path(__file__).parent.glob("*/unseen.txt")):
    ner.clear_examples()
    ner.add_examples(unseen.with_name("support.txt"))
    labels = ", ".join(ner.labels)
    print(f"\n{unseen.parent.name}: {labels}, from {len(ner.examples)} model-labelled sentences")
    for doc in nlp.pipe(unseen.read_text(encoding="utf-8").splitlines()):
        print(f"\n  {doc.text}")
        for ent in doc.ents:
            print(f"    {ent.label_:<10}{ent._.ner_score:.2f}  {ent.text}")
