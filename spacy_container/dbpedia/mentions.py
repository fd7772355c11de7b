"""A doc's entities as the corrector works on them, and the way back into the doc."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from spacy.tokens import Doc, Span

from .. import spans
from .graph import RESOURCE
from .label_maps import LabelMap
from .names import tidy
from .retrieval import Candidate, Candidates


@dataclass(slots=True, eq=False)
class Mention:
    """Tokens `start:end` under a label.

    ents: The tagger's entities that it stands for. Mending can join several.
    label_map: The map that speaks to its label, if any does.
    reasons: Why it differs from those entities.
    """

    start: int
    end: int
    name: str
    label: str
    ents: list[Span]
    label_map: LabelMap | None
    candidates: Candidates = ()
    link: Candidate | None = None
    reasons: list[str] = field(default_factory=list)

    @property
    def score(self) -> float | None:
        """The tagger's confidence, if it gave one."""
        return self.ents[0]._.ner_score


class Passage:
    """A doc's words, read once, and its mentions in order."""

    def __init__(self, doc: Doc, maps: Sequence[LabelMap]) -> None:
        self.doc = doc
        self.mentions: list[Mention] = []
        ents = doc.ents
        self.words = [token.text for token in doc] if ents else []
        self._spaces = doc.to_array("SPACY").tolist() if ents else []
        for ent in ents:
            start, end, label = ent.start, ent.end, ent.label_
            label_map = next((x for x in maps if label in x.labels), None)
            self.mentions.append(
                Mention(start, end, self.name(start, end), label, [ent], label_map)
            )

    def name(self, start: int, end: int) -> str:
        """The tidy text of tokens `start:end`."""
        pairs = zip(self.words[start:end], self._spaces[start:end], strict=True)
        return tidy("".join([word + " " if space else word for word, space in pairs]))


def install_extensions() -> None:
    spans.install_extensions()
    if not Span.has_extension("dbpedia_types"):
        Span.set_extension("dbpedia_types", default=[])
    if not Doc.has_extension("dbpedia_corrections"):
        Doc.set_extension("dbpedia_corrections", default=[])


def write_mentions(passage: Passage) -> None:
    """Write links and changes to the doc. Other tokens keep their annotation, or lack of it."""
    doc, written, corrections = passage.doc, [], []
    for mention in passage.mentions:
        old = mention.ents[0]
        changed = (old.start, old.end, old.label_) != (mention.start, mention.end, mention.label)
        if not (changed or mention.link):
            continue
        link = RESOURCE + mention.link.page if mention.link else ""
        kb_id = old.kb_id_ or link
        new = Span(doc, mention.start, mention.end, mention.label, kb_id=kb_id, span_id=old.id)
        if changed:
            for ent in mention.ents:
                corrections.append(_record(ent, new, "; ".join(mention.reasons)))
                spans.clear_scores(ent)
        if mention.link and kb_id == link:
            new._.dbpedia_types = mention.link.classes
        written.append(new)
    if written:
        doc.set_ents(written, default="unmodified")
    if corrections:
        doc._.dbpedia_corrections = [*doc._.dbpedia_corrections, *corrections]


def _record(old: Span, new: Span, reason: str) -> dict[str, Any]:
    return {
        **_outline(new),
        "kb_id": new.kb_id_,
        **{f"old_{key}": value for key, value in _outline(old).items()},
        "old_score": None if old._.ner_score is None else float(old._.ner_score),
        "reason": reason,
    }


def _outline(span: Span) -> dict[str, Any]:
    return {"text": span.text, "start": span.start_char, "end": span.end_char, "label": span.label_}
