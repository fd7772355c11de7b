"""The `container_ner` pipeline component."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast, get_args

import numpy
import srsly
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_get_examples
from thinc.api import Config, Model, Optimizer

from ..encoder.link import EncoderLink
from ..examples.limits import MAX_EXAMPLES, MAX_LABELS, MAX_TERMS, MAX_WORDS, check_limit
from ..examples.marked import AlignmentMode, MarkedTerm, MarkedText
from ..examples.reader import read_examples
from ..examples.sampling import count_labels, draw_shots
from ..spans import ScoredSpan
from ..tagger import ASSIGNS, SCORE_WEIGHTS, SpanTagger
from . import storage
from .finder import Finder
from .heads.transitions import expand_transitions
from .hints import Hints
from .learner import Learner, Method
from .model import HeadOutputs, has_heads, initialize_heads, reset_label_head
from .review.check import check_on_test, cross_validate
from .review.explain import encode_spans, explain
from .review.suggest import suggest
from .support import SupportSet
from .training.finetune import choose_distance, finetune
from .training.objective import Distance, Objective
from .training.source import corpus_transitions, gold_tags

DEFAULT_CONFIG = """
[container_ner]
method = "fitted"
threshold = 0.0
overwrite = false
spans_key = null
tau = 0.01

[container_ner.objective]
contrastive = 0.5
place = 1.0
label = 0.0
description = 0.5
contrast_outside = false
distance = "kl"

[container_ner.scorer]
@scorers = "spacy.ner_scorer.v1"

[container_ner.model]
@architectures = "spacy_container.ContainerModel.v1"

