"""A marked text: the one form that every example takes once it has been checked."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from numbers import Integral
from operator import add
from typing import Any, Literal

from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from .labels import is_label

AlignmentMode = Literal["strict", "expand"]
LabelledSpan = tuple[int, int, str]


@dataclass(frozen=True, repr=False)
class MarkedText:
    """A tokenised text and its entities. It holds no `Doc`, so it outlives a memory zone.

    token_spans: (start, end, label) in tokens, sorted and not overlapping.
    unknown: The tokens that have no annotation.
    labels: The only labels that the text was marked for, or None for all of them.
    """

    words: tuple[str, ...]
    spaces: tuple[bool, ...]
    token_spans: tuple[LabelledSpan, ...]
    unknown: tuple[int, ...] = ()
    labels: tuple[str, ...] | None = None

    @property
    def text(self) -> str:
        return "".join(w + " " * space for w, space in zip(self.words, self.spaces, strict=True))

    @property
    def starts(self) -> list[int]:
        """Each word's offset in the text."""
        return [0, *accumulate(map(add, map(len, self.words), self.spaces))][:-1]

    @property
    def spans(self) -> list[LabelledSpan]:
        """The entities as (start, end, label) in characters."""
        starts = self.starts
        return [
            (starts[start], starts[end - 1] + len(self.words[end - 1]), label)
            for start, end, label in self.token_spans
        ]

    def __repr__(self) -> str:
        return f"MarkedText({self.text!r}, {self.spans})"

    def to_doc(self, vocab: Vocab) -> Doc:
        doc = Doc(vocab, words=list(self.words), spaces=list(self.spaces))
        entities = [Span(doc, start, end, label) for start, end, label in self.token_spans]
        doc.set_ents(entities, missing=[doc[i : i + 1] for i in self.unknown])
        return doc

    @classmethod
    def from_words(cls, words: tuple[str, ...], spans: Iterable[LabelledSpan]) -> "MarkedText":
        """A sentence of a tokenised corpus, with a space between its words."""
        return cls(words, (True,) * (len(words) - 1) + (False,), tuple(spans))

    @classmethod
    def from_doc(cls, doc: Doc) -> "MarkedText":
        """Take a doc's own tokens and entities. A doc with no annotation at all has no entity."""
        spans = [(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents]
        annotated = doc.has_annotation("ENT_IOB")
        unknown = [token.i for token in doc if annotated and not token.ent_iob]
        return cls.from_offsets(doc, spans, "strict", unknown)

    @classmethod
    def from_offsets(
        cls,
        doc: Doc,
        spans: Iterable[Sequence[Any]],
        alignment_mode: AlignmentMode,
        unknown: Iterable[int] = (),
    ) -> "MarkedText":
        """Check spans given in characters, and align them to the doc's tokens."""
        words = tuple(token.text for token in doc)
        spaces = tuple(map(bool, doc.to_array("SPACY").tolist()))
        aligner = _Aligner(cls(words, spaces, ()), alignment_mode)
        token_spans = sorted({aligner.align(*span) for span in spans})
        for one, other in pairwise(token_spans):
            if other[0] < one[1]:
                first, second = (f"{doc[s:e].text!r} ({label})" for s, e, label in (one, other))
                raise ValueError(f"the spans {first} and {second} overlap")
        return cls(words, spaces, tuple(token_spans), tuple(unknown))


class MarkedTerm(MarkedText):
    """An entry of a term list: one span with no sentence around it."""


def join_texts(texts: Iterable[MarkedText]) -> MarkedText:
    """One text, with a blank line after each of the given ones."""
    words: list[str] = []
    spaces: list[bool] = []
    spans: list[LabelledSpan] = []
    unknown: list[int] = []
    for text in texts:
        spans += [(len(words) + start, len(words) + end, x) for start, end, x in text.token_spans]
        unknown += [len(words) + i for i in text.unknown]
        words += [*text.words, "\n\n"]
        spaces += [*text.spaces, False]
    return MarkedText(tuple(words), tuple(spaces), tuple(spans), tuple(unknown))


class _Aligner:
    def __init__(self, plain: MarkedText, mode: AlignmentMode) -> None:
        self.text = plain.text
        self.mode = mode
        self.starts = plain.starts
        self.ends = list(map(add, self.starts, map(len, plain.words)))

    def align(self, start: Any, end: Any, label: Any) -> LabelledSpan:
        span = (start, end, label)
        if not all(isinstance(x, Integral) and not isinstance(x, bool) for x in (start, end)):
            raise ValueError(f"the offsets of the span {span} are not integers")
        if not is_label(label):
            raise ValueError(f"the label of the span {span} must be text, and not empty")
        if min(start, end) < 0 or max(start, end) > len(self.text):
            raise ValueError(
                f"the span {span} is outside the text, which has {len(self.text)} characters"
            )
        if start > end:
            raise ValueError(f"the span {span} ends before it starts")
        marked = self.text[start:end]
        if not marked.strip():
            raise ValueError(f"the span {span} is empty or holds only whitespace")
        start += len(marked) - len(marked.lstrip())
        end -= len(marked) - len(marked.rstrip())
        first, last = bisect_right(self.ends, start), bisect_left(self.starts, end) - 1
        whole = self.text[self.starts[first] : self.ends[last]]
        if whole.strip() != marked.strip() and self.mode == "strict":
            raise ValueError(
                f"the span {marked!r} ({label}) starts or ends inside a token of {whole!r}; "
                'mark whole tokens, or widen it with alignment_mode="expand" or --expand'
            )
        return first, last + 1, str(label)
