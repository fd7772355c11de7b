"""Learn two unlike sets of labels from a few marked sentences each, then tag and link new text."""

from pathlib import Path
from tempfile import TemporaryDirectory

import spacy

from spacy_container.dbpedia.building import build_index

assets = Path(__file__).parent
scratch = TemporaryDirectory(ignore_cleanup_errors=True)
index = Path(scratch.name, "sample.db")
build_index([assets / "dbpedia/sample.ttl"], index, progress=False)

nlp = spacy.blank("en")
ner = nlp.add_pipe("container_ner")
nlp.add_pipe("dbpedia_corrector", config={"index": str(index)})

for unseen in sorted(assets.glob("*/unseen.txt")):
    ner.clear_examples()
    ner.add_examples(unseen.with_name("support.txt"))
    labels = ", ".join(ner.labels)
    print(f"\n{unseen.parent.name}: {labels}, from {len(ner.examples)} model-labelled sentences")
    for doc in nlp.pipe(unseen.read_text(encoding="utf-8").splitlines()):
        print(f"\n  {doc.text}")
        for ent in doc.ents:
            score = "" if ent._.ner_score is None else f"{ent._.ner_score:.2f}"
            print(f"    {ent.label_:<10}{score:<6}{ent.text:<16}{ent.kb_id_}".rstrip())
        for change in doc._.dbpedia_corrections:
            print(
                f"    corrected {change['old_text']} from {change['old_label']}: {change['reason']}"
            )
scratch.cleanup()
