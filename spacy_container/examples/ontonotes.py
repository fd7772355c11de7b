"""OntoNotes as the CoNLL-2012 task distributes it: a word a line, with entities in brackets."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from .marked import LabelledSpan, MarkedText

OPENING = "#begin document"
WORD, ENTITY = 3, 10
# The Bible translations have no entities marked.
UNMARKED = "pt/"
ESCAPES = {
    **{"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"},
    **{"/.": ".", "/?": "?", "/-": "-", "``": '"', "''": '"'},
}


def is_spare_copy(path: Path) -> bool:
    """The release has each text up to four times: without its words, and with automatic parses."""
    gold = path.with_name(path.name.replace("auto_conll", "gold_conll"))
    return path.suffix.endswith("_skel") or (gold != path and gold.exists())


def read_ontonotes(lines: Sequence[str]) -> Iterator[tuple[int, MarkedText | ValueError]]:
    """Yield each sentence, or what is wrong with it, with its line number."""
    rows = [(i, [] if x.startswith("#") else x.split()) for i, x in enumerate(lines, 1)]
    for is_sentence, group in groupby(rows, key=lambda row: bool(row[1])):
        numbers, fields = zip(*group, strict=True)
        if is_sentence and not fields[0][0].startswith(UNMARKED):
            try:
                yield numbers[0], _read_sentence(fields)
            except ValueError as error:
                yield numbers[0], error


def _read_sentence(rows: Sequence[list[str]]) -> MarkedText:
    if min(map(len, rows)) <= ENTITY:
        raise ValueError(f"a line of this sentence has fewer than {ENTITY + 1} columns")
    spans: list[LabelledSpan] = []
    opened = None
    for i, mark in enumerate(row[ENTITY] for row in rows):
        if mark.startswith("(") and not opened and (label := mark.strip("(*)")):
            opened = i, label
        elif mark != "*" and not (mark == "*)" and opened):
            raise ValueError(f"the entity mark {mark!r} in this sentence is out of place")
        if opened and mark.endswith(")"):
            spans.append((opened[0], i + 1, opened[1]))
            opened = None
    if opened:
        raise ValueError(f"the {opened[1]} in this sentence is never closed")
    words = tuple(ESCAPES.get(row[WORD], row[WORD]) for row in rows)
    return MarkedText.from_words(words, spans)
