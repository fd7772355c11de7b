"""The `bilstm_crf_ner` pipeline component."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.util import minibatch
from thinc.api import Config, Model, Optimizer

from ..encoder.wiring import batch_by_words, prepare_layers, require_upstream
from ..examples.labels import check_label
from ..examples.limits import check_limit
from ..saving.formats import check_format
from ..spans import ScoredSpan, find_constraints, find_words, rank_labels, read_gold
from ..tagger import ASSIGNS, SCORE_WEIGHTS, SpanTagger
from .bio import allowed_by_doc, allowed_by_gold, count_tags
from .crf import Lattice, Potentials, negative_log_likelihood
from .model import is_initialized, resize_output

DEFAULT_CONFIG = """
[bilstm_crf_ner]
threshold = 0.0
overwrite = false
spans_key = null

[bilstm_crf_ner.scorer]
@scorers = "spacy.ner_scorer.v1"

[bilstm_crf_ner.model]
@architectures = "spacy_container.BiLSTMCRF.v1"

[bilstm_crf_ner.model.tok2vec]
@architectures = "spacy_container.Encoder.v1"
"""
FORMAT = 1
# The CRF's work for each word grows with the square of the number of labels.
MAX_LABELS = 200
# The most that goes through the model at once, whatever the pipeline's batch size.
BATCH_WORDS, BATCH_DOCS = 8192, 128


@Language.factory(
    "bilstm_crf_ner",
    assigns=ASSIGNS,
    default_config=Config().from_str(DEFAULT_CONFIG)["bilstm_crf_ner"],
    default_score_weights=SCORE_WEIGHTS,
)
def make_bilstm_crf_ner(
    nlp: Language,
    name: str,
    model: Model,
    threshold: float,
    overwrite: bool,
    spans_key: str | None,
    scorer: Callable | None,
) -> "BiLSTMCRFNER":
    return BiLSTMCRFNER(
        nlp,
        model,
        name,
        threshold=threshold,
        overwrite=overwrite,
        spans_key=spans_key,
        scorer=scorer,
    )


class BiLSTMCRFNER(SpanTagger):
    """Tags entities after training on a corpus, like spaCy's `ner`.

    settings: Those of `SpanTagger`.
    """

    def __init__(self, nlp: Language, model: Model, name: str, **settings: Any) -> None:
        super().__init__(nlp, model, name, **settings)
        self.cfg: dict[str, Any] = {"format": FORMAT, "labels": []}
        prepare_layers(model, nlp.lang)

    @property
    def labels(self) -> tuple[str, ...]:
        """The tagger's labels, in the order that they were added."""
        return tuple(self.cfg["labels"])

    @property
    def label_data(self) -> list[str]:
        """What `initialize` takes as `labels`."""
        return list(self.labels)

    def add_label(self, label: str) -> int:
        """Add a label, before or after training, and return 1 if it is new, otherwise 0."""
        return self._add_labels([label])

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
    ) -> None:
        """Start from untrained weights, with the given labels or those of the examples."""
        validate_get_examples(get_examples, "BiLSTMCRFNER.initialize")
        self._add_labels(_find_labels(get_examples()) if labels is None else labels)
        self.model.initialize(X=[Doc(self.vocab, words=["Hello"])])
        resize_output(self.model, count_tags(len(self.labels)))

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Take one step of training. Labels that are new to the tagger are added."""
        self._require_weights()
        validate_examples(examples := list(examples), "BiLSTMCRFNER.update")
        self._add_labels(_find_labels(examples))
        if not any(len(find_words(example.predicted)) for example in examples):
            examples = []
        return super().update(examples, drop=drop, sgd=sgd, losses=losses)

    def get_loss(self, examples: Iterable[Example], scores: Potentials) -> tuple[float, Potentials]:
        """The negative log-likelihood of all tag sequences that agree with the annotation."""
        classes = {label: i for i, label in enumerate(self.labels, 1)}
        golds = [gold for x in examples if len((gold := read_gold(x, classes)).classes)]
        allowed = numpy.vstack([allowed_by_gold(x, len(scores.transitions)) for x in golds])
        lengths = numpy.array([len(gold.classes) for gold in golds])
        if self.model.attrs["crf"]:
            return negative_log_likelihood(scores.legal(), lengths, allowed)
        # Transitions that stay at zero leave a softmax over each word's tags.
        loss, gradient = negative_log_likelihood(scores, lengths, allowed)
        return loss, Potentials(gradient.emissions, numpy.zeros_like(gradient.transitions))

    def predict(self, docs: Iterable[Doc]) -> list[list[ScoredSpan]]:
        """Find each doc's spans, without changing it."""
        self._require_weights()
        docs = list(docs)
        worded = [doc for doc in docs if not all(token.text.isspace() for token in doc)]
        require_upstream(self.model, worded)
        batches = (y for x in minibatch(worded, BATCH_DOCS) for y in batch_by_words(x, BATCH_WORDS))
        spans = dict(zip(map(id, worded), (y for x in batches for y in self._find(x)), strict=True))
        return [spans.get(id(doc), []) for doc in docs]

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "BiLSTMCRFNER":
        """Load what `to_bytes` wrote."""
        return self._restore(partial(super().from_bytes, bytes_data), exclude)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "BiLSTMCRFNER":
        """Load what `to_disk` wrote."""
        return self._restore(partial(super().from_disk, Path(path)), exclude)

    def _restore(self, load: Callable, exclude: Iterable[str]) -> "BiLSTMCRFNER":
        before = dict(self.cfg)
        load(exclude=[*exclude, "vocab", "model"])
        found, self.cfg = self.cfg["format"], before
        check_format("the saved tagger", found, FORMAT)
        return load(exclude=exclude)

    def _find(self, docs: Sequence[Doc]) -> Iterator[list[ScoredSpan]]:
        labels, words = self.labels, [find_words(doc) for doc in docs]
        constraints = (
            find_constraints(doc, tokens, keep_entities=self.keeps_entities)
            for doc, tokens in zip(docs, words, strict=True)
        )
        allowed = numpy.vstack([allowed_by_doc(x, count_tags(len(labels))) for x in constraints])
        potentials = self.model.predict(docs).legal().within(allowed)
        lattice = Lattice(potentials, numpy.array([len(tokens) for tokens in words]))
        for tokens, spans in zip(words, lattice.best_spans(), strict=True):
            yield [
                ScoredSpan(
                    int(tokens[start]),
                    int(tokens[end - 1]) + 1,
                    labels[class_ - 1],
                    float(chances[class_ - 1]),
                    rank_labels(labels, chances),
                )
                for start, end, class_, chances in spans
                if chances[class_ - 1] >= self.threshold
            ]

    def _add_labels(self, labels: Sequence[str]) -> int:
        for label in labels:
            check_label(label)
        known = self.labels
        merged = list(dict.fromkeys([*known, *labels]))
        check_limit(len(merged), MAX_LABELS, "labels")
        self.cfg["labels"] = merged
        if len(merged) > len(known) and is_initialized(self.model):
            resize_output(self.model, count_tags(len(merged)))
        return len(merged) - len(known)

    def _require_weights(self) -> None:
        if not is_initialized(self.model):
            raise ValueError(
                f"The component '{self.name}' has no weights. Train it with `spacy train`, or call "
                "nlp.initialize first. For a handful of examples, container_ner needs no training."
            )


def _find_labels(examples: Iterable[Example]) -> list[str]:
    return sorted({ent.label_ for example in examples for ent in example.reference.ents})
