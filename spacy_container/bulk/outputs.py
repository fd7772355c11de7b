"""Write tagged records as JSONL, a `.spacy` corpus, a displaCy page or markup to correct."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from html import escape
from pathlib import Path
from typing import Any

from spacy.displacy import EntityRenderer
from spacy.language import Language
from spacy.tokens import DocBin
from spacy.util import filter_spans

from ..examples.markup import to_markup
from .pages import page_start

Records = Iterable[dict[str, Any]]
Format = Callable[[Records, str, Language], Iterable[bytes]]


def choose_format(output: Path | None, formats: Mapping[str, Format]) -> Format:
    """By the output's suffix. Standard output gets the first."""
    suffix = output.suffix.lower() if output else next(iter(formats))
    if suffix not in formats or (output and output.is_dir()):
        raise ValueError(f"The output must be a file that ends in one of {', '.join(formats)}.")
    return formats[suffix]


def write_output(chunks: Iterable[bytes], output: Path | None) -> None:
    """A file takes its name only when it is whole. A run that breaks off leaves NAME.part."""
    if output is None:
        stdout = sys.stdout.buffer
        stdout.writelines(chunks)
        stdout.flush()
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    partial = output.with_name(f"{output.name}.part")
    try:
        with partial.open("wb") as file:
            file.writelines(chunks)
        partial.replace(output)
    finally:
        if partial.is_file() and not partial.stat().st_size:
            partial.unlink()


def as_jsonl(records: Records, field: str, nlp: Language) -> Iterator[bytes]:
    for record in records:
        # Half of a character, in a field that is only carried along, stays an escape.
        yield f"{json.dumps(record, ensure_ascii=False)}\n".encode(errors="backslashreplace")


def as_docs(records: Records, field: str, nlp: Language) -> Iterator[bytes]:
    """The record's other fields become the doc's `user_data`."""
    docs = DocBin(["ENT_IOB", "ENT_TYPE", "ENT_KB_ID"], store_user_data=True)
    for record in records:
        with nlp.memory_zone():
            doc, spans = nlp.make_doc(record[field]), []
            for found in record["spans"]:
                where = found["start"], found["end"], found["label"], found.get("kb_id", "")
                spans.append(span := doc.char_span(*where, alignment_mode="expand"))
                span._.ner_score = found["score"]  # type: ignore[union-attr]
            doc.set_ents(filter_spans(spans))  # type: ignore[arg-type]
            others = {key: x for key, x in record.items() if key not in (field, "spans")}
            doc.user_data |= _storable(others)
            docs.add(doc)
    yield docs.to_bytes()


def as_page(records: Records, field: str, nlp: Language) -> Iterator[bytes]:
    yield page_start("Entities").encode()
    renderer = EntityRenderer()
    renderer.direction = nlp.vocab.writing_system["direction"]
    for record in records:
        # displaCy escapes the text, but not the labels.
        ents = [
            {"start": x["start"], "end": x["end"], "label": escape(x["label"])}
            for x in record["spans"]
        ]
        yield f"<section>{renderer.render_ents(record[field], ents, None)}</section>\n".encode()


def as_markup(records: Records, field: str, nlp: Language) -> list[bytes]:
    try:
        spans = (
            (x[field], [(y["start"], y["end"], y["label"]) for y in x["spans"]]) for x in records
        )
        return [f"{to_markup(*pair)}\n".encode() for pair in spans]
    except ValueError as error:
        raise ValueError(f"{error}. Name a .jsonl file as the output.") from None


def _storable(value: Any) -> Any:
    """msgpack holds neither integers past 64 bits nor half characters, as JSON does."""
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return str(value) if isinstance(value, int) and not -(2**63) <= value < 2**64 else value


TAGGED: dict[str, Format] = {".jsonl": as_jsonl, ".spacy": as_docs, ".html": as_page}
SUGGESTED: dict[str, Format] = {".txt": as_markup, ".jsonl": as_jsonl}
