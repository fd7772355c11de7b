"""What both taggers share: where their spans go, and how they are scored."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model

from .spans import ScoredSpan, as_entities, install_extensions, write_entities, write_span_group

ASSIGNS = [
    "doc.ents",
    "token.ent_iob",
    "token.ent_type",
    "span._.ner_score",
    "span._.ner_label_scores",
]
SCORE_WEIGHTS = {"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None}


class SpanTagger(TrainablePipe):
    """A component whose `predict` gives each doc's `ScoredSpan`s.

    The settings stay out of `cfg`, where a saved one would beat an override on load.

    threshold: Spans that score lower are dropped.
    overwrite: Whether new spans replace earlier entities that they overlap.
    spans_key: Write to `doc.spans[spans_key]` and leave `doc.ents` alone.
    """

    def __init__(
        self,
        nlp: Language,
        model: Model,
        name: str,
        *,
        threshold: float,
        overwrite: bool,
        spans_key: str | None,
        scorer: Callable | None,
    ) -> None:
        if not 0 <= threshold <= 1:
            raise ValueError(f"threshold must be between 0 and 1, not {threshold}.")
        self.vocab = nlp.vocab
        self.model = model
        self.name = name
        self.scorer = scorer
        self.threshold = threshold
        self.overwrite = overwrite
        self.spans_key = spans_key
        install_extensions()

    @property
    def keeps_entities(self) -> bool:
        """Whether new spans must go round a doc's earlier entities."""
        return self.spans_key is None and not self.overwrite

    def set_annotations(self, docs: Iterable[Doc], scores: Sequence[list[ScoredSpan]]) -> None:
        """Write the spans from `predict` to the docs."""
        # A pipeline unpickled in a new process has not run the constructor.
        install_extensions()
        for doc, found in zip(docs, scores, strict=True):
            if self.spans_key is None:
                write_entities(doc, found)
            else:
                write_span_group(doc, self.spans_key, found, overwrite=self.overwrite)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Score against the reference entities, wherever the spans were written."""
        if self.spans_key is not None:
            examples = [as_entities(example, self.spans_key) for example in examples]
        return super().score(examples, **kwargs)