[container_ner.model.tok2vec]
@architectures = "spacy_container.Encoder.v1"
"""
TRAINING_SHOTS = 5


@Language.factory(
    "container_ner",
    assigns=ASSIGNS,
    default_config=Config().from_str(DEFAULT_CONFIG)["container_ner"],
    default_score_weights=SCORE_WEIGHTS,
)
def make_container_ner(
    nlp: Language,
    name: str,
    model: Model,
    method: str,
    threshold: float,
    overwrite: bool,
    spans_key: str | None,
    tau: float,
    objective: dict[str, Any],
    scorer: Callable | None,
) -> "ContainerNER":
    return ContainerNER(
        nlp,
        model,
        name,
        method=cast(Method, method),
        threshold=threshold,
        overwrite=overwrite,
        spans_key=spans_key,
        tau=tau,
        objective=Objective(**objective),
        scorer=scorer,
    )


class ContainerNER(SpanTagger):
    """Tags entities of the user's own labels, learned from a few marked sentences.

    Examples never change the encoder: a small head is fitted on their word vectors. `update` is
    source training, which teaches the encoder on a large corpus with any labels.

    method: "fitted", the paper's "nearest" and "viterbi", or its baseline "prototype".
    tau: The power that flattens the transitions of "viterbi".
    objective: The losses of source training.
    settings: Those of `SpanTagger`.
    """

    def __init__(
        self,
        nlp: Language,
        model: Model,
        name: str,
        *,
        method: Method,
        tau: float,
        objective: Objective,
        **settings: Any,
    ) -> None:
        if method not in get_args(Method):
            raise ValueError(f"method must be one of {get_args(Method)}, not {method!r}.")
        super().__init__(nlp, model, name, **settings)
        self.cfg: dict[str, Any] = {"source_labels": [], "transitions": None}
        self.method = method
        self.tau = tau
        self.objective = objective
        self._link = EncoderLink(nlp, model)
        self._learner = Learner(self._link)

    @property
    def labels(self) -> tuple[str, ...]:
        """The tagger's labels, sorted."""
        hints = self._learner.hints
        return tuple(sorted({*self._learner.labels, *hints.descriptions, *hints.terms}))

    @property
    def examples(self) -> tuple[MarkedText, ...]:
        """The support set, in the order that it was added."""
        return self._learner.support.examples

    @property
    def revision(self) -> int:
        """A count that rises whenever the tagger has learned something new."""
        return self._learner.revision

    def add_examples(
        self,
        examples: Any,
        labels: Iterable[str] | None = None,
        *,
        alignment_mode: AlignmentMode = "strict",
    ) -> None:
        """Add to the support set, all or nothing.

        examples: Markup strings, `Doc`s, `Example`s, (text, spans) pairs, Prodigy-style dicts, or
            `Path`s to files and folders of them, or to term lists.
        labels: The only labels that these examples were marked for. Their other words are then no
            evidence against the remaining labels.
        alignment_mode: "expand" widens a span that starts or ends inside a token.
        """
        nlp = self._link.nlp
        added = read_examples(nlp, examples, labels, alignment_mode, limited=True)
        self._teach(added, self._learner.hints)

    def add_label(self, label: str, description: str | None = None) -> int:
        """Add or describe a label, and return 1 if it is new, otherwise 0.

        description: What its spans are, best as a short phrase such as "musical instrument". A
            label with no description, terms or examples is never given.
        """
        is_new = label not in self.labels
        hints = self._learner.hints.with_description(self._link.nlp, label, description)
        self._teach((), hints)
        return int(is_new)

    def add_terms(self, terms: Mapping[str, Iterable[str]]) -> None:
        """Teach labels by lists of names, as in {"DRUG": ["aspirin"]}, all or nothing."""
        self._teach((), self._learner.hints.with_terms(self._link.nlp, terms))

    def remove_examples(self, examples: Any) -> None:
        """Remove examples, all or nothing.

        examples: Positions in `examples`, or anything that `add_examples` takes. A plain text
            removes every example with that text.
        """
        self._learner.require_examples("to remove some")
        doomed = self._learner.support.find(self._link.nlp, examples)
        self._learner.set_examples(x for i, x in enumerate(self.examples) if i not in doomed)

    def remove_label(self, label: str) -> None:
        """Stop tagging a label. Its examples stay, with its spans as ordinary words."""
        self._learner.require_examples("to remove a label")
        if label not in self.labels:
            raise ValueError(f"The tagger has no label {label!r}. It has {list(self.labels)}.")
        support, hints = self._learner.support, self._learner.hints
        self._learner.set_examples(support.without_label(label), hints.without(label))

    def clear_examples(self) -> None:
        """Forget all examples, labels, descriptions and terms. The encoder stays as it is."""
        self._learner.set_examples((), Hints())

    def explain(self, ent: Span, *, n: int = 3) -> dict[str, Any]:
        """Show why a span got its label.

        Returns its "text", "label" and "score", the `n` most similar marked spans as "nearest",
        and the `n` likeliest other labels as "runners_up".
        """
        return explain(self._learner, self._finder(self._learner), ent, n)

    def check(self, test: Any = None, *, progress: bool = False) -> dict[str, Any]:
        """Estimate quality by cross-validation on the examples, or measure it on a test set.

        test: Anything that `add_examples` takes.
        Returns "exact" and "loose" scores, the same for each of the "labels", the "confusions"
        between labels, all "errors", and the "suspects": examples that look wrong or incomplete.
        """
        if test is None:
            return cross_validate(self._learner, self._finder, progress)
        gold = read_examples(self._link.nlp, test)
        return check_on_test(self._learner, self._finder(self._learner), gold, progress)

    def suggest(self, texts: Iterable[str | Doc], n: int = 20) -> list[dict[str, Any]]:
        """The `n` sentences of the texts that are most worth marking, the best first.

        Returns each one's "text" and the tagger's "spans", to correct and give to `add_examples`.
        """
        return suggest(self._learner, self._finder(self._learner), texts, n)

    def weigh_labels(self, spans: Sequence[Span]) -> list[dict[str, float]]:
        """Each label's probability for spans of any docs, supposing that they are entities."""
        finder = self._finder(self._learner)
        return [finder.weigh_labels(vectors) for vectors in encode_spans(self._link, spans)]

    def finetune(
        self, *, learn_rate: float = 5e-5, max_epochs: int = 20, distance: Distance | None = None
    ) -> list[float]:
        """Train the whole encoder on the support set until the loss first rises, as in the paper.

        distance: As in the objective. By default "euclidean" if a label has a single mention.
        Returns each epoch's loss.
        """
        self._learner.require_marked("for fine-tuning")
        if others := self._link.other_listeners():
            raise ValueError(
                f"Fine-tuning would change the transformer that {others} also listen to. Give the "
                f'tagger its own copy first: nlp.replace_listeners("{self._link.upstream.name}", '
                f'"{self.name}", ["model.tok2vec"]).'
            )
        self._load()
        support, heads = self._learner.support, self.model.get_ref("heads")
        distance = distance or choose_distance(support)
        return finetune(self._link, heads, support, distance, learn_rate, max_epochs)

    def predict(self, docs: Iterable[Doc]) -> list[list[ScoredSpan]]:
        """Find each doc's spans, without changing it."""
        docs, finder = list(docs), self._finder(self._learner)
        return [
            finder.find(doc, parts, keep_entities=self.keeps_entities)
            for doc, parts in zip(docs, self._link.read(docs), strict=True)
        ]

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        support: str | Path | None = None,
    ) -> None:
        """Prepare for source training, and set the support set.

        support: A file of examples. Without one, a tagger that has no examples draws five shots
            from the training corpus, so that it can be evaluated.
        """
        validate_get_examples(get_examples, "ContainerNER.initialize")
        self._link.nlp = nlp or self._link.nlp
        given = read_examples(self._link.nlp, Path(support), limited=True) if support else None
        references = (example.reference for example in get_examples())
        corpus = [MarkedText.from_doc(doc) for doc in references if doc.has_annotation("ENT_IOB")]
        self._load()
        if labels := sorted(count_labels(corpus)):
            self.cfg["source_labels"] = labels if self.objective.label else []
            self.cfg["transitions"] = corpus_transitions(corpus).tolist()
            reset_label_head(self.model, len(self.cfg["source_labels"]))
        if given is not None:
            self._learner.set_examples(())
            self._teach(given, self._learner.hints)
        elif not self._learner.labels and labels:
            self._learner.set_examples([*self.examples, *draw_shots(corpus, TRAINING_SHOTS, 0)])

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Take one step of source training. The support set plays no part in it."""
        self._load()
        return super().update(examples, drop=drop, sgd=sgd, losses=losses)

    def get_loss(self, examples: Iterable[Example], scores: HeadOutputs) -> tuple[float, Any]:
        """The objective's value on a batch, and its gradient for the heads' outputs."""
        return self.objective(scores, gold_tags(examples, self.cfg["source_labels"]))

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialize the tagger. `exclude=["examples"]` leaves the user's sentences out."""
        return srsly.msgpack_dumps(self._dump(set(exclude)))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save the tagger. `exclude=["examples"]` leaves the user's sentences out."""
        parts = self._dump(set(exclude))
        Path(path).mkdir(parents=True, exist_ok=True)
        for name, data in parts.items():
            Path(path, name).write_bytes(data)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "ContainerNER":
        """Load what `to_bytes` wrote."""
        parts = cast(dict[str, bytes], srsly.msgpack_loads(bytes_data))
        return self._restore({name: data for name, data in parts.items() if name not in exclude})

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "ContainerNER":
        """Load what `to_disk` wrote."""
        names = [name for name in storage.FIELDS if name not in exclude]
        return self._restore({name: Path(path, name).read_bytes() for name in names})

    def _dump(self, exclude: set[str]) -> dict[str, bytes]:
        private = storage.leaves_out_examples(exclude)
        if self._learner.labels and (private or self.method == "fitted"):
            self._learner.fitted_head()
        writers: dict[str, Callable[[], bytes]] = {
            "cfg": lambda: srsly.json_dumps(self.cfg).encode(),
            "model": self.model.to_bytes,
            "head": lambda: storage.dump_fit(self._learner.fit),
        }
        parts = {name: write() for name, write in writers.items() if name not in exclude}
        # Written even when empty, to replace the examples of an earlier save in the same place.
        taught = ((), Hints()) if private else (self.examples, self._learner.hints)
        return {**parts, "examples": storage.dump_examples(*taught)}

    def _restore(self, parts: dict[str, bytes]) -> "ContainerNER":
        saved = parts.get("examples")
        examples, hints = storage.load_examples(saved) if saved else ([], Hints())
        fit = storage.load_fit(parts["head"]) if "head" in parts else None
        if "cfg" in parts:
            self.cfg.update(cast(dict, srsly.json_loads(parts["cfg"])))
        if "model" in parts:
            if has_heads(self.model):
                reset_label_head(self.model, len(self.cfg["source_labels"]))
            self.model.from_bytes(parts["model"])
        self._learner.set_examples(examples, hints, fit)
        if self.labels:
            self._load()
        return self

    def _teach(self, added: Sequence[MarkedText], hints: Hints) -> None:
        """Add examples and terms to those that the tagger has, unless that passes a limit."""
        learner = self._learner
        learner.require_examples("to learn more")
        examples = [x for x in added if not isinstance(x, MarkedTerm)]
        hints = hints.with_marked_terms(x for x in added if isinstance(x, MarkedTerm))
        support = SupportSet(examples, after=learner.support)
        check_limit(len(support.examples), MAX_EXAMPLES, "examples")
        check_limit(support.n_words, MAX_WORDS, "words of examples")
        check_limit(sum(map(len, hints.terms.values())), MAX_TERMS, "terms")
        check_limit(len({*support.labels, *hints.descriptions, *hints.terms}), MAX_LABELS, "labels")
        if examples or hints.labels:
            self._load()
        if examples:
            learner.cache.encode(examples)
        learner.replace(support, hints)

    def _load(self) -> None:
        """Load the encoder and its heads on first use, so that `initialize` is optional."""
        if has_heads(self.model):
            return
        pretrained = self._link.pretrained_heads
        initialize_heads(self.model, self._link.module.config.hidden_size, pretrained)
        if "transitions" in pretrained:
            self.cfg["transitions"] = pretrained["transitions"].tolist()

    def _finder(self, learner: Learner) -> Finder:
        head, transitions = learner.head(self.method), None
        if self.method == "viterbi":
            # The source corpus's transitions or, for an encoder that had none, the examples'.
            counts = self.cfg["transitions"] or corpus_transitions(learner.support.examples)
            transitions = expand_transitions(numpy.asarray(counts), len(learner.labels), self.tau)
        return Finder(head, learner.labels, learner.hints, transitions, self.threshold)
