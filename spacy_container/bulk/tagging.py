"""Add a pipeline's spans to a stream of records, in order and in flat memory."""

from collections.abc import Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..spans import install_extensions
from .inputs import Item

BATCH_CHARACTERS = 50_000
BATCH_RECORDS = 1000


def tag_items(nlp: Language, items: Iterable[Item], field: str) -> Iterator[Item]:
    """Bad items pass through as they are."""
    install_extensions()  # The pipeline may be a stock one.
    for batch in _batch((refuse_long(nlp, item, field) for item in items), field):
        texts = [item.record[field] for item in batch if not item.problem]
        with nlp.memory_zone():
            found = iter([_describe(doc) for doc in nlp.pipe(texts)])
        for item in batch:
            yield item if item.problem else Item(item.where, {**item.record, "spans": next(found)})


def refuse_long(nlp: Language, item: Item, field: str) -> Item:
    if len(item.record.get(field, "")) <= nlp.max_length:
        return item
    return Item(item.where, {}, f"its text is over the limit of {nlp.max_length:,} characters")


def _batch(items: Iterable[Item], field: str) -> Iterator[list[Item]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += len(item.record.get(field, ""))
        if size >= BATCH_CHARACTERS or len(batch) == BATCH_RECORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _describe(doc: Doc) -> list[dict[str, Any]]:
    spans = doc.ents or [span for group in doc.spans.values() for span in group]
    return [
        {
            "start": span.start_char,
            "end": span.end_char,
            "label": span.label_,
            "score": span._.ner_score and round(span._.ner_score, 4),
            **({"kb_id": span.kb_id_} if span.kb_id_ else {}),
        }
        for span in spans
    ]
