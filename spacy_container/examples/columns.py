"""CoNLL-style files: a token and its tag on each line, and a blank line between sentences."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import mode

from .marked import LabelledSpan, MarkedText

_PREFIXED = re.compile(r"([BILUES])-(.+)", re.IGNORECASE)
_OUTSIDE = frozenset("Oo")
_WORD_HEADERS = frozenset({"word", "words", "token", "tokens", "form", "text"})
_TAG_HEADERS = frozenset({"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags"})

Row = tuple[int, list[str]]  # A line's number and its fields.


def split_rows(lines: Sequence[str]) -> list[Row]:
    """The lines that are not comments, as fields. Sentence breaks have no fields."""
    rows: list[Row] = []
    for number, line in enumerate(lines, 1):
        fields = [x.strip() for x in line.strip().split("\t")] if "\t" in line else line.split()
        if not line.strip() or line.startswith("-DOCSTART-"):
            rows.append((number, []))
        elif not line.startswith("# ") or (_is_tag(fields[-1]) and " = " not in line):
            rows.append((number, fields))
    return rows


def looks_like_columns(rows: Sequence[Row]) -> bool:
    """Whether most lines have a tag, which tells a column file from prose of the same suffix."""
    filled = [fields for _, fields in rows if fields]
    # Prose has words such as "E-mail" and "O" too, but seldom on most lines and without markup.
    tagged = [x for x in filled if len(x) > 1 and any(map(_is_tag, x)) and "](" not in "".join(x)]
    # A lower-case "o" is a common word in some languages, so it counts only where a tag stands.
    has_outside = any("O" in x or (len(x) == 2 and "o" in x) or x[-1] == "o" for x in tagged)
    return len(tagged) > len(filled) / 2 and has_outside


def read_columns(rows: Sequence[Row]) -> Iterator[tuple[int, MarkedText | ValueError]]:
    """Yield each sentence, or what is wrong with it, with its line number."""
    rows = _without_header(rows)
    filled = [fields for _, fields in rows if fields]
    if not filled:
        return
    width = mode(map(len, filled))
    regular = [fields for fields in filled if len(fields) == width]
    word_column, tag_column = _find_columns(regular)
    prefixed = any(_PREFIXED.fullmatch(fields[tag_column]) for fields in regular)
    for is_sentence, group in groupby(rows, key=lambda row: bool(row[1])):
        if not is_sentence:
            continue
        sentence = list(group)
        if odd := next((row for row in sentence if len(row[1]) != width or width < 2), None):
            yield odd[0], ValueError(f"expected {max(2, width)} columns, but found {odd[1]}")
            continue
        if prefixed and (odd := next((x for x in sentence if not _is_tag(x[1][tag_column])), None)):
            yield odd[0], ValueError(f"{odd[1][tag_column]!r} is not a tag such as O or B-DRUG")
            continue
        words = tuple(fields[word_column] for _, fields in sentence)
        spans = _spans([fields[tag_column] for _, fields in sentence])
        if "" in words or any(not label for *_, label in spans):
            yield sentence[0][0], ValueError("a token or a tag in this sentence is empty")
            continue
        yield sentence[0][0], MarkedText.from_words(words, spans)


def _without_header(rows: Sequence[Row]) -> Sequence[Row]:
    """Drop a row that names the columns, and any title above it."""
    for i, (_, fields) in enumerate(rows):
        if len(fields) > 1 and (_is_tag(fields[0]) or _is_tag(fields[-1])):
            break
        names = {field.lower() for field in fields}
        if names & _WORD_HEADERS and names & _TAG_HEADERS and not any(map(_is_tag, fields)):
            return rows[i + 1 :]
    return rows


def _is_tag(field: str) -> bool:
    return field in _OUTSIDE or bool(_PREFIXED.fullmatch(field))


def _find_columns(rows: Sequence[list[str]]) -> tuple[int, int]:
    """The tag is in the last column with the most tags, and the word in the first other one."""
    columns = list(zip(*rows, strict=True))
    tag = max(range(len(columns)), key=lambda i: (sum(map(_is_tag, columns[i])), i))
    if not any(map(_is_tag, columns[tag])):
        raise ValueError("no column holds tags such as O or B-DRUG")
    others = [i for i in range(len(columns)) if i != tag] or [tag]
    numbered = len(others) > 1 and all(field.isdigit() for field in columns[others[0]])
    return others[numbered], tag


def _spans(tags: Sequence[str]) -> tuple[LabelledSpan, ...]:
    """Read IO, IOB1, BIO, BILUO and BIOES tags alike."""
    spans: list[LabelledSpan] = []
    open_label = None
    for i, tag in enumerate(tags):
        match = _PREFIXED.fullmatch(tag)
        prefix, label = (match[1].upper(), match[2]) if match else ("I", tag)
        if tag in _OUTSIDE:
            open_label = None
            continue
        if prefix in "ILE" and label == open_label:
            spans[-1] = (spans[-1][0], i + 1, label)
        else:
            spans.append((i, i + 1, label))
        open_label = label if prefix in "BI" else None
    return tuple(spans)
