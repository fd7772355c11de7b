"""Turn whatever a user gives as examples into checked `MarkedText`s, all or nothing."""

import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from .files import read_file
from .marked import AlignmentMode, MarkedText
from .markup import parse_markup

# The keys under which Prodigy, spaCy and Doccano keep a record's spans.
SPAN_KEYS = ("spans", "entities", "ents", "label", "labels")
FORMS = (
    "a markup string, a Doc, an Example, (text, [(start, end, label)]), "
    '(text, {"entities": [...]}) or {"text": ..., "spans": [...]}'
)

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 120


def read_examples(
    nlp: Language,
    examples: Any,
    labels: Iterable[str] | None = None,
    alignment_mode: AlignmentMode = "strict",
) -> list[MarkedText]:
    """Read examples and files of them, or raise one `ValueError` that lists every bad one.

    labels: The only labels that these examples were marked for.
    alignment_mode: "expand" widens a span that starts or ends inside a token.
    """
    if alignment_mode not in get_args(AlignmentMode):
        raise ValueError(f'alignment_mode must be "strict" or "expand", not {alignment_mode!r}.')
    scope = _check_scope(labels)
    # Drawn before the zone opens, because a generator may make docs that its caller keeps.
    items = list(_locate(examples))
    marked, problems = [], []
    # The zone keeps the examples' words out of the vocab, which is saved with the pipeline.
    # Zones do not nest: leaving an inner one would free the caller's docs.
    vocab: Any = nlp.vocab
    with nullcontext() if vocab.in_memory_zone else vocab.memory_zone():
        for where, item in items:
            try:
                if not _is_refused(item):
                    marked.append(_restrict(_read_one(nlp, item, alignment_mode), scope))
            except ValueError as error:
                shown = "" if error is item else f" ({_show(item)})"
                problems.append(f"- {where}{shown}: {error}")
    if problems:
        count = "1 bad example" if len(problems) == 1 else f"{len(problems)} bad examples"
        raise ValueError("\n".join([f"Found {count}, so nothing was changed:", *problems]))
    return marked


def as_items(examples: Any) -> Iterable[Any]:
    """Put a single example in a list. Several kinds of example are themselves iterable."""
    is_single = isinstance(examples, str | Doc | Mapping) or not isinstance(examples, Iterable)
    return [examples] if is_single or _is_pair(examples) else examples


def _check_scope(labels: Iterable[str] | None) -> tuple[str, ...] | None:
    if labels is None:
        return None
    scope = [labels] if isinstance(labels, str) else list(labels)
    if not scope or not all(isinstance(label, str) and label for label in scope):
        raise ValueError(f'labels must name at least one label, as in ["DRUG"], not {scope!r}.')
    return tuple(sorted(set(scope)))


def _locate(examples: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(examples, str) and "](" not in examples:
        raise ValueError(
            f"Got the plain string {_show(examples)}. Give a file as pathlib.Path(...), "
            "and a text with no entity in a list."
        )
    for i, item in enumerate(as_items(examples)):
        if isinstance(item, os.PathLike):
            empty = [(str(item), ValueError("the file holds no examples"))]
            yield from list(read_file(Path(item))) or empty
        else:
            yield f"examples[{i}]", item


def _is_pair(item: Any) -> bool:
    """Whether this is (text, spans), rather than two examples."""
    if not (isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], str)):
        return False
    if isinstance(item[1], Mapping):
        annotates = isinstance(item, tuple) or not item[1] or any(k in item[1] for k in SPAN_KEYS)
        return annotates and "text" not in item[1]
    return isinstance(item[1], tuple | list) and not any(isinstance(x, str) for x in item[1])


def _is_refused(record: Any) -> bool:
    return isinstance(record, Mapping) and record.get("answer") in ("reject", "ignore")


def _read_one(nlp: Language, item: Any, alignment_mode: AlignmentMode) -> MarkedText:
    if isinstance(item, ValueError):
        raise item
    if isinstance(item, MarkedText):
        return item
    if isinstance(item, Doc | Example):
        return MarkedText.from_doc(item if isinstance(item, Doc) else item.reference)
    spans: Any
    if isinstance(item, str):
        text, spans = parse_markup(item)
    elif isinstance(item, Mapping) and isinstance(item.get("text"), str):
        text, spans = item["text"], _find_spans(item)
    elif _is_pair(item):
        text, spans = item[0], _find_spans(item[1]) if isinstance(item[1], Mapping) else item[1]
    else:
        raise ValueError(f"an example must be {FORMS}")
    offsets = [_offsets(span) for span in spans if not _is_refused(span)]
    return MarkedText.from_offsets(nlp.make_doc(text), offsets, alignment_mode)


def _find_spans(record: Mapping[str, Any]) -> Any:
    lists = {key: value for key, value in record.items() if isinstance(value, list | tuple)}
    for key in SPAN_KEYS:
        if lists.get(key):
            return lists[key]
    # Spans in another shape or place must not pass for a text with no entity.
    misshapen = [key for key in SPAN_KEYS[:3] if record.get(key) and key not in lists]
    misplaced = [key for key, value in lists.items() if value and key != "tokens"]
    if misshapen or (misplaced and not any(key in lists for key in SPAN_KEYS)):
        key = [*misshapen, *misplaced][0]
        raise ValueError(f'expected a list under "spans" or "entities", but found {key!r}')
    return []


def _offsets(span: Any) -> tuple[Any, ...]:
    if isinstance(span, Mapping) and {"start", "end", "label"} <= span.keys():
        return span["start"], span["end"], span["label"]
    if isinstance(span, tuple | list) and len(span) == 3:
        return tuple(span)
    raise ValueError(f"the span {_show(span)} needs a start, an end and a label")


def _restrict(example: MarkedText, scope: tuple[str, ...] | None) -> MarkedText:
    if scope is None:
        return example
    if others := sorted({label for *_, label in example.token_spans} - set(scope)):
        raise ValueError(f"it marks {', '.join(others)}, which labels={list(scope)} leaves out")
    return replace(example, labels=scope)


def _show(item: Any) -> str:
    return _brief.repr(item.text if isinstance(item, Doc | Example | MarkedText) else item)
