"""Turn whatever a user gives as examples into checked `MarkedText`s, all or nothing."""

import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from .files import list_files, read_file
from .limits import MAX_EXAMPLES, MAX_TERMS, MAX_WORDS, check_limit
from .marked import AlignmentMode, MarkedTerm, MarkedText
from .markup import parse_markup
from .records import SPAN_KEYS, is_unanswered, read_record, read_spans
from .terms import Term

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
    *,
    limited: bool = False,
) -> list[MarkedText]:
    """Read examples and files of them, or raise one `ValueError` that lists every bad one.

    labels: The only labels that these examples were marked for.
    alignment_mode: "expand" widens a span that starts or ends inside a token.
    limited: Refuse more than one tagger can hold, without reading the rest.
    """
    if alignment_mode not in get_args(AlignmentMode):
        raise ValueError(f'alignment_mode must be "strict" or "expand", not {alignment_mode!r}.')
    scope = _check_scope(labels)
    # Drawn before the zone opens, because a generator may make docs that its caller keeps.
    items = _draw(_locate(examples, limited), limited)
    marked, problems, words = [], [], 0
    with private_strings(nlp.vocab):
        for where, item in items:
            try:
                marked.append(_restrict(_read_one(nlp, item, alignment_mode), scope))
                words += 0 if isinstance(marked[-1], MarkedTerm) else len(marked[-1].words)
            except ValueError as error:
                shown = "" if error is item else f" ({_show(item)})"
                problems.append(f"- {where}{shown}: {error}")
            if limited:
                check_limit(words, MAX_WORDS, "words of examples")
    if problems:
        count = "1 bad example" if len(problems) == 1 else f"{len(problems)} bad examples"
        raise ValueError("\n".join([f"Found {count}, so nothing was changed:", *problems]))
    return marked


def private_strings(vocab: Any) -> AbstractContextManager:
    """Keep the words tokenised in this block out of the vocab, which is saved with a pipeline."""
    # Zones do not nest: leaving an inner one would free the caller's docs.
    return nullcontext() if vocab.in_memory_zone else vocab.memory_zone()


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


def _locate(examples: Any, limited: bool) -> Iterator[tuple[str, Any]]:
    if isinstance(examples, str) and "](" not in examples:
        raise ValueError(
            f"Got the plain string {_show(examples)}. Give a file as pathlib.Path(...), "
            "and a text with no entity in a list."
        )
    for i, item in enumerate(as_items(examples)):
        if not isinstance(item, os.PathLike):
            yield f"examples[{i}]", item
            continue
        found = (x for path in list_files(Path(item)) for x in read_file(path, limited=limited))
        yield next(found, (str(item), ValueError("it holds no examples")))
        yield from found


def _draw(located: Iterable[tuple[str, Any]], limited: bool) -> list[tuple[str, Any]]:
    items, terms = [], 0
    for where, item in located:
        if not is_unanswered(item):
            items.append((where, item))
            terms += isinstance(item, Term | MarkedTerm)
        if limited:
            check_limit(len(items) - terms, MAX_EXAMPLES, "examples")
            check_limit(terms, MAX_TERMS, "terms")
    return items


def _is_pair(item: Any) -> bool:
    """Whether this is (text, spans), rather than two examples."""
    if not (isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], str)):
        return False
    if isinstance(item[1], Mapping):
        annotates = isinstance(item, tuple) or not item[1] or any(k in item[1] for k in SPAN_KEYS)
        return annotates and "text" not in item[1]
    return isinstance(item[1], tuple | list) and not any(isinstance(x, str) for x in item[1])


def _read_one(nlp: Language, item: Any, alignment_mode: AlignmentMode) -> MarkedText:
    if isinstance(item, ValueError):
        raise item
    if isinstance(item, MarkedText):
        return item
    if isinstance(item, Doc | Example):
        return MarkedText.from_doc(item if isinstance(item, Doc) else item.reference)
    if isinstance(item, Term):
        if not any(map(str.isalnum, item.text)):
            raise ValueError("a term needs a letter or a digit")
        spans = [(0, len(item.text), item.label)]
        return MarkedTerm.from_offsets(nlp.make_doc(item.text), spans, "strict")
    parsed: tuple[str, Any] | None = None
    if isinstance(item, str):
        parsed = parse_markup(item)
    elif isinstance(item, Mapping):
        parsed = read_record(item)
    elif _is_pair(item):
        parsed = item[0], read_spans(*item)
    if parsed is None:
        raise ValueError(f"an example must be {FORMS}")
    return MarkedText.from_offsets(nlp.make_doc(parsed[0]), parsed[1], alignment_mode)


def _restrict(example: MarkedText, scope: tuple[str, ...] | None) -> MarkedText:
    if scope is None:
        return example
    if others := sorted({label for *_, label in example.token_spans} - set(scope)):
        raise ValueError(f"it marks {', '.join(others)}, which labels={list(scope)} leaves out")
    return replace(example, labels=scope)


def _show(item: Any) -> str:
    return _brief.repr(item.text if isinstance(item, Doc | Example | MarkedText) else item)
